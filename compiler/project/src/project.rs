//! One layer on the disk, as every command but `check` works on it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ziac_core::company;
use ziac_core::compose::composed;
use ziac_core::gates::{Stage, verdict};
use ziac_core::output::requirements::Requirements;
use ziac_core::read::document;
use ziac_core::report::{Report, shown_path};
use ziac_core::spec::Spec;
use ziac_core::suggest::suggest;
use ziac_core::words::one_of;
use ziac_core::{
    COMPANY_FILE, CheckedSpec, Database, Db, Diagnostic, Disk, File, SPEC_FILE, check_layer, config, configurations,
};

use crate::records::Developer;
use crate::{Judged, RealDisk, Refusal, approval};

pub struct Project {
    pub db: Database,
    pub layer: File,
    /// File names in reports are relative to this.
    pub working_folder: PathBuf,
}

impl Project {
    /// `path` is a layer's folder, or its spec.
    pub fn open(path: &Path) -> Result<Self, Refusal> {
        let project = Self::open_any(path)?;
        if !project.is_company() {
            return Ok(project);
        }
        let workers: Vec<String> = project.workers().iter().map(|it| shown_path(it, &project.working_folder)).collect();
        let action = match workers[..] {
            [] => "name a worker's folder".into(),
            _ => format!("name the worker of one of its roles: {}", one_of(&workers)),
        };
        let message = format!("`{}` is a company, and this command is for one worker or package", path.display());
        Err(Refusal::wrong_call(message, action))
    }

    /// The same, for a command that also takes a company.
    pub fn open_any(path: &Path) -> Result<Self, Refusal> {
        let (db, (folder, _)) = (Database::new(Arc::new(RealDisk)), locate(path)?);
        let specs = [COMPANY_FILE, SPEC_FILE].map(|name| db.file(&folder.join(name)));
        let layer = specs.into_iter().find(|spec| ziac_core::read::artifact::exists(&db, *spec));
        let layer = layer.ok_or_else(|| no_spec(path, &folder))?;
        Ok(Self { db, layer, working_folder: working_folder()? })
    }

    /// The same layer, as another disk has it.
    pub fn on(&self, disk: Arc<dyn Disk>) -> Self {
        let db = Database::new(disk);
        Self { layer: db.file(self.layer.path(&self.db)), db, working_folder: self.working_folder.clone() }
    }

    /// The resolved spec of a worker that has no errors. `what` says what the caller would do with it.
    pub fn worker_spec(&self, what: &str) -> Result<Spec<'_>, Refusal> {
        self.check(&[])?;
        match verdict(&self.db, self.layer).map(|verdict| verdict.stage) {
            Some(Stage::Playbook) => {
                Err(Refusal::wrong_call(format!("a playbook has no worker to {what}"), "set `mode: 2` first"))
            }
            _ => self.spec(),
        }
    }

    pub fn folder(&self) -> &Path {
        self.layer.folder(&self.db)
    }

    pub fn is_company(&self) -> bool {
        self.layer.is_company(&self.db)
    }

    /// The folders of a company's workers. A layer has none.
    pub fn workers(&self) -> Vec<PathBuf> {
        company::workers(&self.db, self.layer).iter().map(|worker| worker.folder(&self.db).into()).collect()
    }

    pub fn report(&self, diagnostics: &[Diagnostic]) -> Report {
        Report::new(&self.db, diagnostics, &self.working_folder)
    }

    /// Checks the layer with these configurations, and gives the warnings.
    pub fn check(&self, configs: &[File]) -> Result<Report, Refusal> {
        let report = self.report(&check_layer(&self.db, self.layer, configs));
        if report.has_errors() { Err(Refusal::Errors(report)) } else { Ok(report) }
    }

    /// The name may be left out where there is only one, or only one for the developer's default target.
    /// A company has no target, and takes its `local`.
    pub fn config(&self, name: Option<&str>) -> Result<File, Refusal> {
        let (db, all) = (&self.db, configurations(&self.db, self.layer));
        let names = || all.iter().map(|file| config::name(db, *file));
        let choices =
            || format!("add {}", names().map(|name| format!("`--config {name}`")).collect::<Vec<_>>().join(" or "));
        match (name.map(|name| name.strip_suffix(config::SUFFIX).unwrap_or(name)), &all[..]) {
            (_, []) => {
                // A spec that cannot be read is the first thing to mend.
                self.check(&[])?;
                let action = format!("add a `NAME{}` beside the spec, with a `target`", config::SUFFIX);
                Err(Refusal::wrong_call("this folder has no build configuration", action))
            }
            (None, [only]) => Ok(*only),
            (None, _) if self.is_company() && names().any(|name| name == "local") => self.config(Some("local")),
            (None, _) => {
                let wanted = self.judged(Developer::read(db, self.layer))?.default_target;
                let has_it =
                    |file: &&File| wanted.as_ref().is_some_and(|it| document(db, **file).root.is("target", it));
                match all.iter().filter(has_it).collect::<Vec<_>>()[..] {
                    [only] => Ok(*only),
                    _ => Err(Refusal::wrong_call("this project has several build configurations", choices())),
                }
            }
            (Some(name), _) => names().position(|own| own == name).map(|index| all[index]).ok_or_else(|| {
                let action =
                    suggest(name, names()).map_or_else(choices, |close| format!("write `--config {}`", close.name()));
                Refusal::wrong_call(format!("this project has no `{name}{}`", config::SUFFIX), action)
            }),
        }
    }

    /// The resolved spec, or else the errors that keep it from being composed.
    pub fn spec(&self) -> Result<Spec<'_>, Refusal> {
        self.spec_of(self.layer)
    }

    pub(crate) fn spec_of(&self, layer: File) -> Result<Spec<'_>, Refusal> {
        let unreadable = || Refusal::Errors(self.report(&check_layer(&self.db, layer, &[])));
        Ok(Spec::new(&self.db, layer, composed(&self.db, layer).ok_or_else(unreadable)?))
    }

    /// What `build` may generate from. `runtime` is the runtime's own pinned requirements.
    pub fn approved_build(&self, config: File, runtime: &Requirements) -> Result<CheckedSpec, Refusal> {
        self.judged(approval::approved(&self.db, config, runtime))
    }

    /// Refuses what `check` lets pass in a draft, too.
    pub fn judged<T>(&self, outcome: Judged<T>) -> Result<T, Refusal> {
        outcome.map_err(|found| Refusal::Errors(self.report(&found).strict()))
    }
}

