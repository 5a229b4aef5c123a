//! The records that every build carries: who the worker is, and what went into generating it.

use serde_json::{Value, json};

use crate::contract::Contract;
use crate::support::items;
use crate::text::json_file;

/// The approved identity. No field of the spec can remove the disclosure.
pub fn identity(contract: &Contract) -> Value {
    let document = contract.document;
    let approved = &document["spec"]["identity"];
    let layers = items(&document["layers"]);
    let customer = layers.filter(|layer| layer["kind"] == "customer").find_map(|layer| layer["id"].as_str());
    let list = |key: &str| approved.get(key).cloned().unwrap_or_else(|| json!([]));
    json!({
        "format": 1,
        "id": format!("{}/{}", customer.unwrap_or("default"), contract.name),
        "name": approved["display_name"].as_str().unwrap_or(contract.name),
        "disclosure": "I am an AI, not a person.",
        "role": approved.get("role").or(document.get("description")),
        "limits": list("limits"),
        "sources": list("sources"),
        "channels": list("channels"),
        "owner": document["owner"],
        "escalation": approved["escalation"],
        "spec_hash": document["spec_hash"],
    })
}

pub fn identity_file(contract: &Contract) -> (String, Vec<u8>) {
    ("identity.json".into(), json_file(&identity(contract)))
}

/// It holds no time and no machine's path, which would make two builds differ.
pub fn generation_record(contract: &Contract, worker: &str) -> Value {
    let document = contract.document;
    let prompts =
        contract.spec.roles.iter().map(|role| (role.id.as_str(), format!("{worker}/{}", role.instructions_path())));
    json!({
        "format": 1,
        "worker": contract.name,
        "config": contract.config,
        "spec_hash": document["spec_hash"],
        "build_hash": document["build_hash"],
        "layers": document["layers"],
        "adapter": {"target": contract.build.target, "version": env!("CARGO_PKG_VERSION")},
        "generation": {"method": "templates", "models": [], "prompts": []},
        "models": document["build"].get("models").unwrap_or(&json!({})),
        "prompts": prompts.collect::<Value>(),
        "unresolved": document["unresolved"],
    })
}
