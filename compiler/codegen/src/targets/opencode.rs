//! `host-plugin/opencode`: a plugin that adds the worker's server, skills and agents to OpenCode's settings.

use serde_json::{Map, Value, json};

use super::{Host, Profile, Target};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::json_file;
use crate::{Obstacle, Output, cloud, github_actions, plugin, service, worker};

pub const TARGET: Target = Target {
    name: "host-plugin/opencode",
    host: Host {
        name: "OpenCode",
        provider: "",
        keys: &[],
        install: "npm install --global opencode-ai@1.19.5",
        keeps: "OpenCode keeps a person's conversations in its own folder, by default `~/.local/share/opencode`.",
    },
    profile: Profile::of("opencode"),
    requirements: "",
    schedulers: &["builtin", github_actions::SCHEDULER],
    settings: &[],
    obstacles,
    generate,
};

/// A provider takes a tool's name of up to 64 characters, and OpenCode puts the server's before it.
const LONGEST_NAME: usize = 64 - "_write_resource".len();
/// What stands before the `_` in OpenCode's own tools, such as `apply_patch`, as a server's name does in its tools.
pub const OWN_PREFIXES: [&str; 4] = ["apply", "list", "plan", "read"];
/// Those whose usage OpenCode was seen to pass on.
const METERED_PROVIDERS: [&str; 2] = ["anthropic", "openai"];

fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let has_ceiling = cloud::ceilings(contract).next().is_some();
    let unmetered = contract.spec.roles.iter().filter(|_| has_ceiling).filter_map(|role| {
        let provider = contract.provider_of(&role.id).filter(|it| !METERED_PROVIDERS.contains(it))?;
        Some(Obstacle::unsupported(
            format!("models.{}.provider", role.id),
            format!("the budget limits tokens or cost, and OpenCode is not known to measure them for `{provider}`"),
            "use a model of `anthropic` or `openai`",
        ))
    });
    unmetered.chain(plugin::long_name(contract, LONGEST_NAME, "OpenCode")).collect()
}

fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    let (name, root) = (contract.plugin(), plugin::folder(contract));
    let home = format!("{}/worker", contract.build.service_url.as_ref().map_or(&*root, |_| "service"));
    // Skills and agents of all plugins share one set of names.
    let prefix = format!("{name}-");
    let names = json!({
        "folder": root,
        "agent_prefix": prefix,
        "keys": TARGET.host.keys_for(contract),
        "tools": plugin::SESSION_TOOLS.into_iter().chain(plugin::TASK_TOOLS).collect::<Value>(),
    });
    let scaffold = Scaffold::new(contract, &TARGET, &home, names)?;

    let mut manifest = plugin::manifest(contract);
    (manifest["private"], manifest["type"], manifest["main"]) = (json!(true), json!("module"), json!("./index.js"));
    let mut package = plugin::pages(&scaffold)?;
    package.extend(plugin::skills(&scaffold, &prefix, &json!({}))?);
    package.extend([
        ("package.json".into(), json_file(&manifest)),
        ("opencode.json".into(), json_file(&settings(&scaffold, &name)?)),
        ("index.js".into(), scaffold.render("opencode/index.js", &json!({}))?),
    ]);
    plugin::add_overlay(contract, &mut package)?;
    let files = in_folder(&root, package).chain(in_folder(&home, worker::files(contract))).collect();
    scaffold.finish(files, "opencode/README.md")
}

fn settings(scaffold: &Scaffold, name: &str) -> Result<Value, Obstacle> {
    let contract = scaffold.contract;
    let mut server = match &contract.build.service_url {
        Some(url) => {
            let bearer = format!("Bearer {{env:{}}}", service::token_variable(contract, "HOST"));
            json!({"type": "remote", "url": url, "oauth": false, "headers": {"Authorization": bearer}})
        }
        None => json!({"type": "local", "command": ["python3", "./worker/main.py", "mcp"]}),
    };
    server["timeout"] = json!(plugin::LONGEST_CALL_SECONDS * 1000);
    // The last rule that matches decides.
    let allowed = plugin::TASK_TOOLS.map(|tool| (format!("{name}_{tool}"), "allow"));
    let permission: Value = [("*".to_owned(), "deny")].into_iter().chain(allowed).collect();
    let mut agents = Map::new();
    for role in &contract.spec.roles {
        let prompt = scaffold.render("plugin/role.md", &plugin::role(contract, role)?)?;
        let mut agent = json!({
            "mode": "subagent",
            "description": plugin::role_summary(contract, role),
            "prompt": String::from_utf8_lossy(&prompt),
            "permission": permission,
        });
        let model = contract.document["build"]["models"][&role.id]["model"].as_str();
        if let Some((provider, model)) = contract.provider_of(&role.id).zip(model) {
            agent["model"] = json!(format!("{provider}/{model}"));
        }
        agents.insert(format!("{name}-{}", role.id), agent);
    }
    Ok(json!({
        "$schema": "https://opencode.ai/config.json",
        "mcp": {name: server},
        "skills": {"paths": ["./skills"]},
        "agent": agents,
    }))
}