pub(crate) fn working_folder() -> Result<PathBuf, Refusal> {
    let failed =
        |cause| Refusal::failed(format!("cannot find the working folder: {cause}"), "change to a folder that exists");
    std::env::current_dir().map_err(failed)
}

/// The real folder that a path on the command line means, and whether it named one of that folder's files.
pub(crate) fn locate(path: &Path) -> Result<(PathBuf, bool), Refusal> {
    let missing = |cause: std::io::Error| {
        let cause =
            if cause.kind() == std::io::ErrorKind::NotFound { "it does not exist".into() } else { cause.to_string() };
        Refusal::wrong_call(
            format!("cannot open `{}`: {cause}", path.display()),
            format!("name a folder that holds an `{SPEC_FILE}`"),
        )
    };
    let is_file = !path.metadata().map_err(missing)?.is_dir();
    if is_file && !ziac_core::is_source(path) {
        let message = format!("`{}` is neither an `{SPEC_FILE}` nor a `NAME{}`", path.display(), config::SUFFIX);
        return Err(Refusal::wrong_call(message, "name the layer's folder"));
    }
    let folder = if is_file { &Path::new(".").join(path).with_file_name("") } else { path };
    Ok((folder.canonicalize().map_err(missing)?, is_file))
}

pub(crate) fn no_spec(path: &Path, folder: &Path) -> Refusal {
    let entries = crate::disk::entries(folder).unwrap_or_default();
    let names = || entries.iter().map(|entry| entry.name.as_str());
    let misnamed = |meant: &'static str| {
        let name = names().find(|name| name.starts_with(meant)).or_else(|| Some(suggest(meant, names())?.name()));
        Some((name.filter(|name| *name != meant)?, meant))
    };
    let action = match misnamed(SPEC_FILE).or_else(|| misnamed(COMPANY_FILE)) {
        Some((name, meant)) => format!("rename `{name}` to `{meant}`"),
        None => "name a layer's folder, or start one with `ziac new`".into(),
    };
    Refusal::wrong_call(format!("there is no `{SPEC_FILE}` in `{}`", path.display()), action)
}

/// The path without links, though its last parts may not exist yet.
pub fn real_path(path: &Path) -> Result<PathBuf, Refusal> {
    let path = std::path::absolute(path).map_err(|cause| Refusal::cannot_write(path, cause))?;
    let real = path.ancestors().find_map(|known| {
        let missing = path.strip_prefix(known).ok()?;
        Some(known.canonicalize().ok()?.components().chain(missing.components()).collect())
    });
    Ok(real.unwrap_or(path))
}
