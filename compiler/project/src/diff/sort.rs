//! Tells which way a change goes, from the field's own composition rule.
//! What cannot be shown to be tighter, new or only wording counts as loosened.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::Serialize;
use ziac_core::fields::{Absent, Field, Holds, LAYER, Merge, Shape};
use ziac_syntax::cron::Cron;
use ziac_syntax::quantity::{Duration, Money};

use self::Direction::*;
use super::sides::Sides;
use crate::approval::{Change, Parts};
use crate::field_path::steps;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Loosened,
    Tightened,
    Added,
    Reworded,
}

#[derive(Debug, Serialize)]
pub struct Sorted {
    pub direction: Direction,
    #[serde(flatten)]
    pub change: Change,
}

/// Without one of these, a worker can do less.
const GRANTS: [&str; 7] = ["tools", "triggers", "roles", "actions", "resources", "delegation", "members"];

pub(super) fn all(before: &Parts, after: &Parts, sides: &Sides<'_>) -> Vec<Sorted> {
    let (mut found, mut told) = (Vec::new(), BTreeSet::new());
    for change in after.since(before) {
        let is_empty = |side: &Option<String>| {
            side.as_ref().is_none_or(|it| (it == "[]" || it == "{}") && !change.field.ends_with(']'))
        };
        let Some((field, shape)) = declaration(&change.field) else { continue };
        if ["package.version", "package.approval_status"].contains(&&*change.field)
            || (change.field.ends_with(']') && before.has(&change.field) && after.has(&change.field))
            || (is_empty(&change.before) && is_empty(&change.after) && !is_allowlist(field))
        {
            continue;
        }
        let (lacking, is_new) = if change.before.is_none() { (before, true) } else { (after, false) };
        let ends = change.field.match_indices([']', '.']).map(|(at, mark)| at + usize::from(mark == "]"));
        let mut groups = ends
            .filter_map(|end| change.field.get(..end))
            .filter(|it| it.ends_with(']') || it.ends_with(".standing") || it.ends_with(".gate"));
        match groups.find(|group| !lacking.has(group)) {
            Some(group) if told.insert(group.to_owned()) => {
                let whole = |is_there: bool| is_there.then(String::new);
                let change = Change { field: group.into(), before: whole(!is_new), after: whole(is_new) };
                found.push(Sorted { direction: of_group(group, is_new, before, after, sides), change });
            }
            Some(_) => {}
            None => found.push(Sorted { direction: of_value(field, shape, &change, sides), change }),
        }
    }
    found.sort_by_key(|sorted| sorted.direction);
    found
}

fn is_allowlist(field: &Field) -> bool {
    matches!(field.shape, Shape::Nullable(_))
}

/// The last declared field on a path, and the shape of the value there.
fn declaration(path: &str) -> Option<(&'static Field, &'static Shape)> {
    let (mut found, mut shape, mut steps) = (None, &LAYER, steps(path));
    while let Some(field) = steps.next().and_then(|name| shape.field(&[name])) {
        (found, shape) = (Some(field), &field.shape);
        match shape.core() {
            Shape::Records(_) => drop(steps.next()),
            Shape::Map(_, value) => return Some((field, value)),
            _ => {}
        }
    }
    found.map(|field| (field, shape.core()))
}

/// A whole record, gate or standing approval that is new or gone.
fn of_group(path: &str, is_new: bool, before: &Parts, after: &Parts, sides: &Sides<'_>) -> Direction {
    let list = path.strip_suffix(']').and_then(|path| Some(path.rsplit_once('[')?.0)).unwrap_or(path);
    match (steps(list).last().unwrap_or_default(), is_new) {
        ("gate", true) if !after.has(&format!("{path}.standing")) => Tightened,
        ("members", true) if !before.has(list) => Tightened,
        ("members", false) if !after.has(list) => Loosened,
        ("gate" | "standing" | "members" | "delegation", true) => Loosened,
        (_, true) if sides.opens_a_way(path) => Loosened,
        (_, true) => Added,
        (name, false) if name == "standing" || GRANTS.contains(&name) => Tightened,
        (_, false) => Loosened,
    }
}

