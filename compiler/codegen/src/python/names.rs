//! Turns the spec's names into Python names that clash with nothing.

use std::collections::BTreeSet;

/// Short enough that a field with a named type always starts on one line.
const LONGEST: usize = 34;

/// What the generated module may import, by where it comes from, in isort's order.
pub const IMPORTS: [&[(&str, &[&str])]; 3] = [
    &[("decimal", &["Decimal"]), ("typing", &["Annotated", "Any", "Literal", "TypeAlias"])],
    &[("pydantic", &["Field"]), ("typing_extensions", &["TypeAliasType"])],
    &[("model_support", &["ClosedModel", "Conforms", "ExactNumber", "NoValue", "Omittable", "OpenModel"])],
];

/// Letters that read as digits.
const NOT_TYPES: &str = "I O";

const KEYWORDS: &str = "None True False and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// The built-in types that annotations use, and attributes of a Pydantic model.
const NOT_FIELDS: &str = "l self \
    bool dict int list str tuple conforms_to construct copy from_orm json mro parse_file parse_obj parse_raw register \
    schema schema_json update_forward_refs validate model_computed_fields model_config model_construct model_copy \
    model_dump model_dump_json model_extra model_fields model_fields_set model_json_schema model_parametrized_name \
    model_post_init model_rebuild model_validate model_validate_json model_validate_strings";

/// The names in use in one module or class.
#[derive(Default)]
pub struct Scope(BTreeSet<String>);

impl Scope {
    pub fn type_name(&mut self, wanted: &str) -> String {
        let capital = |word: &str| word.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest);
        let mut name: String = words(wanted).filter_map(capital).collect();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, "Type");
        }
        name.truncate(LONGEST);
        let mut imported = IMPORTS.iter().flat_map(|group| group.iter()).flat_map(|(_, names)| names.iter());
        if imported.any(|import| *import == name) || is_keyword(&name) || lists(NOT_TYPES, &name) {
            name.push_str("Type");
        }
        self.claim(&name, "")
    }

    /// A name for each property. One that is a good name already keeps it.
    pub fn field_names(properties: &[&String]) -> Vec<String> {
        let wanted: Vec<_> = properties.iter().map(|property| field_name(property)).collect();
        let pairs = || properties.iter().zip(&wanted);
        let mut scope = Self(pairs().filter(|(property, name)| **property == *name).map(|(_, n)| n.clone()).collect());
        pairs().map(|(property, name)| if *property == name { name.clone() } else { scope.claim(name, "_") }).collect()
    }

    fn claim(&mut self, name: &str, separator: &str) -> String {
        let (mut candidate, mut count) = (name.to_owned(), 1);
        while !self.0.insert(candidate.clone()) {
            count += 1;
            candidate = format!("{}{separator}{count}", name.trim_end_matches('_'));
        }
        candidate
    }
}

fn field_name(property: &str) -> String {
    let mut name = String::new();
    for word in words(property) {
        let mut boundary = !name.is_empty();
        let mut after_lower = false;
        for c in word.chars() {
            if boundary || after_lower && c.is_ascii_uppercase() {
                name.push('_');
            }
            name.push(c.to_ascii_lowercase());
            (boundary, after_lower) = (false, !c.is_ascii_uppercase());
        }
    }
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert_str(0, if name.is_empty() { "field" } else { "field_" });
    }
    name.truncate(LONGEST);
    if is_keyword(&name) || lists(NOT_FIELDS, &name) { name + "_" } else { name }
}

pub fn is_keyword(name: &str) -> bool {
    lists(KEYWORDS, name)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}
