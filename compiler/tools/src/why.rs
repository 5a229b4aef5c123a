//! Where a field's value comes from, layer by layer, and what a child may still do with it.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;
use ziac_core::chain::layer_id;
use ziac_core::compose::{Composed, composed};
use ziac_core::fields::{Absent, Field, LAYER, Merge, Shape};
use ziac_core::output::render::{Paths, canonical, default, render};
use ziac_core::read::{document, header};
use ziac_core::spec::{accesses, tool_names};
use ziac_core::suggest::suggest;
use ziac_core::words::{one_of, quoted};
use ziac_core::{Data, Db, File, Item, Loc};
use ziac_syntax::selector::{Selector, Step};

/// One field that holds a value of its own, and not further fields.
#[derive(Debug, Serialize)]
pub struct Answer {
    pub field: String,
    pub doc: &'static str,
    /// Null where no layer sets it.
    pub value: Value,
    /// Root first.
    pub layers: Vec<Say>,
    pub child_may: String,
}

/// What one layer does to a field.
#[derive(Debug, Serialize)]
pub struct Say {
    pub layer: String,
    pub owner: String,
    pub effect: Effect,
    /// What the layer itself wrote.
    pub value: Option<Value>,
    #[serde(skip)]
    pub at: Option<Loc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Silent,
    Sets,
    Inherits,
    Repeats,
    Tightens,
    Replaces,
    Refused,
}

/// A field path that names nothing.
#[derive(Debug)]
pub struct Unknown {
    pub message: String,
    pub action: String,
}

/// A field, or one record or entry of it.
#[derive(Clone)]
struct Place {
    steps: Vec<String>,
    path: String,
    field: Option<&'static Field>,
    shape: &'static Shape,
    /// The place is one record, whose declaration is still that of its list.
    is_record: bool,
}

/// For a group of fields, an answer for each one in it that has a value.
pub fn why(db: &dyn Db, spec: &Composed, path: &str) -> Result<Vec<Answer>, Unknown> {
    let not_a_path = |_| Unknown {
        message: format!("{} is not a field path", quoted(path)),
        action: "write it like `budget.max_cost` or `tools[send].approval`".into(),
    };
    let mut place = Place::top();
    for step in Selector::parse_field_path(path).map_err(not_a_path)?.steps {
        let Step::Field(name) = step else { continue };
        let known = place.names(&spec.root);
        let is_free = matches!(place.shape.core(), Shape::Map(..));
        place = place.enter(&name).filter(|_| is_free || known.contains(&name.as_str())).ok_or_else(|| {
            let within = if place.path.is_empty() { "a spec".into() } else { quoted(&place.path) };
            let action = match suggest(&name, known.iter().copied()) {
                Some(close) => format!("write `{}`", close.name()),
                None if known.is_empty() => format!("ask about {within} itself"),
                None => format!("ask about {}", one_of(&known)),
            };
            Unknown { message: format!("{within} has no {}", quoted(&name)), action }
        })?;
    }
    let mut leaves = Vec::new();
    place.clone().leaves(&spec.root, &mut leaves);
    if leaves.is_empty() {
        leaves.push(place);
    }
    Ok(leaves.iter().filter_map(|leaf| leaf.answer(db, spec)).collect())
}

impl Place {
    fn top() -> Self {
        Self { steps: Vec::new(), path: String::new(), field: None, shape: &LAYER, is_record: false }
    }

