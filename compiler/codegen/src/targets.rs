//! One module per target. A target adds wiring around the worker, and no rules.

mod claude_code;
mod openai_agents;

use serde::Serialize;

use crate::contract::Contract;
use crate::settings::Setting;
use crate::{Obstacle, Output};

#[rustfmt::skip]
const ALL: &[&Target] = &[
    &claude_code::TARGET,
    &openai_agents::TARGET,
];

pub struct Target {
    pub name: &'static str,
    pub host: Host,
    /// Those that it can wire. `support` refuses any other.
    pub schedulers: &'static [&'static str],
    /// The keys of a configuration's `environment`.
    pub settings: &'static [Setting],
    pub has_vault: bool,
    pub has_surfaces: bool,
    /// What it cannot do, beyond what `support` refuses for every target.
    pub obstacles: fn(&Contract) -> Vec<Obstacle>,
    pub generate: fn(&Contract) -> Result<Output, Obstacle>,
}

/// What runs the model, as the templates speak of it.
#[derive(Serialize)]
pub struct Host {
    pub name: &'static str,
    pub provider: &'static str,
    /// The variables that agent tasks need, such as a provider's key.
    pub keys: &'static [&'static str],
    /// The command that puts the tested release on a CI runner. Empty where `setup` is enough.
    pub install: &'static str,
    /// A sentence on where it keeps conversations.
    pub keeps: &'static str,
}

pub fn named(name: &str) -> Option<&'static Target> {
    ALL.iter().copied().find(|target| target.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|target| target.name)
}
