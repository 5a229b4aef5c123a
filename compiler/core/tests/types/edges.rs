//! What each part of the subset means on an edge, and how a mismatch reads.

use ziac_core::types::{Definitions, Fit, Kinds, Reference, Type, Types};

use crate::support::{Project, breaks, holds, json, sentence, unconfirmed};

fn closed(fields: &str, required: &str) -> String {
    format!("{{type: object, additionalProperties: false, properties: {{{fields}}}, required: [{required}]}}")
}

#[test]
fn a_mismatch_reads_as_a_sentence() {
    let text = |limit| closed(&format!("text: {{type: string, maxLength: {limit}}}"), "text");
    let tagged = |tags: &[&str], code| {
        let branch = |tag: &&str| closed(&format!("code: {{type: {code}}}, kind: {{const: {tag}}}"), "kind, code");
        format!("{{oneOf: [{}]}}", tags.iter().map(branch).collect::<Vec<_>>().join(", "))
    };
    let cases: [(&str, &str, &str); 24] = [
        (&text(6000), &text(5000), "text may be 5,001 characters; it takes 5,000 at most"),
        (&closed("a: {}", ""), "{required: [a]}", "a may be missing; it needs it"),
        ("{type: object}", &closed("", ""), "other may be present; it has no such field"),
        ("{type: [string, 'null']}", "{type: string}", "may be null; it takes text"),
        ("{const: done}", "{enum: [paid, refuse]}", "may be `\"done\"`; it takes `paid` or `refuse`"),
        ("{const: 1}", "{enum: ['1', 'true']}", "may be 1; it takes `\"1\"` or `\"true\"`"),
        ("{type: integer}", "{anyOf: [{type: string}, {type: 'null'}]}", "may be a number; it takes text or null"),
        ("{type: number}", "{type: integer}", "may be 0.1; it takes a whole number"),
        ("{type: integer}", "{maximum: 1200}", "may be 1,201; it takes 1,200 at most"),
        ("{type: number, minimum: 0}", "{exclusiveMinimum: 0}", "may be 0; it takes more than 0"),
        ("{type: integer}", "{multipleOf: 5}", "may be 1; it takes only multiples of 5"),
        ("{type: string}", "{minLength: 1}", "may be empty; it needs at least 1 character"),
        ("{type: string}", "{pattern: '^k-'}", "may be empty text; it takes text that matches `^k-`"),
        ("{type: string}", "{format: email}", "may be empty text; it takes an email address"),
        ("{type: array}", "{maxItems: 2}", "may have 3 elements; it takes 2 at most"),
        ("{type: array}", "{prefixItems: [{}], items: false}", "may have 2 elements; it takes 1 at most"),
        ("{type: array}", "{uniqueItems: true}", "may have the same element twice; it takes each element only once"),
        ("{type: array, items: {type: number}}", "{items: {type: string}}", "[0] may be a number; it takes text"),
        ("{type: object}", "{maxProperties: 1}", "may have 2 fields; it takes 1 at most"),
        ("{type: object}", "{propertyNames: {maxLength: 2}}", "other may be present; it takes no field with that name"),
        (
            &tagged(&["a", "b", "c"], "string"),
            &tagged(&["a", "b"], "string"),
            "kind may be `\"c\"`; it takes `a` or `b`",
        ),
        (&tagged(&["b"], "string"), &tagged(&["a", "b"], "integer"), "code may be text; it takes a whole number"),
        (
            "{type: string}",
            "{anyOf: [{type: 'null'}, {type: string, maxLength: 2}]}",
            "may be 3 characters; it takes 2 at most",
        ),
        (
            "{type: integer}",
            "{oneOf: [{minimum: 0}, {maximum: 0}]}",
            "may be 0, which fits more than one of the choices; it takes a value that fits exactly one",
        ),
    ];
    for (producer, consumer, expected) in cases {
        assert_eq!(sentence(&breaks(producer, consumer)), expected);
    }
}

#[test]
fn a_producer_may_fit_a_union_only_by_cases() {
    holds("{type: integer}", "{anyOf: [{maximum: 0}, {minimum: 1}]}");
    holds("{type: boolean}", "{oneOf: [{const: true}, {const: false}]}");
    let split = "{anyOf: [{properties: {v: {type: string}}}, {properties: {v: {type: 'null'}}}]}";
    holds(&closed("v: {type: [string, 'null']}", "v"), split);
    let lists = "{anyOf: [{items: {type: string}}, {items: {type: 'null'}}]}";
    holds("{type: array, maxItems: 1, items: {type: [string, 'null']}}", lists);
    assert_eq!(breaks("{type: array, items: {type: [string, 'null']}}", lists).witness, json("[null, '']"));
}

