//! Crate root.
pub mod output;
