//! Turns a checked spec into the files of a build. Does no I/O, so equal inputs give equal bytes.
//!
//! Enforcement is the runtime's job. What is generated here is types, data, wiring and documents.

mod cloud;
pub mod company;
mod contract;
pub mod direct;
mod documents;
mod github_actions;
mod handover;
mod plugin;
mod python;
mod requirements;
mod scaffold;
mod service;
mod settings;
mod storefront;
mod support;
mod surfaces;
mod targets;
mod templates;
pub mod text;
mod worker;
mod zip;

use std::collections::BTreeMap;

use ziac_core::CheckedSpec;
use ziac_core::rules::{self, Rule};
use ziac_core::words::one_of;

use contract::Contract;
pub use handover::handover;
pub use python::stubs::{Stubs, unwritten_bindings};
pub use requirements::RUNTIME_REQUIREMENTS;
pub use storefront::Storefront;
pub use templates::Templates;
pub use text::shell as shell_word;

/// File contents by `/`-separated path.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Output {
    pub files: Files,
    /// The folder that holds the worker's `main.py`.
    pub worker: String,
}

/// Why a spec that passes every check still cannot be built.
#[derive(Debug)]
pub struct Obstacle {
    pub rule: &'static Rule,
    pub field: String,
    pub message: String,
    pub action: String,
}

pub fn generate(spec: &CheckedSpec) -> Result<Output, Vec<Obstacle>> {
    generate_from(Contract::read(spec).map_err(|obstacle| vec![obstacle])?)
}

fn generate_from(contract: Contract) -> Result<Output, Vec<Obstacle>> {
    let Some(target) = targets::named(&contract.build.target) else {
        let message = format!("this release of ziac does not support the target `{}`", contract.build.target);
        return Err(vec![Obstacle::unsupported("target", message, format!("use {}", one_of(targets::names())))]);
    };
    let obstacles = support::obstacles(&contract, target);
    if !obstacles.is_empty() {
        return Err(obstacles);
    }
    (target.generate)(&contract).and_then(|it| surfaces::add(&contract, target, it)).map_err(|obstacle| vec![obstacle])
}

impl Obstacle {
    fn unsupported(field: impl Into<String>, message: impl Into<String>, action: impl Into<String>) -> Self {
        let (field, message, action) = (field.into(), message.into(), action.into());
        Self { rule: &rules::UNSUPPORTED, field, message, action }
    }

    /// The checker and the generator disagree about the contract.
    fn internal(cause: impl std::fmt::Display) -> Self {
        Self::unsupported(
            "target",
            format!("ziac could not generate this build: {cause}"),
            "report this as a bug in ziac",
        )
    }
}
