//! Patterns and formats on an edge.

use ziac_core::types::Fit;
use ziac_syntax::Json;

use crate::support::{breaks, fit, holds, json, unconfirmed};

pub fn matching(pattern: &str) -> String {
    format!("{{\"type\": \"string\", \"pattern\": {}}}", Json::text(pattern))
}

fn formatted(format: &str) -> String {
    format!("{{type: string, format: {format}}}")
}

#[test]
fn a_pattern_or_format_on_one_side_is_decided() {
    holds(&matching("^[A-Z]{3}$"), "{minLength: 3, maxLength: 3}");
    holds(&matching("^(paid|refuse)$"), "{enum: [paid, refuse, ask]}");
    holds("{enum: [k-1, k-2]}", &matching(r"^k-\d$"));
    holds(&formatted("uuid"), "{minLength: 36, maxLength: 36}");
    holds(&formatted("email"), "{minLength: 3, maxLength: 320}");
    holds(&formatted("date"), "{maxLength: 10}");
    holds("{type: string, maxLength: 5}", &matching(r"^[\s\S]{0,5}$"));
    assert_eq!(breaks(&matching("^(paid|refuse)$"), "{enum: [paid]}").witness, json("refuse"));
    assert_eq!(breaks(&matching("^(ab)+c$"), "{maxLength: 5000}").given, "may be 5,001 characters");
    assert_eq!(breaks(&matching(r"^(\w)\1+$"), "{maxLength: 3}").witness, json("aaaa"));
    holds(&matching(r"^(\d\d)-\1$"), "{maxLength: 5}");
    holds(&matching(r"^(a|b)\1$"), "{enum: [a, b, aa, bb]}");
    holds(&matching(r"^[a.]{1,2}(?<!\.)$"), "{enum: [a, aa, .a]}");
    assert_eq!(breaks(&matching(r"^(\w+)\1$"), "{maxLength: 2}").witness, json("aaaa"));
    for format in ["date-time", "email", "uri"] {
        assert_eq!(breaks(&formatted(format), "{maxLength: 254}").given, "may be 255 characters");
    }
    assert_eq!(unconfirmed("{type: string}", &formatted("decimal")).witness, json("''"));
}

#[test]
fn differing_patterns_are_undecided_without_a_witness_or_a_proof() {
    let Fit::Undecided(reason) = fit(&matching("^(?=x)[a-z]+$"), &matching("^(?!y)[a-z]+$")) else { panic!() };
    assert!(reason.contains("(?=x)") && reason.contains("(?!y)"), "{reason}");
    holds(&matching("^(?=x)[a-z]+$"), &matching("^(?=x)[a-z]+$"));
    holds(&matching(r"^\d{4}$"), &formatted("decimal"));
    assert_eq!(breaks(&matching("^[a-z]+$"), &matching("^(?!y)[a-z]+$")).witness, json("'y'"));
    breaks(&formatted("date"), &formatted("date-time"));
}

#[test]
fn a_real_mismatch_outranks_an_undecided_field() {
    let pair = |pattern: &str, n: &str| {
        format!("{{type: object, properties: {{code: {}, n: {{type: {n}}}}}}}", matching(pattern))
    };
    assert_eq!(breaks(&pair("^(?=x)x", "number"), &pair("^(?!y)", "integer")).witness, json("{n: 0.1}"));
}
