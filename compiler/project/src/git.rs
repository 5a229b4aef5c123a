//! What ziac asks of the user's own repository. It never writes to it.

use std::path::Path;
use std::process::Command;

use crate::program;

pub fn email(folder: &Path) -> Option<String> {
    program::text(Command::new("git").current_dir(folder).args(["config", "user.email"])).ok()
}
