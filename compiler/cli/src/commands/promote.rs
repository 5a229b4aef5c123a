//! `ziac promote`

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use ziac_codegen::RUNTIME_REQUIREMENTS;
use ziac_core::config::matrix::{MATRIX, Target};
use ziac_core::config::{self, fit};
use ziac_core::read::{artifact::exists, document};
use ziac_core::suggest::suggest;
use ziac_core::words::{all_of, one_of};
use ziac_core::{Db, File};
use ziac_eval::Python;
use ziac_project::promote::{self, Choices, Draft, Impact};
use ziac_project::{Project, Refusal, no_faults, write};

use super::job::Job;
use crate::render::{self, Format, Outcome};

/// Move a worker to another target: draft its configuration, show what changes, and rerun the suite
///
/// The spec and its fixtures stay as they are. Where a guarantee would be lost, it refuses and keeps no draft.
/// A configuration of the new name that is there already is taken as it is. It approves nothing.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ziac promote examples/ref-core --from local --to openai-agents-sdk --name app\n  \
                        ziac promote --to claude-managed-agents --allow-preview"
)]
pub struct Promote {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The new target; see `ziac targets`
    #[arg(long, alias = "target", value_name = "TARGET")]
    to: String,
    /// The configuration to start from, where there are several
    #[arg(long, alias = "config", value_name = "NAME")]
    from: Option<String>,
    /// The new configuration's name [default: the target's]
    #[arg(long)]
    name: Option<String>,
    /// A role's model, or the grader's. May be repeated
    #[arg(long, value_name = "ROLE=PROVIDER/MODEL")]
    model: Vec<String>,
    /// Where the worker's own service will run
    #[arg(long, value_name = "URL")]
    service_url: Option<String>,
    /// Accept a preview target, where the spec leaves that open
    #[arg(long)]
    allow_preview: bool,
    /// Only write the draft, to be completed by hand
    #[arg(long)]
    draft: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// The two configurations, by name.
struct Move {
    from: String,
    to: String,
    path: PathBuf,
    /// Nothing where the file was there already.
    draft: Option<Draft>,
}

impl Promote {
    pub fn run(self) -> ExitCode {
        render::outcome(self.promote(), self.format)
    }

    fn promote(&self) -> Result<String, Refusal> {
        let step = self.plan()?;
        step.draft.iter().try_for_each(|draft| write::file(&step.path, draft.text.as_bytes()))?;
        if self.draft {
            return Ok(self.tell(&step, None, &Outcome::default()));
        }
        let mut outcome = Outcome::default();
        let tried = self.try_out(&step, &mut outcome);
        outcome.note_suite(self.format, tried.is_err());
        if let (Err(_), Some(draft)) = (&tried, &step.draft) {
            self.withdraw(&step, draft);
        }
        tried.map(|impact| self.tell(&step, Some(&impact), &outcome))
    }

    fn target(&self) -> Result<(&'static str, &'static Target), Refusal> {
        let names = || MATRIX.targets.keys().copied();
        let found = MATRIX.targets.iter().find(|(name, _)| [**name, short(name)].contains(&self.to.as_str()));
        found.map(|(name, target)| (*name, target)).ok_or_else(|| {
            let action = suggest(&self.to, names())
                .map_or_else(|| format!("use {}", one_of(names())), |close| format!("write `--to {}`", close.name()));
            Refusal::wrong_call(format!("there is no target `{}`", self.to), action)
        })
    }

