//! A place in the syntax, with the declaration that governs it. Works on text that is not valid.

use ziac_core::Item;
use ziac_core::fields::{Field, Merge, Shape};
use ziac_syntax::{Entry, Node, Value};

use super::tree::touches;

/// What a node is expected to hold.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Fields(&'static [Field]),
    Records(&'static [Field]),
    Elements(&'static Shape),
    /// The shapes of its keys and of its values.
    Map(&'static Shape, &'static Shape),
    /// The keywords of an inline JSON Schema.
    Schema,
    Leaf(&'static Shape),
    Unknown,
}

/// One step down from the top of a file.
#[derive(Clone, Copy)]
pub struct Level<'tree> {
    pub node: &'tree Node,
    pub form: Form,
    /// Nothing for an element of a list.
    pub entry: Option<&'tree Entry>,
    pub field: Option<&'static Field>,
}

/// The levels from the top of a file down to one node. There is always the top.
#[derive(Clone, Copy)]
pub struct Site<'tree>(pub &'tree [Level<'tree>]);

impl Form {
    /// Whether it holds fields, records or entries, and is not one value.
    pub fn is_group(self) -> bool {
        matches!(self, Self::Fields(_) | Self::Records(_) | Self::Map(..))
    }

    fn of(shape: &'static Shape, node: &Node) -> Self {
        let is_map = matches!(node.value, Value::Map(_));
        match shape.core() {
            Shape::Either(_, inner) if is_map || matches!(node.value, Value::List(_)) => Self::of(inner, node),
            Shape::Either(inner, _) => Self::of(inner, node),
            Shape::Object(fields) => Self::Fields(fields),
            Shape::Records(fields) => Self::Records(fields),
            Shape::Set(element) | Shape::List(element) => Self::Elements(element),
            Shape::Map(key, value) => Self::Map(key, value),
            Shape::Wiring if is_map => Self::Map(&Shape::Text, &Shape::Either(&Shape::Selector, &Shape::Json)),
            Shape::Wiring => Self::Leaf(&Shape::Selector),
            Shape::Type if is_map => Self::Schema,
            leaf => Self::Leaf(leaf),
        }
    }
}

impl<'tree> Level<'tree> {
    pub fn top(shape: &'static Shape, node: &'tree Node) -> Self {
        Self { node, form: Form::of(shape, node), entry: None, field: None }
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let entries = self.node.entries().iter().map(move |entry| {
            let field = match self.form {
                Form::Fields(fields) => fields.iter().find(|field| field.name == entry.key),
                _ => None,
            };
            let shape = match (self.form, entry.key.as_str()) {
                (Form::Map(_, value), _) => Some(value),
                (Form::Schema, "$ref" | "items" | "additionalProperties" | "propertyNames") => Some(&Shape::Type),
                (Form::Schema, "properties" | "$defs" | "definitions") => Some(&Shape::Map(&Shape::Text, &Shape::Type)),
                (Form::Schema, "prefixItems" | "anyOf" | "oneOf" | "allOf") => Some(&Shape::List(&Shape::Type)),
                _ => field.map(|field| &field.shape),
            };
            let form = shape.map_or(Form::Unknown, |shape| Form::of(shape, &entry.node));
            Self { node: &entry.node, form, entry: Some(entry), field }
        });
        entries.chain(self.node.elements().iter().map(move |node| {
            let form = match self.form {
                Form::Records(fields) => Form::Fields(fields),
                Form::Elements(shape) => Form::of(shape, node),
                _ => Form::Unknown,
            };
            Self { node, form, entry: None, field: None }
        }))
    }

    pub fn is_key_at(self, offset: u32) -> bool {
        self.entry.is_some_and(|entry| touches(entry.key_span, offset))
    }

    /// The levels down to the key or value at an offset.
    pub fn down_to(self, offset: u32) -> Vec<Self> {
        let next = |level: &Self| {
            let holds = |child: &Self| child.is_key_at(offset) || touches(child.node.span, offset);
            level.children().find(holds).filter(|_| !level.is_key_at(offset))
        };
        std::iter::successors(Some(self), next).collect()
    }

    /// Visits every node below this one, each before what it holds.
    pub fn walk(self, visit: &mut impl FnMut(Site<'_>)) {
        fn descend(levels: &mut Vec<Level<'_>>, visit: &mut impl FnMut(Site<'_>)) {
            for child in levels.last().copied().into_iter().flat_map(Level::children) {
                levels.push(child);
                visit(Site(levels));
                descend(levels, visit);
                levels.pop();
            }
        }
        descend(&mut vec![self], visit);
    }

    /// The name of an entry, or the id of a record.
    pub fn name(self) -> Option<&'tree str> {
        match (self.entry, self.form) {
            (Some(entry), _) => Some(&entry.key),
            (None, Form::Fields([id, ..])) => self.node.get(id.name)?.text().map(|id| id.as_str()),
            _ => None,
        }
    }
}

impl<'tree> Site<'tree> {
    pub fn level(self) -> Level<'tree> {
        self.0[self.0.len() - 1]
    }

    pub fn node(self) -> &'tree Node {
        self.level().node
    }

    /// The top is its own holder.
    pub fn holder(self) -> Self {
        Self(&self.0[..(self.0.len() - 1).max(1)])
    }

    /// The declared fields on the way down. Records' ids and the keys of maps are left out.
    pub fn fields(self) -> Vec<&'static str> {
        self.0.iter().filter_map(|level| Some(level.field?.name)).collect()
    }

    /// The innermost declared field.
    pub fn field(self) -> Option<&'static Field> {
        self.0.iter().rev().find_map(|level| level.field)
    }

    /// Whether it is in one of the fields that no layer inherits.
    pub fn is_own(self) -> bool {
        self.0.get(1).and_then(|top| top.field).is_some_and(|field| field.merge == Merge::Own)
    }

    /// The outermost record that it is, or is in.
    pub fn record(self) -> Option<Self> {
        let list = self.0.iter().position(|level| matches!(level.form, Form::Records(_)))?;
        self.0.get(..list + 2).map(Self)
    }

    /// Whether it is the id of the outermost record.
    pub fn is_record_id(self) -> bool {
        let is_first = |record: Self| matches!((record.level().form, self.level().field), (Form::Fields([id, ..]), Some(field)) if id.name == field.name);
        self.record().is_some_and(|record| record.0.len() + 1 == self.0.len() && is_first(record))
    }

    /// The field or map entry that it is part of and that has one value, such as a whole set or a whole type.
    pub fn value(self) -> Self {
        let is_value = |level: &Level<'_>| {
            level.field.is_some_and(|field| matches!(field.shape, Shape::Wiring)) || !level.form.is_group()
        };
        self.0.iter().position(is_value).map_or(self, |index| Self(&self.0[..=index]))
    }

    /// The same place in a layer that has been read or composed.
    pub fn find_in(self, root: &Item) -> Option<&Item> {
        self.0[1..].iter().try_fold(root, |item, level| match level.entry {
            Some(entry) => item.get(&entry.key),
            None => item.record(level.name()?),
        })
    }

    /// Such as `tools[send].approval`.
    pub fn path(self) -> String {
        let step = |level: &Level<'_>| match (level.entry, level.name()) {
            (Some(entry), _) => format!(".{}", entry.key),
            (None, id) => format!("[{}]", id.unwrap_or_default()),
        };
        self.0[1..].iter().map(step).collect::<String>().trim_start_matches('.').into()
    }
}
