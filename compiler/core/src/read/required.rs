//! Finds required fields that are missing, and fields that belong to another kind of record.

use crate::fields::{Field, Shape, kind_of};
use crate::rules::{self, Rule};
use crate::words::{all_of, one_of};
use crate::{Data, Diagnostic, Item, Loc, Member};

/// `wanted` picks the top-level fields to judge.
pub fn check(shape: &'static Shape, root: &Item, wanted: impl Fn(&Field) -> bool, out: &mut Vec<Diagnostic>) {
    object(&Group::new(shape.fields(), wanted), root, &Subject { loc: root.loc, name: "", outer: None }, out);
}

/// What the declaration of a group of fields asks, worked out once for all the records of a list.
/// The sets have one bit for each field.
struct Group {
    fields: &'static [Field],
    /// A declaration has at most one field that tells the kind.
    kind_field: Option<&'static str>,
    required: u64,
    /// Those that only some kinds may have, or that hold fields of their own.
    judged: u64,
}

impl Group {
    fn new(fields: &'static [Field], wanted: impl Fn(&Field) -> bool) -> Self {
        let (mut required, mut judged) = (0, 0);
        for (slot, field) in fields.iter().enumerate().filter(|(_, field)| wanted(field)) {
            let is_nested = match field.shape.core() {
                Shape::Set(element) | Shape::List(element) => matches!(element, Shape::Object(_)),
                shape => matches!(shape, Shape::Object(_) | Shape::Either(..) | Shape::Records(_) | Shape::Map(..)),
            };
            required |= u64::from(field.required) << slot;
            judged |= u64::from(is_nested || field.only.is_some()) << slot;
        }
        Self { fields, kind_field: fields.iter().find_map(|field| field.only).map(|(name, _)| name), required, judged }
    }
}

/// What is being judged, for a message.
struct Subject<'item> {
    loc: Loc,
    name: &'item str,
    outer: Option<(&'item Subject<'item>, Joint)>,
}

#[derive(Clone, Copy)]
enum Joint {
    Field,
    Record,
}

impl Subject<'_> {
    fn path(&self) -> String {
        match self.outer.map(|(outer, joint)| (outer.path(), joint)) {
            Some((outer, Joint::Record)) => format!("{outer}[{}]", self.name),
            Some((outer, Joint::Field)) if !outer.is_empty() => format!("{outer}.{}", self.name),
            _ => self.name.into(),
        }
    }

    fn named(&self) -> String {
        if self.outer.is_none() { "this file".into() } else { format!("`{}`", self.path()) }
    }
}

fn object(group: &Group, item: &Item, subject: &Subject<'_>, out: &mut Vec<Diagnostic>) {
    let (Data::Object(members), fields) = (&item.data, group.fields) else { return };
    let kind = group.kind_field.and_then(|name| kind_of(fields, name, item));
    let applies = |field: &Field| field.only.map_or(Some(true), |(_, values)| Some(values.contains(&kind?)));
    for member in members.iter().filter(|member| group.judged >> member.slot & 1 == 1) {
        let field = &fields[usize::from(member.slot)];
        match (applies(field), field.only) {
            _ if member.item.is_invalid() => {}
            (Some(false), Some((name, values))) => out.push(rules::FOREIGN_FIELD.at(
                member.key_loc(),
                format!(
                    "`{}` does not belong in {}, whose `{name}` is `{}`",
                    field.name,
                    subject.named(),
                    kind.unwrap_or("")
                ),
                format!("remove it: it is only for the {name} {}", one_of(values)),
            )),
            _ => value(&field.shape, member, subject, out),
        }
    }
    let absent = group.required & !item.slots();
    if absent == 0 {
        return;
    }
    let lacks = |(slot, field): &(usize, &Field)| absent >> slot & 1 == 1 && applies(field) == Some(true);
    let missing: Vec<&Field> = fields.iter().enumerate().filter(lacks).map(|(_, field)| field).collect();
    if missing.is_empty() {
        return;
    }
    for rule in [&rules::MISSING_FIELD, &rules::BAD_SCHEDULE, &rules::UNGUARDED_CLASS] {
        let own: Vec<&Field> =
            missing.iter().copied().filter(|it| it.rule.unwrap_or(&rules::MISSING_FIELD) == rule).collect();
        out.extend(report_missing(rule, &own, subject));
    }
}

fn report_missing(rule: &'static Rule, missing: &[&Field], subject: &Subject<'_>) -> Option<Diagnostic> {
    let (first, names) = (missing.first()?, all_of(missing.iter().map(|field| field.name)));
    let action = match missing {
        [only] => format!("add `{}`, which takes {}", only.name, super::scalars::expected(&only.shape)),
        _ => format!("add {names}"),
    };
    let field = Subject { loc: subject.loc, name: first.name, outer: Some((subject, Joint::Field)) }.path();
    Some(rule.at(subject.loc, format!("{} lacks {names}", subject.named()), action).field(field))
}

fn value(shape: &'static Shape, member: &Member, outer: &Subject<'_>, out: &mut Vec<Diagnostic>) {
    let subject = Subject { loc: member.key_loc(), name: &member.name, outer: Some((outer, Joint::Field)) };
    let (item, whole) = (&member.item, |fields| Group::new(fields, |_| true));
    match shape.core() {
        Shape::Object(fields) | Shape::Either(_, Shape::Object(fields)) => object(&whole(fields), item, &subject, out),
        Shape::Records(fields) => {
            let group = whole(fields);
            for record in item.elements() {
                let own = Subject { loc: record.id_loc(), name: record.id(), outer: Some((&subject, Joint::Record)) };
                object(&group, record, &own, out);
            }
        }
        Shape::Set(Shape::Object(fields)) | Shape::List(Shape::Object(fields)) => {
            let group = whole(fields);
            for element in item.elements() {
                let loc = element.members().first().map_or(element.loc, Member::key_loc);
                object(&group, element, &Subject { loc, ..subject }, out);
            }
        }
        Shape::Map(_, inner) => item.members().iter().for_each(|entry| value(inner, entry, &subject, out)),
        _ => {}
    }
}
