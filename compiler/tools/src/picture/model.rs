//! Puts a resolved spec into the words and arrows of a picture.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ziac_core::chain::layer_id;
use ziac_core::fields::Names;
use ziac_core::graph::{Access, Graph, Node, lacking};
use ziac_core::output::render::shown;
use ziac_core::spec::{Spec, is_irreversible};
use ziac_core::{Data, Item};

use super::{Arrow, Card, Fact, Kind, Picture};

pub(super) fn picture(spec: &Spec<'_>) -> Picture {
    let mut picture = Picture {
        title: layer_id(spec.db, spec.layer).into(),
        description: spec.root.text_of("description").unwrap_or_default().into(),
        cards: Vec::new(),
        arrows: Vec::new(),
    };
    let starts = match spec.has_graph() {
        true => steps(spec, &Graph::new(spec, &mut Vec::new()), &mut picture),
        false => conversation(spec, &mut picture),
    };
    for item in spec.all(Names::Trigger) {
        let from = picture.cards.len();
        let arrow = |&to: &usize| Arrow { from, to, label: condition(spec.all(Names::Node).get(to)), is_return: false };
        picture.arrows.extend(starts.iter().map(arrow));
        picture.cards.push(trigger(item));
    }
    picture
}

/// Gives the nodes that a trigger starts.
fn steps(spec: &Spec<'_>, graph: &Graph<'_>, picture: &mut Picture) -> Vec<usize> {
    for (to, node) in graph.nodes.iter().enumerate() {
        picture.cards.push(step(spec, node));
        let label = |position| condition(Some(node.item)).filter(|_| position == 0);
        let arrow = |(position, &from)| Arrow { from, to, label: label(position), is_return: false };
        picture.arrows.extend(node.dependencies.iter().enumerate().map(arrow));
        if node.is_checker(spec) {
            let most = spec.root.at(&["loop", "stop"]).map(|stop| value(stop, "max_iterations")).unwrap_or_default();
            let label = Some(format!("if the check fails, try again\n(at most {most} tries)"));
            picture.arrows.extend(first_agent(graph, to).map(|agent| Arrow {
                from: to,
                to: agent,
                label,
                is_return: true,
            }));
        }
    }
    (0..graph.nodes.len()).filter(|index| graph.nodes[*index].dependencies.is_empty()).collect()
}

/// The farthest agent node upstream, where a failed check starts the work again.
fn first_agent(graph: &Graph<'_>, checker: usize) -> Option<usize> {
    let (mut seen, mut pending, mut found) = (BTreeSet::new(), VecDeque::from([checker]), None);
    while let Some(index) = pending.pop_front() {
        found = Some(index).filter(|_| index != checker && graph.nodes[index].kind == Some("agent")).or(found);
        pending.extend(graph.nodes[index].dependencies.iter().filter(|earlier| seen.insert(**earlier)));
    }
    found
}

fn condition(node: Option<&Item>) -> Option<String> {
    let when = node?.get("when")?;
    let values: Vec<String> = when.list("in").iter().map(plain).collect();
    Some(format!("if {} is {}", value(when, "path"), values.join(" or ")))
}

fn step(spec: &Spec<'_>, node: &Node<'_>) -> Card {
    let item = node.item;
    let (kind, caption) = match node.kind {
        Some("human_checkpoint") => (Kind::Person, format!("{} decides", value(item, "reviewer"))),
        Some("agent") => (Kind::Model, format!("AI model, as {}", value(item, "role"))),
        _ if item.get("action").is_some() => (Kind::Code, format!("code: {}", value(item, "action"))),
        _ => (Kind::Code, "code".into()),
    };
    let mut card = card(node.id, kind, caption);
    card.parallel_group = item.text_of("parallel_group").map(Into::into);
    if node.is_checker(spec) {
        card.add("checks the work".into(), true);
    }
    if node.joins_any() {
        card.add("goes on after whichever branch ran".into(), false);
    }
    if let Some(each) = item.get("for_each") {
        card.add(format!("once for each of {}, up to {}", value(each, "in"), value(each, "max")), false);
    }
    if let Some(wait) = item.get("wait") {
        let [until, every, expiry] = ["until", "every", "expiry"].map(|name| value(wait, name));
        card.add(format!("waits until {until}: asks every {every}, for up to {expiry}"), false);
    }
    if node.is_checkpoint() {
        card.list("approves", item.names("covers"), true);
        card.add(format!("may reject or send back, within {}", value(item, "expiry")), false);
    }
    node.tools.iter().for_each(|(_, tool)| card.tool(tool));
    let name = |access: &Access| spec.all(Names::Resource)[access.resource].id();
    card.list("reads", node.reads.iter().map(name), false);
    card.list("writes", node.writes.iter().map(name), true);
    card
}

