use ziac_lsp::features::completion::{Completions, Kind, complete};

use crate::{CONFIG, DESK, Editor, PRACTICE, edited};

const COUNT: &str = "      depends_on: [draft]\n";

fn offered(editor: &Editor) -> Completions {
    let (file, offset) = editor.cursor.unwrap();
    complete(editor.db(), file, offset)
}

fn labels(editor: &Editor) -> String {
    let items = offered(editor).items.into_iter().filter(|item| item.kind != Kind::Fields);
    items.map(|item| item.label).collect::<Vec<_>>().join(" ")
}

/// A spec gives the same answer whole and in pieces.
#[track_caller]
fn check(name: &str, from: &str, to: &str, expected: &str) {
    let editor = edited(name, from, to);
    assert_eq!(labels(&editor), expected);
    if name != CONFIG && editor.text(name).rfind("\n---\n") > editor.cursor.map(|(_, offset)| offset as usize) {
        assert_eq!(labels(&editor.enlarged(name)), expected, "in pieces");
    }
}

#[track_caller]
fn in_node(line: &str, expected: &str) {
    check(DESK, COUNT, &format!("{COUNT}      {line}\n"), expected);
}

#[track_caller]
fn in_desk(fields: &str, expected: &str) {
    check(DESK, "actions:\n", &format!("{fields}\nactions:\n"), expected);
}

fn snippet(editor: &Editor, label: &str) -> String {
    offered(editor).items.into_iter().find(|item| item.label == label).unwrap().snippet.unwrap()
}

#[test]
fn fields_are_those_that_the_kind_still_lacks() {
    in_desk("  - id: daily\n    kind: schedule\n    misfire: skip\n    $0", "cron timezone overlap dedup_scope each");
    in_desk("  - {id: hook, kind: webhook, source: shop, $0}", "input overlap dedup_key public");
    in_desk("  - $0", "id kind");
    in_node("wa$0", "wait");
    check(DESK, "mode: 2\n", "mode: 2\ndesc$0\n", "description");
    check(CONFIG, "models:", "tele$0\nmodels:", "telemetry");
}

#[test]
fn a_field_of_another_piece_is_not_offered_again() {
    check(DESK, "mode: 2\n", "mode: 2\nacc$0\n", "");
    check(DESK, "  nodes:\n", "  $0\n  nodes:\n", "");
}

#[test]
fn fields_come_as_snippets_that_fit_their_place() {
    let block = edited(DESK, "actions:\n", "actions:\n  - $0\n");
    assert_eq!(snippet(&block, "id, input, output"), "id: ${1}\n  input: ${2}\n  output: ${3}");
    let flow = edited(DESK, "actions:\n", "actions:\n  - {$0}\n");
    assert_eq!(snippet(&flow, "id, input, output"), "id: ${1}, input: ${2}, output: ${3}");
    let node = edited(DESK, COUNT, &format!("{COUNT}      $0\n"));
    assert_eq!(snippet(&node, "when"), "when:\n  path: ${1}\n  in: [${2}]");
    let between = edited(DESK, "actions:\n", "  $0\nactions:\n");
    assert!(snippet(&between, "id: …").starts_with("- id: ${1}\n  kind: ${2|chat,schedule,"));
}

#[test]
fn values_of_fixed_lists() {
    check(DESK, "level: assistant", "level: $0", "assistant rostered_worker autonomous_service");
    in_desk("  - id: daily\n    timezone: Asia/Karac$0", "Asia/Karachi");
    in_desk(
        "data_policy: {locations: {inference: [p$0k]}}",
        "pa pe pf pg ph pk pl pm pn pr ps pt pw py gp jp kp mp np",
    );
    in_node("when: {path: draft.route, in: [$0]}", "answer refer");
    check(DESK, "schema: {type: string}", "schema: {type: inte$0}", "integer");
    check(DESK, "schema: {type: string}", "schema: {type: string, maxL$0}", "maxLength");
}

#[test]
fn ids_come_from_every_layer() {
    check(DESK, COUNT, "      depends_on: [draft, $0]\n", "deliver");
    in_node("reads:\n        - $0", "notes outbox");
    check(PRACTICE, "binding: send", "binding: $0", "search send");
    check(CONFIG, "    lead: {", "    $0\n    old: {", "lead");
    check(CONFIG, "  writer: {", "  $0: {", "writer grader");
    in_desk("tools:\n  - name: $0", "search send");
    in_node("with: {$0}", "draft");
}

#[test]
fn selectors_follow_types() {
    in_node("with: {draft: $0}", "trigger settings draft");
    in_node("with: {draft: draft.$0}", "note route sources text");
    in_node("with:\n        url: draft.sources[0].$0", "url");
    in_node("with: trigger.$0", "question");
    in_node("with: settings.$0", "sender tone");
    in_node("for_each: {in: draft.sources, as: source, max: 3}\n      with: source.$0", "url");
    in_node("wait: {until: $0}", "words");
    check(PRACTICE, "    gate:", "    operation_key: t$0\n    gate:", "text note route");
}

