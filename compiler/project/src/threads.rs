//! The threads that share a check. They live for milliseconds, so each must start at once.

use std::thread::{self, Scope, ScopedJoinHandle};

/// From this many bytes, one file is worth sharing among the cores.
pub const LARGE_FILE: usize = 16 << 10;

pub fn cores() -> usize {
    const MOST: usize = 8;
    thread::available_parallelism().map_or(1, |count| count.get().min(MOST))
}

/// Where the system has no thread to give, the others do its share.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Option<ScopedJoinHandle<'scope, T>> {
    const STACK: usize = 8 << 20;
    #[cfg(target_os = "linux")]
    let work = {
        let parent = own_core();
        move || {
            _ = leave_core(parent);
            work()
        }
    };
    let started = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok();
    thread::yield_now();
    started
}

/// In a virtual machine, Linux often queues a new thread behind its parent for a tick, beside an idle core.
#[cfg(target_os = "linux")]
fn leave_core(taken: Option<usize>) -> rustix::io::Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    let Some(taken) = taken.filter(|core| *core < CpuSet::MAX_CPU && own_core() == taken) else { return Ok(()) };
    let allowed = sched_getaffinity(None)?;
    let mut others = allowed;
    others.unset(taken);
    sched_setaffinity(None, &others)?;
    sched_setaffinity(None, &allowed)
}

/// rustix's own `sched_getcpu` crashes under valgrind.
#[cfg(target_os = "linux")]
fn own_core() -> Option<usize> {
    // SAFETY: it takes no argument and has no precondition.
    unsafe { libc::sched_getcpu() }.try_into().ok()
}
