//! Checks a worker that has no graph.

use std::collections::BTreeSet;

use super::checker::no_verdict;
use crate::chain::layer_loc;
use crate::fields::Names;
use crate::spec::{Spec, needs_approval};
use crate::words::all_of;
use crate::{Diagnostic, Item, rules};

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    if spec.table(Names::Role).is_complete {
        out.extend(roles(spec).unwrap_or_default());
    }
    for tool in spec.all(Names::Tool).iter().filter(|tool| needs_approval(tool) && tool.get("gate").is_none()) {
        let message =
            format!("`{}` needs approval, and a worker with no graph has no checkpoint to give it", tool.id());
        let at = tool.get("approval").map_or(tool.id_loc(), |approval| approval.loc);
        out.push(rules::UNAPPROVED_USE.at(at, message, "give the tool a `gate`, with a `reviewer` and an `expiry`"));
    }
    let action = spec
        .checker()
        .filter(|it| it.is("kind", "deterministic"))
        .and_then(|it| spec.named(Names::Action, it, "action"));
    out.extend(action.and_then(|it| no_verdict(spec, &it.type_of("output"), it.get("output")?.loc, it.id())));
}

/// Nothing where a field that tells which roles speak is already reported.
fn roles(spec: &Spec<'_>) -> Option<Vec<Diagnostic>> {
    let checker = match spec.checker() {
        Some(checker) if checker.text_of("kind")? == "model" => Some(spec.named(Names::Role, checker, "role")?.id()),
        _ => None,
    };
    let speakers: Vec<&Item> = spec.all(Names::Role).iter().filter(|role| Some(role.id()) != checker).collect();
    let whole = |message: String, action: &str, field: &str| {
        Some(vec![rules::BAD_CONVERSATION.at(layer_loc(spec.db, spec.layer), message, action).field(field)])
    };
    let entry = match (spec.root.get("entry"), &speakers[..]) {
        (_, []) => {
            return whole(
                "this worker has no graph and no role, so nothing does its work".into(),
                "add a role, or a `graph`",
                "roles",
            );
        }
        (Some(_), _) => spec.named(Names::Role, spec.root, "entry")?,
        (None, [only]) => only,
        (None, _) => {
            let message =
                format!("nothing says which of {} starts the conversation", all_of(speakers.iter().map(|it| it.id())));
            return whole(message, "set `entry`, and give it `handoffs` to the others", "entry");
        }
    };
    let (mut reached, mut pending) = (BTreeSet::new(), vec![entry]);
    while let Some(role) = pending.pop() {
        if reached.insert(role.id()) {
            role.get("handoffs").is_none_or(Item::is_sound).then_some(())?;
            pending
                .extend(role.names("handoffs").map(|name| spec.find(Names::Role, name)).collect::<Option<Vec<_>>>()?);
        }
    }
    let unreached = speakers.iter().filter(|role| !reached.contains(role.id())).map(|role| {
        let message = format!("no handoff leads from `{}` to the role `{}`", entry.id(), role.id());
        rules::BAD_CONVERSATION.at(
            role.id_loc(),
            message,
            format!("add `{}` to another role's `handoffs`, or remove it", role.id()),
        )
    });
    Some(unreached.collect())
}
