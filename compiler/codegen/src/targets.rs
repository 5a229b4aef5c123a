//! One module per target. A target adds wiring around the worker, and no rules.

pub mod claude_code;
