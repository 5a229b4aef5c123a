//! The work limits. They count steps and never time, so an answer is the same on every machine.

use std::cell::Cell;

/// The steps that one question may take.
const PER_QUESTION: u64 = 8_000_000;
/// The steps that every question gets, whatever the others took.
const ASSURED: u64 = 50_000;
/// The steps beyond those that all the questions of one project share.
const SHARED: u64 = 3 * PER_QUESTION;
/// How deep a walk over a type, a value or a pattern may go, which keeps it within a small thread's stack.
const DEEPEST: u32 = 400;

/// Why a question ends with no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// It met a part whose fault is already reported.
    Broken,
    Limit,
    /// It met a pattern that cannot be run on a value here.
    Pattern(String),
}

pub(super) type Outcome<T> = Result<T, Stop>;

pub(super) struct Work {
    granted: u64,
    left: Cell<u64>,
    depth: Cell<u32>,
}

/// One level of a recursive walk, given back when dropped.
pub(super) struct Level<'work>(&'work Work);

pub(super) struct Pool(Cell<u64>);

impl Work {
    /// An allowance that the pool does not pay for, for work that is bounded by what was already done.
    pub fn full() -> Self {
        Self::new(PER_QUESTION)
    }

    fn new(granted: u64) -> Self {
        Self { granted, left: granted.into(), depth: 0.into() }
    }

    pub fn spend(&self, steps: impl TryInto<u64>) -> Outcome<()> {
        match steps.try_into().ok().and_then(|steps| self.left.get().checked_sub(steps)) {
            Some(left) => self.left.set(left),
            None => {
                self.left.set(0);
                return Err(Stop::Limit);
            }
        }
        Ok(())
    }

    pub fn spent(&self) -> u64 {
        self.granted - self.left.get()
    }

    pub fn deeper(&self) -> Outcome<Level<'_>> {
        self.spend(1)?;
        if self.depth.get() >= DEEPEST {
            return Err(Stop::Limit);
        }
        self.depth.set(self.depth.get() + 1);
        Ok(Level(self))
    }
}

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.depth.set(self.0.depth.get() - 1);
    }
}

impl Pool {
    pub fn new() -> Self {
        Self(SHARED.into())
    }

    pub fn lend<T>(&self, question: impl FnOnce(&Work) -> T) -> T {
        let work = Work::new(PER_QUESTION.min(ASSURED + self.0.get()));
        let answer = question(&work);
        self.0.set(self.0.get().saturating_sub(work.spent().saturating_sub(ASSURED)));
        answer
    }
}
