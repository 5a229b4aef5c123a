//! `ziac lock`

use std::path::PathBuf;
use std::process::ExitCode;

use ziac_codegen::RUNTIME_REQUIREMENTS;
use ziac_project::approval::short;

use crate::render::{self, Format};

/// Pin the layers, files and packages that a build uses, in `af.lock`
///
/// Fetches parents that are in git and the release of `knowledge`, pins each configuration's requirements by hash,
/// and writes `spec_hash` into each configuration. Uses the network only for what is not pinned or cached yet,
/// and runs no package's code. A company's workers are locked with it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ziac lock examples/ref-core")]
pub struct Lock {
    /// The layer's or company's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Lock {
    pub fn run(self) -> ExitCode {
        let locked = match ziac_project::lock(&self.dir, RUNTIME_REQUIREMENTS, &render::progress) {
            Ok(locked) => locked,
            Err(refusal) => return render::refusal(&refusal, self.format),
        };
        if let Some(unavailable) = locked.unavailable.as_ref().filter(|_| self.format == Format::Human) {
            render::note(&format!(
                "warning[{}]: {}\n help: {}\n",
                unavailable.code, unavailable.message, unavailable.action
            ));
        }
        let text = match (self.format, short(&locked.spec_hash)) {
            (Format::Json, _) => render::json(&locked),
            (_, hash) if locked.written.is_empty() => format!("the lock is current, at spec {hash}\n"),
            (_, hash) => format!("locked spec {hash}: wrote {}\n", locked.written.join(", ")),
        };
        render::finish(&text, 0)
    }
}
