//! A resolved spec with its records indexed by id, as the gates read it.

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashMap;

use crate::compose::Composed;
use crate::fields::{Names, Shape};
use crate::suggest::{Suggestion, folded, suggest};
use crate::types::Types;
use crate::{Db, File, Item};

pub struct Spec<'db> {
    pub db: &'db dyn Db,
    /// The last layer.
    pub layer: File,
    pub composed: &'db Composed,
    pub root: &'db Item,
    pub types: Types<'db>,
    /// Each is built when it is first asked for.
    tables: [OnceCell<Table<'db>>; Names::ALL.len()],
}

/// The valid records of one list, sorted by id.
pub struct Table<'db> {
    pub records: &'db [Item],
    /// False where a record could not be read, so that an unknown name may be that record's.
    pub is_complete: bool,
    index: OnceCell<FxHashMap<&'db str, usize>>,
    /// The ids by their spelling without case or separators.
    near_index: OnceCell<FxHashMap<String, Vec<&'db str>>>,
    /// How many ids have been offered to a search for a close name.
    compared: Cell<usize>,
}

impl<'db> Spec<'db> {
    pub fn new(db: &'db dyn Db, layer: File, composed: &'db Composed) -> Self {
        let root = &composed.root;
        let tables = Default::default();
        Self { db, layer, composed, root, types: Types::new(&composed.types.definitions), tables }
    }

    /// The declaration of `root`: a layer's, or a company's.
    pub fn shape(&self) -> &'static Shape {
        crate::source::shape_of(self.db, self.layer)
    }

    pub fn table(&self, names: Names) -> &Table<'db> {
        self.tables[names as usize].get_or_init(|| {
            let list = self.root.at(names.path());
            let table = Table::new(list);
            // A graph without `nodes` is reported as that, and not as each name of one.
            let is_missing = names == Names::Node && list.is_none() && self.has_graph();
            Table { is_complete: table.is_complete && !is_missing, ..table }
        })
    }

    pub fn all(&self, names: Names) -> &'db [Item] {
        self.table(names).records
    }

    pub fn find(&self, names: Names, id: &str) -> Option<&'db Item> {
        let table = self.table(names);
        table.position(id).map(|index| &table.records[index])
    }

    /// The record that a field of `record` names.
    pub fn named(&self, names: Names, record: &Item, field: &str) -> Option<&'db Item> {
        self.find(names, record.text_of(field)?)
    }

    /// A layer's place in the chain, the horizontal's being 0.
    pub fn depth(&self, layer: File) -> usize {
        self.composed.layers.iter().position(|known| *known == layer).unwrap_or_default()
    }

    pub fn checker(&self) -> Option<&'db Item> {
        self.root.at(&["loop", "checker"])
    }

    pub fn has_graph(&self) -> bool {
        self.root.get("graph").is_some()
    }
}

impl<'db> Table<'db> {
    pub fn new(list: Option<&'db Item>) -> Self {
        let all = list.map_or(&[][..], Item::elements);
        // Invalid records have no id, so they sort first.
        let records = &all[all.partition_point(Item::is_invalid)..];
        let is_complete = records.len() == all.len() && !list.is_some_and(Item::is_invalid);
        Self { records, is_complete, index: OnceCell::new(), near_index: OnceCell::new(), compared: Cell::new(0) }
    }

    pub fn has(&self, id: &str) -> bool {
        self.exact(id).is_some()
    }

    pub fn exact(&self, id: &str) -> Option<usize> {
        const FEW: usize = 8;
        if self.records.len() <= FEW {
            return self.ids().position(|known| known == id);
        }
        self.index.get_or_init(|| self.ids().zip(0..).collect()).get(id).copied()
    }

    /// A near miss is read as the id that it stands for.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.exact(id).or_else(|| {
            let meant = self.near_misses(id).iter().copied();
            self.exact(suggest(id, meant).filter(|it| matches!(it, Suggestion::Meant(_)))?.name())
        })
    }

    /// The ids that an unknown name may stand for. Thousands of them in a long list would cost the square, so
    /// the later ones are compared only with their near misses.
    pub fn candidates<'short>(&self, unknown: &str) -> Vec<&'short str>
    where
        'db: 'short,
    {
        match self.compared.replace(self.compared.get() + self.records.len()) {
            ..crate::suggest::MOST_COMPARISONS => self.ids().collect(),
            _ => self.near_misses(unknown).to_vec(),
        }
    }

    fn near_misses(&self, id: &str) -> &[&'db str] {
        let index = self.near_index.get_or_init(|| {
            let mut index: FxHashMap<String, Vec<&str>> = FxHashMap::default();
            self.ids().for_each(|known| index.entry(folded(known).collect()).or_default().push(known));
            index
        });
        index.get(&folded(id).collect::<String>()).map_or(&[], Vec::as_slice)
    }

    pub fn ids<'short>(&self) -> impl Iterator<Item = &'short str> + use<'short, 'db>
    where
        'db: 'short,
    {
        self.records.iter().map(Item::id)
    }
}

/// Whether each call of a tool waits for a person.
pub fn needs_approval(tool: &Item) -> bool {
    tool.is("approval", "required")
}

pub fn is_irreversible(tool: &Item) -> bool {
    tool.is("effect", "irreversible")
}

/// The places where a node names its tools.
pub fn tool_names(node: &Item) -> impl Iterator<Item = &Item> + Clone {
    let only = node.get("tool");
    let listed = node.list("tools").iter().filter(move |name| only.is_none_or(|only| only.data != name.data));
    only.into_iter().chain(listed)
}

/// The places that say what a node `reads` or `writes`: its own list, or else those of its tools.
pub fn accesses<'item>(node: &'item Item, field: &str, tool: impl Fn(&str) -> Option<&'item Item>) -> Vec<&'item Item> {
    match node.get(field) {
        Some(own) => own.elements().iter().collect(),
        None => tool_names(node).filter_map(|name| tool(name.text()?)).flat_map(|tool| tool.list(field)).collect(),
    }
}
