//! Which nodes come before which, and which surely ran.

use std::collections::{BTreeMap, VecDeque};

use fixedbitset::FixedBitSet;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Graph, Node};
use crate::fields::Names;
use crate::spec::Spec;
use crate::{Diagnostic, Loc, rules};

pub struct Order {
    /// Every node after its dependencies.
    pub sequence: Vec<usize>,
    /// Each node's place in `sequence`.
    rank: Vec<usize>,
    upstream: Vec<FixedBitSet>,
    /// Empty where no node has `join: any`, since all that is upstream then surely ran.
    surely: Vec<FixedBitSet>,
}

impl Order {
    pub(super) fn new(spec: &Spec<'_>, nodes: &[Node<'_>], out: &mut Vec<Diagnostic>) -> Option<Self> {
        let sequence = sort(nodes);
        if sequence.len() < nodes.len() {
            out.extend(cycles(nodes));
            return None;
        }
        let is_known = |node: &Node<'_>| {
            node.item
                .get("depends_on")
                .is_some_and(|list| !list.is_invalid() && list.elements().len() == node.dependencies.len())
        };
        if !spec.table(Names::Node).is_complete || !nodes.iter().all(is_known) {
            return None;
        }
        let mut upstream = vec![FixedBitSet::new(); nodes.len()];
        for &index in &sequence {
            let mut own = FixedBitSet::new();
            for &dependency in &nodes[index].dependencies {
                own.grow_and_insert(dependency);
                own.union_with(&upstream[dependency]);
            }
            upstream[index] = own;
        }
        let surely = if nodes.iter().any(Node::joins_any) { surely(nodes, &sequence, &upstream) } else { Vec::new() };
        let mut rank = vec![0; nodes.len()];
        sequence.iter().enumerate().for_each(|(place, node)| rank[*node] = place);
        Some(Self { sequence, rank, upstream, surely })
    }

    pub fn is_upstream(&self, earlier: usize, node: usize) -> bool {
        self.upstream[node].contains(earlier)
    }

    /// Whether `earlier` has run whenever `node` runs.
    pub fn is_surely_upstream(&self, earlier: usize, node: usize) -> bool {
        self.surely.get(node).unwrap_or(&self.upstream[node]).contains(earlier)
    }

    /// Whether each of `some` is ordered with every other, and with each of `others`, without trying every pair.
    pub fn take_turns(&self, some: impl Iterator<Item = usize>, mut others: impl Iterator<Item = usize>) -> bool {
        let mut line: Vec<usize> = some.collect();
        line.sort_unstable_by_key(|node| self.rank[*node]);
        let follows = |earlier: usize, node: usize| earlier == node || self.is_upstream(earlier, node);
        line.windows(2).all(|pair| follows(pair[0], pair[1]))
            && others.all(|other| {
                let (before, after) = line.split_at(line.partition_point(|node| self.rank[*node] < self.rank[other]));
                before.last().is_none_or(|it| follows(*it, other)) && after.first().is_none_or(|it| follows(other, *it))
            })
    }

    pub fn are_ordered(&self, one: usize, other: usize) -> bool {
        self.is_upstream(one, other) || self.is_upstream(other, one)
    }
}

