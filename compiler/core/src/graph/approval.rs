//! Checks that a person sees the exact input of every call that needs approval.

use rustc_hash::FxHashMap;

use super::resources::{User, writers};
use super::wiring::Flow;
use super::{Graph, Node, Order};
use crate::config::stores::Aliases;
use crate::fields::Names;
use crate::spec::{Spec, needs_approval};
use crate::{Diagnostic, Item, Loc, rules};

/// A node's use of a tool that needs approval.
pub struct Use<'db> {
    pub node: usize,
    pub at: Loc,
    pub tool: &'db Item,
    /// The gate and the checkpoints that cover it. Each has a `reviewer` and an `expiry`.
    pub approvers: Vec<&'db Item>,
}

pub(super) fn check<'db>(
    spec: &Spec<'db>,
    graph: &Graph<'db>,
    flow: &Flow,
    aliases: &Aliases,
    out: &mut Vec<Diagnostic>,
) -> Vec<Use<'db>> {
    let of_node = |(index, node): (usize, &Node<'db>)| {
        let protected = node.tools.iter().filter(|(_, tool)| needs_approval(tool));
        protected
            .map(move |&(at, tool)| Use { node: index, at, tool, approvers: tool.get("gate").into_iter().collect() })
            .collect::<Vec<_>>()
    };
    let mut uses: Vec<Use<'db>> = graph.nodes.iter().enumerate().flat_map(of_node).collect();
    let Some(order) = graph.order.as_ref().filter(|_| !uses.is_empty()) else { return Vec::new() };
    let may_cover = |node: &Node<'_>| node.kind.is_none() || node.is_checkpoint();
    let checkpoints: Vec<usize> = (0..graph.nodes.len()).filter(|index| may_cover(&graph.nodes[*index])).collect();
    let (covers, writers) = (Covers::new(spec, graph, &checkpoints), writers(spec, graph, aliases));
    let judge = Judge { spec, graph, flow, order, aliases, checkpoints, covers, writers };
    uses.retain_mut(|usage| judge.cover(usage, out).is_some());
    uses
}

struct Judge<'work, 'db> {
    spec: &'work Spec<'db>,
    graph: &'work Graph<'db>,
    flow: &'work Flow,
    order: &'work Order,
    aliases: &'work Aliases,
    /// Nodes of an unknown kind too.
    checkpoints: Vec<usize>,
    covers: Covers<'db>,
    writers: Vec<Vec<User>>,
}

/// What the checkpoints list in `covers`.
#[derive(Default)]
struct Covers<'db> {
    /// For each tool, the checkpoints that list it, in order.
    listing: FxHashMap<&'db str, Vec<usize>>,
    /// Those whose own fields are reported, so that they may be meant to list any tool.
    doubtful: Vec<usize>,
}

impl<'db> Covers<'db> {
    fn new(spec: &Spec<'db>, graph: &Graph<'db>, checkpoints: &[usize]) -> Self {
        let mut all = Self::default();
        for &checkpoint in checkpoints {
            let node = &graph.nodes[checkpoint];
            let covers = node.item.get("covers").filter(|covers| node.kind.is_some() && covers.is_sound());
            let names = covers.into_iter().flat_map(Item::texts).filter(|name| !spec.composed.has_dropped(name));
            let tools: Vec<Option<&Item>> = names.map(|name| spec.find(Names::Tool, name)).collect();
            all.doubtful.extend((covers.is_none() || tools.iter().any(Option::is_none)).then_some(checkpoint));
            for tool in tools.into_iter().flatten() {
                let listing = all.listing.entry(tool.id()).or_default();
                listing.extend((listing.last() != Some(&checkpoint)).then_some(checkpoint));
            }
        }
        all
    }
}

