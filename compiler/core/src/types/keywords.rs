//! The keywords of the subset, and what to tell an author who used another word.

use super::Kinds;

pub const KEYWORDS: [&str; 42] = [
    "type",
    "properties",
    "required",
    "additionalProperties",
    "propertyNames",
    "items",
    "prefixItems",
    "enum",
    "const",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "pattern",
    "format",
    "anyOf",
    "oneOf",
    "allOf",
    "$ref",
    "$defs",
    "definitions",
    "$schema",
    "$id",
    "$comment",
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "discriminator",
    "contentEncoding",
    "contentMediaType",
];

pub const TYPE_NAMES: [(&str, Kinds); 7] = [
    ("string", Kinds::TEXT),
    ("object", Kinds::OBJECT),
    ("integer", Kinds::INTEGER),
    ("number", Kinds::NUMBER),
    ("boolean", Kinds::BOOL),
    ("array", Kinds::LIST),
    ("null", Kinds::NULL),
];

/// The annotations and rules whose value is text, so that a plain number there is taken as typed.
pub(super) fn takes_text(keyword: &str) -> bool {
    matches!(keyword, "title" | "description" | "pattern" | "format" | "$schema" | "$id" | "$comment")
        || matches!(keyword, "contentEncoding" | "contentMediaType")
}

/// The type that a name from a programming language stands for.
pub(super) fn type_called(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().as_str() {
        "str" | "text" => "string",
        "int" | "long" => "integer",
        "float" | "double" | "num" => "number",
        "bool" => "boolean",
        "list" | "tuple" => "array",
        "dict" | "map" | "record" => "object",
        "none" | "nil" => "null",
        _ => return None,
    })
}

/// What to write in place of a keyword that other schema dialects and libraries have.
pub(super) fn instead_of(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "nullable" => "remove it; to allow null, add \"null\" to `type`, as in `type: [string, \"null\"]`",
        "optional" => "remove it; a field is optional unless its object lists it under `required`",
        "not" => "remove it, and say which values are allowed, with `enum` or a range",
        "if" | "then" | "else" | "dependentRequired" | "dependentSchemas" | "dependencies" => {
            "write each allowed case as one choice under `anyOf`"
        }
        "patternProperties" => "give the names under `propertyNames` and the values under `additionalProperties`",
        "unevaluatedProperties" => "list every field under `properties`, and use `additionalProperties`",
        "unevaluatedItems" | "additionalItems" => "give the first elements under `prefixItems`, the rest under `items`",
        "contains" | "minContains" | "maxContains" => "remove it, and check the list's content in an action",
        "$anchor" | "$dynamicAnchor" | "$dynamicRef" | "$recursiveAnchor" | "$recursiveRef" => {
            "put the type under `$defs`, and point at it with `$ref: \"#/$defs/Name\"`"
        }
        "min" | "max" => {
            "use `minimum` and `maximum` for a number, `minLength` and `maxLength` for text, or `minItems` and \
             `maxItems` for a list"
        }
        // Pydantic leaves these where a bound stands on a union, or after a validator.
        "ge" => "write `minimum`",
        "le" => "write `maximum`",
        "gt" => "write `exclusiveMinimum`",
        "lt" => "write `exclusiveMaximum`",
        "contentSchema" => "remove it, and check the text's content in an action",
        "example" => "write `examples`, with a list of values",
        "regex" => "write `pattern`",
        _ => return None,
    })
}
