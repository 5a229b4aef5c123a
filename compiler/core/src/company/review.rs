//! Checks that all work meets a reviewer who did not do it, and enough people to approve it.

use rustc_hash::FxHashMap;

use super::names::Doubts;
use crate::fields::Names;
use crate::spec::Spec;
use crate::{Diagnostic, Item, rules};

pub(super) fn check(spec: &Spec<'_>, doubts: &Doubts, out: &mut Vec<Diagnostic>) {
    let teams = spec.table(Names::Team);
    let mut first_member: Vec<Option<&Item>> = vec![None; teams.records.len()];
    for record in spec.all(Names::Employee).iter().chain(spec.all(Names::Project)) {
        if let Some(team) = record.text_of("team").and_then(|name| teams.exact(name)) {
            first_member[team].get_or_insert(record);
        }
    }
    for (team, member) in teams.records.iter().zip(first_member) {
        out.extend(member.and_then(|member| unreviewed(team, member)).or_else(|| led_by_reviewer(spec, team)));
    }
    if !doubts.about(&[Names::Employee, Names::Role, Names::Team]) {
        own_work(spec, out);
    }
    out.extend(publisher(spec).and_then(|reviewer| too_few_approvers(spec, reviewer.get("members")?)));
}

fn unreviewed(team: &Item, member: &Item) -> Option<Diagnostic> {
    let (id, joined) = (team.id(), member.get("team").filter(|_| team.get("reviewer").is_none())?);
    let message = format!("the team `{id}` has no reviewer to judge its work");
    let fault = rules::UNREVIEWED_TEAM.at(team.id_loc(), message, "add `reviewer`: an employee other than its lead");
    Some(fault.related(joined.loc, format!("`{}` belongs to it", member.id())).field(format!("teams[{id}].reviewer")))
}

fn led_by_reviewer(spec: &Spec<'_>, team: &Item) -> Option<Diagnostic> {
    let name =
        team.text_of("reviewer").filter(|name| team.is("lead", name) && spec.table(Names::Employee).has(name))?;
    let message = format!("`{name}` would review the team `{}`, which it leads", team.id());
    let fault = rules::SELF_REVIEW.at(team.get("reviewer")?.loc, message, "name another employee as the reviewer");
    Some(fault.related(team.get("lead")?.loc, "it answers for that work"))
}

/// Finds the projects that only their team's reviewer could take, once for each team and role.
fn own_work(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    fn post(record: &Item) -> Option<(&str, &str)> {
        record.text_of("team").zip(record.text_of("role"))
    }
    let mut sole_holders: FxHashMap<(&str, &str), Option<&Item>> = FxHashMap::default();
    for (post, employee) in spec.all(Names::Employee).iter().filter_map(|it| Some((post(it)?, it))) {
        sole_holders.entry(post).and_modify(|sole| *sole = None).or_insert(Some(employee));
    }
    let teams = spec.table(Names::Team);
    out.extend(spec.all(Names::Project).iter().filter_map(|project| {
        let (id, role) = post(project)?;
        let (team, name) = (&teams.records[teams.exact(id)?], sole_holders.remove(&(id, role))??.id());
        let reviewer = team.get("reviewer").filter(|it| it.text() == Some(name) && !team.is("lead", name))?;
        let message = format!("`{name}` would review its own work: nobody else in `{id}` holds the role `{role}`");
        let action = format!("name another reviewer, or put another `{role}` in the team");
        let fault = rules::SELF_REVIEW.at(reviewer.loc, message, action);
        Some(fault.related(project.get("role")?.loc, format!("the project `{}` needs that role", project.id())))
    }));
}

/// The reviewer that approves proposals.
pub(super) fn publisher<'db>(spec: &Spec<'db>) -> Option<&'db Item> {
    spec.named(Names::Reviewer, spec.root.get("publish")?, "reviewer")
}

/// `members` are the publisher's, as the charter or a configuration lists them.
pub(super) fn too_few_approvers(spec: &Spec<'_>, members: &Item) -> Option<Diagnostic> {
    let publish = spec.root.get("publish").filter(|_| members.is_sound())?;
    let mut people: Vec<String> = members.elements().iter().map(|member| member.id().to_lowercase()).collect();
    people.sort_unstable();
    people.dedup();
    let (count, needed) = (people.len(), publish.count("approvals").filter(|it| *it > people.len() as u64)?);
    let (name, people) = (publish.text_of("reviewer")?, if count == 1 { "member" } else { "members" });
    let message = format!("a proposal needs {needed} approvals, and `{name}` has {count} {people}");
    let (approvals, action) = (publish.get("approvals")?.loc, "add members, or ask for fewer approvals");
    let (at, other, note) = match members.loc.file == spec.layer {
        true => (approvals, members.loc, "its members"),
        false => (members.loc, approvals, "the charter asks for them here"),
    };
    Some(rules::TOO_FEW_APPROVERS.at(at, message, action).related(other, note))
}
