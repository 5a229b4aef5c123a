//! The outside world: the disk, finding layers, and every write.

mod check;
mod disk;
pub mod fix;
pub mod output;
mod project;
mod refusal;

pub use check::check;
pub use disk::RealDisk;
pub use project::Project;
pub use refusal::Refusal;
