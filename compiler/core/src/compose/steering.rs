//! Refuses an added dependency that would decide whether an inherited node runs.

mod branches;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use self::branches::Branches;
use super::Composed;
use crate::chain::layer_and_owner;
use crate::{Db, Diagnostic, File, Item, rules};

pub(super) fn enforce(db: &dyn Db, layer: File, parent: &Composed, result: &mut Composed) {
    let (Some(before), Some(after)) = (parent.nodes(), result.nodes()) else { return };
    let branches = LazyCell::new(|| Branches::new(before, after));
    let judge = |old: &Item| {
        let may_skip = |dependency: &&Item| branches.as_ref().is_none_or(|it| it.may_skip(old, dependency));
        Some((old.id().to_owned(), steers(db, layer, (before, old), (after, after.record(old.id())?), may_skip)?))
    };
    let refused: BTreeMap<String, Diagnostic> = before.elements().iter().filter_map(judge).collect();
    if !refused.is_empty() {
        result.change_nodes(|node| match before.record(node.id()).filter(|_| refused.contains_key(node.id())) {
            Some(old) => node.with("depends_on", old.member("depends_on").cloned()),
            None => node.clone(),
        });
    }
    result.diagnostics.extend(refused.into_values());
}

/// Each side is a list of nodes, and the node in it.
fn steers(
    db: &dyn Db,
    layer: File,
    before: (&Item, &Item),
    after: (&Item, &Item),
    may_skip: impl Fn(&&Item) -> bool,
) -> Option<Diagnostic> {
    let (old, new) = (before.1, after.1);
    old.get("depends_on")?;
    let mut added = new.list("depends_on").iter().filter(|dependency| dependency.loc.file == layer).peekable();
    let first = *added.peek()?;
    let (id, child, setter) = (new.id(), layer_and_owner(db, layer), layer_and_owner(db, old.id_loc().file));
    if let Some(join) = new.get("join").filter(|join| join.text() == Some("any")) {
        let message = format!("{child} adds a way into `{id}`, which {setter} runs when any one dependency ran");
        return Some(
            rules::DEPENDENCY_STEERS
                .at(first.loc, message, "remove this dependency")
                .related(join.loc, "it joins here"),
        );
    }
    let known = LazyCell::new(|| sure_to_run(before.0, old));
    added.filter(may_skip).find_map(|dependency| {
        let reached = upstream(after.0, dependency.text(), |node| known.contains(node.id()));
        // A dependency on its own descendant is a cycle, which the graph's gate reports.
        let is_new = |name: &str| !known.contains(name) && !reached.contains_key(id);
        let (branch, when) =
            reached.iter().find_map(|(name, node)| Some((name, node.member("when").filter(|_| is_new(name))?)))?;
        let message =
            format!("{child} makes `{id}` wait for `{branch}`, which does not always run, so a step of {setter} could be skipped");
        let fault =
            rules::DEPENDENCY_STEERS.at(dependency.loc, message, "remove this dependency, or the `when` before it");
        Some(fault.related(when.key_loc(), "this can skip it"))
    })
}

fn joins(node: &Item) -> bool {
    node.is("join", "any")
}

/// Nodes that have run whenever `node` runs, so that waiting for them again skips nothing. Of what lies behind a
/// `join: any`, that is only what every way into it passes through.
fn sure_to_run<'item>(nodes: &'item Item, node: &'item Item) -> BTreeSet<&'item str> {
    let direct = upstream(nodes, node.names("depends_on"), joins);
    let shared = |join: &'item Item| {
        let ways =
            join.names("depends_on").map(|way| upstream(nodes, [way], joins).into_keys().collect::<BTreeSet<_>>());
        ways.reduce(|all, one| &all & &one).unwrap_or_default()
    };
    direct.values().copied().filter(|node| joins(node)).flat_map(shared).chain(direct.keys().copied()).collect()
}

/// The named nodes, and all that they depend on. The dependencies of a node that `is_end` are not followed.
pub fn upstream<'item>(
    nodes: &'item Item,
    from: impl IntoIterator<Item = &'item str>,
    is_end: impl Fn(&Item) -> bool,
) -> BTreeMap<&'item str, &'item Item> {
    let mut pending: Vec<&str> = from.into_iter().collect();
    let mut reached = BTreeMap::new();
    while let Some(id) = pending.pop() {
        if let Some(node) = nodes.record(id)
            && reached.insert(id, node).is_none()
            && !is_end(node)
        {
            pending.extend(node.names("depends_on"));
        }
    }
    reached
}
