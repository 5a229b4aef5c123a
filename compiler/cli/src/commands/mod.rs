//! One module for each command.

pub mod build;
pub mod check;
pub mod eval;
mod job;
pub mod resolve;
