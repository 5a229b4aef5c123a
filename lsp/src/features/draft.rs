//! New YAML, and where it goes in a file so that it matches what is around it.

use ziac_core::{Db, File};
use ziac_syntax::{Node, Span, Value};

use super::{Edit, tree};

#[derive(Clone, Debug)]
pub enum Draft {
    /// As it is to be written, on one line.
    Value(String),
    Fields(Vec<(String, Draft)>),
    /// A list of one.
    Element(Box<Draft>),
}

impl From<String> for Draft {
    fn from(value: String) -> Self {
        Self::Value(value)
    }
}

impl Draft {
    pub fn field(name: &str, value: Self) -> Self {
        Self::Fields(vec![(name.into(), value)])
    }

    /// `newline` ends a line and indents the next to the column of the first.
    pub fn block(&self, newline: &str) -> String {
        let deeper = format!("{newline}  ");
        let field = |(name, value): &(String, Self)| match value {
            Self::Value(value) => format!("{name}: {value}"),
            _ => format!("{name}:{deeper}{}", value.block(&deeper)),
        };
        match self {
            Self::Value(value) => value.clone(),
            Self::Fields(fields) => fields.iter().map(field).collect::<Vec<_>>().join(newline),
            Self::Element(element) => format!("- {}", element.block(&deeper)),
        }
    }

    /// On one line, for brackets that are already there.
    pub fn inside_brackets(&self) -> String {
        let bracketed = |draft: &Self| match draft {
            Self::Value(value) => value.clone(),
            Self::Fields(_) => format!("{{{}}}", draft.inside_brackets()),
            Self::Element(_) => format!("[{}]", draft.inside_brackets()),
        };
        match self {
            Self::Value(value) => value.clone(),
            Self::Element(element) => bracketed(element),
            Self::Fields(fields) => fields
                .iter()
                .map(|(name, value)| format!("{name}: {}", bracketed(value)))
                .collect::<Vec<_>>()
                .join(", "),
        }
    }
}

/// Adds fields or an element at the end of the group or list at `path`, with any keys that are missing on the way.
pub fn insert(db: &dyn Db, file: File, path: &[&str], draft: Draft) -> Option<Edit> {
    let (text, root) = (file.text(db), tree::whole(db, file));
    let (mut node, mut key, mut rest) = (&root, None, path);
    while let Some(entry) = rest.first().and_then(|name| node.entries().iter().find(|entry| entry.key == *name)) {
        (node, key, rest) = (&entry.node, Some(entry.key_span), &rest[1..]);
    }
    let draft = rest.iter().rfold(draft, |inner, name| Draft::field(name, inner));
    let is_empty = matches!(node.span.of(text), "[]" | "{}");
    let (span, text) = match key.filter(|key| tree::line_before(text, key.start as usize).trim().is_empty()) {
        Some(key) if node.value == Value::Null || is_empty => {
            let deeper = newline(text, tree::line_before(text, key.start as usize).len() + 2);
            (Span { start: key.end, end: node.span.end.max(key.end + 1) }, format!(":{deeper}{}", draft.block(&deeper)))
        }
        _ => append(text, node, &draft)?,
    };
    Some(Edit { file, span, text })
}

/// Nothing where the node is not of the draft's kind.
pub fn append(text: &str, node: &Node, draft: &Draft) -> Option<(Span, String)> {
    let (first, last) = match (&node.value, draft) {
        (Value::Map(entries), Draft::Fields(_)) => {
            (entries.first().map(|it| it.key_span), entries.last().map(|it| it.node.span))
        }
        (Value::List(elements), Draft::Element(_)) => {
            (elements.first().map(|it| it.span), elements.last().map(|it| it.span))
        }
        _ => return None,
    };
    let at = |offset: usize| Span::new(offset, offset);
    if tree::is_bracketed(text, node) {
        let end = last.filter(|last| last.end > node.span.start).map_or(node.span.start + 1, |last| last.end);
        return Some((at(end as usize), format!("{}{}", last.map_or("", |_| ", "), draft.inside_brackets())));
    }
    let before = tree::line_before(text, first?.start as usize);
    let column = if matches!(draft, Draft::Element(_)) { before.rfind('-')? } else { before.len() };
    let end = node.span.start as usize + node.span.of(text).trim_end().len();
    let newline = newline(text, column);
    Some((at(end + tree::line_after(text, end).len()), format!("{newline}{}", draft.block(&newline))))
}

/// The file's own line end, and an indent.
fn newline(text: &str, column: usize) -> String {
    let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    format!("{}{}", if is_crlf { "\r\n" } else { "\n" }, " ".repeat(column))
}
