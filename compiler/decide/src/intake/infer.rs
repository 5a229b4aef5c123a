//! The plainest type that all the samples have. It guesses no bound and no list of values.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use ziac_syntax::quantity::{is_date, parse_decimal};

pub fn schema(samples: &[&Value]) -> Value {
    let objects: Vec<_> = samples.iter().filter_map(|sample| sample.as_object()).collect();
    let lists: Vec<_> = samples.iter().filter_map(|sample| sample.as_array()).collect();
    let texts: Vec<_> = samples.iter().filter_map(|sample| sample.as_str()).collect();
    let any =
        |is_kind: fn(&Value) -> bool, name: &str| samples.iter().any(|it| is_kind(it)).then(|| json!({"type": name}));
    let kinds = [
        (!objects.is_empty()).then(|| object(&objects)),
        (!lists.is_empty())
            .then(|| json!({"type": "array", "items": schema(&Vec::from_iter(lists.iter().copied().flatten()))})),
        (!texts.is_empty()).then(|| text(&texts)),
        // An amount that happens to be whole is no integer.
        any(Value::is_number, "number"),
        any(Value::is_boolean, "boolean"),
    ];
    let mut kinds: Vec<Value> = kinds.into_iter().flatten().collect();
    if kinds.is_empty() {
        return json!({});
    }
    kinds.extend(any(Value::is_null, "null"));
    if let [only] = &kinds[..] { only.clone() } else { json!({"anyOf": kinds}) }
}

fn object(samples: &[&Map<String, Value>]) -> Value {
    let mut seen = BTreeSet::new();
    let names: Vec<&String> =
        samples.iter().flat_map(|sample| sample.keys()).filter(|name| seen.insert(*name)).collect();
    let field =
        |name: &&String| ((*name).clone(), schema(&Vec::from_iter(samples.iter().filter_map(|it| it.get(*name)))));
    let required: Vec<_> =
        names.iter().filter(|name| samples.iter().all(|sample| sample.contains_key(**name))).collect();
    json!({"type": "object", "additionalProperties": false, "required": required, "properties": Map::from_iter(names.iter().map(field))})
}

fn text(samples: &[&str]) -> Value {
    // Digits alone may be a code or a phone number.
    let is_decimal = samples.iter().all(|it| parse_decimal(it).is_some()) && samples.iter().any(|it| it.contains('.'));
    match () {
        () if samples.iter().all(|it| is_date(it)) => json!({"type": "string", "format": "date"}),
        () if is_decimal => json!({"type": "string", "format": "decimal"}),
        () => json!({"type": "string"}),
    }
}
