//! `ziac build`

use std::process::ExitCode;

use ziac_eval::Python;
use ziac_project::Refusal;

use super::job::{Job, Subject};
use crate::render::Outcome;

/// Generate the worker of an approved project, type-check it and run its eval suite
///
/// Reports `generated`, `rehearsed` or `built` and exits with 0, or `not_built` and exits with 1.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ziac build examples/ref-core --config local\n  ziac build --no-eval --out ../worker"
)]
pub struct Build {
    #[command(flatten)]
    subject: Subject,
    /// Only write the files. Needs no Python
    #[arg(long, conflicts_with = "live")]
    no_eval: bool,
}

impl Build {
    pub fn run(self) -> ExitCode {
        Outcome::of(self.subject.format, |outcome| self.build(outcome))
    }

    fn build(&self, outcome: &mut Outcome) -> Result<(), Refusal> {
        let job = Job::new(&self.subject, true, outcome)?;
        let python = (!self.no_eval).then(Python::find).transpose().map_err(super::job::refusal)?;
        outcome.changes = Some(job.write()?);
        python.map_or(Ok(()), |python| job.verify(python, outcome))
    }
}
