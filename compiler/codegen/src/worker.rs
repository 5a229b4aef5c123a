//! The worker's folder, which is the same on every target: the runtime, the contract and its types.

use serde_json::{Value, json};

use crate::contract::Contract;
use crate::python::models;
use crate::{Files, text};

const RUNTIME: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));
const MODEL_SUPPORT: &[u8] = include_bytes!("../../../codegen-templates/python/model_support.py");

/// Paths are relative to the worker's folder. `plugin` is the name by which the host knows the worker.
pub fn files(contract: &Contract, plugin: &str) -> Files {
    let mut files: Files = RUNTIME.iter().map(|(path, bytes)| ((*path).to_owned(), bytes.to_vec())).collect();
    let shipped = contract.inputs.iter().filter(|(path, _)| !path.starts_with("overlay/"));
    files.extend(shipped.map(|(path, bytes)| (path.clone(), bytes.clone())));
    if !contract.requirements.is_empty() {
        files.insert("requirements.txt".into(), contract.requirements.into());
    }

    let no_defs = serde_json::Map::new();
    let defs = contract.document["$defs"].as_object().unwrap_or(&no_defs);
    let models = models::generate(contract.name, defs, &type_fields(&contract.document["spec"]));
    let mut document = contract.document.clone();
    document["plugin"] = json!(plugin);
    document["skills"] = skills(contract);
    document["models"] = json!(models.names);
    files.insert("contract.json".into(), text::json_file(&document));
    files.insert("models.py".into(), models.source.into_bytes());
    files.insert("model_support.py".into(), MODEL_SUPPORT.to_vec());
    files
}

/// The overlay's `SKILL.md` for each `skill` tool. A task carries it, as a headless host loads no skills.
fn skills(contract: &Contract) -> Value {
    let tools = contract.document["spec"]["tools"].as_array().into_iter().flatten();
    let names = tools.filter(|tool| tool["kind"] == "skill").filter_map(|tool| tool["name"].as_str());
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

/// Every type that bound code or a model meets, with words that say where it stands.
fn type_fields(spec: &Value) -> Vec<(String, &Value)> {
    let lists = [&spec["tools"], &spec["actions"], &spec["graph"]["nodes"], &spec["triggers"], &spec["resources"]];
    let mut fields = Vec::new();
    for record in lists.into_iter().filter_map(Value::as_array).flatten() {
        let id = record["id"].as_str().or(record["name"].as_str()).unwrap_or_default();
        for (key, role) in [("input", "input"), ("output", "output"), ("schema", "resource")] {
            fields.extend(record.get(key).map(|schema| (format!("{id} {role}"), schema)));
        }
    }
    fields
}
