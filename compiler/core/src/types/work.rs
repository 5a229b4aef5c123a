//! The work limits. They count steps and never time, so an answer is the same on every machine.
//! Whatever copies or compares a value pays by its size, so the limits bound memory too.

use std::cell::Cell;
use std::rc::Rc;

use super::pattern::Properties;

/// The steps that one question may take.
const PER_QUESTION: u64 = 4_000_000;
/// The steps that every question gets, whatever the others took.
const ASSURED: u64 = 10_000;
/// The steps beyond those that all the questions of one `Types` share.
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
    /// The price of one step.
    toll: Cell<u64>,
    /// Dear to make, so the questions of one pool pay for each only once.
    pub properties: Rc<Properties>,
}

/// One level of a recursive walk, given back when dropped.
pub(super) struct Level<'work>(&'work Work);

pub(super) struct Pool {
    left: Cell<u64>,
    properties: Rc<Properties>,
}

impl Work {
    /// Field names are copied and compared at nearly every step, so a long one makes all later steps dearer.
    pub fn meet_name(&self, bytes: usize) {
        self.toll.set(self.toll.get().max(1 + bytes as u64 / 128));
    }

    pub fn spend(&self, steps: impl TryInto<u64>) -> Outcome<()> {
        match steps
            .try_into()
            .ok()
            .and_then(|steps: u64| self.left.get().checked_sub(steps.saturating_mul(self.toll.get())))
        {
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
        Self { left: SHARED.into(), properties: Rc::default() }
    }

    pub fn lend<T>(&self, question: impl FnOnce(&Work) -> T) -> T {
        self.lend_up_to(PER_QUESTION, question)
    }

    pub fn lend_up_to<T>(&self, most: u64, question: impl FnOnce(&Work) -> T) -> T {
        // With half at most, a few questions that explode leave enough for those that are only large.
        let granted = most.min(ASSURED + self.left.get() / 2);
        let properties = self.properties.clone();
        let work = Work { granted, left: granted.into(), depth: 0.into(), toll: 1.into(), properties };
        let answer = question(&work);
        self.left.set(self.left.get().saturating_sub(work.spent().saturating_sub(ASSURED)));
        answer
    }
}
