//! One module for each command.

pub mod approve;
pub mod build;
pub mod check;
pub mod completions;
pub mod eval;
pub mod explain;
pub mod fmt;
pub mod graph;
mod job;
pub mod lock;
pub mod lsp;
pub mod new;
pub mod resolve;
pub mod run;
mod stubs;
pub mod why;
