//! The editor's URIs and the database's real paths. What is built into ziac gets a file for the editor to open.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tower_lsp_server::ls_types::Uri;
use ziac_core::{Db, Disk, File, HORIZONTAL};
use ziac_project::RealDisk;

#[derive(Default)]
pub struct Uris {
    /// Real paths, each with the path by which the editor reached it.
    aliases: BTreeMap<PathBuf, PathBuf>,
    /// Some editors compare URIs as text, so an open file keeps its spelling.
    spellings: BTreeMap<PathBuf, Uri>,
    built_in: OnceCell<Option<TempDir>>,
}

impl Uris {
    /// As `ziac check` does, this follows links in the folder's path and not in the file's name.
    pub fn file(&self, uri: &Uri) -> Option<PathBuf> {
        let path = written(uri)?;
        let copies = self.built_in.get().and_then(Option::as_ref);
        if let Some(inside) = copies.and_then(|folder| path.strip_prefix(folder).ok()) {
            return inside.starts_with(HORIZONTAL).then(|| inside.into());
        }
        Some(real(path.parent()?).join(path.file_name()?))
    }

    pub fn learn_folder(&mut self, uri: &Uri) -> Option<PathBuf> {
        let path = written(uri)?;
        self.aliases.insert(real(&path), path.clone());
        Some(real(&path))
    }

    pub fn learn_file(&mut self, uri: &Uri) -> Option<PathBuf> {
        let path = self.file(uri).filter(|path| path.is_absolute())?;
        self.aliases.insert(path.parent()?.into(), written(uri)?.parent()?.into());
        self.spellings.insert(path.clone(), uri.clone());
        Some(path)
    }

    pub fn of(&self, db: &dyn Db, file: File) -> Option<Uri> {
        let path = file.path(db);
        if file.is_built_in(db) {
            return self.copy(path, || file.text(db).into());
        }
        let through = |above: &Path| Some(self.aliases.get(above)?.join(path.strip_prefix(above).ok()?));
        let spelled = self.spellings.get(path).cloned();
        spelled.or_else(|| Uri::from_file_path(path.ancestors().find_map(through).as_deref().unwrap_or(path)))
    }

    /// A page that lasts as long as the server.
    pub fn copy(&self, name: &Path, text: impl FnOnce() -> String) -> Option<Uri> {
        let path = self.built_in.get_or_init(|| TempDir::with_prefix("ziac-").ok()).as_ref()?.path().join(name);
        if !path.exists() {
            fs::create_dir_all(path.parent()?).and_then(|()| fs::write(&path, text())).ok()?;
        }
        Uri::from_file_path(path)
    }
}

fn written(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path().filter(|_| uri.scheme().as_str().eq_ignore_ascii_case("file")).map(Into::into)
}

fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| RealDisk.resolve(Path::new(""), folder))
}
