//! Text to a spanned tree that survives half-typed input, and the small languages.
//! Knows no field of the spec language, and never reads a file.

mod cause;
pub mod cron;
pub mod cut;
pub mod encoding;
mod fault;
pub mod front_matter;
mod json;
mod json_reader;
pub mod quantity;
mod recover;
pub mod selector;
mod tree;
mod yaml;

pub use fault::{Fault, FaultKind};
pub use json::{Decimal, Json, parse_number};
pub use json_reader::parse_json;
pub use recover::parse_yaml;
pub use tree::{Entry, Node, Parsed, Span, Value};

/// A string that stays off the heap while it is short.
pub type Text = compact_str::CompactString;

pub const MAX_FILE_BYTES: usize = 16 << 20;
/// Few aliases of one long text stay under the limit on nodes, and would still fill the memory.
pub const MAX_EXPANDED_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = 64;
pub const MAX_NODES: usize = 1_000_000;
/// The most digits in a number, and its largest exponent, so that exact arithmetic stays quick.
pub const MAX_DIGITS: usize = 1000;
