//! `ziac targets`, and as much of `ziac promote` as needs no Python.

use serde_json::{Value, json};

use crate::{Examples, PROJECT, VERTICAL, files};

fn fit(examples: &Examples, target: &str) -> Value {
    let all = examples.json(&["targets", "ref-core", "--format", "json"]);
    all["targets"].as_array().unwrap().iter().find(|it| it["target"] == target).unwrap().clone()
}

fn recommended(examples: &Examples) -> Value {
    examples.json(&["targets", "ref-core", "--format", "json"])["recommended"].clone()
}

fn contents(examples: &Examples) -> Vec<(std::path::PathBuf, String)> {
    let mut names = files(examples.0.path(), "ref-core".as_ref());
    names.sort();
    names.into_iter().map(|name| (name.clone(), examples.read(name))).collect()
}

fn promote<'a>(target: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["promote", "ref-core", "--from", "local", "--name", "next", "--to", target], more].concat()
}

#[test]
fn targets_come_as_plugins_then_managed_then_the_sdk() {
    let examples = Examples::new();
    let all = examples.json(&["targets", "ref-core", "--format", "json"]);
    let mut forms: Vec<_> = all["targets"].as_array().unwrap().iter().map(|it| it["form"].clone()).collect();
    forms.dedup();
    assert_eq!(forms, ["plugin", "managed", "sdk"]);
    assert_eq!(all["recommended"], "host-plugin/claude-code");
    assert_eq!(all["configurations"]["local"], "host-plugin/claude-code");
    assert_eq!(fit(&examples, "claude-managed-agents")["needs"], json!(["`allow_preview: true`"]));
}

#[test]
fn a_target_that_does_not_fit_names_the_field_and_the_gap() {
    let examples = Examples::new();
    examples.add("feasibility: {required_capabilities: [always_on]}");
    let gap = &fit(&examples, "host-plugin/codex")["gaps"][0];
    assert_eq!((&gap["field"], &gap["code"]), (&json!("feasibility.required_capabilities"), &json!("E-CAP")));
    assert_eq!(recommended(&examples), "openai-agents-sdk");
    examples.add("allow_preview: true");
    assert_eq!(recommended(&examples), "claude-managed-agents");

    let examples = Examples::new();
    examples.add("allowed_providers: [openai]\nallow_preview: false");
    assert_eq!(recommended(&examples), "host-plugin/codex");
    assert_eq!(fit(&examples, "host-plugin/claude-code")["gaps"][0]["code"], "E-PROVIDER");
    assert_eq!(fit(&examples, "host-plugin/chatgpt-work")["gaps"][0]["code"], "E-PREVIEW");
}

#[test]
fn a_promotion_that_would_lose_a_guarantee_changes_nothing() {
    let located = |examples: &Examples| {
        let evidence = "provider: anthropic\n    location: us\n    evidence: The contract.\n    verified: 2027-01-01";
        examples.edit("ref-core/local.build.yaml", "provider: anthropic\n    location: unknown", evidence);
    };
    for (limit, code) in [
        ("feasibility: {required_capabilities: [always_on]}", "E-CAP"),
        ("allowed_providers: [anthropic]", "E-PROVIDER"),
        ("data_policy: {locations: {inference: [us]}}", "E-RESIDENCY"),
    ] {
        let examples = Examples::new();
        located(examples.add(limit));
        let before = contents(&examples);
        assert!(examples.fails(&promote("codex", &[]), 1).contains(code), "{limit}");
        assert_eq!(contents(&examples), before, "{limit}");
    }
}

#[test]
fn a_draft_checks_clean_on_every_target_and_replaces_no_file() {
    let flags = ["--draft", "--allow-preview", "--service-url", "https://worker.example.org/mcp"];
    for target in ziac_core::config::matrix::MATRIX.targets.keys() {
        let examples = Examples::new();
        let spec = examples.read(PROJECT);
        examples.ok(&promote(target, &flags));
        assert_eq!((examples.rules(), examples.read(PROJECT)), (vec![], spec), "{target}");
        examples.write("ref-core/next.build.yaml", "target: mine\n");
        examples.fails(&promote(target, &flags), 2);
        assert_eq!(examples.read("ref-core/next.build.yaml"), "target: mine\n");
    }
}

