//! `ziac migrate`

mod steps;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;
use ziac_core::chain::{chain, git_parent, layer_id};
use ziac_core::report::shown_path;
use ziac_core::{Db, File, SPEC_FILE, check_layer, configurations};
use ziac_project::diff::Diff;
use ziac_project::lock::{self, Lock};
use ziac_project::past::{Past, Source};
use ziac_project::release::{Previous, version};
use ziac_project::{Project, Refusal, cache, no_faults, write};
use ziac_tools::starter::SAMPLE;

use self::steps::{Edits, Migration};
use crate::render::{self, Format};

/// Carry a layer across a major version of a parent, by that package's own migration
///
/// Point `extends` at the new version first. Checks the layer against the old version and, once it is changed,
/// against the new; only then writes it, with its comments kept, and locks it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac migrate --check\n  ziac migrate academy --from ../support-1.4")]
pub struct Migrate {
    /// The layer's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A copy of the version that the layer was written for [default: the pinned one, from the cache or git]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Only report what would change
    #[arg(long)]
    check: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Migrate {
    pub fn run(self) -> ExitCode {
        render::outcome(self.migrate(), self.format)
    }

    fn migrate(&self) -> Result<String, Refusal> {
        let mut project = Project::open(&self.dir)?;
        let pinned = lock::fetch(&mut project, &render::progress)?;
        let (db, (parent, old)) = (&project.db, self.crossing(&project, &pinned)?);
        let package = Project::open(parent.folder(db))?;
        let past = || Arc::new(Past::new(package.folder(), old.source()));
        let migration = Migration::load(&package, &old)?;
        let edits = migration.apply(&project, past())?;
        let after = project.on(Arc::new(edited(project.folder(), Source::Copy(project.folder().into()), &edits)));
        after.check(&configurations(&after.db, after.layer))?;
        let id = layer_id(db, parent);
        let diff = Diff::since(&project.on(past()), &after, format!("`{id}` {}", old.version))?;
        if !self.check {
            edits.iter().try_for_each(|(path, text)| write::rewrite(db, db.file(path), text))?;
            lock::lock_across(&self.dir, ziac_codegen::RUNTIME_REQUIREMENTS, &render::progress)?;
        }
        let files: Vec<String> = edits.keys().map(|path| shown_path(path, &project.working_folder)).collect();
        if self.format == Format::Json {
            return Ok(render::json(&render::masked(
                json!({"package": id, "written": !self.check, "files": files, "diff": diff}),
            )));
        }
        let patches = edits
            .iter()
            .zip(&files)
            .map(|((path, text), name)| render::diff::patch(db.file(path).text(db), text, [name; 2]));
        let last = if self.check { "nothing was written" } else { "migrated and locked" };
        Ok(format!("{}\n{}\n{last}\n", patches.collect::<String>(), render::diff::text(&diff, false)))
    }

    /// The parent that has crossed, and its version before.
    fn crossing(&self, project: &Project, pinned: &Lock) -> Result<(File, Previous), Refusal> {
        let (db, layers) = (&project.db, &chain(&project.db, project.layer).layers);
        if !chain(db, project.layer).is_whole {
            project.check(&[])?;
        }
        let named = self.from.as_deref().map(Project::open).transpose()?;
        let is_named =
            |layer: &&File| named.as_ref().is_some_and(|it| layer_id(&it.db, it.layer) == layer_id(db, **layer));
        let crossed = pinned.crossed(db, project.layer);
        let Some(parent) = layers.iter().find(is_named).copied().or(crossed.as_ref().map(|it| it.0)) else {
            let action = "point `extends` at the new version; if there is no `af.lock`, name the old one with `--from`";
            return Err(Refusal::wrong_call("no parent has another major version than the pinned one", action));
        };
        let package = Project::open(parent.folder(db))?;
        let cached = || {
            let source =
                layers.iter().skip_while(|layer| **layer != parent).skip(1).find_map(|it| git_parent(db, *it))?;
            let inside = package.folder().strip_prefix(cache::package_of(package.folder())?).ok()?;
            Some(pinned.pinned_copy(&source)?.join(inside))
        };
        let in_git = || Previous::in_git(&package, |version| crossed.as_ref().is_some_and(|it| it.1 == *version), None);
        let old = match self.from.clone().or_else(cached) {
            Some(folder) => Previous::named(&package, &folder.to_string_lossy())?,
            None => in_git().ok_or_else(|| {
                let message =
                    format!("the pinned version of `{}` is neither in the cache nor in git", layer_id(db, parent));
                Refusal::wrong_call(message, "name a copy of it with `--from`")
            })?,
        };
        if version(db, parent).is_none_or(|new| new.major <= old.version.major) {
            let action =
                "migrations only lead forward: to go back, restore this layer and its lock from version control";
            return Err(Refusal::wrong_call(
                format!("`{}` has no later major version than {}", layer_id(db, parent), old.version),
                action,
            ));
        }
        Ok((parent, old))
    }
}

/// A new major version of a package must carry its last sample across.
pub fn try_on_sample(package: &Project, old: &Previous) -> Result<(), Refusal> {
    if old.version.major == 0 || version(&package.db, package.layer).is_none_or(|new| new.major <= old.version.major) {
        return Ok(());
    }
    let (migration, folder) = (Migration::load(package, old)?, package.folder().join(SAMPLE));
    let sample_on = |past: Past| {
        let project = package.on(Arc::new(past));
        Project { layer: project.db.file(&folder.join(SPEC_FILE)), ..project }
    };
    let before = sample_on(Past::new(package.folder(), old.source()));
    if !ziac_core::read::artifact::exists(&before.db, before.layer) {
        return Ok(());
    }
    let edits = migration.apply(&before, Arc::new(Past::new(package.folder(), old.source())))?;
    let after = sample_on(edited(&folder, old.source().within(SAMPLE), &edits));
    let mut faults = check_layer(&after.db, after.layer, &[]);
    faults.retain(|fault| fault.is_error());
    for fault in &mut faults {
        fault.message = format!("the sample of version {}, once migrated: {}", old.version, fault.message);
        fault.action = "add a step for this to the migration".into();
    }
    after.judged(no_faults(faults))
}

fn edited(folder: &Path, source: Source, edits: &Edits) -> Past {
    let past = Past::new(folder, source);
    edits.iter().for_each(|(path, text)| past.write(path, text.clone().into_bytes()));
    past
}
