//! A declaration as a JSON Schema.

use serde_json::{Map, Value, json};
use ziac_core::codes;
use ziac_core::fields::{Field, LAYER, MOST_CREDITS, Merge, Shape};

use crate::languages::pattern;

const PATH: &str = "^[^\\x00-\\x1f]*[^\\x00-\\x20][^\\x00-\\x1f]*$";

pub fn document(title: &str, shape: &'static Shape) -> Value {
    let is_layer = std::ptr::eq(shape, &LAYER);
    let mut definitions = Map::new();
    let mut root = json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title});
    let own = object(shape.fields(), !is_layer, false, &mut definitions);
    root.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    root["patternProperties"] = json!({"^x-": true});
    definitions.sort_keys();
    root["$defs"] = definitions.into();
    root
}

/// A layer may give part of a record, so only what `is_whole` has required fields.
fn object(fields: &'static [Field], is_whole: bool, is_record: bool, definitions: &mut Map<String, Value>) -> Value {
    let (mut properties, mut required, mut cases) = (Map::new(), Vec::new(), Vec::new());
    for (index, field) in fields.iter().enumerate() {
        let is_whole = is_whole || field.merge == Merge::Own;
        let mut schema = json!({"description": field.doc});
        schema.as_object_mut().unwrap().extend(of(&field.shape, is_whole, definitions).as_object().unwrap().clone());
        properties.insert(field.name.into(), schema);
        match field.only.filter(|_| is_whole) {
            Some((kind, values)) => cases.push(json!({
                "if": {"properties": {kind: {"enum": values}}},
                "then": {"required": Vec::from_iter(field.required.then_some(field.name))},
                "else": {"properties": {field.name: false}},
            })),
            None => required.extend((field.required && (is_whole || (is_record && index == 0))).then_some(field.name)),
        }
    }
    let mut schema = json!({"type": "object", "additionalProperties": false, "properties": properties});
    for (keyword, list) in [("required", json!(required)), ("allOf", json!(cases))] {
        if list != json!([]) {
            schema[keyword] = list;
        }
    }
    schema
}

fn of(shape: &'static Shape, is_whole: bool, definitions: &mut Map<String, Value>) -> Value {
    let text = |rule| json!({"type": "string", "pattern": pattern(rule)});
    let (name, schema) = match shape {
        // A plain number is taken as it was typed.
        Shape::Artifact(_) => ("path", json!({"type": ["string", "number"], "pattern": PATH})),
        Shape::Text | Shape::Prose | Shape::Project => {
            ("text", json!({"type": ["string", "number"], "pattern": "\\S"}))
        }
        Shape::Line => ("line", json!({"type": ["string", "number"], "pattern": "^\\s*\\S[^\\n]*\\s*$"})),
        Shape::Id | Shape::Name(_) => ("id", json!({"type": "string", "pattern": pattern("id"), "maxLength": 64})),
        Shape::Duration => ("duration", json!({"allOf": [text("duration"), {"pattern": "[1-9]"}]})),
        Shape::Money => ("money", text("money")),
        Shape::Date => ("date", text("date")),
        Shape::Version => ("version", text("version")),
        Shape::Selector => ("selector", json!({"type": ["string", "number"], "pattern": pattern("selector")})),
        Shape::FieldPath => ("field_path", json!({"type": ["string", "number"], "pattern": pattern("field_path")})),
        Shape::Cron => ("cron", text("cron")),
        Shape::Citation => ("citation", text("citation")),
        Shape::PublicKey => ("public_key", text("public_key")),
        Shape::SecretReference => ("secret", text("secret")),
        Shape::Function => ("function", text("function")),
        Shape::Region => ("region", json!({"enum": Vec::from_iter(codes::regions())})),
        Shape::TimeZone => ("time_zone", json!({"enum": Vec::from_iter(codes::time_zones())})),
        Shape::Type => ("type", json!({"type": ["string", "object", "boolean"], "pattern": PATH})),
        Shape::Json | Shape::Answer => return json!({}),
        Shape::Bool => return json!({"type": "boolean"}),
        Shape::Count(low, high) => return json!({"type": "integer", "minimum": low, "maximum": high}),
        // Without `multipleOf`, which validators that use binary floats get wrong for hundredths.
        Shape::Amount(least) => {
            return json!({"type": "number", "minimum": *least as f64 / 100.0, "maximum": MOST_CREDITS});
        }
        Shape::Fraction => return json!({"type": "number", "minimum": 0, "maximum": 1}),
        Shape::Choice(choices) => return json!({"enum": choices}),
        Shape::Prefixed(prefixes) => {
            let each =
                prefixes.iter().map(|it| format!("{it}{}", if it.ends_with([':', '/']) { "\\s*\\S" } else { "$" }));
            return json!({"type": "string", "pattern": format!("^(?:{})", each.collect::<Vec<_>>().join("|"))});
        }
        Shape::Location => return json!({"anyOf": [of(&Shape::Region, is_whole, definitions), {"const": "unknown"}]}),
        Shape::Wiring => {
            let selector = of(&Shape::Selector, is_whole, definitions);
            let literal = json!({"type": "object", "required": ["value"], "maxProperties": 1});
            return json!({"anyOf": [selector, {"type": "object", "additionalProperties": {"anyOf": [selector, literal]}}]});
        }
        Shape::Nullable(inner) => return json!({"anyOf": [{"type": "null"}, of(inner, is_whole, definitions)]}),
        Shape::Either(one, other) => {
            return json!({"anyOf": [of(one, is_whole, definitions), of(other, is_whole, definitions)]});
        }
        Shape::NonEmpty(inner) => {
            let mut list = of(inner, is_whole, definitions);
            list["minItems"] = json!(1);
            return list;
        }
        Shape::Set(inner) | Shape::List(inner) => {
            return json!({"type": "array", "items": of(inner, is_whole, definitions)});
        }
        Shape::Object(fields) => return object(fields, is_whole, false, definitions),
        Shape::Records(fields) => return json!({"type": "array", "items": object(fields, is_whole, true, definitions)}),
        Shape::Map(key, value) => {
            let (key, value) = (of(key, is_whole, definitions), of(value, is_whole, definitions));
            return json!({"type": "object", "propertyNames": key, "additionalProperties": value});
        }
    };
    definitions.insert(name.into(), schema);
    json!({"$ref": format!("#/$defs/{name}")})
}
