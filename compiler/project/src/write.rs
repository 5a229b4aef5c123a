//! Writes a file or a new folder, whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use ziac_core::{Db, File};
use ziac_syntax::encoding::{decode, encode};

use crate::output::{self, OutputError};
use crate::{Refusal, cache};

/// Makes the folders on the way. A link keeps pointing at the file, and a read-only file is refused.
pub fn file(path: &Path, content: &[u8]) -> Result<(), Refusal> {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if real.metadata().is_ok_and(|found| found.permissions().readonly()) {
            return Err(io::Error::other("it is read-only"));
        }
        let mut file = AtomicWriteFile::open(real)?;
        file.write_all(content)?;
        file.commit()
    };
    write().map_err(|cause| Refusal::cannot_write(path, cause))
}

/// A new folder appears with all of its files at once. One that exists gets them in their order.
pub fn files(folder: &Path, files: &[(&str, &[u8])]) -> Result<(), Refusal> {
    if files.is_empty() || folder.symlink_metadata().is_ok() {
        return files.iter().try_for_each(|(name, content)| file(&folder.join(name), content));
    }
    output::create(folder, files).map_err(|error| match error {
        OutputError::Io(_, cause) => Refusal::cannot_write(folder, cause),
        other => Refusal::cannot_write(folder, other),
    })
}

/// Gives a file that was read a new text, in the encoding that it had.
pub fn rewrite(db: &dyn Db, file: File, text: &str) -> Result<(), Refusal> {
    let (path, now) = (file.path(db), std::fs::read(file.path(db)).ok().and_then(|bytes| decode(&bytes).ok()));
    match now {
        _ if cache::package_of(path).is_some() => Err(Refusal::cannot_write(path, "it belongs to a fetched package")),
        Some((current, encoding)) if current == file.text(db) => self::file(path, &encode(text, encoding)),
        // An edit made meanwhile is someone's newer work.
        _ => {
            Err(Refusal::failed(format!("`{}` changed while ziac was at work", file.name(db)), "run the command again"))
        }
    }
}
