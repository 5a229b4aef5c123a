//! `host-plugin/claude-code`: a marketplace folder with one plugin, whose MCP server is the worker.

use serde_json::json;

use super::{Host, Profile, Target, routines};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::json_file;
use crate::{Files, Obstacle, Output, cloud, github_actions, plugin, service, worker};

pub const TARGET: Target = Target {
    name: "host-plugin/claude-code",
    host: Host {
        name: "Claude Code",
        provider: "Anthropic",
        keys: &["ANTHROPIC_API_KEY"],
        install: "npm install --global @anthropic-ai/claude-code@2.1.358",
        keeps: "Claude Code keeps transcripts of conversations in its own folder, by default `~/.claude`.",
    },
    profile: Profile::of("claude_code"),
    requirements: "",
    schedulers: &["builtin", github_actions::SCHEDULER, routines::SCHEDULER],
    settings: &[],
    obstacles: |_| Vec::new(),
    generate,
};

const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";

fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    check_name(contract)?;
    let (name, root) = (contract.plugin(), plugin::folder(contract));
    // With a service, the installed plugin is only a way to reach it, and holds no code or data.
    // The whole plugin goes to the service's machine, where headless sessions load it.
    let url = contract.build.service_url.as_deref();
    let home = url.map_or(root.as_str(), |_| "service");
    let names = json!({
        "agent_prefix": format!("{name}:"),
        "plugin_root": ROOT,
        "has_routine": contract.scheduled_by(routines::SCHEDULER).next().is_some(),
        "qualify": cloud::qualification(contract, &cloud::TRIGGER_VARIABLES),
    });
    let scaffold = Scaffold::new(contract, &TARGET, &format!("{home}/worker"), names)?;

    let mut files = routines::files(&scaffold)?;
    for (folder, wiring) in
        [(home, own_server(contract))].into_iter().chain(url.map(|url| (&*root, remote_server(contract, url))))
    {
        let mut plugin = plugin::files(&scaffold)?;
        plugin.extend(agents(&scaffold, &format!("mcp__plugin_{name}_worker__"))?);
        plugin.extend(wiring.into_iter().chain([manifest(contract)]));
        plugin::add_overlay(contract, &mut plugin)?;
        files.extend(in_folder(folder, plugin));
    }
    files.extend([marketplace(contract)]);
    scaffold.finish(files, "claude-code/README.md")
}

/// Claude Code wants kebab case, and keeps its maker's names to itself.
pub fn check_name(contract: &Contract) -> Result<(), Obstacle> {
    let name = contract.plugin();
    if name.starts_with("cc-plugin-")
        || name.split('-').any(|word| matches!(word, "claude" | "anthropic" | "anthropics"))
    {
        let message = format!("Claude Code does not take a plugin named `{name}`, which reads as Anthropic's own");
        return Err(Obstacle::unsupported("name", message, "name the project for what it does"));
    }
    Ok(())
}

pub fn marketplace(contract: &Contract) -> (String, Vec<u8>) {
    let source = format!("./{}", plugin::folder(contract));
    let listed = json!({
        "name": plugin::marketplace_name(contract),
        "description": format!("The `{}` build of {}.", contract.config, contract.name),
        "owner": {"name": contract.document["owner"]},
        "plugins": [{"name": contract.plugin(), "source": source, "description": plugin::description(contract)}],
    });
    (".claude-plugin/marketplace.json".into(), json_file(&listed))
}

pub fn manifest(contract: &Contract) -> (String, Vec<u8>) {
    (".claude-plugin/plugin.json".into(), json_file(&plugin::manifest(contract)))
}

/// The worker, how the host starts it, and the hook that keeps the host's own tools off it.
pub fn own_server(contract: &Contract) -> Files {
    let servers =
        json!({"mcpServers": {"worker": {"command": "python3", "args": [format!("{ROOT}/worker/main.py"), "mcp"]}}});
    let worker = in_folder("worker", worker::files(contract));
    worker.chain([(".mcp.json".into(), json_file(&servers)), plugin::fence(ROOT)]).collect()
}

pub fn remote_server(contract: &Contract, url: &str) -> Files {
    let bearer = format!("Bearer ${{{}}}", service::token_variable(contract, "HOST"));
    let server = json!({"type": "http", "url": url, "headers": {"Authorization": bearer}});
    Files::from([(".mcp.json".into(), json_file(&json!({"mcpServers": {"worker": server}})))])
}

/// One for each role. `server` goes before the names of the worker's tools.
pub fn agents(scaffold: &Scaffold, server: &str) -> Result<Files, Obstacle> {
    let contract = scaffold.contract;
    let agent = |role| {
        let mut own = plugin::role(contract, role)?;
        own["summary"] = json!(plugin::role_summary(contract, role));
        own["tools"] = json!(plugin::TASK_TOOLS.map(|tool| format!("{server}{tool}")));
        scaffold.render("claude-code/agent.md", &own)
    };
    contract.spec.roles.iter().map(|role| Ok((format!("agents/{}.md", role.id), agent(role)?))).collect()
}
