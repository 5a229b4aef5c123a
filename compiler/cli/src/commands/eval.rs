//! `ziac eval`

use std::process::ExitCode;

use ziac_eval::Python;
use ziac_project::Refusal;

use super::job::{Job, Subject};
use crate::render::Outcome;

/// Run the type check and the eval suite of a worker that is already built
///
/// Reports `rehearsed` or `built` and exits with 0, or `not_built` and exits with 1.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ziac eval examples/ref-core --config local --format json")]
pub struct Eval {
    #[command(flatten)]
    subject: Subject,
}

impl Eval {
    pub fn run(self) -> ExitCode {
        Outcome::of(self.subject.format, |outcome| self.eval(outcome))
    }

    fn eval(&self, outcome: &mut Outcome) -> Result<(), Refusal> {
        const NAMED: usize = 3;
        let job = Job::new(&self.subject, false, outcome)?;
        let differences = job.differences()?;
        let verdict = job.verify(Python::find().map_err(super::job::refusal)?, outcome);
        if differences.is_empty() {
            return verdict;
        }
        // The suite's findings still help whoever made the change, but they say nothing of the approved build.
        let (named, more) = differences.split_at(differences.len().min(NAMED));
        let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        let message = format!("the output is not the approved build: it differs in `{}`{more}", named.join("`, `"));
        Err(Refusal::failed(message, "run `ziac build`"))
    }
}
