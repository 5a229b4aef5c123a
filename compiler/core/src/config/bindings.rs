//! Checks that a configuration binds all that the spec needs, and nothing that it lacks.

use std::collections::BTreeSet;

use super::Build;
use crate::chain::layer_and_owner;
use crate::fields::Names;
use crate::rules::{self, Rule};
use crate::suggest::suggest;
use crate::words::{one_of, quoted, the};
use crate::{Diagnostic, Item, Member};

pub(super) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let spec = &build.spec;
    let (nodes, triggers, checker) = (spec.all(Names::Node), spec.all(Names::Trigger), spec.checker());
    let all = |names| spec.table(names).ids().collect();
    let named = |names, field, records: &mut dyn Iterator<Item = &Item>| -> BTreeSet<&str> {
        records.filter_map(|record| Some(spec.named(names, record, field)?.id())).collect()
    };
    let each = triggers.iter().filter_map(|trigger| trigger.get("each"));
    let gates = spec.all(Names::Tool).iter().filter_map(|tool| tool.get("gate"));
    let started = triggers.iter().filter(|trigger| trigger.text_of("kind").is_some_and(|kind| kind != "chat"));
    let actions = named(Names::Action, "action", &mut nodes.iter().chain(each).chain(checker));
    let asked = named(Names::Reviewer, "reviewer", &mut nodes.iter().chain(gates).chain(checker));

    build.cover(&["bindings", "actions"], Names::Action, actions, &rules::UNBOUND_STEP, out);
    build.cover(&["bindings", "tools"], Names::Tool, all(Names::Tool), &rules::BAD_BINDING, out);
    build.cover(&["bindings", "resources"], Names::Resource, all(Names::Resource), &rules::BAD_BINDING, out);
    build.cover(
        &["bindings", "triggers"],
        Names::Trigger,
        started.map(Item::id).collect(),
        &rules::UNBOUND_TRIGGER,
        out,
    );
    reviewers(build, asked, out);
    out.extend(build.bound("tools").iter().filter_map(|entry| tool(build, entry)));
    out.extend(build.bound("tools").iter().filter_map(|entry| delegate(build, entry)));
    out.extend(build.bound("triggers").iter().filter_map(|entry| trigger(build, entry)));
    out.extend(isolation(build));
    secret_names(build, out);
}

/// `asked` are the reviewers that something waits for.
pub(crate) fn reviewers(build: &Build<'_>, asked: BTreeSet<&str>, out: &mut Vec<Diagnostic>) {
    build.cover(&["bindings", "reviewers"], Names::Reviewer, asked, &rules::BAD_BINDING, out);
    out.extend(build.bound("reviewers").iter().filter_map(|entry| members(build, entry)));
}

impl Build<'_> {
    /// Compares the keys of the map at `path` with the spec's records: each of `needed` must have one.
    pub(crate) fn cover(
        &self,
        path: &[&str],
        names: Names,
        mut needed: BTreeSet<&str>,
        missing: &'static Rule,
        out: &mut Vec<Diagnostic>,
    ) {
        let (map, table) = (self.root.at(path), self.spec.table(names));
        if map.is_some_and(Item::is_invalid) {
            return;
        }
        let entries = map.map_or(&[][..], Item::members);
        entries.iter().for_each(|entry| _ = needed.remove(entry.name.as_str()));
        for entry in entries.iter().filter(|entry| !table.has(&entry.name)) {
            let is_unbound = |id: &&str| entries.binary_search_by(|other| other.name.as_str().cmp(id)).is_err();
            let close = suggest(&entry.name, table.candidates(&entry.name).into_iter().filter(is_unbound));
            close.inspect(|close| _ = needed.remove(close.name()));
            if table.is_complete
                && !self.reported.contains(&entry.name)
                && (names, entry.name.as_str()) != (Names::Role, "grader")
            {
                let why = if self.spec.composed.removed_tools.contains_key(&entry.name) {
                    ": `allowed_tools` takes it out"
                } else {
                    ""
                };
                let message = format!("the spec has no {} `{}`{why}", names.noun(), entry.name);
                out.push(rules::UNKNOWN_BINDING.at(entry.key_loc(), message, "remove this entry").suggest(close));
            }
        }
        let needed: Vec<&str> = needed.into_iter().filter(|name| !self.reported.contains(*name)).collect();
        if let Some(first) = needed.first().and_then(|name| self.spec.find(names, name)) {
            let (field, lacks) = (path.join("."), the(names.noun(), &needed));
            let message = format!("`{field}` has no entry for {lacks}");
            let fault = missing.at(self.place(path), message, format!("add {lacks} under `{field}`"));
            let fault = fault.related(first.id_loc(), "it is declared here");
            out.push(fault.field(format!("{field}.{}", first.id())));
        }
    }
}

