//! Requests, notifications and positions, as an editor sends them.

use std::fs;

use serde_json::{Value, json};

use crate::{CONFIG, DESK, Editor, PRACTICE, Tree, position, range};

#[test]
fn diagnostics_are_those_of_check_with_related_places_and_a_link() {
    let tree = Tree::new();
    tree.replace(DESK, "max_tool_calls: 10", "max_tool_calls: 99");
    tree.replace(DESK, "[draft]\n", "[drfat]\n");
    let checked: Value =
        serde_json::from_slice(&tree.ziac(&["check", "--format", "json"]).output().unwrap().stdout).unwrap();
    let mut editor = Editor::start(tree, "", json!({}));
    editor.shows(&[(DESK, "E-LOOSEN"), (DESK, "E-GRAPH")]);

    let pushed = &editor.pushed(DESK)["diagnostics"];
    for (own, finding) in pushed.as_array().unwrap().iter().zip(checked["diagnostics"].as_array().unwrap()) {
        let [line, start, end] =
            ["line", "column", "end_column"].map(|key| finding["span"][key].as_u64().unwrap() as usize - 1);
        assert_eq!(own["range"], range(line, start, end));
        assert!(own["message"].as_str().unwrap().starts_with(finding["message"].as_str().unwrap()));
        let page =
            fs::read_to_string(own["codeDescription"]["href"].as_str().unwrap().trim_start_matches("file://")).unwrap();
        assert!(page.contains(finding["rule"].as_str().unwrap()));
    }
    assert_eq!(
        pushed[0]["relatedInformation"][0]["location"],
        json!({"uri": editor.tree.uri(PRACTICE), "range": range(14, 18, 20)})
    );
}

#[test]
fn positions_count_in_the_agreed_encoding_with_emoji_urdu_and_crlf() {
    let before = "identity: {role: 😀 سلام, ";
    let widths = [
        (Some("utf-8"), before.len()),
        (Some("utf-32"), before.chars().count()),
        (None, before.encode_utf16().count()),
    ];
    for (encoding, column) in widths {
        let mut editor =
            Editor::start(Tree::new(), "", json!({"general": {"positionEncodings": Vec::from_iter(encoding)}}));
        assert_eq!(editor.offered["positionEncoding"], encoding.unwrap_or("utf-16"));
        let text =
            editor.tree.read(DESK).replace("mode: 2", &format!("{before}limitz: []}}\nmode: 2")).replace('\n', "\r\n");
        editor.open(DESK, &text);
        editor.shows(&[(DESK, "E-SCHEMA")]);
        assert_eq!(editor.pushed(DESK)["diagnostics"][0]["range"], range(6, column, column + 6));

        // The second change is past the end of its line, which must not split the CRLF.
        let changes = json!([{"range": range(6, column + 5, column + 6), "text": "s"}, {"range": range(6, 999, 999), "text": " # ✓"}]);
        editor.change(DESK, 1, changes);
        editor.shows(&[]);
        let hover = editor.ask_about("hover", DESK, json!({"position": {"line": 6, "character": column + 1}}));
        assert_eq!(hover["range"], range(6, column, column + 6));
    }
}

#[test]
fn a_burst_of_edits_applies_in_order_and_the_last_version_is_answered() {
    let mut editor = Editor::new();
    editor.open_with(DESK, "mode: 2", "\nmode: 2");
    let typed = format!("description: {}", "typed in order ".repeat(40));
    for (index, letter) in typed.chars().enumerate() {
        editor.change(DESK, index as i64 + 1, json!([{"range": range(6, index, index), "text": letter}]));
    }
    let resolved = editor.ask("ziac/resolved", json!({"uri": editor.tree.uri(DESK)}));
    editor.until(|editor| editor.pushed(DESK)["version"] == typed.len());
    editor.tree.replace(DESK, "mode: 2", &format!("{typed}\nmode: 2"));
    assert_eq!(
        resolved["text"],
        String::from_utf8(editor.tree.ziac(&["resolve", "desk"]).output().unwrap().stdout).unwrap()
    );
}

#[test]
fn a_client_that_pulls_is_asked_to_pull_again_and_gets_pushes_only_for_closed_files() {
    let pulls = json!({"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": true}}});
    let mut editor = Editor::start(Tree::new(), "", pulls);
    assert_eq!(editor.offered["diagnosticProvider"]["interFileDependencies"], true);
    editor.open_with(DESK, "", "");
    assert_eq!(editor.ask_about("diagnostic", DESK, json!({})), json!({"kind": "full", "items": []}));
    editor.tree.replace(PRACTICE, "max_tool_calls: 20", "max_tool_calls: 5");
    editor.until(|editor| editor.heard.contains(&"workspace/diagnostic/refresh".into()));
    assert!(editor.pushed(DESK).is_null());
    editor.close(DESK);
    editor.shows(&[(DESK, "E-LOOSEN")]);
    editor.open_with(DESK, "", "");
    editor.shows(&[]);
    assert_eq!(editor.ask_about("diagnostic", DESK, json!({}))["items"][0]["code"], "E-LOOSEN");
}

