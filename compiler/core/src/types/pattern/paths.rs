//! Walks an automaton: over one text, or in search of the shortest text of an allowed length.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::automaton::{Automaton, DONE, FAIL, State, Term};
use crate::types::sample::Runs;
use crate::types::schema::Count;
use crate::types::work::{Outcome, Work};

/// The states that texts of one length reach, each with the state and character before it.
type Layer = BTreeMap<State, (State, char)>;

/// The layers of all lengths. There are finitely many states, so from some length on the layers repeat.
struct Layers {
    each: Vec<Layer>,
    /// The layers after this one repeat for ever, once that is known.
    cycle_after: Option<usize>,
}

impl Automaton<'_> {
    pub fn accepts<'text>(&mut self, term: Term, runs: impl Iterator<Item = (&'text str, u64)>) -> Outcome<bool> {
        let mut state = (term, None);
        for (piece, times) in runs {
            let (mut left, mut seen) = (times, FxHashMap::default());
            while left > 0 && state.0 != FAIL && state.0 != DONE {
                state = piece.chars().try_fold(state, |state, character| self.next(state, character))?;
                left -= 1;
                if let Some(earlier) = seen.insert(state, left) {
                    left %= earlier - left;
                    seen.clear();
                }
            }
        }
        self.may_end(state)
    }

    pub fn shortest(&mut self, term: Term, length: Count, alphabet: &[char], work: &Work) -> Outcome<Option<Runs>> {
        let start = (term, None);
        let mut layers = Layers { each: vec![Layer::from([(start, (start, '\0'))])], cycle_after: None };
        let mut seen: FxHashMap<Vec<State>, usize> = FxHashMap::default();
        let mut moves: FxHashMap<State, Vec<(State, char)>> = FxHashMap::default();
        let (mut at, mut last) = (0, length.max);
        while at <= last {
            if at >= length.min {
                for &state in layers.at(at).keys() {
                    if self.may_end(state)? {
                        return layers.spell(at, state, work).map(Some);
                    }
                }
            }
            if layers.cycle_after.is_none() {
                let mut layer = Layer::new();
                for &from in layers.at(at).keys() {
                    if let Entry::Vacant(unknown) = moves.entry(from) {
                        unknown.insert(self.moves(from, alphabet)?);
                    }
                    for &(to, character) in moves.get(&from).into_iter().flatten() {
                        work.spend(3)?;
                        layer.entry(to).or_insert((from, character));
                    }
                }
                work.spend(30 + 4 * layer.len())?;
                layers.cycle_after = seen.insert(layer.keys().copied().collect(), layers.each.len());
                layers.each.push(layer);
                if layers.cycle_after.is_some() {
                    // One more round of the cycle, from the least allowed length, tries all that can come.
                    at = at.max(length.min.saturating_sub(1));
                    last = last.min(at.saturating_add(layers.each.len() as u64));
                }
            }
            let Some(next) = at.checked_add(1) else { break };
            at = next;
        }
        Ok(None)
    }

    /// Each live state that one character leads to, with the most readable such character.
    fn moves(&mut self, from: State, alphabet: &[char]) -> Outcome<Vec<(State, char)>> {
        let mut moves = alphabet.iter().map(|&it| Ok((self.next(from, it)?, it))).collect::<Outcome<Vec<_>>>()?;
        moves.retain(|(to, _)| to.0 != FAIL);
        moves.sort_by_key(|(to, _)| *to);
        moves.dedup_by_key(|(to, _)| *to);
        Ok(moves)
    }
}

impl Layers {
    fn index(&self, length: u64) -> usize {
        match self.cycle_after {
            Some(before) if length > before as u64 => {
                before + 1 + ((length - before as u64 - 1) % (self.each.len() - 1 - before) as u64) as usize
            }
            _ => length as usize,
        }
    }

    fn at(&self, length: u64) -> &Layer {
        &self.each[self.index(length)]
    }

    /// Walks back from the end. Where the walk repeats itself, the repeats are counted and not taken.
    fn spell(&self, mut length: u64, mut state: State, work: &Work) -> Outcome<Runs> {
        let (mut runs, mut backwards) = (Runs::new(), Vec::new());
        let mut seen = FxHashMap::default();
        let floor = self.each.len() as u64;
        while length > 0 {
            work.spend(4)?;
            if runs.is_empty()
                && length > floor
                && let Some(earlier) = seen.insert((self.index(length), state), backwards.len())
            {
                let cycle = backwards.split_off(earlier);
                let more = (length - floor) / cycle.len() as u64;
                length -= more * cycle.len() as u64;
                runs.extend([(backwards.drain(..).rev().collect(), 1), (cycle.iter().rev().collect(), 1 + more)]);
            }
            let Some(&(from, character)) = self.at(length).get(&state) else { break };
            backwards.push(character);
            (state, length) = (from, length - 1);
        }
        runs.push((backwards.iter().rev().collect(), 1));
        runs.reverse();
        Ok(runs)
    }
}
