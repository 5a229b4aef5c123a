//! The files of a new layer. Each shape has a small worker that passes its own suite, to edit from.

use std::collections::BTreeSet;

use ziac_core::config::matrix::MATRIX;
use ziac_core::fields::Names;
use ziac_core::spec::Spec;
use ziac_core::{HORIZONTAL, Item, SPEC_FILE};
use ziac_syntax::{Json, parse_yaml};

pub const CODE: &str = "src/worker.py";
pub const CONFIG: &str = "local.build.yaml";
/// The folder of a package's own project, against which its criteria are run.
pub const SAMPLE: &str = "sample";

pub struct Shape {
    pub name: &'static str,
    contract: &'static str,
    files: [(&'static str, &'static str); 3],
    code: &'static str,
}

macro_rules! shapes {
    ($($name:literal),+) => {
        [$(Shape {
            name: $name,
            contract: shapes!(@file $name "contract.yaml"),
            files: [
                ("schemas/types.yaml", shapes!(@file $name "types.yaml")),
                ("roles/assistant.md", shapes!(@file $name "role.md")),
                ("fixtures/first.json", shapes!(@file $name "scenario.json")),
            ],
            code: shapes!(@file $name "worker.py"),
        }),+]
    };
    (@file $shape:literal $name:literal) => { include_str!(concat!("../../../stdlib/starters/", $shape, "/", $name)) };
}

pub static SHAPES: [Shape; 5] = shapes!("conversational", "pipeline", "maker_checker", "triage", "monitor");

pub struct Starter<'given> {
    pub kind: &'given str,
    pub name: &'given str,
    pub owner: &'given str,
    /// Nothing where the parent already says what the worker does.
    pub shape: Option<&'static Shape>,
    /// The parent as `extends` names it, and all that it has resolved.
    pub parent: Option<(&'given str, &'given Item)>,
}

impl Starter<'_> {
    /// Every file but the configuration, which is made from the resolved spec.
    pub fn files(&self) -> Vec<(String, String)> {
        let mut files = vec![(SPEC_FILE.to_owned(), self.spec()), (".gitignore".into(), "dist/\n".into())];
        files.extend(self.shape.iter().flat_map(|shape| shape.files).map(|(path, text)| (path.into(), text.into())));
        let code = self.shape.map_or("\"\"\"The code behind the spec's actions and tools.\"\"\"\n", |shape| shape.code);
        if self.kind == "project" {
            files.push((CODE.into(), code.into()));
        } else {
            let head = format!("kind: project\nname: sample\nowner: {}\nextends: ..\n", scalar(self.owner));
            let body =
                format!("# Sample\n\n`ziac package` runs the criteria of `{}` against this worker.\n", self.name);
            files.push((
                format!("{SAMPLE}/{SPEC_FILE}"),
                format!("---\naf_spec: 1\n{head}{}---\n\n{body}", self.decided()),
            ));
            files.push((format!("{SAMPLE}/{CODE}"), code.into()));
        }
        files
    }

    fn spec(&self) -> String {
        let (name, owner) = (scalar(self.name), scalar(self.owner));
        let extends = scalar(self.parent.map_or(HORIZONTAL, |(written, _)| written));
        let mut out = format!("---\naf_spec: 1\nkind: {}\n", self.kind);
        out += &match self.kind {
            "project" => format!("name: {name}\nowner: {owner}\nextends: {extends}\n{}", self.decided()),
            _ => format!(
                "owner: {owner}\nextends: {extends}\npackage:\n  id: {name}\n  version: 0.1.0\n  approval_status: draft\n"
            ),
        };
        let mut contract = self.shape.map(|it| format!("\nshape: {}\n{}", it.name, it.contract)).unwrap_or_default();
        if self.kind == "customer" {
            let approver = "\nreviewers:\n  - id: approver\n    approves: [spec, fixtures, data_flows]\n    members:\n      \
                            - identity: OWNER\n";
            contract = match contract.split_once("\nreviewers:\n") {
                Some((before, after)) => format!("{before}{approver}{after}"),
                None => contract + approver,
            };
        }
        if self.kind == "vertical" {
            // The people are each customer's to name.
            contract = contract.replace("    members:\n      - identity: OWNER\n", "");
        }
        out += &contract.replace("OWNER", &owner);
        out + &format!("---\n\n# {}\n\nSay here why this layer is as it is. No model is given this text.\n", self.name)
    }

    /// What a project must settle, where its parent has not.
    fn decided(&self) -> String {
        let inherited = |path: &[&str]| self.parent.and_then(|(_, root)| root.at(path));
        let mut out = String::new();
        if inherited(&["mode"]).is_none() {
            out += "mode: 2\n";
        }
        if self.shape.is_none() && inherited(&["level"]).is_none() {
            let mut triggers = inherited(&["triggers"]).into_iter().flat_map(Item::elements);
            let works_unasked = triggers.any(|trigger| !trigger.is("kind", "chat"));
            out += if works_unasked { "level: rostered_worker\n" } else { "level: assistant\n" };
        }
        if inherited(&["decisions"]).and_then(|all| all.record("agent_problem")?.get("answer")).is_none() {
            out += "\ndecisions:\n  - id: agent_problem\n    answer: true\n    cite: deciding#agent-problem\n";
        }
        out
    }
}

