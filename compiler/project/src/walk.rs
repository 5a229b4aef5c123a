//! Which folders a search for specs goes into. The command line and the editor both ask here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ziac_core::{COMPANY_FILE, Disk, DiskEntry, SPEC_FILE};

use crate::{RealDisk, Refusal, disk};

const IGNORE_FILE: &str = ".gitignore";

pub struct Folder {
    pub path: PathBuf,
    /// Of the folders from the search's root down to this one's parent. A root is searched whatever lies above it.
    ignores: Vec<Arc<Gitignore>>,
}

impl Folder {
    pub fn root(path: PathBuf) -> Self {
        Self { path, ignores: Vec::new() }
    }

    /// Its entries on the real disk, and the folders to search next.
    pub(crate) fn open(&self) -> Result<(Vec<DiskEntry>, Vec<Self>), Refusal> {
        let entries = disk::entries(&self.path).map_err(|cause| {
            let message = format!("cannot look in `{}`: {cause}", self.path.display());
            Refusal::failed(message, "let ziac read it, or name other paths")
        })?;
        let read = |path: &Path| String::from_utf8_lossy(&RealDisk.read(path).unwrap_or_default()).into_owned();
        let deeper = self.deeper(&entries, read);
        Ok((entries, deeper))
    }

    pub fn deeper(&self, entries: &[DiskEntry], read: impl Fn(&Path) -> String) -> Vec<Self> {
        let paths: Vec<_> =
            subfolders(entries, specs_among(entries).next().is_some()).map(|name| self.path.join(name)).collect();
        let mut ignores = self.ignores.clone();
        if !paths.is_empty() && entries.iter().any(|entry| entry.name == IGNORE_FILE) {
            let mut rules = GitignoreBuilder::new(&self.path);
            // As in git, a line that is no pattern ignores nothing.
            read(&self.path.join(IGNORE_FILE)).lines().for_each(|line| _ = rules.add_line(None, line));
            ignores.extend(rules.build().map(Arc::new));
        }
        let is_ignored = |path: &PathBuf| {
            let verdicts = ignores.iter().rev().map(|rules| rules.matched(path, true));
            verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        };
        paths.into_iter().filter(|path| !is_ignored(path)).map(|path| Self { path, ignores: ignores.clone() }).collect()
    }
}

/// The names of the specs in a folder. Two are an error, which the company's check reports.
pub fn specs_among(entries: &[DiskEntry]) -> impl Iterator<Item = &str> {
    let names = entries.iter().filter(|entry| !entry.is_folder).map(|entry| entry.name.as_str());
    names.filter(|name| matches!(*name, SPEC_FILE | COMPANY_FILE))
}

/// Leaves out what holds no source: hidden folders, build output, and other tools' caches and environments.
pub fn subfolders(entries: &[DiskEntry], is_layer: bool) -> impl Iterator<Item = &str> {
    let is_cache = !is_layer && entries.iter().any(|entry| matches!(&*entry.name, "CACHEDIR.TAG" | "pyvenv.cfg"));
    let is_skipped = move |name: &str| {
        name.starts_with('.') || matches!(name, "node_modules" | "__pycache__") || (is_layer && name == "dist")
    };
    entries
        .iter()
        .filter(move |entry| entry.is_folder && !is_cache && !is_skipped(&entry.name))
        .map(|entry| &*entry.name)
}
