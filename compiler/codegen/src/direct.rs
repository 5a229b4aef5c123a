//! Plugins that need no worker: where a spec leaves the runtime nothing to enforce, the host starts its one server.

mod hosts;
mod rule;

use serde_json::json;
use ziac_core::CheckedSpec;

pub use self::rule::{Offer, Server, server};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::json_file;
use crate::{Files, Obstacle, Output, documents, plugin, targets};

/// Holds the target's usual output, against which the criteria are run. No host installs it.
const SUITE: &str = "suite";

/// The direct plugin where the rule holds of what the server offers, and otherwise the target's usual output.
pub fn generate(spec: &CheckedSpec, offer: &Offer) -> Result<Output, Vec<Obstacle>> {
    if server(spec).is_none() || !rule::is_exact(spec, offer) {
        return crate::generate(spec);
    }
    // The overlay is for the installed plugin, and may have files that a worker's plugin has too.
    let mut inputs = spec.files().clone();
    inputs.retain(|path, _| !path.starts_with("overlay/"));
    let contract = Contract::read(spec).map_err(|obstacle| vec![obstacle])?;
    let suite = crate::generate_from(Contract { inputs: &inputs, ..contract })?;
    let worker = format!("{SUITE}/{}", suite.worker);
    let Some(mut files) = package(spec, offer, &worker).map_err(|obstacle| vec![obstacle])? else {
        return crate::generate(spec);
    };
    files.extend(in_folder(SUITE, suite.files));
    Ok(Output { files, worker })
}

/// All that a host needs of a direct build. `worker` is where the suite's `main.py` is.
pub fn package(spec: &CheckedSpec, offer: &Offer, worker: &str) -> Result<Option<Files>, Obstacle> {
    let Some(server) = server(spec).filter(|_| rule::is_exact(spec, offer)) else { return Ok(None) };
    let contract = &Contract::read(spec)?;
    let (Some(target), Some(wiring), [role]) =
        (targets::named(&contract.build.target), hosts::of(&contract.build.target), &contract.spec.roles[..])
    else {
        return Ok(None);
    };
    let package =
        hosts::Package { contract, name: contract.plugin(), tools: offer.keys().map(String::as_str).collect(), server };
    // On OpenCode, the skills of all plugins share one set of names.
    let prefix =
        if target.name == targets::opencode::TARGET.name { format!("{}-", package.name) } else { String::new() };
    let root = plugin::folder(contract);
    let own = json!({
        "root": root,
        "prefix": prefix,
        "server": package.server,
        "summary": format!("{:.600}", plugin::description(contract)),
    });
    let scaffold = Scaffold::new(contract, target, worker, own)?;
    let page = |template: &str| scaffold.render(template, &json!({}));
    let instructions = contract.inputs.get(&role.instructions_path()).cloned().unwrap_or_default();
    let (mut plugin, mut files) = wiring(&package, &scaffold)?;
    plugin.extend(plugin::pages(&scaffold)?);
    plugin.extend([
        (format!("skills/{prefix}about/SKILL.md"), page("plugin/skill-about.md")?),
        (format!("skills/{prefix}work/SKILL.md"), page("direct/skill-work.md")?),
        // A host runs commands and fills in variables in a skill's own page, and not in the files beside it.
        (format!("skills/{prefix}work/references/instructions.md"), instructions),
    ]);
    plugin::add_overlay(contract, &mut plugin)?;
    files.extend(in_folder(&root, plugin));
    files.extend([
        ("README.md".into(), page("direct/README.md")?),
        ("DATA-HANDLING.md".into(), page("direct/data-handling.md")?),
        ("generation.json".into(), json_file(&documents::generation_record(contract, worker))),
    ]);
    Ok(Some(files))
}
