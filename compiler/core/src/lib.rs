//! The compiler proper, as salsa queries. Sees files only through a [`Disk`], and never the clock.
//!
//! A file is cut into pieces ([`source`]), each read against the field declarations ([`read`], [`fields`]).
//! Layers merge root first ([`compose`]), and the result meets the gates ([`gates`], [`graph`], [`config`]).

pub mod chain;
mod check;
pub mod codes;
pub mod company;
pub mod compose;
pub mod config;
mod database;
mod diagnostic;
pub mod fields;
pub mod gates;
pub mod graph;
mod item;
mod memory;
pub mod output;
pub mod read;
pub mod report;
pub mod rules;
pub mod secrets;
pub mod snapshot;
pub mod source;
pub mod spec;
pub mod suggest;
pub mod types;
mod view;
pub mod words;

pub use check::{check_layer, configurations};
pub use database::{
    COMPANY_FILE, Content, Database, Db, Disk, DiskEntry, DiskWrapper, File, GitSource, HORIZONTAL, ReadFault,
    SPEC_FILE, is_source,
};
pub use diagnostic::{Diagnostic, Fix, Loc};
pub use item::{Data, Item, Member};
pub use memory::MemoryDisk;
pub use output::checked::CheckedSpec;