#[test]
fn numbers_are_exact() {
    holds("{type: number, multipleOf: 0.3}", "{multipleOf: 0.1}");
    holds("{type: integer, multipleOf: 0.4}", "{multipleOf: 2}");
    holds("{type: integer, exclusiveMinimum: 0.5, exclusiveMaximum: 3}", "{enum: [1.0, 2]}");
    holds("{type: number, minimum: 2, maximum: 2.0}", "{type: integer}");
    let witness = |producer, consumer| unconfirmed(producer, consumer).witness.to_string();
    assert_eq!(
        witness("{type: integer, maximum: 9007199254740993}", "{maximum: 9007199254740992}"),
        "9007199254740993"
    );
    assert_eq!(witness("{type: number, maximum: 0.30000000000000001}", "{maximum: 0.3}"), "0.30000000000000001");
    assert_eq!(witness("{type: number, exclusiveMinimum: -0.01, exclusiveMaximum: 0}", "false"), "-0.001");
    assert_eq!(witness("{type: integer, minimum: 1e900}", "{multipleOf: 2}").len(), 901);
}

#[test]
fn lengths_count_characters() {
    holds("{const: 'é😀'}", "{maxLength: 2}");
    assert_eq!(breaks("{const: 'é😀'}", "{minLength: 3}").given, "may be 2 characters");
}

#[test]
fn unique_elements_run_out() {
    holds("{type: array, uniqueItems: true, items: {type: boolean}}", "{maxItems: 2}");
    holds("{type: array, uniqueItems: true, items: {type: integer, minimum: 1, maximum: 40}}", "{maxItems: 40}");
    holds("{type: array, prefixItems: [{type: string}, {type: integer}], items: false}", "{uniqueItems: true}");
    let flags = closed("a: {type: boolean}, b: {type: boolean}", "a");
    holds(&format!("{{type: array, uniqueItems: true, items: {flags}}}"), "{maxItems: 6}");
    breaks(&format!("{{type: array, uniqueItems: true, items: {flags}}}"), "{maxItems: 5}");
    for element in ["{type: string}", "{type: string, format: uuid}", "{}", &closed("n: {type: integer}", "n")] {
        let mismatch = breaks(&format!("{{type: array, uniqueItems: true, items: {element}}}"), "{maxItems: 1000}");
        assert_eq!(mismatch.given, "may have 1,001 elements");
    }
}

#[test]
fn field_names_run_out() {
    holds("{type: object, propertyNames: {enum: [a, b]}, minProperties: 2}", "{required: [a, b]}");
    holds("{type: object, propertyNames: {pattern: '^[ab]$'}}", &closed("a: {}, b: {}", ""));
    holds("{type: object, required: [a], maxProperties: 1}", &closed("a: {}", "a"));
    assert_eq!(breaks("{type: object}", "{maxProperties: 500}").given, "may have 501 fields");
}

#[test]
fn recursive_types_are_compared_at_every_depth() {
    let tree = |number| closed(&format!("n: {{type: {number}}}, kids: {{type: array, items: {{$ref: '#'}}}}"), "n");
    holds(&tree("integer"), &tree("number"));
    let shallow = "{properties: {kids: {items: {properties: {kids: {maxItems: 0}}}}}}";
    assert_eq!(breaks(&tree("integer"), shallow).witness, json("{n: 0, kids: [{n: 0, kids: [{n: 0}]}]}"));
    // No finite value has a field that must hold another like itself.
    holds(&closed("next: {$ref: '#'}", "next"), "false");
}

#[test]
fn annotations_and_other_formats_change_nothing_and_a_default_is_never_applied() {
    let notes = "$schema: s, $id: i, $comment: c, title: 2024, description: d, default: 1, examples: [1], \
                 deprecated: true, readOnly: true, writeOnly: false, discriminator: {propertyName: kind}, \
                 contentEncoding: base64, contentMediaType: image/png, x-note: {not: 1}, definitions: {}, format: ipv4";
    holds("true", &format!("{{{notes}}}"));
    assert_eq!(breaks(&closed("a: {default: 1}", ""), "{required: [a]}").witness, json("{}"));
}

#[test]
fn a_reference_keeps_the_keywords_beside_it() {
    let short = "{$ref: '#/$defs/Text', maxLength: 3, $defs: {Text: {type: string}}}";
    holds(short, "{type: string, maxLength: 3}");
    breaks("{type: string}", short);
}

#[test]
fn a_title_names_the_type_through_a_reference() {
    let mut project = Project::default();
    let ty = project.add("{$ref: '#/$defs/A', $defs: {A: {title: Answer, type: object}}}");
    assert_eq!(project.types().title(&ty).as_deref(), Some("Answer"));
    assert_eq!(project.types().title(&Type::any()), None);
}

#[test]
fn whatever_meets_a_reported_fault_is_unjudged() {
    let definitions = Definitions::default();
    let (types, text) = (Types::new(&definitions), Type::of(Kinds::TEXT));
    let source = ziac_syntax::parse_yaml("{$ref: gone}").root;
    let dangling = ziac_core::types::compile(&source, &mut |to, _| Some(Reference(to.into())), &mut Vec::new());
    for faulty in [Type::broken(), dangling] {
        let holding = |ty: &Type| Type::closed_object(vec![("a".into(), ty.clone(), true)]);
        assert_eq!(types.fits(&faulty, &text), Fit::Unjudged);
        assert_eq!(types.fits(&holding(&text), &holding(&faulty)), Fit::Unjudged);
        assert_eq!(types.select(&faulty, &crate::support::steps("a")), None);
        assert_eq!((types.kinds(&faulty), types.values(&faulty), types.is_empty(&faulty)), (None, None, None));
    }
}
