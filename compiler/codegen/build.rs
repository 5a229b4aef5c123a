//! Lists the runtime's files and the templates, so that the binary carries them as they are.
#![expect(clippy::disallowed_methods, reason = "a build script works on the source tree")]

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What serves work on the runtime itself, and is of no use to a worker.
const NOT_SHIPPED: [&str; 4] = ["tests", "requirements.in", "vendors", "__pycache__"];

const ROOT: &str = "../../codegen-templates";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={ROOT}");
    let mut paths = Vec::new();
    list(Path::new(ROOT), "", &mut paths)?;
    paths.sort();
    let in_folder =
        |folder: &'static str| paths.iter().filter_map(move |path| Some((path.strip_prefix(folder)?, path)));
    table("runtime.rs", "include_bytes", in_folder("runtime/"))?;
    table("company.rs", "include_bytes", in_folder("company/").filter(|(name, _)| name.ends_with(".py")))?;
    table("templates.rs", "include_str", in_folder("").filter(|(name, _)| name.ends_with(".j2")))
}

/// Writes a slice of names and contents.
fn table<'a>(
    file: &str,
    include: &str,
    entries: impl Iterator<Item = (&'a str, &'a String)>,
) -> Result<(), Box<dyn std::error::Error>> {
    let root = format!(r#"env!("CARGO_MANIFEST_DIR"), "/{ROOT}/""#);
    let entries: Vec<_> =
        entries.map(|(name, path)| format!("({name:?}, {include}!(concat!({root}, {path:?})))")).collect();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join(file), format!("&[{}]", entries.join(",\n")))?)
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
