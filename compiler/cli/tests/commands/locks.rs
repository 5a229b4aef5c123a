//! `af.lock`, and parents in real git repositories.

use std::fs;
use std::os::unix::fs::symlink;

use crate::{CUSTOMER, Examples, PROJECT, VERTICAL, files};

const LOCK: &str = "ref-core/af.lock";

impl Examples {
    /// Moves the vertical into a repository of its own, tagged `v1`, which the customer then extends.
    pub fn publish(&self) -> &Self {
        fs::create_dir(self.path(".remote")).unwrap();
        fs::rename(self.path("education-support"), self.path(".remote/support")).unwrap();
        self.git(".remote", &["init", "-q"]).release("v1");
        self.edit(CUSTOMER, "../education-support", "{git: ../.remote, rev: v1, path: support}")
    }

    pub fn release(&self, tag: &str) -> &Self {
        self.commit(".remote").git(".remote", &["tag", "-f", tag])
    }

    fn cached_spec(&self) -> String {
        let all = files(self.0.path(), ".cache/packages".as_ref());
        all.iter().find(|path| path.ends_with("agent.spec.md")).unwrap().to_str().unwrap().into()
    }
}

#[test]
fn the_examples_are_locked_approved_and_valid_against_the_published_schemas() {
    let examples = Examples::whole();
    examples.ok(&["check", "--locked", concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")]);
    examples.assert_fits("lock", &examples.read(LOCK));
    for name in ["knowledge", "praxis", "developer"] {
        examples.assert_fits(&format!("{name}-record"), &examples.read(format!("ref-core/.zia/{name}.json")));
    }
    for entry in ["approvals", "versions"].into_iter().flat_map(|kind| examples.records(kind)) {
        examples.assert_fits("project-record", &examples.read(entry));
    }
    examples.add("budget: 007\nmod: 1");
    examples.assert_fits("diagnostics", &examples.fails(&["check", "--format", "json"], 1));
}

#[test]
fn a_lock_is_the_same_from_a_crlf_checkout_and_is_not_rewritten() {
    let examples = Examples::new();
    let lock = examples.read(LOCK);
    for name in files(examples.0.path(), "".as_ref()) {
        examples.write(&name, examples.read(&name).replace('\n', "\r\n"));
    }
    assert_eq!(examples.json(&["lock", "ref-core", "--format", "json"])["written"], serde_json::json!([]));
    examples.ok(&["check", "--locked"]);
    examples.edit(LOCK, "\"spec_hash\": \"sha256:", "\"spec_hash\": \"stale").ok(&["lock", "ref-core"]);
    assert!(examples.read(LOCK) == lock && !lock.contains(examples.0.path().to_str().unwrap()));
}

#[test]
fn a_newer_or_damaged_lock_is_refused_by_name_and_kept() {
    for (new, said) in [("\"format\": 2", "has format 2"), ("\n<<<<<<< HEAD\n", "merge conflict")] {
        let examples = Examples::new();
        let spoiled = examples.edit(LOCK, "\"format\": 1", new).read(LOCK);
        for command in [&["lock", "ref-core"][..], &["check", "--locked"]] {
            assert!(examples.fails(command, 1).contains(said) && examples.read(LOCK) == spoiled);
        }
    }
}

#[test]
fn a_git_parent_is_fetched_once_and_then_works_offline_whatever_its_tag_does() {
    let examples = Examples::new();
    let hash = examples.resolved()["spec_hash"].clone();
    assert!(examples.publish().fails(&["check", "ref-core"], 1).contains("E-EVIDENCE"));
    examples.ok(&["lock", "ref-core"]);
    let lock = examples.read(LOCK);
    examples.edit(".remote/support/agent.spec.md", "max_active_duration: 10m", "max_active_duration: 9h").release("v1");
    fs::remove_dir_all(examples.path(".cache")).unwrap();
    examples.git(".remote", &["branch", "kept", "HEAD~1"]).ok(&["lock", "ref-core"]);
    fs::remove_dir_all(examples.path(".remote")).unwrap();
    assert_eq!((examples.read(LOCK), &examples.resolved()["spec_hash"]), (lock, &hash));
    examples.ok(&["lock", "ref-core"]);
    examples.ok(&["build", "ref-core", "--config", "local", "--no-eval"]);
}

#[test]
fn a_damaged_cache_is_not_read_and_locking_mends_it() {
    let examples = Examples::new();
    examples.publish().ok(&["lock", "ref-core"]);
    examples.edit(&examples.cached_spec(), "max_tool_calls: 20", "max_tool_calls: 99");
    assert!(examples.fails(&["check", "ref-core"], 1).contains("E-EVIDENCE"));
    examples.ok(&["lock", "ref-core"]);
    assert!(examples.read(examples.cached_spec()).contains("max_tool_calls: 20"));
}

#[test]
fn a_branch_a_link_that_leads_out_and_a_parent_outside_the_repository_are_refused() {
    let examples = Examples::new();
    let fails_at = |rev: &str| {
        let customer = examples.read(CUSTOMER);
        let said = examples.edit(CUSTOMER, "rev: v1", &format!("rev: {rev}")).fails(&["lock", "ref-core"], 1);
        examples.write(CUSTOMER, customer);
        said
    };
    examples.publish().git(".remote", &["branch", "latest"]);
    assert!(fails_at("latest").contains("a branch moves"));
    symlink(examples.path(PROJECT), examples.path(".remote/support/notes.md")).unwrap();
    examples.release("linked");
    assert!(fails_at("linked").contains("is a link"));
    fs::remove_file(examples.path(".remote/support/notes.md")).unwrap();
    examples.ok(&["new", "base", "--kind", "vertical", "--owner", "me"]);
    examples.edit(".remote/support/agent.spec.md", "horizontal@1.0.0", "../../../../base").release("outside");
    assert!(fails_at("outside").contains("outside its repository"));
}

#[test]
fn no_hook_filter_or_script_of_a_package_runs() {
    let examples = Examples::new();
    let ran = examples.path("ran");
    examples
        .publish()
        .write(".remote/.gitattributes", "* filter=run\n")
        .write(".remote/support/setup.py", format!("open({ran:?}, 'w')"))
        .release("v1");
    examples.write(".home/.gitconfig", format!("[filter \"run\"]\nsmudge = touch {}\n", ran.display()));
    examples.ok(&["lock", "ref-core"]);
    examples.ok(&["check", "--locked"]);
    assert!(!ran.exists());
}

#[test]
fn a_missing_or_incompatible_dependency_stops_lock_and_build() {
    for (needs, said) in [
        ("dependencies: [tax-tables@2]", "needs the package `tax-tables`"),
        ("dependencies: {horizontal: 2}", "needs `horizontal` ^2"),
        ("dependencies: [{id: horizontal, version: soon}]", "not a range"),
        ("compatibility: {ziac: \">=9\"}", "needs `ziac` >=9"),
        ("compatibility: {targets: [openai-agents-sdk]}", "does not work on"),
    ] {
        let examples = Examples::new();
        examples.edit(VERTICAL, "  version: 1.0.0\n", &format!("  version: 1.0.0\n  {needs}\n"));
        for command in [&["lock", "ref-core"][..], &["build", "ref-core", "--config", "local", "--no-eval"]] {
            assert!(examples.fails(command, 1).contains(said), "{needs}");
        }
    }
    let met = "  version: 1.0.0\n  dependencies: [horizontal@1, A mail service of your own]\n";
    Examples::new().edit(VERTICAL, "  version: 1.0.0\n", met).ok(&["lock", "ref-core"]);
}

#[test]
fn only_the_layers_in_use_are_fetched_and_handed_over() {
    let examples = Examples::new();
    examples.publish().ok(&["new", ".remote/base", "--kind", "vertical", "--owner", "me"]);
    let bare = "---\naf_spec: 1\nkind: vertical\nowner: me\nextends: horizontal@1.0.0\npackage: {id: base, version: 1.0.0, approval_status: approved}\n---\n";
    examples.write(".remote/base/agent.spec.md", bare).write(".remote/rival/agent.spec.md", "");
    examples.edit(".remote/support/agent.spec.md", "horizontal@1.0.0", "../base").release("v1").approve(&[]);
    examples.fails(&["handover", "ref-core", "--config", "local", "--out", "given"], 1);
    let given = format!("{:?}", files(examples.0.path(), "given/cache".as_ref()));
    assert!(given.contains("base/agent.spec.md") && !given.contains("rival") && !given.contains("sample"), "{given}");
    fs::remove_dir_all(examples.path(".remote")).unwrap();
    for words in [&["lock"][..], &["build", "--config", "local", "--no-eval"]] {
        let mut ziac = examples.command(env!("CARGO_BIN_EXE_ziac"));
        let output = ziac
            .env("ZIAC_CACHE_DIR", examples.path("given/cache"))
            .args(words)
            .arg("given/source/ref-core")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

#[test]
fn a_lock_cannot_make_a_commits_id_stand_for_another() {
    let examples = Examples::new();
    examples.publish().edit(".remote/support/agent.spec.md", "duration: 10m", "duration: 9h").release("v2");
    let first = examples.read(".remote/.git/refs/tags/v1");
    examples.edit(CUSTOMER, "rev: v1", "rev: v2").ok(&["lock", "ref-core"]);
    examples.edit(CUSTOMER, "rev: v2", &format!("rev: {}", first.trim())).edit(
        LOCK,
        "\"v2\"",
        &format!("{:?}", first.trim()),
    );
    examples.ok(&["lock", "ref-core"]);
    assert_eq!(examples.resolved()["spec"]["budget"]["max_active_duration"], "10m");
}
