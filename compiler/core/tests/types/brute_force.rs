//! Random schemas, judged by trying every value of a small domain with the jsonschema crate.

use ziac_core::types::{Fit, Kinds, Mismatch, Type};
use ziac_syntax::Json;
use ziac_syntax::selector::Step;

use crate::support::{Dice, Project, json, oracle};

const ROUNDS: u64 = 150;
const SCALARS: [&str; 13] = ["null", "true", "false", "0", "1", "2", "-1", "0.5", "3", "''", "a", "b", "ab"];

fn domain() -> Vec<Json> {
    let small = ["null", "0", "1", "0.5", "''", "a", "[]", "{}", "[0]", "{a: 0}"];
    let mut values: Vec<_> = SCALARS.iter().chain(&["1.5", "4", "abc", "[]", "{}"]).map(|it| it.to_string()).collect();
    for one in small.iter().chain(&["true", "2", "b", "[[]]", "{a: {}}"]) {
        values.extend(["[_]", "{a: _}", "{b: _}", "{c: _}", "{cc: _}"].map(|form| form.replace('_', one)));
    }
    for (one, other) in small.iter().flat_map(|one| small.iter().map(move |other| (one, other))) {
        let forms = ["[_, ~]", "[_, _, ~]", "{a: _, b: ~}", "{a: _, c: ~}", "{a: _, b: _, c: ~}"];
        values.extend(forms.map(|form| form.replace('_', one).replace('~', other)));
    }
    values.iter().map(|value| json(value)).collect()
}

/// `guarded`: a list or an object lies between here and the root, so a reference to the root is well founded.
fn schema(dice: &mut Dice, depth: usize, guarded: bool) -> String {
    let mut keywords = Vec::new();
    let mut sometimes = |dice: &mut Dice, sides, keyword: &str, value: &mut dyn FnMut(&mut Dice) -> String| {
        keywords.extend(dice.one_in(sides).then(|| format!("{keyword}: {}", value(dice))));
    };
    let among = |choices: &'static [&str]| move |dice: &mut Dice| dice.pick(choices).to_owned();
    let inner = &mut |dice: &mut Dice| schema(dice, depth - 1, true);
    let list = |dice: &mut Dice, item: &mut dyn FnMut(&mut Dice) -> String| {
        format!("[{}]", (0..1 + dice.below(3)).map(|_| item(dice)).collect::<Vec<_>>().join(", "))
    };
    let count = &mut among(&["0", "1", "2", "3"]);
    let ty = match dice.below(if depth == 0 { 5 } else { 12 }) {
        0 if guarded && dice.one_in(2) => return "{$ref: '#'}".into(),
        0 => return dice.pick(&["true", "{}", "false", "{type: boolean}", "{type: [string, 'null']}"]).into(),
        1 => {
            let value = &mut |dice: &mut Dice| match dice.one_in(5) {
                true => dice.pick(&["[]", "[0]", "{}", "{a: 0}", "[0, 1]"]).to_owned(),
                false => dice.pick(&SCALARS).to_owned(),
            };
            return format!("{{enum: {}}}", list(dice, value));
        }
        2 | 3 => {
            for bound in ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"] {
                sometimes(dice, 4, bound, &mut among(&["-1", "0", "0.5", "1", "2"]));
            }
            sometimes(dice, 4, "multipleOf", &mut among(&["0.5", "1", "1.5", "2"]));
            dice.pick(&["integer", "number"])
        }
        4 => {
            sometimes(dice, 3, "minLength", count);
            sometimes(dice, 3, "maxLength", count);
            sometimes(dice, 4, "pattern", &mut among(&["'^a'", "'b$'", "'^[ab]?$'"]));
            "string"
        }
        5 | 6 => {
            sometimes(dice, 2, "items", inner);
            sometimes(dice, 3, "prefixItems", &mut |dice| list(dice, inner));
            sometimes(dice, 3, "minItems", count);
            sometimes(dice, 3, "maxItems", count);
            sometimes(dice, 3, "uniqueItems", &mut among(&["true"]));
            "array"
        }
        7..=9 => {
            sometimes(dice, 1, "properties", &mut |dice| match dice.below(3) {
                0 => format!("{{a: {}, b: {}}}", inner(dice), inner(dice)),
                _ => format!("{{{}: {}}}", dice.pick(&["a", "b"]), inner(dice)),
            });
            sometimes(dice, 2, "required", &mut among(&["[a]", "[b]", "[a, b]", "[c]"]));
            sometimes(dice, 2, "additionalProperties", &mut |dice| {
                if dice.one_in(2) { "false".into() } else { inner(dice) }
            });
            sometimes(
                dice,
                6,
                "propertyNames",
                &mut among(&["{enum: [a, c]}", "{maxLength: 1}", "{pattern: '^[ab]'}"]),
            );
            sometimes(dice, 5, "minProperties", count);
            sometimes(dice, 5, "maxProperties", count);
            "object"
        }
        _ => "",
    };
    let combinator = dice.pick(&["anyOf", "oneOf", "allOf"]);
    if depth > 0 {
        let branch = &mut |dice: &mut Dice| schema(dice, depth - 1, guarded);
        sometimes(dice, if ty.is_empty() { 1 } else { 8 }, combinator, &mut |dice| list(dice, branch));
    }
    keywords.extend((!ty.is_empty() && !dice.one_in(6)).then(|| format!("type: {ty}")));
    format!("{{{}}}", keywords.join(", "))
}

