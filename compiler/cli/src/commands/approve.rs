//! `ziac approve`

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ziac_codegen::RUNTIME_REQUIREMENTS;
use ziac_decide::{Approval, Statement};
use ziac_project::Refusal;
use ziac_project::approval::{Decision, Question, Request, Review, Subject, short};

use crate::render::{self, Format};

/// Show a reviewer what awaits them and what has changed, and record their decision
///
/// Records go to `.zia/approvals/`, to be committed. A project without a customer layer is locked first.
/// Approving a company also asks about each of its workers on which you have a say.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac approve examples/ref-core --as support-lead@example.org\n  \
                        ziac approve --config ci --subject data_flows --reject --note 'Keep replies in the EU.'")]
pub struct Approve {
    /// The project's or company's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// One build configuration, in place of all
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// Some subjects, in place of all that you may decide
    #[arg(long, value_delimiter = ',', num_args = 1, value_parser = subject())]
    subject: Vec<Subject>,
    /// Who you are. By default the owner, where nobody else approves, or else git's `user.email`
    #[arg(long = "as", value_name = "IDENTITY")]
    identity: Option<String>,
    /// Your SSH key, where the spec lists one and neither your agent nor `~/.ssh` has it
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Stop builds of this version, until you approve it
    #[arg(long, conflicts_with = "revoke")]
    reject: bool,
    /// Take back your approval
    #[arg(long)]
    revoke: bool,
    /// Your reason, for the record
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Approve the development data statement, so that `ziac decide` may take files in
    #[arg(long, conflicts_with_all = ["config", "subject", "key", "reject", "revoke", "note"])]
    data_statement: bool,
    /// Record the decision without asking
    #[arg(long, short)]
    yes: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn subject() -> impl TypedValueParser<Value = Subject> {
    PossibleValuesParser::new(Subject::ALL.map(Subject::name))
        .try_map(|name| Subject::ALL.into_iter().find(|subject| subject.name() == name).ok_or("no such subject"))
}

impl Approve {
    pub fn run(self) -> ExitCode {
        render::outcome(if self.data_statement { self.accept_statement() } else { self.decide() }, self.format)
    }

    fn accept_statement(&self) -> Result<String, Refusal> {
        let approval = accept_statement(&self.dir, self.identity.as_deref(), self.yes)?;
        let done = "the development data statement is approved\nnext: `ziac decide` again\n";
        Ok(if self.format == Format::Json { render::json(&approval) } else { done.into() })
    }

    fn decide(&self) -> Result<String, Refusal> {
        let (decision, verb, done) = match (self.reject, self.revoke) {
            (true, _) => (Decision::Rejected, "reject", "rejected"),
            (_, true) => (Decision::Revoked, "revoke", "revoked"),
            _ => (Decision::Approved, "approve", "approved"),
        };
        let (config, identity, note) = (self.config.clone(), self.identity.clone(), self.note.clone());
        let request = Request { config, subjects: self.subject.clone(), identity, decision, note };
        let mut review = Review::open(&self.dir, &request, RUNTIME_REQUIREMENTS, &render::progress)?;
        let mut text: String = review.questions.iter().map(question).collect();
        if !self.yes && !text.is_empty() {
            render::note(&std::mem::take(&mut text));
            confirm(verb, &review.identity, "to decide on a part, add `--subject` or `--config`")?;
        }
        review.record(self.key.as_deref())?;
        if self.format == Format::Json {
            return Ok(render::json(&review));
        }
        text.extend(review.questions.iter().map(|it| format!("{} {done} {}\n", review.identity, it.title)));
        if review.questions.is_empty() {
            text += &format!("{} has nothing to {verb}\n", review.identity);
        }
        text.extend(review.waiting.iter().map(|duty| format!("still to be approved: {duty}\n")));
        Ok(text)
    }
}

pub(super) fn accept_statement(dir: &Path, identity: Option<&str>, is_confirmed: bool) -> Result<Approval, Refusal> {
    let statement = Statement::awaiting(dir)?;
    let identity = ziac_project::git::identity(identity, dir)
        .ok_or_else(|| Refusal::wrong_call("it is not known who you are", "add `--as` with your email address"))?;
    render::note(&format!("{}\n\n", statement.text));
    if !is_confirmed {
        confirm("approve", &identity, "the files stay unread until it is approved")?;
    }
    statement.approve(dir, &identity)
}

fn confirm(verb: &str, identity: &str, otherwise: &str) -> Result<(), Refusal> {
    if !stdin().is_terminal() {
        return Err(Refusal::wrong_call("there is no terminal to ask on", "read the above, then add `--yes`"));
    }
    render::note(&format!("Type `yes` to {verb} all of this as {identity}: "));
    let answer = stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Refusal::failed("nothing was recorded", otherwise)),
    }
}

fn question(question: &Question) -> String {
    let Question { title, hash, role, summary, since, changes, .. } = question;
    let mut lines = vec![format!("For {role}: {title} ({})", short(hash))];
    lines.extend(summary.iter().map(|line| format!("  {line}")));
    lines.push(match since {
        None => "  This is its first review.".into(),
        Some(time) if changes.is_empty() => format!("  No field differs from the approval of {time}."),
        Some(time) => format!("  Since the approval of {time}:"),
    });
    lines.extend(changes.iter().map(|it| format!("    {}", render::diff::change(it, &str::to_owned))));
    lines.iter().map(|line| render::one_line(line) + "\n").chain(["\n".into()]).collect()
}
