//! Pins the bound code's requirements by hash, with uv. Only wheels are considered, so no package's code runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use ziac_core::output::digest::sha256;
use ziac_core::read::document;
use ziac_core::words::quoted;
use ziac_core::{Db, File, Item, Loc, rules};
use ziac_syntax::Span;

use crate::{Judged, Refusal, cache, program};

/// The oldest Python that a worker runs on.
pub(super) const PYTHON: &str = "3.11";
const UV: &str = "uv==0.14.0";

/// What the bound code needs beyond the runtime's own packages. Those stay out of the lock and of `build_hash`,
/// so that a release with a newer runtime reopens no approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pins {
    /// The digest of the runtime's requirements that these were resolved beside.
    runtime: String,
    /// `name==version`, with its marker if it has one, to the hashes of its files.
    packages: BTreeMap<String, BTreeSet<String>>,
}

/// The requirements of one file, without its comments and layout.
pub(super) struct Wanted(BTreeSet<String>);

/// Nothing where the configuration asks for no package.
pub(super) fn wanted(db: &dyn Db, config: File) -> Judged<Option<Wanted>> {
    let Some(file) = document(db, config).root.get("requirements").and_then(Item::artifact) else { return Ok(None) };
    let lines = lines(file.file.text(db));
    let refuse = |(span, line): &(Span, String)| {
        rules::UNPINNABLE_REQUIREMENT.at(
            Loc::in_file(file.file, *span),
            format!("{} is not a package from an index, so it cannot be pinned by hash", quoted(line)),
            "list each package here by name and version; set another index with UV_DEFAULT_INDEX",
        )
    };
    let faults: Vec<_> = lines.iter().filter(|(_, line)| !is_named(line)).map(refuse).collect();
    if !faults.is_empty() {
        return Err(faults);
    }
    Ok((!lines.is_empty()).then(|| Wanted(lines.into_iter().map(|(_, line)| line).collect())))
}

/// Each requirement on one line, with the place where it starts.
fn lines(text: &str) -> Vec<(Span, String)> {
    let (mut found, mut offset, mut continues) = (Vec::<(Span, String)>::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let words: Vec<&str> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        let joined = words.join(" ");
        let own = joined.trim_end_matches(['\\', ' ']);
        match found.last_mut() {
            Some((_, last)) if continues => *last = format!("{last} {own}").trim().into(),
            _ if own.is_empty() => {}
            _ => found.push((Span::new(offset, offset + line.trim_end().len()), own.into())),
        }
        (offset, continues) = (offset + line.len(), joined.ends_with('\\'));
    }
    found
}

/// Options, paths and URLs are not: they could run code, or put an address in the lock.
fn is_named(line: &str) -> bool {
    let requirement = line.split(" --hash=").next().unwrap_or_default().split(';').next().unwrap_or_default().trim();
    let is_file = [".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2"].iter().any(|suffix| requirement.contains(suffix));
    line.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !requirement.contains(['@', '/', '\\', ':'])
        && !is_file
}

fn packages(pinned: &str) -> BTreeMap<String, BTreeSet<String>> {
    let package = |(_, line): (Span, String)| {
        let mut parts = line.split(" --hash=").map(String::from);
        Some((parts.next()?, parts.collect()))
    };
    lines(pinned).into_iter().filter_map(package).collect()
}

impl Pins {
    pub fn suits(&self, runtime: &str) -> bool {
        self.runtime == sha256(runtime)
    }

    /// As a requirements file.
    pub fn text(&self) -> String {
        let entry = |(package, hashes): (&String, &BTreeSet<String>)| {
            hashes.iter().fold(package.clone(), |entry, hash| format!("{entry} \\\n    --hash={hash}")) + "\n"
        };
        self.packages.iter().map(entry).collect()
    }
}

impl Wanted {
    pub fn key(&self) -> String {
        sha256(self.text())
    }

    /// For a target whose own packages take part in the resolution.
    pub fn key_on(&self, target: &str) -> String {
        format!("{} {target}", self.key())
    }

    fn text(&self) -> String {
        self.0.iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// Keeps the runtime's versions, and those of `before` where they still fit.
    pub fn pin(&self, runtime: &str, before: Option<&Pins>, progress: &dyn Fn(&str)) -> Result<Pins, Refusal> {
        let (scratch, own) = (program::scratch()?, packages(runtime));
        let uv = uv(scratch.path(), progress)?;
        progress("pinning requirements");
        let inputs = [
            ("requirements.txt", self.text()),
            ("runtime.txt", own.keys().flat_map(|package| [package, "\n"]).collect()),
            ("pinned.txt", format!("{runtime}{}", before.map(Pins::text).unwrap_or_default())),
        ];
        for (name, text) in inputs {
            fs::write(scratch.path().join(name), text).map_err(|cause| Refusal::cannot_write(scratch.path(), cause))?;
        }
        let mut compile = Command::new(uv);
        compile.current_dir(scratch.path()).env("UV_PYTHON_DOWNLOADS", "never");
        compile.args(["pip", "compile", "requirements.txt", "runtime.txt", "--output-file", "pinned.txt"]);
        compile.args(["--universal", "--python-version", PYTHON, "--only-binary", ":all:", "--generate-hashes"]);
        let pinned =
            program::text(compile.args(["--no-header", "--no-annotate", "--color", "never"])).map_err(|cause| {
                let action =
                    "ask for versions that have wheels and fit the runtime's, and check that the index is in reach";
                Refusal::failed(format!("cannot pin the requirements: {cause}"), action)
            })?;
        let mut packages = packages(&pinned);
        packages.retain(|package, _| !own.contains_key(package) && !package.starts_with('-'));
        match packages.iter().find(|(package, hashes)| hashes.is_empty() || !is_named(package)) {
            Some((package, _)) => {
                Err(Refusal::failed(format!("{} has no hash to pin", quoted(package)), "take it from a package index"))
            }
            None => Ok(Pins { runtime: sha256(runtime), packages }),
        }
    }
}

/// The user's own uv, or else one that Python installs into the cache.
fn uv(scratch: &Path, progress: &dyn Fn(&str)) -> Result<PathBuf, Refusal> {
    if program::run(Command::new("uv").arg("--version")).is_ok() {
        return Ok("uv".into());
    }
    let kept = cache::folder("tools")?.join(UV.replace("==", "-"));
    if !kept.exists() {
        progress("installing uv into the cache");
        let venv = scratch.join("venv");
        let install = ["-I", "-m", "pip", "install", "--quiet", "--only-binary", ":all:", UV];
        program::run(Command::new("python3").args(["-I", "-m", "venv"]).arg(&venv))
            .and_then(|_| program::run(Command::new(venv.join("bin/python")).args(install)))
            .map_err(|cause| {
                let message = format!("pinning requirements needs uv, and Python could not install it: {cause}");
                Refusal::failed(message, "put `uv` on PATH")
            })?;
        fs::rename(venv.join("bin/uv"), &kept).map_err(|cause| Refusal::cannot_write(&kept, cause))?;
    }
    Ok(kept)
}
