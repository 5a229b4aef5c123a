//! The report of `build` and `eval`: how far the work got, and its one status.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::{Value, json};
use ziac_core::report::Report;
use ziac_core::{CheckedSpec, secrets};
use ziac_project::output::Changes;
use ziac_project::{Refusal, records, write};

use super::{Format, ReportFormat, Stream};

#[derive(Default)]
pub struct Outcome {
    /// The warnings, until a refusal brings errors.
    pub report: Report,
    pub built: Option<Built>,
    pub changes: Option<Changes>,
    pub eval: Option<ziac_eval::Report>,
    pub attempts: Option<ziac_eval::Attempts>,
    /// Where to write the JUnit report.
    junit: Option<PathBuf>,
    /// Each `pending`, `done`, `resumed` or `failed`.
    steps: Vec<(Step, &'static str)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Files,
    Environment,
    Types,
    Suite,
}

impl Step {
    pub const ALL: [Self; 4] = [Self::Files, Self::Environment, Self::Types, Self::Suite];

    pub fn name(self) -> &'static str {
        ["files", "environment", "types", "suite"][self as usize]
    }

    fn task(self) -> &'static str {
        ["write the files", "set up the environment", "check types", "run the suite"][self as usize]
    }
}

#[derive(Serialize)]
pub struct Built {
    name: String,
    config: String,
    spec_hash: String,
    build_hash: String,
    out: String,
}

impl Built {
    pub fn new(spec: &CheckedSpec, out: String) -> Self {
        let [name, config, spec_hash, build_hash] =
            [spec.name(), spec.config(), spec.spec_hash(), spec.build_hash()].map(str::to_owned);
        Self { name, config, spec_hash, build_hash, out: if out.is_empty() { ".".into() } else { out } }
    }
}

impl Outcome {
    /// Does the work, prints what became of it, and gives the exit status.
    pub fn of(format: Format, work: impl FnOnce(&mut Self) -> Result<(), Refusal>) -> ExitCode {
        let mut outcome = Self::default();
        let mut failure = None;
        match work(&mut outcome) {
            Ok(()) => {}
            Err(Refusal::Errors(errors)) => outcome.report = Report::join([outcome.report, errors]),
            Err(Refusal::Failed { message, action }) => failure = Some((message, action)),
            Err(wrong_call) => return super::refusal(&wrong_call, format),
        }
        if let Some(path) = &outcome.junit
            && let Err(Refusal::Failed { message, action }) =
                write::file(path, super::junit::document(&outcome, failure.as_ref()).as_bytes())
        {
            failure.get_or_insert((message, action));
        }
        let status = match &outcome.eval {
            _ if failure.is_some() || outcome.report.has_errors() => "not_built",
            None => "generated",
            Some(eval) if !eval.passed() => "not_built",
            Some(eval) if eval.live => "built",
            Some(_) => "rehearsed",
        };
        if format == Format::Human {
            super::note(&super::report(&outcome.report, ReportFormat::Human, Stream::Error));
        }
        let error = failure.map(|(message, action)| super::tell_failure(&message, &action));
        // A failing criterion shows what the bound code returned, which could be a secret.
        let text = match format {
            Format::Human => secrets::mask(&outcome.human(status)).into_owned(),
            Format::Json => super::json(&super::masked(outcome.machine(status, error))),
        };
        super::finish(&text, u8::from(status == "not_built"))
    }

    pub fn write_junit_to(&mut self, path: Option<&Path>) -> Result<(), Refusal> {
        path.map(records::keep_out).transpose()?;
        self.junit = path.map(Into::into);
        Ok(())
    }

    pub fn plan(&mut self, steps: &[Step]) {
        self.steps = steps.iter().map(|step| (*step, "pending")).collect();
        if steps.len() > 1 {
            super::progress(&format!("plan: {}", Vec::from_iter(steps.iter().map(|step| step.task())).join(", ")));
        }
    }

    pub fn step<T>(&mut self, step: Step, work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
        let count = self.steps.len();
        let place =
            self.steps.iter().position(|(own, _)| *own == step).map(|index| format!("[{}/{count}] ", index + 1));
        if count != 1 {
            super::progress(&format!("{}{}", place.unwrap_or_default(), step.task()));
        }
        let outcome = work();
        self.mark(step, if outcome.is_ok() { "done" } else { "failed" });
        outcome
    }

    /// For a command whose own report is another. Its JSON has the suite's only where it succeeded.
    pub fn note_suite(&self, format: Format, has_failed: bool) {
        if let Some(eval) = self.eval.as_ref().filter(|_| format == Format::Human || has_failed) {
            super::note(&secrets::mask(&format!("{eval}\n")));
        }
    }

    pub fn resumed(&mut self, step: Step) {
        self.mark(step, "resumed");
    }

    fn mark(&mut self, step: Step, state: &'static str) {
        self.steps.iter_mut().filter(|(own, _)| *own == step).for_each(|entry| entry.1 = state);
    }

    fn ids<'a>(&'a self, status: &'a str) -> Vec<&'a str> {
        self.eval.iter().flat_map(|eval| eval.with_status(status)).map(|criterion| criterion.id.as_str()).collect()
    }

    fn machine(&self, status: &str, error: Option<Value>) -> Value {
        json!({
            "status": status,
            "diagnostics": self.report.diagnostics,
            "error": error,
            "build": self.built,
            "changes": self.changes,
            "failed": self.ids("failed"),
            "unverified": self.ids("unverified"),
            "eval": self.eval,
            "attempts": self.attempts,
            "steps": self.steps.iter().map(|(step, state)| json!({"step": step.name(), "state": state})).collect::<Value>(),
        })
    }

    fn human(&self, status: &str) -> String {
        let mut text = String::new();
        if let (Some(Changes { added, modified, removed, unchanged }), Some(built)) = (&self.changes, &self.built) {
            let lists = [("added", added), ("modified", modified), ("removed", removed)];
            let counts = lists.map(|(verb, paths)| format!("{} {verb}", paths.len())).join(", ");
            _ = writeln!(text, "files in {}: {counts}, {unchanged} unchanged", built.out);
            // Of a first build, the list would be the whole folder.
            for (verb, paths) in lists.iter().filter(|_| *unchanged + modified.len() > 0) {
                paths.iter().for_each(|path| _ = writeln!(text, "  {verb:8}  {path}"));
            }
        }
        for (step, _) in self.steps.iter().filter(|(_, state)| *state == "resumed") {
            _ = writeln!(text, "resumed: an interrupted build of these files had finished the step `{}`", step.task());
        }
        self.eval.iter().for_each(|eval| _ = writeln!(text, "\n{eval}"));
        self.attempts.iter().for_each(|attempts| _ = writeln!(text, "{attempts}"));
        let failed = self.ids("failed");
        let meaning = match status {
            "generated" => "the files are written, and nothing was run".into(),
            "rehearsed" => {
                "every tier passes with a scripted model, which proves the controls and not the answers".into()
            }
            "built" => "every tier passes on the real host".into(),
            _ if failed.is_empty() => "see the error above".into(),
            _ => format!("failed {}", failed.join(", ")),
        };
        _ = writeln!(text, "{status}: {meaning}");
        if let Some(built) = self.built.as_ref().filter(|_| status != "not_built" && self.changes.is_some()) {
            _ = writeln!(text, "to install it, follow {}/README.md", built.out);
        }
        text
    }
}
