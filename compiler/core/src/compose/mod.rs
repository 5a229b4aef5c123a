//! Merges a layer into its resolved parent, so that nothing is loosened. Sees read layers, never text.

mod fields;
pub mod guards;
mod refusals;
mod replaceable;
pub mod steering;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ziac_syntax::{Node, Text};

use self::fields::Merger;
use crate::chain::chain;
use crate::read::document;
use crate::read::schema::TypeTable;
use crate::types::Types;
use crate::{Db, Diagnostic, File, Item, Loc};

/// A layer with all that it inherits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Composed {
    pub root: Item,
    /// Root first.
    pub layers: Vec<File>,
    pub types: Arc<TypeTable>,
    /// The field paths that a child may replace, each with the entry that says so.
    pub replaceable: BTreeMap<String, Loc>,
    /// The tools that `allowed_tools` took out, with the place of that list.
    pub removed_tools: BTreeMap<Text, Loc>,
    /// New tools that were refused. Their names are not reported again.
    pub rejected_tools: BTreeSet<Text>,
    /// Of this layer's own changes.
    pub diagnostics: Vec<Diagnostic>,
}

/// Nothing where a layer of the chain is unreadable, of another major version, or has a bad parent.
pub fn composed(db: &dyn Db, layer: File) -> Option<&Composed> {
    composition(db, layer).map(Arc::as_ref)
}

#[salsa::tracked(returns(as_ref))]
pub(crate) fn composition(db: &dyn Db, layer: File) -> Option<Arc<Composed>> {
    let (chain, own) = (chain(db, layer), document(db, layer));
    if !chain.is_whole || own.root.is_invalid() {
        return None;
    }
    if layer.is_company(db) {
        return Some(Composed { root: own.root.clone(), layers: vec![layer], ..Composed::empty(own.root.loc) }.into());
    }
    let nothing;
    let parent = match chain.layers[..] {
        [.., parent, _] => composed(db, parent)?,
        _ => {
            nothing = Composed::empty(own.root.loc);
            &nothing
        }
    };
    let mut types = Arc::clone(&parent.types);
    if !own.types.sources.is_empty() {
        Arc::make_mut(&mut types).extend(&own.types);
    }
    Some(merge(db, layer, parent, &own.root, types).into())
}

/// How many of its changes the parents would refuse, if this were all that `layer` said.
pub fn refusals_of(db: &dyn Db, layer: File, text: &Node) -> usize {
    let parent = chain(db, layer).layers.iter().rev().nth(1).and_then(|parent| composed(db, *parent));
    let own = crate::read::supposed(db, layer, text);
    parent.map_or(0, |parent| merge(db, layer, parent, &own, Arc::clone(&parent.types)).diagnostics.len())
}

fn merge(db: &dyn Db, layer: File, parent: &Composed, own: &Item, types: Arc<TypeTable>) -> Composed {
    let mut merger = Merger::new(db, layer, parent, Types::new(&types.definitions));
    let root = merger.layer(&parent.root, own);
    let Merger { mut diagnostics, offered, .. } = merger;
    let replaceable = replaceable::update(db, parent, own, &offered, &mut diagnostics);
    let mut result = Composed {
        root,
        layers: chain(db, layer).layers.clone(),
        types,
        replaceable,
        removed_tools: parent.removed_tools.clone(),
        rejected_tools: parent.rejected_tools.clone(),
        diagnostics,
    };
    guards::enforce(db, layer, parent, &mut result);
    steering::enforce(db, layer, parent, &mut result);
    result
}

impl Composed {
    fn empty(loc: Loc) -> Self {
        let root = Item { loc, data: crate::Data::Object([].into()) };
        let (layers, types, replaceable, removed_tools, rejected_tools, diagnostics) = Default::default();
        Self { root, layers, types, replaceable, removed_tools, rejected_tools, diagnostics }
    }

    pub fn nodes(&self) -> Option<&Item> {
        self.root.at(&["graph", "nodes"])
    }

    pub fn tool(&self, name: &str) -> Option<&Item> {
        self.root.get("tools")?.record(name)
    }

    /// Whether a configuration may allow previews.
    pub fn leaves_preview_open(&self) -> bool {
        self.root.flag("allow_preview") != Some(false) || self.replaceable.contains_key("allow_preview")
    }

    /// Whether a layer declared this tool, and it is not in the result.
    pub fn has_dropped(&self, tool: &str) -> bool {
        self.removed_tools.contains_key(tool) || self.rejected_tools.contains(tool)
    }

    fn change_nodes(&mut self, change: impl Fn(&Item) -> Item) {
        let changed = |nodes: &Item| crate::Data::List(nodes.elements().iter().map(change).collect());
        self.root = self.root.changing("graph", |graph| graph.changing("nodes", changed).data);
    }
}
