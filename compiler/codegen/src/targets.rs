//! One module per target. A target adds wiring around the worker, and no rules.

pub mod claude_code;
mod cloud_plugins;
pub mod codex;
mod managed_agents;
mod openai_agents;
pub mod opencode;
mod routines;
mod workspace_agent;

use std::collections::BTreeSet;

use serde::Serialize;

use crate::contract::Contract;
use crate::settings::Setting;
use crate::text::variable;
use crate::{Obstacle, Output};

#[rustfmt::skip]
pub const ALL: &[&Target] = &[
    &claude_code::TARGET,
    &openai_agents::TARGET,
    &codex::TARGET,
    &opencode::TARGET,
    &cloud_plugins::COWORK,
    &cloud_plugins::CHATGPT_WORK,
    &managed_agents::TARGET,
    &workspace_agent::TARGET,
];

pub struct Target {
    pub name: &'static str,
    pub host: Host,
    pub profile: Profile,
    /// The vendor's pinned packages, which its workers get beside the common ones.
    pub requirements: &'static str,
    /// Those that it can wire. `support` refuses any other.
    pub schedulers: &'static [&'static str],
    /// The keys of a configuration's `environment`.
    pub settings: &'static [Setting],
    /// What it cannot do, beyond what `support` refuses for every target.
    pub obstacles: fn(&Contract) -> Vec<Obstacle>,
    pub generate: fn(&Contract) -> Result<Output, Obstacle>,
}

/// What runs the model, as the templates speak of it.
#[derive(Serialize)]
pub struct Host {
    pub name: &'static str,
    /// Empty where it runs any provider's models.
    pub provider: &'static str,
    /// The variables that agent tasks need, such as a provider's key.
    pub keys: &'static [&'static str],
    /// The command that puts the tested release on a CI runner. Empty where `setup` is enough.
    pub install: &'static str,
    /// A sentence on where it keeps conversations.
    pub keeps: &'static str,
}

/// What the runtime needs to know of a target. The contract carries it.
#[derive(Serialize)]
pub struct Profile {
    /// Its way to a model, a module of the runtime's `adapters`.
    pub adapter: &'static str,
    /// An attached host is then only a surface, and gets no task.
    pub drives_its_model: bool,
    /// A vendor's harness stands before the model, and adds to each prompt.
    pub has_host: bool,
    /// A pattern for where its cloud returns to once an account is linked.
    pub callback: Option<&'static str>,
    /// The hosts of a cloud that runs the plugin, and calls the service.
    pub visits_from: &'static [&'static str],
}

impl Profile {
    pub const fn of(adapter: &'static str) -> Self {
        Self { adapter, drives_its_model: false, has_host: true, callback: None, visits_from: &[] }
    }
}

impl Host {
    pub fn keys_for(&self, contract: &Contract) -> BTreeSet<String> {
        let roles = contract.spec.roles.iter().filter(|_| self.provider.is_empty());
        let providers = roles.filter_map(|role| contract.provider_of(&role.id));
        let theirs = providers.map(|provider| format!("{}_API_KEY", variable(provider)));
        theirs.chain(self.keys.iter().map(|key| (*key).to_owned())).collect()
    }
}

pub fn named(name: &str) -> Option<&'static Target> {
    ALL.iter().copied().find(|target| target.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|target| target.name)
}
