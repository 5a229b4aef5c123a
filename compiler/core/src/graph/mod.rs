//! The graph's gates: its order, its data, its resources, its checkers and its approvals.

mod approval;
pub(crate) mod bypass;
mod checker;
mod conditions;
mod conversation;
mod order;
mod resources;
pub mod selectors;
pub mod wiring;

pub use self::approval::Use;
pub use self::order::Order;
use self::wiring::Flow;
use crate::config::stores::Aliases;
use crate::fields::Names;
use crate::spec::{Spec, tool_names};
use crate::types::Type;
use crate::words::quoted;
use crate::{Diagnostic, Item, Loc, rules};

pub const RESERVED: [&str; 3] = ["trigger", "settings", "result"];

pub struct Analysis<'db> {
    pub graph: Graph<'db>,
    pub flow: Flow,
    /// Each use of a tool that needs approval, where it could be judged.
    pub uses: Vec<Use<'db>>,
}

pub struct Graph<'db> {
    /// In the order of the spec's table of nodes.
    pub nodes: Vec<Node<'db>>,
    /// Nothing where a cycle, a duplicate or an unknown dependency leaves the order open.
    pub order: Option<Order>,
}

pub struct Node<'db> {
    pub item: &'db Item,
    pub id: &'db str,
    pub kind: Option<&'db str>,
    pub dependencies: Vec<usize>,
    /// Each known tool, with the place that names it.
    pub tools: Vec<(Loc, &'db Item)>,
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    /// The record that declares its input and output: an action, a tool, or the node itself.
    pub contract: Option<&'db Item>,
    /// With `for_each`, the fewest and the most elements that it works through, once it is wired.
    lengths: std::cell::OnceCell<(u64, u64)>,
}

/// A known resource, by its place in the spec's table.
#[derive(Clone, Copy)]
pub struct Access {
    pub resource: usize,
    pub loc: Loc,
}

/// Nothing where the worker is a conversation.
pub fn analyze<'db>(spec: &Spec<'db>, aliases: &Aliases, out: &mut Vec<Diagnostic>) -> Option<Analysis<'db>> {
    resources::declarations(spec, aliases, out);
    if !spec.has_graph() {
        conversation::check(spec, out);
        return None;
    }
    let graph = Graph::new(spec, out);
    order::groups(&graph, out);
    let flow = Flow::new(spec, &graph, out);
    resources::check(spec, &graph, &flow, aliases, out);
    checker::check(spec, &graph, out);
    let uses = approval::check(spec, &graph, &flow, aliases, out);
    Some(Analysis { graph, flow, uses })
}

/// A permission of the tool that the role does not hold.
pub fn lacking<'tool>(role: &Item, tool: &'tool Item) -> Option<&'tool str> {
    let held = role.get("permissions").filter(|held| held.is_sound())?;
    tool.names("permissions").find(|needed| held.texts().all(|own| own != *needed))
}

impl<'db> Graph<'db> {
    pub fn new(spec: &Spec<'db>, out: &mut Vec<Diagnostic>) -> Self {
        let nodes: Vec<Node<'db>> = spec.all(Names::Node).iter().map(|item| Node::new(spec, item, out)).collect();
        Self { order: Order::new(spec, &nodes, out), nodes }
    }
}

impl<'db> Node<'db> {
    pub fn new(spec: &Spec<'db>, item: &'db Item, out: &mut Vec<Diagnostic>) -> Self {
        let (id, kind) = (item.id(), item.text_of("kind"));
        if RESERVED.contains(&id) {
            let message = format!("a node cannot be named `{id}`, since selectors give that word another meaning");
            out.push(rules::DUPLICATE_NODE.at(item.id_loc(), message, "rename the node"));
        }
        let contract = match (kind, item.member("action"), item.member("tool")) {
            (Some("agent"), ..) => Some(item),
            (Some("deterministic"), Some(_), None) => spec.named(Names::Action, item, "action"),
            (Some("deterministic"), None, Some(_)) => spec.named(Names::Tool, item, "tool"),
            (Some("deterministic"), Some(action), Some(tool)) => {
                let message = format!("the node `{id}` has both `action` and `tool`");
                let fault =
                    rules::FOREIGN_FIELD.at(tool.key_loc(), message, "keep one; an action's tools go in `tools`");
                out.push(fault.related(action.key_loc(), "it runs this action"));
                None
            }
            (Some("deterministic"), None, None) => {
                let message = format!("the node `{id}` has neither `action` nor `tool`");
                let at = item.get("kind").map_or(item.loc, |kind| kind.loc);
                out.push(rules::MISSING_FIELD.at(at, message, "add `action`, or `tool` to call one tool directly"));
                None
            }
            _ => None,
        };
        let known = |name: &'db Item| Some((name.loc, spec.find(Names::Tool, name.text()?)?));
        let tools: Vec<(Loc, &Item)> = tool_names(item).filter_map(known).collect();
        if let Some(role) = spec.named(Names::Role, item, "role").filter(|_| kind == Some("agent")) {
            out.extend(tools.iter().filter_map(|&(at, tool)| {
                let permission = quoted(lacking(role, tool)?);
                let message =
                    format!("`{}` needs the permission {permission}, which the role `{}` lacks", tool.id(), role.id());
                let fault = rules::PERMISSION_LACKING.at(
                    at,
                    message,
                    format!("remove the tool from the node `{id}`, or give the role the permission {permission}"),
                );
                Some(fault.related(role.get("permissions")?.loc, "the role's permissions"))
            }));
        }
        let dependencies = item.names("depends_on").filter_map(|name| spec.table(Names::Node).position(name)).collect();
        let [reads, writes] = ["reads", "writes"].map(|field| resources::accesses(spec, item, &tools, field));
        Self { lengths: Default::default(), item, id, kind, dependencies, tools, reads, writes, contract }
    }

    pub fn is_checkpoint(&self) -> bool {
        self.kind == Some("human_checkpoint")
    }

    pub fn joins_any(&self) -> bool {
        self.item.is("join", "any")
    }

    /// Whether it runs the loop's checker.
    pub fn is_checker(&self, spec: &Spec<'_>) -> bool {
        checker::link(spec, self).is_some()
    }

    /// The type of one pass through it.
    pub fn own_output(&self) -> Type {
        self.contract.map_or_else(Type::broken, |contract| contract.type_of("output"))
    }

    pub fn output(&self) -> Type {
        match self.item.get("for_each") {
            Some(each) if each.is_invalid() => Type::broken(),
            Some(each) => match self.lengths.get() {
                Some(&(min, max)) => Type::list_between(self.own_output(), min, max),
                None => Type::list_between(self.own_output(), 0, each.count("max").unwrap_or(u64::MAX)),
            },
            None => self.own_output(),
        }
    }

    /// The dependencies that feed a node with no `with`: those of the layer that first gave it any.
    pub fn feeders(item: &Item) -> impl Iterator<Item = &Item> {
        let first = item.get("depends_on").map(|list| list.loc.file);
        item.list("depends_on").iter().filter(move |dependency| Some(dependency.loc.file) == first)
    }
}
