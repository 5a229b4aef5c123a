//! `ziac package`

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use ziac_codegen::RUNTIME_REQUIREMENTS;
use ziac_core::chain::layer_id;
use ziac_core::read::document;
use ziac_core::words::all_of;
use ziac_core::{Item, SPEC_FILE};
use ziac_eval::Python;
use ziac_project::diff::Diff;
use ziac_project::release::{self, Previous};
use ziac_project::{Project, Refusal};
use ziac_tools::starter::SAMPLE;

use super::job::Job;
use crate::render::{self, Format, Outcome, ReportFormat, Stream};

/// Validate a package for release
///
/// Checks its fields, tightening, citations and parents; looks for secrets, and in a vertical for a customer's
/// material; holds its version number to its changes; and runs its criteria against a sample worker. Writes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac package support\n  \
                        ziac package examples/education-support --sample examples/ref-core --config local")]
pub struct Package {
    /// The package's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A project that builds on the package [default: DIR/sample]
    #[arg(long, value_name = "DIR")]
    sample: Option<PathBuf>,
    /// The sample's build configuration, where it has several
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// The last release: a folder or a git revision [default: found in git]
    #[arg(long, value_name = "DIR|REVISION")]
    previous: Option<String>,
    /// There is no earlier release to compare with
    #[arg(long, conflicts_with = "previous")]
    first: bool,
    /// Run the criteria on the real host with the sample's models, which costs money
    #[arg(long)]
    live: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Package {
    pub fn run(self) -> ExitCode {
        let mut outcome = Outcome::default();
        let valid = self.validate(&mut outcome);
        outcome.note_suite(self.format, valid.is_err());
        let tell = |(package, diff): (Project, Option<Diff>)| {
            let own = |name| document(&package.db, package.layer).root.at(&["package", name]).and_then(Item::text);
            let [id, version, status] = ["id", "version", "approval_status"].map(|name| own(name).unwrap_or_default());
            if self.format == Format::Json {
                let package = json!({"id": id, "version": version, "approval_status": status});
                let all = json!({"package": package, "diagnostics": outcome.report.diagnostics, "diff": diff, "eval": outcome.eval});
                return render::json(&render::masked(all));
            }
            let warnings = render::report(&outcome.report, ReportFormat::Human, Stream::Out);
            let changes =
                diff.map_or("No earlier version was compared.\n".into(), |diff| render::diff::text(&diff, false));
            let how = if self.live {
                "on the real host"
            } else {
                "with a scripted model, which proves controls and not answers"
            };
            let last = if status == "draft" { "; to release it, set `approval_status: approved`" } else { "" };
            format!("{warnings}{changes}\n{id} {version} is valid, and its criteria pass {how}{last}\n")
        };
        render::outcome(valid.map(tell), self.format)
    }

    fn validate(&self, outcome: &mut Outcome) -> Result<(Project, Option<Diff>), Refusal> {
        let package = Project::open(&self.dir)?;
        let warnings = release::check(&package)?;
        let previous = self.previous(&package)?;
        let diff = previous.as_ref().map(|previous| previous.compare(&package)).transpose()?;
        previous.map_or(Ok(()), |previous| super::migrate::try_on_sample(&package, &previous))?;
        self.try_sample(&package, outcome)?;
        outcome.report = warnings;
        Ok((package, diff))
    }

    fn previous(&self, package: &Project) -> Result<Option<Previous>, Refusal> {
        let Some(own) = release::version(&package.db, package.layer).filter(|_| !self.first) else { return Ok(None) };
        if let Some(named) = &self.previous {
            return Previous::named(package, named).map(Some);
        }
        let is_usual_first = matches!((own.major, own.minor, own.patch), (0, 0, _) | (0, 1, 0) | (1, 0, 0));
        // A tag of this very version must hold what is here, and proves nothing about the step up to it.
        let same = Previous::in_git(package, |version| *version == own, Some(&own));
        same.map(|same| same.compare(package)).transpose()?;
        match Previous::in_git(package, |version| *version < own && version.pre.is_empty(), None) {
            None if !is_usual_first => Err(Refusal::wrong_call(
                format!("git has no version of this package before {own} to compare it with"),
                "name the last release with `--previous`, or add `--first` if there is none",
            )),
            found => Ok(found),
        }
    }

    fn try_sample(&self, package: &Project, outcome: &mut Outcome) -> Result<(), Refusal> {
        let folder = self.sample.clone().unwrap_or_else(|| self.dir.join(SAMPLE));
        if self.sample.is_none() && !folder.join(SPEC_FILE).exists() {
            let action = format!(
                "add one with `ziac new {} --extends {}`, or name one with `--sample`",
                folder.display(),
                self.dir.display()
            );
            return Err(Refusal::failed("this package has no sample project to run its criteria against", action));
        }
        let sample = Project::open(&folder)?;
        let config = sample.config(self.config.as_deref())?;
        let (spec, scratch) =
            (release::sample_build(package, &sample, config, RUNTIME_REQUIREMENTS)?, ziac_project::scratch()?);
        let job = Job::of(sample, config, spec, scratch.path().join("sample"), self.live)?;
        let python = Python::find()?;
        job.write()?;
        job.verify(python, None, outcome)?;
        let own = document(&package.db, package.layer).root.get("acceptance");
        let musts = || outcome.eval.iter().flat_map(|eval| eval.criteria()).filter(|it| it.priority == "must");
        let with = |status: &str, is_wanted: &dyn Fn(&str) -> bool| {
            Vec::from_iter(musts().filter(|it| it.outcome.status() == status && is_wanted(&it.id)).map(|it| &it.id))
        };
        let id = layer_id(&package.db, package.layer);
        match (with("failed", &|_| true), with("unverified", &|id| own.is_some_and(|own| own.record(id).is_some()))) {
            (failed, _) if !failed.is_empty() => Err(Refusal::failed(
                format!("the sample of `{id}` fails {}", all_of(failed)),
                "mend the sample's code, or the package",
            )),
            (_, open) if !open.is_empty() => {
                Err(Refusal::failed(format!("only a real model can be judged by {}", all_of(open)), "add `--live`"))
            }
            _ => Ok(()),
        }
    }
}
