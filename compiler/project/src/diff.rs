//! What has changed since an earlier version, which way each change goes, and what it touches.

mod sides;
mod sort;
mod touch;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use ziac_core::spec::Spec;
use ziac_core::{CheckedSpec, File, config, configurations};

use self::sides::Sides;
pub use self::sort::{Direction, Sorted};
use crate::approval::record::Filed;
use crate::approval::{Change, Decision, History, Matter, Missing, Parts, Subject, record, roles};
use crate::git::Tree;
use crate::lock::Lock;
use crate::past::{Past, Source};
use crate::records::Version;
use crate::{Project, Refusal};

#[derive(Debug, Serialize)]
pub struct Diff {
    /// What the layer is compared with, in words.
    pub against: String,
    pub changes: Vec<Sorted>,
    /// The bound functions and files to look at.
    pub code: BTreeSet<String>,
    /// The criteria that test what changed.
    pub criteria: BTreeSet<String>,
    pub deployments: Vec<Deployment>,
    pub approvals: Vec<Missing>,
}

/// A configuration whose worker must be built and deployed again. The one that runs now stays as it is.
#[derive(Debug, Serialize)]
pub struct Deployment {
    pub config: String,
    pub changes: Vec<Change>,
}

/// One version of a layer.
struct Snapshot<'all> {
    matters: Vec<Earlier<'all>>,
    /// The spec with its types, where they are known and needed.
    content: Option<Value>,
}

/// One subject as it was.
struct Earlier<'all> {
    subject: Subject,
    config: &'all Option<String>,
    hash: &'all str,
    parts: &'all Parts,
}

/// The version that is there now.
struct Present<'db> {
    spec: Spec<'db>,
    /// Each with its configuration.
    matters: Vec<(Option<File>, Matter)>,
    records: Vec<Filed>,
}

impl<'db> Present<'db> {
    fn of(project: &'db Project) -> Result<Self, Refusal> {
        let (builds, spec) = (builds(project)?, project.spec()?);
        let matters = Matter::each(&spec, &builds);
        drop(builds);
        Ok(Self { records: project.judged(record::all(&spec))?, matters, spec })
    }
}

impl Diff {
    /// With what its reviewers last approved.
    pub fn since_approval(project: &Project) -> Result<Self, Refusal> {
        let (now, mut matters) = (Present::of(project)?, Vec::new());
        let Present { spec, records, .. } = &now;
        for (config, matter) in &now.matters {
            let mut approved = Vec::new();
            for role in project.judged(roles::of(spec, *config, matter.subject))? {
                let history = History::new(spec.db, records, matter, &role);
                let standing = history.approvals().max_by_key(|record| record.hash == matter.hash);
                let ever = history.0.iter().rfind(|entry| entry.is(Decision::Approved)).map(|it| &it.filed.record);
                approved.extend(standing.or(ever));
            }
            // Of several reviewers, the one who has seen least.
            let last = approved.into_iter().min_by_key(|record| (record.hash == matter.hash, &record.time));
            let (subject, config) = (matter.subject, &matter.config);
            matters.extend(last.map(|last| Earlier { subject, config, hash: &last.hash, parts: &last.parts }));
        }
        let Some(approved) = matters.iter().find(|matter| matter.subject == Subject::Spec) else {
            return Err(Refusal::wrong_call(
                "no version of this spec is approved",
                "compare with a git revision: `--against HEAD`",
            ));
        };
        let has_changed = now.matters.iter().any(|(_, it)| it.subject == Subject::Spec && it.parts != *approved.parts);
        let content =
            if has_changed { project.judged(Version::find(spec.db, spec.layer, approved.hash))? } else { None };
        Self::between(&Snapshot { matters, content }, &now, project, "the approved version".into())
    }

    pub fn since_revision(project: &Project, revision: &str) -> Result<Self, Refusal> {
        Self::since(&at_revision(project, revision)?.0, project, format!("`{revision}`"))
    }

