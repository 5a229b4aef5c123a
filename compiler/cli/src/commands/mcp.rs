//! `ziac mcp`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::render::{self, Format};

/// Serve a coding agent over the Model Context Protocol, on standard input and output
///
/// The agent's host starts this itself. No tool approves anything, or reaches outside the folder and its parent layers.
#[derive(clap::Args)]
#[command(after_help = "Example, as the command that a host starts:\n  ziac mcp")]
pub struct Mcp {
    /// The folder that holds the projects
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Mcp {
    pub fn run(self) -> ExitCode {
        render::outcome(crate::mcp::serve(&self.dir).map(|()| String::new()), Format::default())
    }
}
