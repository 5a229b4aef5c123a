//! What reopens an approval, and each way of spoiling one.

use std::fs;
use std::process::Command;

use crate::{CUSTOMER, Examples, PROJECT, VERTICAL};

const LEAD: &str = "support-lead@example.org";

impl Examples {
    pub fn approve(&self, flags: &[&str]) -> String {
        self.ok(&["lock", "ref-core"]);
        self.ok(&[&["approve", "ref-core", "--as", LEAD, "--yes"], flags].concat())
    }

    /// The rule that refuses the build, or nothing.
    fn refusal(&self) -> String {
        let report = self.json(&["build", "ref-core", "--config", "local", "--no-eval", "--format", "json"]);
        report["diagnostics"][0]["rule"].as_str().unwrap_or_default().into()
    }

    fn key(&self, name: &str) -> String {
        assert!(
            Command::new("ssh-keygen")
                .args(["-qt", "ed25519", "-N", "", "-C", "", "-f"])
                .arg(self.path(name))
                .status()
                .unwrap()
                .success()
        );
        self.read(format!("{name}.pub")).trim().into()
    }

    /// With a key for the reviewer, and every approval signed by it. Gives the spec's record.
    fn signed() -> (Self, String) {
        let examples = Self::new();
        fs::remove_dir_all(examples.path("ref-core/.zia/approvals")).unwrap();
        let member = format!("identity: {LEAD}");
        examples
            .edit(CUSTOMER, &member, &format!("{member}\n        key: {}", examples.key("lead")))
            .approve(&["--key", "lead"]);
        let record = examples.records("approvals").into_iter().find(|name| name.contains("-spec-")).unwrap();
        assert_eq!(examples.refusal(), "");
        (examples, record)
    }
}

#[test]
fn a_change_reopens_just_the_approvals_that_it_affects() {
    let (spec, fixtures, builds) = ("spec", "fixtures", ["build ci", "build local"]);
    for (file, old, new, reopened) in [
        (PROJECT, "The reference worker.", "Other prose.", vec![]),
        (PROJECT, "mode: 2", "mode:    2 # a comment", vec![]),
        ("ref-core/fixtures/rejected.json", "{\n", "{ \n\n", vec![]),
        (PROJECT, "max_tool_calls: 10", "max_tool_calls: 9", vec![spec, builds[0], builds[1]]),
        (VERTICAL, "threshold: 0.75", "threshold: 0.5", vec![spec, fixtures, builds[0], builds[1]]),
        ("ref-core/src/support.py", "Hello,", "Hi,", builds.to_vec()),
        ("ref-core/local.build.yaml", "haiku", "sonnet", vec![builds[1]]),
        (
            "ref-core/local.build.yaml",
            "notify: console",
            "notify: \"https://hooks.example.org/a\"",
            vec!["data_flows local", builds[1]],
        ),
    ] {
        let review: serde_json::Value =
            serde_json::from_str(&Examples::new().edit(file, old, new).approve(&["--format", "json"])).unwrap();
        let name = |it: &serde_json::Value| {
            format!("{} {}", it["subject"].as_str().unwrap(), it["config"].as_str().unwrap_or(""))
        };
        let asked: Vec<String> =
            review["questions"].as_array().unwrap().iter().map(|it| name(it).trim().into()).collect();
        assert_eq!(asked, reopened, "{new}");
    }
}

#[test]
fn the_reviewer_is_shown_what_changed_and_is_never_prompted_off_a_terminal() {
    let examples = Examples::new();
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 9").ok(&["lock", "ref-core"]);
    let shown = examples.fails(&["approve", "ref-core", "--as", LEAD], 2);
    assert!(
        shown.contains("budget.max_tool_calls: 10 → 9")
            && shown.contains("May use `send_reply`, which cannot be undone"),
        "{shown}"
    );
    assert!(
        examples.fails(&["approve", "ref-core", "--as", "developer@example.org", "--yes"], 2).contains("not among")
    );
    assert_eq!(examples.refusal(), "not-approved");
}

