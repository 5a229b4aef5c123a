//! `ziac graph`

use std::path::PathBuf;
use std::process::ExitCode;

use ziac_project::{Project, Refusal};
use ziac_tools::picture::Picture;

use crate::render::{self, Format};

/// Draw a worker: its triggers, steps, branches, checkpoints, effects and resources
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac graph examples/ref-core > graph.svg\n  ziac graph --format mermaid")]
pub struct Graph {
    /// The layer's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Notation,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Notation {
    #[default]
    Svg,
    Mermaid,
    Dot,
    Json,
}

impl Graph {
    pub fn run(self) -> ExitCode {
        render::outcome(self.draw(), if self.format == Notation::Json { Format::Json } else { Format::Human })
    }

    /// A spec with errors is not drawn, as a reviewer would take the picture for what will run.
    fn draw(&self) -> Result<String, Refusal> {
        let project = Project::open(&self.dir)?;
        project.check(&[])?;
        let picture = Picture::of(&project.db, project.layer).filter(|picture| !picture.cards.is_empty());
        let picture =
            picture.ok_or_else(|| Refusal::wrong_call("this layer has nothing to draw", "add a `graph` or a role"))?;
        Ok(match self.format {
            Notation::Svg => picture.svg(),
            Notation::Mermaid => picture.mermaid(),
            Notation::Dot => picture.dot(),
            Notation::Json => render::json(&picture),
        })
    }
}
