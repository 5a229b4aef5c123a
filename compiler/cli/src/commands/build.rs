//! `ziac build`

use std::path::PathBuf;
use std::process::ExitCode;

use ziac_eval::Python;
use ziac_project::Refusal;
use ziac_project::records::evidence::Progress;

use super::job::{Cap, Job, Options};
use crate::render::{Outcome, Step};

/// Generate the worker of an approved project, type-check it and run its eval suite
///
/// Reports `generated`, `rehearsed` or `built` and exits with 0, or `not_built` and exits with 1.
/// For a company, it does so for each role's worker.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ziac build examples/ref-core --config local\n  ziac build --no-eval --out ../worker"
)]
pub struct Build {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    cap: Cap,
    /// Only write the files. Needs no Python
    #[arg(long, conflicts_with_all = ["live", "junit"])]
    no_eval: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Build {
    pub fn run(self) -> ExitCode {
        Outcome::of(self.options.format, |outcome| self.build(outcome))
    }

    fn build(&self, outcome: &mut Outcome) -> Result<(), Refusal> {
        outcome.write_junit_to(self.junit.as_deref())?;
        let prepare = if self.no_eval { Job::new } else { Job::asking };
        let job = prepare(&self.options, true, outcome)?.capped(&self.cap);
        let python = (!self.no_eval).then(Python::find).transpose()?;
        outcome.plan(if self.no_eval { &Step::ALL[..1] } else { &Step::ALL });
        outcome.changes = Some(outcome.step(Step::Files, || job.write())?);
        let Some(python) = python else { return Ok(()) };
        let mut progress = Progress::resume(&job.project, job.spec.config(), &job.output.files);
        job.verify(python, Some(&mut progress), outcome)?;
        job.record(outcome);
        progress.finish();
        Ok(())
    }
}
