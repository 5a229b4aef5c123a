//! Refuses the tools and nodes by which a later layer could get around a parent's control.

use rustc_hash::{FxHashMap, FxHashSet};
use ziac_syntax::Text;

use super::{Composed, composed};
use crate::chain::layer_and_owner;
use crate::config::stores::{Aliases, NO_ALIASES};
use crate::read::document;
use crate::spec::{accesses, needs_approval, tool_names};
use crate::{Data, Db, Diagnostic, File, Item, Loc, rules};

pub(super) fn enforce(db: &dyn Db, layer: File, parent: &Composed, result: &mut Composed) {
    apply_allowlist(db, layer, parent, result);
    let guards = Guards::new(db, layer, parent, &NO_ALIASES);
    let refused = guards.tools(result);
    if !refused.is_empty() {
        let names = names(&refused);
        let fate = |tool: &Item| match names.contains(tool.id()) {
            true => parent.tool(tool.id()).map(|_| unjudged(&unjudged(tool, "writes"), "permissions")),
            false => Some(tool.clone()),
        };
        result.root =
            result.root.changing("tools", |tools| Data::List(tools.elements().iter().filter_map(fate).collect()));
    }
    for (name, fault) in refused {
        result.rejected_tools.insert(name);
        result.diagnostics.push(fault);
    }
    let refused = guards.nodes(result);
    if !refused.is_empty() {
        let ids = names(&refused);
        result.change_nodes(|node| match (ids.contains(node.id()), guards.old_node(node)) {
            (false, _) => node.clone(),
            (true, None) => unjudged(node, "writes"),
            (true, Some(old)) => {
                node.with("tools", old.member("tools").cloned()).with("writes", old.member("writes").cloned())
            }
        });
    }
    result.diagnostics.extend(refused.into_iter().map(|(_, fault)| fault));
}

/// The same rules again, where a configuration makes several resources one.
pub(crate) fn under_aliases(db: &dyn Db, parent: &Composed, child: &Composed, aliases: &Aliases) -> Vec<Diagnostic> {
    let Some(layer) = child.layers.last() else { return Vec::new() };
    let guards = Guards::new(db, *layer, parent, aliases);
    guards.tools(child).into_iter().chain(guards.nodes(child)).map(|(_, fault)| fault).collect()
}

fn names(refused: &[(Text, Diagnostic)]) -> FxHashSet<&str> {
    refused.iter().map(|(name, _)| name.as_str()).collect()
}

fn unjudged(record: &Item, field: &str) -> Item {
    record.changing(field, |_| Data::Invalid)
}

fn apply_allowlist(db: &dyn Db, layer: File, parent: &Composed, result: &mut Composed) {
    fn allowlist(composed: &Composed) -> Option<&Item> {
        composed.root.get("allowed_tools").filter(|list| matches!(list.data, Data::List(_)) && list.is_sound())
    }
    let Some(allowed) = allowlist(result).cloned() else { return };
    let [now, before, own] = [Some(&allowed), allowlist(parent), document(db, layer).root.get("allowed_tools")]
        .map(|list| FxHashSet::from_iter(list.into_iter().flat_map(Item::texts)));
    let is_allowed = |tool: &Item| tool.is_invalid() || now.contains(tool.id());
    for tool in result.root.list("tools").iter().filter(|tool| !is_allowed(tool)) {
        let name = tool.id();
        match allowlist(parent).filter(|_| !before.contains(name)) {
            // A patch of a tool that is already gone changes nothing.
            _ if parent.removed_tools.contains_key(name) => {}
            // Adding it to the list is the error.
            Some(_) if own.contains(name) => {
                result.rejected_tools.insert(name.into());
            }
            Some(inherited) => {
                let (child, setter) = (layer_and_owner(db, layer), layer_and_owner(db, inherited.loc.file));
                let message = format!("{child} declares the tool `{name}`, which {setter} does not allow");
                let fault = rules::TOOL_NOT_ALLOWED.at(
                    tool.id_loc(),
                    message,
                    "remove it, or ask that layer's owner to add it to `allowed_tools`",
                );
                result.diagnostics.push(fault.related(inherited.loc, "only these tools are allowed"));
                result.rejected_tools.insert(name.into());
            }
            None => drop(result.removed_tools.insert(name.into(), allowed.loc)),
        }
    }
    result.root = result
        .root
        .changing("tools", |tools| Data::List(tools.elements().iter().filter(|it| is_allowed(it)).cloned().collect()));
}

struct Guards<'spec> {
    db: &'spec dyn Db,
    layer: File,
    parent: &'spec Composed,
    aliases: &'spec Aliases,
    /// Each guarded resource, with the place that guards it and the tool that does.
    resources: FxHashMap<&'spec str, (Loc, Option<&'spec str>)>,
    /// Each permission of a parent's tool, with its place while only approval-required tools hold it.
    permissions: FxHashMap<&'spec str, Option<Loc>>,
}

