//! The page that each outcome leaves for people: the decisions, the assumptions and what is missing.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use ziac_codegen::Templates;
use ziac_project::Refusal;

use crate::Kind;
use crate::gates::{Decided, Outcome, Unused};
use crate::intake::Intake;

const BRIEFS: [(Outcome, &str, &str); 3] = [
    (Outcome::Automation, "AUTOMATION.md", "automation.md"),
    (Outcome::Playbook, "PLAYBOOK.md", "playbook.md"),
    (Outcome::Draft, "BRIEF.md", "brief.md"),
];

const LONGEST_LINE: usize = 160;

/// Text, by its path in the project.
#[derive(Default)]
pub struct Files {
    pub brief: BTreeMap<String, String>,
    pub draft: BTreeMap<String, String>,
    /// The code and the configuration, which wait until no gate is open.
    pub scaffold: BTreeMap<String, String>,
}

/// Plain text, with code in backticks.
#[derive(Default)]
pub struct Brief {
    pub assumptions: Vec<String>,
    pub missing: Vec<String>,
    /// Each target that was tried, with why it does not fit, if it does not.
    pub targets: Vec<(&'static str, Option<String>)>,
}

pub fn is_brief(name: &str) -> bool {
    BRIEFS.iter().any(|brief| brief.1 == name)
}

pub fn own_fault(cause: &str) -> Refusal {
    Refusal::failed(format!("ziac could not make the draft: {cause}"), "report this fault of ziac, with your answers")
}

pub fn render(name: &str, context: &Value) -> Result<String, Refusal> {
    let rendered = Templates::new(&json!({}), &json!({})).and_then(|it| it.render(&format!("decide/{name}"), context));
    rendered.map(|bytes| String::from_utf8_lossy(&bytes).into()).map_err(|obstacle| own_fault(&obstacle.message))
}

pub fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "");
    if line.chars().nth(LONGEST_LINE).is_none() {
        return line;
    }
    let start: String = line.chars().take(LONGEST_LINE).collect();
    format!("{}…", start.rsplit_once(' ').map_or(&*start, |(words, _)| words))
}

fn shown(answer: &Value) -> String {
    let joined =
        |parts: Vec<String>, joint| parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(joint);
    match answer {
        Value::String(text) => text.clone(),
        Value::Array(items) => joined(items.iter().map(shown).collect(), ", "),
        Value::Object(said) => match joined(said.values().map(shown).collect(), "; ") {
            nothing if nothing.is_empty() => "nothing stated".into(),
            stated => one_line(&stated),
        },
        other => other.to_string(),
    }
}

/// What every template sees.
pub fn context(decided: &Decided, intake: &Intake) -> Value {
    let decisions = decided.decisions.iter().map(|decision| {
        let rejected = decision.rejected.iter().map(|it| format!("{}, which fits when {}", shown(&it.answer), it.fits));
        json!({
            "id": decision.id,
            "question": decision.question,
            "cite": decision.cite,
            "answer": decision.answer.as_ref().map(shown),
            "because": decision.because,
            "rejected": Vec::from_iter(rejected),
            "awaits": decision.awaits,
            "paused": decision.paused.as_ref().map(|it| &it.message),
        })
    });
    json!({"facts": decided.facts, "decisions": Vec::from_iter(decisions), "sources": intake.sources, "policies": intake.policies})
}

impl Brief {
    pub fn new(decided: &Decided, awaits_statement: bool) -> Self {
        let mut brief = Self::default();
        for question in &decided.assumed {
            match question.id.as_str() {
                "outcome" | "inputs" => brief.missing.push(question.ask.clone()),
                id => brief.assumptions.push(format!("`{id}` was left at its default. {}", question.otherwise)),
            }
        }
        brief.missing.extend(decided.open.iter().map(|question| format!("`{}`: {}", question.id, question.ask)));
        brief.missing.extend(decided.texts("open_rules").into_iter().map(|rule| format!("For the owner: {rule}")));
        if decided.outcome == Some(Outcome::Draft) {
            let is_lost = |it: &&Unused| decided.knows(&it.cause) && it.question.default.as_ref() != Some(&it.answer);
            let unused = decided.unused.iter().filter(is_lost);
            brief.missing.extend(unused.map(|Unused { question, cause, .. }| {
                let (id, fact) = (&question.id, decided.facts.get(cause).map(shown).unwrap_or_default());
                format!("The answer to `{id}` is not in the draft, because `{cause}` is `{fact}`. Is that meant?")
            }));
        }
        let paused = decided.decisions.iter().filter_map(|it| Some((&it.id, it.paused.as_ref()?)));
        brief
            .missing
            .extend(paused.map(|(gate, why)| format!("{}: the citation of `{gate}` cannot be checked.", why.code)));
        brief.missing.extend(
            awaits_statement.then(|| "The files are unread until a person approves the data statement.".into()),
        );
        brief
    }

    pub fn write(&self, files: &mut Files, decided: &Decided, intake: &Intake) -> Result<(), Refusal> {
        let Some((_, name, template)) = BRIEFS.iter().find(|brief| Some(brief.0) == decided.outcome) else {
            return Ok(());
        };
        let mut context = context(decided, intake);
        (context["assumptions"], context["missing"]) = (json!(self.assumptions), json!(self.missing));
        context["targets"] = json!(self.targets);
        let unused = decided.unused.iter().map(|Unused { question, answer, .. }| {
            let is_prose = matches!(question.kind, Kind::Text | Kind::List);
            json!({"id": question.id, "shown": shown(answer), "is_prose": is_prose})
        });
        context["unused"] = unused.filter(|it| it["shown"] != "").collect();
        files.brief.insert((*name).into(), render(template, &context)?);
        Ok(())
    }
}
