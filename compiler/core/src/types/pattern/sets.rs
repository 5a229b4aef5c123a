//! Sets of characters, and the few characters that can stand for all the rest in a search.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::types::work::{Outcome, Stop, Work};

const END: u32 = char::MAX as u32 + 1;

/// Sorted ranges that do not touch.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct CharSet(Vec<Range<u32>>);

/// Unicode's tables, read out of the library that judges characters in the runtime, so that the two cannot disagree.
#[derive(Default)]
pub(in crate::types) struct Properties(RefCell<FxHashMap<String, CharSet>>);

impl CharSet {
    pub fn single(code: u32) -> Self {
        Self::of(std::iter::once(code..code + 1))
    }

    pub fn digits() -> Self {
        Self::spans(&[('0', '9')])
    }

    pub fn word() -> Self {
        Self::spans(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')])
    }

    pub fn line_ends() -> Self {
        Self::spans(&[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')])
    }

    pub fn spaces() -> Self {
        let singles = " \u{a0}\u{1680}\u{202f}\u{205f}\u{3000}\u{feff}".chars().map(|space| (space, space));
        Self::spans(
            &singles.chain([('\t', '\r'), ('\u{2000}', '\u{200a}'), ('\u{2028}', '\u{2029}')]).collect::<Vec<_>>(),
        )
    }

    fn spans(spans: &[(char, char)]) -> Self {
        Self::of(spans.iter().map(|&(first, last)| u32::from(first)..u32::from(last) + 1))
    }

    fn of(ranges: impl Iterator<Item = Range<u32>>) -> Self {
        let mut ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        Self(ranges)
    }

    pub fn union(sets: &[Self]) -> Self {
        Self::of(sets.iter().flat_map(|set| set.0.iter().cloned()))
    }

    pub fn through(&self, last: &Self) -> Self {
        Self::of(self.0.first().zip(last.0.last()).map(|(first, last)| first.start..last.end).into_iter())
    }

    pub fn inverse(&self) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.end));
        Self::of(starts.zip(self.0.iter().map(|range| range.start).chain([END])).map(|(start, end)| start..end))
    }

    /// The steps that it takes to copy, sort or hash it.
    pub fn bulk(&self) -> usize {
        1 + self.0.len()
    }

    pub fn contains(&self, character: char) -> bool {
        let code = u32::from(character);
        self.0.get(self.0.partition_point(|range| range.end <= code)).is_some_and(|range| range.contains(&code))
    }
}

impl Properties {
    pub(super) fn named(&self, name: &str, work: &Work) -> Outcome<CharSet> {
        self.remembered(format!(r"\p{{{name}}}"), work, |atom| {
            work.spend(END / 4)?;
            matched(atom, ['\0'..='\u{d7ff}', '\u{e000}'..=char::MAX].into_iter().flatten())
        })
    }

    /// What one character or class matches inside `(?i:…)`. Only characters that have a case can differ.
    pub(super) fn ignoring_case(&self, source: &str, set: &CharSet, work: &Work) -> Outcome<CharSet> {
        self.remembered(format!("(?i:{source})"), work, |atom| {
            let cased = self.named("Changes_When_Casemapped", work)?;
            work.spend(10_000 + 200 * source.len())?;
            let letters = matched(atom, cased.0.iter().cloned().flatten().filter_map(char::from_u32))?;
            Ok(CharSet::union(&[CharSet::union(&[set.inverse(), cased]).inverse(), letters]))
        })
    }

    fn remembered(&self, atom: String, work: &Work, make: impl FnOnce(&str) -> Outcome<CharSet>) -> Outcome<CharSet> {
        let known = self.0.borrow().get(&atom).cloned();
        let set = known.map_or_else(|| make(&atom), Ok)?;
        work.spend(2 * set.bulk())?;
        Ok(self.0.borrow_mut().entry(atom).or_insert(set).clone())
    }
}

fn matched(atom: &str, characters: impl Iterator<Item = char>) -> Outcome<CharSet> {
    let regex = regress::Regex::with_flags(&format!("{atom}+"), "u").map_err(|_| Stop::Limit)?;
    let text: String = characters.collect();
    let found = regex.find_iter(&text).flat_map(|found| found.as_str(&text).chars());
    Ok(CharSet::of(found.map(|character| u32::from(character)..u32::from(character) + 1)))
}

/// One character for each group that none of the sets tells apart, the most readable first.
pub(super) fn alphabet(sets: &FxHashSet<&CharSet>, work: &Work) -> Outcome<Vec<char>> {
    let edges = sets.iter().flat_map(|set| &set.0).flat_map(|range| [range.start, range.end]);
    let edges: BTreeSet<_> = edges.chain([0, 0xE000]).collect();
    work.spend((edges.len() + 100) * (1 + sets.len() / 2))?;
    let readable = ('a'..='z').chain('0'..='9').chain('A'..='Z').chain("-_.@:/+".chars()).chain('!'..='~');
    let others = edges.range(0x7F..).chain(edges.range(..0x7F)).copied().filter_map(char::from_u32);
    let mut seen = FxHashSet::default();
    let is_new = |&character: &char| seen.insert(sets.iter().map(|set| set.contains(character)).collect::<Vec<_>>());
    Ok(readable.chain([' ', 'é']).chain(others).filter(is_new).collect())
}
