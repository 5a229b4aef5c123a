//! Reads the value of one schema keyword, and words what is wrong with it.
//! `None` means that a fault is reported, here or earlier. A near miss is reported and then read as its fix.

use std::sync::Arc;

use bigdecimal::{Signed, ToPrimitive};
use ziac_syntax::{Decimal, Entry, FaultKind, Json, MAX_DIGITS, Node, Span, Text, Value, parse_number};

use super::Kinds;
use super::keywords::{KEYWORDS, TYPE_NAMES, instead_of, type_called};
use super::pattern::{self, Format};
use crate::suggest::{Suggestion, suggest};

const TYPE_CHOICES: &str = "write one of `string`, `number`, `integer`, `boolean`, `array`, `object` and `\"null\"`";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaFault {
    pub span: Span,
    pub kind: SchemaFaultKind,
    pub message: String,
    pub action: String,
    /// The text that replaces `span`, and whether that is safe.
    pub fix: Option<(Text, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaFaultKind {
    UnsupportedKeyword,
    InvalidKeyword,
}

pub(super) struct Reader<'a> {
    pub faults: &'a mut Vec<SchemaFault>,
}

impl Reader<'_> {
    pub fn kinds(&mut self, Entry { key_span, node, .. }: &Entry) -> Option<Kinds> {
        match &node.value {
            // A value that is left out stands at its key, which no fix may replace.
            Value::Null if node.span == *key_span => self.report(node.span, "`type` names no type", TYPE_CHOICES),
            Value::List(names) if !names.is_empty() => {
                let kinds: Vec<_> = names.iter().map(|name| self.kind(name)).collect();
                kinds.into_iter().try_fold(Kinds::NONE, |all, kinds| Some(all | kinds?))
            }
            _ => self.kind(node),
        }
    }

    fn kind(&mut self, node: &Node) -> Option<Kinds> {
        let named = |name: &str| TYPE_NAMES.iter().find(|(known, _)| *known == name).map(|(_, kinds)| *kinds);
        let name = match &node.value {
            Value::Text(name) => name,
            Value::Null if node.span.range().len() == "null".len() => {
                let message = "`null` without quotes is an empty value, not the name of a type";
                self.mend(node.span, message, "\"null\"", true);
                return Some(Kinds::NULL);
            }
            _ => return self.wrong("type", node, "the name of a type, or a list of names", TYPE_CHOICES),
        };
        if let Some(kinds) = named(name) {
            return Some(kinds);
        }
        let (span, message) = (inside_quotes(node.span, name), format!("there is no type `{name}`"));
        if Format::named(name).is_some() {
            return self.report(span, message, format!("write `type: string` and `format: {name}`"));
        }
        let known = TYPE_NAMES.map(|(name, _)| name);
        let Some(guess) = type_called(name).map(Suggestion::Close).or_else(|| suggest(name, known)) else {
            return self.report(span, message, TYPE_CHOICES);
        };
        let safe = matches!(guess, Suggestion::Meant(_));
        match guess.name() {
            "null" => self.mend(node.span, message, "\"null\"", safe),
            meant => self.mend(span, message, meant, safe),
        }
        named(guess.name()).filter(|_| safe)
    }

    pub fn boolean_schema(&mut self, node: &Node) -> Option<bool> {
        match &node.value {
            Value::Text(name) if TYPE_NAMES.iter().any(|(known, _)| known == name) => {
                let message = format!("`{name}` alone does not describe a type");
                self.mend(node.span, message, &format!("{{\"type\": \"{name}\"}}"), false);
                None
            }
            Value::Broken => None,
            _ => self.truth(node).or_else(|| {
                let message = format!("a type is needed here, but this is {}", node.describe());
                self.report(node.span, message, "write a type such as `{type: string}`, or `{}` for any value")
            }),
        }
    }

    pub fn flag(&mut self, key: &str, node: &Node) -> Option<bool> {
        self.truth(node).or_else(|| self.wrong(key, node, "true or false", "write `true` or `false`"))
    }

    fn truth(&mut self, node: &Node) -> Option<bool> {
        let word = match &node.value {
            Value::Bool(value) => return Some(*value),
            Value::Text(word) => word,
            _ => return None,
        };
        let value = match word.to_ascii_lowercase().as_str() {
            "yes" | "y" | "on" | "true" => true,
            "no" | "n" | "off" | "false" => false,
            _ => return None,
        };
        self.mend(node.span, format!("`{word}` is text here, not the value {value}"), &value.to_string(), true);
        Some(value)
    }

    pub fn text<'node>(&mut self, key: &str, node: &'node Node) -> Option<&'node Text> {
        let action = match (key, &node.value) {
            ("$ref", Value::Null) => "put the reference in quotes, because `#` starts a comment in YAML",
            (_, Value::Null) => "write the text, or remove this line",
            _ => "put the text in single quotes",
        };
        node.text().or_else(|| self.wrong(key, node, "text", action))
    }

    pub fn pattern(&mut self, node: &Node) -> Option<Arc<str>> {
        let source = self.text("pattern", node)?;
        match pattern::check_syntax(source) {
            Ok(()) => Some(source.as_str().into()),
            Err((message, action)) => self.report(node.span, message, action),
        }
    }

    pub fn number(&mut self, key: &str, node: &Node) -> Option<Decimal> {
        match &node.value {
            Value::Number(text) => parse_number(text).ok().or_else(|| {
                let plain = text.trim_start_matches('+').trim_start_matches('0');
                match parse_number(plain) {
                    Ok(_) => self.mend(node.span, format!("`{text}` is not a plain number"), plain, false),
                    Err(kind) => self.odd_number(node.span, &kind, "write a plain number, or remove this limit"),
                }
                None
            }),
            Value::Text(text) if parse_number(text).is_ok() => {
                self.mend(node.span, format!("`{key}` needs a number, but the quotes make this text"), text, true);
                parse_number(text).ok()
            }
            Value::Bool(_) if key.starts_with("exclusive") => {
                let plain = if key.ends_with("Minimum") { "minimum" } else { "maximum" };
                let action = match node.value {
                    Value::Bool(true) => format!("move the number here from `{plain}`, as in `{key}: 10`"),
                    _ => format!("remove `{key}`; `{plain}` already allows its own number"),
                };
                self.wrong(key, node, "a number", &action)
            }
            _ => self.wrong(key, node, "a number", "write a plain number, such as `10`"),
        }
    }

    pub fn divisor(&mut self, node: &Node) -> Option<Decimal> {
        Some(self.number("multipleOf", node)?).filter(Decimal::is_positive).or_else(|| {
            self.report(node.span, "`multipleOf` needs a number above zero", "write a number such as `5` or `0.01`")
        })
    }

    /// No value is as long as the largest count, so a larger one means the same.
    pub fn count(&mut self, key: &str, node: &Node) -> Option<u64> {
        let number = self.number(key, node)?;
        if number.is_negative() || !number.is_integer() {
            let message = format!("`{key}` is a count, so it cannot be below zero or have a fraction");
            return self.report(node.span, message, "write a whole number, such as `0` or `10`");
        }
        Some(number.to_u64().unwrap_or(u64::MAX))
    }

    pub fn value(&mut self, node: &Node) -> Option<Json> {
        let mut faults = Vec::new();
        let value = node.to_json(&mut faults).or_else(|| quoted(node).to_json(&mut Vec::new()));
        for fault in faults {
            match &fault.kind {
                FaultKind::OddNumber(text) => {
                    let message = format!("`{text}` is not a JSON number, and it needs quotes to be text");
                    self.mend(fault.span, message, &format!("\"{text}\""), true);
                }
                kind => self.odd_number(fault.span, kind, "write a shorter number, or put it in quotes"),
            }
        }
        value
    }

    pub fn values(&mut self, node: &Node) -> Option<Vec<Json>> {
        match self.value(node)? {
            Json::List(values) => Some(values),
            _ => self.wrong("enum", node, "a list of values", "put the values in brackets, as in `[paid, refused]`"),
        }
    }

    pub fn names<'node>(&mut self, node: &'node Node) -> Option<&'node [Node]> {
        let action = match &node.value {
            Value::List(names) => {
                let faulty = names.iter().filter(|name| self.name(name).is_none()).count();
                return (faulty == 0).then_some(names);
            }
            Value::Bool(true) => "remove it here, and add this field's name to `required: [...]` beside `properties`",
            Value::Bool(false) => "remove it; a field is optional unless its object lists it under `required`",
            _ => "put the names in brackets, as in `required: [id, text]`",
        };
        self.wrong("required", node, "a list of field names", action)
    }

    fn name(&mut self, node: &Node) -> Option<()> {
        match &node.value {
            Value::Text(_) => {}
            Value::Number(name) => {
                let message = format!("a field's name is text, but `{name}` without quotes is a number");
                self.mend(node.span, message, &format!("\"{name}\""), true);
            }
            _ => return self.wrong("required", node, "the name of a field here", "put the name in quotes"),
        }
        Some(())
    }

    pub fn named_types<'node>(&mut self, key: &str, node: &'node Node) -> Option<&'node [Entry]> {
        match &node.value {
            Value::Map(entries) => Some(entries),
            _ => self.wrong(key, node, "names, each with its type", "write them as in `{id: {type: string}}`"),
        }
    }

    pub fn types<'node>(&mut self, key: &str, node: &'node Node) -> Option<&'node [Node]> {
        let action = "list the types, as in `[{type: string}, {type: integer}]`";
        match &node.value {
            Value::List(types) if types.is_empty() => self.report(node.span, format!("`{key}` lists no type"), action),
            Value::List(types) => Some(types),
            _ => self.wrong(key, node, "a list of types", action),
        }
    }

    pub fn single_type<'node>(&mut self, entry: &'node Entry) -> Option<&'node Node> {
        if !matches!(entry.node.value, Value::List(_)) {
            return Some(&entry.node);
        }
        let message =
            "`items` needs one type for all elements, and a list of types, one for each place, has another name";
        self.mend(inside_quotes(entry.key_span, &entry.key), message, "prefixItems", false);
        None
    }

    /// Gives the keyword that a near miss stands for.
    pub fn unknown_keyword(&mut self, entry: &Entry, parent: &Node) -> Option<&'static str> {
        let key = entry.key.as_str();
        let guess = suggest(key, KEYWORDS).filter(|_| instead_of(key).is_none());
        let rival = |other: &Entry| other.key != key && suggest(&other.key, KEYWORDS) == guess;
        // Renaming must not make a repeated key.
        let safe = matches!(guess, Some(Suggestion::Meant(_))) && !parent.entries().iter().any(rival);
        let action = match (instead_of(key), guess) {
            (Some(action), _) => action.to_owned(),
            (_, Some(guess)) => format!("write `{}`", guess.name()),
            _ if entry.node.get("type").is_some() => format!("if `{key}` is a field, move it under `properties`"),
            _ => format!("remove it, or name it `x-{key}` to keep it as a note that checks nothing"),
        };
        self.faults.push(SchemaFault {
            span: inside_quotes(entry.key_span, key),
            kind: SchemaFaultKind::UnsupportedKeyword,
            message: format!("a type cannot use `{key}`"),
            action,
            fix: guess.map(|guess| (guess.name().into(), safe)),
        });
        guess.filter(|_| safe).map(Suggestion::name)
    }

    fn odd_number(&mut self, span: Span, kind: &FaultKind, action: &str) {
        let message = match kind {
            FaultKind::OddNumber(text) => format!("`{text}` is not a plain number"),
            _ => format!("this number is past the limit of {MAX_DIGITS} digits"),
        };
        self.report::<()>(span, message, action);
    }

    fn wrong<T>(&mut self, key: &str, node: &Node, needs: &str, action: &str) -> Option<T> {
        match node.value {
            Value::Broken => None,
            _ => self.report(node.span, format!("`{key}` needs {needs}, but this is {}", node.describe()), action),
        }
    }

    fn mend(&mut self, span: Span, message: impl Into<String>, text: &str, safe: bool) {
        self.report::<()>(span, message, format!("write `{text}`"));
        if let Some(fault) = self.faults.last_mut() {
            fault.fix = Some((text.into(), safe));
        }
    }

    fn report<T>(&mut self, span: Span, message: impl Into<String>, action: impl Into<String>) -> Option<T> {
        let (message, action) = (message.into(), action.into());
        self.faults.push(SchemaFault { span, kind: SchemaFaultKind::InvalidKeyword, message, action, fix: None });
        None
    }
}

/// The node with each number that only YAML has put in quotes.
fn quoted(node: &Node) -> Node {
    let value = match &node.value {
        Value::Number(text) if matches!(parse_number(text), Err(FaultKind::OddNumber(_))) => Value::Text(text.clone()),
        Value::List(elements) => Value::List(elements.iter().map(quoted).collect()),
        Value::Map(entries) => {
            Value::Map(entries.iter().map(|it| Entry { node: quoted(&it.node), ..it.clone() }).collect())
        }
        other => other.clone(),
    };
    Node { span: node.span, value }
}

fn inside_quotes(scalar: Span, content: &str) -> Span {
    scalar.within(content.len(), Span::new(0, content.len()))
}
