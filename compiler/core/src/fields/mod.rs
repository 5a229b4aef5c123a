//! Each field, declared once: its shape, its documentation and its composition rule.
//! Reading, composing, digests, the published schemas and the editor all work from these.

mod build;
mod company;
mod flow;
mod release;
mod spec;

pub use build::BUILD;
pub use company::{COMPANY, COMPANY_BUILD, MOST_CREDITS};
pub use release::{DUTIES, HANDOVER, HANDOVER_FILE, MIGRATION, MIGRATIONS};
pub use spec::{CONTROLS, LAYER};

use crate::Item;
use crate::rules::Rule;

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub doc: &'static str,
    pub required: bool,
    pub merge: Merge,
    pub absent: Absent,
    /// The field belongs only to records whose named field has one of these values.
    pub only: Option<(&'static str, &'static [&'static str])>,
    /// Reports a bad or missing value in place of the usual rule.
    pub rule: Option<&'static Rule>,
}

#[derive(Debug)]
pub enum Shape {
    Text,
    /// Text for people, where curly quotes are punctuation.
    Prose,
    /// Prose on one line.
    Line,
    Id,
    /// The id of a record of the resolved spec.
    Name(Names),
    Bool,
    Count(u64, u64),
    Choice(&'static [&'static str]),
    /// Text that starts with one of these.
    Prefixed(&'static [&'static str]),
    /// A number from 0 to 1.
    Fraction,
    Duration,
    Money,
    /// A company's credits, with two decimal places at most, and of at least this many hundredths.
    Amount(u64),
    Date,
    Version,
    Region,
    /// A region, or `unknown`.
    Location,
    Selector,
    FieldPath,
    Cron,
    TimeZone,
    Citation,
    PublicKey,
    /// `env:`, `file:` or `vault:`. Anything else may be the secret itself, and is never shown.
    SecretReference,
    Json,
    /// Any JSON value, but a boolean for the decision `agent_problem`.
    Answer,
    Artifact(Holds),
    /// The relative folder of another project.
    Project,
    /// `path.py:function`
    Function,
    Type,
    /// One selector, or fields that each have a selector or a `{value: …}`.
    Wiring,
    Nullable(&'static Shape),
    /// The first shape for a scalar, the second for a list or a group of fields.
    Either(&'static Shape, &'static Shape),
    Set(&'static Shape),
    NonEmpty(&'static Shape),
    /// Order matters, and values may repeat.
    List(&'static Shape),
    Object(&'static [Field]),
    /// Objects named by their first field.
    Records(&'static [Field]),
    /// Names of the first shape, each with a value of the second.
    Map(&'static Shape, &'static Shape),
}

/// The lists whose records other fields name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Names {
    Action,
    Criterion,
    Node,
    Resource,
    Reviewer,
    Role,
    Tool,
    Trigger,
    ChangeClass,
    Department,
    Employee,
    Project,
    Team,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holds {
    Text,
    Json,
    /// JSON or YAML, by the file's name.
    Types,
    Folder,
}

/// What a child may do with an inherited value. A group of fields is judged field by field,
/// and its own rule applies where a child adds it to an inherited record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// Belongs to the layer, and is never inherited.
    Own,
    /// Nothing (E-OVERRIDE).
    Protected,
    /// Replace it, where the parent lists it in `overridable`.
    Replaceable,
    /// Nothing (E-LOOSEN).
    Control,
    /// Nothing (E-CONFLICT).
    Owned,
    Subset,
    /// A subset, where having nothing in common is E-FEASIBILITY.
    Overlap,
    Superset,
    Union,
    Lower,
    Raise,
    /// A type that accepts no more.
    Narrow,
    /// Move toward the last choice, or to false.
    Tighten,
    /// Set it to false, or replace it where the parent lists it in `overridable`.
    TightenOrReplace,
}

/// What it means for an inherited record to leave an optional field out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absent {
    /// It has no such thing, and a child cannot add one.
    None,
    /// A child may introduce it.
    Open,
    Empty,
    False,
    Count(u64),
    Text(&'static str),
    /// Whatever the node's tools have.
    FromTools,
}

const fn optional(name: &'static str, shape: Shape, doc: &'static str) -> Field {
    Field { name, shape, doc, required: false, merge: Merge::Protected, absent: Absent::None, only: None, rule: None }
}

const fn required(name: &'static str, shape: Shape, doc: &'static str) -> Field {
    Field { required: true, absent: Absent::Open, ..optional(name, shape, doc) }
}

const COUNT: Shape = Shape::Count(0, i64::MAX as u64);
const POSITIVE: Shape = Shape::Count(1, i64::MAX as u64);
const TEXTS: Shape = Shape::Set(&Shape::Text);
const RESOURCES: Shape = Shape::Set(&Shape::Name(Names::Resource));
const TOOLS: Shape = Shape::Set(&Shape::Name(Names::Tool));
const URL: Shape = Shape::Prefixed(&["https://", "http://"]);

impl Field {
    const fn merge(self, merge: Merge) -> Self {
        Self { merge, ..self }
    }

    const fn absent(self, absent: Absent) -> Self {
        Self { absent, ..self }
    }

    const fn open(self) -> Self {
        self.absent(Absent::Open)
    }

    const fn only(self, field: &'static str, values: &'static [&'static str]) -> Self {
        Self { only: Some((field, values)), ..self }
    }

    const fn rule(self, rule: &'static Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// Whether the field belongs to this record's kind. Nothing where that kind is missing or invalid.
    pub fn applies(&self, siblings: &[Field], record: &Item) -> Option<bool> {
        let Some((kind, values)) = self.only else { return Some(true) };
        Some(values.contains(&kind_of(siblings, kind, record)?))
    }
}

/// The value of the field that tells a record's kind, or its default.
pub fn kind_of<'item>(fields: &[Field], kind: &str, record: &'item Item) -> Option<&'item str> {
    match (record.get(kind), fields.iter().find(|field| field.name == kind)?.absent) {
        (Some(given), _) => given.text(),
        (None, Absent::Text(default)) => Some(default),
        (None, _) => None,
    }
}

impl Shape {
    /// The shape without its `Nullable` and `NonEmpty` wrappers.
    pub fn core(&self) -> &Shape {
        match self {
            Self::Nullable(inner) | Self::NonEmpty(inner) => inner.core(),
            shape => shape,
        }
    }

    pub fn fields(&self) -> &'static [Field] {
        match self.core() {
            Self::Object(fields) | Self::Records(fields) => fields,
            Self::Either(_, collection) => collection.fields(),
            _ => &[],
        }
    }

    /// The declaration at a path of field names. Records are passed through without their ids.
    pub fn field(&self, path: &[&str]) -> Option<&'static Field> {
        let (first, rest) = path.split_first()?;
        let field = self.fields().iter().find(|field| field.name == *first)?;
        if rest.is_empty() { Some(field) } else { field.shape.field(rest) }
    }
}

impl Names {
    pub const ALL: [Self; 13] = [
        Self::Action,
        Self::Criterion,
        Self::Node,
        Self::Resource,
        Self::Reviewer,
        Self::Role,
        Self::Tool,
        Self::Trigger,
        Self::ChangeClass,
        Self::Department,
        Self::Employee,
        Self::Project,
        Self::Team,
    ];

    /// Where the records stand in a spec.
    pub fn path(self) -> &'static [&'static str] {
        match self {
            Self::Action => &["actions"],
            Self::Criterion => &["acceptance"],
            Self::Node => &["graph", "nodes"],
            Self::Resource => &["resources"],
            Self::Reviewer => &["reviewers"],
            Self::Role => &["roles"],
            Self::Tool => &["tools"],
            Self::Trigger => &["triggers"],
            Self::ChangeClass => &["change_classes"],
            Self::Department => &["departments"],
            Self::Employee => &["employees"],
            Self::Project => &["projects"],
            Self::Team => &["teams"],
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Criterion => "criterion",
            Self::ChangeClass => "change class",
            _ => self.path().last().map_or("", |list| list.trim_end_matches('s')),
        }
    }
}
