//! `host-plugin/claude-code`: a marketplace folder with one plugin, whose MCP server is the worker.

use serde_json::{Value, json};

use super::{Host, Target};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::{json_file, slug};
use crate::{Files, Obstacle, Output, github_actions, plugin, service, worker};

pub const TARGET: Target = Target {
    name: "host-plugin/claude-code",
    host: Host {
        name: "Claude Code",
        provider: "Anthropic",
        keys: &["ANTHROPIC_API_KEY"],
        install: "npm install --global @anthropic-ai/claude-code@2.1.358",
        keeps: "Claude Code keeps transcripts of conversations in its own folder, by default `~/.claude`.",
    },
    schedulers: &["builtin", github_actions::SCHEDULER],
    settings: &[],
    has_vault: false,
    has_surfaces: false,
    obstacles: |_| Vec::new(),
    generate,
};

const MAIN: &str = "${CLAUDE_PLUGIN_ROOT}/worker/main.py";
/// All that a role's agent may call. It gets none of the host's own tools.
const TASK_TOOLS: [&str; 6] = ["call_tool", "read_resource", "write_resource", "submit", "handoff", "decline"];

fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    let name = plugin_name(contract)?;
    let root = format!("plugins/{}", contract.name);
    // With a service, the installed plugin is only a way to reach it, and holds no code or data.
    // The whole plugin goes to the service's machine, where headless sessions load it.
    let url = contract.build.service_url.as_deref();
    let home = url.map_or(root.as_str(), |_| "service");
    let names = json!({"plugin": name, "marketplace": marketplace_name(contract)});
    let scaffold = Scaffold::new(contract, &TARGET, &format!("{home}/worker"), names)?;

    let mut files = Files::new();
    for (folder, wiring) in
        [(home, own_server(contract, &name))].into_iter().chain(url.map(|url| (&*root, remote_server(contract, url))))
    {
        let mut plugin = plugin(&scaffold, &name)?;
        plugin.extend(wiring);
        plugin::add_overlay(contract, &mut plugin)?;
        files.extend(in_folder(folder, plugin));
    }
    files.insert(".claude-plugin/marketplace.json".into(), json_file(&marketplace(contract, &name, &root)));
    scaffold.finish(files, "claude-code/README.md")
}

/// Claude Code wants kebab case, and keeps its maker's names to itself.
fn plugin_name(contract: &Contract) -> Result<String, Obstacle> {
    let name = slug(contract.name);
    if name.starts_with("cc-plugin-")
        || name.split('-').any(|word| matches!(word, "claude" | "anthropic" | "anthropics"))
    {
        let message = format!("Claude Code does not take a plugin named `{name}`, which reads as Anthropic's own");
        return Err(Obstacle::unsupported("name", message, "name the project for what it does"));
    }
    Ok(name)
}

/// The prefix keeps it clear of reserved names, such as `agent-skills`.
fn marketplace_name(contract: &Contract) -> String {
    format!("ziac-{}", contract.slug())
}

fn marketplace(contract: &Contract, name: &str, root: &str) -> Value {
    json!({
        "name": marketplace_name(contract),
        "description": format!("The `{}` build of {}.", contract.config, contract.name),
        "owner": {"name": contract.document["owner"]},
        "plugins": [{"name": name, "source": format!("./{root}"), "description": plugin::description(contract)}],
    })
}

/// The worker, how the host starts it, and the hook that keeps the host's own tools off it.
fn own_server(contract: &Contract, name: &str) -> Files {
    let servers = json!({"mcpServers": {"worker": {"command": "python3", "args": [MAIN, "mcp"]}}});
    // A hook that fails lets the tool run, unless it says otherwise. `|| exit 2` says so to older hosts.
    let fence = json!({"type": "command", "command": format!("python3 \"{MAIN}\" hook || exit 2"), "timeout": 30, "onFailure": "block"});
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [fence]}]}});
    let worker = in_folder("worker", worker::files(contract, name));
    worker.chain([(".mcp.json".into(), json_file(&servers)), ("hooks/hooks.json".into(), json_file(&hooks))]).collect()
}

fn remote_server(contract: &Contract, url: &str) -> Files {
    let bearer = format!("Bearer ${{{}}}", service::token_variable(contract, "HOST"));
    let server = json!({"type": "http", "url": url, "headers": {"Authorization": bearer}});
    Files::from([(".mcp.json".into(), json_file(&json!({"mcpServers": {"worker": server}})))])
}

fn plugin(scaffold: &Scaffold, name: &str) -> Result<Files, Obstacle> {
    let contract = scaffold.contract;
    let manifest = json!({
        "name": name,
        "version": plugin::version(contract),
        "description": plugin::description(contract),
        "author": {"name": contract.document["owner"]},
    });
    let mut files = plugin::files(scaffold)?;
    files.insert(".claude-plugin/plugin.json".into(), json_file(&manifest));
    let tools = TASK_TOOLS.map(|tool| format!("mcp__plugin_{name}_worker__{tool}"));
    for role in &contract.spec.roles {
        let path = role.instructions_path();
        let instructions = contract.inputs.get(&path).ok_or_else(|| Obstacle::internal(format!("no `{path}`")))?;
        let own =
            json!({"role": role.id, "tools": tools, "instructions": String::from_utf8_lossy(instructions).trim()});
        files.insert(format!("agents/{}.md", role.id), scaffold.render("claude-code/agent.md", &own)?);
    }
    Ok(files)
}
