//! Reads groups of fields, records, sets and maps.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use ziac_syntax::{Entry, Node, Text, Value};

use super::Reader;
use crate::fields::{Field, Shape};
use crate::output::render::canonical;
use crate::suggest::{Suggestion, suggest};
use crate::words::{one_of, quoted};
use crate::{Data, Diagnostic, Item, Member, rules};

impl Reader<'_> {
    /// `top` is given for a file's top level, and picks the fields to read.
    pub(super) fn object(&mut self, fields: &'static [Field], node: &Node, top: Option<fn(&Field) -> bool>) -> Data {
        let from = self.members.len();
        for entry in node.entries() {
            let (slot, is_meant) = match fields.iter().position(|field| field.name == entry.key) {
                Some(slot) => (slot, true),
                None if top.is_some() && entry.key.starts_with("x-") => continue,
                None => match self.unknown_field(fields, node, entry) {
                    Some(guess) if self.members[from..].iter().all(|member| usize::from(member.slot) != guess.0) => {
                        guess
                    }
                    _ => continue,
                },
            };
            let field = &fields[slot];
            let item = match field.shape {
                _ if top.is_some_and(|wanted| !wanted(field)) => continue,
                _ if !is_meant => Item::invalid(self.loc(entry.node.span)),
                Shape::Answer if entry.node.value == Value::Null => continue,
                Shape::Answer if node.get("id").and_then(Node::text).is_some_and(|id| id == "agent_problem") => {
                    self.item(&Shape::Bool, &entry.node, field)
                }
                _ => self.item(&field.shape, &entry.node, field),
            };
            self.members.push(Member {
                name: Text::const_new(field.name),
                slot: slot as u8,
                key: entry.key_span,
                item,
            });
        }
        if let Some(index @ 1..) = self.members[from..].iter().position(|member| member.slot == 0) {
            self.members.swap(from, from + index);
        }
        Data::Object(self.members.drain(from..).collect())
    }

    /// Reports it, and gives the field that it stands for and whether that is sure.
    fn unknown_field(&mut self, fields: &'static [Field], node: &Node, entry: &Entry) -> Option<(usize, bool)> {
        let names = || fields.iter().map(|field| field.name);
        // In brackets, `{a:1}` is one name with no value.
        let (typed, lacks_space) = entry.key.split_once(':').map_or((&*entry.key, false), |(name, _)| (name, true));
        // Tools are named by `name` and other records by `id`, which is easily mixed up.
        let is_key = |name: &&str| ["id", "name"].contains(name);
        let own_key = names().next().filter(|key| is_key(key) && is_key(&typed) && node.get(key).is_none());
        let suggestion = own_key.map(Suggestion::Meant).or_else(|| suggest(typed, names()));
        let free = suggestion.filter(|close| node.get(close.name()).is_none());
        let at = self.loc(entry.key_span);
        let message = format!("{} is not a field here", quoted(&entry.key));
        self.diagnostics.push(match (suggestion, free) {
            (_, Some(close)) if lacks_space => {
                rules::UNKNOWN_FIELD.at(at, message, format!("put a space after the colon of `{}:`", close.name()))
            }
            (Some(close), None) => {
                rules::UNKNOWN_FIELD.at(at, message, format!("remove it: `{}` is already set", close.name()))
            }
            _ if free.is_none() && entry.node.value == Value::Null && entry.key.contains(' ') => rules::UNQUOTED_TEXT
                .at(at, format!("{message}; in brackets, a comma ends a text"), "put the text in quotes"),
            _ => rules::UNKNOWN_FIELD.at(at, message, format!("remove it, or use {}", one_of(names()))).suggest(free),
        });
        let slot = names().position(|name| Some(name) == free.map(Suggestion::name))?;
        Some((slot, matches!(free, Some(Suggestion::Meant(_))) && !lacks_space))
    }

    pub(super) fn records(&mut self, fields: &'static [Field], node: &Node, field: &'static Field) -> Data {
        let mut records: Vec<Item> = node.elements().iter().map(|node| self.record(fields, node, field)).collect();
        settle(&mut records, field, &mut self.diagnostics);
        Data::List(records.into())
    }

    /// A record that has no valid id is invalid as a whole: nothing can name or patch it.
    fn record(&mut self, fields: &'static [Field], node: &Node, list: &'static Field) -> Item {
        let (loc, key) = (self.loc(node.span), fields[0].name);
        match node.value {
            Value::Map(_) => {}
            Value::Broken => return Item::invalid(loc),
            _ => {
                let message = format!("an entry of `{}` must be a group of fields, not {}", list.name, node.describe());
                return Item { loc, data: self.invalid(node, list, message, format!("write it as `{key}: …`")) };
            }
        }
        let record = Item { loc, data: self.object(fields, node, None) };
        if record.get(key).is_none() {
            let start = node.entries().first().map_or(loc, |first| self.loc(first.key_span));
            let message = format!("this entry of `{}` has no `{key}`", list.name);
            self.diagnostics.push(rules::MISSING_FIELD.at(start, message, format!("add `{key}`")));
        }
        if record.text_of(key).is_some() { record } else { Item::invalid(loc) }
    }

    pub(super) fn set(&mut self, element: &'static Shape, node: &Node, field: &'static Field) -> Data {
        if let [only] = node.elements() {
            return Data::List([self.item(element, only, field)].into());
        }
        let mut items: Vec<Item> = node.elements().iter().map(|node| self.item(element, node, field)).collect();
        items.sort_by(|left, right| order(element, left, right));
        items.dedup_by(|later, first| later.is_sound() && order(element, later, first).is_eq());
        Data::List(items.into())
    }

    pub(super) fn map(
        &mut self,
        key: &'static Shape,
        value: &'static Shape,
        node: &Node,
        field: &'static Field,
    ) -> Data {
        let mut members = Vec::with_capacity(node.entries().len());
        for entry in node.entries() {
            let typed = Node { span: entry.key_span, value: Value::Text(entry.key.clone()) };
            let Data::Text(name) = self.data(key, &typed, field) else { return Data::Invalid };
            members.push(Member { name, slot: 0, key: entry.key_span, item: self.item(value, &entry.node, field) });
        }
        members.sort_by(|left, right| left.name.cmp(&right.name));
        Data::Object(members.into())
    }

    pub(super) fn wiring(&mut self, node: &Node, field: &'static Field) -> Data {
        let mut members = Vec::with_capacity(node.entries().len());
        for Entry { key, key_span, node } in node.entries() {
            let data = match (&node.value, node.entries()) {
                (Value::Text(_) | Value::Broken, _) => self.data(&Shape::Selector, node, field),
                (_, [only]) if only.key == "value" => self.json(&only.node),
                _ => self.invalid(
                    node,
                    field,
                    format!("{} in `with` is {}, and not a selector", quoted(key), node.describe()),
                    "write a selector such as `draft.text`, or a fixed value as `{value: …}`",
                ),
            };
            members.push(Member {
                name: key.clone(),
                slot: 0,
                key: *key_span,
                item: Item { loc: self.loc(node.span), data },
            });
        }
        members.sort_by(|left, right| left.name.cmp(&right.name));
        Data::Object(members.into())
    }
}

