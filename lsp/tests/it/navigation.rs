use ziac_lsp::features::navigation::{definition, links};
use ziac_lsp::features::references::references;

use crate::{CONFIG, DESK, Editor, PRACTICE, at, edited};

#[track_caller]
fn leads_to(editor: Editor, expected: &[&str]) {
    let (file, offset) = editor.cursor.unwrap();
    let found: Vec<String> = definition(editor.db(), file, offset).into_iter().map(|loc| editor.show(loc)).collect();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(own, start)| own.starts_with(start)),
        "{found:#?}"
    );
}

fn uses(editor: Editor) -> Vec<String> {
    let (file, offset) = editor.cursor.unwrap();
    references(editor.db(), &editor.workspace.layers(), file, offset)
        .into_iter()
        .map(|it| editor.show(it.loc))
        .collect()
}

#[test]
fn a_name_leads_to_its_declaration_in_any_layer() {
    leads_to(at(DESK, "depends_on: [dr$0aft]"), &["practice/agent.spec.md: - id: draft"]);
    leads_to(
        at(DESK, "depends_on: [dr$0aft]").enlarged(DESK).enlarged(PRACTICE),
        &["practice/agent.spec.md: - id: draft"],
    );
    leads_to(at(CONFIG, "wri$0ter:"), &["practice/agent.spec.md: - id: writer"]);
    leads_to(at(DESK, "id: agent_pro$0blem"), &["horizontal@1.0.0/agent.spec.md: - id: agent_problem"]);
    leads_to(at(DESK, "max_tool$0_calls"), &["practice/agent.spec.md: max_tool_calls: 20"]);
    leads_to(at(DESK, "../prac$0tice"), &["practice/agent.spec.md: ---"]);
}

#[test]
fn paths_lead_into_schemas_pages_and_python() {
    leads_to(at(DESK, "$defs/Ques$0tion"), &["practice/types.json: \"Question\""]);
    leads_to(at(DESK, "result.reply.te$0xt"), &["practice/types.json: \"text\""]);
    leads_to(edited(PRACTICE, "with: draft", "with: draft.sources[0].u$0rl"), &["practice/types.json: \"Source\""]);
    leads_to(at(PRACTICE, "method#sou$0rces"), &["practice/knowledge/method.md: ## Name the source"]);
    leads_to(at(CONFIG, "desk.py:se$0nd"), &["desk/src/desk.py: async def send("]);
    leads_to(at(DESK, "id: count_wo$0rds"), &["desk/src/desk.py: def count_words("]);
}

#[test]
fn nothing_outside_the_layer_is_reached() {
    leads_to(edited(DESK, "fixtures/count.json", "../practice/fixtures/a$0sk.json"), &[]);
}

#[test]
fn references_span_layers_configurations_scenarios_and_selectors() {
    assert_eq!(
        uses(at(PRACTICE, "name: se$0nd")),
        [
            "desk/local.build.yaml: send: {function: \"src/desk.py:send\"}",
            "practice/agent.spec.md: - name: send",
            "practice/agent.spec.md: tool: send",
            "practice/agent.spec.md: enforcement: {kind: service, binding: send}",
            "practice/agent.spec.md: - {path: tools.send.committed, op: lte, value: 1}",
            "practice/fixtures/ask.json: \"reviews\": {\"send\": \"approve\"},",
        ]
    );
}

#[test]
fn references_to_a_type_are_found_however_it_is_reached() {
    let editor = edited(DESK, "schema: {type: string}", "schema: {$ref: \"practice:types.json#/$defs/Dr$0aft\"}");
    let files: Vec<String> = uses(editor).iter().map(|line| line.split(':').next().unwrap().into()).collect();
    assert_eq!(files, [DESK, PRACTICE, PRACTICE, "practice/types.json"]);
}

#[test]
fn links_name_each_file() {
    let editor = Editor::new();
    let found: Vec<_> = links(editor.db(), editor.file(DESK))
        .into_iter()
        .map(|(span, file)| (span.of(editor.text(DESK)), file.name(editor.db())))
        .collect();
    assert_eq!(
        found,
        [
            ("../practice", "agent.spec.md"),
            ("deciding#agent-problem", "deciding.md"),
            ("practice:types.json#/$defs/Question", "types.json"),
            ("fixtures/count.json", "count.json"),
        ]
    );
}