/// Unrelated schemas nearly always differ in their kinds, so most consumers are the producer with a small change.
fn changed(dice: &mut Dice, producer: &str) -> String {
    let changes = [
        ("0", "1"),
        ("1", "2"),
        ("2", "3"),
        ("3", "2"),
        ("number", "integer"),
        ("integer", "number"),
        ("anyOf", "oneOf"),
        ("oneOf", "anyOf"),
        ("false", "true"),
        ("true", "false"),
        ("[a]", "[b]"),
    ];
    let mut candidates = (0..6).map(|_| dice.pick(&changes)).map(|(old, new)| producer.replacen(old, new, 1));
    let near = candidates.find(|it| it != producer && jsonschema::meta::is_valid(&(&json(it)).into()));
    let near = near.unwrap_or_else(|| producer.to_owned());
    match dice.below(4) {
        0 => schema(dice, 2, false),
        1 => format!("{{anyOf: [{near}, {}]}}", schema(dice, 2, false)),
        _ => near,
    }
}

fn weight(value: &Json) -> usize {
    1 + match value {
        Json::Text(text) => text.chars().count(),
        Json::List(elements) => elements.iter().map(weight).sum(),
        Json::Object(members) => members.values().map(weight).sum(),
        _ => 0,
    }
}

fn assert_explained(found: &Mismatch, case: &str) {
    assert_ne!(found.taken, "does not take that", "{case}");
    assert_eq!(follow(&found.witness, &found.path).is_none(), found.given == "may be missing", "{case}");
    // Keywords are in camel case, or are one of these.
    let plain = ["type", "properties", "required", "items", "enum", "const", "minimum", "maximum", "pattern", "format"];
    let sentence = format!("{} {}", found.given, found.taken);
    for word in sentence.split('`').step_by(2).flat_map(|unquoted| unquoted.split([' ', ','])) {
        assert!(!plain.contains(&word) && !word.contains(char::is_uppercase), "{case}: {sentence}");
    }
}

