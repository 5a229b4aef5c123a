//! What `ziac decide` takes in, and the statement that comes first.

use serde_json::{Value, json};
use ziac_decide::{Caller, Request};
use ziac_project::Refusal;

use crate::Examples;
use crate::decisions::worker;

const APPROVE: [&str; 6] = ["approve", "desk", "--data-statement", "--as", "owner@example.org", "--yes"];

fn approved() -> Examples {
    let examples = Examples::new();
    examples.decide("desk", worker(json!({"flow": "triage", "routes": ["refund"]})));
    examples.ok(&APPROVE);
    examples
}

fn parsed(examples: &Examples, name: &str) -> Value {
    serde_json::from_str(&examples.read(name)).unwrap()
}

#[test]
fn no_file_is_read_before_a_person_approves_the_statement() {
    let examples = Examples::new();
    examples.write("desk/policy.md", "# Refunds\n\n- A refund must have a receipt.\nBe kind.\n");
    let request = worker(json!({"policies": ["policy.md"]})).to_string();
    let run = |host| examples.json(&["decide", "desk", "--json", &request, "--host", host, "--format", "json"]);
    let step = run("claude-code");
    let statement = step["statement"].as_str().unwrap();
    assert!(
        step["status"] == "needs_approval"
            && statement.contains("Anthropic")
            && statement.contains("Never give production")
    );
    assert!(!examples.read("desk/roles/worker.md").contains("receipt"));
    assert!(examples.fails(&APPROVE[..5], 2).contains("no terminal"));
    assert!(examples.ok(&APPROVE).contains(statement));
    examples.assert_fits("data-statement-record", &examples.read("desk/.zia/data-statement.json"));

    assert_eq!(run("claude-code")["status"], "done");
    assert!(examples.read("desk/roles/worker.md").contains("Be kind."));
    assert!(examples.read("desk/BRIEF.md").contains("- A refund must have a receipt. (policy.md, line 3)"));
    assert_eq!(run("codex-mcp-client")["status"], "needs_approval", "another provider needs its own approval");
}

#[test]
fn automation_can_do_without_the_files_and_their_statement() {
    let examples = Examples::new();
    examples.write("desk/policy.md", "A refund must have a receipt.\n");
    let step = examples.decide("desk", worker(json!({"judgment": false, "policies": ["policy.md"]})));
    assert!(step["status"] == "needs_approval" && step["next"].as_str().unwrap().contains("list of files empty"));
    assert!(!examples.read("desk/AUTOMATION.md").contains("receipt"));
    assert_eq!(examples.decide("desk", json!({"policies": []}))["status"], "done");
}

#[test]
fn samples_give_the_types_and_the_fixtures() {
    let examples = approved();
    examples.write(
        "desk/cases.csv",
        "\u{feff}order;amount;day;note\r\n007;12.50;2026-01-31;\"a; b\"\r\n008;3;2026-02-01;\r\n",
    );
    examples.write(
        "desk/results.jsonl",
        "{\"owed\": 12345678901234567890.1, \"why\": null}\n{\"owed\": 0, \"why\": \"late\", \"tags\": []}\n",
    );
    examples.ok(&["decide", "desk", "--sample", "desk/cases.csv", "--example", "desk/results.jsonl"]);
    let text = json!({"type": "string"});
    assert_eq!(
        parsed(&examples, "desk/schemas/input.json")["properties"],
        json!({"order": text, "amount": {"type": "string", "format": "decimal"}, "day": {"type": "string", "format": "date"}, "note": text})
    );
    assert_eq!(parsed(&examples, "desk/schemas/output.json")["required"], json!(["owed", "why"]));
    assert_eq!(parsed(&examples, "desk/fixtures/usual-case.json")["input"]["order"], "007");
    assert!(examples.read("desk/fixtures/usual-case.expected.json").contains("12345678901234567890.1"));
    assert!(examples.read("desk/agent.spec.md").contains("The sample cases.csv, record 2 is"));
    assert!(examples.read("desk/BRIEF.md").contains("| results.jsonl | example output |"));
    assert_eq!(examples.faults("desk"), [""; 0]);
}

#[test]
fn a_stated_schema_stands_over_the_samples() {
    let examples = approved();
    examples.write("desk/case.yaml", "type: object\nrequired: [id]\nproperties: {id: {type: integer, minimum: 5}}\n");
    examples.write("desk/odd.json", r#"{"not": {"type": "null"}}"#).write("desk/one.json", r#"{"id": 1}"#);
    let step = examples
        .decide("desk", json!({"input_schema": "case.yaml", "output_schema": "odd.json", "samples": ["one.json"]}));
    let missing = step["missing"].to_string();
    assert!(
        missing.contains("`one.json` does not fit `case.yaml`") && missing.contains("`odd.json` is not used"),
        "{missing}"
    );
    assert_eq!(parsed(&examples, "desk/fixtures/usual-case.json")["input"], json!({"id": 5}));
    assert_eq!(examples.faults("desk"), [""; 0]);
}

#[test]
fn exports_secrets_and_unreadable_files_are_refused() {
    let examples = approved();
    for (name, content, said) in [
        ("export.csv", format!("id\n{}", "1\n".repeat(201)), "never production records"),
        ("key.txt", format!("AKIA{}", "IOSFODNN7QWERTYU"), "E-SECRET"),
        ("book.xlsx", "PK\0\0".into(), "not text"),
        ("cut.json", "{\n\"a\": ".into(), "not plain JSON"),
        ("twice.csv", "a,a\n1,2\n".into(), "one name"),
        ("empty.csv", "a,b\n".into(), "no record"),
    ] {
        examples.write(name, content);
        let told = examples.fails(&["decide", "desk", "--sample", name], 2);
        assert!(told.contains(said) && !told.contains("AKIA"), "{told}");
    }
    assert_eq!(examples.decide("desk", json!({}))["status"], "done");
}

#[test]
fn a_server_reads_nothing_outside_its_folder() {
    let examples = approved();
    examples.write("outside.md", "A rule.");
    std::os::unix::fs::symlink(examples.path("outside.md"), examples.path("desk/link.md")).unwrap();
    let caller = Caller { host: None, root: Some(examples.path("desk")) };
    for path in ["../outside.md", "link.md", examples.path("outside.md").to_str().unwrap()] {
        let request = Request::read(json!({"policies": [path]})).unwrap();
        let refusal = ziac_decide::decide(&examples.path("desk"), &request, &caller).unwrap_err();
        assert!(
            matches!(refusal, Refusal::WrongCall { message, .. } if message.contains("outside the working folder"))
        );
    }
}
