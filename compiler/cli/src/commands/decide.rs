//! `ziac decide`

use std::io::{IsTerminal, read_to_string, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use ziac_core::report::shown_path;
use ziac_decide::{Caller, Kind, Outcome, Question, Request, Status, Step, decide};
use ziac_project::{Refusal, real_path};

use crate::render::{self, Format};

/// Decide whether a problem needs an agent, and write a brief, a playbook or a draft spec
///
/// Asks on a terminal, and keeps the answers in DIR. With `--json`, or with no terminal, it gives its questions
/// and waits for the next call.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac decide month-end --sample ledger.csv\n  \
                        ziac decide rates --json '{\"answers\": {\"problem\": \"Divide costs by hours.\"}}' --format json")]
pub struct Decide {
    /// The project's folder, which need not exist
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The request as JSON, or `-` to read it from standard input
    #[arg(long, value_name = "REQUEST")]
    json: Option<String>,
    /// Give or change an answer
    #[arg(long, value_name = "ID=VALUE", value_parser = answer)]
    answer: Vec<(String, Value)>,
    /// Accept the default of every question that has one
    #[arg(long)]
    defaults: bool,
    /// A policy, as text or Markdown
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// A made-up or approved sample of the input, never a production record
    #[arg(long, value_name = "FILE")]
    sample: Vec<PathBuf>,
    /// An example of the output, in the order of the samples
    #[arg(long, value_name = "FILE")]
    example: Vec<PathBuf>,
    /// A JSON Schema for one input
    #[arg(long, value_name = "FILE")]
    input_schema: Option<PathBuf>,
    /// A JSON Schema for one output
    #[arg(long, value_name = "FILE")]
    output_schema: Option<PathBuf>,
    /// The coding agent that sees this work, for the data statement
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// Print the JSON Schema of a request, with every question
    #[arg(long, exclusive = true)]
    schema: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn answer(written: &str) -> Result<(String, Value), &'static str> {
    let (id, value) = written.split_once('=').ok_or("write it as ID=VALUE")?;
    let structured = serde_json::from_str(value).ok().filter(|it: &Value| it.is_array() || it.is_null());
    Ok((id.into(), structured.unwrap_or_else(|| json!(value))))
}

impl Decide {
    pub fn run(self) -> ExitCode {
        if self.schema {
            return render::finish(&render::json(&ziac_decide::request_schema()), 0);
        }
        let text = self
            .converse()
            .map(|step| if self.format == Format::Json { render::json(&step) } else { self.told(&step) });
        render::outcome(text, self.format)
    }

    fn converse(&self) -> Result<Step, Refusal> {
        let (mut request, caller) = (self.request()?, Caller { host: self.host.clone(), root: None });
        let mut is_asking = self.json.is_none() && self.format == Format::Human && stdin().is_terminal();
        let (mut has_begun, mut has_shown_statement) = (false, false);
        loop {
            let step = decide(&self.dir, &request, &caller)?;
            if is_asking && step.statement.is_some() && !std::mem::replace(&mut has_shown_statement, true) {
                // Without the approval, the rest of the work still goes on.
                if let Err(refusal) = super::approve::accept_statement(&self.dir, None, false) {
                    render::refusal(&refusal, Format::Human);
                }
                continue;
            }
            if !is_asking || step.questions.is_empty() {
                return Ok(step);
            }
            if !std::mem::replace(&mut has_begun, true) {
                render::note(
                    "Enter takes the default, `?` leaves a question open, and Ctrl-D stops. Answers are kept.\n",
                );
            }
            for question in &step.questions {
                is_asking = is_asking && ask(question, &mut request);
            }
            // Nothing else can be asked before the problem is.
            is_asking &= !request.later.iter().any(|id| id == "problem");
        }
    }

    fn request(&self) -> Result<Request, Refusal> {
        let unreadable =
            |cause: String| Refusal::wrong_call(format!("`--json` cannot be read: {cause}"), "give one JSON object");
        let text = match self.json.as_deref() {
            Some("-") => read_to_string(stdin()).map_err(|cause| unreadable(cause.to_string()))?,
            given => given.unwrap_or("{}").into(),
        };
        let value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| unreadable(cause.to_string()))?;
        let (mut request, folder) = (Request::read(value)?, real_path(&self.dir)?);
        request.answers.extend(self.answer.iter().cloned());
        request.assume.extend(self.defaults.then(|| "all".into()));
        let from_project = |path: &PathBuf| real_path(path).map(|path| shown_path(&path, &folder));
        for (paths, field) in [
            (&self.policy, &mut request.policies),
            (&self.sample, &mut request.samples),
            (&self.example, &mut request.examples),
        ] {
            if !paths.is_empty() {
                *field = Some(paths.iter().map(from_project).collect::<Result<_, _>>()?);
            }
        }
        for (path, field) in
            [(&self.input_schema, &mut request.input_schema), (&self.output_schema, &mut request.output_schema)]
        {
            *field = path.as_ref().map(from_project).transpose()?.or(field.take());
        }
        Ok(request)
    }

    fn told(&self, step: &Step) -> String {
        let mut lines = Vec::from_iter(step.outcome.map(|outcome| match outcome {
            Outcome::Automation => "E-NOT-AGENT: ordinary code can do this, so no worker is made".to_owned(),
            Outcome::Playbook => "an agent that you already have can do this, with a playbook".into(),
            Outcome::Draft => "this is work for a reusable worker".into(),
        }));
        lines.extend(step.decisions.iter().map(|(gate, decision)| {
            let [answer, because, cite] = ["answer", "because", "cite"].map(|field| plain(&decision[field]));
            format!("  {gate}: {answer}, as {because} ({cite})")
        }));
        lines.extend(step.open.iter().map(|gate| format!("  {gate}: open")));
        lines.extend(step.paused.iter().map(|it| format!("\nwarning[{}]: {}", it.code, it.message)));
        let written = format!("in {}", self.dir.display());
        for (title, items) in [(&*written, &step.files), ("kept", &step.kept), ("missing", &step.missing)] {
            lines.extend(items.first().map(|_| format!("\n{title}:")));
            lines.extend(items.iter().map(|item| format!("  {}", render::one_line(item))));
        }
        lines.extend(step.statement.iter().map(|statement| format!("\n{statement}")));
        lines.extend(step.questions.iter().map(|question| format!("\n{}", shown(question))));
        let next = match (step.status, step.outcome) {
            (Status::NeedsApproval, _) => {
                format!("a person runs `ziac approve --data-statement {}`", self.dir.display())
            }
            (Status::Questions, _) => {
                "run this again on a terminal, or with `--answer ID=VALUE` or `--defaults`".into()
            }
            (Status::Done, Some(Outcome::Automation)) => "read AUTOMATION.md".into(),
            (Status::Done, Some(Outcome::Playbook)) => "follow PLAYBOOK.md".into(),
            _ => step.next.clone(),
        };
        format!("{}\n\nnext: {next}\n", lines.join("\n").trim_start())
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn shown(question: &Question) -> String {
    let choices = question.choices.iter().map(|(name, means)| format!("\n  {name}: {}", plain(means)));
    let default = match &question.default {
        None => "No default".into(),
        Some(Value::Bool(is_yes)) => format!("Default: {}", if *is_yes { "yes" } else { "no" }),
        Some(Value::String(text)) if !text.is_empty() => format!("Default: {text}"),
        Some(_) => "Default: none".into(),
    };
    format!("{} [{}]{}\n  {default}. {}", question.ask, question.id, choices.collect::<String>(), question.otherwise)
}

/// Puts the reply in the request. False once the input has ended.
fn ask(question: &Question, request: &mut Request) -> bool {
    let line = || {
        render::note("> ");
        stdin().lines().next().and_then(Result::ok).map(|line| line.trim().to_owned())
    };
    let hint = if question.kind == Kind::List { "  One a line, and then an empty line.\n" } else { "" };
    render::note(&format!("\n{}\n{hint}", shown(question)));
    while let Some(reply) = line() {
        let given = match (reply.as_str(), question.kind) {
            ("", _) if question.default.is_some() => {
                request.assume.push(question.id.clone());
                return true;
            }
            ("?", _) => {
                request.later.push(question.id.clone());
                return true;
            }
            ("", _) => continue,
            (_, Kind::List) => {
                [reply.clone()].into_iter().chain(std::iter::from_fn(line).take_while(|it| !it.is_empty())).collect()
            }
            (_, kind) if kind.is_list() => reply.split([',', ' ']).filter(|word| !word.is_empty()).collect(),
            _ => json!(reply),
        };
        match question.accept(&given) {
            Ok(answer) => {
                request.answers.insert(question.id.clone(), answer);
                return true;
            }
            Err(refusal) => _ = render::refusal(&refusal, Format::Human),
        }
    }
    false
}
