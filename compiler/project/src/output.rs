//! Writes a build's files. Knows paths and bytes, and nothing about what they mean.
//!
//! The folder shows the old build or the new one at every instant, and a file that ziac did not
//! make, or that someone has edited since, is never replaced or removed.

mod swap;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use ziac_core::output::digest::sha256;
use ziac_core::secrets;

use crate::{Refusal, cache, stored};

/// File contents by `/`-separated path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Lists the files that ziac made in a folder, with their digests.
pub const MANIFEST: &str = ".ziac-files.json";
const FORMAT: u32 = 1;

/// What a build did to the folder, the manifest aside.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Changes {
    pub added: Vec<String>,
    pub modified: Vec<String>,
    pub removed: Vec<String>,
    pub unchanged: usize,
}

#[derive(Debug)]
pub enum OutputError {
    /// Files that ziac made and that have changed since.
    Edited(Vec<String>),
    /// Files that ziac did not make, standing where the build needs to write.
    Foreign(Vec<String>),
    Secret {
        path: String,
        line: usize,
        kind: &'static str,
    },
    NewerFormat(u32),
    DamagedManifest,
    /// The folder holds too much else to be an output folder.
    Crowded,
    Io(PathBuf, io::Error),
}

/// Makes `folder` hold `files`. An unchanged build only reads.
pub fn write(folder: &Path, files: &Files) -> Result<Changes, OutputError> {
    let site = swap::Site::lock(folder)?;
    let made = Manifest::read(site.folder())?;
    let changes = plan(site.folder(), files, &made)?;
    let manifest = Manifest::of(files);
    if changes.unchanged == files.len() && made == manifest {
        return Ok(changes);
    }
    let manifest = stored::text(&manifest);
    let mut writes = vec![(MANIFEST, manifest.as_bytes())];
    let changed = |path: &String| changes.added.contains(path) || changes.modified.contains(path);
    writes
        .extend(files.iter().filter(|(path, _)| changed(path)).map(|(path, bytes)| (path.as_str(), bytes.as_slice())));
    writes.iter().try_for_each(|(path, bytes)| refuse_secrets(path, bytes))?;
    site.replace(&swap::Edit { writes, removals: &changes.removed })?;
    Ok(changes)
}

/// Makes a folder that is its owner's from then on, so it has no manifest.
pub(crate) fn create(folder: &Path, files: &[(&str, &[u8])]) -> Result<(), OutputError> {
    let site = swap::Site::lock(folder)?;
    if site.folder().exists() {
        return Err(OutputError::Io(folder.into(), io::ErrorKind::AlreadyExists.into()));
    }
    site.replace(&swap::Edit { writes: files.to_vec(), removals: &[] })
}

/// The paths of `files` that `folder` lacks or holds with other contents.
pub fn differences<'a>(folder: &Path, files: &'a Files) -> Vec<&'a str> {
    let differs = |path: &str, bytes: &[u8]| !fs::read(folder.join(path)).is_ok_and(|found| found == bytes);
    files.iter().filter(|(path, bytes)| differs(path, bytes)).map(|(path, _)| path.as_str()).collect()
}

/// The files under one of a build's folders that are neither the build's nor a tool's cache.
pub fn strays(folder: &Path, inner: &str, files: &Files) -> Result<Vec<String>, Refusal> {
    let is_cache = |part: &str| ["__pycache__", ".pytest_cache", ".ruff_cache", ".DS_Store"].contains(&part);
    let folder = folder.join(inner);
    let found = cache::files(&folder).map_err(|cause| Refusal::cannot_read(&folder, cause))?;
    let paths = found.into_iter().map(|path| format!("{inner}/{path}"));
    Ok(paths.filter(|path| !files.contains_key(path) && !path.split('/').any(is_cache)).collect())
}

impl OutputError {
    /// The one step that clears the error.
    pub fn action(&self) -> &'static str {
        match self {
            Self::Edited(_) => {
                "move the change into the spec, the bound code or the overlay, then delete the edited file and build again"
            }
            Self::Foreign(_) => "move it away, or give `--out` another folder",
            Self::Secret { .. } => "remove it from the file that this one is made from, and name it under `secrets`",
            Self::NewerFormat(_) => "upgrade ziac, or give `--out` another folder",
            Self::DamagedManifest | Self::Crowded => "give `--out` a new folder",
            Self::Io(..) => "choose a folder inside one that you can write to, on a disk with free space",
        }
    }
}

