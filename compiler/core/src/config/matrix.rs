//! What each target and scheduler can do, as dated data. Loaded only when a configuration is checked.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

type Text = &'static str;

/// The categories of data that a provider has when it runs the sessions.
pub const HOSTED: [Text; 4] = ["execution", "session_records", "logs", "inference"];

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'static")]
pub struct Matrix {
    /// Each with its meaning.
    pub capabilities: Vec<(Text, Text)>,
    /// By provider, the model that a drafted configuration starts with.
    pub models: BTreeMap<Text, Text>,
    pub targets: BTreeMap<Text, Target>,
    pub schedulers: BTreeMap<Text, Scheduler>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound = "'de: 'static")]
pub struct Target {
    pub form: Form,
    /// Nothing where the target runs its models' providers.
    pub provider: Option<Text>,
    /// It has not met its real service.
    pub preview: bool,
    pub needs_service_url: bool,
    /// Its agent may remember its own work, so a checker would have no fresh context.
    pub may_remember: bool,
    /// Nothing where the target has no scheduler of its own.
    pub host_scheduler_gap: Option<Text>,
    pub host_scheduler_timing: Option<Text>,
    pub cells: BTreeMap<Text, Cell>,
}

/// In the order in which they are recommended: each leaves its owner more to operate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    #[default]
    Plugin,
    Managed,
    Sdk,
}

#[derive(Debug, Deserialize)]
#[serde(bound = "'de: 'static")]
pub struct Cell {
    pub support: Support,
    pub evidence: Evidence,
    pub checked: Text,
    /// The test that shows it, or what was read.
    pub source: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Support {
    Native,
    /// The worker's runtime supplies it.
    Adapter,
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    Unverified,
    Documented,
    /// On the real host or SDK. A stand-in never counts.
    Tested,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound = "'de: 'static")]
pub struct Scheduler {
    pub checked: Text,
    /// Nothing where the target says.
    pub shortest_gap: Option<Text>,
    /// How late a run may start and still count as on time.
    pub tolerance: Text,
    pub limits: Text,
    pub preview: bool,
    pub only_target: Option<Text>,
    pub keeps_no_files: bool,
    pub needs_service_url: bool,
    pub needs_capacity: bool,
    pub service_controls_only: bool,
    /// It runs the target's host in its provider's cloud.
    pub is_hosted: bool,
}

#[expect(clippy::expect_used, reason = "the file is compiled in, and every test of a configuration loads it")]
pub static MATRIX: LazyLock<Matrix> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../../stdlib/horizontal/targets.json")).expect("valid"));

impl Matrix {
    /// Plugins, then managed agents, then the SDK; of each form, previews last.
    pub fn in_order(&self) -> Vec<(Text, &Target)> {
        let mut all: Vec<_> = self.targets.iter().map(|(name, target)| (*name, target)).collect();
        all.sort_by_key(|(_, target)| (target.form, target.preview, target.provider.is_none(), target.provider));
        all
    }
}

impl Target {
    /// Whether its sessions run in its provider's cloud.
    pub fn is_hosted(&self) -> bool {
        self.form == Form::Managed || self.needs_service_url
    }

    /// What the matrix does not list is not supported.
    pub fn lacks(&self, capability: &str) -> bool {
        self.cells.get(capability).is_none_or(|cell| cell.support == Support::Unsupported)
    }
}

impl Scheduler {
    /// Nothing where the target does not have this scheduler.
    pub fn gap_on(&self, target: &str) -> Option<Text> {
        let own = self.shortest_gap.or_else(|| MATRIX.targets.get(target)?.host_scheduler_gap);
        own.filter(|_| self.only_target.is_none_or(|only| only == target))
    }
}
