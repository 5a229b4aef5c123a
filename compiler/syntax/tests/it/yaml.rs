//! Valid YAML is read as the core schema says.

use ziac_syntax::front_matter::{Missing, split};
use ziac_syntax::{FaultKind, MAX_DEPTH, Value, parse_yaml};

fn json(text: &str) -> String {
    let parsed = parse_yaml(text);
    assert_eq!(parsed.faults, [], "{text}");
    parsed.root.to_json(&mut Vec::new()).unwrap().to_string()
}

fn faults(text: &str) -> Vec<FaultKind> {
    let mut parsed = parse_yaml(text);
    parsed.root.to_json(&mut parsed.faults);
    parsed.faults.into_iter().map(|fault| fault.kind).collect()
}

#[test]
fn only_the_core_schema_gives_types() {
    assert_eq!(
        json("[no, 2026-12-01, 1_000, 1:30, True, ~, 0x1f, -.5, 1e3]"),
        r#"["no","2026-12-01","1_000","1:30",true,null,31,-0.5,1000]"#
    );
    assert_eq!(json("{a: !!str 5, b: '5', true: 1, c: }"), r#"{"a":"5","b":"5","c":null,"true":1}"#);
}

#[test]
fn numbers_are_exact_and_keep_their_spelling() {
    assert_eq!(
        json("[12345678901234567890123, 0.1000000000000000000001]"),
        "[12345678901234567890123,0.1000000000000000000001]"
    );
    assert_eq!(parse_yaml("v: 1.10").root.get("v").unwrap().text().unwrap(), "1.10");
}

#[test]
fn numbers_that_json_lacks_are_faults() {
    for odd in ["+1", "007", "-01", ".inf", "-.INF", ".nan"] {
        assert_eq!(faults(odd), [FaultKind::OddNumber(odd.into())]);
    }
    assert_eq!(faults("1e99999999999"), [FaultKind::HugeNumber]);
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_maps_over_later() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd: {'<<': 1}\n";
    assert!(json(text).ends_with(r#""c":{"x":3,"y":1,"z":2},"d":{"<<":1}}"#));
    assert_eq!(faults("a: {<<: 5}"), [FaultKind::BadMerge]);
}

#[test]
fn an_alias_cannot_hold_itself() {
    assert_eq!(faults("a: &a [*a]"), [FaultKind::UnknownAlias("*a".into())]);
}

#[test]
fn a_closing_bracket_may_stand_under_its_field() {
    assert_eq!(json("a:\n  b: {\n    c: [\n      1\n    ]\n  }\n"), r#"{"a":{"b":{"c":[1]}}}"#);
}

#[test]
fn nesting_stops_exactly_at_the_limit_through_aliases_too() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(faults(&nested(MAX_DEPTH)), []);
    assert_eq!(faults(&nested(MAX_DEPTH + 1)), [FaultKind::TooDeep]);
    assert_eq!(faults(&nested(100_000)), [FaultKind::TooDeep]);
    assert_eq!(faults(&format!("- &a {}\n- [*a]", nested(MAX_DEPTH - 1))), [FaultKind::TooDeep]);
}

#[test]
fn an_alias_counts_in_full() {
    let level = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(10));
    let bomb = |levels: usize| "k0: &k0 x\n".to_owned() + &(1..=levels).map(level).collect::<String>();
    assert_eq!(parse_yaml(&bomb(5)).node_count, 123_456);
    assert_eq!(parse_yaml(&bomb(6)).faults[0].kind, FaultKind::TooManyNodes);
}

#[test]
fn a_broken_record_leaves_the_others_readable() {
    let parsed = parse_yaml("a:\n  - id: one\n    t: \"open\n  - id: two\n  - id: [three\nb: x: y\nc: 1\n");
    assert_eq!(parsed.faults.len(), 3);
    let records = parsed.root.get("a").unwrap().elements();
    assert_eq!([&records[0].value, &records[2].value, &parsed.root.get("b").unwrap().value], [&Value::Broken; 3]);
    assert_eq!(records[1].get("id").unwrap().text().unwrap(), "two");
    assert_eq!(parsed.root.get("c").unwrap().text().unwrap(), "1");
}

#[test]
fn front_matter_opens_on_the_first_line_of_text_and_closes_unindented() {
    let parts = |text| split(text).map(|parts| (parts.front.of(text), parts.body.of(text)));
    assert_eq!(parts("\r\n \n--- \r\na: |\r\n  ---\r\n...  \r\nbody\n---\n"), Ok(("a: |\r\n  ---\r\n", "body\n---\n")));
    assert_eq!(parts("---\n---"), Ok(("", "")));
    assert!(matches!(parts("# Title\n---\n---\n"), Err(Missing::Opening(_))));
    assert!(matches!(parts(" ---\n---\n"), Err(Missing::Opening(_))));
    assert!(matches!(parts("---\na: 1\n----\n"), Err(Missing::Closing(_))));
}

#[test]
fn a_block_of_text_ends_at_its_last_letter() {
    for header in ["|", ">-", "|+ # why", ">2-"] {
        for after in ["\n", "\r\n", "\n\n\n", "\n  # next\n"] {
            let text = format!("outer:\n  one: {header}\n    Hello{after}  two: a >b\n  three: # >\n    c\n");
            let root = parse_yaml(&text).root;
            let [one, two, three] =
                ["one", "two", "three"].map(|key| root.get("outer").unwrap().get(key).unwrap().span);
            assert_eq!(one.of(&text), "Hello", "{text}");
            assert_eq!([one, two, three].map(|span| span.begins_block(&text)), [true, false, false], "{text}");
        }
    }
}
