//! Rewrites a configuration for another target. What only a person can know is marked unknown, never carried over.

use std::collections::{BTreeMap, BTreeSet};

use yaml_serde::{Mapping, Value};
use ziac_core::config::matrix::{HOSTED, MATRIX, Target};
use ziac_core::words::one_of;
use ziac_syntax::{Node, parse_yaml};

use crate::Refusal;

pub struct Choices<'a> {
    pub name: &'a str,
    pub target: &'a Target,
    /// By role, a provider and its model.
    pub models: BTreeMap<&'a str, (&'a str, &'a str)>,
    pub service_url: Option<&'a str>,
    pub allow_preview: bool,
}

pub struct Draft {
    pub text: String,
    /// What was chosen for the user, or left out.
    pub notes: Vec<String>,
}

impl Draft {
    /// `source` is the text of a configuration that checks clean.
    pub fn of(source: &str, choices: &Choices<'_>) -> Result<Self, Refusal> {
        let (mut root, mut notes) = (value(&parse_yaml(source).root), Vec::new());
        let before = (root["target"].as_str().and_then(|name| MATRIX.targets.get(name)), providers(&root));
        let is_moved = root["target"].as_str() != Some(choices.name);
        let loses_address = is_moved && !root["environment"]["base_url"].is_null();
        root["target"] = choices.name.into();
        if let Some(url) = choices.service_url {
            root["service_url"] = url.into();
        }
        if choices.allow_preview {
            root["allow_preview"] = true.into();
        }
        models(&mut root, choices, &mut notes)?;
        schedulers(&mut root, choices.name, &mut notes);
        let is_foreign = |field: &str| if field == "environment" { is_moved } else { choices.target.lacks(field) };
        for field in ["environment", "surfaces"].into_iter().filter(|field| is_foreign(field)) {
            let removed = root.as_mapping_mut().and_then(|fields| fields.shift_remove(field));
            notes.extend(removed.map(|_| format!("`{field}` is left out, as it belongs to the other target")));
        }
        let left: BTreeSet<String> =
            before.1.into_iter().chain(before.0.and_then(|it| it.provider).map(Into::into)).collect();
        inventory(&mut root, choices, &left, loses_address, &mut notes);
        let failed =
            |cause| Refusal::failed(format!("cannot write the draft: {cause}"), "copy the configuration by hand");
        Ok(Self { text: yaml_serde::to_string(&root).map_err(failed)?, notes })
    }
}

fn value(node: &Node) -> Value {
    match &node.value {
        ziac_syntax::Value::Null | ziac_syntax::Value::Broken => Value::Null,
        ziac_syntax::Value::Bool(flag) => (*flag).into(),
        // A field that takes text takes `1.10` as it was typed.
        ziac_syntax::Value::Number(text) => match text.parse::<yaml_serde::Number>() {
            Ok(number) if number.to_string() == text.as_str() => Value::Number(number),
            _ => text.as_str().into(),
        },
        ziac_syntax::Value::Text(text) => text.as_str().into(),
        ziac_syntax::Value::List(elements) => elements.iter().map(value).collect(),
        ziac_syntax::Value::Map(entries) => {
            Value::Mapping(entries.iter().map(|entry| (entry.key.as_str().into(), value(&entry.node))).collect())
        }
    }
}

fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Mapping(fields.into_iter().map(|(name, value)| (name.into(), value)).collect::<Mapping>())
}

/// Those of the models, and of the surfaces' hosts.
fn providers(root: &Value) -> BTreeSet<String> {
    let models = root["models"].as_mapping().into_iter().flat_map(Mapping::values);
    let mut all: BTreeSet<String> = models.filter_map(|model| model["provider"].as_str().map(Into::into)).collect();
    let surfaces = root["surfaces"].as_sequence().into_iter().flatten();
    all.extend(surfaces.filter_map(|it| MATRIX.targets.get(it.as_str()?)?.provider).map(String::from));
    all
}

