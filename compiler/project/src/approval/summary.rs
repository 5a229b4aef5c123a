//! Says in plain words what approving a subject means.

use std::collections::HashSet;

use ziac_core::Item;
use ziac_core::fields::Names;
use ziac_core::output::render::shown;
use ziac_core::output::resolved::unresolved;
use ziac_core::spec::{Spec, needs_approval};
use ziac_core::words::all_of;

use super::{Change, Matter, Subject};
use crate::field_path::steps;

/// Each pattern of a subject's fields, with its sentence. `NAME` is the first name that `*` stands for.
const SENTENCES: &[(Subject, &str, &str)] = &[
    (Subject::Spec, "triggers.*.kind", "Is started by `NAME` (VALUE)."),
    (Subject::Spec, "triggers.*.cron", "`NAME` fires on the cron schedule VALUE."),
    (Subject::Spec, "budget.*", "Keeps to a `NAME` of VALUE."),
    (Subject::Spec, "settings.*", "Has the setting `NAME`: VALUE"),
    (Subject::Spec, "allowed_providers", "May use the providers VALUE."),
    (Subject::Spec, "data_policy.locations.*", "Keeps NAME in VALUE."),
    (Subject::Spec, "delegation.*", "May hand work to `NAME`, with the permissions VALUE."),
    (Subject::DataFlows, "target", "Runs on VALUE."),
    (Subject::DataFlows, "service_url", "Is served at VALUE."),
    (Subject::DataFlows, "models.*.provider", "What `NAME` sees goes to VALUE."),
    (Subject::DataFlows, "bindings.tools.*.url", "Calls of `NAME` go to VALUE."),
    (Subject::DataFlows, "bindings.tools.*.command", "Calls of `NAME` go to the program VALUE."),
    (Subject::DataFlows, "bindings.resources.*.store", "`NAME` is kept in VALUE."),
    (Subject::DataFlows, "bindings.triggers.*.scheduler", "`NAME` is run by VALUE."),
    (Subject::DataFlows, "bindings.reviewers.*.notify", "`NAME` is told through VALUE."),
    (Subject::DataFlows, "data_inventory.*.data_classes", "NAME holds or sees VALUE."),
    (Subject::DataFlows, "data_inventory.*.location", "The location of NAME is VALUE."),
    (Subject::DataFlows, "data_inventory.*.retention", "NAME: VALUE"),
    (Subject::DataFlows, "telemetry", "Telemetry: VALUE."),
    (Subject::Build, "target", "Is built for VALUE."),
    (Subject::Build, "allow_preview", "Allows previews: VALUE."),
    (Subject::Build, "models.*.model", "`NAME` is played by VALUE."),
    (Subject::Build, "bindings.actions.*", "The action `NAME` runs VALUE."),
    (Subject::Build, "bindings.tools.*.function", "The tool `NAME` runs VALUE."),
    (Subject::Build, "bindings.controls.*", "`NAME` is enforced by: VALUE."),
    (Subject::Build, "roles.*.config", "The worker of `NAME` is built with its configuration VALUE."),
    (Subject::Build, "workers.*", "Holds the worker `NAME` at the build VALUE."),
    (Subject::Build, "secrets.*", "The secret `NAME` comes from VALUE."),
];

pub(super) fn of(spec: &Spec<'_>, matter: &Matter) -> Vec<String> {
    let mut lines = match matter.subject {
        Subject::Spec if spec.layer.is_company(spec.db) => super::charter::promises(spec),
        Subject::Spec => promises(spec),
        Subject::Fixtures => spec.all(Names::Criterion).iter().filter_map(criterion).collect(),
        Subject::DataFlows | Subject::Build => Vec::new(),
    };
    for (_, pattern, sentence) in SENTENCES.iter().filter(|(subject, ..)| *subject == matter.subject) {
        let place = pattern.split('.').position(|step| step == "*").unwrap_or_default();
        lines.extend(matter.parts.under(pattern).map(|(path, value)| {
            let (before, after) = sentence.split_once("VALUE").unwrap_or_default();
            let value = serde_json::from_str::<Vec<String>>(value).map_or_else(|_| value.clone(), all_of);
            format!("{}{value}{after}", before.replace("NAME", steps(path).nth(place).unwrap_or_default()))
        }));
    }
    if matter.subject == Subject::Build && !spec.layer.is_company(spec.db) {
        let paths = || matter.parts.under("*").map(|(path, _)| path);
        let files = paths().filter(|path| path.starts_with("bound/") || path.starts_with("overlay/"));
        lines.push(format!("Ships {}.", all_of(files.map(|path| path.trim_start_matches("bound/")))));
        lines.extend(paths().filter(|path| path.starts_with("package ")).map(|path| format!("Installs the {path}.")));
    }
    lines
}

