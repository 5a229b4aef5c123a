//! One module for each command.

pub mod approve;
pub mod build;
pub mod catalog;
pub mod check;
pub mod completions;
pub mod decide;
pub mod diff;
pub mod eval;
pub mod explain;
pub mod fmt;
pub mod graph;
pub mod handover;
mod job;
pub mod lock;
pub mod lsp;
pub mod migrate;
pub mod new;
pub mod package;
pub mod promote;
pub mod resolve;
pub mod run;
mod stubs;
pub mod targets;
mod verify;
pub mod why;
