//! Works out every file of a new layer before any is written.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ziac_core::{CheckedSpec, Database, Db, Disk, DiskEntry, MemoryDisk, ReadFault, SPEC_FILE};
use ziac_project::{Project, RealDisk, Refusal, real_path};
use ziac_tools::starter::{self, CONFIG, Starter};

/// The starter's files, with the configuration and the stubs that its resolved spec calls for.
/// `inner` is what stands before the names of the project's files.
pub fn files(starter: &Starter<'_>, folder: &Path, inner: &str) -> Result<BTreeMap<String, String>, Refusal> {
    let mut files: BTreeMap<String, String> = starter.files().into_iter().collect();
    let config = starter::config(&open(&files, folder, inner)?.spec()?);
    files.insert(format!("{inner}{CONFIG}"), config);
    let project = open(&files, folder, inner)?;
    if let Ok(checked) = CheckedSpec::new(&project.db, project.db.file(&project.folder().join(CONFIG)), "") {
        for stubs in ziac_codegen::unwritten_bindings(&checked) {
            if let Some(source) = files.get_mut(&format!("{inner}{}", stubs.path))
                && let Some(stubbed) = stubs.added_to(source.as_str())
            {
                *source = stubbed;
            }
        }
    }
    Ok(files)
}

fn open(files: &BTreeMap<String, String>, folder: &Path, inner: &str) -> Result<Project, Refusal> {
    let planned = MemoryDisk::default();
    files.iter().for_each(|(name, text)| planned.write(folder.join(name), text.as_str()));
    let db = Database::new(Arc::new(AsPlanned(planned)));
    let layer = db.file(&folder.join(format!("{inner}{SPEC_FILE}")));
    Ok(Project { db, layer, working_folder: real_path(Path::new("."))? })
}

/// The real disk, as it will be once these files are on it.
struct AsPlanned(MemoryDisk);

impl ziac_core::DiskWrapper for AsPlanned {
    fn inner(&self) -> &dyn Disk {
        &RealDisk
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        Disk::read(&self.0, path).or_else(|_| Disk::read(&RealDisk, path))
    }

    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        let mut entries = [Disk::list(&self.0, folder), Disk::list(&RealDisk, folder)].concat();
        entries.sort_unstable();
        entries.dedup();
        entries
    }
}
