//! The compiler proper, as salsa queries. Sees files only through the database, and never the clock.

pub mod suggest;
pub mod types;
