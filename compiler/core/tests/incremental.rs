//! Which queries an edit runs again, from salsa's own events.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::path::Path;
use std::sync::{Arc, Mutex};

use ziac_core::report::Report;
use ziac_core::{Database, Db, MemoryDisk, check_layer};

const SPEC: &str = "/project/agent.spec.md";
const HEAD: &str = "---
af_spec: 1
kind: project
name: p
owner: o
extends: horizontal@1.0.0
mode: 2
level: assistant
shape: pipeline
decisions: [{id: agent_problem, answer: true}]
budget: {max_tokens: 100}
triggers: [{id: ask, kind: chat, input: {type: object}}]
";
const TOOL: &str = "  - name: tN
    description: Saves part N.
    effect: reversible
    approval: none
    input: {type: object}
    output: {type: object}
    auth: none
    permissions: []
    reads: []
    writes: []
";
const NODE: &str = "    - id: nN
      kind: deterministic
      tool: tN
      depends_on: []
";
const INVARIANT: &str = "  - id: iN
    statement: Rule N holds.
    priority: must
    owner: owner-N-
    enforcement: {kind: service, binding: tN}
    validation: [cN]
";
const CRITERION: &str = "  - id: cN
    statement: A test.
    priority: must
    owner: o
    scenario: case.json
    oracle: trace
    assert: {language: af-trace/1, all: [{path: tools.tN.committed, op: lte, value: 1}]}
";

/// Large enough to be cut into pieces.
fn spec() -> String {
    let sixty = |record: &str| (0..60).map(|number| record.replace('N', &number.to_string())).collect::<String>();
    let [tools, nodes, invariants, criteria] = [TOOL, NODE, INVARIANT, CRITERION].map(sixty);
    format!(
        "{HEAD}tools:\n{tools}graph:\n  nodes:\n{nodes}invariants:\n{invariants}acceptance:\n{criteria}---\nSome prose.\n"
    )
}

struct Editor {
    disk: Arc<MemoryDisk>,
    db: Database,
    text: String,
    ran: Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

impl Editor {
    fn new() -> Self {
        let (disk, ran) = (Arc::new(MemoryDisk::default()), Arc::new(Mutex::new(Vec::new())));
        disk.write("/project/case.json", "{}");
        let log = Arc::clone(&ran);
        let db = Database::observed(disk.clone(), move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(database_key);
            }
        });
        let mut editor = Self { disk, db, text: spec(), ran };
        assert_eq!(editor.edit("", "").1.diagnostics, []);
        editor
    }

    /// The names of the queries that ran, and the report.
    fn edit(&mut self, old: &str, new: &str) -> (Vec<String>, Report) {
        assert!(self.text.contains(old));
        self.text = self.text.replacen(old, new, 1);
        self.disk.write(SPEC, self.text.clone());
        self.db.reload(Path::new(SPEC));
        let db = &self.db;
        let report = Report::new(db, &check_layer(db, db.file(Path::new(SPEC)), &[]), Path::new("/"));
        let keys = std::mem::take(&mut *self.ran.lock().unwrap());
        let name = |key| format!("{key:?}").split('(').next().unwrap().to_owned();
        (salsa::attach(db, || keys.iter().map(name).collect()), report)
    }
}

fn gates(ran: &[String]) -> Vec<&str> {
    let mut gates: Vec<&str> = ran.iter().filter_map(|name| name.strip_prefix("check_")).collect();
    gates.sort_unstable();
    gates
}

fn count(ran: &[String], query: &str) -> usize {
    ran.iter().filter(|name| *name == query).count()
}

#[test]
fn editing_the_body_parses_and_composes_nothing() {
    let (ran, _) = Editor::new().edit("Some prose.", "Other, longer prose.");
    assert_eq!(
        [count(&ran, "layout"), count(&ran, "syntax"), count(&ran, "composition"), gates(&ran).len()],
        [1, 0, 0, 0]
    );
}

#[test]
fn rewording_a_record_or_adding_a_line_parses_one_piece_and_runs_no_gate() {
    let mut editor = Editor::new();
    for (old, new) in [
        ("Saves part 30.", "Stores the thirtieth part."),
        ("Rule 7 holds.", "It holds."),
        ("  - name: t3\n", "  - name: t3\n    # A remark\n"),
    ] {
        let (ran, _) = editor.edit(old, new);
        assert_eq!((count(&ran, "syntax"), count(&ran, "part"), gates(&ran)), (1, 1, vec![]), "{new}");
    }
}

#[test]
fn changing_one_record_runs_only_the_gates_that_read_it() {
    let mut editor = Editor::new();
    for (old, new, expected) in [
        ("max_tokens: 100", "max_tokens: 90", &["fields", "limits", "names"][..]),
        ("owner-9-", "someone-else", &["criteria", "fields", "names", "promises"]),
        ("t40.committed, op: lte, value: 1", "t40.committed, op: lte, value: 2", &["criteria", "fields", "names"]),
        (
            "tool: t20\n      depends_on: []",
            "tool: t20\n      depends_on: [n1]",
            &["criteria", "fields", "graph", "names"],
        ),
    ] {
        let (ran, report) = editor.edit(old, new);
        assert_eq!((count(&ran, "syntax"), &gates(&ran)[..], report.diagnostics), (1, expected, vec![]), "{new}");
    }
}

#[test]
fn a_diagnostic_follows_its_text_when_only_prose_moves() {
    let mut editor = Editor::new();
    let before = editor.edit("binding: t5}", "binding: t5x}").1.diagnostics.remove(0).span;
    let after = editor.edit("Rule 5 holds.", "Rule 5\n      holds.").1.diagnostics.remove(0).span;
    assert_eq!((after.line, after.column, after.end_column), (before.line + 1, before.column, before.end_column));
}
