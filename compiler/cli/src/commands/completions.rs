//! `ziac completions`

use std::process::ExitCode;

use clap_complete::Shell;

/// Print the script with which a shell completes ziac's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ziac completions bash > ~/.local/share/bash-completion/completions/ziac")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut ziac: clap::Command) -> ExitCode {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut ziac, "ziac", &mut script);
        crate::render::finish(&String::from_utf8_lossy(&script), 0)
    }
}
