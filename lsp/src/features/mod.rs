//! What the editor asks, answered from the database in byte offsets. Knows nothing of the protocol.

pub mod views;

use ziac_core::{Db, File, SPEC_FILE, config};

/// Whether the file is a spec or a build configuration. Every other file is left alone.
pub fn is_source(name: &str) -> bool {
    name == SPEC_FILE || name.ends_with(config::SUFFIX)
}

/// A spec itself, or the spec beside a configuration.
pub fn layer_of(db: &dyn Db, file: File) -> File {
    db.file(&file.folder(db).join(SPEC_FILE))
}
