//! What a valid spec may ask for and the runtime cannot enforce. It is refused, never left out.

use serde_json::Value;
use ziac_core::config::matrix::MATRIX;
use ziac_core::words::one_of;

use crate::contract::Contract;
use crate::targets::Target;
use crate::{Obstacle, service, settings, worker};

/// Those that the runtime's pinned client negotiates.
const MCP_VERSIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];

pub fn obstacles(contract: &Contract, target: &Target) -> Vec<Obstacle> {
    let (spec, build) = (&contract.document["spec"], &contract.document["build"]);
    let mut found = service::obstacles(contract);
    found.extend(contract.tools().filter_map(|tool| tool_obstacle(tool, build)));
    found.extend(isolation_obstacle(spec, build));
    in_configuration(contract, target, &mut found);
    unpriced_models(contract, spec, build, &mut found);
    found.extend(crate::python::imports::obstacles(contract));
    found.extend(crate::python::stubs::obstacles(contract));
    found.extend(settings::obstacles(contract, target));
    found.extend((target.obstacles)(contract));
    found
}

fn tool_obstacle(tool: &Value, build: &Value) -> Option<Obstacle> {
    let name = tool["name"].as_str()?;
    if let Some(version) = tool["protocol_version"].as_str().filter(|it| !MCP_VERSIONS.contains(it)) {
        let action = format!("use one of {}", MCP_VERSIONS.join(", "));
        return Some(lacks(&format!("tools[{name}].protocol_version"), &format!("MCP `{version}`"), &action));
    }
    let (binding, auth) = (&build["bindings"]["tools"][name], tool["auth"].as_str()?);
    (matches!(auth, "oauth" | "service_account") && is_set(&binding["url"]) && !is_set(&binding["secrets"])).then(
        || {
            Obstacle::unsupported(
                format!("bindings.tools.{name}"),
                format!("`{name}` signs in with `{auth}`, and its binding has no credential"),
                "add `secrets`, with the credential first",
            )
        },
    )
}

fn isolation_obstacle(spec: &Value, build: &Value) -> Option<Obstacle> {
    const FIELD: &str = "bindings.isolation.environment";
    match build["bindings"]["isolation"]["environment"].as_str()? {
        "container" => Some(lacks(FIELD, "`container` isolation", "use `process`, and run the worker in a container")),
        "worktree" if spec["loop"]["isolation"] == "isolated_process" => Some(Obstacle::unsupported(
            FIELD,
            "the spec asks for `isolated_process`, and a `worktree` keeps only files apart",
            "use `process`",
        )),
        _ => None,
    }
}

fn in_configuration(contract: &Contract, target: &Target, found: &mut Vec<Obstacle>) {
    let lacks = |capability| MATRIX.targets.get(target.name).is_none_or(|profile| profile.lacks(capability));
    if lacks("surfaces") && is_set(&contract.document["build"]["surfaces"]) {
        let message = format!("`{}` has no wrapper plugins", target.name);
        found.push(Obstacle::unsupported("surfaces", message, "remove `surfaces`"));
    }
    for (id, bound) in &contract.build.bindings.triggers {
        if let Some(other) = bound.scheduler.as_deref().filter(|it| !target.schedulers.contains(it)) {
            found.push(Obstacle::unsupported(
                format!("bindings.triggers.{id}.scheduler"),
                format!("`{}` does not support the scheduler `{other}`", target.name),
                format!("use {}", one_of(target.schedulers.iter())),
            ));
        }
    }
    let in_vault = contract.build.secrets.iter().filter(|(_, reference)| reference.starts_with("vault:"));
    for (name, _) in in_vault.filter(|_| lacks("vault")) {
        let message = format!("the target `{}` has no vault", target.name);
        found.push(Obstacle::unsupported(format!("secrets.{name}"), message, "use `env:VARIABLE` or `file:PATH`"));
    }
}

/// A ceiling on cost means nothing while a model's cost is unknown.
fn unpriced_models(contract: &Contract, spec: &Value, build: &Value, found: &mut Vec<Obstacle>) {
    fn currency(money: &Value) -> Option<&str> {
        money.as_str()?.split_whitespace().next_back()
    }
    let ceilings = [&spec["budget"]["max_cost"], &spec["budget"]["inbound"]["max_cost_per_day"]];
    for role in &contract.spec.roles {
        let bound = &build["models"][&role.id];
        let Some(model) = bound["model"].as_str() else { continue };
        let is_priced_in = |wanted: &str| match bound.get("price") {
            Some(price) => ["input", "output"].iter().all(|side| currency(&price[side]) == Some(wanted)),
            None => wanted == "USD" && has_listed_price(model),
        };
        if let Some(wanted) = ceilings.into_iter().filter_map(currency).find(|wanted| !is_priced_in(wanted)) {
            found.push(Obstacle::unsupported(
                format!("models.{}", role.id),
                format!("the budget limits cost in {wanted}, and `{model}` has no price in {wanted}"),
                format!("give it `price: {{input: AMOUNT {wanted}, output: AMOUNT {wanted}}}`, per million tokens"),
            ));
        }
    }
}

fn has_listed_price(model: &str) -> bool {
    let shape = model.replace(|it: char| it.is_ascii_digit(), "0");
    let undated =
        ["-00000000", "-0000-00-00"].into_iter().find_map(|date| model.get(..shape.strip_suffix(date)?.len()));
    let prices = worker::prices();
    [model].into_iter().chain(undated).any(|id| prices["models"].get(id).is_some())
}

fn lacks(field: &str, what: &str, action: &str) -> Obstacle {
    Obstacle::unsupported(field, format!("this release of ziac does not support {what}"), action)
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
        _ => true,
    }
}
