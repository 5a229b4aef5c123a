//! `ziac diff`.

use serde_json::{Value, json};

use crate::{CUSTOMER, Examples, PROJECT, VERTICAL};

const TYPES: &str = "education-support/schemas/support.json";

fn diff(examples: &Examples, flags: &[&str]) -> Value {
    serde_json::from_str(&examples.ok(&[&["diff", "ref-core", "--format", "json"], flags].concat())).unwrap()
}

fn sorted(diff: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it["direction"].as_str().unwrap(), it["field"].as_str().unwrap());
    diff["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_change_is_sorted_by_its_fields_rule_and_its_undoing_the_other_way() {
    let member = "      - identity: support-lead@example.org\n";
    for (file, old, new, there, back) in [
        (PROJECT, "max_tool_calls: 10", "max_tool_calls: 9", "tightened budget.max_tool_calls", "loosened"),
        (PROJECT, "budget:\n", "budget:\n  max_cost: 1 USD\n", "tightened budget.max_cost", "loosened"),
        (PROJECT, "0 * * * *", "0 9 * * *", "tightened triggers[heartbeat].cron", "loosened"),
        (PROJECT, "mode: 2", "mode: 2\nallowed_providers: [anthropic]", "tightened allowed_providers", "loosened"),
        (PROJECT, "mode: 2", "mode: 2\nsettings: {tone: 3}", "added settings.tone", "loosened"),
        (PROJECT, "Answers learners'", "Replies to learners'", "reworded description", "reworded"),
        (VERTICAL, "expiry: 3d", "expiry: 12h", "tightened graph.nodes[sign_off].expiry", "loosened"),
        (VERTICAL, "threshold: 0.75", "threshold: 0.8", "tightened acceptance[edu-clear].threshold", "loosened"),
        (VERTICAL, "tool_calls: 1\n", "tool_calls: 2\n", "tightened feasibility.minima.tool_calls", "loosened"),
        (
            VERTICAL,
            "actions:\n",
            "actions:\n  - {id: spare, input: true, output: true}\n",
            "added actions[spare]",
            "tightened",
        ),
        (
            CUSTOMER,
            member,
            &format!("{member}      - identity: a.b@example.org\n"),
            "loosened reviewers[support-lead].members[a.b@example.org]",
            "tightened",
        ),
        (
            "education-support/roles/adviser.md",
            "\n",
            "\nBe brief.\n",
            "reworded roles[adviser].instructions",
            "reworded",
        ),
        (
            "ref-core/fixtures/rejected.json",
            "\"reject\"",
            "\"none\"",
            "loosened acceptance[ref-rejected].scenario",
            "loosened",
        ),
    ] {
        let examples = Examples::new();
        let original = examples.read(file);
        assert_eq!(sorted(&diff(examples.edit(file, old, new), &[])), [there]);
        examples.approve(&[]);
        assert_eq!(
            sorted(&diff(examples.write(file, original), &[])),
            [format!("{back} {}", there.split(' ').nth(1).unwrap())]
        );
    }
}

#[test]
fn a_type_is_compared_by_the_values_that_it_takes() {
    let examples = Examples::new();
    let original: Value = serde_json::from_str(&examples.read(TYPES)).unwrap();
    for (keyword, value, direction) in [
        ("maxLength", json!(7), "tightened"),
        ("minLength", json!(0), "loosened"),
        ("description", json!("Text."), "reworded"),
    ] {
        let mut types = original.clone();
        types["$defs"]["Receipt"]["properties"]["delivery_id"] =
            json!({"type": "string", "minLength": 1, "maxLength": 50});
        examples.write(TYPES, types.to_string()).approve(&[]);
        types["$defs"]["Receipt"]["properties"]["delivery_id"][keyword] = value;
        let found = sorted(&diff(examples.write(TYPES, types.to_string()), &[]));
        assert!(found.contains(&format!("{direction} tools[send_reply].output")), "{keyword}: {found:?}");
    }
}

#[test]
fn a_diff_lists_what_it_touches_against_an_approval_or_a_revision() {
    let examples = Examples::new();
    examples.git("", &["init", "-q"]).commit("");
    assert!(examples.ok(&["diff", "ref-core"]).starts_with("No change of meaning"));
    examples.edit(VERTICAL, "expiry: 3d", "expiry: 4d").edit(
        PROJECT,
        "Answers learners'",
        "A `<img>` @all | learners'",
    );
    examples.edit("ref-core/src/destination.py", "sent.jsonl\"", "out.jsonl\"").edit(
        "ref-core/ci.build.yaml",
        "haiku",
        "sonnet",
    );
    let (mut approved, mut committed) = (diff(&examples, &[]), diff(&examples, &["--against", "HEAD"]));
    (approved["against"], committed["against"]) = Default::default();
    assert_eq!(approved, committed);
    insta::assert_snapshot!(examples.ok(&["diff", "ref-core", "--format", "markdown"]));
    assert!(examples.fails(&["diff", "ref-core", "--against", "nowhere"], 2).contains("git cannot read"));
}

#[test]
fn what_only_looks_harmless_is_loosened() {
    let tool = "tools:\n  - {name: post, effect: read, approval: none, input: true, output: true, auth: none, permissions: [replies.send], reads: [], writes: []}\n";
    for (old, new, field) in [
        ("tools:\n", tool, "tools[post]"),
        ("    - Does not admit anyone, change a fee or grant an exception.\n", "", "identity.limits"),
        ("  flag: true", "  flag: \"true\"", "settings.flag"),
        ("[{id: a}, {id: b}]", "[{id: b}, {id: a}]", "settings.order"),
        ("  version: 1.0.0\n", "  version: 1.0.0\n  compatibility: {ziac: 0.1}\n", "package.compatibility.ziac"),
    ] {
        let examples = Examples::new();
        examples
            .edit(VERTICAL, "settings:\n", "settings:\n  flag: true\n  order: [{id: a}, {id: b}]\n")
            .git("", &["init", "-q"])
            .commit("");
        let found = examples.edit(VERTICAL, old, new).json(&[
            "diff",
            "education-support",
            "--against",
            "HEAD",
            "--format",
            "json",
        ]);
        assert_eq!(sorted(&found), [format!("loosened {field}")]);
    }
}