/// Binds all that a project needs to one Python file and one SQLite database.
pub fn config(spec: &Spec<'_>) -> String {
    config_for(spec, "host-plugin/claude-code")
}

/// Each role gets the default model of the target's provider.
pub fn config_for(spec: &Spec<'_>, target: &str) -> String {
    let default = MATRIX.targets.get(target).and_then(|target| MATRIX.models.get_key_value(target.provider?));
    let model =
        default.map(|(provider, model)| format!("{{provider: {provider}, model: {model}}}")).unwrap_or_default();
    let each = |names, line: &dyn Fn(&Item) -> Option<String>| -> Vec<String> {
        spec.all(names)
            .iter()
            .filter_map(|record| Some(format!("{}: {}", scalar(record.id()), line(record)?)))
            .collect()
    };
    let function = |record: &Item| format!("{CODE}:{}", record.id().replace('-', "_"));
    let mut models = each(Names::Role, &|_| Some(model.clone()));
    let is_graded = spec.all(Names::Criterion).iter().any(|criterion| criterion.is("oracle", "rubric"));
    models.extend(is_graded.then(|| format!("grader: {model}")));
    let gates = spec.all(Names::Tool).iter().filter_map(|tool| tool.get("gate"));
    let asked: BTreeSet<_> =
        spec.all(Names::Node).iter().chain(gates).chain(spec.checker()).map(|it| it.text_of("reviewer")).collect();
    let reviewer = |reviewer: &Item| {
        let owner = Json::text(spec.root.text_of("owner").unwrap_or_default());
        let members = reviewer.get("members").map_or(format!(", members: [{{identity: {owner}}}]"), |_| String::new());
        asked.contains(&Some(reviewer.id())).then(|| format!("{{notify: console{members}}}"))
    };
    let trigger = |trigger: &Item| match trigger.text_of("kind")? {
        "chat" => None,
        "schedule" => Some("{scheduler: builtin}".into()),
        "webhook" | "api" => Some(format!("{{endpoint: /{}}}", trigger.id())),
        _ => Some(format!("{{endpoint: {}}}", trigger.id())),
    };
    let isolation = ["environment: process", "evidence: Each step runs in a process and a folder of its own."];
    let sections = [
        ("actions", each(Names::Action, &|action| Some(function(action)))),
        ("tools", each(Names::Tool, &|tool| Some(format!("{{function: \"{}\"}}", function(tool))))),
        (
            "resources",
            each(Names::Resource, &|it| Some(format!("{{store: \"sqlite:data.db\", partition: {}}}", it.id()))),
        ),
        ("triggers", each(Names::Trigger, &trigger)),
        ("reviewers", each(Names::Reviewer, &reviewer)),
        ("isolation", spec.root.get("loop").into_iter().flat_map(|_| isolation.map(String::from)).collect()),
    ];
    let group = |name: &str, lines: &[String], indent: &str| -> String {
        let head = lines.first().map(|_| format!("{indent}{name}:\n"));
        head.into_iter().chain(lines.iter().map(|line| format!("{indent}  {line}\n"))).collect()
    };
    let bindings: String = sections.iter().map(|(name, lines)| group(name, lines, "  ")).collect();
    let bindings = if bindings.is_empty() { bindings } else { format!("bindings:\n{bindings}") };
    let parts = [format!("target: {target}\n"), group("models", &models, ""), bindings];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// In quotes wherever YAML would otherwise read it as something else.
pub fn scalar(text: &str) -> String {
    if ziac_core::read::scalars::is_id(text) && !matches!(text, "true" | "false" | "null") {
        return text.into();
    }
    let (parsed, wanted) = (parse_yaml(&format!("{{key: {text}}}")), Json::object([("key", Json::text(text))]));
    let is_plain = parsed.faults.is_empty() && parsed.root.to_json(&mut Vec::new()) == Some(wanted);
    if is_plain { text.into() } else { Json::text(text).to_string() }
}
