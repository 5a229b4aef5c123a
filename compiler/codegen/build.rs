//! Lists the runtime's files, so that the binary carries them as they are.
#![expect(clippy::disallowed_methods, reason = "a build script works on the source tree")]

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What serves work on the runtime itself, and is of no use to a worker.
const NOT_SHIPPED: [&str; 3] = ["tests", "requirements.in", "__pycache__"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../../codegen-templates/runtime");
    let mut paths = Vec::new();
    list(Path::new("../../codegen-templates/runtime"), "", &mut paths)?;
    paths.sort();
    let root = r#"env!("CARGO_MANIFEST_DIR"), "/../../codegen-templates/runtime/""#;
    let entries: Vec<_> =
        paths.iter().map(|path| format!("({path:?}, include_bytes!(concat!({root}, {path:?})))")).collect();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("runtime.rs"), format!("&[{}]", entries.join(",\n")))?)
}

fn list(folder: &Path, prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().display().to_string();
        if name.starts_with('.') || NOT_SHIPPED.contains(&name.as_str()) {
            continue;
        }
        if entry.file_type()?.is_dir() {
            list(&entry.path(), &format!("{prefix}{name}/"), paths)?;
        } else {
            paths.push(format!("{prefix}{name}"));
        }
    }
    Ok(())
}
