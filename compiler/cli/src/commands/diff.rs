//! `ziac diff`

use std::path::PathBuf;
use std::process::ExitCode;

use ziac_project::{Project, Refusal, diff};

use crate::render::{self, Format};

/// Show what has changed since the approved version, which way, and what that touches
///
/// Sorts each change into loosened, tightened, added or reworded, and lists the code, criteria, deployments and
/// approvals that it reaches. What cannot be shown to be as strict counts as loosened.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac diff examples/ref-core\n  ziac diff --against origin/main --format markdown")]
pub struct Diff {
    /// The layer's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A git revision to compare with, in place of the approved version
    #[arg(long, alias = "rev", value_name = "REVISION")]
    against: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Layout,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Layout {
    #[default]
    Human,
    Json,
    /// A comment for a pull request
    Markdown,
}

impl Diff {
    pub fn run(self) -> ExitCode {
        render::outcome(self.compare(), if self.format == Layout::Json { Format::Json } else { Format::Human })
    }

    fn compare(&self) -> Result<String, Refusal> {
        let project = Project::open(&self.dir)?;
        let diff = match &self.against {
            Some(revision) => diff::Diff::since_revision(&project, revision),
            None => diff::Diff::since_approval(&project),
        }?;
        Ok(match self.format {
            Layout::Json => render::json(&render::masked(serde_json::json!(diff))),
            layout => render::diff::text(&diff, layout == Layout::Markdown),
        })
    }
}
