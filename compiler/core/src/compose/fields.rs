//! Judges each field that a child sets against its declared composition rule.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use ziac_syntax::Text;

use super::Composed;
use crate::fields::{Absent, Field, LAYER, Merge, Shape};
use crate::output::render::canonical;
use crate::read::collections::{duplicate, fingerprint, settle};
use crate::read::document;
use crate::read::schema::{Home, Schema};
use crate::spec::{accesses, tool_names};
use crate::suggest::{Suggestion, suggest};
use crate::types::{Fit, Types};
use crate::{Data, Db, Diagnostic, File, Item, Member, codes, rules};

pub(super) struct Merger<'db> {
    pub db: &'db dyn Db,
    pub layer: File,
    pub parent: &'db Composed,
    types: Types<'db>,
    /// The field path of what is being merged.
    pub path: String,
    /// The merged tools, from which a node's accesses default.
    tools: Option<Item>,
    /// What became of each inherited field that could be replaceable, and that the child sets.
    pub offered: BTreeMap<String, Offer>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Offer {
    TakenOver,
    /// Accepted, but the field was not replaceable.
    Kept,
    Refused,
}

/// What the parent has where the child sets a field.
#[derive(Clone, Copy)]
pub(super) enum Before<'item> {
    Set(&'item Item),
    /// The record leaves it out, which counts as this default, or as having none.
    Default(&'item Item, Option<&'item Item>),
}

impl<'item> Before<'item> {
    pub fn value(self) -> Option<&'item Item> {
        match self {
            Self::Set(value) => Some(value),
            Self::Default(_, value) => value,
        }
    }
}

impl<'db> Merger<'db> {
    pub fn new(db: &'db dyn Db, layer: File, parent: &'db Composed, types: Types<'db>) -> Self {
        let tools = parent.root.get("tools").cloned();
        Self { db, layer, parent, types, path: String::new(), tools, offered: BTreeMap::new(), diagnostics: Vec::new() }
    }

    pub fn layer(&mut self, parent: &Item, child: &Item) -> Item {
        let fields = LAYER.fields();
        let is_inherited = |it: &&Member| fields[usize::from(it.slot)].merge != Merge::Own && it.name != "overridable";
        let mut members: Vec<Member> = parent.members().iter().filter(is_inherited).cloned().collect();
        let mut changes: Vec<&Member> = child.members().iter().collect();
        // In the declared order, which has tools before the graph.
        changes.sort_by_key(|member| member.slot);
        for change in changes {
            let field = &fields[usize::from(change.slot)];
            let index = members.iter().position(|member| member.name == change.name);
            self.set(&mut members, index, change, |merger, old| match old {
                Some(old) => {
                    merger.within(field.name, |merger| merger.value(field, Before::Set(old), &change.item, None))
                }
                None => Some(change.item.clone()),
            });
            if field.name == "tools" {
                self.tools = members.iter().find(|member| member.name == "tools").map(|member| member.item.clone());
            }
        }
        Item { loc: child.loc, data: Data::Object(members.into()) }
    }

    /// `index` is that of the member which it changes. `decide` gives the new value, or nothing where the old one stands.
    fn set(
        &mut self,
        members: &mut Vec<Member>,
        index: Option<usize>,
        change: &Member,
        decide: impl FnOnce(&mut Self, Option<&Item>) -> Option<Item>,
    ) {
        let Some(item) = decide(self, index.map(|index| &members[index].item)) else { return };
        match index {
            // A key's place is read in the same piece as its value's.
            Some(index) if members[index].item.loc == item.loc => members[index].item = item,
            Some(index) => members[index] = Member { item, ..change.clone() },
            None => members.push(Member { item, ..change.clone() }),
        }
    }

    fn within<T>(&mut self, step: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.path.len();
        self.path.push_str(if length == 0 || step.starts_with('[') { "" } else { "." });
        self.path.push_str(step);
        let outcome = work(self);
        self.path.truncate(length);
        outcome
    }