/// Gives the role that a trigger starts.
fn conversation(spec: &Spec<'_>, picture: &mut Picture) -> Vec<usize> {
    let (roles, table) = (spec.all(Names::Role), spec.table(Names::Role));
    let checker = spec.checker().and_then(|checker| table.position(checker.text_of("role")?));
    for (index, role) in roles.iter().enumerate() {
        let mut card = card(role.id(), Kind::Model, "AI model".into());
        let tools = || spec.all(Names::Tool).iter().filter(|tool| lacking(role, tool).is_none());
        if Some(index) == checker {
            card.add("checks the final answer".into(), true);
        } else {
            tools().for_each(|tool| card.tool(tool));
            card.list("reads", tools().flat_map(|tool| tool.names("reads")), false);
            card.list("writes", tools().flat_map(|tool| tool.names("writes")), true);
        }
        picture.cards.push(card);
    }
    let named = spec.root.text_of("entry").and_then(|entry| table.position(entry));
    let entry = named.or_else(|| (0..roles.len()).find(|index| Some(*index) != checker));
    let (mut depths, mut pending) = (BTreeMap::from_iter(entry.map(|it| (it, 0))), VecDeque::from_iter(entry));
    while let Some(from) = pending.pop_front() {
        for to in roles[from].names("handoffs").filter_map(|name| table.position(name)) {
            let next = depths[&from] + 1;
            if !depths.contains_key(&to) {
                pending.push_back(to);
            }
            let is_return = *depths.entry(to).or_insert(next) < next;
            picture.arrows.push(Arrow { from, to, label: Some("may hand over".into()), is_return });
        }
        picture.arrows.extend(checker.map(|to| Arrow { from, to, label: None, is_return: false }));
    }
    Vec::from_iter(entry)
}

fn trigger(item: &Item) -> Card {
    let caption = match item.text_of("kind").unwrap_or_default() {
        "chat" => "someone asks in a chat".into(),
        "schedule" => "on a schedule".into(),
        kind => format!("{} sends by {kind}", value(item, "source")),
    };
    let mut card = card(item.id(), Kind::Trigger, caption);
    if let Some(Data::Cron(cron)) = item.get("cron").map(|cron| &cron.data) {
        card.add(format!("{}, {} time", cron.1.in_words(), value(item, "timezone")), false);
    }
    if let Some(each) = item.get("each") {
        card.add(format!("one run for each of {}, up to {}", value(each, "action"), value(each, "max")), false);
        card.list("reads", each.names("reads"), false);
    }
    card
}

fn card(id: &str, kind: Kind, caption: String) -> Card {
    Card { id: id.into(), kind, caption, facts: Vec::new(), parallel_group: None }
}

impl Card {
    fn add(&mut self, text: String, is_weighty: bool) {
        self.facts.push(Fact { text, is_weighty });
    }

    fn list<'name>(&mut self, verb: &str, names: impl Iterator<Item = &'name str>, is_weighty: bool) {
        let names = Vec::from_iter(names.collect::<BTreeSet<_>>());
        if !names.is_empty() {
            self.add(format!("{verb} {}", names.join(", ")), is_weighty);
        }
    }

    fn tool(&mut self, tool: &Item) {
        let effect = match tool.text_of("effect") {
            Some("read") => "only reads",
            Some("reversible") => "can be undone",
            _ => "cannot be undone",
        };
        let verb = if self.caption.starts_with("AI") { "may call" } else { "calls" };
        self.add(format!("{verb} {} ({effect})", tool.id()), !tool.is("effect", "read"));
        if let Some(gate) = tool.get("gate") {
            let how = if gate.get("standing").is_some() { ", some by a standing rule" } else { "" };
            self.add(format!("{} approves each call{how}", value(gate, "reviewer")), true);
        }
        if is_irreversible(tool) && self.kind == Kind::Code {
            self.kind = Kind::Irreversible;
        }
    }
}

fn value(item: &Item, field: &str) -> String {
    item.get(field).map_or_else(|| "?".into(), plain)
}

fn plain(item: &Item) -> String {
    shown(item).trim_matches('`').into()
}
