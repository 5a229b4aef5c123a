use std::path::Path;

use ziac_lsp::features::completion::{Kind, complete};
use ziac_lsp::features::hover::hover;
use ziac_lsp::features::navigation::definition;
use ziac_lsp::features::outline::{outline, search};
use ziac_lsp::features::rename::rename;

use crate::{Editor, path};

const CHARTER: &str = "firm/company.spec.md";
const CONFIG: &str = "firm/local.build.yaml";
const STAFF: &str = "teams: [{id: desk, department: office, lead: lead, reviewer: head}]
employees:
  - {id: head, role: judge}
  - {id: lead, role: clerk, team: desk, manager: head, allowance: 60}
  - {id: writer, count: 3, role: clerk, team: desk, manager: lead, allowance: 20}
";

/// The company of `tests/ui`, with a team and configurations.
fn firm() -> Editor {
    let (mut editor, base) = (Editor::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/ui/base"));
    let read = |name: &str| std::fs::read_to_string(base.join(name)).unwrap();
    let write = |name: &str, text: String| editor.disk.write(path(name), text);
    for worker in ["clerk", "judge"] {
        for name in ["agent.spec.md", "clerk.md", "task.json"].map(|name| format!("{worker}/{name}")) {
            write(&name, read(&name));
        }
        let config = read("../local.build.yaml") + "bindings: {triggers: {task: {endpoint: /task}}}\n";
        write(&format!("{worker}/local.build.yaml"), config);
    }
    write(CHARTER, read(CHARTER).replace("teams: []\nemployees: [{id: head, role: judge}]\n", STAFF));
    let roles = "roles:\n  clerk: {config: local}\n  judge: {config: local}\n";
    write(CONFIG, format!("{roles}bindings: {{reviewers: {{partners: {{notify: console}}}}}}\n"));
    editor.workspace.reload(&[path("")]);
    editor
}

fn at(name: &str, marked: &str) -> Editor {
    firm().edit(name, &marked.replace("$0", ""), marked)
}

fn faults(editor: &mut Editor) -> Vec<&'static str> {
    [CHARTER, CONFIG].into_iter().flat_map(|name| editor.findings(name)).map(|finding| finding.rule).collect()
}

#[test]
fn a_charter_is_checked_against_its_own_and_its_workers_unsaved_text() {
    let mut editor = firm();
    assert_eq!(faults(&mut editor), [""; 0]);
    let worker = path("clerk/agent.spec.md");
    editor.workspace.open(&worker, editor.text("clerk/agent.spec.md").into());
    editor.workspace.check_all();
    let delegate = "delegation: [{id: courier, permissions: [mail]}]\nbudget:";
    editor.workspace.edit(&worker, |text| *text = text.replacen("budget:", delegate, 1));
    assert_eq!(faults(&mut editor), ["permission-exceeded"]);
    assert_eq!(faults(&mut firm().edit(CHARTER, "count: 3", "count: 4")), ["allowance-exceeded"]);
}

#[test]
fn completion_offers_only_what_may_stand_there() {
    for (file, from, to, expected) in [
        (CHARTER, "max_active: 2", "max_$0", "max_active"),
        (CHARTER, "allowance: 20}", "allowance: 20, $0}", "rate fill disclose"),
        (CHARTER, "manager: head", "manager: $0", "head"),
        (CHARTER, "reviewer: head", "reviewer: $0", "head"),
        (CHARTER, "role: judge", "role: $0", "clerk judge"),
        (CHARTER, "department: office", "department: $0", "office"),
        (CHARTER, "worker: ../judge", "worker: ../ju$0", "judge"),
        (CONFIG, "judge: {config: local}", "$0", "judge"),
        (CONFIG, "config: local", "config: $0", "local"),
    ] {
        let editor = firm().edit(file, from, to);
        let (file, offset) = editor.cursor.unwrap();
        let items = complete(editor.db(), file, offset).items.into_iter().filter(|item| item.kind != Kind::Fields);
        assert_eq!(items.map(|item| item.label).collect::<Vec<_>>().join(" "), expected, "{to}");
    }
}

#[test]
fn hover_and_definition_follow_each_name() {
    for (file, marked, told, place) in [
        (CHARTER, "manager: le$0ad", "- allowance: `60`", "firm/company.spec.md: - {id: lead"),
        (CHARTER, "team: de$0sk", "- reviewer: `head`", "firm/company.spec.md: teams:"),
        (CHARTER, "../cle$0rk", "- max_tokens: 1000", "clerk/agent.spec.md: ---"),
        (CONFIG, "jud$0ge:", "- worker: `../judge`", "firm/company.spec.md: roles:"),
        (CONFIG, "judge: {config: lo$0cal", "target:", "judge/local.build.yaml: target:"),
        (CHARTER, "max_$0active", "How many jobs", ""),
    ] {
        let editor = at(file, marked);
        let (file, offset) = editor.cursor.unwrap();
        let text = hover(editor.db(), file, offset, jiff::Timestamp::UNIX_EPOCH).unwrap().text;
        assert!(text.contains(told) && !text.contains("A child may"), "{text}");
        let found: String = definition(editor.db(), file, offset).into_iter().map(|loc| editor.show(loc)).collect();
        assert!(found.starts_with(place) && found.is_empty() == place.is_empty(), "{found}");
    }
}

#[test]
fn the_outline_and_the_search_list_employees() {
    let editor = firm();
    let headings = outline(editor.db(), editor.file(CHARTER));
    let employees = &headings.iter().find(|heading| heading.name == "employees").unwrap().children;
    let shown: Vec<_> = employees.iter().map(|it| format!("{} {}", it.name, it.detail.as_ref().unwrap())).collect();
    assert_eq!(shown, ["head judge", "lead clerk", "writer clerk"]);
    let found = search(editor.db(), &editor.workspace.layers(), "writer");
    assert!(found.iter().any(|record| record.place == "employee of firm"));
}

#[test]
fn a_rename_stays_within_the_company() {
    for (marked, count) in [("id: he$0ad", 3), ("role: cle$0rk", 4), ("reviewer: part$0ners", 3)] {
        let mut editor = at(CHARTER, marked);
        let (file, offset) = editor.cursor.unwrap();
        let edits = rename(editor.db(), &editor.workspace.layers(), file, offset, "fresh").unwrap();
        assert_eq!(edits.len(), count, "{marked}");
        editor.apply(edits);
        assert_eq!(faults(&mut editor), [""; 0]);
    }
}