    /// `record` is the inherited record that the object is or is part of.
    fn object(&mut self, fields: &'static [Field], parent: &Item, child: &Item, record: Option<&Item>) -> Item {
        let mut members = parent.members().to_vec();
        for change in child.members() {
            let field = &fields[usize::from(change.slot)];
            // The change of kind is refused, and the fields of the new kind go with it.
            if field.applies(fields, parent) == Some(false) && field.applies(fields, child) == Some(true) {
                continue;
            }
            let index = members.iter().position(|member| member.name == change.name);
            self.set(&mut members, index, change, |merger, old| {
                merger.within(field.name, |merger| match (old, record) {
                    (Some(old), _) => merger.value(field, Before::Set(old), &change.item, record),
                    (None, Some(record)) => merger.absent(fields, field, record, child, &change.item),
                    (None, None) => Some(change.item.clone()),
                })
            });
        }
        Item { loc: parent.loc, data: Data::Object(members.into()) }
    }

    /// A child sets a field that the inherited record leaves out.
    fn absent(
        &mut self,
        fields: &'static [Field],
        field: &'static Field,
        record: &Item,
        patch: &Item,
        child: &Item,
    ) -> Option<Item> {
        let is_foreign = field.applies(fields, record) == Some(false);
        let completes =
            matches!(field.name, "action" | "tool") && record.get("action").or(record.get("tool")).is_none();
        let default = match field.absent {
            // The gate on foreign fields reports that one.
            _ if is_foreign || completes => return Some(child.clone()),
            Absent::Open if field.name == "gate" => {
                let empty = Item { loc: child.loc, data: Data::Object([].into()) };
                return self.value(field, Before::Set(&empty), child, Some(record));
            }
            Absent::Open => return Some(child.clone()),
            Absent::None => None,
            Absent::Empty => Some(Data::List([].into())),
            Absent::False => Some(Data::Bool(false)),
            Absent::Count(count) => Some(Data::Count(count)),
            Absent::Text(text) => Some(Data::Text(Text::const_new(text))),
            Absent::FromTools => Some(self.default_from_tools(field, record, patch)),
        };
        let default = default.map(|data| Item { loc: record.id_loc(), data });
        self.value(field, Before::Default(record, default.as_ref()), child, Some(record))
    }

    fn default_from_tools(&self, field: &Field, node: &Item, patch: &Item) -> Data {
        let completed = patch.member("tool").filter(|_| node.get("action").or(node.get("tool")).is_none());
        let node = completed.map_or_else(|| node.clone(), |tool| node.with("tool", Some(tool.clone())));
        let mut names = match field.name {
            "tools" => tool_names(&node).collect(),
            access => accesses(&node, access, |name| self.tools.as_ref()?.record(name)),
        };
        names.sort_by_key(|name| name.text());
        names.dedup_by_key(|name| name.text());
        Data::List(names.into_iter().cloned().collect())
    }

    /// The merged value, or nothing where the parent's stands.
    fn value(
        &mut self,
        field: &'static Field,
        before: Before<'_>,
        child: &Item,
        record: Option<&Item>,
    ) -> Option<Item> {
        if child.is_invalid() {
            return Some(child.clone());
        }
        match (field.shape.core(), before) {
            (_, Before::Set(parent)) if parent.is_invalid() => None,
            (Shape::Object(fields), Before::Set(parent)) => Some(self.object(fields, parent, child, record)),
            (Shape::Records(fields), Before::Set(parent)) => self.records(field, fields, parent, child),
            (Shape::Map(_, shape), Before::Set(parent)) => Some(self.map(field, shape, parent, child)),
            (shape, _) => self.leaf(field, shape, before, child),
        }
    }

    fn records(&mut self, list: &'static Field, fields: &'static [Field], parent: &Item, child: &Item) -> Option<Item> {
        let is_subset = list.merge == Merge::Subset && child.elements().iter().all(|record| !record.is_invalid());
        let parent_is_known = parent.elements().iter().all(|record| !record.is_invalid());
        let is_added = |record: &&Item| is_subset && parent_is_known && parent.record(record.id()).is_none();
        let added: Vec<&Item> = child.elements().iter().filter(is_added).collect();
        let refused = added.first();
        if let Some(first) = refused {
            self.widened(first.id_loc(), added.iter().map(|record| record.id()), Before::Set(parent));
        }
        let untouched = |record: &&Item| record.is_invalid() || (!is_subset && child.record(record.id()).is_none());
        let mut records: Vec<Item> = parent.elements().iter().filter(untouched).cloned().collect();
        let mut prints: Vec<(u64, &Item)> = parent.elements().iter().map(|old| (fingerprint(old.id()), old)).collect();
        prints.sort_by_key(|(print, _)| *print);
        records.reserve(child.elements().len());
        for change in child.elements() {
            records.push(match parent.record(change.id()).filter(|_| !change.is_invalid()) {
                Some(old) => {
                    self.within(&format!("[{}]", old.id()), |merger| merger.object(fields, old, change, Some(old)))
                }
                None if refused.is_some() || change.is_invalid() => change.clone(),
                None => match twin(&prints, change.id()).filter(|_| matches!(fields[0].shape, Shape::Id)) {
                    Some(twin) => {
                        self.diagnostics.push(duplicate(list, change, twin));
                        Item::invalid(change.loc)
                    }
                    None => self.new_record(fields, parent, change),
                },
            });
        }
        // Only now, since the patches of the other records may have faults of their own.
        if refused.is_some() {
            return None;
        }
        settle(&mut records, list, &mut self.diagnostics);
        Some(Item { loc: if is_subset { child.loc } else { parent.loc }, data: Data::List(records.into()) })
    }