    fn find<'item>(&self, root: &'item Item) -> Option<&'item Item> {
        root.find(&self.steps)
    }

    fn is_list_of_records(&self) -> bool {
        matches!(self.shape.core(), Shape::Records(_)) && !self.is_record
    }

    /// The names that may follow.
    fn names<'item>(&self, root: &'item Item) -> Vec<&'item str> {
        let here = self.find(root);
        match self.shape.core() {
            _ if self.is_list_of_records() => here.into_iter().flat_map(Item::elements).map(Item::id).collect(),
            Shape::Map(..) => here.into_iter().flat_map(Item::members).map(|member| member.name.as_str()).collect(),
            shape => shape.fields().iter().map(|field| field.name).collect(),
        }
    }

    fn enter(&self, name: &str) -> Option<Self> {
        let steps = self.steps.iter().cloned().chain([name.to_owned()]).collect();
        let dotted = if self.path.is_empty() { name.into() } else { format!("{}.{name}", self.path) };
        let inner = Self { steps, path: dotted, is_record: false, ..*self };
        Some(match self.shape.core() {
            _ if self.is_list_of_records() => Self { path: format!("{}[{name}]", self.path), is_record: true, ..inner },
            Shape::Map(_, shape) => Self { shape, ..inner },
            shape => shape.field(&[name]).map(|field| Self { field: Some(field), shape: &field.shape, ..inner })?,
        })
    }

    fn leaves(self, root: &Item, out: &mut Vec<Self>) {
        let Some(item) = self.find(root) else { return };
        let is_group = matches!(self.shape.core(), Shape::Object(_) | Shape::Records(_) | Shape::Map(..));
        if !is_group || item.is_invalid() {
            return out.push(self);
        }
        let names = self.names(root).into_iter().skip(usize::from(self.is_record));
        names.filter_map(|name| self.enter(name)).for_each(|inner| inner.leaves(root, out));
    }

    fn answer(&self, db: &dyn Db, spec: &Composed) -> Option<Answer> {
        let field = self.field?;
        let is_inherited = self.steps.first().and_then(|top| LAYER.field(&[top]))?.merge != Merge::Own;
        let layers = &spec.layers[if is_inherited { 0 } else { spec.layers.len() - 1 }..];
        let resolved = |layer: &File| self.find(&composed(db, *layer)?.root);
        let say = |(index, layer): (usize, &File)| {
            let parent = index.checked_sub(1).map(|above| &layers[above]);
            let is_replaceable = parent.and_then(|it| composed(db, *it)).is_some_and(|it| self.is_replaceable(it));
            let (own, before) = (self.find(&document(db, *layer).root), parent.and_then(resolved));
            let same = |one: &Item, other: &Item| canonical(self.shape, one) == canonical(self.shape, other);
            let effect = match (own, before, resolved(layer)) {
                (None, None, _) => Effect::Silent,
                (None, Some(_), _) => Effect::Inherits,
                (Some(own), _, after) if !own.is_sound() || after.is_none() => Effect::Refused,
                (Some(_), None, _) => Effect::Sets,
                (Some(own), Some(before), _) if same(own, before) => Effect::Repeats,
                (_, Some(before), Some(after)) if same(before, after) && field.merge == Merge::Union => Effect::Repeats,
                (_, Some(before), Some(after)) if same(before, after) => Effect::Refused,
                _ if is_replaceable => Effect::Replaces,
                _ => Effect::Tightens,
            };
            let owner = header(db, *layer).text_of("owner").unwrap_or_default().into();
            let (value, at) = (own.map(|own| self.value(own)), own.map(|own| own.loc));
            Say { layer: layer_id(db, *layer).into(), owner, effect, value, at }
        };
        let value = self.find(&spec.root).filter(|_| field.name != "overridable");
        Some(Answer {
            field: self.path.clone(),
            doc: field.doc,
            value: value.map_or_else(|| self.default(field, spec), |item| self.value(item)),
            layers: layers.iter().enumerate().map(say).collect(),
            child_may: if is_inherited { self.child_may(field, spec, value) } else { "set its own".into() },
        })
    }

    fn value(&self, item: &Item) -> Value {
        Value::from(&render(self.shape, item, &mut Paths))
    }

    /// What stands where no layer has written a value.
    fn default(&self, field: &Field, spec: &Composed) -> Value {
        let node = self.steps.get(2).and_then(|id| spec.nodes()?.record(id));
        let names =
            |items: Vec<&Item>| BTreeSet::from_iter(items.into_iter().filter_map(Item::text)).into_iter().collect();
        match (field.name, node.filter(|_| field.absent == Absent::FromTools)) {
            ("overridable", _) => spec.replaceable.keys().map(String::as_str).collect(),
            ("tools", Some(node)) => names(tool_names(node).collect()),
            (access, Some(node)) => names(accesses(node, access, |name| spec.tool(name))),
            _ => default(field).filter(|_| self.path.contains('[')).as_ref().map_or(Value::Null, Value::from),
        }
    }

    fn is_replaceable(&self, spec: &Composed) -> bool {
        spec.replaceable.contains_key(&self.path)
    }

    fn child_may(&self, field: &Field, spec: &Composed, value: Option<&Item>) -> String {
        // What a child may add is decided at the outermost field that no layer has set.
        let inward = self
            .steps
            .iter()
            .take_while(|_| value.is_none())
            .scan(Self::top(), |place, name| place.enter(name).inspect(|inner| *place = inner.clone()));
        let absent = inward.into_iter().skip_while(|place| place.find(&spec.root).is_some());
        let closed = absent
            .filter_map(|place| place.field.filter(|_| place.path.contains('[')))
            .find(|it| it.absent != Absent::Open);
        let is_open = closed.is_none();
        let data = value.map(|item| &item.data);
        let words = match (field.merge, data) {
            _ if field.name == "overridable" => "replace these fields, and list again those that it sets",
            _ if self.is_replaceable(spec) => "replace it, since `overridable` lists it",
            (_, None) if is_open => "set it, since no layer has",
            (_, None) if closed.is_some_and(|it| it.absent == Absent::None) => "not add it to this inherited record",
            (Merge::Subset | Merge::Overlap, Some(Data::Null)) => "limit it to a set",
            (Merge::Subset | Merge::Overlap, _) => "take entries away, and add none",
            (Merge::Superset | Merge::Union, _) => "add entries, and take none away",
            (Merge::Lower, _) => "lower it, and not raise it",
            (Merge::Raise, _) => "raise it, and not lower it",
            (Merge::Narrow, _) => "give a type that accepts no more",
            (Merge::Tighten | Merge::TightenOrReplace, Some(Data::Bool(true))) => "set it to `false`",
            (Merge::Tighten, Some(Data::Text(now))) => {
                let Shape::Choice(choices) = self.shape else { return String::new() };
                let stricter: Vec<_> = choices.iter().skip_while(|choice| **choice != now).skip(1).collect();
                if !stricter.is_empty() {
                    return format!("tighten it to {}", one_of(stricter));
                }
                "not change it: it is as strict as it can be"
            }
            (Merge::Tighten | Merge::TightenOrReplace, _) => "not change it: it is as strict as it can be",
            (Merge::Replaceable, _) => "not change it, unless the layer that set it lists it in `overridable`",
            (Merge::Owned, _) => "not change it: only its owner does",
            (Merge::Control, _) => "not change it: it is a control",
            (Merge::Own | Merge::Protected, _) => "not change it",
        };
        words.into()
    }
}
