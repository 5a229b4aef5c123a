//! The outside world: the disk, finding layers, and every write.

pub mod approval;
pub mod cache;
mod check;
mod disk;
pub mod fix;
pub mod git;
mod lock;
pub mod output;
mod program;
mod project;
mod refusal;
mod stored;

pub use check::{check, layers, subfolders};
pub use disk::RealDisk;
pub use lock::{Locked, lock};
pub use project::{Project, real_path};
pub use refusal::Refusal;
