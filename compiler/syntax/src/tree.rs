//! The tree that YAML and JSON both parse to.

use std::ops::Range;
use std::sync::Arc;

use crate::{Fault, FaultKind, Json, Text, parse_number};

/// Byte offsets into the text that was parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Null,
    Bool(bool),
    /// As typed, since a field that takes text takes `1.10` unchanged.
    Number(Text),
    Text(Text),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
    /// Stands for text whose fault is already reported.
    Broken,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: Text,
    pub key_span: Span,
    pub node: Node,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parsed {
    pub root: Node,
    pub faults: Vec<Fault>,
    /// After alias expansion.
    pub node_count: usize,
}

impl Span {
    /// Offsets fit, because no file is longer than [`crate::MAX_FILE_BYTES`].
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn of(self, text: &str) -> &str {
        text.get(self.range()).unwrap_or_default()
    }

    /// Whether it starts the text under a `|` or `>`, where quotes and brackets mean nothing.
    pub fn begins_block(self, text: &str) -> bool {
        let before = Span { start: 0, end: self.start }.of(text).trim_end_matches(' ');
        let is_header = |word: &str| {
            word.strip_prefix(['|', '>']).is_some_and(|rest| rest.chars().all(|it| "+-123456789".contains(it)))
        };
        let above = || before.trim_ascii_end().lines().next_back().unwrap_or_default().split_whitespace();
        before.ends_with('\n') && above().take_while(|word| !word.starts_with('#')).last().is_some_and(is_header)
    }

    /// The place of `part` in a scalar whose content is `length` bytes long.
    /// Escapes and folded lines shift the content, so the whole scalar stands in there.
    pub fn within(self, length: usize, part: Span) -> Span {
        let quote = match self.range().len().checked_sub(length) {
            Some(0) => 0,
            Some(2) => 1,
            _ => return self,
        };
        Span { start: self.start + quote + part.start, end: self.start + quote + part.end }
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

impl Parsed {
    pub(crate) fn unreadable(faults: Vec<Fault>) -> Self {
        Self { root: Node { span: Span::default(), value: Value::Broken }, faults, node_count: 0 }
    }
}

impl Node {
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn elements(&self) -> &[Node] {
        match &self.value {
            Value::List(elements) => elements,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// Text, or a plain number as it was typed.
    pub fn text(&self) -> Option<&Text> {
        match &self.value {
            Value::Text(text) | Value::Number(text) => Some(text),
            _ => None,
        }
    }

    /// The JSON value, or nothing where a part is broken or is a number that JSON lacks.
    pub fn to_json(&self, faults: &mut Vec<Fault>) -> Option<Json> {
        Some(match &self.value {
            Value::Null => Json::Null,
            Value::Bool(value) => Json::Bool(*value),
            Value::Text(text) => Json::Text(text.clone()),
            Value::Number(text) => {
                Json::Number(parse_number(text).map_err(|kind| faults.push(Fault::new(self.span, kind))).ok()?)
            }
            // Every element is visited, so that each fault is reported.
            Value::List(elements) => {
                let values: Vec<_> = elements.iter().map(|element| element.to_json(faults)).collect();
                Json::List(values.into_iter().collect::<Option<_>>()?)
            }
            Value::Map(entries) => {
                let values: Vec<_> =
                    entries.iter().map(|entry| Some((entry.key.clone(), entry.node.to_json(faults)?))).collect();
                Json::Object(values.into_iter().collect::<Option<_>>()?)
            }
            Value::Broken => return None,
        })
    }

    /// What this is, in the words of a message.
    pub fn describe(&self) -> &'static str {
        match self.value {
            Value::Null => "empty",
            Value::Bool(true) => "the value true",
            Value::Bool(false) => "the value false",
            Value::Number(_) => "a number",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a group of fields",
            Value::Broken => "unreadable",
        }
    }
}

/// Reports and drops each entry whose key an earlier one has.
pub(crate) fn drop_repeated_keys(entries: &mut Vec<Entry>, from: usize, faults: &mut Vec<Fault>) {
    const FEW: usize = 16;
    let (own, mut marks) = (entries.get(from..).unwrap_or_default(), 0_u64);
    // Most keys differ from all before them in length or first letter, which spares comparing them.
    let repeats = |(index, entry): (usize, &Entry)| {
        let mark = 1 << ((entry.key.len() * 7 + entry.key.bytes().next().map_or(0, usize::from)) % 64);
        let is_marked = marks & mark != 0;
        marks |= mark;
        is_marked && own.iter().take(index).any(|earlier| earlier.key == entry.key)
    };
    if own.len() <= FEW && !own.iter().enumerate().any(repeats) {
        return;
    }
    let mut seen = rustc_hash::FxHashMap::default();
    for entry in entries.split_off(from) {
        if let Some(&first) = seen.get(&entry.key) {
            faults.push(Fault::new(entry.key_span, FaultKind::RepeatedKey { key: entry.key, first }));
        } else {
            seen.insert(entry.key.clone(), entry.key_span);
            entries.push(entry);
        }
    }
}
