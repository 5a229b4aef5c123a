//! The language, sentence by sentence, and the laws that hold for every spec.
#![cfg(test)]
#![expect(clippy::disallowed_methods, reason = "the cases are files")]

mod companies;
mod large;
mod laws;
mod orders;
mod tables;
mod world;
