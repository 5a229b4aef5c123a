//! The JSON reader accepts exactly what serde_json does, and names what people get wrong.

use proptest::prelude::*;
use ziac_syntax::{FaultKind, parse_json};

#[test]
fn slips_are_named() {
    for (text, cause) in [
        ("[1,]", "comma"),
        ("{'a': 1}", "double quotes"),
        ("// x\n{}", "comments"),
        ("[1", "ends"),
        ("", "ends"),
        ("{} {}", "more text"),
        (r#"["a\w"]"#, "backslash"),
    ] {
        assert!(matches!(parse_json(text).faults[0].kind, FaultKind::Json(said) if said.contains(cause)), "{text}");
    }
    assert_eq!(parse_json("{“a”: 1}").faults[0].kind, FaultKind::CurlyQuotes);
    assert!(matches!(parse_json(r#"{"a": 1, "\u0061": 2}"#).faults[0].kind, FaultKind::RepeatedKey { .. }));
    assert_eq!(parse_json(&"[".repeat(65)).faults[0].kind, FaultKind::TooDeep);
}

#[test]
fn a_long_text_is_read_whole() {
    let text = format!("\"{}\"", "é\\n".repeat(500_000));
    assert_eq!(parse_json(&text).root.text().unwrap().len(), 1_500_000);
}

#[test]
fn the_canonical_form_has_sorted_keys_and_plain_numbers() {
    let root = parse_json(r#"{"é": [1.50, 1e3, -0.0, 12e-3, 9223372036854775808, -7], "b": "\u0041\n", "B": {}}"#).root;
    let canonical = r#"{"B":{},"b":"A\n","é":[1.5,1000,0,0.012,9223372036854775808,-7]}"#;
    assert_eq!(root.to_json(&mut Vec::new()).unwrap().to_string(), canonical);
    assert_eq!(serde_json::to_string(&root).unwrap(), canonical);
}

proptest! {
    #![proptest_config(crate::seeded(4000))]

    #[test]
    fn agrees_with_serde_json(tokens in prop::collection::vec(prop::sample::select(vec![
        "[", "]", "[", "]", "{\"a\":", "{\"b\":", "}", ",", ",", "1", "0", "-", ".5", "\"x\"", "\"\\ud83d\\ude00\"", "\"\\ud83d\"", "null", "true", " ", "\t",
    ]), 0..7)) {
        let text = tokens.concat();
        let parsed = parse_json(&text);
        let value = parsed.root.to_json(&mut Vec::new());
        prop_assert_eq!(serde_json::to_string(&parsed.root).ok(), value.as_ref().map(ToString::to_string));
        let ours = value.filter(|_| parsed.faults.is_empty());
        let theirs = serde_json::from_str::<serde_json::Value>(&text).ok();
        prop_assert_eq!(ours, theirs.map(|value| parse_json(&value.to_string()).root.to_json(&mut Vec::new()).unwrap()));
        prop_assert_eq!(parsed.faults.is_empty(), serde_json::from_str::<serde_json::Value>(&text).is_ok());
    }
}
