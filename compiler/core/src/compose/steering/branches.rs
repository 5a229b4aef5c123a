//! Clears most added dependencies at a glance, so that thousands of them do not each cost a walk of the graph.

use fixedbitset::FixedBitSet;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::joins;
use crate::Item;

/// For each node, the nodes with a `when` at or before it.
pub(super) struct Branches<'item> {
    /// In the parent's graph, and not through a `join: any`.
    sure: FxHashMap<&'item str, FixedBitSet>,
    possible: FxHashMap<&'item str, FixedBitSet>,
}

impl<'item> Branches<'item> {
    /// Nothing where there are both a branch and a cycle.
    pub fn new(before: &'item Item, after: &'item Item) -> Option<Self> {
        let branches = after.elements().iter().filter(|node| node.member("when").is_some());
        let bits: FxHashMap<&str, usize> = branches.map(Item::id).zip(0..).collect();
        let gather = |nodes: &'item Item, is_end: fn(&Item) -> bool| {
            let mut found: FxHashMap<&str, FixedBitSet> = FxHashMap::default();
            for node in if bits.is_empty() { Vec::new() } else { in_order(nodes)? } {
                let mut own = FixedBitSet::from_iter(bits.get(node.id()).copied());
                let earlier = node.names("depends_on").filter(|_| !is_end(node)).filter_map(|name| found.get(name));
                earlier.for_each(|set| own.union_with(set));
                found.insert(node.id(), own);
            }
            Some(found)
        };
        Some(Self { sure: gather(before, joins)?, possible: gather(after, |_| false)? })
    }

    pub fn may_skip(&self, old: &Item, dependency: &Item) -> bool {
        let mut new = dependency.text().and_then(|name| self.possible.get(name)).cloned().unwrap_or_default();
        old.names("depends_on").filter_map(|name| self.sure.get(name)).for_each(|sure| new.difference_with(sure));
        !new.is_clear()
    }
}

/// Every node after its dependencies. Nothing where there is a cycle.
fn in_order(nodes: &Item) -> Option<Vec<&Item>> {
    let mut graph = DiGraph::<&Item, ()>::new();
    let places: FxHashMap<&str, _> = nodes.elements().iter().map(|node| (node.id(), graph.add_node(node))).collect();
    for node in nodes.elements() {
        let earlier = node.names("depends_on").filter_map(|name| places.get(name));
        earlier.for_each(|from| _ = graph.add_edge(*from, places[node.id()], ()));
    }
    Some(petgraph::algo::toposort(&graph, None).ok()?.into_iter().map(|place| graph[place]).collect())
}
