//! The gates, questions and rules of `praxis.json`, and what counts as an answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ziac_core::codes;
use ziac_core::read::scalars::is_id;
use ziac_core::suggest::{is_near_miss, suggest};
use ziac_core::words::{one_of, quoted};
use ziac_project::{Refusal, records};
use ziac_syntax::cron::Cron;
use ziac_syntax::quantity::Money;

const LONGEST_TEXT: usize = 20_000;
const LONGEST_LIST: usize = 100;

/// It holds when each named fact has one of its values.
pub type Condition = BTreeMap<String, Vec<Value>>;

#[derive(Deserialize)]
pub struct Method {
    pub revision: u64,
    /// What may be stated, and belongs to no gate.
    pub facts: Vec<Question>,
    pub gates: Vec<Gate>,
}

#[derive(Deserialize)]
pub struct Gate {
    pub id: String,
    pub question: String,
    pub cite: String,
    #[serde(default)]
    pub when: Condition,
    pub asks: Vec<Question>,
    /// The first that holds gives the answer. With none, the answer is what was said.
    #[serde(default)]
    pub rules: Vec<Rule>,
    #[serde(default)]
    pub options: Vec<Alternative>,
}

#[derive(Deserialize)]
pub struct Rule {
    pub when: Condition,
    pub answer: Value,
    pub because: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alternative {
    pub answer: Value,
    pub fits: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    pub ask: String,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub choices: Map<String, Value>,
    #[serde(default, skip_serializing)]
    pub(crate) when: Condition,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// What follows from the default, or from giving no answer where there is none.
    pub otherwise: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Boolean,
    Choice,
    Text,
    List,
    Id,
    Ids,
    Cron,
    Timezone,
    Money,
    Regions,
}

impl Method {
    pub fn load() -> Result<Self, Refusal> {
        serde_json::from_str(records::PRAXIS).map_err(|cause| crate::documents::own_fault(&cause.to_string()))
    }

    pub fn questions(&self) -> impl Iterator<Item = &Question> + Clone {
        self.facts.iter().chain(self.gates.iter().flat_map(|gate| &gate.asks))
    }

    pub fn question(&self, id: &str) -> Result<&Question, Refusal> {
        let known = self.questions().map(|question| question.id.as_str());
        self.questions().find(|question| question.id == id).ok_or_else(|| unknown("question", id, known))
    }
}

pub fn unknown<'known>(noun: &str, typed: &str, known: impl Iterator<Item = &'known str> + Clone) -> Refusal {
    let choices = suggest(typed, known.clone()).map_or_else(|| one_of(known), |close| quoted(close.name()));
    Refusal::wrong_call(format!("there is no {noun} {}", quoted(typed)), format!("use {choices}"))
}

impl Kind {
    pub fn is_list(self) -> bool {
        matches!(self, Self::List | Self::Ids | Self::Regions)
    }
}

impl Question {
    /// The answer as it is kept. Text stands for a boolean or a list of one, as a person would type it.
    pub fn accept(&self, given: &Value) -> Result<Value, Refusal> {
        let one = |value: &Value| value.as_str().and_then(|text| self.word(text.trim()));
        if let Some(kind) = crate::request::secret_in(given) {
            return Err(crate::request::leak(kind));
        }
        let accepted = match given {
            Value::Bool(_) if self.kind == Kind::Boolean => Some(given.clone()),
            _ if self.default.as_ref() == Some(given) => Some(given.clone()),
            Value::Array(items) if self.kind.is_list() && items.len() <= LONGEST_LIST => {
                let is_new = |(index, item): &(usize, &Value)| !items[..*index].contains(item);
                let items: Option<Vec<_>> = items.iter().enumerate().filter(is_new).map(|(_, it)| one(it)).collect();
                items.filter(|items| !items.is_empty()).map(Value::Array)
            }
            Value::String(text) if matches!(self.kind, Kind::Ids | Kind::Regions) && text.contains(',') => {
                return self.accept(&text.split(',').collect::<Value>());
            }
            _ if self.kind.is_list() => one(given).map(|item| json!([item])),
            _ => one(given),
        };
        accepted.ok_or_else(|| {
            let typed = given.as_str().map_or_else(|| given.to_string(), String::from);
            Refusal::wrong_call(
                format!("{} is no answer to `{}`", quoted(&typed), self.id),
                format!("give {}", self.form()),
            )
        })
    }

    fn word(&self, text: &str) -> Option<Value> {
        let among = |known: &mut dyn Iterator<Item = &str>| {
            known.filter(|it| is_near_miss(text, it)).map(|it| json!(it)).next()
        };
        let (lower, as_is) = (text.to_lowercase(), |is_valid: bool| is_valid.then(|| json!(text)));
        match self.kind {
            Kind::Boolean if matches!(&*lower, "y" | "yes" | "true") => Some(json!(true)),
            Kind::Boolean => matches!(&*lower, "n" | "no" | "false").then_some(json!(false)),
            Kind::Choice => among(&mut self.choices.keys().map(String::as_str)),
            Kind::Text | Kind::List => as_is(!text.is_empty() && text.chars().count() <= LONGEST_TEXT),
            Kind::Id | Kind::Ids => is_id(&lower).then(|| json!(lower)),
            Kind::Cron => Cron::parse(text).ok().map(|_| json!(text.split_whitespace().collect::<Vec<_>>().join(" "))),
            // A zone's name may differ from another's by a sign alone.
            Kind::Timezone => codes::time_zones().find(|zone| zone.eq_ignore_ascii_case(text)).map(|zone| json!(zone)),
            Kind::Regions => codes::regions().any(|region| region == lower).then(|| json!(lower)),
            Kind::Money => {
                let money = Money::parse(&text.to_uppercase()).filter(|it| codes::is_currency(&it.currency))?;
                Some(json!(money.to_string()))
            }
        }
    }

    fn form(&self) -> String {
        match self.kind {
            Kind::Boolean => "`true` or `false`".into(),
            Kind::Choice => one_of(self.choices.keys()),
            Kind::Text => format!("a text of 1 to {LONGEST_TEXT} characters"),
            Kind::List => format!("a list of at most {LONGEST_LIST} texts, none of them empty"),
            Kind::Id => "lower-case letters, digits, `-` and `_`, starting with a letter".into(),
            Kind::Ids => "a list of ids, such as `anthropic` and `openai`".into(),
            Kind::Cron => "five cron fields that can fire, such as `0 9 * * 1`".into(),
            Kind::Timezone => "an IANA time zone, such as `Asia/Karachi`".into(),
            Kind::Money => "an amount and its currency's code, such as `200 USD`".into(),
            Kind::Regions => "a list of two-letter country codes, `eu` or `eea`".into(),
        }
    }

    pub(crate) fn schema(&self) -> Value {
        let choices =
            self.choices.iter().map(|(name, means)| format!(" {name}: {}.", means.as_str().unwrap_or_default()));
        let description = self.ask.clone() + &choices.collect::<String>();
        match self.kind {
            Kind::Boolean => json!({"type": "boolean", "description": description}),
            Kind::Choice => {
                json!({"type": "string", "enum": Vec::from_iter(self.choices.keys()), "description": description})
            }
            kind if kind.is_list() => json!({"type": "array", "items": {"type": "string"}, "description": description}),
            _ => json!({"type": "string", "description": description}),
        }
    }
}
