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

proptest! {
    #![proptest_config(crate::seeded(4000))]

    #[test]
    fn agrees_with_serde_json(tokens in prop::collection::vec(prop::sample::select(vec![
        "[", "]", "[", "]", "{\"a\":", "{\"b\":", "}", ",", ",", "1", "0", "-", ".5", "\"x\"", "\"\\ud83d\\ude00\"", "\"\\ud83d\"", "null", "true", " ", "\t",
    ]), 0..7)) {
        let text = tokens.concat();
        let parsed = parse_json(&text);
        let ours = parsed.root.to_json(&mut Vec::new()).filter(|_| parsed.faults.is_empty());
        let theirs = serde_json::from_str::<serde_json::Value>(&text).ok();
        prop_assert_eq!(ours, theirs.map(|value| parse_json(&value.to_string()).root.to_json(&mut Vec::new()).unwrap()));
        prop_assert_eq!(parsed.faults.is_empty(), serde_json::from_str::<serde_json::Value>(&text).is_ok());
    }
}
