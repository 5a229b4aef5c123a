//! The real file system, as the compiler asks for it.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use ziac_core::{Disk, DiskEntry, GitSource, ReadFault};
use ziac_syntax::MAX_FILE_BYTES;

pub struct RealDisk;

impl Disk for RealDisk {
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        let fault = |error: io::Error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput => ReadFault::Missing,
            _ => ReadFault::Other(error.to_string()),
        };
        let file = open(path).map_err(fault)?;
        match file.metadata().map_err(fault)? {
            found if found.is_dir() => Err(ReadFault::Missing),
            found if !found.is_file() => Err(ReadFault::Other("it is not a plain file".into())),
            found if found.len() > MAX_FILE_BYTES as u64 => Err(ReadFault::TooLarge),
            found => {
                let mut bytes = Vec::with_capacity(found.len() as usize);
                file.take(found.len()).read_to_end(&mut bytes).map_err(fault)?;
                Ok(bytes)
            }
        }
    }

    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        entries(folder).unwrap_or_default()
    }

    fn resolve(&self, base: &Path, relative: &Path) -> PathBuf {
        let mut path = base.to_owned();
        for part in relative.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(path.pop()),
                part => {
                    path.push(part);
                    if path.is_symlink() {
                        path = fs::canonicalize(&path).unwrap_or(path);
                    }
                }
            }
        }
        path
    }

    fn fetched(&self, project: &Path, source: &GitSource) -> Option<PathBuf> {
        crate::cache::fetched(self, project, source)
    }

    fn today(&self) -> String {
        jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
    }
}

/// Does not block, since opening a pipe would otherwise wait for ever.
fn open(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    options.read(true).open(path)
}

pub(crate) fn entries(folder: &Path) -> io::Result<Vec<DiskEntry>> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok(DiskEntry { name: entry.file_name().to_string_lossy().into(), is_folder: entry.file_type()?.is_dir() })
    };
    let mut entries = fs::read_dir(folder)?.map(entry).collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable();
    Ok(entries)
}
