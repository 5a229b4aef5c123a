//! Puts every sample into every field, and compares the published schema's verdict with the compiler's.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use ziac_core::fields::{BUILD, COMPANY, COMPANY_BUILD, LAYER, Shape};
use ziac_core::{COMPANY_FILE, Database, Db, MemoryDisk, SPEC_FILE, read};

/// Faults of a value that the grammar's comments give, or that need the disk or another field.
const BEYOND_A_SCHEMA: [&str; 4] = ["missing-artifact", "broken-reference", "unsupported-keyword", "other-major"];

fn samples() -> Vec<Value> {
    let samples = json!([
        null, true, 0, 1, 2, 1.5, 0.5, -1, [], ["a"], ["A"], [1], [{}], {}, {"a": "b"}, {"a": {"value": 1}}, "", " ", "a", "A",
        "a b", "a\nb", "1", "yes", "a-b_c", "a".repeat(65), "10m", "0s", "1h30m", "30m1h", "1.5h", "2.50 USD", "2.50 usd", "-1 USD",
        "2027-06-30", "27-6-30", "1.2.3", "1.2", "01.2.3", "1.0.0-rc.1", "pk", "PK", "eu", "unknown", "Europe/Oslo", "a.b[0]", "a..b",
        "a[\"x y\"]", "a[b].c", "a.", "page#part", "page#", "*/5 9-17 * jan mon", "* * * *", "5/2 * * * *", "env:A", "env:", "file:a",
        "vault:a", "sqlite:a", "secret:a", "console", "consoles", "https://a", "https://", "a.py:f", "a.py:1", "ssh-ed25519 AAAAC3",
        "ssh-ed25519", "off", "must", "Must", "read", "schedule"
    ]);
    samples.as_array().unwrap().clone()
}

/// The smallest value of a shape whose required fields are all there.
fn valid(shape: &'static Shape) -> Value {
    let whole = |fields: &'static [ziac_core::fields::Field]| -> Value {
        fields.iter().filter(|it| it.required && it.only.is_none()).map(|it| (it.name, valid(&it.shape))).collect()
    };
    match shape.core() {
        Shape::Object(fields) => whole(fields),
        Shape::Records(fields) => json!([whole(fields)]),
        Shape::Set(inner) | Shape::List(inner) => json!([valid(inner)]),
        Shape::Choice(choices) => json!(choices[0]),
        Shape::Prefixed(prefixes) => {
            json!(format!("{}{}", prefixes[0], if prefixes[0].ends_with([':', '/']) { "a" } else { "" }))
        }
        Shape::Count(..) | Shape::Fraction | Shape::Amount(_) => json!(1),
        Shape::Bool | Shape::Type => json!(true),
        Shape::Duration => json!("1h"),
        Shape::Money => json!("1 USD"),
        Shape::Date => json!("2027-01-01"),
        Shape::Version => json!("1.0.0"),
        Shape::Cron => json!("* * * * *"),
        Shape::TimeZone => json!("UTC"),
        Shape::Map(..) => json!({}),
        Shape::Location => json!("pk"),
        _ => json!("a"),
    }
}

/// Each value of `shape` that is valid but for one sample, with that sample's place.
fn variants(shape: &'static Shape, path: &str, out: &mut Vec<(String, Value)>) {
    let mut wrap = |inner: &'static Shape, step: &str, around: &dyn Fn(Value) -> Value| {
        let (mut found, path) = (Vec::new(), format!("{path}.{step}"));
        found.extend(samples().into_iter().map(|sample| (path.clone(), sample)));
        variants(inner, &path, &mut found);
        out.extend(found.into_iter().map(|(path, value)| (path, around(value))));
    };
    let with = |mut object: Value, name: &str, value| {
        object[name] = value;
        object
    };
    match shape.core() {
        Shape::Object(fields) => {
            fields.iter().for_each(|it| wrap(&it.shape, it.name, &|own| with(valid(shape), it.name, own)))
        }
        Shape::Records(fields) => fields
            .iter()
            .for_each(|it| wrap(&it.shape, it.name, &|own| json!([with(valid(shape)[0].take(), it.name, own)]))),
        Shape::Set(inner) | Shape::List(inner) => wrap(inner, "0", &|own| json!([own])),
        Shape::Map(key, inner) => wrap(inner, "*", &|own| json!({valid(key).as_str().unwrap(): own})),
        Shape::Either(_, inner) => variants(inner, path, out),
        _ => {}
    }
}

fn disagreements(
    (shape, schema): (&'static Shape, &str),
    name: &str,
    base: &Value,
    text: fn(&Value) -> String,
) -> Vec<String> {
    let published = std::fs::read(crate::path(&format!("grammar/{schema}.schema.json")));
    let validator = jsonschema::validator_for(&serde_json::from_slice(&published.unwrap()).unwrap()).unwrap();
    let (disk, path) = (Arc::new(MemoryDisk::default()), Path::new("/layer").join(name));
    ["/layer/a", "/layer/a.py"].into_iter().for_each(|file| disk.write(file, "{}"));
    if schema == "company-build" {
        disk.write(path.with_file_name(COMPANY_FILE), "");
    }
    let (mut db, mut all, mut found, mut verdicts) = (Database::new(disk.clone()), Vec::new(), Vec::new(), [0, 0]);
    variants(shape, "", &mut all);
    for (place, variant) in all {
        let (mut document, top) = (base.clone(), place.split('.').nth(1).unwrap());
        document[top] = variant[top].clone();
        disk.write(&path, text(&document));
        db.reload(&path);
        let faults = &read::document(&db, db.file(&path)).diagnostics;
        let is_valid = validator.is_valid(&document);
        verdicts[usize::from(is_valid)] += 1;
        let has_fault_of_shape = faults.iter().any(|it| !BEYOND_A_SCHEMA.contains(&it.rule.name));
        if (is_valid && has_fault_of_shape) || (!is_valid && faults.is_empty()) {
            found.push(format!(
                "{place} in {}: valid {is_valid}, {:?}",
                document[top],
                faults.first().map(|it| it.rule.name)
            ));
        }
    }
    assert!(verdicts.iter().all(|count| *count > 100), "{verdicts:?}");
    found
}

#[test]
fn the_spec_schema_agrees_with_the_compiler() {
    let base = json!({"af_spec": 1, "kind": "project", "name": "a", "owner": "a", "extends": "horizontal@1.0.0"});
    let found = disagreements((&LAYER, "spec"), SPEC_FILE, &base, |document| format!("---\n{document}\n---\n"));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_build_schema_agrees_with_the_compiler() {
    let found = disagreements((&BUILD, "build"), "a.build.yaml", &valid(&BUILD), Value::to_string);
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_schemas_of_a_company_agree_with_the_compiler() {
    let charter = |document: &Value| format!("---\n{document}\n---\n");
    let mut found = disagreements((&COMPANY, "company"), COMPANY_FILE, &valid(&COMPANY), charter);
    let base = valid(&COMPANY_BUILD);
    found.extend(disagreements((&COMPANY_BUILD, "company-build"), "a.build.yaml", &base, Value::to_string));
    assert!(found.is_empty(), "{}", found.join("\n"));
}
