//! Finds definitions that are made of themselves.

use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::schema::Rule;
use super::{Definitions, Reference};

/// The references, sorted, that lead back to themselves without entering a list or an object.
/// No validator could finish with one.
pub fn ill_founded(definitions: &Definitions) -> Vec<Reference> {
    let mut graph = DiGraph::<&Reference, ()>::new();
    let nodes: FxHashMap<_, _> = definitions.keys().map(|name| (name, graph.add_node(name))).collect();
    for (name, &from) in &nodes {
        let mut types: Vec<_> = definitions.get(name).into_iter().collect();
        while let Some(ty) = types.pop() {
            for rule in ty.parts().map_or(&[][..], |(_, rules)| rules) {
                match rule {
                    Rule::AnyOf(branches) | Rule::OneOf(branches) => types.extend(branches.iter()),
                    Rule::Also(part) => types.push(part),
                    Rule::Ref(target) => _ = nodes.get(target).map(|&to| graph.add_edge(from, to, ())),
                    _ => {}
                }
            }
        }
    }
    // Kosaraju's algorithm does not recurse, so a long chain cannot overflow the stack.
    let mut groups = petgraph::algo::kosaraju_scc(&graph);
    groups.retain(|group| !matches!(group[..], [only] if !graph.contains_edge(only, only)));
    let mut found: Vec<_> = groups.into_iter().flatten().map(|node| graph[node].clone()).collect();
    found.sort();
    found
}
