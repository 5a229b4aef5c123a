//! `ziac targets`: what fits a spec, what is recommended, and what its configurations chose.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use ziac_core::config::{self, fit};
use ziac_core::configurations;
use ziac_core::read::document;

use crate::{Project, Refusal};

#[derive(Debug, Serialize)]
pub struct Targets {
    /// The first that fits. One that needs a preview comes after all that do not.
    pub recommended: Option<&'static str>,
    pub targets: Vec<fit::Fit>,
    /// Each configuration's own choice, which may overrule that.
    pub configurations: BTreeMap<String, String>,
}

pub fn of(path: &Path) -> Result<Targets, Refusal> {
    let project = Project::open(path)?;
    let (db, targets) = (&project.db, fit::all(&project.worker_spec("run on a target")?));
    let chosen = |file| Some((config::name(db, file).into(), document(db, file).root.text_of("target")?.into()));
    Ok(Targets {
        recommended: targets.iter().filter(|it| it.fits).min_by_key(|it| it.asks_for_preview).map(|it| it.target),
        targets,
        configurations: configurations(db, project.layer).into_iter().filter_map(chosen).collect(),
    })
}