impl<'spec> Guards<'spec> {
    fn new(db: &'spec dyn Db, layer: File, parent: &'spec Composed, aliases: &'spec Aliases) -> Self {
        let (mut resources, mut permissions) = (FxHashMap::default(), FxHashMap::default());
        resources.extend(parent.root.at(&["loop", "spine"]).and_then(|spine| Some((spine.text()?, (spine.loc, None)))));
        // A tool that `allowed_tools` took out still guards, or taking it out would open its resources.
        let removed = parent
            .removed_tools
            .keys()
            .filter_map(|name| parent.layers.iter().rev().find_map(|layer| composed(db, *layer)?.tool(name)));
        for tool in removed.chain(parent.root.list("tools")) {
            let named = |field| tool.list(field).iter().filter_map(|item| Some((item.text()?, item.loc)));
            if needs_approval(tool) {
                resources.extend(named("writes").map(|(name, loc)| (name, (loc, Some(tool.id())))));
            }
            for (permission, loc) in named("permissions") {
                let only = permissions.entry(permission).or_insert(Some(loc));
                *only = only.filter(|_| needs_approval(tool));
            }
        }
        Self { db, layer, parent, aliases, resources, permissions }
    }

    fn is_own(&self, record: &Item, field: &str) -> bool {
        record.get(field).is_some_and(|item| item.loc.file == self.layer)
    }

    fn old_node(&self, node: &Item) -> Option<&'spec Item> {
        self.parent.nodes()?.record(node.id())
    }

    /// The guarded resources that a write to `resource` changes.
    fn guarded<'own>(&'own self, resource: &'own Item) -> impl Iterator<Item = &'own str> {
        resource
            .text()
            .into_iter()
            .flat_map(|name| self.aliases.touched(name))
            .filter(|it| self.resources.contains_key(it))
    }

    fn tools(&self, result: &Composed) -> Vec<(Text, Diagnostic)> {
        let judge = |tool: &Item| {
            let loosened = self.is_own(tool, "approval") && tool.is("approval", "none");
            let at = |item: &Item| {
                if item.loc.file == self.layer { item.loc } else { tool.get("approval").map_or(item.loc, |it| it.loc) }
            };
            if (loosened || self.is_own(tool, "writes"))
                && let Some((write, guarded)) =
                    tool.list("writes").iter().find_map(|it| Some((it, self.guarded(it).next()?)))
            {
                return Some(self.guarded_write(at(write), &format!("the tool `{}`", tool.id()), write, guarded));
            }
            let needs_none = tool.is("approval", "none") && (loosened || self.is_own(tool, "permissions"));
            let only_approved = |item: &Item| *self.permissions.get(item.text()?)?;
            let (permission, loc) =
                tool.list("permissions").iter().find_map(|it| Some((it, only_approved(it).filter(|_| needs_none)?)))?;
            let message = format!(
                "{} gives {} to `{}`, which needs no approval, but {} gives it only to tools that need approval",
                layer_and_owner(self.db, self.layer),
                crate::words::quoted(permission.text()?),
                tool.id(),
                layer_and_owner(self.db, loc.file),
            );
            let fault = rules::GUARDED_PERMISSION.at(
                at(permission),
                message,
                "write `approval: required`, or remove the permission",
            );
            Some(fault.related(loc, "this tool needs approval"))
        };
        let tools =
            if self.resources.is_empty() && self.permissions.is_empty() { &[] } else { result.root.list("tools") };
        tools.iter().filter_map(|tool| Some((tool.id().into(), judge(tool)?))).collect()
    }

    fn nodes(&self, result: &Composed) -> Vec<(Text, Diagnostic)> {
        let judge = |node: &Item| {
            let changed = node.get(["writes", "tools", "tool"].into_iter().find(|field| self.is_own(node, field))?)?;
            // A tool that is unknown, gone or refused has its own error.
            let tools: Vec<&Item> = tool_names(node).map(|name| result.tool(name.text()?)).collect::<Option<_>>()?;
            let is_guarded_by_own_tool = |resource: &str| {
                let writes_it =
                    |tool: &Item| tool.names("writes").any(|name| self.aliases.touched(name).any(|it| it == resource));
                tools.iter().any(|tool| needs_approval(tool) && writes_it(tool))
            };
            let writes = accesses(node, "writes", |name| result.tool(name));
            let (write, guarded) = writes
                .into_iter()
                .find_map(|it| Some((it, self.guarded(it).find(|it| !is_guarded_by_own_tool(it))?)))?;
            let at = if self.is_own(node, "writes") { write.loc } else { changed.loc };
            Some(self.guarded_write(at, &format!("the node `{}`", node.id()), write, guarded))
        };
        let nodes = result.nodes().filter(|_| !self.resources.is_empty()).map_or(&[][..], Item::elements);
        nodes.iter().filter_map(|node| Some((node.id().into(), judge(node)?))).collect()
    }

    fn guarded_write(&self, at: Loc, writer: &str, write: &Item, guarded: &str) -> Diagnostic {
        let (loc, tool) = self.resources.get(guarded).copied().unwrap_or((at, None));
        let (child, setter) = (layer_and_owner(self.db, self.layer), layer_and_owner(self.db, loc.file));
        let (note, action) = match tool {
            Some(tool) => {
                (format!("`{tool}` writes it, and needs approval"), format!("write it only through `{tool}`"))
            }
            None => ("it is the loop's spine".into(), "write to another resource".into()),
        };
        let message = format!("{child} lets {writer} write `{guarded}`, which {setter} guards");
        let fault = rules::GUARDED_WRITE.at(at, message, action).related(loc, note);
        self.aliases.explain(fault, write.text().unwrap_or(guarded), guarded)
    }
}
