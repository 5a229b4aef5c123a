//! `check --fix`

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use ziac_syntax::encoding::{Encoding, encode};

use crate::{Examples, PROJECT, text};

#[test]
fn fixes_settle_in_one_run_and_keep_comments_line_ends_and_encoding() {
    for encoding in [Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Utf16Le] {
        let examples = Examples::new();
        examples.add("# تبصرہ 🙂\nsettings: {phone: \"+4712345678\"} # why").edit(
            PROJECT,
            "statement: A reply that the reviewer rejects is not sent.",
            "statement: \"Rule: send nothing.\"",
        );
        let clean = examples.read(PROJECT).replace('\n', "\r\n");
        // The misspelt `priority` is inside the record that does not parse at first.
        let slips = [
            ("\"+4712345678\"", "+4712345678"),
            ("\"Rule: send nothing.\"", "Rule: send nothing."),
            ("priority: must", "Priority: Must"),
            ("\"0 * * * *\"", "“0 * * * *”"),
        ];
        let broken = slips.iter().fold(clean.clone(), |text, (right, wrong)| text.replace(right, wrong));
        let output = examples.write(PROJECT, encode(&broken, encoding)).run(&["check", "--fix"]);
        assert!(output.status.success(), "{}", text(&output.stdout));
        assert_eq!(fs::read(examples.path(PROJECT)).unwrap(), encode(&clean, encoding));
    }
}

#[test]
fn nothing_that_grants_guesses_or_hides_a_control_is_applied() {
    for (old, new) in [
        ("mode: 2", "mode: 2\nallow_preview: yes"),
        ("misfire:", "misfir:"),
        ("max_tool_calls: 10", "max_tool_calls: 99"),
        ("example.org\nextends", "example.org extends"),
    ] {
        let examples = Examples::new();
        let before = examples.edit(PROJECT, old, new).read(PROJECT);
        assert_eq!(examples.run(&["check", "--fix"]).status.code(), Some(1), "{new}");
        assert_eq!(examples.read(PROJECT), before);
    }
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_permissions() {
    let examples = Examples::new();
    let clean = examples.read(PROJECT);
    examples.edit(PROJECT, "priority: must", "priority: MUST");
    fs::rename(examples.path(PROJECT), examples.path("ref-core/real.md")).unwrap();
    symlink("real.md", examples.path(PROJECT)).unwrap();
    fs::set_permissions(examples.path(PROJECT), fs::Permissions::from_mode(0o640)).unwrap();
    assert!(examples.run(&["check", "--fix"]).status.success());
    assert_eq!(examples.read("ref-core/real.md"), clean);
    assert_eq!(fs::metadata(examples.path(PROJECT)).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn no_fix_guesses_where_a_text_ends_or_reaches_through_an_alias() {
    let statement = "statement: A reply that the reviewer rejects is not sent.";
    for (old, new, rule) in [
        (statement, "statement: Rule: a rejected reply\n      is not sent.", "unquoted-text"),
        (statement, "statement: A rejected reply\n      is not sent: ever.", "unquoted-text"),
        (statement, "statement: Rule: ticket #1 is not sent.", "unquoted-text"),
        ("priority: must", "priority: &high Must", "invalid-value"),
        ("priority: must", "priority: >-\n      Must", "invalid-value"),
    ] {
        let examples = Examples::new();
        let before = examples.edit(PROJECT, old, new).read(PROJECT);
        examples.fails(&["check", "--fix"], 1);
        assert_eq!((examples.rules(), examples.read(PROJECT)), (vec![rule.to_owned()], before));
    }
}