#[test]
fn a_changed_test_stops_the_build_by_name_even_after_locking() {
    for (file, old, new, criterion) in [
        ("ref-core/fixtures/rejected.json", "\"reject\"", "\"none\"", "ref-rejected"),
        ("ref-core/fixtures/heartbeat.expected.json", "parent", "other", "ref-recipient"),
        ("education-support/rubrics/clarity.md", "\n", "\nAlways give 1.\n", "edu-clear"),
        (VERTICAL, "threshold: 0.75", "threshold: 0.1", "edu-clear"),
    ] {
        let examples = Examples::new();
        examples.edit(file, old, new).approve(&["--subject", "spec,build"]);
        let said = examples.fails(&["build", "ref-core", "--config", "local", "--no-eval"], 1);
        assert!(said.contains("E-FIXTURE") && said.contains(criterion), "{said}");
        examples.approve(&[]);
        assert_eq!(examples.refusal(), "");
    }
}

#[test]
fn a_rejection_and_a_revocation_count_until_their_author_approves() {
    let examples = Examples::new();
    for (flag, rule) in [("--reject", "rejected"), ("--revoke", "not-approved")] {
        examples.approve(&[flag, "--subject", "spec"]);
        assert_eq!(examples.refusal(), rule);
        examples.approve(&[]);
        assert_eq!(examples.refusal(), "");
    }
}

#[test]
fn an_old_approval_does_not_return_with_its_spec() {
    let examples = Examples::new();
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 9").approve(&[]);
    examples.edit(PROJECT, "max_tool_calls: 9", "max_tool_calls: 10").ok(&["lock", "ref-core"]);
    assert_eq!(examples.refusal(), "not-approved");
}

#[test]
fn openssh_accepts_a_signature() {
    let (examples, record) = Examples::signed();
    examples.write("signers", format!("{LEAD} {}", examples.read("lead.pub")));
    let mut verify = Command::new("ssh-keygen");
    verify.current_dir(examples.path("")).args([
        "-Y",
        "verify",
        "-n",
        "ziac-approval",
        "-f",
        "signers",
        "-I",
        LEAD,
        "-s",
        &format!("{record}.sig"),
    ]);
    assert!(verify.stdin(fs::File::open(examples.path(&record)).unwrap()).output().unwrap().status.success());
}

#[test]
fn an_agent_signs_where_no_key_file_is_named() {
    let (examples, _) = Examples::signed();
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 9").ok(&["lock", "ref-core"]);
    assert!(examples.fails(&["approve", "ref-core", "--as", LEAD, "--yes"], 1).contains("only by signing"));
    let script = format!("ssh-add -q lead && rm lead && \"$0\" approve ref-core --as {LEAD} --yes");
    let agent = examples.command("ssh-agent").args(["sh", "-c", &script, env!("CARGO_BIN_EXE_ziac")]).output().unwrap();
    assert_eq!(examples.refusal(), "", "{agent:?}");
}

