//! The type check, through its public surface.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod brute_force;
mod corners;
mod edges;
mod exported;
mod faults;
mod limits;
mod paths;
mod patterns;
mod support;
mod verdicts;
