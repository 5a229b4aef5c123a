//! `ziac lock`: fetches parents, pins requirements, and writes only what differs.

use std::path::Path;

use serde::Serialize;
use ziac_core::output::requirements::Requirements;
use ziac_core::report::shown_path;
use ziac_core::snapshot::{self, Source};
use ziac_core::{config, configurations};

use super::knowledge::{self, Pin, Unavailable};
use super::{Lock, git, needs, requirements, spec_hash};
use crate::{Project, Refusal, records, stored, write};

#[derive(Debug, Serialize)]
pub struct Locked {
    pub spec_hash: String,
    /// The names of the files that changed.
    pub written: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<Unavailable>,
}

/// `runtime` is the runtime's own pinned requirements. `progress` hears of each slow step before it starts.
pub fn lock(path: &Path, runtime: &Requirements, progress: &dyn Fn(&str)) -> Result<Locked, Refusal> {
    lock_open(&mut Project::open_any(path)?, runtime, progress)
}

/// For a project that is already read. Its database does not see what this writes.
pub(crate) fn lock_open(
    project: &mut Project,
    runtime: &Requirements,
    progress: &dyn Fn(&str),
) -> Result<Locked, Refusal> {
    update(project, runtime, false, progress)
}

/// For a layer that has just been migrated, and so may pin another major version of a parent.
pub fn lock_across(path: &Path, runtime: &Requirements, progress: &dyn Fn(&str)) -> Result<Locked, Refusal> {
    update(&mut Project::open_any(path)?, runtime, true, progress)
}

/// Makes the cache hold every parent that is named now, and writes nothing in the project.
pub fn fetch(project: &mut Project, progress: &dyn Fn(&str)) -> Result<Lock, Refusal> {
    let old = project.judged(Lock::read(&project.db, project.layer))?;
    git::fetch_parents(project, &old, progress).map(|_| old)
}

/// A company's build rests on those of its workers, so their locks come first. Gives the files that changed.
fn lock_workers(
    company: &mut Project,
    runtime: &Requirements,
    progress: &dyn Fn(&str),
) -> Result<Vec<String>, Refusal> {
    let (workers, mut written) = (company.workers(), Vec::new());
    if workers.is_empty() {
        return Ok(written);
    }
    workers.iter().try_for_each(|worker| fetch(&mut Project::open(worker)?, progress).map(drop))?;
    company.db.reload_all();
    company.check(&configurations(&company.db, company.layer))?;
    for worker in workers {
        let own = lock(&worker, runtime, progress)?.written.into_iter();
        written.extend(own.map(|name| shown_path(&worker.join(name), company.folder())));
    }
    company.db.reload_all();
    Ok(written)
}

fn update(
    project: &mut Project,
    runtime: &Requirements,
    may_cross: bool,
    progress: &dyn Fn(&str),
) -> Result<Locked, Refusal> {
    let old = project.judged(Lock::read(&project.db, project.layer))?;
    let parents = git::fetch_parents(project, &old, progress)?;
    let mut written = lock_workers(project, runtime, progress)?;
    let (knowledge, unavailable) = pin_knowledge(project, &old, progress)?;
    let (db, configs) = (&project.db, configurations(&project.db, project.layer));
    if !may_cross {
        project.judged(old.refuse_crossing(db, project.layer))?;
    }
    project.check(&configs)?;
    project.judged(needs::check(db, project.layer, &configs))?;
    let mut new = Lock { knowledge, ..Lock::of(&project.spec()?, parents, runtime) };
    let mut writes = Vec::new();
    for file in configs {
        let target = super::target(db, file);
        if let Some(wanted) = project.judged(requirements::wanted(db, file))?
            && let key = if runtime.vendor(target).is_empty() { wanted.key() } else { wanted.key_on(target) }
            && !new.requirements.contains_key(&key)
        {
            let runtime = &runtime.on(target);
            let before = old.configurations.get(config::name(db, file)).and_then(|it| it.requirements.as_ref());
            let pins = match old.requirements.get(&key) {
                Some(pins) if pins.suits(runtime) => pins.clone(),
                same => wanted.pin(runtime, same.or_else(|| old.requirements.get(before?)), progress)?,
            };
            new.requirements.insert(key, pins);
        }
        if let Some(build) = new.buildable(project, file)? {
            let entry = project.judged(new.configuration(db, file, &build))?;
            new.configurations.insert(build.config().into(), entry);
        } else if unavailable.is_some() {
            // It cannot be worked out for now, and is judged again before any build.
            let pinned = old.configurations.get_key_value(config::name(db, file));
            new.configurations.extend(pinned.map(|(name, entry)| (name.clone(), entry.clone())));
        }
        writes.extend(spec_hash::written_into(db, file, &new.spec_hash)?.map(|text| (file, text)));
    }
    writes.iter().try_for_each(|(file, text)| write::rewrite(db, *file, text))?;
    written.extend(writes.iter().map(|(file, _)| file.name(db).to_owned()));
    if new != old {
        write::file(&project.folder().join(Lock::FILE), stored::text(&new).as_bytes())?;
        written.push(Lock::FILE.into());
    }
    if project.spec()?.root.is("kind", "project") {
        written.extend(records::refresh(&project.spec()?, serde_json::json!(new.git))?);
    }
    Ok(Locked { spec_hash: new.spec_hash, written, unavailable })
}

/// A pin outlasts its snapshot, so that whatever is fetched later is held to it.
fn pin_knowledge(
    project: &mut Project,
    old: &Lock,
    progress: &dyn Fn(&str),
) -> Result<(Option<Pin>, Option<Unavailable>), Refusal> {
    let Some(source) = Source::of(&project.db, project.layer) else { return Ok((None, None)) };
    let (folder, kept) = (project.folder().to_owned(), snapshot::of(&project.db, project.layer).cloned());
    let pinned = old.snapshot_of(&source);
    let (hash, unavailable) = match knowledge::obtain(&mut project.db, &folder, &source, kept, pinned, progress)? {
        Ok(snapshot) => (Some(snapshot.hash), None),
        Err(unavailable) => (pinned.map(Into::into), Some(unavailable)),
    };
    Ok((hash.map(|hash| Pin { source, hash }), unavailable))
}
