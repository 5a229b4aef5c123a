//! Checks that each allowance is covered by the one that it is taken from. Counts in whole hundredths.

use bigdecimal::ToPrimitive;
use ziac_syntax::{Decimal, Json};

use super::lines::Above;
use crate::fields::Names;
use crate::spec::Spec;
use crate::{Diagnostic, Item, rules};

/// Nothing for a number that is negative, or has a third decimal place.
pub fn hundredths(amount: &Json) -> Option<u64> {
    let Json::Number(amount) = amount else { return None };
    Some(amount * Decimal::from(100)).filter(Decimal::is_integer)?.to_u64()
}

/// What one manager gives away.
#[derive(Clone, Copy)]
struct Given<'item> {
    total: u128,
    entries: usize,
    /// The entry that takes the most, with how much.
    largest: (&'item Item, u128),
}

pub(super) fn check(spec: &Spec<'_>, managers: &Above, out: &mut Vec<Diagnostic>) {
    let employees = spec.all(Names::Employee);
    let mut given: Vec<Option<Given<'_>>> = vec![None; employees.len()];
    for (employee, manager) in employees.iter().zip(managers).filter_map(|(it, above)| Some((it, (*above)?))) {
        let Some(allowance) = employee.get("allowance") else {
            let (id, action) = (employee.id(), "add `allowance`: its slice of its manager's, which may be 0");
            let fault =
                rules::MISSING_FIELD.at(employee.id_loc(), format!("`employees[{id}]` lacks `allowance`"), action);
            out.push(fault.field(format!("employees[{id}].allowance")));
            continue;
        };
        let Some(each) = amount(allowance) else { continue };
        let share = each * u128::from(employee.count("count").unwrap_or(1));
        let sum = given[manager].get_or_insert(Given { total: 0, entries: 0, largest: (employee, share) });
        (sum.total, sum.entries) = (sum.total.saturating_add(share), sum.entries + 1);
        sum.largest = if share > sum.largest.1 { (employee, share) } else { sum.largest };
    }
    out.extend(employees.iter().zip(given).filter_map(|(manager, given)| exceeded(spec, manager, given?)));
}

fn exceeded(spec: &Spec<'_>, manager: &Item, given: Given<'_>) -> Option<Diagnostic> {
    let source = match (manager.get("manager"), manager.get("allowance")) {
        (None, None) => spec.root.get("allowance")?,
        (Some(_), own) => own?,
        // Either of the two is the mistake, and that is reported.
        (None, Some(_)) => return None,
    };
    let has = amount(source).filter(|has| given.total > *has)?;
    let (Given { total, entries, largest: (largest, share) }, boss) = (given, manager.id());
    let (name, count) = (largest.id(), largest.count("count").unwrap_or(1));
    let taken = match (entries, count) {
        (1, 1) => format!("`{name}` is given {}", shown(total)),
        (1, _) => format!("the {count} employees of `{name}` are given {} together", shown(total)),
        _ => format!("`{name}` and the other reports are given {} together", shown(total)),
    };
    let message = format!("{taken}, and the manager `{boss}` has {}", shown(has));
    let action = match has.checked_sub(total - share) {
        Some(left) => format!("write {} or less here", shown(left / u128::from(count))),
        None => format!("give them {} less", shown(total - has)),
    };
    let action = format!("{action}, or give `{boss}` {} more", shown(total - has));
    let fault = rules::ALLOWANCE_EXCEEDED.at(largest.get("allowance")?.loc, message, action);
    Some(fault.related(source.loc, format!("all that `{boss}` has")))
}

fn amount(item: &Item) -> Option<u128> {
    hundredths(item.json()?).map(u128::from)
}

fn shown(hundredths: u128) -> String {
    format!("{}.{:02}", hundredths / 100, hundredths % 100)
}
