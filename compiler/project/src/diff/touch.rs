//! Follows each change to the nodes that it reaches, and from those to bound code and criteria.

use std::collections::BTreeSet;

use ziac_core::fields::Names;
use ziac_core::read::{artifact::Artifact, document};
use ziac_core::spec::{Spec, accesses, tool_names};
use ziac_core::{Data, Item, configurations};
use ziac_syntax::Text;

use super::Diff;
use crate::field_path::steps;

/// The horizontal's probe for each field that it is derived from.
const PROBES: [(&str, &[&str]); 4] = [
    ("hz-budget", &["budget", "stop"]),
    ("hz-approval", &["approval", "gate", "covers", "reviewer", "reviewers", "expiry"]),
    ("hz-allowlist", &["tools", "allowed_tools", "permissions"]),
    ("hz-scope", &["triggers", "resources", "reads", "writes", "handoffs"]),
];

pub(super) fn add(spec: &Spec<'_>, diff: &mut Diff) {
    let paths: Vec<Vec<&str>> = diff.changes.iter().map(|it| steps(&it.change.field).collect()).collect();
    let [mut tools, mut actions, roles, resources, mut nodes, mut criteria] =
        [Names::Tool, Names::Action, Names::Role, Names::Resource, Names::Node, Names::Criterion]
            .map(|names| changed(&paths, names.path()));
    let settings = changed(&paths, &["settings"]);
    let configs: Vec<&Item> =
        configurations(spec.db, spec.layer).into_iter().map(|file| &document(spec.db, file).root).collect();
    let bound = || configs.iter().flat_map(|config| functions(config));
    for (is_tool, name, _) in bound().filter(|(.., function)| diff.code.contains(function.0.path.as_str())) {
        if is_tool { &mut tools } else { &mut actions }.insert(name);
    }
    let named = |record: &Item, field, ids: &BTreeSet<&str>| record.text_of(field).is_some_and(|id| ids.contains(id));
    let is_in = |ids: &BTreeSet<&str>, name: &Item| name.text().is_some_and(|id| ids.contains(id));
    for node in spec.all(Names::Node) {
        let mut used =
            ["reads", "writes"].into_iter().flat_map(|it| accesses(node, it, |name| spec.find(Names::Tool, name)));
        let mut inputs =
            node.get("with").into_iter().flat_map(|with| with.members().iter().map(|it| &it.item).chain([with]));
        let reads_setting = |input: &Item| {
            input.selector().is_some_and(|it| {
                it.name(0) == Some("settings") && it.name(1).is_some_and(|name| settings.contains(name))
            })
        };
        if nodes.contains(node.id()) || used.any(|it| is_in(&resources, it)) || inputs.any(reads_setting) {
            actions.extend(node.text_of("action"));
            nodes.insert(node.id());
        } else if named(node, "action", &actions)
            || named(node, "role", &roles)
            || tool_names(node).any(|it| is_in(&tools, it))
        {
            nodes.insert(node.id());
        }
    }
    let touched = bound().filter(|(is_tool, name, _)| if *is_tool { &tools } else { &actions }.contains(name));
    let code: Vec<String> = touched.map(|(.., function)| format!("{}:{}", function.0.path, function.1)).collect();

    downstream(spec, &mut nodes);
    tools.extend(
        spec.all(Names::Node).iter().filter(|it| nodes.contains(it.id())).flat_map(tool_names).filter_map(Item::text),
    );
    let has_work_changed = !(nodes.is_empty() && tools.is_empty() && roles.is_empty());
    let is_touched = |path: &Item| {
        let Some(path) = path.selector() else { return false };
        let source = |field| spec.root.at(&["graph", "result", field])?.selector()?.name(0);
        match (path.name(0), path.name(1)) {
            (Some("tools"), Some(name)) => tools.contains(name),
            (Some("nodes"), Some(name)) => nodes.contains(name),
            (Some("result"), Some(field)) => source(field).map_or(has_work_changed, |node| nodes.contains(node)),
            _ => has_work_changed,
        }
    };
    for criterion in spec.all(Names::Criterion) {
        let predicates = criterion.at(&["assert", "all"]).into_iter().flat_map(Item::elements);
        let mut read = predicates.filter_map(|it| it.get("path")).chain(criterion.get("actual"));
        criteria.extend(read.any(is_touched).then(|| criterion.id()));
    }
    let invariants = changed(&paths, &["invariants"]);
    criteria.extend(
        spec.root
            .list("invariants")
            .iter()
            .filter(|it| invariants.contains(it.id()))
            .flat_map(|it| it.names("validation")),
    );
    criteria.extend(
        PROBES.iter().filter(|(_, fields)| paths.iter().flatten().any(|step| fields.contains(step))).map(|it| it.0),
    );
    diff.criteria = criteria.into_iter().map(Into::into).collect();
    diff.code.extend(code);
}

/// The names that have changed in one list or map.
fn changed<'name>(paths: &[Vec<&'name str>], list: &[&'name str]) -> BTreeSet<&'name str> {
    paths.iter().filter_map(|path| path.strip_prefix(list)?.first().copied()).collect()
}

/// Each function of a configuration: whether a tool runs it, that tool's or action's name, and its file and name.
fn functions(config: &Item) -> impl Iterator<Item = (bool, &str, &(Artifact, Text))> {
    let entries = |section| config.at(&["bindings", section]).map_or(&[][..], Item::members).iter();
    let actions = entries("actions").map(|entry| (false, entry, Some(&entry.item)));
    let tools = entries("tools").map(|entry| (true, entry, entry.item.get("function")));
    actions.chain(tools).filter_map(|(is_tool, entry, function)| match &function?.data {
        Data::Function(function) => Some((is_tool, entry.name.as_str(), &**function)),
        _ => None,
    })
}

fn downstream<'name>(spec: &'name Spec<'_>, nodes: &mut BTreeSet<&'name str>) {
    let all = spec.all(Names::Node).iter();
    let edges: BTreeSet<(&str, &str)> =
        all.flat_map(|node| node.names("depends_on").map(|from| (from, node.id()))).collect();
    let mut pending = Vec::from_iter(nodes.iter().copied());
    while let Some(from) = pending.pop() {
        let next = edges.range((from, "")..).take_while(|edge| edge.0 == from).map(|edge| edge.1);
        pending.extend(next.filter(|to| nodes.insert(to)));
    }
}
