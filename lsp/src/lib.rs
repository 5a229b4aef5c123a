//! The language server. [`workspace`] and [`features`] speak paths and byte offsets; only `server` speaks the protocol.

pub mod features;
mod server;
pub mod workspace;

pub use server::serve;
