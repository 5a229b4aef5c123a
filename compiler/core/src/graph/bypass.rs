//! Refuses a later layer's checker or reviewer where it would stand in for an earlier layer's.

use rustc_hash::FxHashMap;
use ziac_syntax::quantity::Duration;

use super::{Analysis, Use, analyze, checker};
use crate::chain::layer_and_owner;
use crate::compose::{Composed, composed};
use crate::config::stores::NO_ALIASES;
use crate::fields::Names;
use crate::spec::{Spec, is_irreversible, needs_approval};
use crate::words::one_of;
use crate::{Db, Diagnostic, File, Item, Loc, rules};

/// Holds in a package too, so it runs for every layer of a chain.
#[salsa::tracked(returns(deref))]
pub(crate) fn bypasses(db: &dyn Db, layer: File) -> Vec<Diagnostic> {
    // The horizontal names no checker and no reviewer, so it takes two layers after it.
    let is_exposed = |it: &&Composed| it.layers.len() > 2 && it.root.list("tools").iter().any(needs_approval);
    let Some(spec) = composed(db, layer).filter(is_exposed).map(|composed| Spec::new(db, layer, composed)) else {
        return Vec::new();
    };
    analyze(&spec, &NO_ALIASES, &mut Vec::new()).map(|analysis| find(&spec, &analysis)).unwrap_or_default()
}

pub(crate) fn find(spec: &Spec<'_>, analysis: &Analysis<'_>) -> Vec<Diagnostic> {
    let mut out = checkers(spec, analysis);
    let layers = spec.composed.layers.iter().filter(|_| !analysis.uses.is_empty());
    let stages: Vec<Stage<'_>> = layers.filter_map(|it| Some(Stage::new(*it, composed(spec.db, *it)?))).collect();
    for usage in &analysis.uses {
        out.extend(stages.iter().find_map(|stage| reviewers(spec, analysis, usage, stage)));
    }
    out
}

fn checkers(spec: &Spec<'_>, analysis: &Analysis<'_>) -> Vec<Diagnostic> {
    let (nodes, Some(order)) = (&analysis.graph.nodes, &analysis.graph.order) else { return Vec::new() };
    let origin = |(index, node)| Some((spec.depth(checker::link(spec, node)?.loc.file), index));
    let checkers: Vec<(usize, usize)> = nodes.iter().enumerate().filter_map(origin).collect();
    let Some(&(first_depth, first)) = checkers.iter().min() else { return Vec::new() };
    let judge = |(index, node): (usize, &super::Node<'_>)| {
        let (at, tool) = node.tools.iter().find(|(_, tool)| is_irreversible(tool))?;
        let &(depth, own) = checkers.iter().filter(|(_, checker)| order.is_surely_upstream(*checker, index)).min()?;
        let [later, earlier] = [depth, first_depth].map(|depth| layer_and_owner(spec.db, spec.composed.layers[depth]));
        let (own, first) = (nodes[own].id, &nodes[first]);
        let message = format!(
            "`{}` uses `{}` without waiting for the checker `{}` of {earlier}; `{own}` of {later} cannot replace it",
            node.id,
            tool.id(),
            first.id
        );
        let fault = rules::CHECKER_BYPASSED.at(*at, message, format!("make `{}` depend on `{}`", node.id, first.id));
        (depth > first_depth).then(|| fault.related(first.item.id_loc(), "the first checker"))
    };
    nodes.iter().enumerate().filter_map(judge).collect()
}

/// The spec as one layer left it.
struct Stage<'db> {
    layer: File,
    composed: &'db Composed,
    /// For each tool, the nodes that cover it, each with the place that says so.
    covering: FxHashMap<&'db str, Vec<(&'db Item, Option<Loc>)>>,
}

impl<'db> Stage<'db> {
    fn new(layer: File, composed: &'db Composed) -> Self {
        let mut covering: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for node in composed.nodes().map_or(&[][..], Item::elements) {
            for (name, loc) in node.list("covers").iter().filter_map(|covered| Some((covered.text()?, covered.loc))) {
                covering.entry(name).or_default().push((node, Some(loc)));
            }
        }
        Self { layer, composed, covering }
    }
}

/// Judges one use by the reviewers that the stage's layer named.
fn reviewers(spec: &Spec<'_>, analysis: &Analysis<'_>, usage: &Use<'_>, stage: &Stage<'_>) -> Option<Diagnostic> {
    let (name, layer) = (usage.tool.id(), stage.layer);
    let gate = stage.composed.tool(name).and_then(|tool| tool.get("gate")).map(|gate| (gate, None));
    let checkpoints = stage.covering.get(name).into_iter().flatten().copied();
    let named = gate.into_iter().chain(checkpoints).filter_map(|(approver, listed): (&Item, Option<Loc>)| {
        let reviewer = approver.get("reviewer")?;
        let is_own = reviewer.loc.file == layer || listed.is_some_and(|listed| listed.file == layer);
        is_own.then(|| (reviewer, approver.duration("expiry")))
    });
    let named: Vec<(&Item, Option<Duration>)> = named.collect();
    let id = |reviewer: Option<&Item>| {
        Some(
            spec.find(Names::Reviewer, reviewer?.text()?).map_or(reviewer?.text()?.to_owned(), |it| it.id().to_owned()),
        )
    };
    // A reviewer or an expiry that is already reported counts in its favor.
    let satisfies = |approver: &&Item| {
        named.iter().any(|(reviewer, longest)| {
            let is_same =
                id(approver.get("reviewer")).zip(id(Some(reviewer))).is_none_or(|(own, wanted)| own == wanted);
            is_same && approver.duration("expiry").zip(*longest).is_none_or(|(own, longest)| own <= longest)
        })
    };
    let (first, longest) = named.first().filter(|_| !usage.approvers.iter().any(satisfies))?;
    let (node, who) = (analysis.graph.nodes[usage.node].id, one_of(named.iter().filter_map(|(it, _)| it.text())));
    let within = longest.map_or(String::new(), |longest| format!(" with an expiry of `{longest}` or less"));
    let message = format!(
        "`{node}` uses `{name}` without the approval of {who}{within}, which {} requires",
        layer_and_owner(spec.db, layer)
    );
    let fault = rules::REVIEWER_BYPASSED.at(
        usage.at,
        message,
        format!("put `{node}` after a checkpoint of {who} that covers `{name}`"),
    );
    Some(fault.related(first.loc, "this reviewer must approve every call"))
}
