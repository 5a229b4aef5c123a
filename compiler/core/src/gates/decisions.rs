//! Whether a layer is a worker at all, and which decisions are still open.

use crate::chain::layer_loc;
use crate::read::document;
use crate::spec::Spec;
use crate::words::all_of;
use crate::{Diagnostic, rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Package,
    /// A project whose mode is open, or whose work needs no agent.
    Draft,
    Playbook,
    Worker,
    Company,
}

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) -> Stage {
    let root = spec.root;
    match root.text_of("kind") {
        Some("project") => {}
        Some(_) => return Stage::Package,
        None => return Stage::Draft,
    }
    let decisions = root.list("decisions");
    let agent_problem = root.get("decisions").and_then(|all| all.record("agent_problem"));
    let refusal = agent_problem.filter(|it| it.flag("answer") == Some(false)).and_then(|it| it.get("answer"));
    out.extend(refusal.map(|answer| {
        rules::NOT_AN_AGENT.at(
            answer.loc,
            "`agent_problem` is answered `false`: fixed rules can do this work, so ziac builds no worker",
            "write it as ordinary code, or answer `true` if some step needs judgment",
        )
    }));
    let mode = root.count("mode");
    let is_worker = mode == Some(2) && refusal.is_none();

    let own = document(spec.db, spec.layer).root.get("decisions");
    let mut elsewhere = Vec::new();
    let all_are_read = decisions.iter().all(|decision| !decision.is_invalid());
    for decision in decisions.iter().filter(|decision| all_are_read && decision.get("answer").is_none()) {
        let Some(record) = own.and_then(|own| own.record(decision.id())) else {
            elsewhere.push(decision);
            continue;
        };
        let message = format!("the decision `{}` has no answer", decision.id());
        let field = format!("decisions[{}].answer", decision.id());
        out.push(rules::OPEN_DECISION.at(record.id_loc(), message, "add `answer`").field(field));
    }
    let wanted: &[&str] = if mode == Some(2) { &["level", "shape"] } else { &["mode"] };
    let unset = wanted.iter().filter(|field| root.get(field).is_none()).map(|it| it.to_string());
    let open: Vec<String> = elsewhere.iter().map(|it| format!("decisions[{}].answer", it.id())).chain(unset).collect();
    if let Some(first) = open.first() {
        let message = format!("this project has not decided {}", all_of(&open));
        let fault = rules::OPEN_DECISION.at(layer_loc(spec.db, spec.layer), message, format!("set {}", all_of(&open)));
        let asked = |fault: Diagnostic, decision: &&crate::Item| {
            fault.related(decision.id_loc(), decision.text_of("question").unwrap_or("it is asked here"))
        };
        out.push(elsewhere.iter().fold(fault.field(first), asked));
    }
    match mode {
        _ if is_worker => Stage::Worker,
        Some(1) => Stage::Playbook,
        _ => Stage::Draft,
    }
}
