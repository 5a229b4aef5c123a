//! What is found under a path, and what a wrong call gets.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::{Examples, PROJECT, VERTICAL, text};

#[test]
fn a_wrong_call_exits_with_2_and_names_the_next_step() {
    let examples = Examples::new();
    examples.write("empty/notes.md", "").write("misnamed/agent.spec.md.txt", "");
    for (path, said) in
        [("nowhere", "does not exist"), ("empty", "ziac new"), ("misnamed", "rename"), ("empty/notes.md", "neither")]
    {
        for command in ["check", "resolve"] {
            let output = examples.run(&[command, path]);
            assert_eq!(output.status.code(), Some(2), "{command} {path}");
            assert!(text(&output.stderr).contains(said), "{}", text(&output.stderr));
        }
    }
    assert!(examples.json(&["check", "nowhere", "--format", "json"])["error"]["action"].is_string());
}

#[test]
fn bad_input_gets_one_error() {
    for (old, new, rule) in [
        ("---\naf_spec", "af_spec", "no-front-matter"),
        ("mode: 2", "mode: [2", "yaml-syntax"),
        ("../example-academy", "../nowhere", "bad-parent"),
        ("fixtures/rejected.json", "fixtures/gone.json", "missing-artifact"),
    ] {
        let examples = Examples::new();
        assert_eq!(examples.edit(PROJECT, old, new).rules(), [rule]);
        assert_eq!(
            ["check", "resolve"].map(|command| examples.run(&[command, "ref-core"]).status.code()),
            [Some(1); 2]
        );
    }
}

#[test]
fn output_caches_and_links_are_not_searched() {
    let examples = Examples::new();
    for folder in ["ref-core/dist/local", ".git", "node_modules/x", "target/x"] {
        examples.write(format!("{folder}/agent.spec.md"), "broken");
    }
    examples.write("target/CACHEDIR.TAG", "");
    symlink(examples.path(""), examples.path("loop")).unwrap();
    assert_eq!(text(&examples.run(&["check"]).stdout), "checked 3 layers: no errors\n");
    assert_eq!(text(&examples.run(&["check", PROJECT]).stdout), "checked 1 layer: no errors\n");
}

#[test]
fn a_folder_that_git_ignores_is_searched_only_when_it_is_named() {
    let examples = Examples::new();
    for folder in ["data/a", "work/old", "work/kept"] {
        examples.write(format!("{folder}/agent.spec.md"), "broken");
    }
    examples.write(".gitignore", "/data\r\n[\nold/\nkept/\n").write("work/.gitignore", "!kept\n");
    let files: Vec<_> = examples.findings().iter().map(|it| it["span"]["file"].clone()).collect();
    assert_eq!(files, ["work/kept/agent.spec.md"]);
    examples.fails(&["check", "data"], 1);
}

#[test]
fn a_parents_fault_is_told_once_however_many_projects_reach_it() {
    let examples = Examples::new();
    examples.edit(VERTICAL, "priority: must", "priority: Must");
    for number in 0..150 {
        let spec = format!(
            "---\naf_spec: 1\nkind: customer\nowner: o\nextends: ../education-support\npackage: {{id: c{number}, version: 1.0.0, approval_status: draft}}\n---\n"
        );
        examples.write(format!("c{number}/agent.spec.md"), spec);
    }
    assert_eq!(examples.rules(), ["invalid-value"]);
}

#[test]
fn each_of_many_layers_is_checked_once_whatever_lies_between_them() {
    let (examples, mut faulty) = (Examples::new(), Vec::new());
    for number in 0..211 {
        // Runs of folders with no spec of their own, some longer than a thread takes at once.
        let folder = if number % 23 < 13 { format!("c{number:03}/inner") } else { format!("c{number:03}") };
        let status = if number % 5 == 0 { "unheard" } else { "draft" };
        let package = format!("{{id: c{number}, version: 1.0.0, approval_status: {status}}}");
        let spec =
            format!("---\naf_spec: 1\nkind: vertical\nowner: o\nextends: horizontal@1.0.0\npackage: {package}\n---\n");
        examples.write(format!("{folder}/agent.spec.md"), spec);
        faulty.extend((number % 5 == 0).then(|| format!("{folder}/agent.spec.md")));
    }
    let files: Vec<_> = examples.findings().iter().map(|it| it["span"]["file"].clone()).collect();
    assert_eq!(files, faulty);
    assert!(examples.fails(&["check"], 1).contains("checked 214 layers"));
}

#[test]
fn a_link_out_of_the_layer_is_not_read_and_a_pipe_is_not_waited_for() {
    let examples = Examples::new();
    let scenario = examples.path("ref-core/fixtures/rejected.json");
    fs::remove_file(&scenario).unwrap();
    symlink(examples.write("outside.json", "not JSON").path("outside.json"), &scenario).unwrap();
    assert_eq!(examples.rules(), ["artifact-outside"]);
    fs::remove_file(&scenario).unwrap();
    assert!(Command::new("mkfifo").arg(&scenario).status().unwrap().success());
    assert_eq!(examples.rules(), ["unreadable-file"]);
}

#[test]
fn no_command_writes_among_the_records_where_it_is_told_to() {
    let examples = Examples::new();
    symlink(examples.path("ref-core/.zia"), examples.path("door")).unwrap();
    let before = crate::files(&examples.path("ref-core"), "".as_ref());
    for place in ["ref-core/.zia/approvals/mine", "door/mine", "ref-core/.ZIA"] {
        for command in [
            "decide --answer problem=Reply.",
            "new --owner me --name mine",
            "catalog --out",
            "build ref-core --config local --no-eval --out",
            "handover ref-core --config local --out",
            "eval ref-core --config local --junit",
        ] {
            let said = examples.fails(&Vec::from_iter(command.split(' ').chain([place])), 2);
            assert!(said.contains("records alone"), "{command} {place}: {said}");
        }
    }
    assert_eq!(crate::files(&examples.path("ref-core"), "".as_ref()), before);
}
