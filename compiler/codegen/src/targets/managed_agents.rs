//! `claude-managed-agents`: the worker, and what it deploys to an Anthropic workspace as typed Python.

use serde_json::{Value, json};

use super::{Host, Profile, Target};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::settings::{Kind, Setting};
use crate::text::variable;
use crate::{Files, Obstacle, Output, cloud, documents, github_actions, plugin, requirements, worker};

pub const TARGET: Target = Target {
    name: "claude-managed-agents",
    host: Host {
        name: "Claude Managed Agents",
        provider: "Anthropic",
        keys: &["ANTHROPIC_API_KEY"],
        install: "",
        keeps: "Anthropic stores each session, with the calls of any tool whose credential is in a vault. The worker \
                deletes a session when its task ends. Zero data retention does not cover them.",
    },
    profile: Profile { drives_its_model: true, ..Profile::of("managed") },
    requirements: requirements::ANTHROPIC,
    schedulers: &["builtin", github_actions::SCHEDULER, "host"],
    settings: &[Setting {
        name: "helper_model",
        kind: Kind::Text,
        about: "The model that signals schedules, and calls tools whose credential is in a vault. By default \
                `claude-haiku-4-5`.",
    }],
    obstacles,
    generate,
};

const HELPER_MODEL: &str = "claude-haiku-4-5";
/// The API takes 100,000 characters, and a task adds some of its own.
const LONGEST_INSTRUCTIONS: usize = 90_000;

fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let mut found = cloud::controls_outside_service(contract);
    found.extend(vaults(contract).filter_map(|(name, vault)| vault_obstacle(contract, name, vault)));
    for (role, _) in instructions(contract).filter(|(_, text)| text.chars().count() > LONGEST_INSTRUCTIONS) {
        let message = format!("the instructions of `{role}` are longer than an agent's system prompt may be");
        let action = format!("shorten them to {LONGEST_INSTRUCTIONS} characters");
        found.push(Obstacle::unsupported(format!("roles[{role}].instructions"), message, action));
    }
    let is_priced = !contract.spec.roles.is_empty() || relays(contract).next().is_none();
    for (field, _) in cloud::ceilings(contract).filter(|(_, it)| it.as_str().is_some_and(|it| !it.ends_with("USD"))) {
        let message = "a call through a vault costs US dollars, and no model has a price in this currency";
        found.extend((!is_priced).then(|| Obstacle::unsupported(field, message, "give the ceiling in USD")));
    }
    found
}

/// A vault never gives a value back. It only signs a session in to an MCP server.
fn vault_obstacle(contract: &Contract, name: &str, vault: &str) -> Option<Obstacle> {
    let (field, build) = (format!("secrets.{name}"), &contract.document["build"]);
    let is_id = |rest: &str| !rest.is_empty() && rest.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if !vault.strip_prefix("vlt_").is_some_and(is_id) {
        let message = format!("`{name}` does not name a vault by its id");
        return Some(Obstacle::unsupported(field, message, "write `vault:vlt_…`, with the id from the console"));
    }
    let records = |section: &str| build["bindings"][section].as_object().into_iter().flatten();
    let lists = |bound: &Value| bound["secrets"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
    let tools = records("tools").filter(|(tool, _)| relays(contract).all(|(relayed, _)| relayed != *tool));
    let reference = json!(format!("secret:{name}"));
    let referring = records("resources").chain(records("reviewers"));
    let reader = (tools.chain(records("triggers")).filter(|(_, bound)| lists(bound)))
        .chain(referring.filter(|(_, bound)| bound["store"] == reference || bound["notify"] == reference))
        .map(|(id, _)| id.as_str())
        .next()
        .or((build["telemetry"]["endpoint"] == reference).then_some("telemetry"))?;
    let message = format!("`{reader}` needs the value of `{name}`, and a vault never gives one back");
    let action = "use `env:VARIABLE` or `file:PATH`; a vault serves an `mcp` tool at a `url`, as its only secret";
    Some(Obstacle::unsupported(field, message, action))
}

fn vaults<'a>(contract: &'a Contract) -> impl Iterator<Item = (&'a str, &'a str)> {
    contract.build.secrets.iter().filter_map(|(name, place)| Some((name.as_str(), place.strip_prefix("vault:")?)))
}

