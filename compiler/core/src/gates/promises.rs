//! Checks what tools and invariants promise against what can keep the promise.

use super::{names, predicates};
use crate::fields::{CONTROLS, Names};
use crate::spec::{Spec, is_irreversible};
use crate::suggest::suggest;
use crate::types::Selected;
use crate::words::one_of;
use crate::{Diagnostic, Item, graph, rules};

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    for tool in spec.all(Names::Tool) {
        if let Some(none) = tool.get("approval").filter(|it| it.text() == Some("none") && is_irreversible(tool)) {
            let message = format!("the tool `{}` is irreversible, so it cannot have `approval: none`", tool.id());
            let fault = rules::IRREVERSIBLE_UNAPPROVED.at(none.name_loc(), message, "write `approval: required`");
            let effect = tool.get("effect").map_or(none.loc, |effect| effect.loc);
            out.push(fault.related(effect, "it cannot be undone").replace("required", false));
        }
        if let Some(key) = tool.get("operation_key")
            && in_input(spec, tool, key, out).is_some_and(|selected| !selected.always)
        {
            let message = format!("the `operation_key` of `{}` may be absent from its input", tool.id());
            out.push(rules::UNKNOWN_SELECTOR.at(
                key.loc,
                message,
                "choose a required property, or make this one required",
            ));
        }
        for predicate in tool.at(&["gate", "standing", "all"]).map_or(&[][..], Item::elements) {
            if let Some(selected) = predicate.get("path").and_then(|path| in_input(spec, tool, path, out)) {
                predicates::suits(&spec.types, predicate, &selected.ty, out);
            }
        }
    }
    out.extend(spec.root.list("invariants").iter().filter_map(|invariant| enforcement(spec, invariant)));
}

fn in_input(spec: &Spec<'_>, tool: &Item, path: &Item, out: &mut Vec<Diagnostic>) -> Option<Selected> {
    let subject = || format!("the input of `{}`", tool.id());
    graph::selectors::declared(&spec.types, &tool.type_of("input"), path, 0, &rules::UNKNOWN_SELECTOR, &subject, out)
}

fn enforcement(spec: &Spec<'_>, invariant: &Item) -> Option<Diagnostic> {
    let enforcement = invariant.get("enforcement")?;
    let (kind, binding) = (enforcement.get("kind")?, enforcement.get("binding")?);
    if let (Some("review"), Some(category)) = (kind.text(), invariant.text_of("category")) {
        let message = format!("`{}` has `category: {category}`, so review alone cannot enforce it", invariant.id());
        return Some(rules::REVIEW_ONLY.at(kind.loc, message, "enforce it by `code`, `service` or `runtime_control`"));
    }
    let name = binding.text()?;
    let names = match enforcer(kind.text()?) {
        Some(names) => names,
        _ if CONTROLS.contains(&name) => return None,
        _ => {
            let message = format!("`{name}` is not a control of the runtime");
            let fault =
                rules::UNKNOWN_ENFORCEMENT.at(binding.name_loc(), message, format!("write {}", one_of(CONTROLS)));
            return Some(fault.suggest(suggest(name, CONTROLS.iter().copied())));
        }
    };
    let is_gone = names == Names::Tool && spec.composed.has_dropped(name);
    let table = spec.table(names);
    (table.is_complete && !table.has(name) && !is_gone)
        .then(|| names::unknown(spec, names, binding, &rules::UNKNOWN_ENFORCEMENT))
}

/// What the `binding` of this kind of enforcement names. Nothing where it is a control of the runtime.
pub fn enforcer(kind: &str) -> Option<Names> {
    match kind {
        "code" => Some(Names::Action),
        "service" => Some(Names::Tool),
        "review" => Some(Names::Reviewer),
        _ => None,
    }
}
