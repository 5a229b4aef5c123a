//! `ziac install`

use std::process::ExitCode;

use serde_json::json;
use ziac_project::Refusal;

use crate::install::Host;
use crate::render::{self, Format};

/// Put Zia, the assistant that designs and builds workers, into your coding agent
///
/// Needs no network and no Python, and changes none of your other settings. Run it again after you update or move ziac.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac install claude-code\n  ziac install opencode --remove")]
pub struct Install {
    #[arg(value_enum, ignore_case = true)]
    host: Host,
    /// Take Zia out again
    #[arg(long, alias = "uninstall")]
    remove: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Install {
    pub fn run(self) -> ExitCode {
        render::outcome(self.install(), self.format)
    }

    fn install(&self) -> Result<String, Refusal> {
        let (name, folder) = (self.host.title(), self.host.folder()?);
        let (status, text) = if !self.remove {
            self.host.install(&folder)?;
            let next = self.host.next_step();
            ("installed", format!("installed Zia for {name}, in {}\n{next}\n", folder.display()))
        } else if self.host.remove(&folder)? {
            ("removed", format!("removed Zia from {name}\n"))
        } else {
            ("absent", format!("Zia is not installed for {name}\n"))
        };
        Ok(match self.format {
            Format::Json => {
                render::json(&json!({"status": status, "host": self.host.id(), "folder": folder.display().to_string()}))
            }
            Format::Human => text,
        })
    }
}
