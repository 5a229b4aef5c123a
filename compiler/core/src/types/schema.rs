//! A type in memory: the kinds that it allows, and the rules that all its values meet. Holds no spans.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use ziac_syntax::{Decimal, Json, Text};

use super::Kinds;
use super::numbers::digits;
use super::pattern::Pattern;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type(pub(super) Form);

/// The key under which the caller files the target of a `$ref`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference(pub Arc<str>);

/// A reference that is missing here was already reported, so whatever meets it is left unjudged.
pub type Definitions = FxHashMap<Reference, Type>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Kinds(Kinds),
    Schema(Arc<Schema>),
    Broken,
    /// A part of a type that was too large to take apart. Whatever meets it is undecided.
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Schema {
    pub kinds: Kinds,
    pub title: Option<Text>,
    pub rules: Vec<Rule>,
    /// The bytes in the longest name of its own fields.
    pub longest_name: usize,
}

/// As in JSON Schema, a rule about one kind of value passes every other kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Values(Arc<Values>),
    Bound(Bound),
    MultipleOf(Decimal),
    Length(Count),
    Pattern(Pattern),
    List(Arc<ListRule>),
    Object(Arc<ObjectRule>),
    AnyOf(Arc<[Type]>),
    OneOf(Arc<[Type]>),
    Also(Type),
    Ref(Reference),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Values {
    pub sorted: Vec<Json>,
    /// Each list and object among them, as the tuple or closed object that has only that value.
    pub containers: Vec<Type>,
    pub heaviest: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bound {
    pub value: Decimal,
    pub upper: bool,
    pub exclusive: bool,
}

/// How many characters, elements or fields, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Count {
    pub min: u64,
    pub max: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct ListRule {
    pub prefix: Vec<Type>,
    pub rest: Type,
    pub count: Count,
    pub unique: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct ObjectRule {
    /// Sorted by name. A name that is only in `required` has the type of `others`.
    pub fields: Vec<Field>,
    /// `None` where the schema is silent or says `true`: any other field is allowed, and none is declared.
    pub others: Option<Type>,
    pub names: Type,
    pub count: Count,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub name: Text,
    pub ty: Type,
    pub required: bool,
}

static ANY: Type = Type(Form::Kinds(Kinds::ANY));

impl Type {
    pub fn any() -> Self {
        Self::of(Kinds::ANY)
    }

    pub fn never() -> Self {
        Self::of(Kinds::NONE)
    }

    /// Stands for a type whose fault is already reported.
    pub fn broken() -> Self {
        Self(Form::Broken)
    }

    pub fn of(kinds: Kinds) -> Self {
        Self(Form::Kinds(kinds))
    }

    /// A whole number from zero up.
    pub fn count() -> Self {
        Self::new(Kinds::INTEGER, vec![Rule::Bound(Bound { value: 0.into(), upper: false, exclusive: false })])
    }

    pub fn constant(value: Json) -> Self {
        Self::one_of_values(vec![value])
    }

    pub fn one_of_values(values: Vec<Json>) -> Self {
        let kinds = values.iter().fold(Kinds::NONE, |kinds, value| kinds | Kinds::of(value));
        Self::new(kinds, vec![Rule::values(values)])
    }

    /// Each field is its name, its type and whether it is required.
    pub fn closed_object(fields: Vec<(Text, Type, bool)>) -> Self {
        let fields = fields.into_iter().map(|(name, ty, required)| Field { name, ty, required }).collect();
        Self::object(fields, Some(Self::never()))
    }

    pub fn list_between(element: Type, min: u64, max: u64) -> Self {
        Self::list(Vec::new(), element, Count { min, max })
    }

    pub fn any_of(mut branches: Vec<Type>) -> Self {
        branches.retain(|branch| !branch.is_never());
        branches.dedup();
        match branches.as_slice() {
            [] => Self::never(),
            [only] => only.clone(),
            _ => Self::new(Kinds::ANY, vec![Rule::AnyOf(branches.into())]),
        }
    }

    pub(super) fn all_of(mut parts: Vec<Type>) -> Self {
        parts.retain(|part| !part.is_any());
        match parts.as_slice() {
            [only] => only.clone(),
            _ if parts.iter().any(Self::is_never) => Self::never(),
            _ => Self::new(Kinds::ANY, parts.into_iter().map(Rule::Also).collect()),
        }
    }

    pub(super) fn new(kinds: Kinds, rules: Vec<Rule>) -> Self {
        Self::titled(kinds, rules, None)
    }

    pub(super) fn titled(kinds: Kinds, rules: Vec<Rule>, title: Option<Text>) -> Self {
        if title.is_none() && (rules.is_empty() || kinds == Kinds::NONE) {
            return Self::of(kinds);
        }
        let fields = rules.iter().flat_map(|rule| if let Rule::Object(it) = rule { &it.fields[..] } else { &[] });
        let longest_name = fields.map(|field| field.name.len()).max().unwrap_or(0);
        Self(Form::Schema(Arc::new(Schema { kinds, title, rules, longest_name })))
    }

    pub(super) fn list(prefix: Vec<Type>, rest: Type, count: Count) -> Self {
        Self::new(Kinds::LIST, vec![Rule::List(Arc::new(ListRule { prefix, rest, count, unique: false }))])
    }

    pub(super) fn object(mut fields: Vec<Field>, others: Option<Type>) -> Self {
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        fields.dedup_by(|one, other| one.name == other.name);
        let rule = ObjectRule { fields, others, names: Self::any(), count: Count::ANY };
        Self::new(Kinds::OBJECT, vec![Rule::Object(Arc::new(rule))])
    }

    fn spelling(value: &Json) -> Self {
        match value {
            Json::List(elements) => {
                let count = Count::at_least(elements.len() as u64);
                Self::list(elements.iter().map(Self::spelling).collect(), Self::never(), count)
            }
            Json::Object(members) => Self::closed_object(
                members.iter().map(|(name, value)| (name.clone(), Self::spelling(value), true)).collect(),
            ),
            scalar => Self::constant(scalar.clone()),
        }
    }

    pub(super) fn is_any(&self) -> bool {
        self.plain() == Some(Kinds::ANY)
    }

    /// Whether it is a part of a type that was too large to take apart.
    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.0, Form::Unknown)
    }

    pub(super) fn is_never(&self) -> bool {
        self.plain() == Some(Kinds::NONE)
    }

    /// Its kinds, if it has no other rule.
    pub(super) fn plain(&self) -> Option<Kinds> {
        self.parts().filter(|(_, rules)| rules.is_empty()).map(|(kinds, _)| kinds)
    }

    pub(super) fn parts(&self) -> Option<(Kinds, &[Rule])> {
        match &self.0 {
            Form::Kinds(kinds) => Some((*kinds, &[])),
            Form::Schema(schema) => Some((schema.kinds, &schema.rules)),
            Form::Broken | Form::Unknown => None,
        }
    }

    /// A key for tables that also keep the type alive. Nothing may be ordered by it, since it differs between runs.
    pub(super) fn identity(&self) -> usize {
        match &self.0 {
            Form::Kinds(kinds) => kinds.bits().into(),
            Form::Broken => 128,
            Form::Unknown => 129,
            Form::Schema(schema) => Arc::as_ptr(schema) as usize,
        }
    }
}

