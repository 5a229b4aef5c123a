//! Files as people really save and type them.

use serde_json::json;
use ziac_syntax::encoding::{Encoding, encode};

use crate::{Examples, PROJECT, VERTICAL, files};

#[test]
fn every_way_of_saving_the_example_gives_the_same_resolved_spec() {
    let clean = Examples::new().resolved();
    let ways: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| encode(text, Encoding::Utf8WithMark),
        |text| encode(&text.replace('\n', "\r\n"), Encoding::Utf16Le),
        |text| encode(text, Encoding::Utf16Be),
        |text| text.trim_end().into(),
        |text| format!("{text}\n\n").into(),
    ];
    for save in ways {
        let examples = Examples::new();
        for name in files(examples.0.path(), "".as_ref()) {
            examples.write(&name, save(&examples.read(&name)));
        }
        assert_eq!(examples.rules(), [""; 0]);
        assert_eq!(examples.resolved(), clean);
    }
}

#[test]
fn a_blank_first_line_and_backslashes_in_paths_change_nothing() {
    let examples = Examples::new();
    let clean = examples.resolved();
    examples.edit(PROJECT, "---\n", "\n---  \n").edit(PROJECT, "../example", "..\\example").edit(
        PROJECT,
        "fixtures/",
        ".\\fixtures\\",
    );
    examples.edit("ref-core/local.build.yaml", "src/support.py", "src\\support.py").edit(
        "ref-core/local.build.yaml",
        "\"file:data/cases.json\"",
        "'file:data\\cases.json'",
    );
    assert_eq!(examples.rules(), [""; 0]);
    assert_eq!(examples.resolved(), clean);
}

#[test]
fn typed_values_arrive_unchanged() {
    let examples = Examples::new();
    examples.add("settings: {country: no, id: 12345678901234567890123, folder: C:\\data\\new, day: 2026-12-01}\nknowledge: {release: 1.10, url: 'https://example.org'}");
    examples.edit(PROJECT, "A reply that the reviewer rejects is not sent.", "“مسترد” جواب نہیں بھیجا جاتا 🙂");
    let spec = &examples.resolved()["spec"];
    assert_eq!(
        [&spec["settings"]["country"], &spec["settings"]["folder"], &spec["settings"]["day"]],
        [&json!("no"), &json!("C:\\data\\new"), &json!("2026-12-01")]
    );
    assert_eq!(
        (spec["settings"]["id"].to_string(), &spec["knowledge"]["release"]),
        ("12345678901234567890123".into(), &json!("1.10"))
    );
    assert!(spec["acceptance"].to_string().contains("“مسترد” جواب نہیں بھیجا جاتا 🙂"));
}

#[test]
fn each_slip_gets_one_message_that_names_its_cause() {
    for (old, new, cause) in [
        ("statement: A reply", "statement: Note: a reply", "colon"),
        ("    kind: chat", "\tkind: chat", "tab"),
        ("fixtures/rejected.json", "\"fixtures\\rejected.json\"", "backslash"),
        ("fixtures/heartbeat.json", "\"fixtures\\heartbeat.json\"", "backslash"),
        ("mode: 2", "mode: 2\nmode: 2", "repeated"),
        ("\"0 * * * *\"", "“0 * * * *”", "curly"),
        ("\"0 * * * *\"", "*/30 * * * *", "sign"),
        ("budget:", "---\nbudget:", "second `---`"),
        ("budget:", "---\n# Limits\nbudget:", "second `---`"),
        ("    kind: chat", "\u{a0}\u{a0}\u{a0}\u{a0}kind: chat", "no-break"),
        ("{action: pending_cases,", "{action:pending_cases,", "space after the colon"),
    ] {
        let findings = Examples::new().edit(PROJECT, old, new).findings();
        assert_eq!(findings.len(), 1, "{new}: {findings:?}");
        assert!(format!("{} {}", findings[0]["message"], findings[0]["action"]).contains(cause), "{findings:?}");
    }
}

#[test]
fn another_encoding_is_named_at_its_first_odd_byte() {
    let examples = Examples::new();
    let lines = examples.read(VERTICAL).lines().count();
    examples.write(VERTICAL, [examples.read(VERTICAL).as_bytes(), b"caf\xe9\n"].concat());
    let findings = examples.findings();
    assert_eq!((findings.len(), &findings[0]["rule"]), (1, &json!("not-utf8")));
    assert_eq!([&findings[0]["span"]["line"], &findings[0]["span"]["column"]], [&json!(lines + 1), &json!(4)]);
}

#[test]
fn broken_yaml_in_one_record_hides_no_fault_of_another() {
    let examples = Examples::new();
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 99").edit(
        PROJECT,
        "statement: A reply",
        "statement: \"A reply",
    );
    assert_eq!(
        examples.edit(PROJECT, "result.reply.to", "result.replly.to").rules(),
        ["budget-raised", "yaml-syntax", "unknown-selector"]
    );
}

#[test]
fn a_credential_is_found_behind_escapes() {
    let key = format!("KIA{}", "Q7ZP".repeat(4));
    for written in [format!("\\x41{key}"), format!("A\\\n    {key}"), "db:\\/\\/u:pw@h".into()] {
        let examples = Examples::new();
        assert_eq!(examples.add(&format!("settings:\n  note: \"{written}\"")).rules(), ["secret-found"]);
        assert!(!examples.fails(&["resolve", "ref-core"], 1).contains(&key));
    }
}

#[test]
fn a_slip_in_a_patch_is_one_error_in_the_child() {
    for (fields, rule) in [
        ("actions: [{id: read-facts, input: true, output: true}]", "duplicate-id"),
        ("tools: [{id: send_reply, approval: required}]", "unknown-field"),
        ("tools: [{name: send_repl, description: Sends.}]", "missing-field"),
        ("tools: [{name: send_reply, output: \"copy.json#/$defs/Receipt\"}]", "not-replaceable"),
    ] {
        let examples = Examples::new();
        let found = examples
            .write("ref-core/copy.json", examples.read("education-support/schemas/support.json"))
            .add(fields)
            .findings();
        assert!(matches!(&found[..], [only] if only["rule"] == rule && only["span"]["file"] == PROJECT), "{found:?}");
    }
}

#[test]
fn a_credential_in_the_overlay_is_found_by_a_plain_check() {
    let examples = Examples::new();
    examples.edit("ref-core/local.build.yaml", "models:", "overlay: extras\nmodels:");
    assert_eq!(
        examples.write("ref-core/extras/a/notes.md", format!("AKIA{}", "Q7ZP".repeat(4))).rules(),
        ["secret-found"]
    );
}
