//! A disk that is held in memory, for examples and tests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Disk, DiskEntry, GitSource, ReadFault};

/// Has no links and no fetched packages, and its date is fixed.
#[derive(Default)]
pub struct MemoryDisk(Mutex<BTreeMap<PathBuf, Vec<u8>>>);

impl MemoryDisk {
    pub fn write(&self, path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) {
        self.files().insert(path.into(), content.into());
    }

    pub fn remove(&self, path: &Path) {
        self.files().remove(path);
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Disk for MemoryDisk {
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        let bytes = self.files().get(path).cloned().ok_or(ReadFault::Missing)?;
        if bytes.len() > ziac_syntax::MAX_FILE_BYTES { Err(ReadFault::TooLarge) } else { Ok(bytes) }
    }

    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        let entry = |path: &PathBuf| {
            let mut parts = path.strip_prefix(folder).ok()?.iter();
            Some(DiskEntry { name: parts.next()?.to_str()?.into(), is_folder: parts.next().is_some() })
        };
        self.files().keys().filter_map(entry).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn resolve(&self, base: &Path, relative: &Path) -> PathBuf {
        let mut path = base.to_owned();
        for part in relative.components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                part => path.push(part),
            }
        }
        path
    }

    fn fetched(&self, _: &Path, _: &GitSource) -> Option<PathBuf> {
        None
    }

    fn today(&self) -> String {
        "2027-01-01".into()
    }
}
