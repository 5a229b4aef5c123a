//! What `compile` says about the slips that people make, and the JSON form of a schema.

use ziac_core::types::{Fit, Reference, SchemaFault, SchemaFaultKind, Type, compile, ill_founded, to_json};

use crate::support::{Project, json, parse, steps};

fn compiled(source: &str) -> (Type, Vec<SchemaFault>) {
    let mut faults = Vec::new();
    (compile(&parse(source), &mut |text, _| Some(Reference(text.into())), &mut faults), faults)
}

#[test]
fn a_near_miss_is_read_as_its_safe_fix() {
    let cases = [
        ("{type: String}", "{type: string}"),
        ("{\"type\": \"Integer\"}", "{\"type\": \"integer\"}"),
        ("{type: [string, null]}", "{type: [string, \"null\"]}"),
        ("{max_length: 3}", "{maxLength: 3}"),
        ("{\"additionalproperties\": false}", "{\"additionalProperties\": false}"),
        ("{uniqueItems: yes}", "{uniqueItems: true}"),
        ("{additionalProperties: no}", "{additionalProperties: false}"),
        ("{required: [200]}", "{required: [\"200\"]}"),
        ("{maximum: '5'}", "{maximum: 5}"),
        ("{enum: [+1]}", "{enum: [\"+1\"]}"),
        ("{const: 007}", "{const: \"007\"}"),
    ];
    for (source, fixed) in cases {
        let (ty, faults) = compiled(source);
        let [SchemaFault { span, fix: Some((text, true)), .. }] = &faults[..] else { panic!("{source}: {faults:?}") };
        let mut edited = source.to_owned();
        edited.replace_range(span.range(), text);
        assert_eq!(edited, fixed);
        assert_eq!(compiled(fixed), (ty, Vec::new()), "{source}");
    }
}

#[test]
fn each_slip_gets_one_fault_at_its_token_with_the_action_that_clears_it() {
    let cases = [
        ("{type: strng}", "strng", "write `string`"),
        ("{type: int}", "int", "write `integer`"),
        ("{type: date}", "date", "`format: date`"),
        ("{type: []}", "[]", "write one of"),
        ("{maxLenght: 3}", "maxLenght", "write `maxLength`"),
        ("{maxLength: 3, max_length: 4}", "max_length", "write `maxLength`"),
        ("{type: string, nullable: true}", "nullable", "add \"null\" to `type`"),
        ("{not: {type: string}}", "not", "say which values are allowed"),
        ("{type: object, name: {type: string}}", "name", "move it under `properties`"),
        ("{ge: 1}", "ge", "write `minimum`"),
        ("{colour: red}", "colour", "`x-colour`"),
        ("{properties: {a: {required: true}}}", "true", "add this field's name to `required"),
        ("{properties: {a: string}}", "string", "{\"type\": \"string\"}"),
        ("{properties: [a]}", "[a]", "{id: {type: string}}"),
        ("{required: a}", "a", "in brackets"),
        ("{minimum: 0, exclusiveMinimum: true}", "true", "move the number here from `minimum`"),
        ("{items: [{type: string}]}", "items", "write `prefixItems`"),
        ("{enum: a}", "a", "in brackets"),
        ("{anyOf: []}", "[]", "list the types"),
        ("{minLength: -1}", "-1", "whole number"),
        ("{maximum: .inf}", ".inf", "plain number"),
        ("{multipleOf: 0}", "0", "such as `5`"),
        ("{pattern: '(a'}", "'(a'", "JavaScript"),
        (r"{pattern: 'a\-b'}", r"'a\-b'", r"remove each `\`"),
        (r"{pattern: '\p{Letters}'}", r"'\p{Letters}'", "`"),
        (r"{pattern: '[\p{L}-z]'}", r"'[\p{L}-z]'", "`"),
        ("{pattern: '(?ii:a)'}", "'(?ii:a)'", "JavaScript"),
        ("{pattern: '(?P<a>b)'}", "'(?P<a>b)'", "(?<name>"),
        ("{$defs: {A: {type: lst}}}", "lst", "write one of"),
    ];
    for (source, token, action) in cases {
        let faults = compiled(source).1;
        let [fault] = &faults[..] else { panic!("{source}: {faults:?}") };
        assert_eq!(fault.span.of(source), token);
        assert!(fault.action.contains(action), "{source}: {fault:?}");
        assert!(!matches!(fault.fix, Some((_, true))), "{source}");
    }
    assert!(compiled("$ref: #/$defs/A\n").1[0].action.contains("starts a comment"));
}

#[test]
fn any_keyword_outside_the_subset_is_named() {
    for keyword in ["if", "contains", "patternProperties", "dependentRequired", "unevaluatedProperties", "$anchor"] {
        let faults = compiled(&format!("{{{keyword}: {{}}}}")).1;
        assert_eq!((faults[0].kind, &faults[0].fix), (SchemaFaultKind::UnsupportedKeyword, &None));
        assert!(faults[0].message.contains(&format!("`{keyword}`")));
    }
}

#[test]
fn a_faulty_part_leaves_the_rest_usable() {
    let (ty, faults) = compiled("{type: object, required: [a, b], properties: {a: {type: strng}, b: {type: string}}}");
    let project = Project::default();
    assert_eq!(faults.len(), 1);
    assert_eq!(project.types().select(&ty, &steps("a")), None);
    let sound = project.types().select(&ty, &steps("b")).unwrap().ty;
    assert!(matches!(project.types().fits(&sound, &Type::count()), Fit::Breaks(_)));
}

#[test]
fn the_canonical_form_ignores_spelling_and_keeps_meaning() {
    let form = |source, canonical| to_json(&parse(source), canonical, &mut |text| format!("to {text}")).unwrap();
    let source = "{$schema: s, $comment: c, title: 1.10, type: [object], required: [b, a], properties: {
        $comment: {enum: [2, 1.0]}, $ref: {const: {$ref: x, enum: [2, 1]}},
        pair: {prefixItems: [true, false], oneOf: [{$ref: b}, {$ref: a}, {$ref: a}]}}}";
    let canonical = "{title: '1.10', type: object, required: [a, b], properties: {
        $comment: {enum: [1, 2]}, $ref: {const: {$ref: x, enum: [2, 1]}},
        pair: {prefixItems: [true, false], oneOf: [{$ref: to a}, {$ref: to a}, {$ref: to b}]}}}";
    assert_eq!(form(source, true), json(canonical));
    assert_eq!(
        form("{$comment: c, required: [b, a], $ref: a}", false),
        json("{$comment: c, required: [b, a], $ref: to a}")
    );
}

#[test]
fn a_definition_made_of_itself_is_ill_founded() {
    let mut project = Project::default();
    project.add(
        "{$defs: {A: {anyOf: [{type: string}, {$ref: '#/$defs/B'}]}, B: {allOf: [{$ref: '#/$defs/A'}]},
          Own: {$ref: '#/$defs/Own'}, User: {$ref: '#/$defs/A'}, Tree: {items: {$ref: '#/$defs/Tree'}}}}",
    );
    let expected = ["A", "B", "Own"].map(|name| Reference(format!("1#/$defs/{name}").into()));
    assert_eq!(ill_founded(&project.definitions), expected);
}