/// The tools that a session calls for the worker, each with its server.
fn relays<'a>(contract: &'a Contract) -> impl Iterator<Item = (&'a str, &'a str)> {
    contract.tools().filter(|tool| tool["kind"] == "mcp").filter_map(|tool| {
        let name = tool["name"].as_str()?;
        let bound = &contract.document["build"]["bindings"]["tools"][name];
        let is_in_vault = vaults(contract).any(|(secret, _)| bound["secrets"] == json!([secret]));
        Some((name, bound["url"].as_str().filter(|_| is_in_vault)?))
    })
}

fn instructions<'a>(contract: &'a Contract) -> impl Iterator<Item = (&'a str, std::borrow::Cow<'a, str>)> {
    let text = |path: String| contract.inputs.get(&path).map(|bytes| String::from_utf8_lossy(bytes));
    contract.spec.roles.iter().filter_map(move |role| Some((role.id.as_str(), text(role.instructions_path())?)))
}

fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    let build = &contract.document["build"];
    let grader = build["models"]["grader"]["provider"].as_str().unwrap_or("anthropic");
    let grader_key = format!("{}_API_KEY", variable(grader));
    let variables = TARGET.host.keys.iter().copied().chain([grader_key.as_str()]).chain(reading_variables(contract));
    let own = json!({
        "qualify": cloud::qualification_with(contract, variables),
        "has_host_schedule": contract.scheduled_by("host").next().is_some(),
        "relays": relays(contract).map(|(tool, _)| tool).collect::<Vec<_>>(),
    });
    let scaffold = Scaffold::new(contract, &TARGET, "worker", own)?;
    let mut files = Files::from([
        ("worker/deployment.py".into(), scaffold.render("managed-agents/deployment.py", &deployment(contract))?),
        documents::identity_file(contract),
        cloud::nightly(&scaffold)?,
    ]);
    files.extend(in_folder("worker", worker::files(contract)));
    let mut output = scaffold.finish(files, "managed-agents/README.md")?;
    plugin::add_overlay(contract, &mut output.files)?;
    Ok(output)
}

/// The variables of the `read` tools' secrets, as a live scenario really calls those tools.
fn reading_variables<'a>(contract: &'a Contract) -> impl Iterator<Item = &'a str> {
    let names = contract.tools().filter(|tool| tool["effect"] == "read").filter_map(|tool| tool["name"].as_str());
    let secrets = names.filter_map(|name| contract.document["build"]["bindings"]["tools"][name]["secrets"].as_array());
    secrets.flatten().filter_map(|name| contract.build.secrets.get(name.as_str()?)?.strip_prefix("env:"))
}

/// Every text is a JSON string, which Python reads the same.
fn deployment(contract: &Contract) -> Value {
    let build = &contract.document["build"];
    let quoted = |text: &str| json!(text).to_string();
    let identity = documents::identity(contract);
    let roles = instructions(contract).map(
        |(id, text)| json!({"id": id, "model": build["models"][id]["model"].to_string(), "system": quoted(&text)}),
    );
    let schedules = cloud::host_schedules(contract).map(|(trigger, cron)| {
        json!({"id": trigger["id"], "cron": quoted(&cron.join(" ")), "timezone": trigger["timezone"].to_string()})
    });
    let vaults = vaults(contract).map(|(name, id)| json!({"name": quoted(name), "id": quoted(id)}));
    json!({
        "owner": quoted(&format!("{}/{}", identity["id"].as_str().unwrap_or(contract.name), contract.config)),
        "helper": quoted(build["environment"]["helper_model"].as_str().unwrap_or(HELPER_MODEL)),
        "url": build["service_url"].to_string(),
        "roles": roles.collect::<Value>(),
        "relays": relays(contract).map(|(tool, url)| json!({"tool": tool, "url": quoted(url)})).collect::<Value>(),
        "schedules": schedules.collect::<Value>(),
        "vaults": vaults.collect::<Value>(),
    })
}
