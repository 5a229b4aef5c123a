//! A value that has been read against its declaration. Layers, the resolved spec and configurations are trees of these.

use std::sync::Arc;

use ziac_syntax::cron::Cron;
use ziac_syntax::quantity::{Duration, Money};
use ziac_syntax::selector::Selector;
use ziac_syntax::{Json, Span, Text};

use crate::Loc;
use crate::read::artifact::Artifact;
use crate::read::schema::Schema;
use crate::types::Type;

/// Its place also tells which layer set it.
#[derive(Clone, Debug, Eq)]
pub struct Item {
    pub loc: Loc,
    pub data: Data,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    /// Present, already reported, and never judged again.
    Invalid,
    Null,
    Bool(bool),
    Count(u64),
    Text(Text),
    Duration(Duration),
    Money(Arc<Money>),
    Cron(Arc<(Text, Cron)>),
    Selector(Arc<Selector>),
    Json(Arc<Json>),
    Artifact(Arc<Artifact>),
    /// A Python file and the name of a function in it.
    Function(Arc<(Artifact, Text)>),
    Type(Arc<Schema>),
    /// Sets are sorted by value and records by id, so nothing later depends on the order in the file.
    List(Arc<[Item]>),
    /// A record's id comes first.
    Object(Arc<[Member]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: Text,
    /// Its position among the declared fields. Zero in a map of free names.
    pub slot: u8,
    /// In the same piece as `item`.
    pub key: Span,
    pub item: Item,
}

/// After an edit, most records are the very ones that they were. `Arc` notices that only for sized values.
impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.loc == other.loc && (self.shares_data(other) || self.data == other.data)
    }
}

impl Member {
    pub fn key_loc(&self) -> Loc {
        self.item.loc.at(self.key)
    }
}

impl Item {
    pub fn invalid(loc: Loc) -> Self {
        Self { loc, data: Data::Invalid }
    }

