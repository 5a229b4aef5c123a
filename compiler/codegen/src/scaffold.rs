//! What every target's output has around its worker: the pages, the records and the heartbeat's workflow.

use serde_json::{Value, json};

use crate::contract::Contract;
use crate::targets::Target;
use crate::templates::Templates;
use crate::text::json_file;
use crate::{Files, Obstacle, Output, documents, github_actions, plugin, service, settings};

pub struct Scaffold<'a> {
    pub contract: &'a Contract<'a>,
    target: &'a Target,
    templates: Templates,
    worker: String,
    workflow: Option<String>,
}

impl<'a> Scaffold<'a> {
    /// `worker` is the folder of `main.py`. Every template sees the keys of `own`, which win over the shared ones.
    pub fn new(contract: &'a Contract, target: &'a Target, worker: &str, own: Value) -> Result<Self, Obstacle> {
        let workflow = github_actions::workflow(contract, &target.host)?;
        let mut shared = json!({
            "identity": documents::identity(contract),
            "has_chat": contract.spec.triggers.iter().any(|trigger| trigger.kind == "chat"),
            "has_builtin_schedule": contract.scheduled_by("builtin").next().is_some(),
            "plugin": contract.plugin(),
            "marketplace": plugin::marketplace_name(contract),
            "host": target.host,
            "service": service::description(contract),
            "worker": worker,
            "main": format!("python3 {worker}/main.py"),
            "workflow": workflow,
        });
        for (key, value) in own.as_object().into_iter().flatten() {
            shared[key] = value.clone();
        }
        let (templates, workflow) = (Templates::new(contract.document, &shared)?, workflow["path"].as_str());
        Ok(Self { contract, target, templates, worker: worker.into(), workflow: workflow.map(Into::into) })
    }

    pub fn render(&self, template: &str, own: &Value) -> Result<Vec<u8>, Obstacle> {
        self.templates.render(template, own)
    }

    /// Adds the shared files to a target's own. `readme` is the template of its operating instructions.
    pub fn finish(self, mut files: Files, readme: &str) -> Result<Output, Obstacle> {
        files.insert("generation.json".into(), json_file(&documents::generation_record(self.contract, &self.worker)));
        files.insert("settings.schema.json".into(), json_file(&settings::schema(self.contract, self.target)));
        let pages = [("README.md", readme), ("DATA-HANDLING.md", "common/data-handling.md")];
        for (path, template) in
            pages.into_iter().chain(self.workflow.as_deref().zip(Some("github-actions/heartbeat.yml")))
        {
            files.insert(path.into(), self.render(template, &json!({}))?);
        }
        Ok(Output { files, worker: self.worker })
    }
}

pub fn in_folder(folder: &str, files: Files) -> impl Iterator<Item = (String, Vec<u8>)> {
    files.into_iter().map(move |(path, bytes)| (format!("{folder}/{path}"), bytes))
}
