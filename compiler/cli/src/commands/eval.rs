//! `ziac eval`

use std::path::PathBuf;
use std::process::ExitCode;

use ziac_eval::{Attempts, Charges, Python, Report};
use ziac_project::Refusal;
use ziac_syntax::quantity::Money;

use super::job::{Cap, Job, Options};
use crate::render::{self, Outcome, Step};

/// Run the type check and the eval suite of a worker that is already built
///
/// Reports `rehearsed` or `built` and exits with 0, or `not_built` and exits with 1.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac eval examples/ref-core --config local --junit results.xml\n  \
                        ziac eval --live --attempts 20 --hosting-cost '0.002 USD'")]
pub struct Eval {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    cap: Cap,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run the suite this often, and give its success rate, time and cost. One failed attempt fails it
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=1000))]
    attempts: Option<u16>,
    /// What the host's subscription costs for one attempt [default: unknown]
    #[arg(long, value_name = "MONEY", requires = "attempts", value_parser = money)]
    host_cost: Option<Money>,
    /// What machines and storage cost for one attempt [default: unknown]
    #[arg(long, value_name = "MONEY", requires = "attempts", value_parser = money)]
    hosting_cost: Option<Money>,
    /// What the tools' services charge for one attempt [default: unknown]
    #[arg(long, value_name = "MONEY", requires = "attempts", value_parser = money)]
    integration_cost: Option<Money>,
}

pub(super) fn money(text: &str) -> Result<Money, &'static str> {
    let known = Money::parse(text).filter(|money| ziac_core::codes::is_currency(&money.currency));
    known.ok_or("write an amount and its currency, such as '0.02 USD'")
}

impl Eval {
    pub fn run(self) -> ExitCode {
        Outcome::of(self.options.format, |outcome| self.eval(outcome))
    }

    fn eval(&self, outcome: &mut Outcome) -> Result<(), Refusal> {
        const NAMED: usize = 3;
        outcome.write_junit_to(self.junit.as_deref())?;
        let job = Job::asking(&self.options, false, outcome)?.capped(&self.cap);
        let differences = job.differences()?;
        outcome.plan(&Step::ALL[1..]);
        let python = Python::find()?;
        let verdict = job.verify(python, None, outcome);
        if differences.is_empty() {
            verdict?;
            self.repeat(&job, python, outcome)?;
            job.record(outcome);
            return Ok(());
        }
        // The suite's findings still help whoever made the change, but they say nothing of the approved build.
        let (named, more) = differences.split_at(differences.len().min(NAMED));
        let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        let message = format!("the output is not the approved build: it differs in `{}`{more}", named.join("`, `"));
        Err(Refusal::failed(message, "run `ziac build`"))
    }

    /// The report that stays is the first that failed, if any did.
    fn repeat(&self, job: &Job, python: Python, outcome: &mut Outcome) -> Result<(), Refusal> {
        let Some(count) = self.attempts else { return Ok(()) };
        let mut reports = Vec::from_iter(outcome.eval.take());
        for number in 2..=count {
            render::progress(&format!("attempt {number} of {count}"));
            reports.push(job.suite(python)?);
        }
        let [host, hosting, integration] =
            [&self.host_cost, &self.hosting_cost, &self.integration_cost].map(Clone::clone);
        outcome.attempts = Some(Attempts::of(&reports, &Charges { host, hosting, integration }));
        outcome.eval = reports.into_iter().min_by_key(Report::passed);
        Ok(())
    }
}
