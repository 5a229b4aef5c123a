use ziac_lsp::features::Edit;
use ziac_lsp::features::rename::rename;

use crate::{CONFIG, DESK, Editor, PRACTICE, at, edited, path};

fn attempt(editor: &Editor, name: &str) -> Result<Vec<Edit>, String> {
    let (file, offset) = editor.cursor.unwrap();
    rename(editor.db(), &editor.workspace.layers(), file, offset, name)
}

/// The fixture must be as clean afterwards as before.
#[track_caller]
fn renamed(mut editor: Editor, name: &str) -> Editor {
    editor.apply(attempt(&editor, name).unwrap());
    assert_eq!(editor.faults(), [""; 0]);
    editor
}

#[track_caller]
fn refused(editor: Editor, name: &str, reason: &str) {
    let message = attempt(&editor, name).unwrap_err();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn every_kind_of_name_is_renamed_everywhere() {
    for (file, marked) in [
        (CONFIG, "sea$0rch:"),
        (CONFIG, "out$0box:"),
        (CONFIG, "le$0ad:"),
        (CONFIG, "wri$0ter:"),
        (DESK, "action: count$0_words"),
        (DESK, "id: a$0sk"),
        (DESK, "size: cou$0nt"),
        (DESK, "result.rep$0ly"),
        (PRACTICE, "tools.se$0nd"),
        (PRACTICE, "[one-$0send]"),
        (PRACTICE, "{to$0ne: plain"),
    ] {
        let editor = renamed(at(file, marked).enlarged(PRACTICE), "fresh");
        assert!(editor.text(file).contains("fresh"), "{marked}");
        assert!(editor.workspace.findings(&path("desk/fixtures/count.json")).is_empty());
    }
}

#[test]
fn a_name_in_a_block_of_text_keeps_the_next_line() {
    let editor = edited(DESK, "action: count_words", "action: >-\n        count_words");
    let editor = renamed(editor.edit(DESK, "id: count_words", "id: count$0_words"), "tally");
    assert!(editor.text(DESK).contains("action: >-\n        tally\n      depends_on: [draft]"));
}

#[test]
fn a_scenario_follows_and_code_stays() {
    let editor = renamed(at(PRACTICE, "tools: [sea$0rch]"), "look_up");
    assert_eq!(editor.text("practice/fixtures/ask.json").matches("\"look_up\"").count(), 2);
    assert!(editor.text(CONFIG).contains("look_up: {function: \"src/desk.py:search\"}"));
}

#[test]
fn a_node_that_was_fed_by_name_keeps_its_input() {
    let editor = renamed(at(PRACTICE, "id: dr$0aft"), "compose");
    assert!(editor.text(DESK).contains("depends_on: [compose]\n      with: {draft: compose}\n"));
    assert!(editor.text(PRACTICE).contains("nodes.compose.status"));
    assert!(editor.text("practice/fixtures/ask.json").contains("{\"compose\": ["));
}

#[test]
fn a_sibling_keeps_its_own_name_and_follows_a_shared_one() {
    let with_sibling = |mut editor: Editor| {
        editor.workspace.open(&path("other/agent.spec.md"), editor.text(DESK).into());
        editor
    };
    let touches_sibling = |editor: Editor| {
        attempt(&editor, "fresh").unwrap().iter().any(|edit| edit.file == editor.file("other/agent.spec.md"))
    };
    assert!(!touches_sibling(with_sibling(at(DESK, "id: cou$0nt\n"))));
    assert!(touches_sibling(with_sibling(at(DESK, "[dra$0ft]\n"))));
}

#[test]
fn a_name_that_is_taken_reserved_or_no_id_is_refused() {
    refused(at(DESK, "id: cou$0nt\n"), "deliver", "`practice` already has the node `deliver`");
    refused(at(PRACTICE, "id: one-$0send"), "has_text", "`desk` already has the criterion `has-text`");
    refused(at(DESK, "id: cou$0nt\n"), "trigger", "another meaning");
    refused(at(DESK, "id: cou$0nt\n"), "null", "another meaning");
    refused(at(DESK, "id: cou$0nt\n"), "Two words", "is not an id");
    refused(at(DESK, "id: agent_pro$0blem"), "fresh", "built into ziac");
}

#[test]
fn half_typed_text_stops_a_rename_only_where_it_may_hold_the_name() {
    let open_list =
        edited(DESK, "depends_on: [draft]", "depends_on: [draft").edit(PRACTICE, "id: draft", "id: dr$0aft");
    assert!(attempt(&open_list, "fresh").unwrap().iter().any(|edit| edit.file == open_list.file(DESK)));
    let open_quote = edited(DESK, "[draft]", "[\"deliver, draft]").edit(PRACTICE, "id: draft", "id: dr$0aft");
    refused(open_quote, "fresh", "mend that first");
    let broken = || edited(DESK, "depends_on: [draft]", "depends_on: ]draft]");
    refused(broken().edit(PRACTICE, "id: draft", "id: dr$0aft"), "fresh", "desk/agent.spec.md:28");
    assert!(attempt(&broken().edit(PRACTICE, "id: writer", "id: wri$0ter"), "fresh").is_ok());
}
