//! The parts of the checked contract that generation decides on. Templates read the whole document.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use ziac_core::CheckedSpec;

use crate::support::items;
use crate::text::slug;
use crate::{Files, Obstacle};

pub struct Contract<'a> {
    pub document: &'a Value,
    /// The shipped artifacts, bound code and overlay.
    pub inputs: &'a Files,
    /// Empty when the configuration pins none of its own.
    pub requirements: &'a str,
    pub name: &'a str,
    pub config: &'a str,
    pub spec: Spec,
    pub build: Build,
}

#[derive(Deserialize)]
pub struct Spec {
    #[serde(default)]
    pub roles: Vec<Role>,
    pub triggers: Vec<Trigger>,
}

#[derive(Deserialize)]
pub struct Role {
    pub id: String,
    pub instructions: String,
}

#[derive(Deserialize)]
pub struct Trigger {
    pub id: String,
    pub kind: String,
    pub cron: Option<String>,
    pub timezone: Option<String>,
    pub source: Option<String>,
    #[serde(default)]
    pub public: bool,
}

#[derive(Deserialize)]
pub struct Build {
    pub target: String,
    pub service_url: Option<String>,
    #[serde(default)]
    pub bindings: Bindings,
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
    #[serde(default)]
    pub surfaces: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Bindings {
    pub triggers: BTreeMap<String, TriggerBinding>,
}

#[derive(Deserialize)]
pub struct TriggerBinding {
    pub scheduler: Option<String>,
    pub endpoint: Option<String>,
    #[serde(default)]
    pub secrets: Vec<String>,
}

impl<'a> Contract<'a> {
    pub fn read(checked: &'a CheckedSpec) -> Result<Self, Obstacle> {
        let document = checked.contract();
        Ok(Self {
            document,
            inputs: checked.files(),
            requirements: checked.requirements(),
            name: checked.name(),
            config: checked.config(),
            spec: Spec::deserialize(&document["spec"]).map_err(Obstacle::internal)?,
            build: Build::deserialize(&document["build"]).map_err(Obstacle::internal)?,
        })
    }

    pub fn scheduled_by(&self, scheduler: &str) -> impl Iterator<Item = &Trigger> {
        self.spec.triggers.iter().filter(move |trigger| {
            self.build
                .bindings
                .triggers
                .get(&trigger.id)
                .is_some_and(|bound| bound.scheduler.as_deref() == Some(scheduler))
        })
    }

    pub fn provider_of(&self, role: &str) -> Option<&'a str> {
        self.document["build"]["models"][role]["provider"].as_str()
    }

    pub fn tools(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        items(&self.document["spec"]["tools"])
    }

    /// The name by which a host knows the worker.
    pub fn plugin(&self) -> String {
        slug(self.name)
    }

    /// Worker and configuration as one name that any host or file system takes.
    pub fn slug(&self) -> String {
        slug(&format!("{}-{}", self.name, self.config))
    }
}

impl Build {
    /// The variable and the name of each secret that comes from the environment.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.secrets.iter().filter_map(|(name, place)| Some((place.strip_prefix("env:")?, name.as_str())))
    }
}

impl Role {
    /// The instructions' path among the inputs, and in the worker's folder.
    pub fn instructions_path(&self) -> String {
        format!("artifacts/{}", self.instructions.replacen(':', "/", 1))
    }
}
