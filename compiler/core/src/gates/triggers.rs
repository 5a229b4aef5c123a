//! Checks triggers against the worker's level, and the keys that tell repeats apart.

use crate::chain::layer_loc;
use crate::fields::Names;
use crate::graph::selectors::{declared, payload, schedule_payload};
use crate::graph::wiring::{Edge, judge};
use crate::spec::Spec;
use crate::types::Kinds;
use crate::{Diagnostic, Item, rules};

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    level(spec, out);
    // A level says which kind is missing, so this is left for a project that has not chosen one.
    if spec.root.get("level").or(spec.root.get("triggers")).is_none() {
        let fault = rules::MISSING_FIELD.at(
            layer_loc(spec.db, spec.layer),
            "this worker has no `triggers`, so nothing starts it",
            "add a trigger",
        );
        out.push(fault.field("triggers"));
    }
    let is_limited = spec.root.at(&["budget", "inbound"]).is_some_and(|it| it.is_invalid() || !it.members().is_empty());
    for trigger in spec.all(Names::Trigger) {
        match trigger.text_of("kind") {
            None | Some("chat") => {}
            Some("schedule") => {
                out.extend(trigger.get("each").map(|each| fan_out(spec, trigger, each)).unwrap_or_default())
            }
            Some(_) => {
                key(spec, trigger, trigger.get("dedup_key"), out);
                if let Some(public) =
                    trigger.get("public").filter(|_| trigger.flag("public") == Some(true) && !is_limited)
                {
                    let message =
                        format!("the trigger `{}` is public, and `budget.inbound` sets no limit", trigger.id());
                    out.push(rules::PUBLIC_UNBOUNDED.at(
                        public.loc,
                        message,
                        "add `budget.inbound`, with `per_day` for example",
                    ));
                }
            }
        }
    }
}

fn level(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    let Some((level, name)) = spec.root.get("level").and_then(|level| Some((level, level.text()?))) else { return };
    let table = spec.table(Names::Trigger);
    let may_have = |is_chat: bool| {
        let kinds = table.records.iter().map(|trigger| trigger.text_of("kind"));
        !table.is_complete || kinds.into_iter().any(|kind| kind.is_none_or(|kind| (kind == "chat") == is_chat))
    };
    let needs = match name {
        "assistant" => vec![("triggers", "a trigger of the kind `chat`", may_have(true))],
        _ => vec![
            ("loop", "a `loop`", spec.root.get("loop").is_some()),
            ("triggers", "a trigger that is not `chat`", may_have(false)),
        ],
    };
    let (fields, lacks): (Vec<_>, Vec<_>) =
        needs.into_iter().filter(|need| !need.2).map(|need| (need.0, need.1)).unzip();
    if let Some(field) = fields.first() {
        let lacks = lacks.join(" and ");
        let message = format!("the level `{name}` needs {lacks}");
        out.push(rules::LEVEL_UNMET.at(level.loc, message, format!("add {lacks}")).field(*field));
    }
}

fn fan_out(spec: &Spec<'_>, trigger: &Item, each: &Item) -> Vec<Diagnostic> {
    let mut out = Vec::new();
    let (Some(action), Some(name)) = (spec.named(Names::Action, each, "action"), each.get("action")) else {
        return out;
    };
    let edge = Edge { at: name.loc, whole: None, with: None, trigger: None };
    out.extend(judge(spec, &schedule_payload(), action, &edge));
    if spec.types.kinds(&action.type_of("output")).is_some_and(|kinds| !Kinds::LIST.contains(kinds)) {
        let message =
            format!("`each` starts a run for each element of a list, and `{}` may give something else", action.id());
        let fault = rules::BAD_REPEAT.at(name.loc, message, "give the action an output of `type: array`");
        out.push(fault.related(action.get("output").map_or(name.loc, |it| it.loc), "this is its output"));
    }
    key(spec, trigger, each.get("key"), &mut out);
    out
}

fn key(spec: &Spec<'_>, trigger: &Item, key: Option<&Item>, out: &mut Vec<Diagnostic>) {
    let Some(key) = key else { return };
    let subject = || format!("the payload of `{}`", trigger.id());
    let selected = declared(&spec.types, &payload(spec, trigger), key, 0, &rules::BAD_SCHEDULE, &subject, out);
    if selected.is_some_and(|selected| !selected.always) {
        let message = format!("the key {} may be absent from {}", crate::output::render::shown(key), subject());
        out.push(rules::UNRELIABLE_KEY.at(key.loc, message, "choose a required property, or make this one required"));
    }
}