fn tool(build: &Build<'_>, entry: &Member) -> Option<Diagnostic> {
    let (binding, name) = (&entry.item, &entry.name);
    let ways: Vec<&Member> =
        binding.members().iter().filter(|it| matches!(&*it.name, "function" | "url" | "command")).collect();
    let is_mcp = || {
        build
            .spec
            .find(Names::Tool, name)
            .and_then(|tool| tool.get("kind").map_or(Some(false), |it| Some(it.text()? == "mcp")))
    };
    let (at, message, action) = match ways[..] {
        _ if binding.is_invalid() => return None,
        [] if binding.get("worker").is_some() => return None,
        [] => (
            entry.key_loc(),
            format!("the binding of the tool `{name}` does not say what to call"),
            "add `function`, `url` or `command`",
        ),
        [only] if only.name == "command" && is_mcp() == Some(false) => (
            only.key_loc(),
            format!("`command` starts an MCP server, and `{name}` is not of the kind `mcp`"),
            "use `function` or `url`",
        ),
        [_] => return None,
        [first, second, ..] => {
            (second.key_loc(), format!("the tool `{name}` has both `{}` and `{}`", first.name, second.name), "keep one")
        }
    };
    Some(rules::BAD_BINDING.at(at, message, action))
}

fn delegate(build: &Build<'_>, entry: &Member) -> Option<Diagnostic> {
    let (binding, listed) = (&entry.item, build.spec.root.get("delegation"));
    let (item, worker) = binding.get("worker").and_then(|it| Some((it, it.text()?)))?;
    if listed.is_none_or(|listed| listed.is_sound() && listed.record(worker).is_none()) {
        let message = format!("the spec does not let this worker delegate to `{worker}`");
        let fault = rules::UNKNOWN_BINDING.at(item.name_loc(), message, "name a worker of the spec's `delegation`");
        return Some(fault.suggest(suggest(worker, build.spec.root.list("delegation").iter().map(Item::id))));
    }
    let message = format!("`{}` delegates to `{worker}`, and does not say how to reach it", entry.name);
    let action = "give `url`, its service's address, and `secrets`, with a token that it issued";
    (binding.get("url").is_none() || binding.get("secrets").is_none_or(|it| it.is_sound() && it.elements().is_empty()))
        .then(|| rules::BAD_BINDING.at(entry.key_loc(), message, action))
}

fn trigger(build: &Build<'_>, entry: &Member) -> Option<Diagnostic> {
    let (binding, name) = (&entry.item, &entry.name);
    let kind = build.spec.find(Names::Trigger, name)?.text_of("kind")?;
    let (needs, foreign) = if kind == "schedule" {
        ("scheduler", ["endpoint", "secrets"])
    } else {
        ("endpoint", ["scheduler", "capacity"])
    };
    if let Some(member) = foreign.into_iter().find_map(|field| binding.member(field)) {
        let message = format!("`{}` does not suit `{name}`, a trigger of the kind `{kind}`", member.name);
        return Some(rules::BAD_BINDING.at(member.key_loc(), message, format!("remove it: this kind takes `{needs}`")));
    }
    let message = format!("the binding of the trigger `{name}` lacks `{needs}`");
    (kind != "chat" && binding.get(needs).is_none())
        .then(|| rules::BAD_BINDING.at(entry.key_loc(), message, format!("add `{needs}`")))
}

