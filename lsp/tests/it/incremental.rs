//! What an edit in the editor runs again, from salsa's own events.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use salsa::Database as _;
use ziac_core::Database;

use crate::{DESK, Editor, PRACTICE, path};

/// How often each query runs after one edit, and how many layers are looked at.
fn reruns(name: &str, from: &str, to: &str) -> (BTreeMap<String, usize>, usize) {
    let ran = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&ran);
    let listener = move |event: salsa::Event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(database_key);
        }
    };
    let mut editor = Editor::with_database(|disk| Database::observed(disk, listener))
        .enlarged(DESK)
        .enlarged(PRACTICE)
        .edit(name, from, from);
    editor.workspace.open(&path("other/agent.spec.md"), editor.text(PRACTICE).into());
    editor.workspace.check_all();
    ran.lock().unwrap().clear();
    editor.workspace.edit(&path(name), |text| *text = text.replacen(from, to, 1));
    let layers = std::iter::from_fn(|| editor.workspace.has_stale().then(|| editor.workspace.check_one())).count();
    let mut counts = BTreeMap::new();
    for key in ran.lock().unwrap().iter() {
        *counts.entry(editor.db().ingredient_debug_name(key.ingredient_index()).into_owned()).or_default() += 1;
    }
    (counts, layers)
}

fn gates(ran: &BTreeMap<String, usize>) -> Vec<&str> {
    ran.keys().map(String::as_str).filter(|name| name.starts_with("check_")).collect()
}

#[test]
fn prose_in_the_body_reruns_only_the_cut_and_the_checks_of_prose() {
    let (ran, layers) = reruns(DESK, "It follows", "It still follows");
    assert_eq!(
        (ran.keys().map(String::as_str).collect::<Vec<_>>(), layers),
        (vec!["check", "exists", "in_file", "layout", "pieces"], 1)
    );
}

#[test]
fn prose_in_a_parent_reparses_one_piece_and_reruns_no_gate_of_its_child() {
    let (ran, layers) = reruns(PRACTICE, "A reply leaves once.", "A reply leaves only once.");
    assert_eq!((ran["syntax"], ran["part"], gates(&ran), layers), (1, 1, vec![], 2));
}

#[test]
fn one_record_reruns_only_the_gates_that_read_it() {
    let (ran, _) = reruns(DESK, "priority: should", "priority: must");
    assert_eq!((ran["syntax"], gates(&ran)), (1, vec!["check_criteria", "check_fields", "check_names"]));
}

#[test]
fn a_scenario_reparses_no_spec() {
    let (ran, _) = reruns("desk/fixtures/count.json", "ask", "other");
    assert_eq!((ran.get("syntax"), gates(&ran)), (None, vec!["check_criteria"]));
}
