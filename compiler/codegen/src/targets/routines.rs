//! Claude Code on Routines: the repository that a routine clones. A cloud run installs no plugin.

use serde_json::{Value, json};

use super::claude_code;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::json_file;
use crate::{Files, Obstacle, cloud, plugin};

pub const SCHEDULER: &str = "claude-code-routines";

const GUARD: &[u8] = include_bytes!("../../../../codegen-templates/routines/guard.py");
/// A second fence for a run whose hooks are off. The guard denies every other tool too.
const DENIED: [&str; 9] = ["Bash", "Edit", "Glob", "Grep", "NotebookEdit", "Read", "WebFetch", "WebSearch", "Write"];

/// Nothing, unless a schedule is on Routines.
pub fn files(scaffold: &Scaffold) -> Result<Files, Obstacle> {
    let contract = scaffold.contract;
    let bound = &contract.document["build"]["bindings"]["triggers"];
    let schedules: Vec<_> = contract
        .scheduled_by(SCHEDULER)
        .map(|it| json!({"id": it.id, "cron": it.cron, "timezone": it.timezone, "capacity": bound[&it.id]["capacity"]}))
        .collect();
    let Some(url) = contract.build.service_url.as_ref().filter(|_| !schedules.is_empty()) else {
        return Ok(Files::new());
    };
    let mut own = plugin::skills(scaffold, "", &json!({"agent_prefix": ""}))?;
    own.extend(claude_code::agents(scaffold, "mcp__worker__")?);
    own.insert("guard.py".into(), GUARD.to_vec());
    own.insert("settings.json".into(), json_file(&settings(contract.document["build_hash"].as_str())));
    let mut files: Files = in_folder(".claude", own).chain(claude_code::remote_server(contract, url)).collect();
    for page in ["PROMPT.md", "README.md"] {
        files.insert(page.into(), scaffold.render(&format!("routines/{page}"), &json!({"schedules": schedules}))?);
    }
    Ok(in_folder("routine", files).chain([cloud::nightly(scaffold)?]).collect())
}

fn settings(build_hash: Option<&str>) -> Value {
    let guard = |arguments: &str| plugin::hook(&format!("\"$CLAUDE_PROJECT_DIR/.claude/guard.py\" {arguments}"));
    json!({
        "enabledMcpjsonServers": ["worker"],
        "permissions": {"allow": ["mcp__worker__*"], "deny": DENIED},
        "hooks": {
            "UserPromptSubmit": [{"hooks": [guard(&format!("service {}", build_hash.unwrap_or_default()))]}],
            "PreToolUse": [{"matcher": "*", "hooks": [guard("tool")]}],
        },
    })
}
