//! Patterns and formats: whether a text has one, and the shortest text that has some and lacks others.
//!
//! Each is held between two automata, a wide one that accepts all its texts and a narrow one that accepts only
//! its texts. For most they are the same. A proof uses the side that keeps it sound, and every text is confirmed.

mod automaton;
mod backtrack;
mod formats;
mod parse;
mod paths;
mod sets;
mod syntax;

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use ziac_syntax::Json;

pub(super) use formats::Format;
pub(super) use sets::Properties;
pub(super) use syntax::check_syntax;

use super::accept::all;
use super::explain::clipped;
use super::sample::{Sample, Shape};
use super::schema::Count;
use super::work::{Outcome, Work};
use automaton::{Automaton, Reading, Term};
use parse::{Node, Tree};
use sets::CharSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    Written(Arc<str>),
    Format(Format),
}

/// What a text must meet.
pub(super) struct Demand<'facts> {
    pub length: Count,
    /// Each pattern, and whether the text matches it.
    pub patterns: Vec<(&'facts Pattern, bool)>,
    pub excluded: Vec<&'facts str>,
}

/// Holds nothing until a pattern is met.
pub(super) struct Patterns<'a> {
    work: &'a Work,
    automaton: Option<Box<Automaton<'a>>>,
    read: FxHashMap<(Pattern, Reading), Rc<Read>>,
    found: FxHashMap<Asked, Option<Sample>>,
}

/// The patterns of a demand, and its least and greatest length.
type Asked = (Vec<(Pattern, bool)>, u64, u64);

struct Read {
    tree: Tree,
    term: Term,
    looks_around: bool,
}

impl<'a> Patterns<'a> {
    pub fn new(work: &'a Work) -> Self {
        Self { work, automaton: None, read: FxHashMap::default(), found: FxHashMap::default() }
    }

    pub fn matches(&mut self, pattern: &Pattern, text: &Sample) -> Outcome<bool> {
        if !self.reading_accepts(pattern, Reading::Wide, text)? {
            return Ok(false);
        }
        if self.reading_accepts(pattern, Reading::Narrow, text)? {
            return Ok(true);
        }
        let (text, work) = (text.whole(self.work)?, self.work);
        let text = text.as_text().unwrap_or_default();
        match pattern {
            Pattern::Format(format) => Ok(format.settles(text)),
            Pattern::Written(_) => {
                let read = self.read(pattern, Reading::Wide)?;
                backtrack::matches(&self.automaton().forest, &read.tree, text, work)
            }
        }
    }

    /// `None` is a proof that no such text exists.
    pub fn shortest(&mut self, demand: &Demand) -> Outcome<Option<Sample>> {
        if !demand.excluded.is_empty() {
            return self.search(demand);
        }
        let patterns = demand.patterns.iter().map(|(pattern, inside)| ((*pattern).clone(), *inside)).collect();
        let key = (patterns, demand.length.min, demand.length.max);
        if let Some(known) = self.found.get(&key) {
            return Ok(known.clone());
        }
        let found = self.search(demand)?;
        Ok(self.found.entry(key).or_insert(found).clone())
    }

    fn search(&mut self, demand: &Demand) -> Outcome<Option<Sample>> {
        let (inside, outside): (Vec<_>, Vec<_>) = demand.patterns.iter().copied().partition(|(_, inside)| *inside);
        let guess = match self.shortest_under(demand, Reading::Wide)? {
            Some(guess) => guess,
            // One pattern is proven to lie within another only where neither looks ahead or behind.
            None if !inside.is_empty() && !outside.is_empty() && self.any_looks_around(demand)? => {
                let alone = Demand { patterns: inside.clone(), excluded: demand.excluded.clone(), ..*demand };
                let Some(guess) = self.shortest_under(&alone, Reading::Wide)? else { return Ok(None) };
                return Ok(Some(guess.doubted(reason(&inside, &outside).into())));
            }
            None => return Ok(None),
        };
        if self.confirms(demand, &guess)? {
            return Ok(Some(guess));
        }
        let sure = self.shortest_under(demand, Reading::Narrow)?;
        if sure.is_some() {
            return Ok(sure);
        }
        self.try_others(demand, guess.doubted(reason(&inside, &outside).into()))
    }

    /// Goes through a few texts of each next length in the wide reading, since one of the first is often real.
    /// If they run out before any is passed over, there is none. Otherwise the guess stands.
    fn try_others(&mut self, demand: &Demand, guess: Sample) -> Outcome<Option<Sample>> {
        const TRIES: usize = 96;
        const PER_LENGTH: usize = 12;
        let (mut tried, mut length) = (Vec::<Sample>::new(), demand.length);
        for _ in 0..TRIES {
            let texts = tried.iter().filter_map(|text| text.scalar()?.as_text());
            let excluded = demand.excluded.iter().copied().chain(texts).collect();
            let rest = Demand { patterns: demand.patterns.clone(), excluded, length };
            let Some(next) = self.shortest_under(&rest, Reading::Wide)? else {
                return Ok((length != demand.length).then_some(guess));
            };
            if self.confirms(demand, &next)? {
                return Ok(Some(next));
            }
            if tried.len() == PER_LENGTH || next.scalar().is_none() {
                (tried, length.min) = (Vec::new(), next.count().saturating_add(1));
            } else {
                tried.push(next);
            }
        }
        Ok(Some(guess))
    }

