//! A company's folder: the runtime with `company.json`, and the whole build of each role's worker.

use std::collections::BTreeMap;

use serde_json::json;
use ziac_core::CheckedSpec;

use crate::scaffold::in_folder;
use crate::templates::Templates;
use crate::{Files, Obstacle, Output, text, worker};

const RUNTIME: &str = "worker";
/// The code behind the tools that a company has of its own.
const BOUND: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/company.rs"));

/// Where a worker's build lies in its company's.
pub fn worker_folder(name: &str) -> String {
    format!("workers/{name}")
}

/// `workers` are the builds that the company's own `build_hash` covers.
pub fn generate(company: &CheckedSpec, workers: &[(&CheckedSpec, &Output)]) -> Result<Output, Obstacle> {
    let mut document = company.contract().clone();
    let hashes: BTreeMap<_, _> = workers.iter().map(|(spec, _)| (spec.name(), spec.build_hash())).collect();
    if document["workers"] != json!(hashes) {
        return Err(Obstacle::unsupported("roles", "a role's worker changed while it was built", "build again"));
    }
    let roots: BTreeMap<_, _> = workers
        .iter()
        .map(|(spec, it)| (spec.name(), format!("../{}/{}", worker_folder(spec.name()), it.worker)))
        .collect();
    for role in document["roles"].as_object_mut().into_iter().flat_map(|roles| roles.values_mut()) {
        role["root"] = json!(role["worker"].as_str().and_then(|name| roots.get(name)));
    }
    let mut files: Files = in_folder(RUNTIME, worker::runtime("")).collect();
    files.extend(BOUND.iter().map(|(name, bytes)| (format!("{RUNTIME}/bound/{name}"), bytes.to_vec())));
    for (spec, output) in workers {
        files.extend(in_folder(&worker_folder(spec.name()), output.files.clone()));
    }
    files.insert(format!("{RUNTIME}/company.json"), text::json_file(&document));
    files.insert("README.md".into(), Templates::new(&document, &json!({}))?.render("company/README.md", &json!({}))?);
    Ok(Output { files, worker: RUNTIME.into() })
}
