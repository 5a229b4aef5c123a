//! `ziac hook`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::{Value, json};
use ziac_core::{Disk, is_source};
use ziac_project::{RealDisk, records};

use crate::{mcp, render};

/// A host reads this exit status as a denial.
const DENIED: u8 = 2;

/// Judge one tool call of a coding agent, read as JSON from standard input
///
/// Zia's plugin starts this. Before a call, it denies approving. After an edit of a spec, it gives the diagnostics.
#[derive(clap::Args)]
#[command(after_help = "Example, as the command that a host starts:\n  ziac hook")]
pub struct Hook {}

#[derive(Deserialize)]
struct Event {
    hook_event_name: String,
    tool_name: String,
    tool_input: Value,
    #[serde(default)]
    cwd: PathBuf,
}

impl Hook {
    pub fn run(self) -> ExitCode {
        let denial = match serde_json::from_reader::<_, Event>(std::io::stdin().lock()) {
            Ok(event) if event.hook_event_name == "PostToolUse" => {
                return render::finish(&event.diagnostics().unwrap_or_default(), 0);
            }
            Ok(event) if !event.approves() => return ExitCode::SUCCESS,
            Ok(_) => {
                "only a person approves, and only ziac writes in `.zia/`. Give the person the command, and wait".into()
            }
            Err(cause) => format!("ziac's hook could not read this call ({cause})"),
        };
        render::note(&format!("Denied: {denial}.\n"));
        DENIED.into()
    }
}

impl Event {
    fn approves(&self) -> bool {
        let writes = !matches!(self.tool_name.to_lowercase().as_str(), "read" | "grep" | "glob" | "list");
        self.commands().any(|command| runs_approve(&command) || forges(&command))
            || (writes && self.files().any(|file| is_record(&file)))
    }

    fn texts<'a>(&'a self, fields: &'a [&str]) -> impl Iterator<Item = String> {
        fields.iter().filter_map(|field| match &self.tool_input[field] {
            Value::Array(words) => Some(words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")),
            value => value.as_str().map(Into::into),
        })
    }

    /// Without quotes and escapes. A patch is no command, whichever field holds it.
    fn commands(&self) -> impl Iterator<Item = String> {
        let commands = self.texts(&["command", "cmd", "chars"]).filter(|_| self.tool_name != "apply_patch");
        commands.map(|command| command.replace("\\\n", "").replace(['"', '\'', '\\'], ""))
    }

    /// Those that the call names, or that its patch does.
    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let patched = |patch: String| -> Vec<String> {
            let named = |line: &str| Some(line.strip_prefix("*** ")?.split_once(": ")?.1.trim().into());
            patch.lines().filter_map(named).collect()
        };
        let names = self.texts(&["file_path", "filePath", "notebook_path"]);
        names.chain(self.texts(&["command", "patchText", "input"]).flat_map(patched)).map(|name| self.cwd.join(name))
    }

    /// What `check` says of each layer whose spec or configuration was edited.
    fn diagnostics(&self) -> Option<String> {
        let edited: Vec<PathBuf> = self.files().filter(|file| is_source(file)).collect();
        let (report, _) = ziac_project::check(&edited, None).ok().filter(|(_, layers)| *layers > 0)?;
        let context = format!("ziac check, after this edit: {}", mcp::brief::of_findings(&report.diagnostics));
        Some(render::json(
            &json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": context}}),
        ))
    }
}

/// `approve` as the command of ziac, of a worker, or of a program that a variable or a substitution names.
fn runs_approve(command: &str) -> bool {
    let words = command.split(|it: char| it.is_whitespace() || ";&|,[]".contains(it));
    let words: Vec<&str> =
        words.filter(|word| !word.is_empty() && *word != "--" && !word.contains(['<', '>'])).collect();
    let is_program = |word: &str| {
        let name = word.rsplit(['/', '(']).next().unwrap_or(word).to_lowercase();
        name.contains("ziac") || name == "main.py" || word.contains(['$', '`', ')'])
    };
    let is_approve = |word: &str| word.split([')', '`', '}']).next() == Some("approve");
    words.windows(2).any(|pair| is_program(pair[0]) && is_approve(pair[1]))
}

/// A command that names the records is let through only where each part of it plainly reads or commits them.
fn forges(command: &str) -> bool {
    const READERS: [&str; 13] = [
        "cd",
        "ls",
        "cat",
        "head",
        "tail",
        "grep",
        "wc",
        "jq",
        "git add",
        "git commit",
        "git diff",
        "git log",
        "git status",
    ];
    let reads =
        |part: &str| READERS.iter().any(|reader| format!("{} ", part.trim()).starts_with(&format!("{reader} ")));
    let mut names = command.split(|it: char| !it.is_alphanumeric() && !"._-".contains(it));
    let names_records = names.any(|name| name.to_ascii_lowercase().ends_with(records::FOLDER));
    let mut parts = command.split([';', '&', '|', '\n']).filter(|part| !part.trim().is_empty());
    names_records && (command.contains(['>', '`', '(']) || !parts.all(reads))
}

fn is_record(file: &Path) -> bool {
    records::holds(&RealDisk.resolve(Path::new(""), file))
}