/// Leaves out the nodes that wait on a cycle.
fn sort(nodes: &[Node<'_>]) -> Vec<usize> {
    let mut waiting: Vec<usize> = nodes.iter().map(|node| node.dependencies.len()).collect();
    let mut edges: Vec<(usize, usize)> = nodes
        .iter()
        .enumerate()
        .flat_map(|(index, node)| node.dependencies.iter().map(move |it| (*it, index)))
        .collect();
    edges.sort_unstable();
    let mut sequence: Vec<usize> = (0..nodes.len()).filter(|index| waiting[*index] == 0).collect();
    let mut next = 0;
    while let Some(&done) = sequence.get(next) {
        next += 1;
        for &(_, dependent) in
            edges[edges.partition_point(|edge| edge.0 < done)..].iter().take_while(|edge| edge.0 == done)
        {
            waiting[dependent] -= 1;
            sequence.extend((waiting[dependent] == 0).then_some(dependent));
        }
    }
    sequence
}

fn surely(nodes: &[Node<'_>], sequence: &[usize], upstream: &[FixedBitSet]) -> Vec<FixedBitSet> {
    let mut always_runs = FixedBitSet::with_capacity(nodes.len());
    let mut surely = vec![FixedBitSet::new(); nodes.len()];
    for &index in sequence {
        let node = &nodes[index];
        let through = node.dependencies.iter().map(|&dependency| {
            let mut set = surely[dependency].clone();
            set.grow_and_insert(dependency);
            set
        });
        let joined = through.reduce(|all, one| if node.joins_any() { &all & &one } else { &all | &one });
        surely[index] = &joined.unwrap_or_default() | &(&upstream[index] & &always_runs);
        always_runs.set(index, node.item.get("when").is_none() && upstream[index].is_subset(&always_runs));
    }
    surely
}

/// One error for each knot, with a shortest cycle through its first node.
fn cycles(nodes: &[Node<'_>]) -> Vec<Diagnostic> {
    let edges = nodes
        .iter()
        .enumerate()
        .flat_map(|(index, node)| node.dependencies.iter().map(move |it| (index as u32, *it as u32)));
    let knots = petgraph::algo::kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges));
    let report = |knot: Vec<NodeIndex>| {
        let mut members: Vec<usize> = knot.into_iter().map(NodeIndex::index).collect();
        members.sort_unstable();
        let cycle = shortest_cycle(nodes, &members)?;
        let steps: Vec<(&Node<'_>, &str)> = cycle.windows(2).map(|pair| (&nodes[pair[0]], nodes[pair[1]].id)).collect();
        let names: Vec<String> = cycle.iter().map(|index| format!("`{}`", nodes[*index].id)).collect();
        let ((first, waited), rest) = steps.split_first()?;
        let who = if rest.is_empty() { "this node waits for itself" } else { "these nodes wait for each other" };
        let message = format!("{who}: {}", names.join(" → "));
        let fault = rules::CYCLE.at(
            edge_loc(first, waited),
            message,
            "remove one of these dependencies; to repeat work, use `loop`",
        );
        Some(rest.iter().fold(fault, |fault, (node, next)| {
            fault.related(edge_loc(node, next), format!("`{}` waits for `{next}`", node.id))
        }))
    };
    knots.into_iter().filter_map(report).collect()
}

/// Starts and ends at the first member.
fn shortest_cycle(nodes: &[Node<'_>], members: &[usize]) -> Option<Vec<usize>> {
    let start = *members.first()?;
    let (mut came_from, mut queue) = (BTreeMap::new(), VecDeque::from([start]));
    while !came_from.contains_key(&start) {
        let current = queue.pop_front()?;
        for &next in nodes[current].dependencies.iter().filter(|next| members.binary_search(next).is_ok()) {
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                current
            });
        }
    }
    let back = std::iter::successors(came_from.get(&start), |node| came_from.get(node).filter(|_| **node != start));
    let mut cycle: Vec<usize> = std::iter::once(start).chain(back.copied()).collect();
    cycle.reverse();
    Some(cycle)
}

fn edge_loc(node: &Node<'_>, dependency: &str) -> Loc {
    node.item.list("depends_on").iter().find(|it| it.text() == Some(dependency)).map_or(node.item.id_loc(), |it| it.loc)
}

/// Reports each parallel group in which one member waits for another.
pub(super) fn groups(graph: &Graph<'_>, out: &mut Vec<Diagnostic>) {
    let Some(order) = &graph.order else { return };
    let mut groups: BTreeMap<&str, (FixedBitSet, bool)> = BTreeMap::new();
    for &index in &order.sequence {
        let node = &graph.nodes[index];
        let Some((label, name)) = node.item.get("parallel_group").and_then(|it| Some((it, it.text()?))) else {
            continue;
        };
        let (members, is_reported) = groups.entry(name).or_default();
        if !*is_reported && !members.is_disjoint(&order.upstream[index]) {
            let Some(earlier) = members.intersection(&order.upstream[index]).next().map(|it| &graph.nodes[it]) else {
                continue;
            };
            let message = format!(
                "`{}` waits for `{}`, so they cannot run side by side in the group `{name}`",
                node.id, earlier.id
            );
            let fault = rules::ORDERED_GROUP.at(
                label.loc,
                message,
                "take one of them out of the group, or remove the dependency",
            );
            out.push(fault.related(earlier.item.id_loc(), "this member comes first"));
            *is_reported = true;
        }
        members.grow_and_insert(index);
    }
}