    /// One whose id was probably meant as a parent's is reported and left out, so the parent's record stands.
    fn new_record(&mut self, fields: &'static [Field], parent: &Item, record: &Item) -> Item {
        const MOST_COMPARED: usize = 1000;
        let (id, inherited) = (record.id(), parent.elements());
        let present = record.slots();
        let lacks = |(slot, field): (usize, &Field)| {
            field.required && present >> slot & 1 == 0 && field.applies(fields, record) == Some(true)
        };
        let must_be_whole = || {
            let own = &document(self.db, self.layer).root;
            own.is("kind", "project") && own.count("mode").or(self.parent.root.count("mode")) == Some(2)
        };
        if inherited.len() <= MOST_COMPARED
            && fields.iter().enumerate().any(lacks)
            && must_be_whole()
            && let Some(close) = suggest(id, inherited.iter().map(Item::id))
        {
            let message = format!("no parent has `{}[{id}]` to patch, and a new record needs more fields", self.path);
            let at = record.members().first().map_or(record.loc, |key| key.item.name_loc());
            self.diagnostics
                .push(rules::MISSING_FIELD.at(at, message, "").suggest(Some(Suggestion::Close(close.name()))));
            return Item::invalid(record.loc);
        }
        record.clone()
    }

    fn map(&mut self, field: &'static Field, shape: &'static Shape, parent: &Item, child: &Item) -> Item {
        let mut members = parent.members().to_vec();
        let inherited: FxHashMap<&Text, usize> = parent.members().iter().map(|member| &member.name).zip(0..).collect();
        for change in child.members() {
            self.set(&mut members, inherited.get(&change.name).copied(), change, |merger, old| match old {
                Some(old) => {
                    merger.within(&change.name, |merger| merger.leaf(field, shape, Before::Set(old), &change.item))
                }
                None => Some(change.item.clone()),
            });
        }
        members.sort_by(|left, right| left.name.cmp(&right.name));
        Item { loc: parent.loc, data: Data::Object(members.into()) }
    }

    fn leaf(&mut self, field: &'static Field, shape: &'static Shape, before: Before<'_>, child: &Item) -> Option<Item> {
        let could_replace = matches!(field.merge, Merge::Replaceable | Merge::TightenOrReplace);
        if could_replace && self.parent.replaceable.contains_key(&self.path) {
            self.offered.insert(self.path.clone(), Offer::TakenOver);
            return Some(child.clone());
        }
        let reported = self.diagnostics.len();
        let merged = match before.value() {
            _ if !child.is_sound() => Some(Item::invalid(child.loc)),
            Some(parent) if !parent.is_sound() || self.same(shape, parent, child) => None,
            Some(parent) => self.changed(field, shape, before, parent, child),
            None => self.forbidden(field, before, child),
        };
        if could_replace {
            let is_refused = self.diagnostics.len() > reported || !child.is_sound();
            self.offered.insert(self.path.clone(), if is_refused { Offer::Refused } else { Offer::Kept });
        }
        merged
    }

    fn same(&self, shape: &'static Shape, parent: &Item, child: &Item) -> bool {
        if let (Data::Type(parent), Data::Type(child)) = (&parent.data, &child.data) {
            let holds = |from, to| matches!(self.types.fits(from, to), Fit::Holds | Fit::Unjudged);
            let is_other_file = named_file(parent).zip(named_file(child)).is_some_and(|(old, new)| old != new);
            return parent.ty == child.ty
                || (!is_other_file && holds(&child.ty, &parent.ty) && holds(&parent.ty, &child.ty));
        }
        canonical(shape, parent) == canonical(shape, child)
    }

