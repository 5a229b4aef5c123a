//! The `ziac` command line. Commands are thin: they parse flags, call a crate, and print.

mod commands;
mod install;
mod mcp;
mod pages;
mod render;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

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
#[command(defer = true)]
enum Command {
    New(commands::new::New),
    Decide(commands::decide::Decide),
    Check(commands::check::Check),
    Fmt(commands::fmt::Fmt),
    Explain(commands::explain::Explain),
    Resolve(commands::resolve::Resolve),
    Why(commands::why::Why),
    Graph(commands::graph::Graph),
    Lock(commands::lock::Lock),
    Approve(commands::approve::Approve),
    Diff(commands::diff::Diff),
    Migrate(commands::migrate::Migrate),
    Targets(commands::targets::Targets),
    Build(commands::build::Build),
    Eval(commands::eval::Eval),
    Run(commands::run::Run),
    Promote(commands::promote::Promote),
    Package(commands::package::Package),
    Handover(commands::handover::Handover),
    Catalog(commands::catalog::Catalog),
    Lsp(commands::lsp::Lsp),
    Mcp(commands::mcp::Mcp),
    Install(commands::install::Install),
    Hook(commands::hook::Hook),
    Completions(commands::completions::Completions),
}

/// Each command's description is there only once that command is set up.
fn described(mut cli: clap::Command) -> clap::Command {
    cli.get_subcommands_mut().for_each(clap::Command::build);
    cli
}

/// Only the named command is set up. Where none is named, the help needs a line from each.
fn parse() -> Cli {
    let mut cli = Cli::command();
    if std::env::args_os().nth(1).and_then(|name| cli.find_subcommand(name)).is_none() {
        cli = described(cli);
    }
    Cli::from_arg_matches(&cli.get_matches()).unwrap_or_else(|error| error.exit())
}

/// A static glibc would load the machine's other name services, which are built for another release of it.
#[cfg(static_glibc)]
fn use_only_built_in_name_services() {
    use std::ffi::{c_char, c_int};
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever, and no other thread runs yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

fn main() -> ExitCode {
    #[cfg(static_glibc)]
    use_only_built_in_name_services();
    match parse().command {
        Command::New(command) => command.run(),
        Command::Decide(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Resolve(command) => command.run(),
        Command::Fmt(command) => command.run(),
        Command::Why(command) => command.run(),
        Command::Graph(command) => command.run(),
        Command::Lock(command) => command.run(),
        Command::Approve(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Migrate(command) => command.run(),
        Command::Targets(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Promote(command) => command.run(),
        Command::Package(command) => command.run(),
        Command::Handover(command) => command.run(),
        Command::Catalog(command) => command.run(),
        Command::Lsp(command) => command.run(),
        Command::Mcp(command) => command.run(),
        Command::Install(command) => command.run(),
        Command::Hook(command) => command.run(),
        Command::Completions(command) => command.run(described(Cli::command())),
    }
}