#[test]
fn trace_paths() {
    let actual = |typed: &str, expected| check(DESK, "result.reply.text", &format!("{typed}$0"), expected);
    actual("", "error events nodes result status tools usage");
    actual("tools.", "search send");
    actual("tools.send.", "committed denied requested");
    actual("result.", "reply size accepted");
    actual("result.reply.ro", "route");
    check(PRACTICE, "value: completed", "value: $0", "completed failed pending skipped");
}

#[test]
fn files_pointers_functions_and_citations() {
    check(DESK, "fixtures/count.json", "$0", "fixtures/ src/ practice:");
    check(DESK, "fixtures/count.json", "practice:fixtures/$0", "ask.json");
    check(DESK, "fixtures/count.json", "../$0", "");
    check(DESK, "$defs/Question", "$defs/$0", "Question Source Draft");
    check(CONFIG, "desk.py:search", "desk.py:se$0", "search send");
    check(DESK, "deciding#agent-problem", "meth$0", "method#method method#sources method#brevity");
    check(DESK, "the practice.", "[the practice](method#b$0", "method#brevity");
    check(DESK, "../practice", "$0", "horizontal@1.0.0 ../practice");
    check(DESK, "mode: 2", "overridable: [$0]\nmode: 2", "mode level");
}

#[test]
fn half_typed_lines_still_complete() {
    in_node("with: {draft: draft.te$0", "text note route");
    in_node("with: {draft: \"draft.so$0", "sources");
    in_node("reads: [no$0", "notes");
    in_node("timeout: \"5m\n      join: $0", "all any");
    check(DESK, "---\n\n# Desk\n\nIt follows the practice.\n", "allow_preview: $0", "true false");
    in_node("# reads: [$0", "");
}

#[test]
fn only_the_word_at_the_cursor_is_replaced() {
    let editor = edited(DESK, "result.reply.text", "result.re$0ply.text");
    assert_eq!(offered(&editor).span.of(editor.text(DESK)), "reply");
}

#[test]
fn nothing_that_loosens_a_parent_is_offered() {
    in_desk("tools:\n  - name: send\n    approval: $0", "required");
    in_desk("tools:\n  - name: send\n    effect: $0", "reversible irreversible");
    in_desk("tools:\n  - name: send\n    $0", "description effect approval input gate");
    in_desk("allowed_providers: [$0]", "anthropic openai");
    in_desk("roles: [{id: writer, permissions: [$0]}]", "facts.read");
    in_desk("data_policy: {locations: {logs: [p$0]}}", "pl pt");
    in_desk("shape: $0", "pipeline");
    in_desk("settings: {$0}", "tone");
    in_node("writes: [$0]", "notes");
    in_desk("tools:\n  - name: other\n    approval: none\n    permissions: [$0]", "facts.read");
    check(DESK, "  nodes:\n", "  nodes:\n    - id: draft\n      tools: [$0]\n", "search");
    check(DESK, "  nodes:\n", "  nodes:\n    - id: deliver\n      depends_on: [draft, $0]\n", "count");
    check(DESK, "  nodes:\n", "  nodes:\n    - id: deliver\n      depends_on: [$0]\n", "draft");
    check(CONFIG, "location: de", "location: p$0", "pl pt");

    let patch = edited(DESK, "actions:\n", "tools:\n  - name: send\n    $0\nactions:\n");
    assert_eq!(snippet(&patch, "approval"), "approval: required");
    let budget = edited(DESK, "budget:\n", "budget:\n  $0\n");
    assert_eq!(snippet(&budget, "max_active_duration"), "max_active_duration: ${1:10m}");
    let closed = edited(PRACTICE, "shape:", "allow_preview: false\nshape:").edit(
        CONFIG,
        "models:",
        "allow_preview: $0\nmodels:",
    );
    assert_eq!(labels(&closed), "false");
}

#[test]
fn a_value_right_after_its_colon_brings_the_space() {
    let editor = edited(DESK, "level: assistant", "level:$0");
    assert_eq!(offered(&editor).items[0].text, " assistant");
}

#[test]
fn what_would_be_an_error_at_once_is_left_out() {
    check(PRACTICE, "depends_on: []", "depends_on: [$0]", "");
    check(PRACTICE, "kind: vertical", "kind: $0", "vertical customer project");
    check(PRACTICE, "reversible\n    approval: required", "irreversible\n    approval: $0", "required");
    let frozen = edited(PRACTICE, "mutable: true", "mutable: false").edit(PRACTICE, "writes: []", "writes: [$0]");
    assert_eq!(labels(&frozen), "notes");
}
