//! Python expressions, laid out so that `ruff format` leaves them alone.
//!
//! What does not fit on a line gets one item a line and a trailing comma, which ruff keeps as it is.

use std::fmt::Write;

use serde_json::Value;

pub const LINE_WIDTH: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Name(String),
    /// Source text that is never split.
    Literal(String),
    /// An opening such as `Field(` or `list[`, the items, and the closing bracket.
    Bracket(String, Vec<Expr>, char),
    /// A value after `name=` or `"key": `.
    Labelled(String, Box<Expr>),
    Union(Vec<Expr>),
}

impl Expr {
    pub fn name(name: &str) -> Self {
        Self::Name(name.to_owned())
    }

    pub fn call(function: &str, arguments: Vec<Self>) -> Self {
        Self::Bracket(format!("{function}("), arguments, ')')
    }

    pub fn generic(name: &str, arguments: Vec<Self>) -> Self {
        Self::Bracket(format!("{name}["), arguments, ']')
    }

    pub fn keyword(name: &str, value: Self) -> Self {
        Self::Labelled(format!("{name}="), Box::new(value))
    }

    pub fn text(text: &str) -> Self {
        Self::Literal(quoted(text))
    }

    /// A JSON value, with fractions as exact decimals.
    pub fn json(value: &Value) -> Self {
        match value {
            Value::Null => Self::name("None"),
            Value::Bool(true) => Self::name("True"),
            Value::Bool(false) => Self::name("False"),
            Value::Number(number) if is_whole(value) => Self::Literal(number.to_string()),
            Value::Number(number) => Self::call("Decimal", vec![Self::text(&number.to_string())]),
            Value::String(text) => Self::text(text),
            Value::Array(items) => Self::Bracket("[".into(), items.iter().map(Self::json).collect(), ']'),
            Value::Object(entries) => {
                let entry =
                    |(key, value): (&String, _)| Self::Labelled(quoted(key) + ": ", Box::new(Self::json(value)));
                Self::Bracket("{".into(), entries.iter().map(entry).collect(), '}')
            }
        }
    }

    /// `A | B`, flattened, without repeats, and with `None` last.
    pub fn union(members: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for member in members {
            for member in if let Self::Union(inner) = member { inner } else { vec![member] } {
                if !flat.contains(&member) {
                    flat.push(member);
                }
            }
        }
        flat.sort_by_key(|member| *member == Self::name("None"));
        match flat.as_slice() {
            [] => Self::name("NoValue"),
            [only] => only.clone(),
            _ => Self::Union(flat),
        }
    }

    pub fn flat(&self) -> String {
        let joined = |items: &[Self], separator| items.iter().map(Self::flat).collect::<Vec<_>>().join(separator);
        match self {
            Self::Name(text) | Self::Literal(text) => text.clone(),
            Self::Bracket(open, items, close) => format!("{open}{}{close}", joined(items, ", ")),
            Self::Labelled(label, value) => format!("{label}{}", value.flat()),
            Self::Union(members) => joined(members, " | "),
        }
    }

    /// The whole lines of `{before}{self}{after}`. A union that may not fit must hold only names.
    pub fn lines(&self, indent: usize, before: &str, after: &str) -> String {
        let margin = " ".repeat(indent);
        let line = format!("{margin}{before}{}{after}\n", self.flat());
        match self {
            _ if fits(&line) => line,
            Self::Labelled(label, value) => value.lines(indent, &format!("{before}{label}"), after),
            Self::Bracket(open, items, close) if !items.is_empty() => {
                let items: String = items.iter().map(|item| item.lines(indent + 4, "", ",")).collect();
                format!("{margin}{before}{open}\n{items}{margin}{close}{after}\n")
            }
            Self::Union(members) => {
                let members: Vec<_> = members.iter().map(Self::flat).collect();
                let separator = if fits(&format!("{margin}    {}", self.flat())) { " | " } else { "\n    | " };
                format!("{margin}{before}(\n{margin}    {}\n{margin}){after}\n", members.join(separator))
            }
            _ => line,
        }
    }

    /// Adds every name that the expression uses.
    pub fn collect_names<'a>(&'a self, names: &mut Vec<&'a str>) {
        match self {
            Self::Name(name) => names.push(name),
            Self::Literal(_) => {}
            Self::Labelled(_, value) => value.collect_names(names),
            Self::Bracket(open, items, _) => {
                names.push(open.trim_end_matches(['(', '[', '{']));
                items.iter().for_each(|item| item.collect_names(names));
            }
            Self::Union(members) => members.iter().for_each(|member| member.collect_names(names)),
        }
    }
}

/// Whether the number is written as a Python `int`.
pub fn is_whole(value: &Value) -> bool {
    value.is_number() && !value.to_string().contains(['.', 'e', 'E'])
}

/// Counts every other character than ASCII as wide. Splitting too early is harmless.
pub fn fits(line: &str) -> bool {
    line.trim_end().chars().map(|c| if c.is_ascii() { 1 } else { 3 }).sum::<usize>() <= LINE_WIDTH
}

/// A string literal, in double quotes unless single ones need fewer escapes.
pub fn quoted(text: &str) -> String {
    let quote = if text.matches('"').count() > text.matches('\'').count() { '\'' } else { '"' };
    format!("{quote}{}{quote}", escaped(text, Some(quote)))
}

pub fn docstring(text: &str, indent: usize) -> String {
    let margin = " ".repeat(indent);
    let text = escaped(&text.split_whitespace().collect::<Vec<_>>().join(" "), None);
    // A quote at either end would run into the docstring's own.
    let end = if text.ends_with(['"', '\\']) { "." } else { "" };
    let text = text.replace("\"\"\"", "\\\"\\\"\\\"") + end;
    let start = if text.starts_with('"') { " " } else { "" };
    let line = format!("{margin}\"\"\"{start}{text}\"\"\"\n");
    if fits(&line) {
        return line;
    }
    let mut lines = vec![format!("{margin}\"\"\"{start}")];
    for (index, word) in text.split(' ').enumerate() {
        match lines.last_mut() {
            Some(line) if index == 0 => line.push_str(word),
            Some(line) if fits(&format!("{line} {word}")) => *line = format!("{line} {word}"),
            _ => lines.push(format!("{margin}{word}")),
        }
    }
    if lines.len() == 1 { line } else { format!("{}\n{margin}\"\"\"\n", lines.join("\n")) }
}

fn escaped(text: &str, quote: Option<char>) -> String {
    let mut out = String::new();
    for c in text.chars() {
        match c {
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if c == '\\' || Some(c) == quote => out.extend(['\\', c]),
            // Rust's debug form escapes just the characters that an editor would hide.
            _ if c.is_control() || !c.is_ascii() && c.escape_debug().len() > 1 => {
                let code = u32::from(c);
                let _ = if code > 0xffff { write!(out, "\\U{code:08x}") } else { write!(out, "\\u{code:04x}") };
            }
            _ => out.push(c),
        }
    }
    out
}
