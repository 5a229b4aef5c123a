//! The `ziac` command line. Commands are thin: they parse flags, call a crate, and print.

mod commands;
mod render;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A compiler for AI workers: checks a layered spec, and builds a worker that enforces its limits in code.
#[derive(Parser)]
#[command(name = "ziac", version, after_help = "Example:\n  ziac check examples")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(commands::check::Check),
    Resolve(commands::resolve::Resolve),
    Lock(commands::lock::Lock),
    Approve(commands::approve::Approve),
    Build(commands::build::Build),
    Eval(commands::eval::Eval),
    Lsp(commands::lsp::Lsp),
}

fn main() -> ExitCode {
    match Cli::parse().command {
        Command::Check(command) => command.run(),
        Command::Resolve(command) => command.run(),
        Command::Lock(command) => command.run(),
        Command::Approve(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Lsp(command) => command.run(),
    }
}
