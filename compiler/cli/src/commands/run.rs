//! `ziac run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use ziac_eval::{Python, Worker};
use ziac_project::Refusal;

use super::job::{Job, Options};
use crate::render::{self, Format, Outcome, progress};

/// Start the worker of an approved project here, or run one input or scenario and show its progress
///
/// First writes the worker's files and makes its environment, if they are missing or out of date; the eval suite
/// is left to `ziac build`. With neither `--input` nor `--scenario`, it serves the reviewers' inbox and the triggers
/// until it is stopped. One run exits with 1 if it fails or has an unknown outcome.
///
/// A company is started in the same way, or runs the command that follows `--`.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ziac run examples/ref-core --config local\n  \
        ziac run examples/ref-core --config local --scenario examples/ref-core/fixtures/heartbeat.json\n  \
        ziac run --input @case.json\n  ziac run -- --port 9000\n  ziac run examples/company",
    group = clap::ArgGroup::new("once").args(["input", "scenario"]),
    mut_arg("live", |live| live.requires("scenario").help("Play the scenario with the real models, which costs money"))
)]
pub struct Run {
    #[command(flatten)]
    options: Options,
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
        match self.start(&mut so_far) {
            Ok(not_started) => render::refusal(&not_started, self.options.format),
            Err(not_built) => Outcome::of(self.options.format, |outcome| {
                *outcome = so_far;
                Err(not_built)
            }),
        }
    }

    /// Returns only where the worker is not built, or else with why it could not be started.
    fn start(&self, outcome: &mut Outcome) -> Result<Refusal, Refusal> {
        // A halt must not wait for an approval.
        if let Some(built) =
            self.serve.first().filter(|word| *word == "pause").and_then(|_| self.options.built_company())
        {
            let head_office = Worker::new(Python::find()?, &built);
            return Ok(head_office.hand_over(&self.company_arguments()?, &[]));
        }
        let job = Job::new(&self.options, false, outcome)?;
        let (arguments, variables) = match job.project.is_company() {
            true => (self.company_arguments()?, vec![("PATH", path_with_ziac()?)]),
            false => (self.arguments(), Vec::new()),
        };
        let python = Python::find()?;
        let changes = job.write()?;
        if !(changes.added.is_empty() && changes.modified.is_empty() && changes.removed.is_empty()) {
            render::note("generated the worker; `ziac build` also runs its eval suite\n");
        }
        progress("setting up the worker's environment");
        job.set_up(python)?;
        Ok(job.worker(python).hand_over(&arguments, &variables))
    }

    fn company_arguments(&self) -> Result<Vec<OsString>, Refusal> {
        if self.input.is_some() || self.scenario.is_some() || self.script.is_some() {
            let message = "`--input`, `--scenario` and `--script` are for one worker, and this is a company";
            return Err(Refusal::wrong_call(message, "leave it out, or name the folder of a role's worker"));
        }
        if self.serve.first().is_none_or(|word| word.as_encoded_bytes().starts_with(b"-")) {
            return Ok(self.arguments());
        }
        let format = (self.options.format == Format::Json).then(|| "--format=json".into());
        Ok(self.serve.iter().cloned().chain(format).collect())
    }

    fn arguments(&self) -> Vec<OsString> {
        let is_once = self.input.is_some() || self.scenario.is_some();
        let options = [
            ("--input=", self.input.as_deref()),
            ("--trigger=", self.trigger.as_deref()),
            ("--scenario=", self.scenario.as_ref().map(|path| path.as_os_str())),
            ("--script=", self.script.as_ref().map(|path| path.as_os_str())),
            ("--live", self.options.live.then_some("".as_ref())),
            ("--format=", (self.options.format == Format::Json).then_some("json".as_ref())),
        ];
        let given = options.into_iter().filter_map(|(name, value)| Some(OsString::from_iter([name.as_ref(), value?])));
        [if is_once { "run" } else { "serve" }.into()].into_iter().chain(given).chain(self.serve.clone()).collect()
    }
}

/// A change class's checks may call ziac, and must reach this one.
fn path_with_ziac() -> Result<OsString, Refusal> {
    let failed = |cause: String| {
        Refusal::failed(format!("cannot put ziac's folder on `PATH`: {cause}"), "run ziac from another folder")
    };
    let own = std::env::current_exe().map_err(|cause| failed(cause.to_string()))?.with_file_name("");
    let others = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths([own].into_iter().chain(std::env::split_paths(&others))).map_err(|it| failed(it.to_string()))
}