fn of_value(field: &Field, shape: &'static Shape, change: &Change, sides: &Sides<'_>) -> Direction {
    let tighter_if = |holds: bool| if holds { Tightened } else { Loosened };
    let set = |text: &str| serde_json::from_str::<BTreeSet<String>>(text).ok();
    let within =
        |inner: &str, outer: &str| set(inner).zip(set(outer)).is_some_and(|(inner, outer)| inner.is_subset(&outer));
    let is_wording = matches!(shape, Shape::Prose | Shape::Line | Shape::Set(Shape::Prose) | Shape::Citation)
        || (matches!(shape, Shape::Artifact(Holds::Text)) && field.merge == Merge::Replaceable);
    let count = |side: &Option<String>| side.as_deref().and_then(set).map_or(0, |entries| entries.len());
    match field.name {
        "sources" | "applicability" if change.field.starts_with("package.") => return Reworded,
        "dependencies" | "compatibility" => return Loosened,
        "limits" if count(&change.after) < count(&change.before) => return Loosened,
        // Among branches, one more dependency can skip a step, or open another way into it.
        "depends_on" if sides.may_branch => return Loosened,
        _ => {}
    }
    let (before, after) = match (change.before.as_deref(), change.after.as_deref()) {
        (Some(before), Some(after)) => (before, after),
        (None, _) => {
            let limits = matches!(field.merge, Merge::Lower | Merge::Raise | Merge::Superset | Merge::Union);
            return match field.absent {
                _ if limits || is_allowlist(field) || field.name == "key" => Tightened,
                _ if field.name == "overridable" || field.merge == Merge::Control => Loosened,
                Absent::Empty => Loosened,
                _ => Added,
            };
        }
        (_, None) => return if is_wording { Reworded } else { tighter_if(field.name == "overridable") },
    };
    match (field.merge, shape) {
        _ if is_wording => Reworded,
        (Merge::Subset | Merge::Overlap, _) | (_, Shape::Set(Shape::FieldPath)) => tighter_if(within(after, before)),
        (Merge::Superset | Merge::Union, _) => tighter_if(within(before, after)),
        (Merge::Lower, _) => tighter_if(compare(shape, after, before) == Some(Ordering::Less)),
        (Merge::Raise, _) => tighter_if(compare(shape, after, before) == Some(Ordering::Greater)),
        (_, Shape::Fraction | Shape::Count(..)) if field.name == "threshold" => {
            tighter_if(compare(shape, after, before) == Some(Ordering::Greater))
        }
        (Merge::Tighten | Merge::TightenOrReplace, Shape::Bool) => tighter_if(after == "false"),
        (Merge::Tighten, Shape::Choice(choices)) => {
            tighter_if(choices.iter().position(|it| *it == after) > choices.iter().position(|it| *it == before))
        }
        (_, Shape::Cron) => {
            tighter_if(Cron::parse(after).ok().zip(Cron::parse(before).ok()).is_some_and(|it| it.0.is_within(&it.1)))
        }
        (_, Shape::Type) => sides.of_type(&change.field),
        _ => Loosened,
    }
}

fn compare(shape: &Shape, one: &str, other: &str) -> Option<Ordering> {
    match shape {
        Shape::Duration => Some(Duration::parse(one)?.cmp(&Duration::parse(other)?)),
        Shape::Money => {
            let (one, other) = (Money::parse(one)?, Money::parse(other)?);
            (one.currency == other.currency).then(|| one.amount.cmp(&other.amount))
        }
        Shape::Date => Some(one.cmp(other)),
        _ => Some(ziac_syntax::parse_number(one).ok()?.cmp(&ziac_syntax::parse_number(other).ok()?)),
    }
}
