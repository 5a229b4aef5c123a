//! The disk with one folder as it was: at a git revision, or as another copy has it. Edits to it stay in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ziac_core::{Disk, DiskEntry, GitSource, ReadFault};

use crate::git::Tree;
use crate::{RealDisk, disk};

pub struct Past {
    folder: PathBuf,
    source: Source,
    edits: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

#[derive(Clone)]
pub enum Source {
    Revision(Arc<Tree>),
    Copy(PathBuf),
}

impl Source {
    /// The source of one of its folders.
    pub fn within(self, name: &str) -> Self {
        match self {
            Self::Copy(folder) => Self::Copy(folder.join(name)),
            revision => revision,
        }
    }
}

impl Past {
    pub fn new(folder: &Path, source: Source) -> Self {
        Self { folder: folder.into(), source, edits: Mutex::default() }
    }

    pub fn write(&self, path: &Path, content: Vec<u8>) {
        self.edits.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into(), content);
    }

    /// Where a path is now read from, unless that is git.
    fn moved(&self, path: &Path) -> Result<PathBuf, &Tree> {
        match (path.strip_prefix(&self.folder), &self.source) {
            (Ok(_), Source::Revision(tree)) => Err(tree),
            (Ok(inside), Source::Copy(copy)) => Ok(copy.join(inside)),
            (Err(_), _) => Ok(path.into()),
        }
    }
}

impl Disk for Past {
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        if let Some(edited) = self.edits.lock().unwrap_or_else(PoisonError::into_inner).get(path) {
            return Ok(edited.clone());
        }
        self.moved(path).map_or_else(|tree| tree.read(path), |path| RealDisk.read(&path))
    }

    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        let in_git = |tree: &Tree| {
            let entry = |inside: &Path| {
                let mut parts = inside.iter();
                Some(DiskEntry { name: parts.next()?.to_str()?.into(), is_folder: parts.next().is_some() })
            };
            Vec::from_iter(tree.under(folder).filter_map(entry).collect::<BTreeSet<_>>())
        };
        self.moved(folder).map_or_else(in_git, |folder| disk::entries(&folder).unwrap_or_default())
    }

    fn resolve(&self, base: &Path, relative: &Path) -> PathBuf {
        RealDisk.resolve(base, relative)
    }

    fn fetched(&self, layer: &Path, source: &GitSource) -> Option<PathBuf> {
        crate::cache::fetched(self, layer, source)
    }

    fn today(&self) -> String {
        RealDisk.today()
    }
}
