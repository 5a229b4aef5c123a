//! Checks that the loop's checker is in the graph, is harmless, and comes before what cannot be undone.

use ziac_syntax::selector::Step;

use super::{Graph, Node};
use crate::fields::Names;
use crate::spec::{Spec, is_irreversible};
use crate::types::{Kinds, Type};
use crate::{Diagnostic, Item, Loc, rules};

/// The kind of node that runs the loop's checker, and the field by which both name it.
fn naming(spec: &Spec<'_>) -> Option<(&'static str, &'static str, Names)> {
    Some(match spec.checker()?.text_of("kind")? {
        "deterministic" => ("deterministic", "action", Names::Action),
        "model" => ("agent", "role", Names::Role),
        _ => ("human_checkpoint", "reviewer", Names::Reviewer),
    })
}

/// The field that makes a node a checker node.
pub(super) fn link<'db>(spec: &Spec<'_>, node: &Node<'db>) -> Option<&'db Item> {
    let (kind, field, names) = naming(spec)?;
    let is_checker = node.kind == Some(kind)
        && spec.named(names, node.item, field)?.id() == spec.named(names, spec.checker()?, field)?.id();
    node.item.get(field).filter(|_| is_checker)
}

pub(super) fn check(spec: &Spec<'_>, graph: &Graph<'_>, out: &mut Vec<Diagnostic>) {
    let Some((kind, field, names)) = naming(spec) else { return };
    let Some(declared) = spec.checker().and_then(|it| it.get(field).filter(|_| spec.named(names, it, field).is_some()))
    else {
        return;
    };
    let checkers: Vec<usize> = (0..graph.nodes.len()).filter(|index| graph.nodes[*index].is_checker(spec)).collect();
    for node in checkers.iter().map(|index| &graph.nodes[*index]) {
        out.extend(harm(node));
        let output = node.contract.and_then(|contract| contract.get("output"));
        out.extend(output.and_then(|output| no_verdict(spec, &node.own_output(), output.loc, node.id)));
    }
    // A node whose kind, action, role or reviewer is reported may be the checker.
    let is_clear = |node: &Node<'_>| {
        node.kind.is_some_and(|own| own != kind)
            || spec.named(names, node.item, field).is_some() && node.kind.is_some()
            || node.item.get("tool").is_some()
    };
    if !spec.table(Names::Node).is_complete || !graph.nodes.iter().all(is_clear) || graph.nodes.is_empty() {
        return;
    }
    let Some(first) = checkers.first().map(|index| &graph.nodes[*index]) else {
        let name = declared.text().unwrap_or_default();
        let message = format!("no node runs the loop's checker, the {} `{name}`", names.noun());
        out.push(rules::BAD_CHECKER.at(
            declared.loc,
            message,
            format!("add a node with `kind: {kind}` and `{field}: {name}`"),
        ));
        return;
    };
    let Some(order) = &graph.order else { return };
    for (index, node) in graph.nodes.iter().enumerate().filter(|(index, _)| !checkers.contains(index)) {
        if let Some((at, tool)) = node.tools.iter().find(|(_, tool)| is_irreversible(tool))
            && !checkers.iter().any(|checker| order.is_surely_upstream(*checker, index))
        {
            let message = format!(
                "`{}` uses the irreversible tool `{}`, and it can run without a checker before it",
                node.id,
                tool.id()
            );
            let fault =
                rules::UNCHECKED_EFFECT.at(*at, message, format!("make `{}` depend on `{}`", node.id, first.id));
            out.push(fault.related(first.item.id_loc(), "this node checks"));
        }
    }
}

fn harm(node: &Node<'_>) -> Option<Diagnostic> {
    let tool = node.tools.iter().find(|(_, tool)| tool.text_of("effect").is_some_and(|effect| effect != "read"));
    let (at, harm) = match (tool, node.writes.first()) {
        (Some((at, tool)), _) => (*at, format!("`{}` is not a `read` tool", tool.id())),
        (None, write) => (write?.loc, "it writes".into()),
    };
    let message = format!("`{}` is a checker and must change nothing, but {harm}", node.id);
    Some(rules::BAD_CHECKER.at(at, message, "move that to another node"))
}

/// Reports an output that has no required boolean `passed`.
pub(super) fn no_verdict(spec: &Spec<'_>, output: &Type, at: Loc, checker: &str) -> Option<Diagnostic> {
    let passed = spec.types.select(output, &[Step::Field("passed".into())])?;
    let message = format!("`{checker}` is the loop's checker, and its output has no required boolean `passed`");
    (!passed.always || spec.types.kinds(&passed.ty)? != Kinds::BOOL)
        .then(|| rules::BAD_CHECKER.at(at, message, "give the output a required boolean property `passed`"))
}
