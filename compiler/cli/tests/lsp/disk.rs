//! Changes to other files reach every layer that they touch. No test here tells the server of a change on the disk.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::{CONFIG, DESK, Editor, PRACTICE, Tree, copy, position};

/// Its first answer shows that the server has read the tree.
fn settled(tree: Tree, root: &str) -> Editor {
    let mut editor = Editor::start(tree, root, json!({}));
    editor.open_with(CONFIG, "", "");
    editor.until(|editor| !editor.pushed(CONFIG).is_null());
    editor
}

fn git(tree: &Tree, folder: &str, arguments: &str) {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]).args(arguments.split(' '));
    let output = command.current_dir(tree.path(folder)).env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn unsaved_parents_schemas_fixtures_and_pages_reach_closed_files() {
    let mut editor = Editor::new();
    for (name, from, to, expected) in [
        (PRACTICE, "max_tool_calls: 20", "max_tool_calls: 5", (DESK, "E-LOOSEN")),
        ("practice/types.json", "\"Question\"", "\"Query\"", (DESK, "E-SCHEMA")),
        ("desk/fixtures/count.json", "ask", "other", ("desk/fixtures/count.json", "E-SCHEMA")),
        ("practice/knowledge/method.md", "{#sources}", "", (PRACTICE, "E-CITE")),
    ] {
        editor.open_with(name, from, to);
        editor.shows(&[expected]);
        editor.close(name);
        editor.shows(&[]);
    }
}

#[test]
fn a_parent_outside_the_workspace_is_watched_too() {
    let mut editor = settled(Tree::new(), "desk");
    editor.tree.replace(PRACTICE, "max_tool_calls: 20", "max_tool_calls: 5");
    editor.shows(&[(DESK, "E-LOOSEN")]);
    editor.until(|editor| editor.heard.contains(&"ziac/changed".into()));
}

#[test]
fn nothing_is_stale_after_a_rename_or_a_delete() {
    let mut editor = settled(Tree::new(), "");
    let rename = |editor: &Editor, from, to| fs::rename(editor.tree.path(from), editor.tree.path(to)).unwrap();
    rename(&editor, "practice", "elsewhere");
    editor.shows(&[(DESK, "E-SCHEMA")]);
    rename(&editor, "elsewhere", "practice");
    editor.shows(&[]);
    fs::remove_dir_all(editor.tree.path("practice/roles")).unwrap();
    editor.shows(&[(PRACTICE, "E-SCHEMA")]);
    fs::create_dir(editor.tree.path("practice/roles")).unwrap();
    fs::write(editor.tree.path("practice/roles/writer.md"), "Answer.").unwrap();
    editor.shows(&[]);

    copy(&editor.tree.path("desk"), &editor.tree.path("new/deep"));
    editor.shows(&[("new/deep/agent.spec.md", "E-SCHEMA")]);
    rename(&editor, "new", "old");
    editor.shows(&[("old/deep/agent.spec.md", "E-SCHEMA")]);
    fs::remove_dir_all(editor.tree.path("old")).unwrap();
    editor.shows(&[]);
}

#[test]
fn nothing_is_stale_after_a_branch_switch() {
    let tree = Tree::new();
    ["init -b clean", "add .", "commit -m clean", "switch -c broken", "rm -r practice/knowledge"]
        .iter()
        .for_each(|it| git(&tree, "", it));
    tree.replace(DESK, "max_tool_calls: 10", "max_tool_calls: 99");
    git(&tree, "", "commit -am broken");
    let mut editor = settled(tree, "");
    for _ in 0..3 {
        editor.shows(&[(DESK, "E-LOOSEN"), (PRACTICE, "E-CITE")]);
        git(&editor.tree, "", "switch clean");
        editor.shows(&[]);
        git(&editor.tree, "", "switch broken");
    }
}

#[cfg(unix)]
#[test]
fn a_workspace_behind_a_link_keeps_the_editors_paths() {
    let tree = Tree::new();
    std::os::unix::fs::symlink(tree.path(""), tree.path("link")).unwrap();
    let mut editor = Editor::start(tree, "link", json!({}));
    editor.open_with("link/practice/agent.spec.md", "max_tool_calls: 20", "max_tool_calls: 5");
    editor.shows(&[("link/desk/agent.spec.md", "E-LOOSEN")]);
}

#[test]
fn a_fetched_package_is_read_once_locked_and_keeps_its_names() {
    let tree = Tree::new();
    ["init", "add .", "commit -m first", "tag v1"].iter().for_each(|it| git(&tree, "practice", it));
    tree.replace(DESK, "../practice", &format!("{{git: \"{}\", rev: v1}}", tree.uri("practice")));
    let mut editor = settled(tree, "desk");
    editor.shows(&[(DESK, "E-EVIDENCE")]);
    let locked = editor.tree.ziac(&["lock", "desk"]).output().unwrap();
    assert!(locked.status.success(), "{locked:?}");
    editor.shows(&[]);

    let text = editor.tree.read(DESK);
    let mut rename =
        |part| editor.ask_about("rename", DESK, json!({"position": position(&text, part), "newName": "fresh"}));
    assert_eq!(
        rename("draft]\n")["message"],
        "`draft` belongs to `practice`, which is a fetched package, so it cannot be renamed here"
    );
    assert_eq!(rename("count_words")["changes"].as_object().unwrap().len(), 2);
}
