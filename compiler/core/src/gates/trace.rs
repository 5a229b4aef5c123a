//! The type of what a selector finds in a run's trace.

use std::sync::LazyLock;

use ziac_syntax::{Json, Text};

use crate::fields::Names;
use crate::graph::selectors::declared;
use crate::spec::Spec;
use crate::suggest::suggest;
use crate::types::{Kinds, Type};
use crate::words::quoted;
use crate::{Diagnostic, Item, rules};

const STATUSES: [&str; 7] =
    ["completed", "awaiting_approval", "rejected", "escalated", "failed", "cancelled", "outcome_unknown"];

fn object<const N: usize>(fields: [(&'static str, Type); N]) -> Type {
    Type::closed_object(fields.into_iter().map(|(name, ty)| (Text::const_new(name), ty, true)).collect())
}

fn choice(values: &[&str]) -> Type {
    Type::one_of_values(values.iter().map(|value| Json::text(*value)).collect())
}

pub static TOOL: LazyLock<Type> =
    LazyLock::new(|| object(["requested", "denied", "committed"].map(|it| (it, Type::count()))));
pub static NODE: LazyLock<Type> = LazyLock::new(|| {
    object([("status", choice(&["pending", "skipped", "completed", "failed"])), ("attempts", Type::count())])
});
/// What lies under `result`, `tools` and `nodes` depends on the spec.
pub static TRACE: LazyLock<Type> = LazyLock::new(|| {
    let text = || Type::of(Kinds::TEXT);
    let error = object([("code", text()), ("contract", Type::of(Kinds::TEXT | Kinds::NULL)), ("message", text())]);
    object([
        ("status", choice(&STATUSES)),
        ("result", Type::of(Kinds::OBJECT)),
        ("error", Type::any_of(vec![Type::of(Kinds::NULL), error])),
        ("tools", Type::of(Kinds::OBJECT)),
        ("nodes", Type::of(Kinds::OBJECT)),
        ("usage", object(["tokens", "tool_calls", "iterations", "active_ms"].map(|name| (name, Type::count())))),
        ("events", Type::of(Kinds::LIST)),
    ])
});

/// Reports a selector that names nothing.
pub fn select(spec: &Spec<'_>, path: &Item, out: &mut Vec<Diagnostic>) -> Option<Type> {
    let selector = path.selector()?;
    let (root, skip, subject): (&Type, usize, &str) = match (selector.name(0), selector.name(1)) {
        (Some("tools"), Some(name)) => {
            (known(spec, Names::Tool, name, path, out).then_some(&TOOL)?, 2, "a tool's trace")
        }
        (Some("nodes"), Some(name)) => {
            (known(spec, Names::Node, name, path, out).then_some(&NODE)?, 2, "a node's trace")
        }
        (Some("result"), Some("accepted")) => (&Type::of(Kinds::BOOL), 2, "`result.accepted`"),
        (Some("result"), Some(_)) => match super::result_type(spec.db, spec.layer) {
            Some(result) => (result, 1, "the result"),
            None => return Some(Type::any()),
        },
        (Some("events"), None) if selector.steps.len() > 1 => return Some(Type::any()),
        _ => (&TRACE, 0, "the trace"),
    };
    declared(&spec.types, root, path, skip, &rules::UNKNOWN_SELECTOR, &|| subject.into(), out)
        .map(|selected| selected.ty)
}

fn known(spec: &Spec<'_>, names: Names, name: &str, path: &Item, out: &mut Vec<Diagnostic>) -> bool {
    let table = spec.table(names);
    let is_known = table.has(name) || (names == Names::Tool && spec.composed.has_dropped(name));
    if !is_known && table.is_complete {
        let message = format!("the trace has no {} named {}", names.noun(), quoted(name));
        let fault = rules::UNKNOWN_SELECTOR.at(path.step_loc(1), message, format!("name a declared {}", names.noun()));
        out.push(crate::graph::selectors::suggest_step(fault, path, 1, suggest(name, table.candidates(name))));
    }
    is_known
}