#[test]
fn a_wrong_choice_is_told_with_its_flag() {
    let examples = Examples::new();
    assert!(examples.fails(&promote("openai-agent-sdk", &[]), 2).contains("--to openai-agents-sdk"));
    assert!(examples.fails(&promote("codex", &["--model", "advisor=openai/x"]), 2).contains("`adviser`"));
    assert!(examples.fails(&promote("claude-cowork", &[]), 1).contains("--allow-preview"));
    assert!(examples.fails(&promote("claude-cowork", &["--allow-preview"]), 1).contains("--service-url"));
}

#[test]
fn a_limit_on_locations_needs_an_entry_for_the_cloud_that_runs_the_sessions() {
    for (config, host) in [("managed", "anthropic"), ("routines", "anthropic"), ("workspace", "openai")] {
        let (examples, name) = (Examples::whole(), format!("ref-core/{config}.build.yaml"));
        let settings = examples.read(&name);
        examples.add("data_policy: {locations: {session_records: [us]}}");
        let all = files(examples.0.path(), "ref-core".as_ref())
            .into_iter()
            .filter(|it| it.to_string_lossy().ends_with(".build.yaml"));
        all.for_each(|file| std::fs::remove_file(examples.path(file)).unwrap());
        let with_entry_of = |provider: &str| {
            let entry = json!([{"component": "Sessions", "category": "session_records", "provider": provider, "location": "us",
                "evidence": "The contract.", "verified": "2027-01-01", "data_classes": ["chats"], "retention": "A day."}]);
            examples
                .write(&name, format!("{}data_inventory: {entry}", settings.split_once("data_inventory:").unwrap().0))
        };
        assert!(with_entry_of("us").fails(&["lock", "ref-core"], 1).contains("which runs the sessions"), "{config}");
        with_entry_of(host).ok(&["lock", "ref-core"]);
    }
}

#[test]
fn evidence_does_not_follow_a_provider_that_is_reached_another_way() {
    let address = "environment: {base_url: \"https://eu.example.org/v1\"}\n";
    for (target, setting, is_proven) in [
        ("codex", "", true),
        ("codex", address, false),
        ("openai-agents-sdk", address, true),
        ("chatgpt-work", "", false),
    ] {
        let examples = Examples::whole();
        let evidence = "provider: openai\n    location: us\n    evidence: The contract.\n    verified: 2027-01-01";
        examples.add("data_policy: {locations: {inference: [us]}}");
        examples.edit("ref-core/sdk.build.yaml", "provider: openai\n    location: unknown", evidence);
        examples.edit("ref-core/sdk.build.yaml", "\nmodels:", &format!("\n{setting}models:"));
        let flags = ["--draft", "--allow-preview", "--service-url", "https://worker.example.org/mcp"];
        examples.ok(&[&["promote", "ref-core", "--from", "sdk", "--name", "next", "--to", target][..], &flags[..]].concat());
        let draft = examples.read("ref-core/next.build.yaml");
        assert_eq!(!draft.contains("provider: openai\n  location: unknown"), is_proven, "{draft}");
        assert_eq!(draft.contains("base_url"), target == "openai-agents-sdk", "{draft}");
    }
}

#[test]
fn a_draft_keeps_the_entries_of_a_surfaces_provider() {
    let examples = Examples::whole();
    examples.edit("ref-core/managed.build.yaml", "\nmodels:", "\nsurfaces: [host-plugin/claude-code]\nmodels:");
    examples.ok(&[
        "promote",
        "ref-core",
        "--from",
        "managed",
        "--name",
        "next",
        "--to",
        "openai-agents-sdk",
        "--draft",
    ]);
    assert!(examples.read("ref-core/next.build.yaml").contains("provider: anthropic"));
}

#[test]
fn a_model_checker_does_not_fit_an_agent_that_may_remember() {
    let examples = Examples::new();
    examples.edit(
        VERTICAL,
        "    kind: deterministic\n    action: check_draft\n    criteria",
        "    kind: model\n    role: judge\n    criteria",
    );
    examples.edit(
        VERTICAL,
        "\nroles:\n",
        "\nroles:\n  - {id: judge, instructions: roles/adviser.md, permissions: []}\n",
    );
    examples.edit(VERTICAL, "kind: deterministic\n      action: check_draft\n", "kind: agent\n      role: judge\n      input: schemas/support.json#/$defs/Submission\n      output: schemas/support.json#/$defs/Verdict\n");
    assert_eq!(fit(&examples, "chatgpt-workspace-agent")["gaps"][0]["code"], "E-CAP");
    assert_eq!(fit(&examples, "claude-managed-agents")["fits"], true);
}
