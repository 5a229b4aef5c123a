//! How each host is told of the server, and kept to the spec's tools if that server later offers more.

use serde_json::{Value, json};

use super::Server;
use crate::contract::Contract;
use crate::scaffold::Scaffold;
use crate::text::json_file;
use crate::{Files, Obstacle, plugin, targets};

pub struct Package<'a> {
    pub contract: &'a Contract<'a>,
    /// Of the plugin, and of its server.
    pub name: String,
    pub tools: Vec<&'a str>,
    pub server: Server,
}

/// Gives the files of the plugin's folder, and those above it.
type Wiring = fn(&Package, &Scaffold) -> Result<(Files, Files), Obstacle>;

pub fn of(target: &str) -> Option<Wiring> {
    match target {
        "host-plugin/claude-code" => Some(claude_code),
        "host-plugin/codex" => Some(codex),
        "host-plugin/opencode" => Some(opencode),
        _ => None,
    }
}

fn claude_code(package: &Package, _: &Scaffold) -> Result<(Files, Files), Obstacle> {
    let Package { contract, name, .. } = package;
    let mut server = package.launch();
    if matches!(package.server, Server::Url(_)) {
        server["type"] = json!("http");
    }
    let others = format!("^mcp__plugin_{name}_{name}__(?!({})$)", package.tools.join("|"));
    let deny = json!({"type": "command", "command": "echo 'Denied: the spec has no such tool.' >&2; exit 2"});
    let plugin = json_files([
        // Named in the manifest, so that the overlay may have the usual `hooks/hooks.json`.
        (".claude-plugin/plugin.json", package.manifest(json!({"hooks": "./hooks/allowlist.json"}))),
        (".mcp.json", json!({"mcpServers": {name: server}})),
        ("hooks/allowlist.json", json!({"hooks": {"PreToolUse": [{"matcher": others, "hooks": [deny]}]}})),
    ]);
    Ok((plugin, Files::from([targets::claude_code::marketplace(contract)])))
}

/// In this layout, unlike the portable one, Codex starts the server in the user's project.
fn codex(package: &Package, _: &Scaffold) -> Result<(Files, Files), Obstacle> {
    let Package { contract, name, .. } = package;
    let mut server = package.launch();
    (server["enabled_tools"], server["tool_timeout_sec"]) = (json!(package.tools), json!(plugin::LONGEST_CALL_SECONDS));
    if matches!(package.server, Server::Command(_)) {
        server["env_vars"] = json!(MACHINE_VARIABLES);
    }
    let plugin = json_files([
        (".codex-plugin/plugin.json", package.manifest(json!({"skills": "./skills/", "mcpServers": "./.mcp.json"}))),
        (".mcp.json", json!({"mcpServers": {name: server}})),
    ]);
    Ok((plugin, Files::from([targets::codex::marketplace(contract)])))
}

/// Codex gives a server little of its environment. These say where the network and the caches are.
#[rustfmt::skip]
const MACHINE_VARIABLES: [&str; 14] = [
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_DIR", "SSL_CERT_FILE",
    "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "ZIAC_CACHE_DIR",
];

fn opencode(package: &Package, scaffold: &Scaffold) -> Result<(Files, Files), Obstacle> {
    let mut server = match &package.server {
        Server::Command(command) => json!({"type": "local", "command": command}),
        Server::Url(url) => json!({"type": "remote", "url": url}),
    };
    server["timeout"] = json!(plugin::LONGEST_CALL_SECONDS * 1000);
    let settings = json!({"$schema": "https://opencode.ai/config.json", "mcp": {&package.name: server}});
    let mut plugin = json_files([("opencode.json", settings)]);
    plugin.insert("plugins/allowlist.js".into(), scaffold.render("direct/allowlist.js", &json!({}))?);
    Ok((plugin, Files::new()))
}

impl Package<'_> {
    fn launch(&self) -> Value {
        match &self.server {
            Server::Command(words) => json!({"command": words.first(), "args": words.get(1..)}),
            Server::Url(url) => json!({"url": url}),
        }
    }

    fn manifest(&self, own: Value) -> Value {
        let mut manifest = plugin::manifest(self.contract);
        own.as_object().into_iter().flatten().for_each(|(key, value)| manifest[key] = value.clone());
        manifest
    }
}

fn json_files<const COUNT: usize>(files: [(&str, Value); COUNT]) -> Files {
    files.iter().map(|(path, value)| ((*path).into(), json_file(value))).collect()
}