    fn confirms(&mut self, demand: &Demand, text: &Sample) -> Outcome<bool> {
        all(&demand.patterns, |(pattern, inside)| Ok(self.matches(pattern, text)? == *inside))
    }

    fn any_looks_around(&mut self, demand: &Demand) -> Outcome<bool> {
        Ok(!all(&demand.patterns, |(pattern, _)| Ok(!self.read(pattern, Reading::Wide)?.looks_around))?)
    }

    fn shortest_under(&mut self, demand: &Demand, reading: Reading) -> Outcome<Option<Sample>> {
        let work = self.work;
        let (mut terms, mut nodes) = (Vec::new(), Vec::new());
        for &(pattern, inside) in &demand.patterns {
            let read = self.read(pattern, if inside { reading } else { reading.opposite() })?;
            nodes.push(read.tree.first..=read.tree.root);
            terms.push(if inside { read.term } else { self.automaton().not(read.term)? });
        }
        let automaton = self.automaton();
        for text in &demand.excluded {
            work.spend(16 * (2 + text.len()))?;
            let first = automaton.forest.nodes.len();
            let characters = text.chars().map(|character| Node::Set(CharSet::single(character.into())));
            let parts = [Node::Start].into_iter().chain(characters).chain([Node::End]);
            let parts = parts.map(|node| automaton.forest.add(node)).collect();
            let root = automaton.forest.add(Node::Sequence(parts));
            nodes.push(first..=root);
            terms.push(automaton.anywhere(root, reading).and_then(|listed| automaton.not(listed))?);
        }
        let word = CharSet::word();
        let mut sets: FxHashSet<_> = automaton.sees_words.then_some(&word).into_iter().collect();
        for node in nodes.into_iter().flatten() {
            let set = if let Node::Set(set) = &*automaton.forest.nodes[node] { Some(set) } else { None };
            work.spend(2 + set.map_or(0, CharSet::bulk) / 2)?;
            sets.extend(set);
        }
        let alphabet = sets::alphabet(&sets, work)?;
        let term = automaton.join(true, terms)?;
        automaton.shortest(term, demand.length, &alphabet, work)?.map(|runs| Sample::text(runs, work)).transpose()
    }

    fn reading_accepts(&mut self, pattern: &Pattern, reading: Reading, text: &Sample) -> Outcome<bool> {
        let term = self.read(pattern, reading)?.term;
        match text.shape() {
            Shape::LongText(runs) => {
                self.automaton().accepts(term, runs.iter().map(|(it, times)| (it.as_str(), *times)))
            }
            _ => self.automaton().accepts(term, text.scalar().and_then(Json::as_text).map(|it| (it, 1)).into_iter()),
        }
    }

    fn read(&mut self, pattern: &Pattern, reading: Reading) -> Outcome<Rc<Read>> {
        let (key, work) = ((pattern.clone(), reading), self.work);
        work.spend(4 + if let Pattern::Written(source) = pattern { source.len() / 32 } else { 0 })?;
        if let Some(known) = self.read.get(&key) {
            return Ok(known.clone());
        }
        let automaton = self.automaton();
        let tree = match pattern {
            Pattern::Written(source) => automaton.forest.parse(source, work)?,
            Pattern::Format(format) => automaton.forest.parse(&format.source(reading == Reading::Wide), work)?,
        };
        let nodes = &automaton.forest.nodes[tree.first..];
        let looks_around = nodes.iter().any(|node| matches!(**node, Node::Look { .. }));
        automaton.sees_words |= nodes.iter().any(|node| matches!(**node, Node::Boundary(_)));
        automaton.looks_behind |= nodes.iter().any(
            |node| matches!(**node, Node::Look { ahead: false, body, .. } if automaton.forest.single(body).is_some()),
        );
        let term = automaton.anywhere(tree.root, reading)?;
        Ok(self.read.entry(key).or_insert(Rc::new(Read { tree, term, looks_around })).clone())
    }

    fn automaton(&mut self) -> &mut Automaton<'a> {
        self.automaton.get_or_insert_with(|| Box::new(Automaton::new(self.work)))
    }
}

fn reason(inside: &[(&Pattern, bool)], outside: &[(&Pattern, bool)]) -> String {
    match (inside, outside) {
        ([(given, _), ..], [(taken, _), ..]) => format!("one side gives {given}, and the other takes {taken}"),
        ([(pattern, _), ..], _) | (_, [(pattern, _), ..]) => {
            format!("no value that settles it was found within the limit, for {pattern}")
        }
        _ => String::new(),
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written(source) => write!(out, "text that matches `{}`", clipped(source)),
            Self::Format(format) => out.write_str(format.words()),
        }
    }
}
