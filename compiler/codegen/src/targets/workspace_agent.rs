//! `chatgpt-workspace-agent`: what to enter in the agent builder, and the service that triggers the agent.

use std::collections::BTreeSet;

use serde_json::json;

use super::cloud_plugins::CHATGPT_WORK;
use super::{Host, Profile, Target};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::json_file;
use crate::{Files, Obstacle, Output, cloud, documents, github_actions, plugin, worker};

pub const TARGET: Target = Target {
    name: "chatgpt-workspace-agent",
    host: Host {
        name: "the Workspace Agent",
        provider: "OpenAI",
        keys: &cloud::TRIGGER_VARIABLES,
        install: "",
        keeps: "ChatGPT keeps a conversation for each task, in the workspace.",
    },
    profile: Profile { callback: CHATGPT_WORK.profile.callback, ..Profile::of("workspace_agent") },
    requirements: "",
    schedulers: &["builtin", github_actions::SCHEDULER],
    settings: &[],
    obstacles,
    generate,
};

fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let mut found = cloud::obstacles_of_remote_host(contract);
    let elsewhere = "use `host-plugin/chatgpt-work` or `openai-agents-sdk`";
    for (field, _) in cloud::ceilings(contract).filter(|_| !contract.spec.roles.is_empty()) {
        let message = format!("a Workspace Agent reports no tokens, so `{field}` cannot be kept");
        found.push(Obstacle::unsupported(field, message, elsewhere));
    }
    if contract.document["spec"]["loop"]["checker"]["kind"] == "model" {
        let message = "a Workspace Agent may remember its own work, so it cannot give a checker a fresh context";
        found.push(Obstacle::unsupported("loop.checker", message, elsewhere));
    }
    let several = (models(contract).len() > 1).then(|| {
        Obstacle::unsupported("models", "a Workspace Agent has one model for all roles", "give every role the same")
    });
    found.extend(cloud::diversity_obstacle(contract).or(several));
    found
}

fn models<'a>(contract: &'a Contract) -> BTreeSet<&'a str> {
    contract
        .spec
        .roles
        .iter()
        .filter_map(|role| contract.document["build"]["models"][&role.id]["model"].as_str())
        .collect()
}

fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    let own = json!({
        "qualify": cloud::qualification(contract, &cloud::TRIGGER_VARIABLES),
    });
    let scaffold = Scaffold::new(contract, &TARGET, "service/worker", own)?;
    let identity = documents::identity(contract);
    let agent = json!({
        "format": 1,
        "name": identity["name"],
        "description": plugin::description(contract),
        "model": models(contract).first(),
        "instructions": "INSTRUCTIONS.md",
        "apps": [{"name": "worker", "mcp_server_url": contract.build.service_url, "authentication": "oauth", "connection": "agent-owned", "write_approval": "never ask"}],
        "memory": false,
        "web_search": false,
        "channels": ["api", "chatgpt"],
    });
    let mut own = Files::from([
        ("agent.json".into(), json_file(&agent)),
        documents::identity_file(contract),
        ("INSTRUCTIONS.md".into(), scaffold.render("cloud/workspace-instructions.md", &json!({}))?),
    ]);
    plugin::add_overlay(contract, &mut own)?;
    let mut files = Files::from([cloud::nightly(&scaffold)?]);
    files.extend(in_folder("agent", own).chain(in_folder("service/worker", worker::files(contract))));
    scaffold.finish(files, "cloud/workspace-README.md")
}