    pub fn since(before: &Project, project: &Project, against: String) -> Result<Self, Refusal> {
        let unreadable = |_| {
            Refusal::failed(format!("{against} has no spec here that can be composed"), "compare with another version")
        };
        let spec = before.spec().map_err(unreadable)?;
        // A configuration that had errors then counts as new.
        let lock = Lock::read(&before.db, before.layer).unwrap_or_default();
        let build = |file: File| Some((file, lock.checked(&before.db, file).ok()?));
        let builds: Vec<_> = configurations(&before.db, before.layer).into_iter().filter_map(build).collect();
        let then = Matter::each(&spec, &builds);
        let matters = then.iter().map(|(_, Matter { subject, config, hash, parts })| Earlier {
            subject: *subject,
            config,
            hash,
            parts,
        });
        let snapshot = Snapshot { matters: matters.collect(), content: Some(Version::content(&spec)) };
        Self::between(&snapshot, &Present::of(project)?, project, against)
    }

    fn between(before: &Snapshot<'_>, now: &Present<'_>, project: &Project, against: String) -> Result<Self, Refusal> {
        let Present { spec, matters, records } = now;
        let mut diff = Self {
            against,
            changes: Vec::new(),
            code: BTreeSet::new(),
            criteria: BTreeSet::new(),
            deployments: Vec::new(),
            approvals: Vec::new(),
        };
        let nothing = Parts::default();
        for (config, matter) in matters {
            let old = before.matters.iter().find(|old| (old.subject, old.config) == (matter.subject, &matter.config));
            let parts = old.map_or(&nothing, |old| old.parts);
            let is_same = old.is_some_and(|old| old.hash == matter.hash);
            if matter.subject == Subject::Spec {
                // Each configuration brings the same spec again.
                if diff.changes.is_empty() && *parts != matter.parts {
                    let content = Version::content(spec);
                    diff.changes = sort::all(parts, &matter.parts, &Sides::new(before.content.as_ref(), &content));
                }
                if diff.changes.is_empty() && !is_same && spec.root.is("kind", "project") {
                    let [before, after] = [old.map(|old| old.hash.into()), Some(matter.hash.clone())];
                    diff.changes.push(Sorted {
                        direction: Direction::Loosened,
                        change: Change { field: "spec".into(), before, after },
                    });
                }
            } else if matter.subject == Subject::Build && !is_same {
                let mut changes = if old.is_some() { matter.parts.since(parts) } else { Vec::new() };
                changes.retain(|change| change.field != "spec_hash");
                diff.code.extend(changes.iter().filter_map(|it| it.field.strip_prefix("bound/")).map(Into::into));
                diff.deployments.push(Deployment { config: matter.config.clone().unwrap_or_default(), changes });
            }
            // A package is approved through the projects on it.
            if spec.root.is("kind", "project") {
                let mut missing = project.judged(matter.missing(spec, *config, records))?;
                missing.retain(|it| !diff.approvals.contains(it));
                diff.approvals.append(&mut missing);
            }
        }
        for gone in before.matters.iter().filter(|it| it.subject == Subject::Build).filter_map(|it| it.config.clone()) {
            if configurations(&project.db, project.layer).iter().all(|file| config::name(spec.db, *file) != gone) {
                let change =
                    Change { field: format!("{gone}{}", config::SUFFIX), before: Some(String::new()), after: None };
                diff.deployments.push(Deployment { config: gone, changes: vec![change] });
            }
        }
        touch::add(spec, &mut diff);
        Ok(diff)
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.deployments.is_empty()
    }
}

pub(crate) fn at_revision(project: &Project, revision: &str) -> Result<(Project, Source), Refusal> {
    let tree = Arc::new(Tree::at(project.folder(), revision)?);
    let source = Source::Revision(tree.clone());
    Ok((project.on(Arc::new(Past::new(&tree.top, source.clone()))), source))
}

/// A draft has none.
fn builds(project: &Project) -> Result<Vec<(File, CheckedSpec)>, Refusal> {
    let configs = configurations(&project.db, project.layer);
    project.check(&configs)?;
    let lock = project.judged(Lock::read(&project.db, project.layer))?;
    let build = |file: File| Ok(lock.buildable(project, file)?.map(|build| (file, build)));
    configs.into_iter().map(build).filter_map(Result::transpose).collect()
}
