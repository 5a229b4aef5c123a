//! `ziac new`

mod plan;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use serde_json::json;
use ziac_core::read::scalars::is_id;
use ziac_core::report::{Report, shown_path};
use ziac_core::{Db, Disk, SPEC_FILE, check_layer};
use ziac_project::{Project, RealDisk, Refusal, git, real_path, records, write};
use ziac_tools::starter::{CONFIG, SAMPLE, SHAPES, Starter};

use crate::render::{self, Format, ReportFormat, Stream};

/// Start a project or a package, with a small worker that passes its own suite
///
/// A package gets a `sample` project too. No file that exists is replaced.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac new notices --shape maker_checker\n  \
                        ziac new academy --kind customer --extends support")]
pub struct New {
    /// The folder to make
    dir: PathBuf,
    #[arg(long, default_value = "project", value_parser = ["project", "vertical", "customer"])]
    kind: String,
    /// The pattern of the work [default: conversational, or the parent's]
    #[arg(long, value_parser = PossibleValuesParser::new(SHAPES.iter().map(|shape| shape.name)))]
    shape: Option<String>,
    /// The parent package's folder
    #[arg(long, value_name = "DIR")]
    extends: Option<PathBuf>,
    /// The layer's id [default: from the folder's name]
    #[arg(long, value_name = "ID")]
    name: Option<String>,
    /// Who answers for it [default: git's user.email, or your account's name]
    #[arg(long, value_name = "IDENTITY")]
    owner: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl New {
    pub fn run(self) -> ExitCode {
        let (project, files, report) = match self.create() {
            Ok(made) => made,
            Err(refusal) => return render::refusal(&refusal, self.format),
        };
        if self.format == Format::Json {
            return render::finish(&render::json(&json!({"files": files, "diagnostics": report.diagnostics})), 0);
        }
        let mut text = format!("made the {} {}:\n", self.kind, self.dir.display());
        text.extend(files.iter().map(|file| format!("  {file}\n")));
        if !report.diagnostics.is_empty() {
            text += "\nits parent leaves this to you:\n";
            text += &render::report(&report, ReportFormat::Human, Stream::Out);
        }
        render::finish(
            &format!("{text}\nnext, in {}: `ziac lock`, `ziac approve` and `ziac build`\n", project.display()),
            0,
        )
    }

    /// Gives the project's folder, the files, and what is left to do in them.
    fn create(&self) -> Result<(PathBuf, Vec<String>, Report), Refusal> {
        records::keep_out(&self.dir)?;
        let folder = real_path(&self.dir)?;
        let parent = self.extends.as_deref().map(Project::open).transpose()?;
        let inherited = parent.as_ref().map(|parent| parent.check(&[]).and_then(|_| parent.spec())).transpose()?;
        let written = parent.as_ref().map(|parent| relative(parent.folder(), &folder));
        let root = inherited.as_ref().map(|spec| spec.root);
        if root
            .is_some_and(|root| root.is("kind", "project") || (root.is("kind", "customer") && self.kind != "project"))
        {
            let message = format!("a {} cannot extend that layer", self.kind);
            return Err(Refusal::wrong_call(message, "a chain runs from verticals to a customer to a project"));
        }
        let has_work = root.is_some_and(|root| ["shape", "graph", "roles"].iter().any(|it| root.get(it).is_some()));
        if has_work && self.shape.is_some() {
            return Err(Refusal::wrong_call("the parent already shapes the work", "leave `--shape` out"));
        }
        let shape = SHAPES.iter().find(|shape| !has_work && self.shape.as_ref().is_none_or(|name| name == shape.name));
        let (name, owner) = (self.name(&folder)?, self.owner()?);
        let starter =
            Starter { kind: &self.kind, name: &name, owner: &owner, shape, parent: written.as_deref().zip(root) };
        let inner = if self.kind == "project" { String::new() } else { format!("{SAMPLE}/") };
        let mut files = plan::files(&starter, &folder, &inner)?;
        files.retain(|name, _| name != ".gitignore" || !folder.join(name).exists());
        self.write_files(&folder, &files)?;
        let project = Project::open(&folder.join(&inner))?;
        let config = project.db.file(&project.folder().join(CONFIG));
        let report = project.report(&check_layer(&project.db, project.layer, &[config]));
        Ok((self.dir.join(inner).components().collect(), files.into_keys().collect(), report))
    }

    /// The spec comes last, so a folder without one may hold what an interrupted run wrote.
    fn write_files(&self, folder: &Path, files: &BTreeMap<String, String>) -> Result<(), Refusal> {
        let mut missing: Vec<(&str, &[u8])> = Vec::new();
        for (name, text) in files {
            let path = folder.join(name);
            if path.symlink_metadata().is_err() {
                missing.push((name.as_str(), text.as_bytes()));
            } else if name == SPEC_FILE || !RealDisk.read(&path).is_ok_and(|found| found == text.as_bytes()) {
                let message = format!("`{}` exists already", self.dir.join(name).display());
                return Err(Refusal::wrong_call(message, "name a new folder"));
            }
        }
        missing.sort_by_key(|(name, _)| *name == SPEC_FILE);
        write::files(folder, &missing)
    }

    fn name(&self, folder: &Path) -> Result<String, Refusal> {
        let words = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = self
            .name
            .clone()
            .unwrap_or_else(|| words.split([' ', '.']).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("-"));
        let action = "add `--name` with lower-case letters, digits, `-` and `_`, starting with a letter";
        if is_id(&name) {
            Ok(name)
        } else {
            Err(Refusal::wrong_call(format!("`{name}` cannot be a layer's id"), action))
        }
    }

    fn owner(&self) -> Result<String, Refusal> {
        git::identity(self.owner.as_deref(), Path::new(".")).ok_or_else(|| {
            Refusal::wrong_call("it is not known who owns this", "add `--owner` with your email address")
        })
    }
}

fn relative(parent: &Path, child: &Path) -> String {
    let path = shown_path(parent, child);
    if path.starts_with("..") { path } else { format!("./{path}") }
}
