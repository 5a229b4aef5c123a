//! Walks the gates in their order. An open question stands at its default, so that drafting can go on around it.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value, json};
use ziac_project::lock::knowledge::Unavailable;

use crate::Request;
use crate::method::{Alternative, Condition, Gate, Method, Question};
use crate::record::Record;

const MOST_QUESTIONS: usize = 3;
const PROBLEM: &str = "problem";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Automation,
    Playbook,
    Draft,
}

#[derive(Debug, Serialize)]
pub struct Decision {
    pub id: String,
    pub question: String,
    /// Nothing while the gate is open.
    pub answer: Option<Value>,
    pub because: Option<String>,
    pub cite: String,
    pub rejected: Vec<Alternative>,
    /// Its own questions that have no answer.
    pub awaits: Vec<String>,
    /// Why its citation cannot be checked.
    pub paused: Option<Unavailable>,
}

/// An answer to a question that other answers make irrelevant to the gates.
pub struct Unused {
    pub question: Question,
    pub answer: Value,
    /// The fact that keeps the question from applying.
    pub cause: String,
}

#[derive(Default)]
pub struct Decided {
    /// Each question's and each gate's value, settled or not.
    pub facts: Map<String, Value>,
    pub decisions: Vec<Decision>,
    pub outcome: Option<Outcome>,
    /// What to ask now.
    pub questions: Vec<Question>,
    /// The questions that apply, and stand at a default that was accepted.
    pub assumed: Vec<Question>,
    pub open: Vec<Question>,
    pub unused: Vec<Unused>,
    /// The facts that a later answer may change.
    unsure: BTreeSet<String>,
}

impl Decided {
    /// Notes in the record each default that the request accepts.
    pub fn new(method: &Method, record: &mut Record, request: &Request) -> Self {
        let mut decided = Self::default();
        for question in method.questions() {
            decided.facts.insert(question.id.clone(), question.default.clone().unwrap_or_default());
        }
        decided
            .facts
            .extend(method.facts.iter().filter_map(|it| Some((it.id.clone(), record.answers.get(&it.id)?.clone()))));
        if !record.answers.contains_key(PROBLEM) {
            decided.questions.extend(method.question(PROBLEM).ok().cloned());
            return decided;
        }
        for gate in &method.gates {
            if decided.holds(&gate.when) {
                decided.pass(gate, record, request);
            }
            for question in &gate.asks {
                let cause = decided.unmet(&gate.when).or_else(|| decided.unmet(&question.when));
                if let (Some(cause), Some(answer)) = (cause, record.answers.get(&question.id)) {
                    decided.unused.push(Unused { question: question.clone(), answer: answer.clone(), cause });
                }
            }
        }
        let sure = |id: &str| decided.facts.get(id).filter(|_| !decided.unsure.contains(id));
        decided.outcome = match (sure("agent_problem").and_then(Value::as_bool), sure("mode").and_then(Value::as_u64)) {
            (Some(false), _) => Some(Outcome::Automation),
            (Some(true), Some(1)) => Some(Outcome::Playbook),
            (Some(true), Some(_)) => Some(Outcome::Draft),
            _ => None,
        };
        decided
    }

    fn pass(&mut self, gate: &Gate, record: &mut Record, request: &Request) {
        let (mut awaits, mut said, is_first) = (Vec::new(), Map::new(), self.questions.is_empty());
        for question in &gate.asks {
            let id = &question.id;
            if !self.holds(&question.when) {
                continue;
            }
            let surely_applies = self.is_sure(&gate.when) && self.is_sure(&question.when);
            if let Some(answer) = record.answers.get(id) {
                self.facts.insert(id.clone(), answer.clone());
            } else if question.default.is_some() && (record.assumed.contains(id) || request.assumes(id)) {
                record.assumed.insert(id.clone());
                self.assumed.push(question.clone());
            } else {
                self.unsure.insert(id.clone());
                self.open.push(question.clone());
                awaits.push(id.clone());
                if is_first && surely_applies && !request.later.contains(id) && self.questions.len() < MOST_QUESTIONS {
                    self.questions.push(question.clone());
                }
            }
            said.insert(id.clone(), self.facts[id].clone());
        }
        let place = gate.rules.iter().position(|rule| self.holds(&rule.when));
        let consulted = &gate.rules[..place.map_or(0, |place| place + 1)];
        let rule = consulted.last();
        let answer = rule.map_or(Value::Object(said), |rule| rule.answer.clone());
        // A question that no rule reads, such as the cron, holds its own gate open and no later one.
        if !self.is_sure(&gate.when) || !consulted.iter().all(|rule| self.is_sure(&rule.when)) {
            self.unsure.insert(gate.id.clone());
        }
        let is_sure = awaits.is_empty() && self.knows(&gate.id);
        let is_read = |question: &Question| consulted.iter().any(|rule| rule.when.contains_key(&question.id));
        let caveat = if self.assumed.iter().any(is_read) { " (assumed)" } else { "" };
        self.decisions.push(Decision {
            id: gate.id.clone(),
            question: gate.question.clone(),
            because: rule.filter(|_| is_sure).map(|rule| rule.because.clone() + caveat),
            cite: gate.cite.clone(),
            rejected: gate.options.iter().filter(|other| is_sure && other.answer != answer).cloned().collect(),
            answer: is_sure.then(|| answer.clone()),
            awaits,
            paused: None,
        });
        self.facts.insert(gate.id.clone(), answer);
    }

    fn holds(&self, condition: &Condition) -> bool {
        self.unmet(condition).is_none()
    }

    /// The first fact that has none of its values.
    fn unmet(&self, condition: &Condition) -> Option<String> {
        let is_met = |id: &str, values: &[Value]| self.facts.get(id).is_some_and(|value| values.contains(value));
        condition.iter().find(|(id, values)| !is_met(id, values)).map(|(id, _)| id.clone())
    }

    fn is_sure(&self, condition: &Condition) -> bool {
        condition.keys().all(|id| !self.unsure.contains(id))
    }

    pub fn knows(&self, id: &str) -> bool {
        !self.unsure.contains(id)
    }

    pub fn is(&self, id: &str, values: &[&str]) -> bool {
        self.facts.get(id).is_some_and(|fact| values.iter().any(|value| *fact == json!(value)))
    }

    pub fn texts(&self, id: &str) -> Vec<&str> {
        self.facts.get(id).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// Whether nothing holds a build back.
    pub fn is_settled(&self) -> bool {
        self.open.is_empty()
            && self.texts("open_rules").is_empty()
            && self.decisions.iter().all(|it| it.paused.is_none())
    }

    pub fn is_event_driven(&self) -> bool {
        self.is("triggers", &["webhook", "queue", "api", "mcp"])
    }

    /// Whether each row of a table is a case, rather than the whole table.
    pub fn takes_single_records(&self) -> bool {
        self.is_event_driven() || self.is("shape", &["triage"]) || self.is("effect", &["money"])
    }
}
