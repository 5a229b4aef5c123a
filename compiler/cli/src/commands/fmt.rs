//! `ziac fmt`

use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use ziac_core::report::{Report, shown_path};
use ziac_core::{configurations, read};
use ziac_project::{Project, Refusal, write};

use crate::render::{self, Format, ReportFormat, Stream};

/// Lay out the YAML of each spec and configuration under the paths
///
/// Keeps comments, the body, the order of fields, line ends and encoding, and never changes a value.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac fmt\n  ziac fmt --check examples")]
pub struct Fmt {
    /// Folders to search, or single files
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Write nothing, and exit with 1 if a file would change
    #[arg(long)]
    check: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Default, Serialize)]
struct Outcome {
    changed: Vec<String>,
    unchanged: usize,
    /// The files that could not be formatted, and were left as they are.
    failed: Vec<String>,
    #[serde(flatten)]
    report: Report,
}

impl Fmt {
    pub fn run(self) -> ExitCode {
        let outcome = match self.format_all() {
            Ok(outcome) => outcome,
            Err(refusal) => return render::refusal(&refusal, self.format),
        };
        let Outcome { changed, unchanged, failed, report } = &outcome;
        let status = u8::from(!failed.is_empty() || (self.check && !changed.is_empty()));
        if self.format == Format::Json {
            return render::finish(&render::json(&outcome), status);
        }
        let verb = if self.check { "would change" } else { "changed" };
        let mut text = render::report(report, ReportFormat::Human, Stream::Out);
        text.extend(
            failed
                .iter()
                .map(|file| format!("left {file} as it is: it cannot be laid out without risk to its meaning\n")),
        );
        text.extend(changed.iter().map(|file| format!("{verb} {file}\n")));
        render::finish(&format!("{text}{verb} {}, {unchanged} already formatted\n", changed.len()), status)
    }

    fn format_all(&self) -> Result<Outcome, Refusal> {
        let (mut outcome, mut reports) = (Outcome::default(), Vec::new());
        for (folder, only) in ziac_project::specs(&self.paths)? {
            let project = Project::open_any(&folder)?;
            let (db, mut files) = (&project.db, configurations(&project.db, project.layer));
            files.insert(0, project.layer);
            for file in files.into_iter().filter(|file| only.as_ref().is_none_or(|name| name == file.name(db))) {
                let name = shown_path(file.path(db), &project.working_folder);
                match ziac_tools::format::format(db, file) {
                    Some(text) if text == file.text(db) => outcome.unchanged += 1,
                    Some(_) if self.check => outcome.changed.push(name),
                    Some(text) => write::rewrite(db, file, &text).map(|()| outcome.changed.push(name))?,
                    None => {
                        reports.push(project.report(&read::document(db, file).diagnostics));
                        outcome.failed.push(name);
                    }
                }
            }
        }
        Ok(Outcome { report: Report::join(reports), ..outcome })
    }
}
