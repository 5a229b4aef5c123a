//! Large types are decided within the work limit. It counts steps, so no test needs a clock.
//! Tests run on threads with small stacks.

use ziac_core::types::{Fit, compile, ill_founded};
use ziac_syntax::Json;

use crate::support::{Project, holds, json, parse, steps, unconfirmed};

fn joined(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

/// `count` definitions, in which `NEXT` points at the following one, and then `last`.
fn chain(count: usize, link: &str, last: &str) -> String {
    let definition =
        |index| format!("D{index}: {}", link.replace("NEXT", &format!("{{$ref: '#/$defs/D{}'}}", index + 1)));
    format!("{{$ref: '#/$defs/D0', $defs: {{{}, D{count}: {last}}}}}", joined(count, definition))
}

fn tagged(count: usize, number: &str, more: &str) -> String {
    let branch = |tag| {
        let fields = format!("a: {{type: string}}, n: {{type: {number}}}, tag: {{const: t{tag}}}{more}");
        format!("{{type: object, additionalProperties: false, required: [tag, n], properties: {{{fields}}}}}")
    };
    format!("{{oneOf: [{}]}}", joined(count, branch))
}

#[test]
fn a_200_way_tagged_union_is_narrowed() {
    let mut project = Project::default();
    let ty = project.add(&tagged(200, "integer", ""));
    let types = project.types();
    let tags = |ty| types.values(&types.select(ty, &steps("tag")).unwrap().ty).unwrap().unwrap();
    assert_eq!(tags(&ty).len(), 200);
    assert_eq!(tags(&types.narrow(&ty, &steps("tag"), &[json("t150")])), [json("t150")]);
}

#[test]
fn a_wide_object_is_decided() {
    let wide = |limit: usize| {
        let fields = joined(2000, |index| format!("f{index}: {{type: string, maxLength: {}}}", limit + index % 7));
        format!("{{type: object, required: [{}], properties: {{{fields}}}}}", joined(2000, |index| format!("f{index}")))
    };
    holds(&wide(10), &wide(11));
    assert_eq!(unconfirmed(&wide(11), &wide(10)).given, "may be 11 characters");
}

#[test]
fn a_huge_witness_is_shortened_and_never_built() {
    let doubling = "{type: object, required: [a, b], properties: {a: NEXT, b: NEXT}}";
    let cases = [
        ("{type: string}".to_owned(), "{maxLength: 4000000000000}", "may be 4,000,000,000,001 characters"),
        (
            "{type: string, pattern: '^x(ab)*y$'}".into(),
            "{maxLength: 4000000000000}",
            "may be 4,000,000,000,002 characters",
        ),
        ("{type: array}".into(), "{maxItems: 4000000000000}", "may have 4,000,000,000,001 elements"),
        (chain(80, doubling, "{}"), "{required: [c]}", "may be missing"),
    ];
    for (producer, consumer, given) in cases {
        let mismatch = unconfirmed(&producer, consumer);
        assert_eq!((mismatch.shortened, mismatch.given.as_str()), (true, given));
        assert!(mismatch.witness.to_string().len() < 1000);
    }
}

#[test]
fn long_chains_of_references_never_overflow_the_stack() {
    let links = [
        "NEXT",
        "{anyOf: [NEXT, {type: 'null'}]}",
        "{allOf: [NEXT, NEXT]}",
        "{oneOf: [NEXT, NEXT, NEXT]}",
        "{type: object, required: [a], properties: {a: NEXT}}",
        "{type: array, items: NEXT}",
    ];
    for link in links {
        let mut project = Project::default();
        let [narrow, wide] = ["{type: integer}", "{type: number}"].map(|last| project.add(&chain(1000, link, last)));
        assert_eq!(ill_founded(&project.definitions), []);
        let types = project.types();
        assert!(matches!(types.fits(&narrow, &wide), Fit::Holds | Fit::Undecided(_)), "{link}");
        assert!(link.contains("oneOf") || matches!(types.fits(&wide, &narrow), Fit::Breaks(_) | Fit::Undecided(_)));
        assert!(types.select(&wide, &steps("a.a")).is_some() && types.values(&wide).is_some(), "{link}");
        assert!(types.kinds(&wide).is_some() && types.elements(&wide).is_some(), "{link}");
    }
    holds(&chain(3000, "NEXT", "{type: integer}"), "{type: number}");
}

#[test]
fn a_pattern_past_its_limits_is_refused() {
    for (source, refused) in [
        ("(".repeat(64) + &")".repeat(64), false),
        ("(".repeat(65), true),
        ("a".repeat(4096), false),
        ("a".repeat(4097), true),
    ] {
        let mut faults = Vec::new();
        compile(&parse(&format!("{{pattern: {}}}", Json::text(source))), &mut |_, _| None, &mut faults);
        assert_eq!(faults.iter().any(|fault| fault.message.contains("limit")), refused);
    }
}

#[test]
fn a_project_pays_for_a_unicode_class_once() {
    let mut project = Project::default();
    let name = project.add(r"{type: string, pattern: '^\p{L}{1,5}$'}");
    let limits: Vec<_> = (5..60).map(|limit| project.add(&format!("{{maxLength: {limit}}}"))).collect();
    let types = project.types();
    assert!(limits.iter().all(|limit| types.fits(&name, limit) == Fit::Holds));
}
