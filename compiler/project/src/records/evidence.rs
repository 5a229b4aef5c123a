//! Eval results and a build's progress. Each names the exact output that it is about, and counts for no other.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ziac_core::CheckedSpec;
use ziac_core::output::digest::sha256;

use super::{FOLDER, entries, entry_path, now};
use crate::output::Files;
use crate::stored::{self, FORMAT};
use crate::{Project, Refusal, write};

/// One run of the suite.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    format: u64,
    pub time: String,
    /// Counts up for one output, so that no clock decides which result is the last.
    sequence: u64,
    config: String,
    spec_hash: String,
    build_hash: String,
    /// Of every generated file, so it covers the runtime, the suite and the adapter too.
    output_hash: String,
    versions: BTreeMap<String, String>,
    target: String,
    models: Value,
    pub live: bool,
    pub passed: bool,
    /// By criterion. A failure's values stay out, as a live run may have read real data.
    pub results: BTreeMap<String, Verdict>,
    pub usage: Value,
    pub attempts: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub status: String,
    /// How a rubric was graded.
    pub grading: Option<String>,
}

fn output_hash(files: &Files) -> String {
    sha256(files.iter().map(|(path, bytes)| format!("{path}\0{}\n", sha256(bytes))).collect::<String>())
}

impl Evidence {
    /// With no results yet.
    pub fn of(spec: &CheckedSpec, files: &Files, live: bool) -> Self {
        let build = &spec.contract()["build"];
        let system = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
        Self {
            format: FORMAT,
            time: now(),
            sequence: 0,
            config: spec.config().into(),
            spec_hash: spec.spec_hash().into(),
            build_hash: spec.build_hash().into(),
            output_hash: output_hash(files),
            versions: [("ziac".into(), env!("CARGO_PKG_VERSION").into()), ("system".into(), system)].into(),
            target: build["target"].as_str().unwrap_or_default().into(),
            models: if live { build["models"].clone() } else { Value::Null },
            live,
            passed: false,
            results: BTreeMap::new(),
            usage: Value::Null,
            attempts: None,
        }
    }

    pub fn record(mut self, project: &Project) -> Result<(), Refusal> {
        let (fresh, _) = Self::about(project, &self.output_hash)?;
        self.sequence = fresh.iter().map(|it| it.sequence).max().map_or(1, |last| last.saturating_add(1));
        let text = ziac_core::secrets::mask(&stored::text(&self)).into_owned();
        write::file(&project.folder().join(entry_path("evals", &self.time, &text)), text.as_bytes())
    }

    /// The last rehearsal and the last live run of an output, and how many results are of other outputs.
    /// Where two branches each ran it last, both count.
    pub fn standing(project: &Project, files: &Files) -> Result<(Vec<Self>, usize), Refusal> {
        let (fresh, stale) = Self::about(project, &output_hash(files))?;
        let is_last = |own: &&Self| fresh.iter().all(|other| other.live != own.live || other.sequence <= own.sequence);
        Ok((fresh.iter().filter(is_last).cloned().collect(), stale))
    }

    fn about(project: &Project, output_hash: &str) -> Result<(Vec<Self>, usize), Refusal> {
        let all = project.judged(entries::<Self>(&project.db, project.layer, "evals"))?.into_iter().map(|(_, it)| it);
        let (fresh, stale): (Vec<_>, Vec<_>) = all.partition(|evidence| evidence.output_hash == output_hash);
        Ok((fresh, stale.len()))
    }
}

/// The steps that a build finished before it was stopped. It is gone once a build reaches a verdict.
#[derive(Serialize, Deserialize)]
pub struct Progress {
    format: u64,
    output_hash: String,
    done: Vec<String>,
    #[serde(skip)]
    path: PathBuf,
}

impl Progress {
    /// One that cannot be read only means that the steps are done again.
    pub fn resume(project: &Project, config: &str, files: &Files) -> Self {
        let path = project.folder().join(FOLDER).join("progress").join(format!("{config}.json"));
        let output_hash = output_hash(files);
        let earlier = std::fs::read_to_string(&path).ok().and_then(|text| stored::parse::<Self>(&text).ok());
        let done = earlier.filter(|it| it.output_hash == output_hash).map(|it| it.done).unwrap_or_default();
        Self { format: FORMAT, output_hash, done, path }
    }

    pub fn has(&self, step: &str) -> bool {
        self.done.iter().any(|done| done == step)
    }

    pub fn add(&mut self, step: &str) -> Result<(), Refusal> {
        self.done.extend((!self.has(step)).then(|| step.into()));
        write::file(&self.path.with_file_name(".gitignore"), b"*\n")?;
        write::file(&self.path, stored::text(self).as_bytes())
    }

    pub fn finish(self) {
        _ = std::fs::remove_file(self.path);
    }
}
