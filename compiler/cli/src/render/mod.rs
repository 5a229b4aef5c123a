//! Prints reports and refusals, in each format.

pub mod diff;
mod github;
mod human;
mod junit;
mod outcome;
mod sarif;

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use ziac_core::report::{Report, shown_path};
use ziac_core::secrets;
use ziac_project::Refusal;
pub use ziac_project::stored::text as json;

pub use self::human::summary;
pub use self::outcome::{Built, Outcome, Step};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    #[default]
    Human,
    Json,
    Sarif,
    Github,
}

impl From<Format> for ReportFormat {
    fn from(format: Format) -> Self {
        if format == Format::Json { Self::Json } else { Self::Human }
    }
}

#[derive(Clone, Copy)]
pub enum Stream {
    Out,
    Error,
}

impl Stream {
    pub fn has_color(self) -> bool {
        let is_terminal = match self {
            Self::Out => std::io::stdout().is_terminal(),
            Self::Error => std::io::stderr().is_terminal(),
        };
        is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }
}

/// `stream` is where the text will go, which decides on color.
pub fn report(report: &Report, format: ReportFormat, stream: Stream) -> String {
    match format {
        ReportFormat::Human => human::report(report, stream),
        ReportFormat::Json => json(report),
        ReportFormat::Sarif => json(&sarif::log(report)),
        ReportFormat::Github => github::annotations(report),
    }
}

/// Percent-encoded, with its slashes kept.
pub fn url_path(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ESCAPED).to_string()
}

/// From `here` where it lies below that, and otherwise in full.
pub fn folder(path: &Path, here: &Path) -> String {
    let shown = shown_path(path, here);
    if shown.starts_with("..") { path.display().to_string() } else { shown }
}

/// An author's text must not start a line, move the cursor or reorder what follows, and so hide something.
pub fn one_line(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ")
}

/// With no credential in any text of it.
pub fn masked(value: Value) -> Value {
    match value {
        Value::String(text) => secrets::mask(&text).into(),
        Value::Array(items) => items.into_iter().map(masked).collect(),
        Value::Object(entries) => entries.into_iter().map(|(key, value)| (key, masked(value))).collect(),
        other => other,
    }
}

/// Prints a command's output, or why there is none.
pub fn outcome(text: Result<String, Refusal>, format: Format) -> ExitCode {
    text.map_or_else(|stopped| refusal(&stopped, format), |text| finish(&text, 0))
}

/// Prints why a command stopped, and gives its exit status: 2 for a wrong call, else 1.
pub fn refusal(refusal: &Refusal, format: impl Into<ReportFormat>) -> ExitCode {
    let format = format.into();
    let (message, action, status) = match refusal {
        Refusal::WrongCall { message, action } => (message, action, 2),
        Refusal::Failed { message, action } => (message, action, 1),
        Refusal::Errors(errors) if format == ReportFormat::Human => {
            note(&report(errors, format, Stream::Error));
            return ExitCode::FAILURE;
        }
        Refusal::Errors(errors) => return finish(&report(errors, format, Stream::Out), 1),
    };
    let machine = json(&json!({"diagnostics": [], "error": tell_failure(message, action)}));
    finish(if format == ReportFormat::Json { &machine } else { "" }, status)
}

/// Prints a failure that has no place in a file, and gives it as JSON.
fn tell_failure(message: &str, action: &str) -> Value {
    let (message, action) = (secrets::mask(message), secrets::mask(action));
    note(&format!("error: {message}\n help: {action}\n"));
    json!({"message": message, "action": action})
}

/// Prints a command's output, and gives its exit status. A reader that left early is no failure.
pub fn finish(text: &str, status: u8) -> ExitCode {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            note(&format!("error: cannot write the output: {cause}\n"));
            ExitCode::FAILURE
        }
        _ => status.into(),
    }
}

/// Set by `ziac mcp`, which passes each step on to its host.
pub const PROGRESS_VARIABLE: &str = "ZIAC_PROGRESS";

/// Names a slow step before it starts, where someone is watching.
pub fn progress(step: &str) {
    if std::io::stderr().is_terminal() || std::env::var_os(PROGRESS_VARIABLE).is_some() {
        note(&format!("{step}...\n"));
    }
}

/// Prints to standard error. Where that fails, there is nobody left to tell.
pub fn note(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}
