//! Generated Python: the Pydantic models of a contract's types.

mod expr;
pub mod imports;
pub mod models;
mod module;
mod names;
mod schema;
pub mod stubs;