impl fmt::Display for OutputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edited(paths) => write!(f, "the output was edited by hand: `{}`", paths.join("`, `")),
            Self::Foreign(paths) => {
                write!(f, "the build would replace what ziac did not make: `{}`", paths.join("`, `"))
            }
            Self::Secret { path, line, kind } => write!(f, "line {line} of the output's `{path}` would hold {kind}"),
            Self::NewerFormat(format) => write!(f, "`{MANIFEST}` has format {format}, and this ziac reads {FORMAT}"),
            Self::DamagedManifest => write!(f, "`{MANIFEST}` is damaged, so ziac cannot tell its files from yours"),
            Self::Crowded => write!(f, "the output folder holds more than {} files", swap::MOST_ENTRIES),
            Self::Io(path, error) => write!(f, "cannot write the output at `{}`: {error}", path.display()),
        }
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

impl Manifest {
    fn of(files: &Files) -> Self {
        Self { format: FORMAT, files: files.iter().map(|(path, bytes)| (path.clone(), sha256(bytes))).collect() }
    }

    fn read(folder: &Path) -> Result<Self, OutputError> {
        let bytes = match find(folder, MANIFEST)? {
            Found::Nothing => return Ok(Self::default()),
            Found::Obstacle(path) => return Err(OutputError::Foreign(vec![path])),
            Found::File(bytes) => bytes,
        };
        let manifest: Self = serde_json::from_slice(&bytes).map_err(|_| OutputError::DamagedManifest)?;
        let leads_out = |path: &String| path.split(['/', '\\']).any(|part| matches!(part, "" | ".."));
        if manifest.format > FORMAT {
            Err(OutputError::NewerFormat(manifest.format))
        } else if manifest.files.keys().any(leads_out) {
            Err(OutputError::DamagedManifest)
        } else {
            Ok(manifest)
        }
    }
}

enum Found {
    Nothing,
    File(Vec<u8>),
    /// A link or a folder at the path, or a link or a file on the way to it.
    Obstacle(String),
}

fn find(folder: &Path, path: &str) -> Result<Found, OutputError> {
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    for prefix in ends.filter_map(|end| path.get(..end)) {
        let full = folder.join(prefix);
        let is_last = prefix.len() == path.len();
        match fs::symlink_metadata(&full) {
            Ok(entry) if is_last && entry.is_file() => return fs::read(&full).map(Found::File).map_err(at(&full)),
            Ok(entry) if !is_last && entry.is_dir() => {}
            Ok(_) => return Ok(Found::Obstacle(prefix.to_owned())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => break,
            Err(error) => return Err(at(&full)(error)),
        }
    }
    Ok(Found::Nothing)
}

fn plan(folder: &Path, files: &Files, made: &Manifest) -> Result<Changes, OutputError> {
    let mut changes = Changes::default();
    let (mut edited, mut foreign) = (Vec::new(), Vec::new());
    let dropped = made.files.keys().filter(|path| !files.contains_key(*path));
    for path in files.keys().chain(dropped) {
        let list = match (find(folder, path)?, files.get(path), made.files.get(path)) {
            (Found::Nothing | Found::Obstacle(_), None, _) => continue,
            (Found::Nothing, Some(_), _) => &mut changes.added,
            (Found::Obstacle(obstacle), Some(_), _) => {
                foreign.push(obstacle);
                continue;
            }
            (Found::File(found), Some(wanted), _) if found == *wanted => {
                changes.unchanged += 1;
                continue;
            }
            (Found::File(_), _, None) => &mut foreign,
            // Files are not synced one by one, so a power cut can empty one. It holds nothing to lose.
            (Found::File(found), _, Some(recorded)) if !found.is_empty() && sha256(&found) != *recorded => &mut edited,
            (Found::File(_), Some(_), _) => &mut changes.modified,
            (Found::File(_), None, _) => &mut changes.removed,
        };
        list.push(path.clone());
    }
    foreign.dedup();
    match (edited.is_empty(), foreign.is_empty()) {
        (true, true) => Ok(changes),
        (false, _) => Err(OutputError::Edited(edited)),
        (_, false) => Err(OutputError::Foreign(foreign)),
    }
}

fn refuse_secrets(path: &str, bytes: &[u8]) -> Result<(), OutputError> {
    let text = String::from_utf8_lossy(bytes);
    secrets::find(&text).first().map_or(Ok(()), |secret| {
        let line = text.bytes().take(secret.range.start).filter(|byte| *byte == b'\n').count() + 1;
        Err(OutputError::Secret { path: path.to_owned(), line, kind: secret.kind })
    })
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> OutputError {
    move |error| OutputError::Io(path.to_owned(), error)
}

#[cfg(test)]
mod tests;
