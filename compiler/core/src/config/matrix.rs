//! What each target and scheduler can do, as dated data. Loaded only when a configuration is checked.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
pub struct Matrix {
    pub checked: String,
    pub targets: BTreeMap<String, Target>,
    pub schedulers: BTreeMap<String, Scheduler>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    /// Nothing where the target runs its models' providers.
    pub provider: Option<String>,
    pub preview: bool,
    /// Nothing where the target has no scheduler of its own.
    pub host_scheduler_gap: Option<String>,
    /// Trigger kinds, capabilities, and `other_providers` for a role on another provider's model.
    pub unsupported: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scheduler {
    /// Nothing where the target says.
    pub shortest_gap: Option<String>,
    pub preview: bool,
    pub only_target: Option<String>,
    pub keeps_no_files: bool,
    pub needs_service_url: bool,
    pub needs_capacity: bool,
    pub service_controls_only: bool,
}

#[expect(clippy::expect_used, reason = "the file is compiled in, and every test of a configuration loads it")]
pub static MATRIX: LazyLock<Matrix> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../../stdlib/horizontal/targets.json")).expect("valid"));

impl Target {
    pub fn lacks(&self, capability: &str) -> bool {
        self.unsupported.iter().any(|name| name == capability)
    }
}
