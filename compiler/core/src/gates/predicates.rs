//! Whether a predicate suits the type that it reads, and whether several can hold at once.

use ziac_syntax::quantity::parse_decimal;
use ziac_syntax::{Decimal, Json};

use crate::output::render::shown;
use crate::suggest::suggest;
use crate::types::{Kinds, Type, Types};
use crate::words::one_of;
use crate::{Diagnostic, Item, rules};

/// Reports it where it does not. Also false where a part of it is invalid.
pub(super) fn suits(types: &Types<'_>, predicate: &Item, ty: &Type, out: &mut Vec<Diagnostic>) -> bool {
    let judge = || {
        let (path, op, value) = (predicate.get("path")?, predicate.get("op")?, predicate.get("value")?);
        let (name, json, kinds) = (op.text()?, value.json()?, types.kinds(ty)?);
        let wrong_op = |needs: &str| {
            let message = format!("`{name}` needs {needs}, and {} is {kinds}", shown(path));
            Some(rules::UNSUITED_PREDICATE.at(op.loc, message, "compare it with `eq` or `ne`"))
        };
        let wrong_value = |takes: &str| {
            let message = format!("`{name}` on {} takes {takes}, and this is {}", shown(path), shown(value));
            Some(rules::UNSUITED_PREDICATE.at(value.loc, message, format!("write {takes}")))
        };
        let member_of = |ty: &Type| match misfit(types, ty, json)? {
            Misfit::Kind(kinds) => wrong_value(&kinds.to_string()),
            Misfit::Values(values) => {
                let known = one_of(values.iter().map(|it| it.as_text().map_or_else(|| it.to_string(), Into::into)));
                let message = format!("{} never has the value {}", shown(path), shown(value));
                let fault = rules::UNSUITED_PREDICATE.at(value.loc, message, format!("write {known}"));
                let close = json.as_text().and_then(|text| suggest(text, values.iter().filter_map(Json::as_text)));
                // The value is an expectation, so no fix to it is safe.
                Some(fault.suggest(close.map(|close| crate::suggest::Suggestion::Close(close.name()))))
            }
        };
        Some(match name {
            "eq" | "ne" => member_of(ty),
            "contains" if kinds.intersects(Kinds::TEXT) && json.as_text().is_some() => None,
            "contains" if kinds.intersects(Kinds::LIST) => member_of(&types.elements(ty)?),
            "contains" if kinds.intersects(Kinds::TEXT) => wrong_value("text"),
            "contains" => wrong_op("text or a list"),
            _ if !kinds.intersects(Kinds::NUMBER | Kinds::TEXT) => wrong_op("a number or text"),
            _ if number(json).is_none() || (json.as_text().is_some() && !kinds.intersects(Kinds::TEXT)) => {
                wrong_value("a number")
            }
            _ => None,
        })
    };
    judge().is_some_and(|fault| fault.map(|fault| out.push(fault)).is_none())
}

enum Misfit {
    Kind(Kinds),
    Values(Vec<Json>),
}

/// Lengths and ranges are left alone: `ne ""` is a fair test of text that cannot be empty.
fn misfit(types: &Types<'_>, ty: &Type, value: &Json) -> Option<Misfit> {
    match types.values(ty)? {
        Some(values) => (!values.contains(value)).then_some(Misfit::Values(values)),
        None => types.kinds(ty).filter(|kinds| !kinds.intersects(Kinds::of(value))).map(Misfit::Kind),
    }
}

fn number(value: &Json) -> Option<Decimal> {
    match value {
        Json::Number(number) => Some(number.clone()),
        Json::Text(text) => parse_decimal(text),
        _ => None,
    }
}

fn holds(op: &str, found: &Json, value: &Json) -> bool {
    let order = || Some(number(found)?.cmp(&number(value)?));
    match (op, found, value) {
        ("eq", ..) => found == value,
        ("ne", ..) => found != value,
        ("contains", Json::Text(text), Json::Text(part)) => text.contains(part.as_str()),
        ("contains", Json::List(elements), _) => elements.contains(value),
        ("lt", ..) => order().is_some_and(|order| order.is_lt()),
        ("lte", ..) => order().is_some_and(|order| order.is_le()),
        ("gt", ..) => order().is_some_and(|order| order.is_gt()),
        ("gte", ..) => order().is_some_and(|order| order.is_ge()),
        _ => false,
    }
}

/// Whether some value of the type meets them all. They are on one path, and each suits the type.
pub(super) fn can_all_hold(types: &Types<'_>, ty: &Type, predicates: &[&Item]) -> bool {
    let tests: Vec<(&str, &Json)> =
        predicates.iter().filter_map(|it| Some((it.text_of("op")?, it.get("value")?.json()?))).collect();
    let meets_all = |found: &Json| tests.iter().all(|(op, value)| holds(op, found, value));
    if let Some((_, only)) = tests.iter().find(|(op, _)| *op == "eq") {
        return meets_all(only);
    }
    if let Some(Some(values)) = types.values(ty) {
        return values.iter().any(meets_all);
    }
    let bounds =
        |ops: [&'static str; 2]| tests.iter().filter(move |(op, _)| ops.contains(op)).filter_map(|(_, it)| number(it));
    let (low, high) = (bounds(["gt", "gte"]).max(), bounds(["lt", "lte"]).min());
    let is_whole = types.kinds(ty).is_some_and(|kinds| (Kinds::INTEGER | Kinds::NULL).contains(kinds));
    let low = if *ty == Type::count() { low.max(Some(0.into())) } else { low };
    let (Some(low), Some(high)) = (low, high) else { return true };
    if !is_whole {
        let in_range = |(op, value): &(&str, &Json)| *op == "contains" || holds(op, &Json::Number(low.clone()), value);
        return low < high || tests.iter().all(in_range);
    }
    // Each `ne` rules out one number, so a few more tries than predicates are enough.
    let first = low.with_scale_round(0, bigdecimal::RoundingMode::Floor);
    (0..tests.len() as u64 + 2).any(|step| meets_all(&Json::Number(&first + Decimal::from(step))))
}
