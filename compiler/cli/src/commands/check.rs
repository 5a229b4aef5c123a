//! `ziac check`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::render::{self, ReportFormat};

/// Run every gate on each layer under the paths, with its build configurations
///
/// Uses no network and runs no code. Exits with 0 for no errors, 1 for errors, and 2 for a wrong call.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac check examples\n  ziac check examples/ref-core --fix --format json")]
pub struct Check {
    /// Folders to search, or single specs
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    /// Apply the safe fixes, then report what is left
    #[arg(long)]
    fix: bool,
    /// Also refuse what `build` would: a stale `af.lock`, or a missing approval
    #[arg(long)]
    locked: bool,
}

impl Check {
    pub fn run(self) -> ExitCode {
        let locked = self.locked.then_some(ziac_codegen::RUNTIME_REQUIREMENTS);
        let unfixed = || ziac_project::check(&self.paths, locked).map(|(report, layers)| (report, layers, 0));
        let (report, layers, fixed) =
            match if self.fix { ziac_project::fix::fix(&self.paths, locked) } else { unfixed() } {
                Ok(outcome) => outcome,
                Err(refusal) => return render::refusal(&refusal, self.format),
            };
        let mut text = render::report(&report, self.format, render::Stream::Out);
        if self.format == ReportFormat::Human {
            text += &render::summary(&report, layers, fixed);
        }
        render::finish(&text, u8::from(report.has_errors()))
    }
}
