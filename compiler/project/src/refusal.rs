//! Why a command could not do its work.

use std::fmt::Display;
use std::path::Path;

use ziac_core::Diagnostic;
use ziac_core::report::Report;

/// A value, or the errors that stop a step.
pub type Judged<T> = Result<T, Vec<Diagnostic>>;

pub fn no_faults(found: Vec<Diagnostic>) -> Judged<()> {
    if found.is_empty() { Ok(()) } else { Err(found) }
}

#[derive(Debug)]
pub enum Refusal {
    /// The command line is wrong, or there is nothing to work on.
    WrongCall { message: String, action: String },
    /// The machine is in the way: a full disk, a missing program.
    Failed { message: String, action: String },
    /// The project has errors.
    Errors(Report),
}

impl Refusal {
    pub fn wrong_call(message: impl Into<String>, action: impl Into<String>) -> Self {
        Self::WrongCall { message: message.into(), action: action.into() }
    }

    pub fn failed(message: impl Into<String>, action: impl Into<String>) -> Self {
        Self::Failed { message: message.into(), action: action.into() }
    }

    pub fn cannot_read(path: &Path, cause: impl Display) -> Self {
        Self::failed(format!("cannot read `{}`: {cause}", path.display()), "let ziac read it")
    }

    pub fn cannot_write(path: &Path, cause: impl Display) -> Self {
        Self::failed(format!("cannot write `{}`: {cause}", path.display()), "check its permissions and the free space")
    }
}