#[test]
fn every_request_is_answered_for_a_spec_and_none_for_other_files() {
    let abilities =
        json!({"workspace": {"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]}}});
    let mut editor = Editor::start(Tree::new(), "", abilities);
    let text = editor.tree.read(DESK).replace("fixtures/count", "fixtures/new").replace("mode: 2", "mode:  2");
    let whole = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
    let params = json!({
        "position": position(&text, "count_words\n      depends_on"),
        "range": whole,
        "newName": "fresh",
        "context": {"includeDeclaration": true, "diagnostics": [], "triggerKind": 1},
        "options": {"tabSize": 2, "insertSpaces": true},
    });
    let others = ["desk/README.md", "desk/compose.yaml"];
    others.into_iter().chain([DESK]).for_each(|name| editor.open(name, &text));
    for (method, pointer, expected) in [
        ("completion", "/items/0/label", json!("count_words")),
        ("hover", "/contents/kind", json!("plaintext")),
        ("definition", "/0/range", range(19, 8, 19)),
        ("implementation", "/0/uri", json!(editor.tree.uri("desk/src/desk.py"))),
        ("references", "/2/uri", json!(editor.tree.uri(CONFIG))),
        ("prepareRename", "", range(26, 14, 25)),
        ("rename", "/documentChanges/0/textDocument/version", json!(0)),
        (
            "codeAction",
            "/0/edit/documentChanges/0",
            json!({"kind": "create", "uri": editor.tree.uri("desk/fixtures/new.json")}),
        ),
        ("formatting", "/0/range/start/line", json!(6)),
        ("inlayHint", "/1/label/0/value", json!("≤ 20 (practice)")),
        ("documentSymbol", "/0/name", json!("af_spec")),
        ("semanticTokens/full", "/data/2", json!("af_spec".len())),
        ("semanticTokens/range", "/data/0", json!(1)),
        ("foldingRange", "/0/endLine", json!(38)),
        ("documentLink", "/0/target", json!(editor.tree.uri(PRACTICE))),
    ] {
        let answer = editor.ask_about(method, DESK, params.clone());
        assert_eq!(answer.pointer(pointer), Some(&expected), "{method}: {answer}");
        others.iter().for_each(|name| assert_eq!(editor.ask_about(method, name, params.clone()), Value::Null));
    }
    assert_eq!(editor.ask("workspace/symbol", json!({"query": "writer"}))[0]["containerName"], "role of practice");
    let graph = editor.ask("ziac/graph", json!({"uri": editor.tree.uri(DESK)}));
    assert!(graph["svg"].as_str().unwrap().contains("data-id=\"draft\""));
    assert_eq!(graph["nodes"]["draft"]["uri"], editor.tree.uri(PRACTICE));
    editor.shows(&[(DESK, "E-SCHEMA")]);
    assert!(others.iter().all(|name| editor.pushed(name).is_null()));
}

#[test]
fn a_selection_gets_the_quick_fixes_of_its_first_thirty_diagnostics() {
    let mut editor = Editor::start(Tree::new(), "", json!({}));
    let unknown: Vec<String> = (10..50).map(|number| format!("absent_{number}")).collect();
    editor.open_with(DESK, "depends_on: [", &format!("reads: [{}]\n      depends_on: [", unknown.join(", ")));
    let whole = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
    let actions = editor.ask_about("codeAction", DESK, json!({"range": whole, "context": {"diagnostics": []}}));
    let titles: Vec<&str> = actions.as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap()).collect();
    assert_eq!(titles, Vec::from_iter(unknown[..30].iter().map(|name| format!("Declare the resource `{name}`"))));
}

#[test]
fn cancelled_and_malformed_requests_cost_nothing_else_and_exit_leaves_no_files() {
    let mut editor = Editor::new();
    for id in 1000..1050 {
        editor.send(json!({"id": id, "method": "ziac/resolved", "params": {"uri": editor.tree.uri(DESK)}}));
        editor.tell("$/cancelRequest", json!({"id": id}));
    }
    let answers = std::iter::repeat_with(|| editor.receive()).filter(|message| message.get("id").is_some());
    assert!(answers.take(50).all(|answer| answer["error"]["code"] == -32800 || answer["result"]["text"].is_string()));
    assert_eq!(editor.ask("textDocument/hover", json!({"position": 1}))["code"], -32602);

    let at = json!({"position": position(&editor.tree.read(DESK), "agent-problem")});
    let page =
        editor.ask_about("definition", DESK, at)[0]["uri"].as_str().unwrap().replace("file://", "").replace("%40", "@");
    assert!(fs::read_to_string(&page).unwrap().contains("agent-problem"));
    editor.ask("shutdown", Value::Null);
    editor.send(json!({"method": "exit"}));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
    assert!(!fs::exists(page).unwrap());
}

#[test]
fn the_server_ends_when_its_editor_goes_away() {
    let mut editor = Editor::new();
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}
