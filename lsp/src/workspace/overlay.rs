//! A disk on which unsaved buffers stand in for their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ziac_core::{Disk, DiskEntry, DiskWrapper, ReadFault};
use ziac_syntax::MAX_FILE_BYTES;

pub struct Overlay {
    below: Arc<dyn Disk>,
    buffers: Mutex<BTreeMap<PathBuf, String>>,
}

impl Overlay {
    pub fn new(below: Arc<dyn Disk>) -> Self {
        Self { below, buffers: Mutex::default() }
    }

    pub fn buffers(&self) -> MutexGuard<'_, BTreeMap<PathBuf, String>> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl DiskWrapper for Overlay {
    fn inner(&self) -> &dyn Disk {
        &*self.below
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        let unsaved = self.buffers().get(path).cloned();
        match unsaved {
            Some(text) if text.len() > MAX_FILE_BYTES => Err(ReadFault::TooLarge),
            Some(text) => Ok(text.into_bytes()),
            None => self.below.read(path),
        }
    }

    /// A buffer that was never saved is listed too.
    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        let mut entries = self.below.list(folder);
        for path in self.buffers().keys().filter(|path| path.parent() == Some(folder)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if let Err(index) = entries.binary_search_by(|entry| entry.name.as_str().cmp(&name)) {
                entries.insert(index, DiskEntry { name: name.into(), is_folder: false });
            }
        }
        entries
    }
}
