//! `ziac resolve`

use std::path::PathBuf;
use std::process::ExitCode;

use ziac_core::output::resolved::resolve;
use ziac_project::{Project, Refusal};

use crate::render::{self, Format};

/// Print the resolved spec as JSON, with its hash and the layer that set each field
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ziac resolve examples/ref-core > agent.resolved.json")]
pub struct Resolve {
    /// The layer's or company's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// How errors are shown. The spec itself is always JSON
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Resolve {
    pub fn run(self) -> ExitCode {
        render::outcome(self.resolve(), self.format)
    }

    fn resolve(&self) -> Result<String, Refusal> {
        let project = Project::open_any(&self.dir)?;
        let warnings = project.check(&[])?;
        Ok(render::json(&resolve(&project.db, project.layer).ok_or(Refusal::Errors(warnings))?))
    }
}
