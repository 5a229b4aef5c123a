//! The real disk, watched wherever it has been read. Editors watch only their workspace, and some watch nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use notify::event::ModifyKind;
use notify::{ErrorKind, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use ziac_core::{Disk, DiskEntry, DiskWrapper, ReadFault};
use ziac_project::RealDisk;

pub struct WatchedDisk {
    watcher: Mutex<notify::Result<RecommendedWatcher>>,
    folders: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Why some folder is not watched.
    pub trouble: std::sync::OnceLock<String>,
}

impl WatchedDisk {
    /// `changed` is called on another thread.
    pub fn new(changed: impl Fn(Vec<PathBuf>) + Send + 'static) -> Self {
        let folders = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let watched = Arc::clone(&folders);
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| match event {
            Ok(Event { kind: EventKind::Access(_), .. }) => {}
            Ok(event) if !event.need_rescan() => {
                // A watch ends with its folder, so one that comes back is watched anew.
                if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                    lock(&watched).retain(|folder| !event.paths.iter().any(|gone| folder.starts_with(gone)));
                }
                changed(event.paths);
            }
            _ => changed(std::mem::take(&mut *lock(&watched)).into_iter().collect()),
        });
        Self { watcher: Mutex::new(watcher), folders, trouble: std::sync::OnceLock::new() }
    }

    /// Comes before the read, so that no change falls between the two. A missing folder is awaited from above.
    fn watch(&self, folder: &Path) {
        let Some(folder) = folder.ancestors().find(|it| lock(&self.folders).contains(*it) || it.is_dir()) else {
            return;
        };
        if !lock(&self.folders).insert(folder.into()) {
            return;
        }
        let trouble = match &mut *lock(&self.watcher) {
            Ok(watcher) => match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => error.to_string(),
                _ => return,
            },
            Err(error) => error.to_string(),
        };
        self.trouble.get_or_init(|| trouble);
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl DiskWrapper for WatchedDisk {
    fn inner(&self) -> &dyn Disk {
        &RealDisk
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        self.watch(path.parent().unwrap_or(path));
        RealDisk.read(path)
    }

    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        self.watch(folder);
        RealDisk.list(folder)
    }
}