impl Rule {
    pub fn values(mut sorted: Vec<Json>) -> Self {
        sorted.sort();
        sorted.dedup();
        let containers = sorted.iter().filter(|value| matches!(value, Json::List(_) | Json::Object(_)));
        let containers = containers.map(Type::spelling).collect();
        let heaviest = sorted.iter().map(weight).max().unwrap_or(0);
        Self::Values(Arc::new(Values { sorted, containers, heaviest }))
    }

    pub fn concerns(&self) -> Kinds {
        match self {
            Self::Bound(_) | Self::MultipleOf(_) => Kinds::NUMBER,
            Self::Length(_) | Self::Pattern(_) => Kinds::TEXT,
            Self::List(_) => Kinds::LIST,
            Self::Object(_) => Kinds::OBJECT,
            Self::Values(_) | Self::AnyOf(_) | Self::OneOf(_) | Self::Also(_) | Self::Ref(_) => Kinds::ANY,
        }
    }
}

/// The size by which a witness is smallest: one for each value in it, and one for each character of text.
pub(super) fn weight(value: &Json) -> u64 {
    1 + match value {
        Json::Text(text) => text.chars().count() as u64,
        Json::List(elements) => elements.iter().map(weight).sum(),
        Json::Object(members) => members.values().map(weight).sum(),
        _ => 0,
    }
}

/// The steps that it takes to copy, compare or hash a value.
pub(super) fn bulk(value: &Json) -> u64 {
    4 + match value {
        Json::Null | Json::Bool(_) => 0,
        Json::Number(number) => digits(number) / 4,
        Json::Text(text) => text_bulk(text),
        Json::List(elements) => elements.iter().map(bulk).sum(),
        Json::Object(members) => members.iter().map(|(name, value)| 8 + text_bulk(name) + bulk(value)).sum(),
    }
}

pub(super) fn text_bulk(text: &str) -> u64 {
    text.len() as u64 / 8
}

impl Values {
    pub fn contains(&self, value: &Json) -> bool {
        self.sorted.binary_search(value).is_ok()
    }
}

impl Bound {
    pub fn allows(&self, number: &Decimal) -> bool {
        match number.cmp(&self.value) {
            std::cmp::Ordering::Equal => !self.exclusive,
            order => order.is_lt() == self.upper,
        }
    }

    pub fn opposite(&self) -> Self {
        Self { value: self.value.clone(), upper: !self.upper, exclusive: !self.exclusive }
    }

    pub fn implies(&self, other: &Self) -> bool {
        self.upper == other.upper && (other.allows(&self.value) || self.exclusive && self.value == other.value)
    }
}

impl Count {
    pub const ANY: Self = Self { min: 0, max: u64::MAX };

    pub fn at_least(min: u64) -> Self {
        Self { min, ..Self::ANY }
    }

    pub fn at_most(max: u64) -> Self {
        Self { max, ..Self::ANY }
    }

    pub fn allows(self, count: u64) -> bool {
        (self.min..=self.max).contains(&count)
    }

    pub fn and(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn implies(self, other: Self) -> bool {
        self.and(other) == self
    }

    /// The counts below it, and those above.
    pub fn outside(self) -> impl Iterator<Item = Self> {
        let below = self.min.checked_sub(1).map(Self::at_most);
        below.into_iter().chain(self.max.checked_add(1).map(Self::at_least))
    }
}

impl ListRule {
    pub fn element(&self, index: usize) -> &Type {
        self.prefix.get(index).unwrap_or(&self.rest)
    }
}

impl ObjectRule {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(self.fields.binary_search_by(|field| field.name.as_str().cmp(name)).ok()?)
    }

    pub fn other(&self) -> &Type {
        self.others.as_ref().unwrap_or(&ANY)
    }

    pub fn member(&self, name: &str) -> &Type {
        self.field(name).map_or(self.other(), |field| &field.ty)
    }

    pub fn required(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.required)
    }

    pub fn requires(&self, name: &str) -> bool {
        self.field(name).is_some_and(|field| field.required)
    }
}