#[test]
fn fits_agrees_with_brute_force_and_every_witness_is_real_and_smallest() {
    let (domain, mut held, mut broken) = (domain(), 0, 0);
    for seed in 0..4 * ROUNDS {
        let dice = &mut Dice(seed);
        let producer = schema(dice, 2 + seed as usize % 2, false);
        let consumer = changed(dice, &producer);
        let case = format!("seed {seed}: {producer} into {consumer}");
        let (gives, takes) = (oracle(&json(&producer)), oracle(&json(&consumer)));
        let smallest = domain.iter().filter(|value| gives(value) && !takes(value)).min_by_key(|value| weight(value));
        match crate::support::fit(&producer, &consumer) {
            Fit::Holds => {
                assert_eq!(smallest, None, "{case}");
                held += 1;
            }
            Fit::Breaks(found) => {
                assert!(gives(&found.witness) && !takes(&found.witness), "{case}: {}", found.witness);
                let least = smallest.map_or(usize::MAX, weight);
                assert!(weight(&found.witness) <= least, "{case}: {} over {smallest:?}", found.witness);
                assert_explained(&found, &case);
                broken += 1;
            }
            other => panic!("{case}: {other:?}"),
        }
    }
    assert!(held > ROUNDS && broken > ROUNDS, "{held} held and {broken} broke");
}

#[test]
fn accepts_kinds_values_and_emptiness_agree_with_the_jsonschema_crate() {
    let domain = domain();
    for seed in 0..ROUNDS {
        let source = schema(&mut Dice(!seed), 2, false);
        let mut project = Project::default();
        let (ty, valid) = (project.add(&source), oracle(&json(&source)));
        let types = project.types();
        let (kinds, values) = (types.kinds(&ty).unwrap(), types.values(&ty).unwrap());
        assert_eq!(types.is_empty(&ty), Some(kinds == Kinds::NONE), "{source}");
        for value in &domain {
            assert_eq!(types.accepts(&ty, value), Some(valid(value)), "{source}: {value}");
            assert!(!valid(value) || kinds.contains(Kinds::of(value)), "{source}: {value}");
            assert!(values.as_ref().is_none_or(|values| values.contains(value) == valid(value)), "{source}: {value}");
        }
    }
}

fn follow<'value>(value: &'value Json, steps: &[Step]) -> Option<&'value Json> {
    steps.iter().try_fold(value, |value, step| match (value, step) {
        (Json::Object(members), Step::Field(name)) => members.get(name),
        (Json::List(elements), Step::Index(index)) => elements.get(*index),
        _ => None,
    })
}

#[test]
fn select_elements_and_narrow_lose_no_value() {
    let (domain, mut found) = (domain(), 0);
    let choices = [Step::Field("a".into()), Step::Field("b".into()), Step::Index(0), Step::Index(1)];
    for seed in 0..2 * ROUNDS {
        let dice = &mut Dice(seed << 20);
        let source = schema(dice, 2, false);
        let path: Vec<_> = (0..1 + dice.below(5) / 4).map(|_| dice.pick(&choices)).collect();
        let case = format!("{source} at {path:?}");
        let mut project = Project::default();
        let (ty, valid) = (project.add(&source), oracle(&json(&source)));
        let types = project.types();
        let tested = [json("0"), json("a")];
        let (selected, elements) = (types.select(&ty, &path).unwrap(), types.elements(&ty).unwrap());
        let narrowed = types.narrow(&ty, &path, &tested);
        let accepts = |ty: &Type, value| types.accepts(ty, value).unwrap();
        for value in domain.iter().filter(|value| valid(value)) {
            let part = follow(value, &path);
            assert!(part.map_or(!selected.always, |part| accepts(&selected.ty, part)), "{case}: {value}");
            assert_eq!(accepts(&narrowed, value), part.is_some_and(|part| tested.contains(part)), "{case}: {value}");
            if let Json::List(list) = value {
                assert!(list.iter().all(|element| accepts(&elements, element)), "{case}: {value}");
            }
            found += usize::from(part.is_some());
        }
        let again = types.select(&narrowed, &path).unwrap();
        assert!(again.always, "{case}");
        assert_eq!(types.fits(&again.ty, &Type::one_of_values(tested.to_vec())), Fit::Holds, "{case}");
    }
    assert!(found > 20 * ROUNDS as usize, "{found}");
}
