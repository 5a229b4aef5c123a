//! What a call gives back: short enough for a model's context, and always with the one next step.

use serde::Serialize;
use serde_json::{Map, Value, json};
use ziac_core::words::all_of;
use ziac_project::lock::knowledge::Unavailable;

use crate::Question;
use crate::gates::{Decided, Outcome};
use crate::record::Written;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    NeedsApproval,
    Questions,
    Paused,
    /// There is nothing to ask now, and something is unanswered.
    Open,
    Done,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
    /// Each settled gate's `answer`, `because` and `cite`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub decisions: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    /// The gates that block approval.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub open: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused: Option<Unavailable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    pub next: String,
}

impl Step {
    pub(crate) fn new(decided: Decided, missing: Vec<String>, written: Written, statement: Option<String>) -> Self {
        let paused = decided.decisions.iter().find_map(|decision| decision.paused.clone());
        let is_open = !decided.open.is_empty() || (decided.outcome == Some(Outcome::Draft) && !decided.is_settled());
        let status = match () {
            () if statement.is_some() => Status::NeedsApproval,
            () if !decided.questions.is_empty() => Status::Questions,
            () if paused.is_some() => Status::Paused,
            () if is_open => Status::Open,
            () => Status::Done,
        };
        let mut next = next(status, &decided);
        if !written.kept.is_empty() {
            next += " The files under `kept` hold someone's own work, so the draft was not renewed: carry any new \
                     decision into it by hand, or move them away and decide again.";
        }
        let (mut decisions, mut open) = (Map::new(), Vec::new());
        for decision in decided.decisions {
            match (decision.answer.filter(|_| decision.paused.is_none()), decision.because) {
                (None, _) if decided.outcome.is_some() => open.push(decision.id),
                (Some(answer), Some(because)) => {
                    decisions.insert(decision.id, json!({"answer": answer, "because": because, "cite": decision.cite}));
                }
                // A gate with no rules would only repeat what was said.
                _ => {}
            }
        }
        Self {
            status,
            outcome: decided.outcome,
            code: (decided.outcome == Some(Outcome::Automation)).then_some("E-NOT-AGENT"),
            decisions,
            missing: if status == Status::Questions { Vec::new() } else { missing },
            questions: decided.questions,
            open,
            paused,
            statement,
            files: written.files,
            kept: written.kept,
            next,
        }
    }
}

fn next(status: Status, decided: &Decided) -> String {
    match (status, decided.outcome) {
        (Status::NeedsApproval, Some(Outcome::Automation | Outcome::Playbook)) => {
            "No worker is needed, and the page is written without the files. To finish so, decide again with each \
             list of files empty, and any schema as empty text. To have the page draw on them, show the person \
             `statement`. Only they can approve it, by running `ziac approve --data-statement` in the project's folder."
        }
        (Status::NeedsApproval, _) => {
            "No file has been read. Show the person `statement`. Only they can approve it, by running \
             `ziac approve --data-statement` in the project's folder. Then decide again."
        }
        (Status::Questions, _) => {
            "Decide again with `answers` by id. Ask the person whatever they have not said. `assume` takes a \
             default, and `later` leaves a question open."
        }
        (Status::Paused, _) => {
            "The gates under `open` cite a release that cannot be read. Go on with other work, cite nothing in its \
             place, and decide again when the server is back."
        }
        (Status::Open, _) if decided.open.is_empty() => {
            "Have the owner settle each of `open_rules`. Then decide again, with the answers in `rules` and \
             `open_rules` emptied."
        }
        (Status::Open, _) => {
            return format!("Decide again when {} can be answered.", all_of(decided.open.iter().map(|it| &it.id)));
        }
        (Status::Done, Some(Outcome::Automation)) => {
            "Give the person AUTOMATION.md. No worker is needed. Write the code only if they ask, and invent no rule."
        }
        (Status::Done, Some(Outcome::Playbook)) => "Follow PLAYBOOK.md with the person. There is nothing to build.",
        (Status::Done, _) => {
            "Read BRIEF.md, fit the draft to the business, and run `ziac check`. A person then runs `ziac approve`."
        }
    }
    .into()
}
