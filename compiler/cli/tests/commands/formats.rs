//! The four report formats.

use serde_json::json;

use crate::{Examples, PROJECT, text};

#[test]
fn json_counts_lines_from_the_top_of_the_file_and_columns_in_characters() {
    let examples = Examples::new();
    let findings = examples.add("settings: {a: 🙂é, b: 007}").findings();
    let line = examples.read(PROJECT).lines().position(|line| line.contains("007")).unwrap() + 1;
    let span = json!({"file": PROJECT, "line": line, "column": 22, "end_line": line, "end_column": 25});
    assert_eq!([&findings[0]["span"], &findings[0]["field"]], [&span, &json!("settings.b")]);
    assert_eq!(findings[0]["fix"], json!({"safe": true, "edits": [{"span": span, "text": "\"007\""}]}));
}

#[test]
fn a_github_annotation_is_one_line_whatever_the_text_holds() {
    let examples = Examples::new();
    examples.write("a,b/agent.spec.md", "---\naf_spec: 1\nkind: project\nname: x\nowner: o\nextends: horizontal@1.0.0\nmode: 1\ndecisions: [{id: agent_problem, answer: true}]\n\"50%\\n::stop-commands::x\": 1\n---\n");
    let output = examples.run(&["check", "a,b", "--format", "github"]);
    let [line] = text(&output.stdout).lines().collect::<Vec<_>>()[..] else { unreachable!("{output:?}") };
    assert!(
        line.starts_with(
            "::error file=a%2Cb/agent.spec.md,line=9,endLine=9,col=1,endColumn=26,title=E-SCHEMA unknown-field::`50%25 "
        ),
        "{line}"
    );
}

#[test]
fn piped_output_has_no_escape_codes_not_even_the_files_own() {
    let examples = Examples::new();
    let output = examples.edit(PROJECT, "# ref-core", "[x](no#where) \u{1b}[2J").run(&["check"]);
    assert!(text(&output.stdout).starts_with("error[E-CITE]: "));
    assert!(!output.stdout.contains(&0x1b));
}

#[test]
fn no_format_repeats_a_secret() {
    let tail = "Zq7".repeat(20);
    let secrets = [
        format!("AKIA{}", "Q7".repeat(8)),
        format!("ghp_{tail}"),
        format!("github_pat_{tail}"),
        format!("sk-ant-api03-{tail}"),
        format!("sk-proj-{tail}"),
        format!("sk-{tail}"),
        format!("xoxb-1234567890-{tail}"),
        format!("sk_live_{tail}"),
        format!("AIza{tail}"),
        format!("eyJ{tail}.eyJ{tail}.{tail}"),
        format!("postgres://app:{tail}@db.example.org/x"),
        format!("-----BEGIN {} KEY-----{tail}-----END", "RSA PRIVATE"),
    ];
    for secret in secrets {
        let examples = Examples::new();
        // As a value, an id, a key, and on the line of another fault.
        examples.add(&format!("settings: {{a: '{secret}', b: 007}}\nentry: '{secret}'\n'{secret}': 1"));
        assert_eq!(examples.rules().iter().filter(|rule| *rule == "secret-found").count(), 3, "{secret}");
        for format in ["human", "json", "sarif", "github"] {
            let shown = text(&examples.run(&["check", "--format", format]).stdout).to_lowercase();
            assert!(!shown.contains("q7q7") && !shown.contains("zq7zq7"), "{shown}");
        }
    }
}

#[test]
fn a_value_in_place_of_a_secret_reference_is_not_shown() {
    let examples = Examples::new();
    let output = examples.edit("ref-core/ci.build.yaml", "env:REF_CORE_DATABASE_URL", "open sesame").run(&["check"]);
    assert!(text(&output.stdout).contains("E-SECRET") && !text(&output.stdout).contains("sesame"));
}

#[test]
fn hashes_ids_and_public_keys_are_no_secrets() {
    let harmless = [
        format!("sha256:{}", "9f".repeat(32)),
        "task-ant-colony-simulation-for-beginners".into(),
        "sk-proj-planning-notes-for-the-next-year".into(),
        format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{}", "AKIA".repeat(12)),
        format!("pk_live_{}", "a1".repeat(15)),
        "postgres://app:${PASSWORD}@db.example.org:5432/x".into(),
        "https://example.org:8080/a@b".into(),
        "ASIA is a region".into(),
    ];
    assert_eq!(Examples::new().add(&format!("settings: {{all: {}}}", json!(harmless))).rules(), [""; 0]);
}
