//! The worker's folder, which is the same on every target: the runtime, the contract and its types.

use serde_json::{Value, json};

use crate::contract::Contract;
use crate::python::models::{self, Models};
use crate::support::items;
use crate::{Files, targets, text};

const RUNTIME: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));
/// Each vendor's package, with the adapter that imports it.
const ADAPTERS: [(&str, &str); 2] = [("anthropic", "managed"), ("openai-agents", "openai_runner.py")];
const MODEL_SUPPORT: &[u8] = include_bytes!("../../../codegen-templates/python/model_support.py");

/// Paths are relative to the worker's folder.
pub fn files(contract: &Contract) -> Files {
    let mut files = runtime(contract.requirements);
    let shipped = contract.inputs.iter().filter(|(path, _)| !path.starts_with("overlay/"));
    files.extend(shipped.map(|(path, bytes)| (path.clone(), bytes.clone())));
    if !contract.requirements.is_empty() {
        files.insert("requirements.txt".into(), contract.requirements.into());
    }

    let models = models(contract.name, contract.document);
    let mut document = contract.document.clone();
    document["plugin"] = json!(contract.plugin());
    document["profile"] = json!(targets::named(&contract.build.target).map(|target| &target.profile));
    document["skills"] = skills(contract);
    document["models"] = json!(models.names);
    files.insert("contract.json".into(), text::json_file(&document));
    files.insert("models.py".into(), models.source.into_bytes());
    files.insert("model_support.py".into(), MODEL_SUPPORT.to_vec());
    files
}

/// An adapter whose SDK is not among the `requirements` is never loaded, and cannot be type-checked.
pub fn runtime(requirements: &str) -> Files {
    const EXCLUDE: &str = "\nexclude = [";
    let mut files: Files = RUNTIME.iter().map(|(path, bytes)| ((*path).to_owned(), bytes.to_vec())).collect();
    let has = |package: &str| requirements.lines().any(|line| line.split("==").next() == Some(package));
    let idle = ADAPTERS.iter().filter(|(package, _)| !has(package));
    let paths: String = idle.map(|(_, path)| format!("\"ziac_runtime/adapters/{path}\", ")).collect();
    if let Some(settings) = files.get_mut("pyproject.toml") {
        *settings = String::from_utf8_lossy(settings).replacen(EXCLUDE, &format!("{EXCLUDE}{paths}"), 1).into();
    }
    files
}

/// The overlay's `SKILL.md` for each `skill` tool. A task carries it, as a headless host loads no skills.
fn skills(contract: &Contract) -> Value {
    let names = contract.tools().filter(|tool| tool["kind"] == "skill").filter_map(|tool| tool["name"].as_str());
    let pages = names.filter_map(|name| {
        let page = contract.inputs.get(&format!("overlay/skills/{}/SKILL.md", text::slug(name)))?;
        Some((name, String::from_utf8_lossy(page)))
    });
    pages.collect()
}

/// The runtime's dated list of model prices, in US dollars.
pub fn prices() -> Value {
    let file = RUNTIME.iter().find(|(path, _)| *path == "ziac_runtime/prices.json");
    file.and_then(|(_, bytes)| serde_json::from_slice(bytes).ok()).unwrap_or_default()
}

/// Of every type that bound code or a model meets.
pub fn models(name: &str, document: &Value) -> Models {
    let (spec, no_defs, mut fields) = (&document["spec"], serde_json::Map::new(), Vec::new());
    for list in ["tools", "actions", "nodes", "triggers", "resources"] {
        for record in items(spec.get(list).unwrap_or(&spec["graph"][list])) {
            let id = record["id"].as_str().or(record["name"].as_str()).unwrap_or_default();
            for (key, part) in [("input", "input"), ("output", "output"), ("schema", "resource")] {
                fields.extend(record.get(key).map(|schema| ((list, id.to_owned(), part), schema)));
            }
        }
    }
    models::generate(name, document["$defs"].as_object().unwrap_or(&no_defs), &fields)
}
