//! Reads a sample file by its extension. Numbers stay exact, and a table's cells stay text.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use ziac_syntax::{parse_json, parse_yaml};

pub enum Content {
    One(Value),
    Table(Vec<Value>),
}

fn extension(path: &str) -> String {
    Path::new(path).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn read(path: &str, text: &str) -> Result<Content, String> {
    let content = match extension(path).as_str() {
        "csv" | "tsv" => Content::Table(table(text)?),
        "jsonl" | "ndjson" => {
            let lines = text.lines().filter(|line| !line.trim().is_empty());
            Content::Table(lines.map(|line| document(path, line)).collect::<Result<_, _>>()?)
        }
        "json" | "yaml" | "yml" => match document(path, text)? {
            Value::Array(rows) => Content::Table(rows),
            value => Content::One(value),
        },
        _ => Content::One(json!({"text": text.trim_end()})),
    };
    if text.trim().is_empty() || content.count() == 0 { Err("it has no record".into()) } else { Ok(content) }
}

pub fn document(path: &str, text: &str) -> Result<Value, String> {
    let is_yaml = extension(path).starts_with('y');
    let mut parsed = if is_yaml { parse_yaml(text) } else { parse_json(text) };
    match (parsed.root.to_json(&mut parsed.faults), parsed.faults.first()) {
        (Some(value), None) => Ok(Value::from(&value)),
        (_, fault) => {
            let before = fault.and_then(|fault| text.get(..fault.span.start as usize)).unwrap_or_default();
            Err(format!(
                "it is not plain {} at line {}",
                if is_yaml { "YAML" } else { "JSON" },
                before.matches('\n').count() + 1
            ))
        }
    }
}

/// A spreadsheet saves with the separator of its locale, which the first line shows.
fn table(text: &str) -> Result<Vec<Value>, String> {
    let first = text.lines().next().unwrap_or_default();
    let separator =
        [b'\t', b';', b','].into_iter().max_by_key(|mark| first.bytes().filter(|byte| byte == mark).count());
    let mut reader = csv::ReaderBuilder::new().delimiter(separator.unwrap_or(b',')).from_reader(text.as_bytes());
    let names = reader.headers().map_err(|cause| cause.to_string())?.clone();
    if BTreeSet::from_iter(&names).len() < names.len() {
        return Err("two of its columns have one name".into());
    }
    let row = |cells: csv::StringRecord| {
        Value::Object(names.iter().zip(&cells).map(|(name, it)| (name.into(), json!(it))).collect())
    };
    reader.records().map(|cells| cells.map(row).map_err(|cause| cause.to_string())).collect()
}

impl Content {
    /// The length of the longest list in it, which is how an export shows.
    pub fn count(&self) -> usize {
        fn longest(value: &Value) -> usize {
            match value {
                Value::Array(items) => items.iter().map(longest).fold(items.len(), usize::max),
                Value::Object(fields) => fields.values().map(longest).fold(1, usize::max),
                _ => 1,
            }
        }
        match self {
            Self::One(value) => longest(value),
            Self::Table(rows) => rows.iter().map(longest).fold(rows.len(), usize::max),
        }
    }

    /// Each value, with its place in the file. With a stated schema, that says what a whole table must look like.
    pub fn values(self, is_by_record: bool, has_schema: bool) -> Vec<(String, Value)> {
        match self {
            Self::One(value) => vec![(String::new(), value)],
            Self::Table(rows) if is_by_record => {
                (1..).zip(rows).map(|(number, row)| (format!(", record {number}"), row)).collect()
            }
            Self::Table(rows) if has_schema => vec![(String::new(), json!(rows))],
            Self::Table(rows) => vec![(String::new(), json!({"rows": rows}))],
        }
    }
}
