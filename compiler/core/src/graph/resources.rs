//! Checks what tools and nodes read and write, and finds races.

use std::collections::BTreeSet;

use super::wiring::Flow;
use super::{Access, Graph, Node};
use crate::config::stores::Aliases;
use crate::fields::Names;
use crate::spec::Spec;
use crate::words::all_of;
use crate::{Diagnostic, Item, Loc, rules};

/// What a node `reads` or `writes`: its own list, or else those of its tools.
pub(super) fn accesses(spec: &Spec<'_>, node: &Item, tools: &[(Loc, &Item)], field: &str) -> Vec<Access> {
    let position = |name: &Item| spec.table(Names::Resource).position(name.text()?);
    match node.get(field) {
        Some(own) => {
            own.elements().iter().filter_map(|name| Some(Access { resource: position(name)?, loc: name.loc })).collect()
        }
        None => tools
            .iter()
            .flat_map(|&(loc, tool)| of_tool(spec, tool, field).map(move |resource| Access { resource, loc }))
            .collect(),
    }
}

/// A write that the tool may not make is reported at the tool, and left out here.
fn of_tool<'all>(spec: &'all Spec<'_>, tool: &'all Item, field: &'all str) -> impl Iterator<Item = usize> + 'all {
    let table = spec.table(Names::Resource);
    let is_allowed =
        move |it: &usize| field == "reads" || !(tool.is("effect", "read") || is_immutable(&table.records[*it]));
    tool.names(field).filter_map(|name| table.position(name)).filter(is_allowed)
}

fn is_immutable(resource: &Item) -> bool {
    resource.flag("mutable") == Some(false)
}

/// The rules that need no graph.
pub(super) fn declarations(spec: &Spec<'_>, aliases: &Aliases, out: &mut Vec<Diagnostic>) {
    for tool in spec.all(Names::Tool) {
        match tool.list("writes") {
            [first, ..] if tool.is("effect", "read") && !first.is_invalid() => {
                let message = format!("the tool `{}` has `effect: read`, and it writes", tool.id());
                out.push(rules::FORBIDDEN_WRITE.at(
                    first.loc,
                    message,
                    "empty its `writes`, or give it its true effect",
                ));
            }
            writes => out.extend(writes.iter().filter_map(|name| {
                immutable_write(spec, aliases, name.text()?, name.loc, || format!("the tool `{}`", tool.id()))
            })),
        }
    }
    let spine = spec.root.at(&["loop", "spine"]);
    out.extend(
        spine.and_then(|name| {
            immutable_write(spec, aliases, name.text()?, name.loc, || "the loop, as its spine,".into())
        }),
    );
}

fn immutable_write(
    spec: &Spec<'_>,
    aliases: &Aliases,
    written: &str,
    at: Loc,
    writer: impl Fn() -> String,
) -> Option<Diagnostic> {
    let resource =
        aliases.touched(written).filter_map(|name| spec.find(Names::Resource, name)).find(|it| is_immutable(it))?;
    let message = format!("{} writes `{}`, which is immutable", writer(), resource.id());
    let fault = rules::FORBIDDEN_WRITE.at(at, message, "write to a mutable resource");
    Some(aliases.explain(
        fault.related(resource.get("mutable")?.loc, "it is declared immutable here"),
        written,
        resource.id(),
    ))
}

pub(super) fn check(spec: &Spec<'_>, graph: &Graph<'_>, flow: &Flow, aliases: &Aliases, out: &mut Vec<Diagnostic>) {
    let resources = spec.all(Names::Resource);
    for node in &graph.nodes {
        for write in &node.writes {
            let name = resources[write.resource].id();
            let fault = immutable_write(spec, aliases, name, write.loc, || format!("the node `{}`", node.id));
            out.extend(fault.filter(|_| node.tools.iter().all(|(_, tool)| tool.names("writes").all(|it| it != name))));
        }
        out.extend(node.tools.iter().filter_map(|&(at, tool)| undeclared(spec, node, at, tool)));
    }
    races(spec, graph, flow, aliases, out);
}

