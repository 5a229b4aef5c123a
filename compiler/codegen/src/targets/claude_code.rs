//! `host-plugin/claude-code`: a marketplace folder with one plugin, whose MCP server is the worker.

use serde_json::{Value, json};
use ziac_core::rules;

use crate::contract::Contract;
use crate::templates::Templates;
use crate::text::{json_file, slug};
use crate::{Files, Obstacle, Output, documents, github_actions, service, worker};

pub const TARGET: &str = "host-plugin/claude-code";

/// The release that the project's tests run, and so the one that a heartbeat installs.
const HOST_VERSION: &str = "2.1.358";
const MAIN: &str = "${CLAUDE_PLUGIN_ROOT}/worker/main.py";
/// All that a role's agent may call. It gets none of the host's own tools.
const TASK_TOOLS: [&str; 6] = ["call_tool", "read_resource", "write_resource", "submit", "handoff", "decline"];

pub fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    let name = plugin_name(contract)?;
    let root = format!("plugins/{}", contract.name);
    // With a service, the installed plugin is only a way to reach it, and holds no code or data.
    // The whole plugin goes to the service's machine, where headless sessions load it.
    let url = contract.build.service_url.as_deref();
    let home = url.map_or(root.as_str(), |_| "service");
    let worker = format!("{home}/worker");
    let workflow = github_actions::workflow(contract)?;
    let shared = json!({
        "identity": documents::identity(contract),
        "has_chat": contract.spec.triggers.iter().any(|trigger| trigger.kind == "chat"),
        "has_builtin_schedule": contract.scheduled_by("builtin").next().is_some(),
        "host": {"name": "Claude Code", "provider": "Anthropic", "version": HOST_VERSION},
        "plugin": name,
        "marketplace": marketplace_name(contract),
        "service": service::description(contract),
        "worker": worker,
        "workflow": workflow,
    });
    let templates = Templates::new(contract.document, &shared)?;

    let mut files = Files::new();
    for (folder, wiring) in
        [(home, own_server(contract, &name))].into_iter().chain(url.map(|url| (&*root, remote_server(contract, url))))
    {
        let mut plugin = plugin(contract, &name, &templates)?;
        plugin.insert("identity.json".into(), json_file(&shared["identity"]));
        plugin.extend(wiring);
        add_overlay(contract, &mut plugin)?;
        files.extend(plugin.into_iter().map(|(path, bytes)| (format!("{folder}/{path}"), bytes)));
    }
    files.insert(".claude-plugin/marketplace.json".into(), json_file(&marketplace(contract, &name, &root)));
    files.insert("generation.json".into(), json_file(&documents::generation_record(contract, &worker)));
    let pages = [("README.md", "claude-code/README.md"), ("DATA-HANDLING.md", "common/data-handling.md")];
    for (path, template) in pages.into_iter().chain(workflow["path"].as_str().zip(Some("github-actions/heartbeat.yml")))
    {
        files.insert(path.into(), templates.render(template, &json!({}))?);
    }
    Ok(Output { files, worker })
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
        "plugins": [{"name": name, "source": format!("./{root}"), "description": description(contract)}],
    })
}

fn description(contract: &Contract) -> String {
    format!("An AI worker. {}", contract.document["description"].as_str().unwrap_or_default()).trim_end().to_owned()
}

/// The worker, how the host starts it, and the hook that keeps the host's own tools off it.
fn own_server(contract: &Contract, name: &str) -> Files {
    let servers = json!({"mcpServers": {"worker": {"command": "python3", "args": [MAIN, "mcp"]}}});
    // A hook that fails lets the tool run, unless it says otherwise. `|| exit 2` says so to older hosts.
    let fence = json!({"type": "command", "command": format!("python3 \"{MAIN}\" hook || exit 2"), "timeout": 30, "onFailure": "block"});
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [fence]}]}});
    let worker = worker::files(contract, name).into_iter().map(|(path, bytes)| (format!("worker/{path}"), bytes));
    worker.chain([(".mcp.json".into(), json_file(&servers)), ("hooks/hooks.json".into(), json_file(&hooks))]).collect()
}

fn remote_server(contract: &Contract, url: &str) -> Files {
    let bearer = format!("Bearer ${{{}}}", service::token_variable(contract, "HOST"));
    let server = json!({"type": "http", "url": url, "headers": {"Authorization": bearer}});
    Files::from([(".mcp.json".into(), json_file(&json!({"mcpServers": {"worker": server}})))])
}

fn plugin(contract: &Contract, name: &str, templates: &Templates) -> Result<Files, Obstacle> {
    // Claude Code updates a plugin only when its version changes.
    let build = contract.document["build_hash"].as_str().unwrap_or_default().trim_start_matches("sha256:");
    let manifest = json!({
        "name": name,
        "version": format!("{}-b{build:.12}", env!("CARGO_PKG_VERSION")),
        "description": description(contract),
        "author": {"name": contract.document["owner"]},
    });
    let mut files = Files::from([
        (".claude-plugin/plugin.json".into(), json_file(&manifest)),
        ("README.md".into(), templates.render("common/self-description.md", &json!({}))?),
    ]);
    for skill in ["about", "status", "work"] {
        let own = json!({"summary": format!("{:.600}", description(contract))});
        files.insert(
            format!("skills/{skill}/SKILL.md"),
            templates.render(&format!("claude-code/skill-{skill}.md"), &own)?,
        );
    }
    let tools = TASK_TOOLS.map(|tool| format!("mcp__plugin_{name}_worker__{tool}"));
    for role in &contract.spec.roles {
        let path = role.instructions_path();
        let instructions = contract.inputs.get(&path).ok_or_else(|| Obstacle::internal(format!("no `{path}`")))?;
        let own =
            json!({"role": role.id, "tools": tools, "instructions": String::from_utf8_lossy(instructions).trim()});
        files.insert(format!("agents/{}.md", role.id), templates.render("claude-code/agent.md", &own)?);
    }
    Ok(files)
}

/// The overlay adds to the plugin. It may not replace a generated file, or reach into the worker.
fn add_overlay(contract: &Contract, plugin: &mut Files) -> Result<(), Obstacle> {
    // Some file systems ignore case, and a file cannot share its name with a folder.
    let as_folder = |path: &str| path.to_lowercase() + "/";
    let taken: Vec<_> = plugin.keys().map(|path| as_folder(path)).chain([as_folder("worker")]).collect();
    for (path, bytes) in contract.inputs {
        let Some(path) = path.strip_prefix("overlay/") else { continue };
        let wanted = as_folder(path);
        if taken.iter().any(|taken| taken.starts_with(&wanted) || wanted.starts_with(taken)) {
            return Err(Obstacle {
                rule: &rules::OVERLAY_REPLACES,
                field: "overlay".into(),
                message: format!("the overlay's `{path}` would replace or change what ziac generates"),
                action: "rename or remove that file".into(),
            });
        }
        plugin.insert(path.into(), bytes.clone());
    }
    Ok(())
}