    pub(crate) fn shares_data(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Object(own), Data::Object(theirs)) => Arc::ptr_eq(own, theirs),
            (Data::List(own), Data::List(theirs)) => Arc::ptr_eq(own, theirs),
            _ => false,
        }
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.data, Data::Invalid)
    }

    /// Whether nothing in it is invalid, at any depth.
    pub fn is_sound(&self) -> bool {
        !self.is_invalid()
            && self.elements().iter().all(Self::is_sound)
            && self.members().iter().all(|member| member.item.is_sound())
    }

    pub fn members(&self) -> &[Member] {
        match &self.data {
            Data::Object(members) => members,
            _ => &[],
        }
    }

    /// One bit for each declared field that it has.
    pub(crate) fn slots(&self) -> u64 {
        self.members().iter().fold(0, |bits, member| bits | 1 << member.slot)
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        let members = self.members();
        // Only a map of free names has more members than there are slots, and it is sorted as it is read.
        if members.len() > u64::BITS as usize
            && let Ok(index) = members.binary_search_by(|member| member.name.as_str().cmp(name))
        {
            return members.get(index);
        }
        members.iter().find(|member| member.name == name)
    }

    /// A field. Every field of an invalid value is itself present and invalid.
    pub fn get(&self, name: &str) -> Option<&Item> {
        if self.is_invalid() { Some(self) } else { self.member(name).map(|member| &member.item) }
    }

    pub fn at(&self, path: &[&str]) -> Option<&Item> {
        path.iter().try_fold(self, |item, name| item.get(name))
    }

    /// The same, where a step may also be a record's id.
    pub fn find(&self, path: &[impl AsRef<str>]) -> Option<&Item> {
        path.iter().map(AsRef::as_ref).try_fold(self, |item, name| item.get(name).or_else(|| item.record(name)))
    }

    /// The place of a field path such as `tools[send].kind`, or of the nearest field above it that exists.
    pub fn place_of(&self, path: &str) -> Loc {
        let (mut item, mut loc) = (self, self.loc);
        for name in path.split(['.', '[', ']']).filter(|name| !name.is_empty()) {
            let member = item.member(name).map(|member| (&member.item, member.key_loc()));
            let Some(next) = member.or_else(|| item.record(name).map(|record| (record, record.id_loc()))) else {
                break;
            };
            (item, loc) = next;
        }
        loc
    }

    /// A copy with one field replaced, or removed.
    pub fn with(&self, name: &str, member: Option<Member>) -> Item {
        let mut members = self.members().to_vec();
        match (members.iter().position(|it| it.name == name), member) {
            (Some(index), Some(member)) => members[index] = member,
            (Some(index), None) => drop(members.remove(index)),
            (None, member) => members.extend(member),
        }
        Item { loc: self.loc, data: Data::Object(members.into()) }
    }

    /// A copy with the value of a field that it has changed.
    pub fn changing(&self, name: &str, change: impl FnOnce(&Item) -> Data) -> Item {
        let Some(old) = self.member(name) else { return self.clone() };
        self.with(name, Some(Member { item: Item { loc: old.item.loc, data: change(&old.item) }, ..old.clone() }))
    }

    pub fn elements(&self) -> &[Item] {
        match &self.data {
            Data::List(elements) => elements,
            _ => &[],
        }
    }

    /// The elements of a field, or none where it is absent.
    pub fn list(&self, name: &str) -> &[Item] {
        self.get(name).map_or(&[], Self::elements)
    }

    /// The valid texts of a set.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.elements().iter().filter_map(Self::text)
    }

    pub fn names(&self, field: &str) -> impl Iterator<Item = &str> + Clone + use<'_> {
        self.list(field).iter().filter_map(Self::text)
    }

    /// A record's id.
    pub fn id(&self) -> &str {
        self.members().first().and_then(|key| key.item.text()).unwrap_or_default()
    }

    pub fn id_loc(&self) -> Loc {
        self.members().first().map_or(self.loc, |key| key.item.loc)
    }

    /// The record with this id, in a list of records.
    pub fn record(&self, id: &str) -> Option<&Item> {
        let records = self.elements();
        records.binary_search_by(|record| record.id().cmp(id)).ok().and_then(|index| records.get(index))
    }

    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn text_of(&self, name: &str) -> Option<&str> {
        self.get(name)?.text()
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.text_of(name) == Some(value)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        match self.get(name)?.data {
            Data::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn count(&self, name: &str) -> Option<u64> {
        match self.get(name)?.data {
            Data::Count(count) => Some(count),
            _ => None,
        }
    }

    pub fn duration(&self, name: &str) -> Option<Duration> {
        match self.get(name)?.data {
            Data::Duration(duration) => Some(duration),
            _ => None,
        }
    }

    pub fn selector(&self) -> Option<&Selector> {
        match &self.data {
            Data::Selector(selector) => Some(selector),
            _ => None,
        }
    }

    /// The place of one step of a selector.
    pub fn step_loc(&self, step: usize) -> Loc {
        self.selector().map_or(self.loc, |selector| self.loc.at(selector.step_span(step, self.loc.span)))
    }

    /// The place of a name without its quotes, so that a fix keeps them.
    pub fn name_loc(&self) -> Loc {
        let length = self.text().map_or(0, str::len);
        self.loc.at(self.loc.span.within(length, Span::new(0, length)))
    }

    pub fn json(&self) -> Option<&Json> {
        match &self.data {
            Data::Json(json) => Some(json),
            _ => None,
        }
    }

    pub fn artifact(&self) -> Option<&Artifact> {
        match &self.data {
            Data::Artifact(artifact) => Some(artifact),
            Data::Function(function) => Some(&function.0),
            _ => None,
        }
    }

    /// The type in a field. A missing or invalid one is broken, so nothing is judged by it.
    pub fn type_of(&self, name: &str) -> Type {
        match self.get(name).map(|item| &item.data) {
            Some(Data::Type(schema)) => schema.ty.clone(),
            _ => Type::broken(),
        }
    }

    /// How two limits compare. Nothing where they are of different currencies, or one is invalid.
    pub fn compare(&self, other: &Item) -> Option<std::cmp::Ordering> {
        match (&self.data, &other.data) {
            (Data::Count(own), Data::Count(other)) => Some(own.cmp(other)),
            (Data::Duration(own), Data::Duration(other)) => Some(own.cmp(other)),
            (Data::Text(own), Data::Text(other)) => Some(own.cmp(other)),
            (Data::Money(own), Data::Money(other)) if own.currency == other.currency => {
                Some(own.amount.cmp(&other.amount))
            }
            _ => None,
        }
    }
}
