//! Runs the user's own programs: git, uv and ssh-keygen.

use std::process::{Command, Output};

/// Gives the standard output, or else the cause in the program's own last words.
pub(crate) fn run(command: &mut Command) -> Result<Vec<u8>, String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|cause| format!("`{name}` cannot be started: {cause}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(last_words(&output).unwrap_or_else(|| format!("`{name}` ended with {}", output.status)))
}

/// The end of what a program wrote to its standard error, if it wrote anything.
pub fn last_words(output: &Output) -> Option<String> {
    const LAST_LINES: usize = 12;
    let said = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = said.trim().lines().collect();
    (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"))
}

pub(crate) fn text(command: &mut Command) -> Result<String, String> {
    run(command).map(|output| String::from_utf8_lossy(&output).trim().into())
}

/// A folder that is removed when it is dropped. It is in the cache, so that its files can be moved there.
pub fn scratch() -> Result<tempfile::TempDir, crate::Refusal> {
    let folder = crate::cache::folder(".scratch")?;
    tempfile::tempdir_in(&folder).map_err(|cause| crate::Refusal::cannot_write(&folder, cause))
}