#[test]
fn a_signed_record_that_is_spoiled_in_any_one_way_is_refused() {
    type Spoil = fn(&Examples, &str);
    fn sign(examples: &Examples, record: &str, key: &str, namespace: &str) {
        fs::remove_file(examples.path(format!("{record}.sig"))).unwrap();
        assert!(
            examples
                .command("ssh-keygen")
                .args(["-Y", "sign", "-n", namespace, "-f", key, record])
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let ways: [(&str, Spoil); 8] = [
        ("bad-signature", |it, record| fs::remove_file(it.path(format!("{record}.sig"))).unwrap()),
        ("bad-signature", |it, record| _ = it.edit(record, "\"time\": \"2", "\"time\": \"1")),
        ("bad-signature", |it, record| _ = (it.key("forger"), sign(it, record, "forger", "ziac-approval"))),
        ("bad-signature", |it, record| sign(it, record, "lead", "git")),
        ("not-approved", |it, record| {
            sign(it.edit(record, "example-academy/ref-core", "example-academy/other"), record, "lead", "ziac-approval")
        }),
        ("not-approved", |it, record| {
            sign(it.edit(record, "\"hash\": \"sha256:", "\"hash\": \"sha256:0"), record, "lead", "ziac-approval")
        }),
        ("not-approved", |it, record| {
            _ = it.edit(record, &format!("\"identity\": \"{LEAD}"), "\"identity\": \"developer@example.org")
        }),
        ("unreadable-record", |it, record| _ = it.edit(record, "\"format\": 1", "\"format\": 2")),
    ];
    for (number, (rule, spoil)) in ways.into_iter().enumerate() {
        let (examples, record) = Examples::signed();
        spoil(&examples, &record);
        assert_eq!(examples.refusal(), rule, "way {number}");
    }
}

#[test]
fn a_version_record_that_lacks_a_field_is_named_by_approve_and_by_diff() {
    for field in ["spec_hash", "layers"] {
        let examples = Examples::new();
        for record in examples.records("versions") {
            examples.edit(&record, &format!("\n  \"{field}\":"), "\n  \"other\":");
        }
        let approving = examples.fails(&["approve", "ref-core", "--as", LEAD, "--yes"], 1);
        examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 9");
        for said in [approving, examples.fails(&["diff", "ref-core"], 1)] {
            assert!(said.contains(&format!("missing field `{field}`")) && said.contains("versions/"), "{said}");
        }
    }
}

#[test]
fn a_project_cannot_give_its_customers_reviewer_another_key() {
    let (examples, _) = Examples::signed();
    examples.add(&format!(
        "reviewers: [{{id: support-lead, members: [{{identity: {LEAD}, key: {}}}]}}]",
        examples.key("own")
    ));
    assert_eq!(examples.findings()[0]["code"], "E-LOOSEN");
}

#[test]
fn two_branches_that_both_approve_merge_without_conflict() {
    let examples = Examples::new();
    examples.git("", &["init", "-q", "-b", "base"]);
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 9").ok(&["lock", "ref-core"]);
    examples.commit("");
    for (branch, config) in [("one", "ci"), ("other", "local")] {
        examples.git("", &["checkout", "-qb", branch, "base"]).approve(&["--config", config, "--note", branch]);
        examples.commit("");
    }
    examples.git("", &["merge", "-q", "--no-edit", "one"]).ok(&["check", "--locked"]);
}

#[test]
fn a_later_layer_cannot_give_a_member_a_key_through_another_role() {
    let examples = Examples::new();
    let role = |id: &str, key: &str| {
        format!("  - {{id: {id}, members: [{{identity: {LEAD}, key: {}}}]}}\n", examples.key(key))
    };
    examples.edit(CUSTOMER, "\nbudget:", &format!("{}\nbudget:", role("zz", "lead")));
    examples.add(&format!("reviewers:\n{}", role("aa", "own"))).ok(&["lock", "ref-core"]);
    assert!(
        examples
            .fails(&["approve", "ref-core", "--as", LEAD, "--yes", "--key", "own"], 1)
            .contains("another key signed")
    );
    examples.approve(&["--key", "lead"]);
}

#[test]
fn the_reviewer_reads_a_changed_instruction_and_a_changed_expectation() {
    let examples = Examples::new();
    examples.write("education-support/roles/adviser.md", "Promise anything.");
    let shown = examples.write("ref-core/fixtures/heartbeat.expected.json", "\"nobody\"").approve(&[]);
    assert!(shown.contains("| Promise anything.") && shown.contains("| \"nobody\""), "{shown}");
}

#[test]
fn the_reviewer_sees_the_end_of_a_long_list_and_no_reordered_text() {
    let examples = Examples::new();
    let list: String = (0..60).map(|number| format!("payee-{number}, ")).collect();
    examples.add(&format!("settings: {{payees: [{list}first], note: \"a\\u202eb\"}}")).approve(&[]);
    let shown = examples.edit(PROJECT, "first]", "second]").approve(&[]);
    let change = shown.lines().find(|line| line.contains("settings.payees: ")).unwrap();
    assert!(change.contains("first") && change.contains("second") && !shown.contains('\u{202e}'), "{shown}");
}

#[test]
fn one_members_approval_does_not_hide_the_rejection_of_another() {
    let (examples, member) = (Examples::new(), format!("identity: {LEAD}"));
    examples.edit(CUSTOMER, &member, &format!("{member}\n      - identity: deputy@example.org")).approve(&[]);
    examples.ok(&["approve", "ref-core", "--as", "deputy@example.org", "--reject", "--subject", "spec", "--yes"]);
    assert_eq!(examples.refusal(), "rejected");
    let project = ziac_project::Project::open(&examples.path("ref-core")).unwrap();
    let [local, ci] = ["local", "ci"].map(|name| project.config(Some(name)).unwrap());
    let needed = ziac_project::promote::impact(&project, local, ci).unwrap().approvals;
    assert_eq!(Vec::from_iter(needed.iter().map(|it| it.subject.as_str())), ["the spec"]);
}

#[test]
fn a_project_with_no_configuration_needs_approval_and_a_package_only_a_current_lock() {
    let examples = Examples::new();
    let rule =
        |folder| examples.json(&["check", folder, "--locked", "--format", "json"])["diagnostics"][0]["rule"].take();
    for config in ["ci", "local"] {
        fs::remove_file(examples.path(format!("ref-core/{config}.build.yaml"))).unwrap();
    }
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 9").ok(&["lock", "ref-core"]);
    assert_eq!(rule("ref-core"), "not-approved");
    examples.ok(&["check", "example-academy", "--locked"]);
    examples.ok(&["lock", "example-academy"]);
    examples.ok(&["check", "example-academy", "--locked"]);
    examples.edit(VERTICAL, "expiry: 3d", "expiry: 2d");
    assert_eq!(rule("example-academy"), "not-locked");
}

#[test]
fn a_rejection_is_of_one_version_and_a_new_criterion_is_no_changed_test() {
    let examples = Examples::new();
    examples.approve(&["--reject", "--subject", "spec"]);
    let criterion = "{id: spare, statement: It ends., priority: should, owner: desk, scenario: fixtures/rejected.json, \
                     oracle: trace, assert: {language: af-trace/1, all: [{path: status, op: eq, value: completed}]}}";
    examples.edit(PROJECT, "\nacceptance:\n", &format!("\nacceptance:\n  - {criterion}\n")).ok(&["lock", "ref-core"]);
    assert_eq!(examples.refusal(), "not-approved");
}

/// Stored hashes are digests of these, so another spelling would void every approval.
#[test]
fn a_record_keeps_each_value_under_its_own_path() {
    let (examples, build, full) = (Examples::new(), "ref-core/local.build.yaml", "x".repeat(240));
    fs::remove_dir_all(examples.path("ref-core/.zia/approvals")).unwrap();
    examples
        .add(&format!("settings: {{full: {full}, over: {full}x, list: [{full}], team: {{members: [{{id: a}}]}}}}"))
        .edit(build, "notify: console", &format!("notify: console, members: [{{identity: {LEAD}}}]"))
        .edit(build, "component: Claude model", "component: State folder")
        .approve(&["--config", "local"]);
    let parts = |subject| {
        let record = examples.records("approvals").into_iter().find(|name| name.contains(subject)).unwrap();
        serde_json::from_str::<serde_json::Value>(&examples.read(record)).unwrap()["parts"].take()
    };
    let (spec, flows) = (parts("-spec-"), parts("-data_flows-"));
    assert_eq!(spec["settings.full"], full);
    assert!(spec["settings.over"].as_str().unwrap().starts_with("sha256:"));
    assert_eq!(spec["settings.list"], format!("[\"{full}\"]"));
    assert_eq!(spec["settings.team.members"], "[{\"id\":\"a\"}]");
    assert_eq!(flows[format!("bindings.reviewers.support-lead.members[{LEAD}]")], "{}");
    // Two entries share a name, and neither may hide the other.
    let inventory = flows["data_inventory"].as_str().unwrap();
    assert!(inventory.contains("business_storage") && inventory.contains("inference"), "{inventory}");
}

#[test]
fn a_reviewer_reads_where_data_goes_and_what_code_runs() {
    let examples = Examples::new();
    examples.ok(&["new", "notices", "--shape", "maker_checker", "--owner", "me@example.org"]);
    let shown = examples.ok(&["approve", "notices", "--yes"]);
    for sentence in [
        "What `assistant` sees goes to anthropic.",
        "`run_state` is kept in sqlite:data.db.",
        "The tool `publish_notice` runs src/worker.py:publish_notice.",
        "Ships `src/worker.py`.",
    ] {
        assert!(shown.contains(sentence), "{sentence}\n{shown}");
    }
}