/// A target's own provider takes every role, so that no data goes on to the provider that is being left.
fn models(root: &mut Value, choices: &Choices<'_>, notes: &mut Vec<String>) -> Result<(), Refusal> {
    let roles: Vec<&str> =
        root["models"].as_mapping().into_iter().flat_map(Mapping::keys).filter_map(Value::as_str).collect();
    if let Some(unknown) = choices.models.keys().find(|role| !roles.contains(role)) {
        let action = if roles.is_empty() { "remove `--model`".into() } else { format!("name {}", one_of(roles)) };
        return Err(Refusal::wrong_call(format!("the configuration has no model for `{unknown}`"), action));
    }
    for (role, bound) in root.get_mut("models").and_then(Value::as_mapping_mut).into_iter().flatten() {
        let role = role.as_str().unwrap_or_default();
        let own = choices.target.provider.filter(|own| bound["provider"].as_str() != Some(own));
        let (provider, model) = match (choices.models.get(role), own.and_then(|own| MATRIX.models.get_key_value(own))) {
            (Some(chosen), _) => *chosen,
            (None, Some((provider, model))) => {
                notes.push(format!("`{role}` is given `{model}`; `--model {role}=PROVIDER/MODEL` chooses another"));
                (*provider, *model)
            }
            (None, None) => continue,
        };
        *bound = record([("provider", provider.into()), ("model", model.into())]);
    }
    Ok(())
}

fn schedulers(root: &mut Value, target: &str, notes: &mut Vec<String>) {
    let triggers = root.get_mut("bindings").and_then(|bindings| bindings.get_mut("triggers"));
    for (id, bound) in triggers.and_then(Value::as_mapping_mut).into_iter().flatten() {
        let Some((name, profile)) = bound["scheduler"].as_str().and_then(|it| MATRIX.schedulers.get_key_value(it))
        else {
            continue;
        };
        if profile.gap_on(target).is_none() {
            let id = id.as_str().unwrap_or_default();
            notes.push(format!("`{id}` is fired by `builtin`, as `{target}` does not have `{name}`"));
            *bound = record([("scheduler", "builtin".into())]);
        }
    }
}

/// Evidence about one provider says nothing of another, or of another way to reach it, so each starts as unknown.
fn inventory(
    root: &mut Value,
    choices: &Choices<'_>,
    before: &BTreeSet<String>,
    loses_address: bool,
    notes: &mut Vec<String>,
) {
    let now: BTreeSet<String> = providers(root).into_iter().chain(choices.target.provider.map(Into::into)).collect();
    let mut entries = root["data_inventory"].as_sequence().cloned().unwrap_or_default();
    entries.retain(|entry| entry["provider"].as_str().is_none_or(|it| now.contains(it) || !before.contains(it)));
    // `environment.base_url` says where `openai` is reached.
    let is_rerouted = |provider: &str| loses_address && provider == "openai";
    entries.retain(|entry| {
        entry["category"].as_str() != Some("inference") || !entry["provider"].as_str().is_some_and(is_rerouted)
    });
    let unproven = now.iter().filter(|provider| !before.contains(*provider) || is_rerouted(provider.as_str()));
    let models = unproven.map(|provider| (provider.as_str(), "inference", format!("Models of {provider}")));
    let host = choices.target.provider.filter(|_| choices.target.is_hosted());
    let hosted = host
        .into_iter()
        .flat_map(|host| HOSTED.map(|it| (host, it, format!("{}, {}", choices.name, it.replace('_', " ")))));
    for (provider, category, component) in models.chain(hosted) {
        if entries.iter().any(|entry| entry["component"].as_str() == Some(component.as_str())) {
            continue;
        }
        notes.push(format!("`data_inventory` has a new entry, \"{component}\", whose location is unknown"));
        entries.push(record([
            ("component", component.into()),
            ("category", category.into()),
            ("provider", provider.into()),
            ("location", "unknown".into()),
            ("data_classes", vec!["what the roles read and write"].into()),
            ("retention", "Unknown. See the account's agreement with the provider.".into()),
        ]));
    }
    if !entries.is_empty() || root.get("data_inventory").is_some() {
        root["data_inventory"] = entries.into();
    }
}
