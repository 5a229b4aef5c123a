//! Warnings for what is legal and probably wrong.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Used;
use crate::fields::Names;
use crate::graph::Analysis;
use crate::graph::wiring::Facts;
use crate::rules::Rule;
use crate::spec::{Spec, is_irreversible};
use crate::words::{all_of, quoted};
use crate::{Diagnostic, Item, rules};

pub(super) static RULES: [&Rule; 5] = [
    &rules::UNUSED_RECORD,
    &rules::UNUSED_PERMISSION,
    &rules::STANDING_EXPIRED,
    &rules::IDLE_NODE,
    &rules::NO_OPERATION_KEY,
];

pub(super) fn declarations(spec: &Spec<'_>, used: Used, out: &mut Vec<Diagnostic>) {
    unused_records(spec, used, out);
    unused_permissions(spec, out);
    for tool in spec.all(Names::Tool) {
        let has_passed = |until: &&Item| until.text().is_some_and(|until| until < spec.db.today());
        if let Some(until) = tool.at(&["gate", "standing", "until"]).filter(has_passed) {
            let message =
                format!("the standing approval of `{}` has expired, so every call waits for its reviewer", tool.id());
            out.push(rules::STANDING_EXPIRED.at(
                until.loc,
                message,
                "set a later date in the layer that gave it, or remove it",
            ));
        }
    }
}

pub(super) fn work(spec: &Spec<'_>, analysis: Option<&Analysis<'_>>, out: &mut Vec<Diagnostic>) {
    if let Some(analysis) = analysis {
        idle_nodes(spec, analysis, out);
    }
    let users = LazyCell::new(|| analysis.map(users));
    let keyless =
        spec.all(Names::Tool).iter().filter(|tool| is_irreversible(tool) && tool.get("operation_key").is_none());
    out.extend(keyless.filter_map(|tool| missing_key(spec, users.as_ref(), tool)));
}

fn unused_records(spec: &Spec<'_>, mut used: Used, out: &mut Vec<Diagnostic>) {
    if !spec.has_graph() {
        let roles = spec.all(Names::Role);
        let is_held = |tool: &Item| roles.iter().any(|role| crate::graph::lacking(role, tool).is_none());
        used[Names::Tool as usize]
            .extend(spec.all(Names::Tool).iter().enumerate().filter(|(_, it)| is_held(it)).map(|(index, _)| index));
        used[Names::Role as usize].extend(0..roles.len());
    }
    for names in [Names::Tool, Names::Role, Names::Action, Names::Resource] {
        for (_, record) in
            spec.all(names).iter().enumerate().filter(|(index, _)| !used[names as usize].contains(*index))
        {
            let message = format!("nothing uses the {} `{}`", names.noun(), record.id());
            out.push(rules::UNUSED_RECORD.at(record.id_loc(), message, "use it, or remove it"));
        }
    }
}

fn unused_permissions(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    let holders = spec.all(Names::Role).iter().chain(spec.checker());
    let mut held = holders.flat_map(|holder| holder.list("permissions")).peekable();
    if held.peek().is_none() {
        return;
    }
    let needed: FxHashSet<&str> = spec.all(Names::Tool).iter().flat_map(|tool| tool.names("permissions")).collect();
    for permission in held {
        if let Some(name) = permission.text().filter(|name| !needed.contains(name)) {
            let message = format!("no tool needs the permission {}", quoted(name));
            out.push(rules::UNUSED_PERMISSION.at(permission.loc, message, "remove it, or correct its spelling"));
        }
    }
}

fn idle_nodes(spec: &Spec<'_>, analysis: &Analysis<'_>, out: &mut Vec<Diagnostic>) {
    for (index, node) in analysis.graph.nodes.iter().enumerate() {
        let has_effect = !node.writes.is_empty() || node.tools.iter().any(|(_, tool)| !tool.is("effect", "read"));
        let is_control = || node.is_checkpoint() || node.item.get("wait").is_some() || node.is_checker(spec);
        if !has_effect && !analysis.flow.is_read.contains(index) && !is_control() {
            let message = format!("the node `{}` changes nothing, and nothing reads its output", node.id);
            out.push(rules::IDLE_NODE.at(
                node.item.id_loc(),
                message,
                "use its output in a `with` or in `graph.result`, or remove it",
            ));
        }
    }
}

/// For each tool, what is known of the nodes that use it.
type Users<'all> = FxHashMap<&'all str, Vec<&'all Facts>>;

fn users<'all>(analysis: &'all Analysis<'_>) -> Users<'all> {
    let mut users = Users::default();
    for (node, facts) in analysis.graph.nodes.iter().zip(&analysis.flow.nodes) {
        node.tools.iter().for_each(|(_, tool)| users.entry(tool.id()).or_default().push(facts));
    }
    users
}

/// A conversation has no `users`.
fn missing_key(spec: &Spec<'_>, users: Option<&Users<'_>>, tool: &Item) -> Option<Diagnostic> {
    let reaches = |trigger: usize| {
        users
            .is_none_or(|all| all.get(tool.id()).into_iter().flatten().any(|facts| !facts.never_for.contains(&trigger)))
    };
    let triggers = spec.all(Names::Trigger).iter().enumerate().filter(|(index, _)| reaches(*index));
    let names: Vec<&str> = triggers.map(|(_, trigger)| trigger.id()).collect();
    let message = format!("{} can each start the same work, and `{}` would then act twice", all_of(&names), tool.id());
    let action = "give the tool an `operation_key`: the part of its input that names the work";
    (names.len() > 1).then(|| rules::NO_OPERATION_KEY.at(tool.id_loc(), message, action))
}