    fn changed(
        &mut self,
        field: &'static Field,
        shape: &'static Shape,
        before: Before<'_>,
        parent: &Item,
        child: &Item,
    ) -> Option<Item> {
        match (field.merge, &parent.data, &child.data) {
            (Merge::Subset | Merge::Overlap, Data::Null, _) => Some(child.clone()),
            (Merge::Subset | Merge::Overlap, _, Data::Null) => self.opened(before, child),
            (Merge::Subset | Merge::Overlap, ..) => self.subset(field, shape, before, parent, child),
            (Merge::Superset | Merge::Union, ..) => {
                let [inherited, own] = [parent, child].map(|set| BTreeSet::from_iter(set.texts()));
                let dropped: Vec<&str> = parent.texts().filter(|name| !own.contains(name)).collect();
                if field.merge == Merge::Superset && !dropped.is_empty() {
                    return self.dropped(&dropped, before, child);
                }
                // Inherited entries keep their places, which tell which layer gave each.
                let added = child.elements().iter().filter(|new| new.text().is_none_or(|new| !inherited.contains(new)));
                let mut all: Vec<Item> = parent.elements().iter().chain(added).cloned().collect();
                all.sort_by(|left, right| left.text().cmp(&right.text()));
                Some(Item { loc: parent.loc, data: Data::List(all.into()) })
            }
            (Merge::Lower | Merge::Raise, ..) => match (child.compare(parent), field.merge) {
                (Some(Ordering::Less), Merge::Lower) | (Some(Ordering::Greater), Merge::Raise) => Some(child.clone()),
                (Some(_), _) => self.limit_moved(field, before, child),
                (None, _) => self.other_currency(before, child),
            },
            (Merge::Narrow, Data::Type(old), Data::Type(new)) => match self.types.fits(&new.ty, &old.ty) {
                Fit::Holds | Fit::Unjudged => Some(child.clone()),
                fit => self.type_widened(fit, before, child),
            },
            (Merge::Tighten | Merge::TightenOrReplace, _, Data::Bool(false)) => Some(child.clone()),
            (Merge::Tighten, Data::Text(old), Data::Text(new)) if rank(shape, new) > rank(shape, old) => {
                Some(child.clone())
            }
            _ => self.forbidden(field, before, child),
        }
    }

    fn subset<'set>(
        &mut self,
        field: &Field,
        shape: &Shape,
        before: Before<'_>,
        parent: &'set Item,
        child: &'set Item,
    ) -> Option<Item> {
        let is_regions = matches!(shape, Shape::Set(Shape::Region));
        let meaning = |names: Vec<&'set str>| -> BTreeSet<&'set str> {
            if is_regions { codes::countries(names) } else { names.into_iter().collect() }
        };
        let allowed = meaning(parent.texts().collect());
        let is_extra = |name: &&'set Item| !meaning(name.text().into_iter().collect()).is_subset(&allowed);
        let extra: Vec<&Item> = child.elements().iter().filter(is_extra).collect();
        match extra.first() {
            None => Some(child.clone()),
            Some(_) if field.merge == Merge::Overlap && meaning(child.texts().collect()).is_disjoint(&allowed) => {
                self.disjoint(before, child)
            }
            Some(first) => self.widened(first.loc, extra.iter().filter_map(|name| name.text()), before),
        }
    }
}

/// The record whose id differs from `id` only in `-` and `_`. `prints` is sorted by fingerprint.
fn twin<'item>(prints: &[(u64, &'item Item)], id: &str) -> Option<&'item Item> {
    let print = fingerprint(id);
    let alike = prints[prints.partition_point(|it| it.0 < print)..].iter().take_while(|it| it.0 == print);
    alike.map(|it| it.1).find(|old| old.id().replace('-', "_") == id.replace('-', "_"))
}

/// The file of a type that is given as a path.
fn named_file(schema: &Schema) -> Option<File> {
    match &schema.only_link()?.home {
        Home::File(artifact) => Some(artifact.file),
        Home::Inline(..) => None,
    }
}

fn rank(shape: &Shape, choice: &str) -> Option<usize> {
    let Shape::Choice(choices) = shape else { return None };
    choices.iter().position(|known| *known == choice)
}