/// The instructions or the tests that have changed, as they now read. A first review shows the instructions.
pub(super) fn files(spec: &Spec<'_>, subject: Subject, changes: Option<&[Change]>) -> Vec<String> {
    const MOST_LINES: usize = 60;
    let (list, fields): (_, &[&str]) = match subject {
        Subject::Spec => (Names::Role, &["instructions"]),
        Subject::Fixtures if changes.is_some() => (Names::Criterion, &["scenario", "expected", "rubric"]),
        _ => return Vec::new(),
    };
    let (mut lines, mut seen) = (Vec::new(), HashSet::new());
    let changed: Option<HashSet<&String>> = changes.map(|all| all.iter().map(|change| &change.field).collect());
    for (record, field) in spec.all(list).iter().flat_map(|record| fields.iter().map(move |field| (record, field))) {
        let path = format!("{}[{}].{field}", list.path()[0], record.id());
        let is_shown = changed.as_ref().is_none_or(|changed| changed.contains(&path));
        let Some(file) = record.get(field).and_then(Item::artifact).filter(|it| is_shown && seen.insert(it.file))
        else {
            continue;
        };
        let text = file.file.text(spec.db).trim_end();
        lines.push(format!("`{}` reads:", file.path));
        lines.extend(text.lines().take(MOST_LINES).map(|line| format!("  | {line}")));
        lines.extend(text.lines().nth(MOST_LINES).map(|_| "  and goes on: read the rest in that file.".into()));
    }
    lines
}

fn promises(spec: &Spec<'_>) -> Vec<String> {
    let mut lines: Vec<String> = spec.root.text_of("description").map(Into::into).into_iter().collect();
    lines.extend(spec.all(Names::Tool).iter().map(tool));
    let criteria = spec.all(Names::Criterion).len();
    let invariants = spec.root.list("invariants").iter().filter(|it| !it.loc.file.is_built_in(spec.db));
    lines.extend(invariants.filter_map(|it| it.text_of("statement")).map(|rule| format!("Always: {}", rule.trim())));
    lines.extend(reviewers(spec));
    lines.push(format!("Is tested by {criteria} criteria."));
    let open = unresolved(spec.db, spec.layer);
    lines.extend(open.iter().filter_map(|it| it["message"].as_str()).map(|it| format!("Left for you to judge: {it}.")));
    lines
}

pub(super) fn reviewers(spec: &Spec<'_>) -> Vec<String> {
    let line = |it: &Item| format!("Has as its `{}`: {}.", it.id(), all_of(it.list("members").iter().map(Item::id)));
    spec.all(Names::Reviewer).iter().filter(|it| it.get("members").is_some()).map(line).collect()
}

fn tool(tool: &Item) -> String {
    let effect = match tool.text_of("effect") {
        Some("read") => "only reads",
        Some("reversible") => "makes changes that can be undone",
        _ => "cannot be undone",
    };
    let approval = match tool.at(&["gate", "standing"]) {
        Some(rule) => {
            let field = |item: &Item, name| item.get(name).map(shown).unwrap_or_default();
            let test = |it: &Item| ["path", "op", "value"].map(|name| field(it, name)).join(" ");
            let tests: Vec<String> = rule.list("all").iter().map(test).collect();
            let (count, until) = (field(rule, "per_day"), field(rule, "until"));
            format!("with no person asked where {}, up to {count} times a day until {until}", tests.join(" and "))
        }
        None if needs_approval(tool) => "only after a person approves".into(),
        None => "without asking".into(),
    };
    format!("May use `{}`, which {effect}, {approval}.", tool.id())
}

/// Nothing for the horizontal's probes, which have no fixture.
fn criterion(criterion: &Item) -> Option<String> {
    let files = ["scenario", "expected", "rubric"].into_iter().filter_map(|name| criterion.get(name)?.artifact());
    let files: Vec<&str> = files.map(|file| file.path.as_str()).collect();
    let statement = criterion.text_of("statement").filter(|_| !files.is_empty())?.trim();
    Some(format!("`{}`: {statement} ({})", criterion.id(), files.join(", ")))
}
