use ziac_lsp::features::hover::hover;

use crate::{CONFIG, DESK, Editor, PRACTICE, at, edited};

fn text(editor: &Editor) -> Option<String> {
    let (file, offset) = editor.cursor.unwrap();
    hover(editor.db(), file, offset, "2027-03-26T12:00:00Z".parse().unwrap()).map(|hover| hover.text)
}

#[track_caller]
fn check(editor: Editor, expected: &[&str]) {
    let text = text(&editor).unwrap();
    assert!(expected.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_field_shows_its_meaning_value_layers_and_what_may_change() {
    let parts = [
        "The most tool calls.",
        "Resolved value: `10`",
        "`practice` (owner: practice-office) sets it to `20`",
        "`desk` (owner: desk-owner) tightens it to `10`",
        "A child may lower it",
    ];
    check(at(DESK, "max_tool$0_calls"), &parts);
    check(at(DESK, "max_tool_calls: 1$00").enlarged(DESK), &parts);
    check(edited(DESK, "max_tool_calls: 10", "max$0_tool_calls: 99"), &["Resolved value: `20`", "is refused"]);
    check(at(CONFIG, "parti$0tion"), &["Its own part of the store."]);
}

#[test]
fn a_selector_shows_its_type_up_to_the_cursor() {
    check(at(DESK, "result.reply.te$0xt"), &["`result.reply.text`: text."]);
    check(at(DESK, "result.rep$0ly.text"), &["`Draft`, an object with `note`, `route`, `sources` and `text`"]);
    check(edited(PRACTICE, "with: draft", "with: draft.ro$0ute"), &["`answer` or `refer`"]);
    check(edited(PRACTICE, "with: draft", "with: draft.no$0te"), &["It may be absent."]);
}

#[test]
fn a_cron_is_told_in_words_with_runs_that_follow_the_clocks() {
    let schedule = "  - {id: night, kind: schedule, cron: \"30 2$0 * * *\", timezone: Europe/Oslo}\nactions:";
    let runs = "- Sat 27 Mar 2027, 02:30\n- Sun 28 Mar 2027, 03:00\n- Mon 29 Mar 2027, 02:30";
    check(edited(DESK, "actions:", schedule), &["02:30", "Next runs in Europe/Oslo", runs]);
}

#[test]
fn a_citation_shows_its_passage_alone() {
    let text = text(&at(PRACTICE, "method#sou$0rces")).unwrap();
    assert_eq!(text, "**Name the source** in `method.md`\n\nA reader can check a reply that says where it came from.");
}

#[test]
fn a_name_shows_its_record_and_a_path_its_content() {
    check(at(CONFIG, "se$0nd: {"), &["The tool **send**, from `practice`", "- approval: `required`"]);
    check(at(DESK, "$defs/Ques$0tion"), &["```json\n{\"type\": \"object\", \"required\": [\"question\"]"]);
    check(at(CONFIG, "desk.py:sea$0rch"), &["```python\ndef search(_value, _context):\n    return {}\n```"]);
}

#[test]
fn a_credential_is_never_repeated() {
    let key = format!("ghp_{}", "a1B2".repeat(9));
    for editor in [
        edited(PRACTICE, "tone: plain", &format!("to$0ne: {key}")),
        edited("practice/roles/writer.md", "facts", &key).edit(PRACTICE, "roles/writer", "roles/wri$0ter"),
    ] {
        let text = text(&editor).unwrap();
        assert!(text.contains("*****") && !text.contains("a1B2"), "{text}");
    }
}

#[test]
fn prose_has_no_hover() {
    assert_eq!(text(&at(DESK, "It fol$0lows")), None);
}

#[test]
fn a_half_typed_record_still_answers() {
    check(edited(DESK, "mode: 2", "identity: {role: \"😀\", lim$0its: [a\nmode: 2"), &["What it does not do."]);
    check(edited(DESK, "kind: chat", "kind: \"ch").edit(DESK, "/Question", "/Que$0stion"), &["```json"]);
    check(edited(DESK, "kind: chat", "kind: chat\n    sou").edit(DESK, "/Question", "/Que$0stion"), &["```json"]);
}

#[test]
fn a_package_without_triggers_claims_no_type_for_them() {
    assert!(!text(&at(PRACTICE, "trigger.ques$0tion")).unwrap().contains("nothing"));
}
