//! The outside world: the disk, finding layers, and every write.

pub mod approval;
pub mod cache;
mod check;
mod disk;
pub mod fix;
mod lock;
pub mod output;
mod program;
mod project;
mod refusal;
mod stored;

pub use check::check;
pub use check::subfolders;
pub use disk::RealDisk;
pub use lock::{Locked, lock};
pub use project::Project;
pub use refusal::Refusal;
