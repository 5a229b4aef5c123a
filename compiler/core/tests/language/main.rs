//! The language, sentence by sentence, and the laws that hold for every spec.
#![cfg(test)]

mod laws;
mod orders;
mod tables;
mod world;
