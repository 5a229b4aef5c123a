//! The report of `build` and `eval`: how far the work got, and its one status.

use std::fmt::Write;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::{Value, json};
use ziac_core::report::Report;
use ziac_core::{CheckedSpec, secrets};
use ziac_project::Refusal;
use ziac_project::output::Changes;

use super::{Format, ReportFormat, Stream};

#[derive(Default)]
pub struct Outcome {
    /// The warnings, until a refusal brings errors.
    pub report: Report,
    pub built: Option<Built>,
    pub changes: Option<Changes>,
    pub eval: Option<ziac_eval::Report>,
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
        if let Some(eval) = &self.eval {
            _ = writeln!(text, "\n{eval}");
        }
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
