//! Lists Zia's source tree, so that the binary carries it.

mod link;

use std::path::{Path, PathBuf};
use std::{env, fs};

const ROOT: &str = "../../zia";
/// What a lock, an approval or a build leaves beside the sources.
const NOT_CARRIED: [&str; 5] = [".zia", "af.lock", "dist", "__pycache__", ".DS_Store"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    link::for_a_quick_start()?;
    println!("cargo::rerun-if-changed={ROOT}");
    let (mut entries, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(Path::new(ROOT).join(&folder))? {
            let entry = entry?;
            let name = entry.file_name().display().to_string();
            let path = format!("{folder}{name}");
            match entry.file_type()?.is_dir() {
                _ if NOT_CARRIED.contains(&name.as_str()) => {}
                true => pending.push(path + "/"),
                false => entries.push(format!(
                    r#"({path:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/{ROOT}/", {path:?})))"#
                )),
            }
        }
    }
    entries.sort();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("zia.rs"), format!("&[{}]", entries.join(",\n")))?)
}