    fn plan(&self) -> Result<Move, Refusal> {
        let (project, (target_name, target)) = (Project::open(&self.dir)?, self.target()?);
        let spec = project.worker_spec("promote")?;
        let gaps = fit::gaps(&spec, target_name, target);
        project.judged(no_faults(gaps))?;
        let name = self.name.as_deref().unwrap_or(short(target_name));
        let name = name.strip_suffix(config::SUFFIX).unwrap_or(name);
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it)) {
            return Err(Refusal::wrong_call(
                "a configuration cannot have that name",
                "use letters, digits, `-` and `_`",
            ));
        }
        let (db, path) = (&project.db, project.folder().join(format!("{name}{}", config::SUFFIX)));
        let (file, source) = (db.file(&path), self.source(&project, &path)?);
        project.check(&[source])?;
        let is_there = exists(db, file) || path.symlink_metadata().is_ok();
        let has_choices = !self.model.is_empty() || self.service_url.is_some() || self.draft;
        if is_there && (file == source || has_choices || !document(db, file).root.is("target", target_name)) {
            let message = format!("`{}` is there already, and ziac does not change it", file.name(db));
            return Err(Refusal::wrong_call(message, "give `--name` another name"));
        }
        let choices = Choices {
            name: target_name,
            target,
            models: self.model.iter().map(|choice| model(choice)).collect::<Result<_, _>>()?,
            service_url: self.service_url.as_deref(),
            allow_preview: self.allow_preview,
        };
        let has = |field: &str| is_there || self.draft || document(db, source).root.get(field).is_some();
        if target.preview
            && !(self.allow_preview || has("allow_preview") || spec.root.flag("allow_preview") == Some(true))
        {
            let message = format!("`{target_name}` is a preview: ziac has not been tested on its real service");
            return Err(Refusal::failed(message, "add `--allow-preview` to accept that"));
        }
        if target.needs_service_url && !(self.service_url.is_some() || has("service_url")) {
            let message = format!("`{target_name}` reaches the worker through its own service");
            return Err(Refusal::failed(message, "add `--service-url`, with where that will run"));
        }
        let draft = (!is_there).then(|| Draft::of(source.text(db), &choices)).transpose()?;
        Ok(Move { from: config::name(db, source).into(), to: name.into(), path, draft })
    }

    /// An earlier draft does not make the choice of where to start ambiguous.
    fn source(&self, project: &Project, new: &Path) -> Result<File, Refusal> {
        let mut others = ziac_core::configurations(&project.db, project.layer);
        others.retain(|file| file.path(&project.db) != new);
        match (&self.from, &others[..]) {
            (None, [only]) => Ok(*only),
            (name, _) => project.config(name.as_deref()).map_err(|stopped| match stopped {
                Refusal::WrongCall { message, action } => {
                    Refusal::wrong_call(message, action.replace("--config", "--from"))
                }
                other => other,
            }),
        }
    }

    fn job(&self, step: &Move, out: &Path) -> Result<Job, Refusal> {
        let project = Project::open(&self.dir)?;
        let config = project.config(Some(&step.to))?;
        let spec = promote::unapproved(&project, config)?.beside(RUNTIME_REQUIREMENTS);
        Job::of(project, config, spec, out.into(), false)
    }

    fn try_out(&self, step: &Move, outcome: &mut Outcome) -> Result<Impact, Refusal> {
        let scratch = ziac_project::scratch()?;
        let out = scratch.path().join(&step.to);
        // What the target cannot enforce is found before the lock is touched.
        self.job(step, &out)?;
        let python = Python::find()?;
        ziac_project::lock(&self.dir, RUNTIME_REQUIREMENTS, &render::progress)?;
        let job = self.job(step, &out)?;
        job.write()?;
        job.verify(python, None, outcome)?;
        if let Some(eval) = outcome.eval.as_ref().filter(|eval| !eval.passed()) {
            let failed = all_of(eval.with_status("failed").map(|criterion| &criterion.id));
            return Err(Refusal::failed(format!("on the new target the suite fails {failed}"), "mend that first"));
        }
        let project = &job.project;
        promote::impact(project, project.config(Some(&step.from))?, project.config(Some(&step.to))?)
    }

    /// Leaves the project as it was found, unless someone has edited the draft meanwhile.
    fn withdraw(&self, step: &Move, draft: &Draft) {
        let own =
            |text: &str| Vec::from_iter(text.lines().filter(|it| !it.starts_with("spec_hash:")).map(String::from));
        if std::fs::read_to_string(&step.path).is_ok_and(|found| own(&found) == own(&draft.text)) {
            _ = std::fs::remove_file(&step.path);
            let lock = std::fs::read_to_string(step.path.with_file_name(ziac_project::lock::Lock::FILE));
            if lock.is_ok_and(|lock| {
                serde_json::from_str::<serde_json::Value>(&lock)
                    .is_ok_and(|it| it["configurations"].get(&step.to).is_some())
            }) {
                _ = ziac_project::lock(&self.dir, RUNTIME_REQUIREMENTS, &render::progress);
            }
            render::note("note: the draft is not kept; `--draft` writes it, to be completed by hand\n");
        }
    }

    fn tell(&self, step: &Move, impact: Option<&Impact>, outcome: &Outcome) -> String {
        let (name, notes) = (&step.to, step.draft.as_ref().map_or(&[][..], |draft| &draft.notes));
        if self.format == Format::Json {
            return render::json(&render::masked(json!({
                "status": if impact.is_some() { "rehearsed" } else { "drafted" },
                "config": name,
                "from": step.from,
                "notes": notes,
                "data_flows": impact.map(|it| &it.data_flows),
                "approvals": impact.map(|it| &it.approvals),
                "eval": outcome.eval,
            })));
        }
        let verb = if step.draft.is_some() { "drafted" } else { "kept" };
        let mut out = format!("{verb} {name}{} from `{}`\n", config::SUFFIX, step.from);
        notes.iter().for_each(|note| _ = writeln!(out, "  {note}"));
        let Some(impact) = impact else {
            return out + "complete it, then run this command again without its choices\n";
        };
        out += "\ndata flows that change:\n";
        for change in &impact.data_flows {
            let [before, after] = [&change.before, &change.after].map(|side| side.as_deref().unwrap_or("(none)"));
            _ = writeln!(out, "  {}: {before} -> {after}", change.field);
        }
        out += if impact.approvals.is_empty() { "\nit has every approval\n" } else { "\napprovals needed:\n" };
        impact.approvals.iter().for_each(|it| _ = writeln!(out, "  {}, from {}", it.subject, one_of(&it.members)));
        out += "\nrehearsed: every tier passes with a scripted model, which proves the controls and not the answers\n";
        out +=
            "state does not move by itself: on another machine or store, `restore` a `backup`, or work is done twice\n";
        let approve =
            if impact.approvals.is_empty() { String::new() } else { format!("`ziac approve --config {name}`, then ") };
        _ = writeln!(out, "next: {approve}`ziac build --config {name} --live`");
        ziac_core::secrets::mask(&out).into_owned()
    }
}

fn short(target: &str) -> &str {
    target.trim_start_matches("host-plugin/")
}

fn model(choice: &str) -> Result<(&str, (&str, &str)), Refusal> {
    let parts = choice.split_once('=').and_then(|(role, model)| Some((role, model.split_once('/')?)));
    parts.ok_or_else(|| Refusal::wrong_call(format!("cannot read `--model {choice}`"), "write `ROLE=PROVIDER/MODEL`"))
}