fn members(build: &Build<'_>, entry: &Member) -> Option<Diagnostic> {
    let name = &entry.name;
    let (allowed, own) = (build.spec.find(Names::Reviewer, name)?.get("members"), entry.item.get("members"));
    if allowed.or(own).is_none() && build.spec.table(Names::Reviewer).is_complete {
        let message = format!("neither the spec nor this binding says who the reviewer `{name}` is");
        return Some(rules::BAD_BINDING.at(entry.key_loc(), message, "add `members`, each with an `identity`"));
    }
    let allowed = allowed.filter(|allowed| allowed.is_sound())?;
    let (at, change) = own?.elements().iter().filter(|member| !member.is_invalid()).find_map(|member| {
        let Some(known) = allowed.record(member.id()) else {
            return Some((member.id_loc(), format!("adds {}", quoted(member.id()))));
        };
        let key = member.get("key").filter(|key| key.text().is_some_and(|key| Some(key) != known.text_of("key")))?;
        Some((key.loc, format!("gives {} another key", quoted(member.id()))))
    })?;
    let message = format!(
        "this configuration {change} in `{name}`, whose members {} set",
        layer_and_owner(build.spec.db, allowed.loc.file)
    );
    Some(
        rules::CONFIG_LOOSENS
            .at(at, message, "list only the spec's members, as it has them")
            .related(allowed.loc, "the spec's members"),
    )
}

fn isolation(build: &Build<'_>) -> Option<Diagnostic> {
    let path = ["bindings", "isolation"];
    // Where the level needs a loop and has none, that is the spec's error.
    let has_no_need = build.spec.root.get("level").is_none_or(|level| level.text() == Some("assistant"));
    match (build.spec.root.get("loop"), build.root.at(&path)) {
        (Some(_), None) => Some(
            rules::BAD_BINDING
                .at(
                    build.place(&path),
                    "the spec has a loop, and `bindings` has no `isolation`",
                    "add `isolation`, with `environment` and `evidence`",
                )
                .field(path.join(".")),
        ),
        (None, Some(bound)) if has_no_need && !bound.is_invalid() => Some(rules::UNKNOWN_BINDING.at(
            build.place(&path),
            "the spec has no loop for `isolation` to serve",
            "remove it",
        )),
        _ => None,
    }
}

pub(crate) fn secret_names(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let secrets = build.root.get("secrets");
    let known = || secrets.map_or(&[][..], Item::members).iter().map(|secret| secret.name.as_str());
    let listed =
        ["tools", "triggers"].into_iter().flat_map(|it| build.bound(it)).flat_map(|entry| entry.item.list("secrets"));
    let prefixed = [("resources", "store"), ("reviewers", "notify")]
        .into_iter()
        .flat_map(|(section, field)| build.bound(section).iter().filter_map(move |entry| entry.item.get(field)))
        .chain(build.root.at(&["telemetry", "endpoint"]));
    let names = listed.map(|item| (item, "")).chain(prefixed.map(|item| (item, "secret:")));
    for (item, prefix) in names.filter(|_| !secrets.is_some_and(Item::is_invalid)) {
        let Some(name) =
            item.text().and_then(|text| text.strip_prefix(prefix)).filter(|name| known().all(|it| it != *name))
        else {
            continue;
        };
        let at = item
            .loc
            .at(item.loc.span.within(prefix.len() + name.len(), (prefix.len()..prefix.len() + name.len()).into()));
        let action = if known().count() == 0 {
            "declare it under `secrets`".into()
        } else {
            format!("declare it, or use {}", one_of(known()))
        };
        out.push(
            rules::UNKNOWN_BINDING
                .at(at, format!("`secrets` has no {}", quoted(name)), action)
                .suggest(suggest(name, known())),
        );
    }
}
