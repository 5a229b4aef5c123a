use ziac_lsp::features::fixes::{Fix, fix_all, fixes};

use crate::{CONFIG, DESK, Editor, PRACTICE, edited};

/// Applies the fix with this title.
#[track_caller]
fn fixed(mut editor: Editor, name: &str, title: &str) -> Editor {
    let all: Vec<Fix> = editor.findings(name).iter().flat_map(|finding| fixes(editor.db(), finding)).collect();
    assert!(all.iter().any(|fix| fix.title == title), "{all:#?} for {}", editor.text(DESK));
    let fix = all.into_iter().find(|fix| fix.title == title).unwrap();
    editor.apply(fix.edits);
    if let Some((path, text)) = fix.new_file {
        editor.disk.write(&path, text);
        editor.workspace.reload(&[path]);
    }
    editor
}

#[track_caller]
fn clears(editor: Editor, name: &str, title: &str) {
    assert_eq!(fixed(editor, name, title).faults(), [""; 0]);
}

#[test]
fn a_fix_of_check_is_offered() {
    clears(edited(DESK, "[draft]\n", "[drfat]\n"), DESK, "Write `draft`");
}

#[test]
fn a_missing_record_is_declared_in_any_style_of_list() {
    let unbound = |list: &str| {
        let editor = edited(DESK, "[draft]\n", "[draft]\n      reads: [archive]\n").edit(
            DESK,
            "actions:",
            &format!("{list}actions:"),
        );
        fixed(editor, DESK, "Declare the resource `archive`")
    };
    let old = "{id: notes, mutable: true}";
    for list in [
        String::new(),
        "resources: []\n".into(),
        format!("resources: [{old}]\n"),
        format!("resources:\n- {old} # kept\n"),
    ] {
        clears(unbound(&list), CONFIG, "Bind `archive`");
    }
    let editor =
        fixed(edited(DESK, "action: count_words", "action: tally").enlarged(DESK), DESK, "Declare the action `tally`");
    assert!(
        editor.text(DESK).contains("}}}\n  - id: tally\n    input: {type: object}\n    output: {type: object}\ngraph:")
    );
}

#[test]
fn a_new_tool_starts_as_strict_as_it_can_be() {
    let editor = fixed(edited(PRACTICE, "[search]", "[search, refund]"), PRACTICE, "Declare the tool `refund`");
    assert!(editor.text(PRACTICE).contains("- name: refund\n    effect: irreversible\n    approval: required\n"));
}

#[test]
fn missing_bindings_are_added_with_the_line_ends_of_the_file() {
    let editor = edited(CONFIG, "  actions:\n    count_words: src/desk.py:count_words\n", "");
    let (old, new) = (editor.text(CONFIG).to_owned(), editor.text(CONFIG).replace('\n', "\r\n"));
    let mut editor = fixed(editor.edit(CONFIG, &old, &new), CONFIG, "Bind `count_words`");
    assert!(editor.text(CONFIG).contains("console}\r\n  actions:\r\n    count_words: src/desk.py:count_words\r\n"));
    assert_eq!(editor.faults(), [""; 0]);
    clears(edited(CONFIG, "{notify: console}", "{notify: \"secret:hook\"}"), CONFIG, "Declare the secret `hook`");
}

#[test]
fn a_missing_file_is_created() {
    clears(edited(DESK, "fixtures/count", "cases/new"), DESK, "Create `cases/new.json`");
    clears(edited(DESK, "{type: string}", "shapes.json#/$defs/Text"), DESK, "Create `shapes.json`");
    clears(edited(CONFIG, "src/desk.py:search", "src/find.py:search"), CONFIG, "Create `src/find.py`");
    clears(edited(DESK, "the practice.", "[this](reasons#why)"), DESK, "Create `knowledge/reasons.md`");
}

#[test]
fn fix_all_leaves_out_what_grants_or_guesses() {
    let mut editor = edited(DESK, "level: assistant", "level: Assistant\nallow_preview: yes").edit(
        DESK,
        "action: count_words",
        "action: tally",
    );
    let findings = editor.findings(DESK);
    let offered: Vec<_> =
        findings.iter().flat_map(|it| fixes(editor.db(), it)).map(|fix| (fix.title, fix.is_safe)).collect();
    assert_eq!(
        offered,
        [
            ("Write `assistant`".into(), true),
            ("Write `true`".into(), false),
            ("Declare the action `tally`".into(), false)
        ]
    );
    let edits: Vec<String> = fix_all(editor.db(), &findings).into_iter().map(|edit| edit.text).collect();
    assert_eq!(edits, ["assistant"]);
}

#[test]
fn missing_required_fields_are_added() {
    clears(edited(DESK, "    priority: should\n    owner: desk-owner\n", ""), DESK, "Add `priority` and `owner`");
    clears(edited(PRACTICE, "scope: run, ", ""), PRACTICE, "Add `scope`");
}
