//! What the plugins of all hosts share: the version, the self-description, the skills and the overlay.

use serde_json::json;
use ziac_core::rules;

use crate::contract::Contract;
use crate::scaffold::Scaffold;
use crate::text::json_file;
use crate::{Files, Obstacle, documents};

/// A host updates a plugin only when its version changes.
pub fn version(contract: &Contract) -> String {
    let build = contract.document["build_hash"].as_str().unwrap_or_default().trim_start_matches("sha256:");
    format!("{}-b{build:.12}", env!("CARGO_PKG_VERSION"))
}

pub fn description(contract: &Contract) -> String {
    format!("An AI worker. {}", contract.document["description"].as_str().unwrap_or_default()).trim_end().to_owned()
}

pub fn files(scaffold: &Scaffold) -> Result<Files, Obstacle> {
    let mut files = Files::from([
        ("README.md".into(), scaffold.render("common/self-description.md", &json!({}))?),
        ("identity.json".into(), json_file(&documents::identity(scaffold.contract))),
    ]);
    let own = json!({"summary": format!("{:.600}", description(scaffold.contract))});
    for skill in ["about", "status", "work"] {
        files.insert(format!("skills/{skill}/SKILL.md"), scaffold.render(&format!("plugin/skill-{skill}.md"), &own)?);
    }
    Ok(files)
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
