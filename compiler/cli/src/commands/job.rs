//! What the commands that generate a worker share: an approved project and its generated files.

mod company;
pub mod offer;
mod stubs;
mod verify;

use std::path::{Path, PathBuf};

use ziac_codegen::{Obstacle, Output, direct};
use ziac_core::{CheckedSpec, File, config, rules};
use ziac_eval::{Funds, Python, Worker};
use ziac_project::output::{self, Changes, OutputError};
use ziac_project::{Project, Refusal, real_path, records};

use crate::render::{self, Built, Format, Outcome};

const MOST_EDITS_SHOWN: usize = 5;
const MOST_LINES_SHOWN: usize = 40;

#[derive(clap::Args)]
pub struct Options {
    /// The project's or company's folder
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

#[derive(clap::Args)]
pub struct Cap {
    /// What a live run may cost before it is stopped, or `none` [default: 5 in the worker's currency]
    #[arg(long, value_name = "MONEY", requires = "live", value_parser = cap)]
    max_cost: Option<String>,
}

pub struct Job {
    pub project: Project,
    config: File,
    pub spec: CheckedSpec,
    pub output: Output,
    pub out: PathBuf,
    pub live: bool,
    /// A company's. Their files are among its own.
    pub workers: Vec<Job>,
    /// Shared by all its live runs.
    funds: Funds,
}

fn cap(text: &str) -> Result<String, &'static str> {
    if text == "none" { Ok(text.into()) } else { super::eval::money(text).map(|money| money.to_string()) }
}

impl Options {
    fn out(&self, project: &Project, config: &str) -> PathBuf {
        self.out.clone().unwrap_or_else(|| project.folder().join("dist").join(config))
    }

    /// The folder of a company's `main.py` as it was last built, whatever has been edited since.
    pub fn built_company(&self) -> Option<PathBuf> {
        let project = Project::open_any(&self.dir).ok().filter(Project::is_company)?;
        let config = config::name(&project.db, project.config(self.config.as_deref()).ok()?);
        let out = self.out(&project, config);
        Some(out.join("worker")).filter(|folder| folder.join("main.py").is_file())
    }
}

impl Job {
    /// Passes every gate and generates the files, in memory. `may_write` lets it add stubs to the bound code.
    pub fn new(options: &Options, may_write: bool, outcome: &mut Outcome) -> Result<Self, Refusal> {
        options.out.as_deref().map(records::keep_out).transpose()?;
        let mut project = Project::open_any(&options.dir)?;
        let config = project.config(options.config.as_deref())?;
        let spec = project.approved_build(config, ziac_codegen::RUNTIME_REQUIREMENTS)?;
        outcome.report = project.check(&[config])?;
        if may_write && !project.is_company() {
            stubs::add(&mut project, &ziac_codegen::unwritten_bindings(&spec))?;
        }
        let out = options.out(&project, spec.config());
        let job = match project.is_company() {
            true => Self::of_company(project, config, spec, &out, options, may_write)?,
            false => Self::of(project, config, spec, out, options.live)?,
        };
        outcome.built = Some(Built::new(&job.spec, job.shown_out()));
        Ok(job)
    }

    pub fn of(project: Project, config: File, spec: CheckedSpec, out: PathBuf, live: bool) -> Result<Self, Refusal> {
        let unwritten = stubs::unwritten(&project, &ziac_codegen::unwritten_bindings(&spec));
        if !unwritten.is_empty() {
            return Err(Refusal::Errors(project.report(&unwritten)));
        }
        let output =
            direct::generate(&spec, &offer::known(&project, &spec)).map_err(|all| obstacles(&project, config, all))?;
        let out = output_folder(&project, &spec, &out)?;
        Ok(Self { project, config, spec, output, out, live, workers: Vec::new(), funds: Funds::default() })
    }

    /// Each of a company's workers gets the whole of it.
    pub fn capped(mut self, cap: &Cap) -> Self {
        self.workers = self.workers.into_iter().map(|worker| worker.capped(cap)).collect();
        Self { funds: Funds::new(cap.max_cost.clone()), ..self }
    }

    pub fn shown_out(&self) -> String {
        render::folder(&self.out, &self.project.working_folder)
    }

    pub fn write(&self) -> Result<Changes, Refusal> {
        output::write(&self.out, &self.output.files).map_err(|error| match &error {
            OutputError::Secret { .. } => {
                let loc = config::place_of(&self.project.db, self.config, "target");
                Refusal::Errors(self.project.report(&[rules::SECRET_FOUND.at(loc, error.to_string(), error.action())]))
            }
            OutputError::Edited(paths) => {
                let shown: String = paths.iter().take(MOST_EDITS_SHOWN).map(|path| self.edit(path)).collect();
                Refusal::failed(format!("{error}{shown}"), error.action())
            }
            _ => Refusal::failed(error.to_string(), error.action()),
        })
    }

    /// How a file on the disk differs from what this build would write there.
    fn edit(&self, path: &str) -> String {
        let (found, wanted) = (std::fs::read(self.out.join(path)).unwrap_or_default(), self.output.files.get(path));
        let [wanted, found] = [wanted.map_or(&[][..], Vec::as_slice), &found].map(String::from_utf8_lossy);
        let patch = render::diff::patch(&wanted, &found, [&format!("{path} (generated)"), &format!("{path} (yours)")]);
        let cut = patch.lines().nth(MOST_LINES_SHOWN).map(|_| "…");
        patch.lines().take(MOST_LINES_SHOWN).chain(cut).map(|line| format!("\n{line}")).collect()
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

    /// Makes its environment and those of a company's workers, unless they are there already.
    pub fn set_up(&self, python: Python) -> Result<(), Refusal> {
        std::iter::once(self).chain(&self.workers).try_for_each(|job| job.worker(python).setup())
    }

    pub fn worker(&self, python: Python) -> Worker {
        Worker::new(python, &self.out.join(&self.output.worker))
    }
}

pub fn obstacles(project: &Project, config: File, all: Vec<Obstacle>) -> Refusal {
    let placed = all.into_iter().map(|obstacle| {
        let loc = config::place_of(&project.db, config, &obstacle.field);
        obstacle.rule.at(loc, obstacle.message, obstacle.action).field(obstacle.field)
    });
    Refusal::Errors(project.report(&placed.collect::<Vec<_>>()))
}

fn output_folder(project: &Project, spec: &CheckedSpec, out: &Path) -> Result<PathBuf, Refusal> {
    let out = real_path(out)?;
    let holds_sources = project.folder().starts_with(&out) || project.workers().iter().any(|it| it.starts_with(&out));
    if holds_sources || out.strip_prefix(project.folder()).is_ok_and(|it| is_input(spec, it)) {
        let message = format!("`{}` cannot be the output folder, as the project's own files are there", out.display());
        return Err(Refusal::wrong_call(message, "give `--out` a folder outside the project, or under its `dist`"));
    }
    Ok(out)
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
