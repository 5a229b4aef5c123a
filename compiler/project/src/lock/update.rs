//! `ziac lock`: fetches parents, pins requirements, and writes only what differs.

use std::path::Path;

use serde::Serialize;
use ziac_core::{CheckedSpec, File, config, configurations};

use super::{Lock, git, requirements, spec_hash};
use crate::{Project, Refusal, fix, stored};

#[derive(Debug, Serialize)]
pub struct Locked {
    pub spec_hash: String,
    /// The names of the files that changed.
    pub written: Vec<String>,
}

/// `runtime` is the runtime's own pinned requirements. `progress` hears of each slow step before it starts.
pub fn lock(path: &Path, runtime: &str, progress: &dyn Fn(&str)) -> Result<Locked, Refusal> {
    let mut project = Project::open(path)?;
    let old = project.judged(Lock::read(&project.db, project.layer))?;
    let parents = git::fetch_parents(&mut project, &old, progress)?;
    let (db, configs) = (&project.db, configurations(&project.db, project.layer));
    project.check(&configs)?;
    let mut new = Lock::of(&project.spec()?, parents, runtime);
    let mut writes = Vec::new();
    for file in configs {
        if let Some(wanted) = project.judged(requirements::wanted(db, file))?
            && !new.requirements.contains_key(&wanted.key())
        {
            let before = old.configurations.get(config::name(db, file)).and_then(|it| it.requirements.as_ref());
            let pins = match old.requirements.get(&wanted.key()) {
                Some(pins) if pins.suits(runtime) => pins.clone(),
                same => wanted.pin(runtime, same.or_else(|| old.requirements.get(before?)), progress)?,
            };
            new.requirements.insert(wanted.key(), pins);
        }
        if let Some(build) = buildable(&project, &new, file)? {
            let entry = project.judged(new.configuration(db, file, &build))?;
            new.configurations.insert(build.config().into(), entry);
        }
        writes.extend(spec_hash::written_into(db, file, &new.spec_hash)?.map(|text| (file, text)));
    }
    writes.iter().try_for_each(|(file, text)| fix::rewrite(db, *file, text))?;
    let mut written: Vec<String> = writes.iter().map(|(file, _)| file.name(db).into()).collect();
    if new != old {
        fix::replace_file(&project.folder().join(Lock::FILE), stored::text(&new).as_bytes())?;
        written.push(Lock::FILE.into());
    }
    Ok(Locked { spec_hash: new.spec_hash, written })
}

/// Nothing for a draft, which can be locked but has no build yet.
fn buildable(project: &Project, lock: &Lock, config: File) -> Result<Option<CheckedSpec>, Refusal> {
    match lock.checked(&project.db, config) {
        Err(found) if !found.iter().any(|it| it.is_error()) => Ok(None),
        outcome => project.judged(outcome).map(Some),
    }
}
