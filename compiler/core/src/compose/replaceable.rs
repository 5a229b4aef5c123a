//! Keeps track of which fields a child may replace.

use std::collections::BTreeMap;

use ziac_syntax::selector::Step;

use super::Composed;
use super::fields::Offer;
use crate::chain::layer_and_owner;
use crate::fields::{LAYER, Merge, Shape};
use crate::words::quoted;
use crate::{Db, Diagnostic, Item, Loc, rules};

/// A layer that sets a replaceable field takes it over: it stays replaceable only if listed again.
pub(super) fn update(
    db: &dyn Db,
    parent: &Composed,
    own: &Item,
    offered: &BTreeMap<String, Offer>,
    out: &mut Vec<Diagnostic>,
) -> BTreeMap<String, Loc> {
    let mut replaceable = parent.replaceable.clone();
    replaceable.retain(|path, _| !offered.contains_key(path));
    for entry in own.list("overridable") {
        let Some(steps) = entry.selector().map(|selector| &selector.steps) else { continue };
        let refuse = |message: String, action: &str| rules::BAD_OVERRIDABLE.at(entry.loc, message, action);
        let Some((path, value)) = field_at(own, steps) else {
            out.push(refuse(
                format!("{} cannot be made replaceable", crate::output::render::shown(entry)),
                "list only `allow_preview`, `mode`, `level`, `shape`, `settings.NAME`, `identity.FIELD`, \
                 `triggers[ID].cron`, `triggers[ID].timezone` and `roles[ID].instructions`",
            ));
            continue;
        };
        match (value, offered.get(&path)) {
            (None, _) => out.push(refuse(
                format!("{} is listed in `overridable`, but this layer does not set it", quoted(&path)),
                "set the field in this layer, or remove this entry",
            )),
            (_, Some(Offer::Refused)) => {}
            (_, Some(Offer::Kept)) => {
                let fixed = field_at(&parent.root, steps).and_then(|(_, old)| old).map_or(entry.loc, |old| old.loc);
                let message = format!(
                    "{} is not replaceable: {} set it and did not list it in `overridable`",
                    quoted(&path),
                    layer_and_owner(db, fixed.file)
                );
                out.push(refuse(message, "remove this entry").related(fixed, "it is set here, and not listed"));
            }
            (_, Some(Offer::TakenOver) | None) => drop(replaceable.insert(path, entry.loc)),
        }
    }
    replaceable
}

/// The field's path in its one spelling, and its value in `root`. Nothing where it can never be replaceable.
fn field_at<'item>(root: &'item Item, steps: &[Step]) -> Option<(String, Option<&'item Item>)> {
    let (mut shape, mut item, mut path, mut merge) = (&LAYER, Some(root), String::new(), Merge::Protected);
    for step in steps {
        let Step::Field(name) = step else { return None };
        match shape {
            Shape::Records(fields) if !path.ends_with(']') => {
                let unknown = |list: &'item Item| list.elements().first().unwrap_or(list).is_invalid();
                item = item.and_then(|list| {
                    list.record(name).or_else(|| unknown(list).then(|| list.elements().first().unwrap_or(list)))
                });
                (path, merge) = (format!("{path}[{name}]"), fields[0].merge);
                continue;
            }
            Shape::Map(_, value) => shape = value,
            _ => (shape, merge) = shape.field(&[name]).map(|field| (&field.shape, field.merge))?,
        }
        item = item.and_then(|item| item.get(name));
        path = if path.is_empty() { name.to_string() } else { format!("{path}.{name}") };
    }
    let is_leaf = !matches!(shape, Shape::Map(..));
    (is_leaf && matches!(merge, Merge::Replaceable | Merge::TightenOrReplace)).then_some((path, item))
}
