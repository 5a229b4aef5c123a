//! One module for each command.

pub mod approve;
pub mod build;
pub mod check;
pub mod eval;
mod job;
pub mod lock;
pub mod lsp;
pub mod resolve;
