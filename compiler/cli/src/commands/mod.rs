//! One module for each command, and `job` for what several share.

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
pub mod hook;
pub mod install;
mod job;
pub mod lock;
pub mod lsp;
pub mod mcp;
pub mod migrate;
pub mod new;
pub mod package;
pub mod promote;
pub mod resolve;
pub mod run;
pub mod targets;
pub mod why;
