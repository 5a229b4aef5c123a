//! Lists the targets of the capability matrix, which are the choices of a configuration's `target`.
#![expect(clippy::disallowed_methods, reason = "a build script works on the source tree")]

use std::path::PathBuf;
use std::{env, fs};

const MATRIX: &str = "../../stdlib/horizontal/targets.json";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={MATRIX}");
    let matrix: serde_json::Value = serde_json::from_slice(&fs::read(MATRIX)?)?;
    let names: Vec<&String> = matrix["targets"].as_object().ok_or("it has no `targets`")?.keys().collect();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("targets.rs"), format!("&{names:?}"))?)
}
