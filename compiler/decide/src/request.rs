//! One call's input, and its schema.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ziac_core::gates::citations::split;
use ziac_core::secrets;
use ziac_core::snapshot::Source;
use ziac_core::words::quoted;
use ziac_project::Refusal;

use crate::method::{Method, unknown};
use crate::record::Record;

const ALL: &str = "all";

/// What is left out stays as the last call had it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// Null takes an answer back.
    pub answers: Map<String, Value>,
    pub assume: Vec<String>,
    pub later: Vec<String>,
    pub policies: Option<Vec<String>>,
    pub samples: Option<Vec<String>>,
    pub examples: Option<Vec<String>>,
    pub input_schema: Option<String>,
    pub output_schema: Option<String>,
    pub knowledge: Option<Source>,
    /// An empty citation brings the method's own back.
    pub cites: BTreeMap<String, String>,
}

/// Paths from the project's folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Materials {
    pub policies: Vec<String>,
    pub samples: Vec<String>,
    pub examples: Vec<String>,
    pub input_schema: Option<String>,
    pub output_schema: Option<String>,
}

impl Materials {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Request {
    /// An answer may also stand beside `answers`, where a caller is likely to put it.
    pub fn read(mut value: Value) -> Result<Self, Refusal> {
        let method = Method::load()?;
        let Some(fields) = value.as_object_mut() else {
            return Err(Refusal::wrong_call(
                "the request is not a JSON object",
                r#"start with `{"answers": {"problem": "…"}}`"#,
            ));
        };
        let beside: Vec<_> = method.questions().filter_map(|question| fields.remove_entry(&question.id)).collect();
        // Some hosts' models send null for what they leave out.
        fields.retain(|_, value| !value.is_null());
        let mut request: Self = serde_json::from_value(value).map_err(|cause| {
            Refusal::wrong_call(format!("the request cannot be read: {cause}"), "give only the fields of its schema")
        })?;
        request.answers.extend(beside);
        Ok(request)
    }

    pub(crate) fn assumes(&self, id: &str) -> bool {
        self.assume.iter().any(|named| named == id || named == ALL)
    }

    pub(crate) fn add_to(&self, record: &mut Record, method: &Method) -> Result<(), Refusal> {
        if let Some(kind) = secret_in(&json!(self)) {
            return Err(leak(kind));
        }
        for id in self.assume.iter().filter(|id| *id != ALL).chain(&self.later) {
            method.question(id)?;
        }
        for (id, given) in &self.answers {
            let question = method.question(id)?;
            record.assumed.remove(id);
            match given {
                Value::Null => record.answers.remove(id),
                given => record.answers.insert(id.clone(), question.accept(given)?),
            };
        }
        // The record is a file, which someone may have edited.
        for (id, kept) in &mut record.answers {
            *kept = method.question(id)?.accept(kept)?;
        }
        for (gate, cite) in &self.cites {
            let gates = method.gates.iter().map(|gate| gate.id.as_str());
            if !gates.clone().any(|id| id == gate) {
                return Err(unknown("gate", gate, gates));
            }
            match split(cite) {
                Some(_) => record.cites.insert(gate.clone(), cite.clone()),
                None if cite.is_empty() => record.cites.remove(gate),
                None => return Err(crate::library::malformed(cite)),
            };
        }
        if let Some(source) = &self.knowledge {
            if source.release.is_empty() || !["https://", "http://"].iter().any(|it| source.url.starts_with(it)) {
                let message =
                    format!("{} at {} is no release of a server", quoted(&source.release), quoted(&source.url));
                return Err(Refusal::wrong_call(message, "give `knowledge` an exact `release` and an HTTP `url`"));
            }
            record.knowledge = Some(source.clone());
        }
        let kept = &mut record.materials;
        for (given, kept) in [
            (&self.policies, &mut kept.policies),
            (&self.samples, &mut kept.samples),
            (&self.examples, &mut kept.examples),
        ] {
            given.iter().for_each(|given| kept.clone_from(given));
        }
        for (given, kept) in
            [(&self.input_schema, &mut kept.input_schema), (&self.output_schema, &mut kept.output_schema)]
        {
            given.iter().for_each(|given| *kept = Some(given.clone()).filter(|path| !path.is_empty()));
        }
        Ok(())
    }
}

pub(crate) fn leak(kind: &str) -> Refusal {
    Refusal::wrong_call(format!("E-SECRET: the request holds {kind}"), "take it out, and rotate it")
}

pub(crate) fn secret_in(value: &Value) -> Option<&'static str> {
    match value {
        Value::String(text) => secrets::find(text).first().map(|secret| secret.kind),
        Value::Array(items) => items.iter().find_map(secret_in),
        Value::Object(fields) => fields.values().find_map(secret_in),
        _ => None,
    }
}

/// The JSON Schema of a [`Request`], with every question, so that one call can hold a complete brief.
pub fn request_schema() -> Value {
    let method = Method::load().ok();
    let questions = method.iter().flat_map(Method::questions);
    let answers: Map<_, _> = questions.map(|question| (question.id.clone(), question.schema())).collect();
    let list = |means: &str| json!({"type": "array", "items": {"type": "string"}, "description": means});
    let text = |means: &str| json!({"type": "string", "description": means});
    json!({
        "type": "object",
        "properties": {
            "answers": {
                "type": "object",
                "description": "Only what the person has said or plainly implied. Answers are kept between calls, and what is still needed is asked.",
                "properties": answers,
            },
            "assume": list("Questions whose default the person accepts, or [\"all\"]."),
            "later": list("Questions to leave open, so that the next ones are asked."),
            "policies": list("Policy files, as text. All paths are from the project's folder."),
            "samples": list("Made-up or approved sample inputs (JSON, JSONL, YAML, CSV, text). Never production records."),
            "examples": list("Example outputs, in the order of the samples."),
            "input_schema": text("A JSON Schema file for one input."),
            "output_schema": text("A JSON Schema file for one output."),
            "knowledge": {
                "type": "object",
                "description": "An outside System of Record, if the person names one.",
                "properties": {"release": {"type": "string"}, "url": {"type": "string"}},
                "required": ["release", "url"],
            },
            "cites": {
                "type": "object",
                "description": "A gate's id to a `page#concept` that it rests on, in place of the built-in method.",
                "additionalProperties": {"type": "string"},
            },
        },
    })
}
