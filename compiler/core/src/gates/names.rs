//! Checks that every field that names a record names one that exists.

use std::collections::BTreeSet;

use ziac_syntax::Text;

use crate::chain::layer_and_owner;
use crate::fields::{Field, LAYER, Names, Shape};
use crate::rules::{self, Rule};
use crate::spec::Spec;
use crate::suggest::suggest;
use crate::{Diagnostic, Item};

/// For each kind of name, the records that something puts to use.
pub(super) type Used = [fixedbitset::FixedBitSet; Names::ALL.len()];

/// Gives the names that it reported, with those that they probably stand for.
pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) -> (BTreeSet<Text>, Used) {
    let mut used = Used::default();
    let mut reported: BTreeSet<Text> = spec.composed.rejected_tools.clone();
    each_name(LAYER.fields(), spec.root, &mut |names, field, item| {
        let (Some(name), table) = (item.text(), spec.table(names)) else { return };
        if let Some(index) = table.exact(name) {
            used[names as usize].extend((!matches!(field.name, "covers" | "required_tools")).then_some(index));
            return;
        }
        let is_tool = names == Names::Tool;
        // A node often shares its name with its action, whose binding is another matter.
        let can_be_bound = !matches!(names, Names::Node | Names::Criterion);
        if !table.is_complete || (is_tool && spec.composed.rejected_tools.contains(name)) {
            return;
        }
        match spec.composed.removed_tools.get(name).filter(|_| is_tool) {
            Some(_) if field.name == "covers" => return,
            Some(_) => out.extend(removed(spec, names, field, item)),
            None => {
                let rule = match names {
                    Names::Resource => &rules::UNKNOWN_RESOURCE,
                    Names::Criterion => &rules::UNKNOWN_CRITERION,
                    _ if field.name == "required_tools" => &rules::TOOL_UNAVAILABLE,
                    _ => &rules::UNKNOWN_NAME,
                };
                let fault = unknown(spec, names, item, rule);
                let meant = fault.fix.iter().flat_map(|fix| &fix.edits).filter(|_| can_be_bound);
                reported.extend(meant.map(|(_, name)| name.into()));
                out.push(fault);
            }
        }
        reported.extend(can_be_bound.then(|| name.into()));
    });
    (reported, used)
}

/// The one rule on names that is part of composition, and so holds in a package or a draft too.
pub(super) fn removed_tools(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    if !spec.composed.removed_tools.is_empty() {
        each_name(LAYER.fields(), spec.root, &mut |names, field, item| out.extend(removed(spec, names, field, item)));
    }
}

fn removed(spec: &Spec<'_>, names: Names, field: &Field, item: &Item) -> Option<Diagnostic> {
    let name = item.text().filter(|_| names == Names::Tool && field.name != "covers")?;
    let list = *spec.composed.removed_tools.get(name)?;
    let message = format!("`{name}` is needed here, but {} does not allow it", layer_and_owner(spec.db, list.file));
    let fault = rules::TOOL_UNAVAILABLE.at(item.loc, message, format!("add `{name}` to `allowed_tools`"));
    Some(fault.related(list, "only these tools are allowed"))
}

pub(crate) fn unknown(spec: &Spec<'_>, names: Names, item: &Item, rule: &'static Rule) -> Diagnostic {
    let name = item.text().unwrap_or_default();
    undeclared(names, item, rule).suggest(suggest(name, spec.table(names).candidates(name)))
}

/// The same, with no search for the name that was meant.
pub(crate) fn undeclared(names: Names, item: &Item, rule: &'static Rule) -> Diagnostic {
    let message = format!("no {} is named `{}`", names.noun(), item.text().unwrap_or_default());
    let action = format!("declare it under `{}`, or name another", names.path().join("."));
    rule.at(item.name_loc(), message, action)
}

/// Visits each value that names a record. Fields of another kind of record are left out.
pub(crate) fn each_name<'item>(
    fields: &'static [Field],
    object: &'item Item,
    visit: &mut impl FnMut(Names, &Field, &'item Item),
) {
    for member in object.members() {
        let field = &fields[usize::from(member.slot)];
        let belongs = || field.applies(fields, object) != Some(false);
        match field.shape.core() {
            Shape::Name(names) if belongs() => visit(*names, field, &member.item),
            Shape::Set(Shape::Name(names)) if belongs() => {
                member.item.elements().iter().for_each(|it| visit(*names, field, it))
            }
            Shape::Object(inner) if belongs() => each_name(inner, &member.item, visit),
            Shape::Records(inner) => member.item.elements().iter().for_each(|record| each_name(inner, record, visit)),
            _ => {}
        }
    }
}
