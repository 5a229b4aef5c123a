//! `ziac run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use ziac_eval::{Python, Worker};
use ziac_project::Refusal;

use super::job::{Job, Subject, refusal};
use crate::render::{self, Format, Outcome, progress};

/// Start the worker of an approved project here, or run one input or scenario and show its progress
///
/// First writes the worker's files and makes its environment, if they are missing or out of date; the eval suite
/// is left to `ziac build`. With neither `--input` nor `--scenario`, it serves the reviewers' inbox and the triggers
/// until it is stopped. One run exits with 1 if it fails or has an unknown outcome.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ziac run examples/ref-core --config local\n  \
        ziac run examples/ref-core --config local --scenario examples/ref-core/fixtures/heartbeat.json\n  \
        ziac run --input @case.json\n  ziac run -- --port 9000",
    group = clap::ArgGroup::new("once").args(["input", "scenario"]),
    mut_arg("live", |live| live.requires("scenario").help("Play the scenario with the real models, which costs money"))
)]
pub struct Run {
    #[command(flatten)]
    subject: Subject,
    /// Start one real run with this JSON, or with that of `@FILE`
    #[arg(long, value_name = "JSON", allow_negative_numbers = true)]
    input: Option<OsString>,
    /// The trigger that takes the input, where that is not the chat trigger or the only one
    #[arg(long, value_name = "ID", requires = "input")]
    trigger: Option<OsString>,
    /// Play this scenario on throwaway stores, with no effect outside
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Take the model's turns from this scenario. The stores and the tools are real
    #[arg(long, value_name = "FILE", conflicts_with = "scenario")]
    script: Option<PathBuf>,
    /// Options of the worker's `serve`, such as `--port`
    #[arg(last = true, value_name = "OPTION", conflicts_with = "once")]
    serve: Vec<OsString>,
}

impl Run {
    pub fn run(self) -> ExitCode {
        let mut so_far = Outcome::default();
        match self.prepare(&mut so_far) {
            Ok(worker) => render::refusal(&refusal(worker.hand_over(&self.arguments())), self.subject.format),
            Err(not_built) => Outcome::of(self.subject.format, |outcome| {
                *outcome = so_far;
                Err(not_built)
            }),
        }
    }

    fn prepare(&self, outcome: &mut Outcome) -> Result<Worker, Refusal> {
        let job = Job::new(&self.subject, false, outcome)?;
        let worker = job.worker(Python::find().map_err(refusal)?);
        let changes = job.write()?;
        if !(changes.added.is_empty() && changes.modified.is_empty() && changes.removed.is_empty()) {
            render::note("generated the worker; `ziac build` also runs its eval suite\n");
        }
        progress("setting up the worker's environment");
        worker.setup().map_err(refusal)?;
        Ok(worker)
    }

    fn arguments(&self) -> Vec<OsString> {
        let is_once = self.input.is_some() || self.scenario.is_some();
        let options = [
            ("--input=", self.input.as_deref()),
            ("--trigger=", self.trigger.as_deref()),
            ("--scenario=", self.scenario.as_ref().map(|path| path.as_os_str())),
            ("--script=", self.script.as_ref().map(|path| path.as_os_str())),
            ("--live", self.subject.live.then_some("".as_ref())),
            ("--format=", (self.subject.format == Format::Json).then_some("json".as_ref())),
        ];
        let given = options.into_iter().filter_map(|(name, value)| Some(OsString::from_iter([name.as_ref(), value?])));
        [if is_once { "run" } else { "serve" }.into()].into_iter().chain(given).chain(self.serve.clone()).collect()
    }
}
