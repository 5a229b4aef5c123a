//! `ziac handover`

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use ziac_core::output::resolved::resolve;
use ziac_project::{Project, Refusal, handover, records};

use super::job::{Job, obstacles};
use crate::render::{self, Format};

/// Write the client's folder: a report, the worker, its sources, approvals and evidence
///
/// Exits with 1 while anything blocks release, such as a mandatory requirement with no evidence. The report is
/// written then too, and says so.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ziac handover examples/ref-core --config local")]
pub struct Handover {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The build configuration, where there are several
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// The folder to write [default: DIR/dist/NAME.handover]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Handover {
    pub fn run(self) -> ExitCode {
        let (out, blockers) = match self.write() {
            Ok(written) => written,
            Err(refusal) => return render::refusal(&refusal, self.format),
        };
        let status = if blockers.is_empty() { "ready" } else { "blocked" };
        let text = match self.format {
            Format::Json => render::json(&json!({"status": status, "out": out, "blockers": blockers})),
            Format::Human if blockers.is_empty() => {
                format!("ready: give the client {out}, starting with report.html\n")
            }
            Format::Human => {
                let lines: String = blockers.iter().map(|blocker| format!("  {blocker}\n")).collect();
                let help = "evidence comes from `ziac build` or `ziac eval` of this very build, and for a rubric from `--live`";
                let help = if blockers.iter().any(|it| it.ends_with("unverified")) {
                    format!("help: {help}\n")
                } else {
                    String::new()
                };
                format!("blocked: {out}/report.html says that this must not be released\n{lines}{help}")
            }
        };
        render::finish(&text, u8::from(!blockers.is_empty()))
    }

    fn write(&self) -> Result<(String, Vec<String>), Refusal> {
        self.out.as_deref().map(records::keep_out).transpose()?;
        let project = Project::open(&self.dir)?;
        let config = project.config(self.config.as_deref())?;
        let spec = project.approved_build(config, ziac_codegen::RUNTIME_REQUIREMENTS)?;
        let out = self.out.clone().unwrap_or_else(|| project.folder().join(format!("dist/{}.handover", spec.config())));
        let mut job = Job::of(project, config, spec, out, false)?;
        let (db, layer) = (&job.project.db, job.project.layer);
        let dossier = handover::gather(&job.project, config, &job.spec, &job.output.files)?;
        let (resolved, graph) =
            (serde_json::json!(resolve(db, layer)), ziac_tools::picture::svg(db, layer).unwrap_or_default());
        let mut files = ziac_codegen::handover(&job.spec, &job.output, &dossier.facts, &resolved, &graph)
            .map_err(|obstacle| obstacles(&job.project, config, vec![obstacle]))?;
        files.extend(dossier.sources);
        job.output.files = files;
        job.write()?;
        Ok((job.shown_out(), dossier.blockers))
    }
}