impl<'db> Judge<'_, 'db> {
    /// Adds the checkpoints that cover the use. Nothing where it is uncovered, or cannot be judged.
    fn cover(&self, usage: &mut Use<'db>, out: &mut Vec<Diagnostic>) -> Option<()> {
        let (node, has_gate) = (&self.graph.nodes[usage.node], !usage.approvers.is_empty());
        // A repeated node and a checker have their own error for such a tool.
        let has_own_error = node.item.get("for_each").or(node.item.get("wait")).is_some()
            || (node.is_checker(self.spec) && !usage.tool.is("effect", "read"));
        if has_own_error {
            return None;
        }
        if node.kind? != "deterministic" {
            let message = format!(
                "`{}` needs approval, and a checkpoint cannot know what `{}` will call it with",
                usage.tool.id(),
                node.id
            );
            let action = "give the tool a `gate`, or call it from a deterministic node after a checkpoint";
            out.extend((!has_gate).then(|| rules::UNAPPROVED_USE.at(usage.at, message, action)));
            return has_gate.then_some(());
        }
        let listing = self.covers.listing.get(usage.tool.id()).map_or(&[][..], Vec::as_slice);
        let is_before = |checkpoint: usize| self.order.is_surely_upstream(checkpoint, usage.node);
        if self.covers.doubtful.iter().any(|it| is_before(*it) && listing.binary_search(it).is_err()) {
            return None;
        }
        let (mut covering, mut breach, mut elsewhere) = (Vec::new(), None, None);
        for &checkpoint in listing {
            match is_before(checkpoint).then(|| self.breach(usage, checkpoint)) {
                Some(Some(fault)) => breach = breach.or(Some(fault)),
                Some(None) => covering.push(self.graph.nodes[checkpoint].item),
                None => elsewhere = elsewhere.or(Some(&self.graph.nodes[checkpoint])),
            }
        }
        let is_direct = node.contract.is_some_and(|contract| std::ptr::eq(contract, usage.tool));
        if !covering.is_empty() && !is_direct {
            match self.flow.fit(self.spec, self.graph, usage.node, usage.tool) {
                Some(mismatch) if mismatch.is_error() => {
                    let note = "the reviewer approves the node's input, and the tool is called with exactly that";
                    breach = Some(mismatch.related(usage.at, note));
                    covering.clear();
                }
                doubt => out.extend(doubt),
            }
        }
        usage.approvers.append(&mut covering);
        if usage.approvers.is_empty() {
            out.push(breach.unwrap_or_else(|| self.uncovered(usage, elsewhere)));
            return None;
        }
        Some(())
    }

    /// Why the reviewer at `checkpoint` would not see what the call finally gets.
    fn breach(&self, usage: &Use<'_>, checkpoint: usize) -> Option<Diagnostic> {
        let (nodes, order) = (&self.graph.nodes, self.order);
        let (node, gate, tool) = (&nodes[usage.node], &nodes[checkpoint], usage.tool.id());
        let sources = &self.flow.nodes[usage.node].sources;
        let fault =
            if let Some(&(source, at)) = sources.iter().find(|(source, _)| !order.is_upstream(*source, checkpoint)) {
                let source = nodes[source].id;
                let message = format!(
                    "`{}` takes input from `{source}`, which the reviewer of `{tool}` does not see at `{}`",
                    node.id, gate.id
                );
                rules::UNAPPROVED_USE.at(at, message, format!("make `{source}` run before `{}`", gate.id))
            } else {
                // A writer that is not ordered with the node at all is reported as a race.
                let is_between = |writer: usize| {
                    order.is_upstream(writer, usage.node)
                        && !order.is_upstream(writer, checkpoint)
                        && self.flow.can_both_run(writer, usage.node) == Some(true)
                };
                let late = |read: &super::Access| {
                    self.writers[read.resource].iter().find(|(writer, _)| is_between(*writer)).map(|it| (*read, *it))
                };
                let (read, (writer, write)) = node.reads.iter().find_map(late)?;
                let [used, written] = [read, write].map(|access| self.spec.all(Names::Resource)[access.resource].id());
                let writer = nodes[writer].id;
                let message = format!(
                    "`{}` reads `{used}`, which `{writer}` can change after `{tool}` is approved at `{}`",
                    node.id, gate.id
                );
                let fault =
                    rules::UNAPPROVED_USE.at(read.loc, message, format!("make `{writer}` run before `{}`", gate.id));
                self.aliases.explain(fault.related(write.loc, format!("`{writer}` writes it here")), written, used)
            };
        Some(fault.related(gate.item.id_loc(), "the reviewer decides here"))
    }

    fn uncovered(&self, usage: &Use<'_>, elsewhere: Option<&Node<'_>>) -> Diagnostic {
        let (node, tool) = (self.graph.nodes[usage.node].id, usage.tool.id());
        let message = format!(
            "`{node}` uses `{tool}`, which needs approval, and it can run before any checkpoint approves that tool"
        );
        let before = self
            .checkpoints
            .iter()
            .find(|it| self.order.is_surely_upstream(**it, usage.node))
            .map(|it| &self.graph.nodes[*it]);
        let (action, other) = match (elsewhere, before) {
            (Some(other), _) => (
                format!("make `{node}` depend on `{}`", other.id),
                Some((other, "this covers it, but may not run first")),
            ),
            (_, Some(other)) => (
                format!("add `{tool}` to the `covers` of `{}`", other.id),
                Some((other, "this runs first, and does not cover it")),
            ),
            _ => (
                format!("put a `human_checkpoint` with `covers: [{tool}]` before `{node}`, or give the tool a `gate`"),
                None,
            ),
        };
        let fault = rules::UNAPPROVED_USE.at(usage.at, message, action);
        other.into_iter().fold(fault, |fault, (other, note)| fault.related(other.item.id_loc(), note))
    }
}