fn undeclared(spec: &Spec<'_>, node: &Node<'_>, at: Loc, tool: &Item) -> Option<Diagnostic> {
    [("reads", &node.reads), ("writes", &node.writes)].into_iter().find_map(|(field, declared)| {
        // An entry that is unknown or invalid may be the missing one.
        let list = node.item.get(field).filter(|list| !list.is_invalid() && list.elements().len() == declared.len())?;
        let lacks = |resource: &usize| declared.iter().all(|access| access.resource != *resource);
        let missing: Vec<&str> =
            of_tool(spec, tool, field).filter(lacks).map(|it| spec.all(Names::Resource)[it].id()).collect();
        let names = (!missing.is_empty()).then(|| all_of(missing))?;
        let message = format!("`{}` {field} {names}, which the node `{}` does not declare", tool.id(), node.id);
        let fault = rules::UNDECLARED_ACCESS.at(at, message, format!("add {names} to the node's `{field}`"));
        Some(fault.related(list.loc, format!("the node {field} only these")))
    })
}

/// A node, and the access by which it uses a resource.
pub(super) type User = (usize, Access);

/// For each resource, the nodes that write it, under its own name or another.
pub(super) fn writers(spec: &Spec<'_>, graph: &Graph<'_>, aliases: &Aliases) -> Vec<Vec<User>> {
    let table = spec.table(Names::Resource);
    let mut writers = vec![Vec::new(); table.records.len()];
    for (index, node) in graph.nodes.iter().enumerate() {
        for write in &node.writes {
            let others = aliases.others(table.records[write.resource].id()).filter_map(|name| table.position(name));
            others.chain([write.resource]).for_each(|touched| writers[touched].push((index, *write)));
        }
    }
    writers
}

fn races(spec: &Spec<'_>, graph: &Graph<'_>, flow: &Flow, aliases: &Aliases, out: &mut Vec<Diagnostic>) {
    let Some(order) = &graph.order else { return };
    let resources = spec.all(Names::Resource);
    let mut users: Vec<Vec<(User, &str)>> = vec![Vec::new(); resources.len()];
    for (index, node) in graph.nodes.iter().enumerate() {
        for (verb, accesses) in [("writes", &node.writes), ("reads", &node.reads)] {
            accesses.iter().for_each(|access| users[access.resource].push(((index, *access), verb)));
        }
    }
    let mut told = BTreeSet::new();
    for (resource, writers) in
        writers(spec, graph, aliases).iter().enumerate().filter(|(it, _)| !is_immutable(&resources[*it]))
    {
        if order.take_turns(writers.iter().map(|it| it.0), users[resource].iter().map(|(user, _)| user.0)) {
            continue;
        }
        // Under aliases, races on one name are already reported by the spec.
        let writers = writers.iter().filter(|(_, write)| aliases.is_empty() || write.resource != resource);
        let mut pairs = writers.flat_map(|writer| users[resource].iter().map(move |user| (writer, user)));
        let is_race = |one: usize, other: usize| {
            one != other && !order.are_ordered(one, other) && flow.can_both_run(one, other) == Some(true)
        };
        let Some((&(writer, write), &((user, access), verb))) =
            pairs.find(|(writer, (user, _))| is_race(writer.0, user.0))
        else {
            continue;
        };
        // Names that overlap the same others are one resource. Of a partition and its whole store, the partition is.
        let overlapped = |index: usize| BTreeSet::from_iter(aliases.touched(resources[index].id()));
        if !told.insert(std::cmp::min_by_key(overlapped(resource), overlapped(write.resource), BTreeSet::len)) {
            continue;
        }
        let (writer, user) = (graph.nodes[writer].id, graph.nodes[user].id);
        let (written, used) = (resources[write.resource].id(), resources[resource].id());
        let message =
            format!("`{writer}` writes `{written}` and `{user}` {verb} `{used}`, and nothing says which comes first");
        let fault = rules::RACE.at(
            write.loc,
            message,
            format!("make `{user}` depend on `{writer}`, or `{writer}` on `{user}`"),
        );
        out.push(aliases.explain(fault.related(access.loc, format!("`{user}` {verb} it here")), written, used));
    }
}
