//! When a plugin may do without the worker. Whatever is not shown to need no runtime keeps it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ziac_core::CheckedSpec;
use ziac_core::types::{Definitions, Fit, Reference, Type, Types, compile};
use ziac_syntax::parse_json;

use crate::support::{is_set, items};
use crate::targets::opencode;
use crate::text::slug;

/// Each tool of a server, with its input schema.
pub type Offer = BTreeMap<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Server {
    Command(Vec<String>),
    Url(String),
}

/// The one server behind every tool, if the spec and its configuration ask nothing else of a worker.
pub fn server(checked: &CheckedSpec) -> Option<Server> {
    let (spec, build) = (&checked.contract()["spec"], &checked.contract()["build"]);
    super::hosts::of(build["target"].as_str()?)?;
    let [role] = &spec["roles"].as_array()?[..] else { return None };
    let is_plain = |tool: &Value| {
        tool["kind"] == "mcp"
            && tool["approval"] == "none"
            && tool["auth"] == "none"
            && !is_set(&tool["gate"])
            && !is_set(&tool["operation_key"])
            && !is_set(&binding(build, tool)["secrets"])
            && items(&tool["permissions"]).all(|needed| items(&role["permissions"]).any(|held| held == needed))
    };
    let is_on_opencode = build["target"] == opencode::TARGET.name;
    let is_needed = ["graph", "loop", "budget", "delegation"].iter().any(|field| is_set(&spec[field]))
        || is_set(&spec["feasibility"]["required_capabilities"])
        || items(&spec["resources"]).any(|resource| resource["mutable"] != false)
        || items(&spec["triggers"]).any(|trigger| trigger["kind"] != "chat")
        || items(&spec["invariants"]).any(rests_on_the_runtime)
        || !items(&spec["tools"]).all(is_plain)
        || ["service_url", "surfaces", "environment"].iter().any(|field| is_set(&build[field]))
        || build["telemetry"].is_object()
        // A direct plugin's role runs on whichever model the host's user has chosen.
        || (is_on_opencode && spec["allowed_providers"].is_array())
        // Its allowlist would take the host's own tools for the server's.
        || (is_on_opencode && opencode::OWN_PREFIXES.contains(&&*slug(checked.name())));
    let mut servers = items(&spec["tools"]).map(|tool| bound_server(binding(build, tool)));
    let first = servers.next()??;
    (!is_needed && servers.all(|other| other.as_ref() == Some(&first))).then_some(first)
}

/// The server has the spec's tools and no other, and declares of each an input that the spec's type allows.
pub fn is_exact(checked: &CheckedSpec, offer: &Offer) -> bool {
    let contract = checked.contract();
    let tools: Vec<&Value> = items(&contract["spec"]["tools"]).collect();
    let is_offered = |tool: &&Value| {
        let offered = tool["name"].as_str().and_then(|name| offer.get(name));
        offered.is_some_and(|offered| fits(offered, &tool["input"], contract) == Some(Fit::Holds))
    };
    tools.len() == offer.len() && tools.iter().all(is_offered)
}

/// With nothing to approve and no budget, those two controls have no work. The host keeps the allowlist.
fn rests_on_the_runtime(invariant: &Value) -> bool {
    let enforcement = &invariant["enforcement"];
    match enforcement["kind"].as_str() {
        Some("service" | "review") => false,
        Some("runtime_control") => {
            !matches!(enforcement["binding"].as_str(), Some("tool_allowlist" | "approval_gate" | "budget"))
        }
        _ => true,
    }
}

fn binding<'a>(build: &'a Value, tool: &Value) -> &'a Value {
    &build["bindings"]["tools"][tool["name"].as_str().unwrap_or_default()]
}

/// Nothing where a host would read part of it as a variable.
fn bound_server(binding: &Value) -> Option<Server> {
    let is_literal = |text: &&str| !text.contains(['{', '$']);
    if let Some(url) = binding["url"].as_str() {
        return Some(url).filter(is_literal).map(|url| Server::Url(url.into()));
    }
    let words = binding["command"].as_array()?.iter().map(|word| word.as_str().filter(is_literal).map(Into::into));
    words.collect::<Option<_>>().map(Server::Command)
}

fn fits(offered: &Value, wanted: &Value, contract: &Value) -> Option<Fit> {
    let mut definitions = Definitions::default();
    let offered = read(offered, offered, "server", &mut definitions)?;
    let wanted = read(wanted, contract, "spec", &mut definitions)?;
    Some(Types::new(&definitions).fits(&offered, &wanted))
}

/// Files every type that `schema` reaches in `document` under `side`. Nothing where one is outside the subset.
fn read(schema: &Value, document: &Value, side: &str, definitions: &mut Definitions) -> Option<Type> {
    let key = |pointer: &str| Reference(format!("{side}{pointer}").into());
    let one = |schema: &Value, pending: &mut BTreeSet<String>| {
        let (parsed, mut faults) = (parse_json(&schema.to_string()), Vec::new());
        let mut link = |pointer: &str, _| {
            pending.insert(pointer.into());
            Some(key(pointer))
        };
        let compiled = compile(&parsed.root, &mut link, &mut faults);
        (parsed.faults.is_empty() && faults.is_empty()).then_some(compiled)
    };
    let mut pending = BTreeSet::new();
    let root = one(schema, &mut pending)?;
    while let Some(pointer) = pending.pop_first() {
        if let std::collections::hash_map::Entry::Vacant(place) = definitions.entry(key(&pointer)) {
            place.insert(one(document.pointer(pointer.strip_prefix('#')?)?, &mut pending)?);
        }
    }
    ziac_core::types::ill_founded(definitions).is_empty().then_some(root)
}
