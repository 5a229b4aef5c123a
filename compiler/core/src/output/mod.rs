//! What a checked spec becomes: the resolved document, its digests, and the input of code generation.

pub mod checked;
mod contract;
pub mod digest;
pub mod render;
pub mod requirements;
pub mod resolved;
pub(crate) mod shipped;

pub use contract::bundled;
