//! Runs a built worker's own checks and reports them. The oracles are the worker's, in Python.

mod attempts;
mod report;
mod worker;

pub use attempts::{Attempts, Charges};
pub use report::{Criterion, Report, Tier, TypeFault};
pub use worker::{Funds, Python, Worker};
