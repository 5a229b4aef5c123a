//! Each slip that people make is named, at the text that shows it.

use ziac_syntax::FaultKind::{self, *};
use ziac_syntax::parse_yaml;

#[test]
fn each_slip_is_named_once_with_either_line_end() {
    let cases: &[(&str, FaultKind, &str)] = &[
        ("  - id: a\n\tkind: b", Tab, "\t"),
        ("  - id: a\n  \tkind: b", Tab, "\t"),
        ("  - id: a\n  \u{a0}\u{a0}kind: b", OddSpace, "\u{a0}"),
        ("  - id: a\n    text: Note: be kind # why", ColonInText("Note: be kind".into()), "Note: be kind"),
        ("  - id: a\n    text: as follows:", ColonInText("as follows:".into()), "as follows:"),
        ("  - id: a\n    cron: */5 * * * *", ReservedStart("*/5 * * * *".into()), "*/5 * * * *"),
        ("  - id: a\n    owner: @team", ReservedStart("@team".into()), "@team"),
        ("  - id: a\n    text: “Note: be kind”", CurlyQuotes, "“"),
        ("  - id: a\n    text: \"open\n    kind: b", UnclosedQuote, "\""),
        ("  - id: a\n    text: \"open\n    kind: \"b\"", UnclosedQuote, "\""),
        ("  - id: a\n    text: 'it's'", TextAfterQuote, "s"),
        ("  - id: a\n    reads: [x, y\n    kind: b", UnclosedBracket, "["),
        ("  - {id: a, reads: [x]\n  - {id: b}", UnclosedBracket, "{"),
        ("  - id: a\n    path: \"roles\\writer.md\"", Backslash, "\"roles\\writer.md\""),
        ("  - id: a\n    kind b\n    text: c", MissingColon, "kind b"),
        ("  - id: a\n    kind:b\n    text: c", MissingColon, "kind:b"),
        ("  - id: a\n     kind: b", Indentation, "kind: b"),
        ("  - id: a\n   kind: b", Indentation, "kind: b"),
        ("  - id: a\n    who: [learners' names]\n    kind:\u{a0}b\n    text: c", OddSpace, "\u{a0}"),
        ("```yaml\n  - id: a\n```", CodeFence, "```yaml"),
        ("  - id: !env A", Tag, "!env"),
        ("  - id: {{name}}", KeyNotText, "{name}"),
        ("<<<<<<< HEAD\n  - a\n=======\n  - b\n>>>>>>> other", MergeConflict, "<<<<<<< HEAD"),
    ];
    for (records, kind, shown) in cases {
        for line_end in ["\n", "\r\n"] {
            let text = format!("first: 1\nlist:\n{records}\nlast: 2\n").replace('\n', line_end);
            let found: Vec<_> = parse_yaml(&text).faults.into_iter().map(|it| (it.kind, it.span.of(&text))).collect();
            assert_eq!(found, [(kind.clone(), *shown)], "{text}");
        }
    }
}

#[test]
fn a_repeated_key_points_at_both_places_in_a_map_of_any_size() {
    for others in [0, 40] {
        let text = format!("a: 1\n{}a: 2\n", (0..others).map(|n| format!("k{n}: 0\n")).collect::<String>());
        let faults = parse_yaml(&text).faults;
        assert!(matches!(&faults[..], [fault] if fault.kind == RepeatedKey { key: "a".into(), first: (0..1).into() }));
        assert_eq!(faults[0].span.start as usize, text.len() - 5);
    }
}
