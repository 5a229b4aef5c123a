//! `host-plugin/codex`: a marketplace folder with one Agent Plugins package, whose MCP server is the worker.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Host, Profile, Target};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::json_file;
use crate::{Files, Obstacle, Output, github_actions, plugin, service, worker};

pub const TARGET: Target = Target {
    name: "host-plugin/codex",
    host: Host {
        name: "Codex",
        provider: "OpenAI",
        keys: &["OPENAI_API_KEY"],
        install: "npm install --global @openai/codex@0.177.4",
        keeps: "Codex keeps transcripts of a person's conversations in its own folder, by default `~/.codex`.",
    },
    profile: Profile::of("codex"),
    requirements: "",
    schedulers: &["builtin", github_actions::SCHEDULER],
    settings: &[],
    obstacles: |contract| Vec::from_iter(plugin::long_name(contract, LONGEST_NAME, "Codex")),
    generate,
};

pub const LONGEST_NAME: usize = 64;
pub const SCHEMAS: &str = "https://agent-plugins.org/schemas/1.0.0";
const OWN_MANIFEST: &str = ".codex-plugin/plugin.json";
/// Codex gives a server almost no variables, unless it is told which.
#[rustfmt::skip]
const FORWARDED: [&str; 26] = [
    "CODEX_HOME", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OTEL_EXPORTER_OTLP_HEADERS", "XDG_CACHE_HOME", "XDG_DATA_HOME",
    "ZIAC_CACHE_DIR", "ZIAC_CODEX", "ZIAC_DATABASE_URL", "ZIAC_MAIL_FROM", "ZIAC_PYTHON", "ZIAC_REPOSITORY",
    "ZIAC_SMTP_URL", "ZIAC_STATE_DIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "TMPDIR", "TZ",
];

fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    let root = plugin::folder(contract);
    let url = contract.build.service_url.as_deref();
    let home = format!("{}/worker", url.map_or(&*root, |_| "service"));
    let scaffold = Scaffold::new(contract, &TARGET, &home, json!({}))?;

    let mut package = plugin::files(&scaffold)?;
    package.extend(url.map_or_else(|| own_server(contract), |url| remote_server(contract, url)));
    plugin::add_overlay(contract, &mut package)?;
    let worker = in_folder(&home, worker::files(contract));
    let files = in_folder(&root, package).chain(worker).chain([marketplace(contract)]).collect();
    scaffold.finish(files, "codex/README.md")
}

pub fn marketplace(contract: &Contract) -> (String, Vec<u8>) {
    let entry = json!({
        "name": contract.plugin(),
        "source": {"source": "local", "path": format!("./{}", plugin::folder(contract))},
        "policy": {"installation": "AVAILABLE", "authentication": "ON_INSTALL"},
        "category": "Productivity",
    });
    let listed = json!({"name": plugin::marketplace_name(contract), "plugins": [entry]});
    (".agents/plugins/marketplace.json".into(), json_file(&listed))
}

/// In Codex's own layout, as Agent Plugins has no way to give a server a person's token.
pub fn remote_server(contract: &Contract, url: &str) -> Files {
    let name = contract.plugin();
    let server = json!({
        "url": url,
        "bearer_token_env_var": service::token_variable(contract, "HOST"),
        "default_tools_approval_mode": "approve",
        "tool_timeout_sec": plugin::LONGEST_CALL_SECONDS,
    });
    let mut manifest = plugin::manifest(contract);
    manifest["mcpServers"] = json!({name: server});
    Files::from([(OWN_MANIFEST.into(), json_file(&manifest))])
}

/// All plugins' servers share one set of names, so this one has the plugin's.
fn own_server(contract: &Contract) -> Files {
    let name = &contract.plugin();
    let mut manifest = plugin::manifest(contract);
    manifest["$schema"] = json!(format!("{SCHEMAS}/plugin.schema.json"));
    manifest["extensions"] = json!({"com.openai": {"hooks": "./hooks/hooks.json"}});
    let server = |more: &str, value: Value| json!({name: {"command": "python3", "args": ["./worker/main.py", "mcp"], more: value}});
    let servers =
        json!({"$schema": format!("{SCHEMAS}/mcp.schema.json"), "mcpServers": server("type", json!("stdio"))});
    let secrets = contract.build.variables().map(|(variable, _)| variable);
    let variables: BTreeSet<_> = secrets.chain(FORWARDED).collect();
    Files::from([
        ("plugin.json".into(), json_file(&manifest)),
        ("mcp.json".into(), json_file(&servers)),
        (OWN_MANIFEST.into(), json_file(&json!({"name": name, "mcpServers": server("env_vars", json!(variables))}))),
        plugin::fence("${PLUGIN_ROOT}"),
    ])
}
