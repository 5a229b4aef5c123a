//! The one input of code generation. Only a clean check can make it.

mod company;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use ziac_syntax::Json;

use super::contract::Bundle;
use super::digest::{self, sha256};
use super::render::{Paths, render};
use super::resolved::{layers, unresolved, written_out};
use super::shipped;
use crate::config::matrix::MATRIX;
use crate::config::{self, Build};
use crate::fields::{BUILD, Names};
use crate::gates::Stage;
use crate::read::header;
use crate::{Data, Db, Diagnostic, File, check_layer};

/// A project and one configuration that passed every gate, with every file that ships.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckedSpec {
    contract: Value,
    files: BTreeMap<String, Vec<u8>>,
    requirements: String,
}

impl CheckedSpec {
    /// `requirements` is the hash-pinned text from the lock. On failure, gives every diagnostic.
    /// An open decision and a missing snapshot, which `check` only warns of, are refused here.
    pub fn new(db: &dyn Db, config: File, requirements: &str) -> Result<Self, Vec<Diagnostic>> {
        let layer = config::project_of(db, config);
        let mut found = check_layer(db, layer, &[config]);
        let is_clean = |found: &[Diagnostic]| !found.iter().any(Diagnostic::stops_a_build);
        let Some(build) = Build::new(db, config).filter(|build| build.stage == Stage::Worker && is_clean(&found))
        else {
            return Err(found);
        };
        let mut files = shipped::files(&build, &mut found);
        found.extend(config::residency::unlisted_cloud(&build));
        if !is_clean(&found) {
            return Err(found);
        }
        let (spec, settings) = (&build.spec, build.root.with("spec_hash", None));
        let spec_hash = digest::spec_hash(spec);
        let build_hash = digest::of(spec, |style| {
            Json::object([
                ("build", render(&BUILD, &settings, style)),
                ("spec_hash", Json::text(&spec_hash)),
                ("files", Json::object(files.iter().map(|(path, content)| (path, Json::text(sha256(content)))))),
                ("requirements", Json::text(sha256(requirements))),
            ])
        });
        let mut bundle = Bundle::new(spec);
        let mut fields = written_out(spec, &mut bundle);
        let definitions = bundle.definitions();
        files.append(&mut bundle.files);
        let tier = |criterion: &crate::Item| header(db, criterion.id_loc().file).text_of("kind");
        let tiers: BTreeMap<_, _> =
            spec.all(Names::Criterion).iter().map(|criterion| (criterion.id(), tier(criterion))).collect();
        let mut contract = json!({"format": 1});
        if let Json::Object(fields) = &mut fields {
            fields.retain(|name, _| name != "af_spec" && name != "kind");
            for (name, value) in
                ["name", "description", "owner"].into_iter().filter_map(|it| Some((it, fields.remove(it)?)))
            {
                contract[name] = Value::from(&value);
            }
        }
        let rest = [
            ("config", json!(config::name(db, config))),
            ("spec_hash", json!(spec_hash)),
            ("build_hash", json!(build_hash)),
            ("layers", json!(layers(spec))),
            ("tiers", json!(tiers)),
            ("spec", Value::from(&fields)),
            ("build", Value::from(&render(&BUILD, &settings, &mut Paths))),
            ("$defs", Value::from(&definitions)),
            ("removed_tools", spec.composed.removed_tools.keys().map(|name| name.as_str()).collect()),
            ("unresolved", json!(unresolved(db, layer))),
        ];
        rest.into_iter().for_each(|(name, value)| contract[name] = value);
        for (index, trigger) in spec.all(Names::Trigger).iter().enumerate() {
            if let Some(Data::Cron(cron)) = trigger.get("cron").map(|cron| &cron.data) {
                contract["spec"]["triggers"][index]["fires"] = json!(cron.1.to_string());
                let scheduler = build.binding("triggers", trigger.id()).and_then(|it| it.text_of("scheduler"));
                if let Some(tolerance) = scheduler.and_then(|name| Some(MATRIX.schedulers.get(name)?.tolerance)) {
                    contract["spec"]["triggers"][index]["tolerance"] = json!(tolerance);
                }
            }
        }
        Ok(Self { contract, files, requirements: requirements.into() })
    }

    /// Adds the runtime's pinned requirements on this target, which are outside `build_hash`, to the bound code's.
    pub fn beside(mut self, runtime: &super::requirements::Requirements) -> Self {
        self.requirements.insert_str(0, &runtime.on(self.contract["build"]["target"].as_str().unwrap_or_default()));
        self
    }

    /// The resolved spec, the configuration and every type, as the worker reads them.
    pub fn contract(&self) -> &Value {
        &self.contract
    }

    /// Under `artifacts/LAYER/`, `bound/` and `overlay/`.
    pub fn files(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.files
    }

    /// The bound code's, and after [`Self::beside`] the runtime's too.
    pub fn requirements(&self) -> &str {
        &self.requirements
    }

    pub fn name(&self) -> &str {
        self.text("name")
    }

    pub fn config(&self) -> &str {
        self.text("config")
    }

    pub fn spec_hash(&self) -> &str {
        self.text("spec_hash")
    }

    pub fn build_hash(&self) -> &str {
        self.text("build_hash")
    }

    fn text(&self, name: &str) -> &str {
        self.contract[name].as_str().unwrap_or_default()
    }
}
