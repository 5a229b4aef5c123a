//! Who reports to whom, and what each may do.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::lines::{Above, cut_cycles};
use super::workers::{permissions, usable};
use crate::fields::Names;
use crate::spec::Spec;
use crate::words::the;
use crate::{Diagnostic, Item, Loc, rules};

/// Gives each employee's manager, where that link is sound.
pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) -> Above {
    let table = spec.table(Names::Employee);
    let manager = |employee: &Item| {
        table.exact(employee.text_of("manager")?).filter(|index| table.records[*index].get("count").is_none())
    };
    let mut managers: Above = table.records.iter().map(manager).collect();
    let action = "have one of them report to someone outside the circle, or be the head";
    cut_cycles(table.records, "manager", &mut managers, (&rules::REPORTING_CYCLE, "employees report", action), out);
    head(table.records, &managers, out);
    reach(spec, &managers, out);
    out.extend(table.records.iter().filter_map(|employee| disclosure(spec, employee)));
    managers
}

fn head(employees: &[Item], managers: &Above, out: &mut Vec<Diagnostic>) {
    let mut reports = vec![0_usize; employees.len()];
    managers.iter().flatten().for_each(|manager| reports[*manager] += 1);
    let unmanaged = || employees.iter().zip(&reports).filter(|(employee, _)| employee.get("manager").is_none());
    let unlikeness = |(it, reports): &(&Item, &usize)| (it.get("allowance").is_some(), Reverse(**reports));
    // With none, there is a cycle or an unknown manager.
    let Some((head, _)) = unmanaged().min_by_key(unlikeness) else { return };
    let name = head.id();
    for (other, _) in unmanaged().filter(|(other, _)| other.id() != name) {
        let message = format!("`{}` has no manager, and `{name}` is the head already", other.id());
        let fault = rules::NO_SINGLE_HEAD.at(other.id_loc(), message, format!("add a `manager`, such as `{name}`"));
        out.push(fault.related(head.id_loc(), "the head").field(format!("employees[{}].manager", other.id())));
    }
    let foreign = [("count", "is one employee"), ("allowance", "holds the company's own `allowance`")];
    out.extend(foreign.into_iter().find_map(|(field, why)| {
        let member = head.member(field).filter(|member| !member.item.is_invalid())?;
        let message = format!("`{name}` has no manager, so it is the head, which {why}");
        Some(rules::NO_SINGLE_HEAD.at(member.key_loc(), message, format!("remove `{field}`, or add a `manager`")))
    }));
}

/// One error for each pair of roles, however many employees hold them.
fn reach(spec: &Spec<'_>, managers: &Above, out: &mut Vec<Diagnostic>) {
    let (employees, roles) = (spec.all(Names::Employee), spec.table(Names::Role));
    let held: Vec<Option<BTreeMap<&str, Loc>>> =
        roles.records.iter().map(|role| Some(permissions(spec.db, usable(spec, role)?))).collect();
    let role_of = |employee: &Item| roles.exact(employee.text_of("role")?);
    let mut judged = FxHashSet::default();
    let mut fault = |employee: &Item, manager: &Item| {
        let (own, theirs) = Some((role_of(employee)?, role_of(manager)?)).filter(|pair| judged.insert(*pair))?;
        let (has, allowed) = (held[own].as_ref()?, held[theirs].as_ref()?);
        let extra: Vec<&str> = has.keys().copied().filter(|name| !allowed.contains_key(name)).collect();
        let granted = *has.get(extra.first()?)?;
        let (own, theirs) = (roles.records[own].id(), roles.records[theirs].id());
        let (name, boss, extra) = (employee.id(), manager.id(), the("permission", &extra));
        let message = format!("`{name}` has {extra}, which its manager `{boss}` lacks");
        let action = format!("take {extra} from the worker of `{own}`, or choose a manager whose role has as much");
        let fault = rules::PERMISSION_EXCEEDED.at(employee.get("role")?.loc, message, action);
        let fault = fault.related(manager.get("role")?.loc, format!("its manager holds the role `{theirs}`"));
        Some(fault.related(granted, format!("the worker of `{own}` has it here")))
    };
    out.extend(employees.iter().zip(managers).filter_map(|(employee, above)| fault(employee, &employees[(*above)?])));
}

fn disclosure(spec: &Spec<'_>, employee: &Item) -> Option<Diagnostic> {
    let off = employee.get("disclose").filter(|_| employee.flag("disclose") == Some(false))?;
    let roles = spec.table(Names::Role);
    let role = &roles.records[roles.exact(employee.text_of("role")?)?];
    let outward = role.get("outward").filter(|_| role.flag("outward") == Some(true))?;
    let message = format!("`{}` speaks to people outside, so it must say that it is an AI", employee.id());
    let fault = rules::DISCLOSURE_OFF.at(off.loc, message, "write `true`").replace("true", true);
    Some(fault.related(outward.loc, format!("the role `{}` faces outward", role.id())))
}