fn order(shape: &'static Shape, left: &Item, right: &Item) -> Ordering {
    match (left.text(), right.text()) {
        (Some(left), Some(right)) => left.cmp(right),
        _ => canonical(shape, left).cmp(&canonical(shape, right)),
    }
}

/// Sorts records by id. Of two with one id the later is invalid, and the first keeps only its id, since a name may
/// mean either.
pub(crate) fn settle(records: &mut [Item], list: &Field, diagnostics: &mut Vec<Diagnostic>) {
    if records.len() < 2 {
        return;
    }
    records.sort_by(|left, right| left.id().cmp(right.id()));
    let mut prints: Vec<u64> = records.iter().map(|record| fingerprint(record.id())).collect();
    prints.sort_unstable();
    if prints.windows(2).all(|pair| pair[0] != pair[1]) {
        return;
    }
    let folds = list.shape.fields().first().is_some_and(|key| matches!(key.shape, Shape::Id));
    let mut seen: FxHashMap<String, Item> = FxHashMap::default();
    let mut ambiguous = FxHashSet::default();
    for record in records.iter_mut().filter(|record| !record.is_invalid()) {
        let key = if folds { record.id().replace('-', "_") } else { record.id().to_owned() };
        let Some(first) = seen.get(&key) else {
            seen.insert(key, record.clone());
            continue;
        };
        diagnostics.push(duplicate(list, record, first));
        ambiguous.insert(first.id().to_owned());
        *record = Item::invalid(record.loc);
    }
    for record in records.iter_mut().filter(|record| ambiguous.contains(record.id())) {
        let unjudged = |member: &Member| Member { item: Item::invalid(member.item.loc), ..member.clone() };
        let members = record.members().iter().map(|it| if it.slot == 0 { it.clone() } else { unjudged(it) });
        record.data = Data::Object(members.collect());
    }
    records.sort_by(|left, right| left.id().cmp(right.id()));
}

/// Equal for two ids that differ only in `-` and `_`, and seldom otherwise.
pub(crate) fn fingerprint(id: &str) -> u64 {
    let fold =
        |print: u64, byte: u8| print.wrapping_mul(131).wrapping_add(if byte == b'-' { b'_' } else { byte }.into());
    id.bytes().fold(0, fold)
}

pub(crate) fn duplicate(list: &Field, record: &Item, first: &Item) -> Diagnostic {
    let rule = if list.name == "nodes" { &rules::DUPLICATE_NODE } else { &rules::DUPLICATE_ID };
    let message = match first.id() == record.id() {
        true => format!("`{}` has two entries named {}", list.name, quoted(record.id())),
        false => format!("`{}` and `{}` differ only in `-` and `_`, so they are one id", first.id(), record.id()),
    };
    rule.at(record.id_loc(), message, "rename one of them, or remove it").related(first.id_loc(), "the other one")
}
