//! Large types are decided within the work limit, and explosive ones end at it. The limit counts steps, so
//! neither needs a clock. Tests run on threads with small stacks.

use ziac_core::types::{Fit, Kinds, Type, compile, ill_founded};
use ziac_syntax::Json;

use crate::support::{Project, breaks, fit, holds, json, parse, sentence, steps, unconfirmed};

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

/// Two of `holes + 1` pigeons share a hole: true, and exponential for any search by cases.
fn pigeons(holes: usize) -> (String, String) {
    let names = joined(holes + 1, |pigeon| format!("p{pigeon}"));
    let producer = format!(
        "{{type: object, required: [{names}], additionalProperties: {{enum: [{}]}}}}",
        joined(holes, |hole| hole.to_string())
    );
    let pairs = (0..=holes).flat_map(|one| (0..one).map(move |other| (one, other)));
    let share = |(one, other)| {
        joined(holes, |hole| format!("{{properties: {{p{one}: {{const: {hole}}}, p{other}: {{const: {hole}}}}}}}"))
    };
    (producer, format!("{{anyOf: [{}]}}", pairs.map(share).collect::<Vec<_>>().join(", ")))
}

#[test]
fn a_200_way_tagged_union_is_decided() {
    for more in ["", ", kids: {type: array, items: {$ref: '#'}}"] {
        holds(&tagged(200, "integer", more), &tagged(200, "number", more));
        assert_eq!(breaks(&tagged(200, "integer", more), &tagged(199, "number", more)).path, steps("tag"));
        let fraction = breaks(&tagged(200, "number", more), &tagged(200, "integer", more));
        assert_eq!(sentence(&fraction), "n may be 0.1; it takes a whole number");
    }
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
fn a_big_recursive_schema_is_decided() {
    let web = |last: &str| {
        let definition = |index| {
            let links = joined(5, |link| format!("f{link}: {{$ref: '#/$defs/D{}'}}", (index * 5 + link + 1) % 500));
            let number = if index == 499 { last } else { "integer" };
            format!("D{index}: {{type: object, required: [n], properties: {{n: {{type: {number}}}, {links}}}}}")
        };
        format!("{{$ref: '#/$defs/D0', $defs: {{{}}}}}", joined(500, definition))
    };
    holds(&web("integer"), &web("number"));
    assert_eq!(unconfirmed(&web("number"), &web("integer")).path.len(), 5);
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
        let [narrow, wide] = ["{type: integer}", "{type: number}"].map(|last| project.add(&chain(3000, link, last)));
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
fn explosive_edges_are_undecided_and_leave_the_others_their_share() {
    let (producer, consumer) = pigeons(3);
    holds(&producer, &consumer);
    let (producer, consumer) = pigeons(10);
    let mut project = Project::default();
    let (producer, consumer) = (project.add(&producer), project.add(&consumer));
    let types = project.types();
    for _ in 0..12 {
        let (one, other) = (Type::list_of(producer.clone(), None), Type::list_of(consumer.clone(), None));
        assert!(matches!(types.fits(&one, &other), Fit::Undecided(reason) if reason.contains("limit")));
    }
    assert!(matches!(types.fits(&Type::of(Kinds::NUMBER), &Type::count()), Fit::Breaks(_)));
}

#[test]
fn explosive_patterns_end_at_the_limit() {
    let constant = format!("{{const: {}!}}", "a".repeat(60));
    assert!(matches!(fit(&constant, "{pattern: '^(a+)+$'}"), Fit::Breaks(_)));
    assert!(matches!(fit(&constant, r"{pattern: '^(a+)+\1\1(?<=b)!$'}"), Fit::Undecided(_)));
    for pattern in ["^[ab]*a[ab]{40}$", "^((a{1000}){1000}){1000}$", &"a?".repeat(2000), &"a|".repeat(2000)] {
        let verdict = fit(&format!("{{type: string, pattern: '{pattern}'}}"), "{maxLength: 50}");
        assert!(matches!(verdict, Fit::Breaks(_) | Fit::Undecided(_)), "{pattern}");
    }
    let mut faults = Vec::new();
    compile(&parse(&format!("{{pattern: {}}}", Json::text("(".repeat(4000)))), &mut |_, _| None, &mut faults);
    assert!(faults[0].message.contains("limit"));
}
