//! A target's deployment settings. One declaration judges `environment` and makes the shipped schema.

use serde_json::{Map, Value, json};
use ziac_core::words::one_of;

use crate::Obstacle;
use crate::contract::Contract;
use crate::targets::Target;

pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    pub about: &'static str,
}

pub enum Kind {
    Text,
    Count,
    Flag,
    Choice(&'static [&'static str]),
}

impl Setting {
    pub const fn new(name: &'static str, kind: Kind, about: &'static str) -> Self {
        Self { name, kind, about }
    }
}

impl Kind {
    fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Count => value.is_u64(),
            Self::Flag => value.is_boolean(),
            Self::Choice(options) => value.as_str().is_some_and(|it| options.contains(&it)),
        }
    }

    fn in_words(&self) -> String {
        match self {
            Self::Text => "text".into(),
            Self::Count => "a whole number".into(),
            Self::Flag => "`true` or `false`".into(),
            Self::Choice(options) => one_of(options.iter()),
        }
    }

    fn schema(&self) -> Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Count => json!({"type": "integer", "minimum": 0}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Choice(options) => json!({"enum": options}),
        }
    }
}

pub fn obstacles(contract: &Contract, target: &Target) -> Vec<Obstacle> {
    let (given, none) = (&contract.document["build"]["environment"], Map::new());
    let Some(given) = given.as_object().or(given.is_null().then_some(&none)) else {
        return vec![Obstacle::unsupported("environment", "`environment` is no mapping", "write `{NAME: VALUE}`")];
    };
    let wrong = given.iter().filter_map(|(name, value)| {
        let (message, action) = match target.settings.iter().find(|setting| setting.name == name) {
            Some(setting) if setting.kind.admits(value) => return None,
            Some(setting) => {
                (format!("`{name}` has the wrong kind of value"), format!("write {}", setting.kind.in_words()))
            }
            None if target.settings.is_empty() => {
                (format!("`{}` has no deployment settings", target.name), format!("remove `{name}`"))
            }
            None => (
                format!("`{}` has no setting `{name}`", target.name),
                format!("use {}", one_of(target.settings.iter().map(|setting| setting.name))),
            ),
        };
        Some(Obstacle::unsupported(format!("environment.{name}"), message, action))
    });
    wrong.collect()
}

/// What a deployment is given: the configuration's `environment`, and the variables of its process.
pub fn schema(contract: &Contract, target: &Target) -> Value {
    let described = |mut schema: Value, about: &str| {
        schema["description"] = json!(about);
        schema
    };
    let settings: Map<_, _> =
        target.settings.iter().map(|it| (it.name.into(), described(it.kind.schema(), it.about))).collect();
    let secrets: Vec<_> = contract.build.variables().collect();
    let own = [
        ("ZIAC_STATE_DIR", "The state folder."),
        ("ZIAC_DATABASE_URL", "A `postgresql://` URL that takes the place of the state folder's SQLite."),
    ];
    let keys = target.host.keys_for(contract);
    let variables: Map<_, _> = (own.into_iter().map(|(variable, about)| (variable, about.to_owned())))
        .chain(keys.iter().map(|key| (key.as_str(), format!("For agent tasks on {}.", target.host.name))))
        .chain(secrets.iter().map(|(variable, name)| (*variable, format!("The secret `{name}`."))))
        .map(|(variable, about)| (variable.into(), described(Kind::Text.schema(), &about)))
        .collect();
    let required: std::collections::BTreeSet<_> = secrets.iter().map(|(variable, _)| variable).collect();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": format!("Settings of {} on {}", contract.name, target.name),
        "type": "object",
        "properties": {
            "environment": {"type": "object", "properties": settings, "additionalProperties": false},
            "variables": {"type": "object", "properties": variables, "required": required},
        },
    })
}
