//! The outside world: the disk, finding layers, and every write.

pub mod approval;
pub mod cache;
mod check;
pub mod diff;
mod disk;
pub mod field_path;
pub mod fix;
pub mod git;
pub mod handover;
pub mod lock;
pub mod output;
pub mod past;
mod program;
mod project;
pub mod promote;
pub mod records;
mod refusal;
pub mod release;
pub mod stored;
pub mod targets;
mod threads;
mod visit;
mod walk;
pub mod write;

pub use check::{check, check_folder};
pub use disk::RealDisk;
pub use lock::{Locked, lock};
pub use program::{last_words, scratch};
pub use project::{Project, real_path};
pub use refusal::{Judged, Refusal, no_faults};
pub use visit::{specs, visit};
pub use walk::{Folder, specs_among, subfolders};
