//! Thin plugins through which people reach a worker that runs elsewhere. They hold none of its logic.

use serde_json::json;

use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::targets::{Target, claude_code, codex};
use crate::{Files, Obstacle, Output, plugin};

/// One folder is a marketplace for each host, and they share its skills.
pub fn add(contract: &Contract, target: &Target, mut output: Output) -> Result<Output, Obstacle> {
    let wants = |surface: &Target| contract.build.surfaces.iter().any(|name| name == surface.name);
    let (on_claude_code, on_codex) = (wants(&claude_code::TARGET), wants(&codex::TARGET));
    if !on_claude_code && !on_codex {
        return Ok(output);
    }
    let url = contract.build.service_url.as_deref().ok_or_else(|| {
        let message = "a surface reaches the worker at its service, and this configuration names none";
        Obstacle::unsupported("surfaces", message, "set `service_url`, such as `https://worker.example.org/mcp`")
    })?;
    let has = |kind: &str| contract.spec.triggers.iter().any(|trigger| trigger.kind == kind);
    let own = json!({
        "host": {"name": "the host"},
        "is_surface": true,
        "is_caller": !has("chat") && has("mcp"),
        "on_claude_code": on_claude_code,
        "on_codex": on_codex,
    });
    let scaffold = Scaffold::new(contract, target, &output.worker, own)?;
    let (mut package, mut files) = (plugin::files(&scaffold)?, Files::new());
    if on_claude_code {
        claude_code::check_name(contract)?;
        package.extend(claude_code::remote_server(contract, url));
        package.extend([claude_code::manifest(contract)]);
        files.extend([claude_code::marketplace(contract)]);
    }
    if on_codex {
        plugin::long_name(contract, codex::LONGEST_NAME, "Codex").map_or(Ok(()), Err)?;
        package.extend(codex::remote_server(contract, url));
        files.extend([codex::marketplace(contract)]);
    }
    files.extend(in_folder(&plugin::folder(contract), package));
    files.insert("README.md".into(), scaffold.render("surfaces/README.md", &json!({}))?);
    output.files.extend(in_folder("surfaces", files));
    Ok(output)
}
