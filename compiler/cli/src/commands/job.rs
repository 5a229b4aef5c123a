//! What `build` and `eval` share: an approved project, its generated files, and the checks on them.

use std::path::{Path, PathBuf};

use ziac_codegen::Output;
use ziac_core::report::shown_path;
use ziac_core::{CheckedSpec, Db, Diagnostic, File, Loc, config, rules};
use ziac_eval::{Failure, Python, TypeFault, Worker};
use ziac_project::output::{self, Changes, OutputError};
use ziac_project::{Project, Refusal, real_path};
use ziac_syntax::Span;

use super::stubs;
use crate::render::{Built, Format, Outcome, progress};

#[derive(clap::Args)]
pub struct Subject {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The build configuration, where there are several
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// The output folder [default: DIR/dist/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run the suite on the real host with the configured models, which costs money
    #[arg(long)]
    pub live: bool,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

pub struct Job {
    project: Project,
    config: File,
    output: Output,
    out: PathBuf,
    live: bool,
}

impl Job {
    /// Passes every gate and generates the files, in memory. `may_write` lets it add stubs to the bound code.
    pub fn new(subject: &Subject, may_write: bool, outcome: &mut Outcome) -> Result<Self, Refusal> {
        let mut project = Project::open(&subject.dir)?;
        let config = project.config(subject.config.as_deref())?;
        let spec = project.approved_build(config, ziac_codegen::RUNTIME_REQUIREMENTS)?;
        outcome.report = project.check(&[config])?;
        let bindings = ziac_codegen::unwritten_bindings(&spec);
        if may_write {
            stubs::add(&mut project, &bindings)?;
        }
        let unwritten = stubs::unwritten(&project, &bindings);
        if !unwritten.is_empty() {
            return Err(Refusal::Errors(project.report(&unwritten)));
        }
        let output = ziac_codegen::generate(&spec).map_err(|obstacles| {
            let placed = obstacles.into_iter().map(|obstacle| {
                let loc = config::place_of(&project.db, config, &obstacle.field);
                obstacle.rule.at(loc, obstacle.message, obstacle.action).field(obstacle.field)
            });
            Refusal::Errors(project.report(&placed.collect::<Vec<_>>()))
        })?;
        let out = real_path(&subject.out.clone().unwrap_or_else(|| project.folder().join("dist").join(spec.config())))?;
        if project.folder().starts_with(&out) || out.strip_prefix(project.folder()).is_ok_and(|it| is_input(&spec, it))
        {
            let message =
                format!("`{}` cannot be the output folder, as the project's own files are there", out.display());
            return Err(Refusal::wrong_call(message, "give `--out` a folder outside the project, or under its `dist`"));
        }
        let shown = shown_path(&out, &std::env::current_dir().unwrap_or_default());
        outcome.built =
            Some(Built::new(&spec, if shown.starts_with("..") { out.display().to_string() } else { shown }));
        Ok(Self { project, config, output, out, live: subject.live })
    }

    pub fn write(&self) -> Result<Changes, Refusal> {
        output::write(&self.out, &self.output.files).map_err(|error| match error {
            OutputError::Secret { .. } => {
                let loc = config::place_of(&self.project.db, self.config, "target");
                Refusal::Errors(self.project.report(&[rules::SECRET_FOUND.at(loc, error.to_string(), error.action())]))
            }
            _ => Refusal::failed(error.to_string(), error.action()),
        })
    }

    /// The files of the output folder that a build would write otherwise.
    pub fn differences(&self) -> Result<Vec<&str>, Refusal> {
        if !self.out.join(&self.output.worker).is_dir() {
            return Err(Refusal::failed(
                format!("there is no worker in `{}`", self.out.display()),
                "run `ziac build` first",
            ));
        }
        Ok(output::differences(&self.out, &self.output.files))
    }

    pub fn worker(&self, python: Python) -> Worker {
        Worker::new(python, &self.out.join(&self.output.worker))
    }

    pub fn verify(&self, python: Python, outcome: &mut Outcome) -> Result<(), Refusal> {
        let worker = self.worker(python);
        progress("setting up the worker's environment");
        worker.setup().map_err(refusal)?;
        progress("checking types");
        let faults: Vec<_> = worker.typecheck().map_err(refusal)?.into_iter().map(|it| self.diagnostic(it)).collect();
        if !faults.is_empty() {
            return Err(Refusal::Errors(self.project.report(&faults)));
        }
        progress("running the suite");
        outcome.eval = Some(worker.eval(self.live).map_err(refusal)?);
        Ok(())
    }

    /// Points at the user's own file, where the fault is in a copy of it.
    fn diagnostic(&self, fault: TypeFault) -> Diagnostic {
        let file = self.project.db.file(&match fault.file.strip_prefix("bound/") {
            Some(path) => self.project.folder().join(path),
            None => self.out.join(&self.output.worker).join(&fault.file),
        });
        let mut lines = file.text(&self.project.db).split_inclusive('\n');
        let start: usize = lines.by_ref().take(fault.line.saturating_sub(1)).map(str::len).sum();
        let line = lines.next().unwrap_or_default().trim_end();
        let column: usize = line.chars().take(fault.column.saturating_sub(1)).map(char::len_utf8).sum();
        let loc = Loc::in_file(file, Span::new(start + column, start + line.len()));
        let rule = fault.rule.map(|rule| format!(" ({rule})")).unwrap_or_default();
        let action = "correct the code, then run `ziac lock` and `ziac approve`";
        rules::CODE_MISTYPED.at(loc, fault.message + &rule, action)
    }
}

pub fn refusal(failure: Failure) -> Refusal {
    Refusal::failed(failure.message, failure.action)
}

/// Whether files at this path in the project would ship with the next build, and so change its hash.
fn is_input(spec: &CheckedSpec, path: &Path) -> bool {
    let build = &spec.contract()["build"];
    let bound = |section: &str| build["bindings"][section].as_object().into_iter().flat_map(|it| it.values());
    let functions = bound("actions").chain(bound("tools").flat_map(|tool| [&tool["function"], &tool["test"]]));
    let mut code_folders = functions.filter_map(|function| Path::new(function.as_str()?).parent());
    let ships = |inner: &Path| inner.iter().all(|name| name != "dist" && !name.as_encoded_bytes().starts_with(b"."));
    code_folders.any(|folder| path.strip_prefix(folder).is_ok_and(ships))
        || build["overlay"].as_str().is_some_and(|overlay| path.starts_with(overlay))
}
