//! A parsed schema as JSON, for the resolved spec and its digest.

use ziac_syntax::{Json, Node, Value};

use super::keywords::takes_text;

/// Each `$ref` is replaced by `rename(text)`. `None` if a part is broken.
///
/// With `canonical`, lists whose order means nothing are sorted, a one-element `type` list is its element, and
/// `$comment` and `$schema` are dropped. `spec_hash` digests that form, so it must never change.
pub fn to_json(node: &Node, canonical: bool, rename: &mut dyn FnMut(&str) -> String) -> Option<Json> {
    let Value::Map(entries) = &node.value else {
        return node.to_json(&mut Vec::new());
    };
    let mut members = Vec::with_capacity(entries.len());
    for entry in entries.iter() {
        let (key, node) = (entry.key.as_str(), &entry.node);
        let mut schema = |node| to_json(node, canonical, rename);
        let mut value = match (key, &node.value) {
            ("$comment" | "$schema", _) if canonical => continue,
            ("$ref", _) => Json::text(rename(node.text()?)),
            ("additionalProperties" | "propertyNames" | "items", _) => schema(node)?,
            ("properties" | "$defs" | "definitions", Value::Map(named)) => Json::Object(
                named.iter().map(|entry| Some((entry.key.clone(), schema(&entry.node)?))).collect::<Option<_>>()?,
            ),
            ("prefixItems" | "anyOf" | "oneOf" | "allOf", Value::List(types)) => {
                Json::List(types.iter().map(schema).collect::<Option<_>>()?)
            }
            (_, Value::Number(typed)) if takes_text(key) => Json::Text(typed.clone()),
            _ => node.to_json(&mut Vec::new())?,
        };
        if let (true, Json::List(list)) = (canonical, &mut value) {
            if matches!(key, "required" | "enum" | "type" | "anyOf" | "oneOf" | "allOf") {
                list.sort_by_cached_key(Json::to_string);
            }
            if matches!(key, "required" | "enum" | "type") {
                list.dedup();
            }
            if let ("type", [only]) = (key, list.as_slice()) {
                value = only.clone();
            }
        }
        members.push((key, value));
    }
    Some(Json::object(members))
}
