//! `openai-agents-sdk`: the worker as an application that drives the model itself, with a Dockerfile.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Host, Profile, Target};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::settings::{Kind, Setting};
use crate::text::variable;
use crate::{Files, Obstacle, Output, documents, github_actions, plugin, requirements, worker};

pub const TARGET: Target = Target {
    name: "openai-agents-sdk",
    host: Host {
        name: "the OpenAI Agents SDK",
        provider: "OpenAI",
        keys: &["OPENAI_API_KEY"],
        install: "",
        keeps: "The SDK keeps no conversation, and asks OpenAI not to store a response.",
    },
    profile: Profile { drives_its_model: true, has_host: false, ..Profile::of("openai_agents") },
    requirements: requirements::OPENAI_AGENTS,
    schedulers: &["builtin", github_actions::SCHEDULER],
    settings: SETTINGS,
    obstacles,
    generate,
};

const BASE_IMAGE: &str = "python:3.11-slim-bookworm";

#[rustfmt::skip]
const SETTINGS: &[Setting] = &[
    Setting::new("api", Kind::Choice(&["responses", "chat_completions"]), "The API of the provider `openai`. By default `responses`."),
    Setting::new("base_image", Kind::Text, "What the Dockerfile starts from: a Debian image with Python 3.11 or later."),
    Setting::new("base_url", Kind::Text, "Where the provider `openai` is reached. It wins over OPENAI_BASE_URL."),
    Setting::new("max_output_tokens", Kind::Count, "The most that a model writes in one reply. By default 16384."),
    Setting::new("reasoning_effort", Kind::Choice(&["none", "minimal", "low", "medium", "high", "xhigh", "max"]), "For OpenAI's models. By default the model's own."),
    Setting::new("request_seconds", Kind::Count, "How long a reply is waited for. By default 300."),
    Setting::new("tracing", Kind::Flag, "Sends the SDK's traces, without inputs or outputs, to OpenAI. Off by default."),
];

fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let given = &contract.document["build"]["environment"];
    let text_fails = |name: &str, fits: fn(&str) -> bool| given[name].as_str().is_some_and(|text| !fits(text));
    let is_below = |name: &str, least| given[name].as_u64().is_some_and(|count| count < least);
    let faults = [
        ("base_image", text_fails("base_image", is_reference), "write an image's name, such as `python:3.12-slim`"),
        (
            "base_url",
            text_fails("base_url", |url| {
                url.strip_prefix("https://").is_some_and(|it| is_reference(it) && !it.contains('@'))
            }),
            "write a plain `https://` URL, such as `https://eu.api.openai.com/v1`",
        ),
        ("max_output_tokens", is_below("max_output_tokens", 16), "write 16 or more"),
        ("request_seconds", is_below("request_seconds", 1), "write 1 or more"),
    ];
    let refuse = |(name, _, action)| {
        Obstacle::unsupported(format!("environment.{name}"), format!("`{name}` cannot have this value"), action)
    };
    faults.into_iter().filter(|fault| fault.1).map(refuse).collect()
}

/// One word, in which a Dockerfile expands nothing.
fn is_reference(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "._-/:@".contains(it))
}

fn generate(contract: &Contract) -> Result<Output, Obstacle> {
    let build = &contract.document["build"];
    let providers: BTreeSet<_> = contract.spec.roles.iter().filter_map(|role| contract.provider_of(&role.id)).collect();
    let providers: Vec<_> =
        (providers.into_iter()).map(|provider| json!({"name": provider, "prefix": variable(provider)})).collect();
    let own = json!({
        "providers": providers,
        "image": contract.slug(),
        "base_image": build["environment"]["base_image"].as_str().unwrap_or(BASE_IMAGE),
        "is_traced": build["environment"]["tracing"] == true,
    });
    let scaffold = Scaffold::new(contract, &TARGET, "worker", own)?;
    let mut files = Files::from([
        ("Dockerfile".into(), scaffold.render("openai-agents/Dockerfile", &json!({}))?),
        (".dockerignore".into(), b"*\n!worker\n".to_vec()),
        documents::identity_file(contract),
    ]);
    files.extend(in_folder("worker", worker::files(contract)));
    let mut output = scaffold.finish(files, "openai-agents/README.md")?;
    plugin::add_overlay(contract, &mut output.files)?;
    Ok(output)
}
