//! Changes many files of a folder in one visible step, by exchanging the folder with a mirror.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::{OutputError, at};

/// A folder with more in it is somebody's home or source tree, which must not be exchanged.
pub const MOST_ENTRIES: usize = 20_000;

pub struct Edit<'a> {
    pub writes: Vec<(&'a str, &'a [u8])>,
    pub removals: &'a [String],
}

/// An output folder that no other build touches while this lives.
pub struct Site {
    folder: PathBuf,
    mirror: PathBuf,
    /// Where the folder waits for an instant on a file system that cannot exchange two names.
    parked: PathBuf,
    _lock: File,
}

impl Site {
    /// Waits for other builds, and clears what a killed one left.
    pub fn lock(folder: &Path) -> Result<Self, OutputError> {
        let folder = folder.canonicalize().or_else(|_| std::path::absolute(folder)).map_err(at(folder))?;
        let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else {
            return Err(OutputError::Crowded);
        };
        fs::create_dir_all(parent).map_err(at(parent))?;
        let lock = lock_file(parent).and_then(|file| file.lock().map(|()| file)).map_err(at(parent))?;
        let beside = |suffix: &str| parent.join(format!(".{}.ziac-{suffix}", name.display()));
        let site = Self { mirror: beside("mirror"), parked: beside("parked"), folder, _lock: lock };
        if site.parked.exists() && !site.folder.exists() {
            fs::rename(&site.parked, &site.folder).map_err(at(&site.folder))?;
        }
        site.clear()?;
        Ok(site)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn replace(&self, edit: &Edit) -> Result<(), OutputError> {
        let outcome = self.replace_through_mirror(edit);
        outcome.and(self.clear())
    }

    fn replace_through_mirror(&self, edit: &Edit) -> Result<(), OutputError> {
        if !self.folder.exists() {
            edit.apply(&self.mirror)?;
            return fs::rename(&self.mirror, &self.folder).map_err(at(&self.folder));
        }
        link_tree(&self.folder, &self.mirror, &mut 0)?;
        edit.apply(&self.mirror)?;
        self.exchange().map_err(at(&self.folder))?;
        // The original comes back once it is up to date, or a shell inside it would lose its folder.
        edit.apply(&self.mirror)?;
        self.exchange().map_err(at(&self.folder))
    }

    fn exchange(&self) -> io::Result<()> {
        #[cfg(unix)]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            use rustix::io::Errno;

            match renameat_with(CWD, &self.folder, CWD, &self.mirror, RenameFlags::EXCHANGE) {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
                outcome => return Ok(outcome?),
            }
        }
        fs::rename(&self.folder, &self.parked)?;
        fs::rename(&self.mirror, &self.folder)?;
        fs::rename(&self.parked, &self.mirror)
    }

    fn clear(&self) -> Result<(), OutputError> {
        absent_is_fine(fs::remove_dir_all(&self.mirror)).map_err(at(&self.mirror))?;
        if self.folder.exists() {
            absent_is_fine(fs::remove_dir_all(&self.parked)).map_err(at(&self.parked))?;
        }
        Ok(())
    }
}

impl Edit<'_> {
    fn apply(&self, root: &Path) -> Result<(), OutputError> {
        for path in self.removals {
            let file = root.join(path);
            fs::remove_file(&file).map_err(at(&file))?;
            for folder in file.ancestors().skip(1).take_while(|folder| *folder != root) {
                if fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
        for (path, bytes) in &self.writes {
            let file = root.join(path);
            fs::create_dir_all(file.parent().unwrap_or(root))
                // The other tree shares this file, so it is replaced and never written through.
                .and_then(|()| absent_is_fine(fs::remove_file(&file)))
                .and_then(|()| fs::write(&file, bytes))
                .map_err(at(&file))?;
        }
        Ok(())
    }
}

/// Windows cannot lock a folder.
fn lock_file(folder: &Path) -> io::Result<File> {
    if cfg!(windows) { File::create(folder.join(".ziac-lock")) } else { File::open(folder) }
}

fn link_tree(from: &Path, to: &Path, entries: &mut usize) -> Result<(), OutputError> {
    fs::create_dir(to).map_err(at(to))?;
    for entry in fs::read_dir(from).map_err(at(from))? {
        let entry = entry.map_err(at(from))?;
        *entries += 1;
        if *entries > MOST_ENTRIES {
            return Err(OutputError::Crowded);
        }
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type().map_err(at(&source))?.is_dir() {
            link_tree(&source, &copy, entries)?;
        } else {
            fs::hard_link(&source, &copy).map_err(at(&source))?;
        }
    }
    fs::metadata(from).and_then(|folder| fs::set_permissions(to, folder.permissions())).map_err(at(to))
}

fn absent_is_fine(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
