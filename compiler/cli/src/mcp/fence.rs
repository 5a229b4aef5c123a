//! Keeps the tools to the server's folder, and to the layers that its projects extend.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ziac_core::chain::chain;
use ziac_core::report::shown_path;
use ziac_core::{Database, Db, Disk, DiskWrapper, File, ReadFault, company};
use ziac_project::{RealDisk, Refusal, records};

/// The search for links stops here, and the call is refused.
const MOST_ENTRIES: usize = 200_000;

#[derive(Clone)]
pub struct Fence {
    /// Has no link in it.
    pub root: PathBuf,
}

impl Fence {
    /// Where a path leads once links and `..` are followed, if that is in the folder.
    pub fn inside(&self, path: &str) -> Result<PathBuf, Refusal> {
        let real = self.real(Path::new(path));
        real.filter(|real| real.starts_with(&self.root))
            .ok_or_else(|| self.outside(&format!("`{}`", path.escape_debug())))
    }

    /// As [`Self::inside`], but a parent of one of the folder's layers may be read too.
    pub fn readable(&self, path: &str) -> Result<PathBuf, Refusal> {
        self.inside(path).or_else(|refusal| {
            let (db, own) =
                (self.database(), ziac_project::specs(std::slice::from_ref(&self.root)).unwrap_or_default());
            let is_parent = |real: &PathBuf| {
                let mut layers = own.iter().flat_map(|(folder, _)| chains(&db, folder));
                layers.any(|layer| layer.folder(&db) == real || layer.path(&db) == real)
            };
            self.real(Path::new(path)).filter(is_parent).ok_or(refusal)
        })
    }

    /// Refuses a layer through whose links a command would read or write elsewhere.
    pub fn sealed(&self, layer: PathBuf) -> Result<String, Refusal> {
        let folder = if layer.is_file() { layer.parent().unwrap_or(&layer) } else { &layer };
        let db = self.database();
        let parents: Vec<&Path> = chains(&db, folder).map(|layer| layer.folder(&db)).collect();
        for own in BTreeSet::from_iter(parents.into_iter().chain([folder])) {
            if let Some(link) = self.escaping_link(own)? {
                return Err(self.outside(&format!("the link `{}`", shown_path(&link, &self.root))));
            }
        }
        Ok(Some(shown_path(&layer, &self.root)).filter(|shown| !shown.is_empty()).unwrap_or(".".into()))
    }

    pub fn database(&self) -> Database {
        Database::new(Arc::new(self.clone()))
    }

    /// Nothing where a link on the way leads nowhere, as a write would then make its target.
    fn real(&self, path: &Path) -> Option<PathBuf> {
        Some(RealDisk.resolve(&self.root, path)).filter(|real| !real.ancestors().any(Path::is_symlink))
    }

    fn leads_out(&self, link: &Path, layer: &Path) -> bool {
        !self.real(link).is_some_and(|real| real.starts_with(&self.root) || real.starts_with(layer))
    }

    /// Looks where commands do: in the sources, the records and the output, and behind each link that stays inside.
    fn escaping_link(&self, layer: &Path) -> Result<Option<PathBuf>, Refusal> {
        let is_own = |name: &str| name == records::FOLDER || name == "dist";
        // With each folder, whether ziac writes in it. No marker then makes it another tool's.
        let (mut pending, mut seen, mut count) = (vec![(layer.to_owned(), false)], BTreeSet::new(), 0);
        while let Some((folder, is_written)) = pending.pop() {
            let entries = RealDisk.list(&folder);
            let is_foreign = entries.iter().any(|entry| matches!(&*entry.name, "pyvenv.cfg" | "CACHEDIR.TAG"));
            if (is_foreign && !is_written && folder != layer) || !seen.insert((folder.clone(), is_written)) {
                continue;
            }
            count += entries.len();
            if count > MOST_ENTRIES {
                let message = format!("`{}` holds more than {MOST_ENTRIES} files", layer.display());
                return Err(Refusal::wrong_call(message, "give the project a folder of its own"));
            }
            let is_used = |name: &str| is_written || is_own(name) || !(name.starts_with('.') || name == "node_modules");
            for entry in entries.iter().filter(|entry| is_used(&entry.name)) {
                let (path, is_written) = (folder.join(&entry.name), is_written || is_own(&entry.name));
                if entry.is_folder {
                    pending.push((path, is_written));
                } else if path.is_symlink() {
                    if self.leads_out(&path, layer) {
                        return Ok(Some(path));
                    }
                    pending.extend(self.real(&path).map(|real| (real, is_written)));
                }
            }
        }
        Ok(None)
    }

    fn outside(&self, what: &str) -> Refusal {
        Refusal::wrong_call(
            format!("{what} leads outside the project and its parents"),
            format!("name a folder in `{}` that holds no link out of it", self.root.display()),
        )
    }
}

/// The spec of a layer or of a company, or both.
pub fn specs_in<'db>(db: &'db Database, folder: &'db Path) -> impl Iterator<Item = File> {
    ziac_project::specs_among(db.list(folder)).map(|name| db.file(&folder.join(name)))
}

/// The layers on the disk that a folder's spec is made of, its workers' too.
fn chains<'db>(db: &'db Database, folder: &'db Path) -> impl Iterator<Item = File> {
    let specs = specs_in(db, folder).flat_map(|spec| company::workers(db, spec).into_iter().chain([spec]));
    specs.flat_map(|spec| chain(db, spec).layers.iter().copied()).filter(|layer| !layer.is_built_in(db))
}

/// The compiler keeps artifacts to their layer. This does the same for a spec or a configuration that is a link.
impl DiskWrapper for Fence {
    fn inner(&self) -> &dyn Disk {
        &RealDisk
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        if path.is_symlink() && self.leads_out(path, path.parent().unwrap_or(path)) {
            return Err(ReadFault::Other("it is a link that leads outside the project".into()));
        }
        RealDisk.read(path)
    }
}
