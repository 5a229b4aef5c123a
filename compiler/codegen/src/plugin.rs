//! What the plugins of all hosts share: the version, the self-description, the skills and the overlay.

use serde_json::{Value, json};
use ziac_core::rules;

use crate::contract::{Contract, Role};
use crate::scaffold::Scaffold;
use crate::text::json_file;
use crate::{Files, Obstacle, documents};

/// All that a role's agent may call. It gets none of the host's own tools.
pub const TASK_TOOLS: [&str; 6] = ["call_tool", "read_resource", "write_resource", "submit", "handoff", "decline"];
/// What the worker's own server offers beside those.
pub const SESSION_TOOLS: [&str; 4] = ["describe", "next_task", "run_status", "start_run"];
/// A call lasts as long as the worker's own part of a run, which by default may take this long.
pub const LONGEST_CALL_SECONDS: u32 = 30 * 60;

/// A host updates a plugin only when its version changes.
pub fn version(contract: &Contract) -> String {
    let build = contract.document["build_hash"].as_str().unwrap_or_default().trim_start_matches("sha256:");
    format!("{}-b{build:.12}", env!("CARGO_PKG_VERSION"))
}

pub fn description(contract: &Contract) -> String {
    format!("An AI worker. {}", contract.document["description"].as_str().unwrap_or_default()).trim_end().to_owned()
}

/// Where a marketplace keeps it.
pub fn folder(contract: &Contract) -> String {
    format!("plugins/{}", contract.name)
}

/// The prefix keeps it clear of reserved names, such as `agent-skills`.
pub fn marketplace_name(contract: &Contract) -> String {
    format!("ziac-{}", contract.slug())
}

pub fn long_name(contract: &Contract, longest: usize, host: &str) -> Option<Obstacle> {
    let message = format!("{host} takes a worker's name of at most {longest} characters");
    (contract.plugin().len() > longest).then(|| Obstacle::unsupported("name", message, "shorten the project's name"))
}

/// The fields that every host's manifest has.
pub fn manifest(contract: &Contract) -> Value {
    json!({
        "name": contract.plugin(),
        "version": version(contract),
        "description": description(contract),
        "author": {"name": contract.document["owner"]},
    })
}

pub fn files(scaffold: &Scaffold) -> Result<Files, Obstacle> {
    Ok(pages(scaffold)?.into_iter().chain(skills(scaffold, "", &json!({}))?).collect())
}

pub fn pages(scaffold: &Scaffold) -> Result<Files, Obstacle> {
    Ok(Files::from([
        ("README.md".into(), scaffold.render("common/self-description.md", &json!({}))?),
        documents::identity_file(scaffold.contract),
    ]))
}

/// `prefix` goes before each name. Their templates see the keys of `own`.
pub fn skills(scaffold: &Scaffold, prefix: &str, own: &Value) -> Result<Files, Obstacle> {
    let mut own = own.clone();
    (own["prefix"], own["summary"]) = (json!(prefix), json!(format!("{:.600}", description(scaffold.contract))));
    let page = |skill| scaffold.render(&format!("plugin/skill-{skill}.md"), &own);
    ["about", "status", "work"].into_iter().map(|it| Ok((format!("skills/{prefix}{it}/SKILL.md"), page(it)?))).collect()
}

/// What `plugin/role.md` needs.
pub fn role(contract: &Contract, role: &Role) -> Result<Value, Obstacle> {
    let path = role.instructions_path();
    let instructions = contract.inputs.get(&path).ok_or_else(|| Obstacle::internal(format!("no `{path}`")))?;
    Ok(json!({"role": role.id, "instructions": String::from_utf8_lossy(instructions).trim()}))
}

pub fn role_summary(contract: &Contract, role: &Role) -> String {
    format!("Does one task of the {} role for {}. Give it the whole task, token included.", role.id, contract.name)
}

/// The hook that keeps the host's own tools off the worker. `root` is how the host names the plugin's folder.
pub fn fence(root: &str) -> (String, Vec<u8>) {
    let hooks = json!({"PreToolUse": [{"matcher": "*", "hooks": [hook(&format!("\"{root}/worker/main.py\" hook"))]}]});
    ("hooks/hooks.json".into(), json_file(&json!({"hooks": hooks})))
}

/// A hook that fails lets the tool run, unless it says otherwise. `|| exit 2` says so to older hosts.
pub fn hook(script: &str) -> Value {
    json!({"type": "command", "command": format!("python3 {script} || exit 2"), "timeout": 30, "onFailure": "block"})
}

/// The overlay adds to the plugin. It may not replace a generated file, or reach into the worker.
pub fn add_overlay(contract: &Contract, plugin: &mut Files) -> Result<(), Obstacle> {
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
