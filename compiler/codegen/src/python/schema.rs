//! Questions about a JSON Schema of the spec's subset. Knows nothing of Python.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

pub type Keywords = Map<String, Value>;

const ASSERTIONS: &str = "$ref type properties required additionalProperties propertyNames items prefixItems enum \
    const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems \
    uniqueItems minProperties maxProperties pattern anyOf oneOf allOf";
const ASSERTED_FORMATS: [&str; 6] = ["date", "date-time", "email", "uri", "uuid", "decimal"];

/// The keywords that can make a value invalid, sorted, so that their order in the spec changes nothing.
pub fn assertions(schema: &Value) -> Keywords {
    let asserts = |keyword: &str, value: &Value| match keyword {
        "format" => ASSERTED_FORMATS.iter().any(|format| value == format),
        "uniqueItems" => value == true,
        _ => ASSERTIONS.split(' ').any(|assertion| assertion == keyword),
    };
    let mut keywords = schema.as_object().cloned().unwrap_or_default();
    keywords.retain(|keyword, value| asserts(keyword, value));
    keywords.sort_keys();
    keywords
}

pub fn description(schema: &Value) -> Option<String> {
    schema["description"].as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

/// The name in a `#/$defs/NAME` reference.
pub fn referenced(reference: &Value) -> Option<&str> {
    reference.as_str()?.strip_prefix("#/$defs/")
}

/// The texts of `"a"` or `["a", "b"]`.
pub fn texts(value: &Value) -> Vec<&str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

/// Every schema that `schema` requires a value to meet, through `$ref` and `allOf`, itself first.
pub fn conjuncts<'a>(schema: &'a Value, defs: &'a Keywords) -> Vec<&'a Value> {
    let (mut found, mut followed) = (vec![schema], BTreeSet::new());
    let mut next = 0;
    while let Some(&part) = found.get(next) {
        found.extend(referenced(&part["$ref"]).filter(|name| followed.insert(*name)).and_then(|name| defs.get(name)));
        found.extend(part["allOf"].as_array().into_iter().flatten());
        next += 1;
    }
    found
}

/// One object schema with the properties of all `parts`. It accepts at least what they all accept.
pub fn merged_object(parts: &[&Value]) -> Option<Value> {
    parts.iter().find(|part| part["type"] == "object")?;
    let mut properties = Keywords::new();
    for (name, schema) in parts.iter().filter_map(|part| part["properties"].as_object()).flatten() {
        properties.entry(name).or_insert_with(|| schema.clone());
    }
    let required: BTreeSet<_> = parts.iter().flat_map(|part| texts(&part["required"])).collect();
    (!properties.is_empty()).then(|| json!({"type": "object", "properties": properties, "required": required}))
}

/// Whether no value can meet two of the options, because their types or their tags differ.
pub fn are_exclusive(options: &[Value], defs: &Keywords) -> bool {
    let options: Vec<_> = options.iter().map(|option| conjuncts(option, defs)).collect();
    let differ = |mark: &dyn Fn(&Value) -> Option<String>| {
        let marks: BTreeSet<_> = options.iter().filter_map(|parts| parts.iter().find_map(|part| mark(part))).collect();
        marks.len() == options.len()
    };
    let tagged_by = |property: &str| {
        differ(&|part| {
            let is_required = part["type"] == "object" && texts(&part["required"]).contains(&property);
            part["properties"][property]["const"].as_str().filter(|_| is_required).map(str::to_owned)
        })
    };
    differ(&|part| part["type"].as_str().map(|kind| kind.replace("integer", "number")))
        || options.iter().take(1).flatten().flat_map(|part| texts(&part["required"])).any(tagged_by)
}

pub fn allows_null(schema: &Value, defs: &Keywords, depth: usize) -> bool {
    /// Only a union that holds itself, with no value in between, goes deeper.
    const DEEPEST: usize = 16;
    let allowing = |options: &Value| {
        options.as_array().map(|options| options.iter().filter(|option| allows_null(option, defs, depth + 1)).count())
    };
    depth < DEEPEST
        && conjuncts(schema, defs).into_iter().all(|part| {
            part != false
                && part.get("type").is_none_or(|kinds| texts(kinds).contains(&"null"))
                && part.get("const").is_none_or(Value::is_null)
                && part["enum"].as_array().is_none_or(|values| values.contains(&Value::Null))
                && allowing(&part["anyOf"]).is_none_or(|count| count > 0)
                && allowing(&part["oneOf"]).is_none_or(|count| count == 1)
        })
}
