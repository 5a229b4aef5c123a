//! Whether a package may be released, apart from running its evals.

mod material;

use std::path::Path;

use semver::Version;
use ziac_core::chain::{chain, layer_and_owner};
use ziac_core::output::requirements::Requirements;
use ziac_core::read::header;
use ziac_core::report::Report;
use ziac_core::words::all_of;
use ziac_core::{CheckedSpec, Db, Diagnostic, File, check_layer, rules};

use crate::diff::{Diff, Direction, Sorted, at_revision};
pub use crate::lock::needs::version;
use crate::lock::{Lock, needs};
use crate::past::Source;
use crate::{Project, Refusal, git};

/// An earlier release of a package.
pub struct Previous {
    pub project: Project,
    pub version: Version,
    source: Source,
}

/// The package's own files and its parents. Gives the warnings.
pub fn check(package: &Project) -> Result<Report, Refusal> {
    let (db, layer) = (&package.db, package.layer);
    let mut found = check_layer(db, layer, &[]);
    if found.iter().all(|it| !it.is_error()) && package.spec()?.root.is("kind", "project") {
        return Err(Refusal::wrong_call("this is a project, not a package", "release a project with `ziac handover`"));
    }
    found.extend(needs::check(db, layer, &[]).err().into_iter().flatten());
    found.extend(draft_parents(db, layer).into_iter().chain(material::check(package)));
    let report = package.report(&found).strict();
    if report.has_errors() { Err(Refusal::Errors(report)) } else { Ok(report) }
}

pub(crate) fn draft_parents(db: &dyn Db, layer: File) -> Vec<Diagnostic> {
    let fault = |parent: &File| {
        let status = header(db, *parent).at(&["package", "approval_status"]).filter(|it| it.text() == Some("draft"))?;
        let message = format!("the parent {} is a draft", layer_and_owner(db, *parent));
        Some(rules::DRAFT_PARENT.at(status.loc, message, "have its owner release it as `approved`"))
    };
    chain(db, layer).layers.iter().filter(|parent| **parent != layer).filter_map(fault).collect()
}

/// A build of the sample, which is only tested and so needs no approval.
pub fn sample_build(
    package: &Project,
    sample: &Project,
    config: File,
    runtime: &Requirements,
) -> Result<CheckedSpec, Refusal> {
    let db = &sample.db;
    sample.check(&[config])?;
    if chain(db, sample.layer).layers.iter().all(|layer| layer.path(db) != package.layer.path(&package.db)) {
        return Err(Refusal::wrong_call("the sample does not build on this package", "make its `extends` lead here"));
    }
    sample.judged(needs::check(db, sample.layer, &[config]))?;
    let lock = sample.judged(Lock::read(db, sample.layer))?;
    sample
        .judged(lock.require_pins(db, config, runtime).and_then(|()| lock.checked(db, config)))
        .map(|it| it.beside(runtime))
}

impl Previous {
    /// `named` is a folder or a git revision.
    pub fn named(package: &Project, named: &str) -> Result<Self, Refusal> {
        if !Path::new(named).is_dir() {
            return Self::at_revision(package, named);
        }
        let copy = Project::open(Path::new(named))?;
        let source = Source::Copy(copy.folder().into());
        Self::of(package, named, copy, source)
    }

    fn at_revision(package: &Project, revision: &str) -> Result<Self, Refusal> {
        let (project, source) = at_revision(package, revision)?;
        Self::of(package, revision, project, source)
    }

    fn of(package: &Project, named: &str, project: Project, source: Source) -> Result<Self, Refusal> {
        let id =
            |it: &Project| header(&it.db, it.layer).at(&["package", "id"]).and_then(|id| id.text()).map(String::from);
        match version(&project.db, project.layer).filter(|_| id(&project) == id(package)) {
            Some(version) => Ok(Self { project, version, source }),
            None => {
                Err(Refusal::wrong_call(format!("`{named}` holds no version of this package"), "name one that does"))
            }
        }
    }

    pub fn source(&self) -> Source {
        self.source.clone()
    }

    /// The highest tagged version that `is_wanted`, or else the last commit that had one. A commit with the version
    /// `unreleased` is passed over, since work toward a release is committed before that is tagged.
    pub fn in_git(
        package: &Project,
        is_wanted: impl Fn(&Version) -> bool,
        unreleased: Option<&Version>,
    ) -> Option<Self> {
        let versioned = |(revision, spec): (String, Vec<u8>)| {
            let root = git::front_matter(&spec)?;
            Some((Version::parse(root.get("package")?.get("version")?.text()?).ok().filter(&is_wanted)?, revision))
        };
        let [tags, commits] = git::history(package.folder()).map(|all| all.filter_map(versioned));
        let untagged = || commits.into_iter().find(|(version, _)| Some(version) != unreleased);
        let (_, revision) = tags.max_by(|one, other| one.0.cmp(&other.0)).or_else(untagged)?;
        Self::at_revision(package, &revision).ok()
    }

    /// Refuses a version number that says less than the changes do.
    pub fn compare(&self, package: &Project) -> Result<Diff, Refusal> {
        let diff = Diff::since(&self.project, package, format!("version {}", self.version))?;
        let (old, own) = (&self.version, header(&package.db, package.layer).at(&["package", "version"]));
        let weight = diff.changes.iter().map(weight).max();
        let needed = match (weight, old.major) {
            (None, _) => old.clone(),
            // What leads up to a release promises nothing of its own.
            _ if !old.pre.is_empty() => Version { pre: semver::Prerelease::EMPTY, ..old.clone() },
            (Some(2), 1..) => Version::new(old.major.saturating_add(1), 0, 0),
            (Some(2), 0) | (Some(1), 1..) => Version::new(old.major, old.minor.saturating_add(1), 0),
            _ => Version::new(old.major, old.minor, old.patch.saturating_add(1)),
        };
        let (Some(own), Some(new)) = (own, version(&package.db, package.layer)) else { return Ok(diff) };
        let is_enough = (new.major, new.minor, new.patch) >= (needed.major, needed.minor, needed.patch);
        if is_enough && (weight.is_none() || new.cmp_precedence(old).is_gt()) {
            return Ok(diff);
        }
        let heaviest = diff.changes.iter().filter(|it| Some(self::weight(it)) == weight).map(|it| &it.change.field);
        let message = match weight {
            None => format!("version {new} is below the previous one, {old}"),
            Some(weight) => {
                let verb = ["rewords", "adds or tightens", "loosens or removes"][usize::from(weight)];
                format!("version {new} understates the change from {old}, which {verb} {}", all_of(heaviest))
            }
        };
        let fault = rules::VERSION_UNDERSTATED.at(own.name_loc(), message, format!("write `{needed}`"));
        Err(Refusal::Errors(package.report(&[fault.replace(needed.to_string(), false)])))
    }
}

/// 2 needs a major version, 1 a minor one, 0 a patch. A child may name whatever is removed.
fn weight(sorted: &Sorted) -> u8 {
    match sorted.direction {
        Direction::Loosened => 2,
        Direction::Tightened if sorted.change.after.is_none() && sorted.change.field.ends_with(']') => 2,
        Direction::Tightened | Direction::Added => 1,
        Direction::Reworded => 0,
    }
}
