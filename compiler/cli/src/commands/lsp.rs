//! `ziac lsp`

use std::process::ExitCode;

use ziac_project::Refusal;

use crate::render::{self, Format};

/// Serve an editor over the Language Server Protocol, on standard input and output
///
/// The editor starts this itself. Exits with 0 after the editor's `shutdown`, and with 1 if the editor just goes away.
#[derive(clap::Args)]
#[command(after_help = "Example, as the command that an editor starts:\n  ziac lsp")]
pub struct Lsp {
    /// Changes nothing. Some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> ExitCode {
        match ziac_lsp::serve(crate::pages::example) {
            Ok(was_shut_down) => ExitCode::from(u8::from(!was_shut_down)),
            Err(cause) => {
                let refusal = Refusal::failed(format!("cannot start the server: {cause}"), "start it again");
                render::refusal(&refusal, Format::default())
            }
        }
    }
}
