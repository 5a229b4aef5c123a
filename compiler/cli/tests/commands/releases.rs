//! What `ziac package` refuses before it runs a sample, and `ziac migrate`.

use crate::{CUSTOMER, Examples, PROJECT, VERTICAL};

const MIGRATION: &str = "format: 1
steps:
  - {do: rename, field: \"tools[send_reply]\", to: send_answer}
  - {do: rename, field: \"graph.nodes[sign_off]\", to: release}
  - {do: replace, value: \"education-support:schemas/support.json#/$defs/Case\", to: \"education-support:schemas/support.json#/$defs/Ticket\"}
  - {do: remove, field: identity.channels}
";

impl Examples {
    /// What stops the release. With no sample, that is the last thing to stop it.
    fn package(&self) -> String {
        let output = self.run(&["package", "education-support"]);
        let said = crate::text(&output.stderr);
        if said.contains("has no sample project") { String::new() } else { said.into() }
    }

    fn second_major(&self, folder: &str) -> &Self {
        for name in crate::files(self.0.path(), folder.as_ref()) {
            let text = self
                .read(&name)
                .replace("send_reply", "send_answer")
                .replace("sign_off", "release")
                .replace("  version: 1.0.0", "  version: 2.0.0");
            self.write(&name, text.replace("/Case\"", "/Ticket\"").replace("\"Case\"", "\"Ticket\""));
        }
        self
    }
}

#[test]
fn a_version_that_understates_its_change_is_refused() {
    for (old, new, enough, too_little) in [
        ("A draft has text", "A draft holds text", "1.0.1", "1.0.0"),
        ("max_tool_calls: 20", "max_tool_calls: 15", "1.1.0", "1.0.9"),
        ("max_tool_calls: 20", "max_tool_calls: 21", "2.0.0", "1.9.0"),
        ("    priority: should", "    priority: could", "2.0.0", "1.1.0"),
    ] {
        let examples = Examples::new();
        examples.git("", &["init", "-q"]).commit("").git("", &["tag", "v1"]).edit(VERTICAL, old, new);
        let said = examples.edit(VERTICAL, "version: 1.0.0", &format!("version: {too_little}")).commit("").package();
        assert!(said.contains("understates") && said.contains(&format!("write `{enough}`")), "{said}");
        examples
            .edit(VERTICAL, &format!("version: {too_little}"), &format!("version: {enough}"))
            .write("education-support/migrations/1-to-2.yaml", "format: 1\nsteps: []\n");
        assert_eq!(examples.package(), "");
    }
}

#[test]
fn without_an_earlier_version_only_a_first_one_passes() {
    let examples = Examples::new();
    assert_eq!(examples.package(), "");
    assert!(examples.edit(VERTICAL, "version: 1.0.0", "version: 1.2.0").package().contains("--previous"));
}

#[test]
fn a_vertical_may_hold_no_secret_and_nothing_of_a_customer() {
    let token = format!("TOKEN=ghp_{}", "a1B2c3D4e5F6".repeat(3));
    for (name, content, said) in [
        (".deploy/env", token.as_str(), "secret-found"),
        ("notes/call.txt", "Ask head@academy.school about it.", "a real person's address"),
        ("knowledge/tone.md", "As Example Academy Support does.", "belongs to the customer `example-academy`"),
        ("cases.db", "", "is a database"),
    ] {
        let found = Examples::new().write(format!("education-support/{name}"), content).package();
        assert!(found.contains(said) && !found.contains("ghp_"), "{found}");
    }
}

#[test]
fn a_loosening_a_dead_citation_and_a_criterion_without_an_owner_are_refused() {
    for (old, new, said) in [
        ("max_tool_calls: 12", "max_tool_calls: 21", "E-LOOSEN"),
        ("A made-up school.", "[See](replying#nothing)", "E-CITE"),
        ("    owner: academy-registrar\n", "", "lacks `owner`"),
    ] {
        let words = ["package", "example-academy", "--sample", "ref-core", "--config", "local"];
        assert!(Examples::new().edit(CUSTOMER, old, new).fails(&words, 1).contains(said), "{said}");
    }
}

#[test]
fn a_new_major_stands_until_its_migration_carries_the_project_across() {
    let examples = Examples::new();
    examples
        .edit(PROJECT, "mode: 2", "mode: 2 # kept\nidentity:\n  channels: [Email] # also kept")
        .publish()
        .ok(&["lock", "ref-core"]);
    examples.second_major(".remote/support").release("v2").edit(CUSTOMER, "rev: v1", "rev: v2");
    let before = examples.read(PROJECT);
    assert!(examples.fails(&["lock", "ref-core"], 1).contains("major-crossed"));
    assert!(examples.fails(&["migrate", "ref-core"], 1).contains("no `migrations/1-to-2.yaml`"));

    let partial = MIGRATION.lines().take(3).collect::<Vec<_>>().join("\n");
    examples.write(".remote/support/migrations/1-to-2.yaml", partial).release("v2.0.1").edit(
        CUSTOMER,
        "rev: v2",
        "rev: v2.0.1",
    );
    assert!(examples.fails(&["migrate", "ref-core"], 1).contains("broken-reference"));

    examples
        .write(".remote/support/migrations/1-to-2.yaml", MIGRATION)
        .release("v2.0.2")
        .edit(CUSTOMER, "v2.0.1", "v2.0.2");
    assert!(examples.ok(&["migrate", "ref-core", "--check"]).contains("+    send_answer: {function:"));
    assert_eq!(examples.read(PROJECT), before);
    let report = examples.ok(&["migrate", "ref-core"]);
    assert!(report.contains("tools[send_answer] is new") && report.contains("Approvals to renew"), "{report}");
    let after = examples.read(PROJECT);
    assert!(
        after.contains("# kept")
            && after.contains("#   channels: [Email] # also kept")
            && after.contains("tools.send_answer.committed")
    );
    assert!(examples.read("ref-core/fixtures/rejected.json").contains("\"release\""));
    examples.fails(&["check", "ref-core", "--locked"], 1);
    examples.approve(&[]);
    examples.ok(&["build", "ref-core", "--config", "local", "--no-eval"]);
}

#[test]
fn a_block_of_text_is_replaced_or_removed_without_the_next_line() {
    let block = |header: &str, text: &str| format!("settings:\n  greeting: {header}\n    {text}\n  limit: 5\n");
    for (header, step, expected) in [
        (">-", "replace, value: Hello, to: Hi there", Some(block(">-", "Hi there"))),
        ("|", "remove, field: settings.greeting", Some("settings:\n#   greeting: |\n#     Hello\n  limit: 5\n".into())),
        (">-", "replace, value: Hello, to: \"Done: yes\"", None),
        ("|", "replace, value: \"Hello\\n\", to: Hi", None),
    ] {
        let examples = Examples::new();
        examples
            .edit(PROJECT, "mode: 2\n", &format!("mode: 2\n{}", block(header, "Hello")))
            .publish()
            .ok(&["lock", "ref-core"]);
        examples
            .second_major(".remote/support")
            .write(".remote/support/migrations/1-to-2.yaml", format!("{MIGRATION}  - {{do: {step}}}\n"));
        examples.release("v2").edit(CUSTOMER, "rev: v1", "rev: v2");
        match &expected {
            Some(_) => _ = examples.ok(&["migrate", "ref-core"]),
            None => assert!(examples.fails(&["migrate", "ref-core"], 1).contains("in a block of text")),
        }
        assert!(examples.read(PROJECT).contains(&expected.unwrap_or(block(header, "Hello"))), "{step}");
    }
}

#[test]
fn a_parent_that_changed_in_place_is_migrated_from_git_and_a_faulty_source_is_not() {
    let examples = Examples::new();
    examples
        .git("", &["init", "-q"])
        .commit("")
        .second_major("education-support")
        .write("education-support/migrations/1-to-2.yaml", MIGRATION);
    assert!(
        examples
            .edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 50")
            .fails(&["migrate", "ref-core"], 1)
            .contains("even with the old version")
    );
    examples.edit(PROJECT, "max_tool_calls: 50", "max_tool_calls: 10").ok(&["migrate", "ref-core"]);
    assert_eq!(examples.rules(), [""; 0]);
}

#[test]
fn a_package_tests_its_migration_on_its_last_sample() {
    let examples = Examples::new();
    examples.ok(&["new", "notes", "--kind", "vertical", "--owner", "me"]);
    let (spec, migration) = ("notes/agent.spec.md", "notes/migrations/1-to-2.yaml");
    examples.edit("notes/sample/agent.spec.md", "mode: 2", "mode: 2\nfeasibility: {required_tools: [search_notes]}");
    examples.edit(spec, "0.1.0", "1.0.0").git("", &["init", "-q"]).commit("");
    examples
        .write(spec, examples.read(spec).replace("search_notes", "find").replace("version: 1.0.0", "version: 2.0.0"));
    for (steps, said) in [
        ("[]", "once migrated"),
        ("[{do: rename, field: \"tools[search_notes]\"}]", "lacks `to`"),
        ("[{do: rename, field: \"tools[search]\", to: find}]", "the old version has no"),
        ("[{do: rename, field: \"tools[search_notes]\", to: seek}]", "the new version has no"),
    ] {
        assert!(
            examples
                .write(migration, format!("format: 1\nsteps: {steps}\n"))
                .fails(&["package", "notes"], 1)
                .contains(said),
            "{steps}"
        );
    }
}

#[test]
fn neither_a_tag_nor_a_release_candidate_hides_a_change() {
    let examples = Examples::new();
    examples.git("", &["init", "-q"]).commit("").git("", &["tag", "v1"]).edit(
        VERTICAL,
        "max_tool_calls: 20",
        "max_tool_calls: 2000",
    );
    examples.edit(VERTICAL, "version: 1.0.0", "version: 1.0.1-rc.1").commit("").git("", &["tag", "candidate"]);
    examples.edit(VERTICAL, "-rc.1", "").commit("").git("", &["tag", "v1.0.1"]);
    assert!(examples.package().contains("write `2.0.0`"));
}

#[test]
fn a_customer_and_then_its_project_follow_a_renamed_reviewer() {
    let examples = Examples::new();
    examples.ok(&["lock", "example-academy"]);
    examples.git("", &["init", "-q"]).commit("");
    examples.write(
        VERTICAL,
        examples.read(VERTICAL).replace("support-lead", "lead").replace("version: 1.0.0", "version: 2.0.0"),
    );
    examples.write(
        "education-support/migrations/1-to-2.yaml",
        "format: 1\nsteps: [{do: rename, field: \"reviewers[support-lead]\", to: lead}]",
    );
    ["example-academy", "ref-core"].into_iter().for_each(|layer| _ = examples.ok(&["migrate", layer]));
    assert_eq!(examples.rules(), [""; 0]);
}

#[test]
fn a_marker_beside_a_spec_hides_no_secret() {
    let examples = Examples::new();
    examples.write("education-support/deploy.env", format!("TOKEN=ghp_{}", "a1B2c3D4e5F6".repeat(3)));
    assert!(examples.write("education-support/pyvenv.cfg", "").package().contains("secret-found"));
}

#[test]
fn a_folder_with_the_name_of_a_tag_does_not_stand_in_for_it() {
    let examples = Examples::new();
    examples.git("", &["init", "-q"]).commit("").git("", &["tag", "education-support"]);
    let said = examples.edit(VERTICAL, "max_tool_calls: 20", "max_tool_calls: 21").package();
    assert!(said.contains("write `2.0.0`"), "{said}");
}
