//! Runs patterns by derivatives: a state is a formula about the rest of the text, and a character turns it into
//! the next. Lookaheads, negation and several patterns at once are then plain logic, and nothing backtracks.

use rustc_hash::FxHashMap;

use super::parse::{Forest, Node, NodeId, Repeat};
use super::sets::CharSet;
use crate::types::work::{Outcome, Work};

/// An index into the table of formulas.
pub(super) type Term = usize;

pub(super) const FAIL: Term = 0;
pub(super) const DONE: Term = 1;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Formula {
    /// A disjunction if false. With no parts, these are [`FAIL`] and [`DONE`].
    All(bool, Vec<Term>),
    Not(Term),
    Then(NodeId, Reading, Term),
    Loop(Repeat, Reading, Term),
}

/// How to read a backreference or a lookbehind past one character, which no such state can follow: as matching
/// wherever it might, or nowhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reading {
    Wide,
    Narrow,
}

/// The last character read, or one that no assertion tells from it. `None` at the start.
pub(super) type Behind = Option<char>;

pub(super) type State = (Term, Behind);

/// A place in the text: what is behind it, and the next character unless the text ends.
type Place = (Behind, Option<char>);

pub(super) struct Automaton<'a> {
    pub forest: Forest,
    work: &'a Work,
    formulas: Vec<Formula>,
    terms: FxHashMap<Formula, Term>,
    derived: FxHashMap<(Term, Place), Term>,
    any_character: NodeId,
    /// Whether any pattern has `\b` or `\B`. If none does, states need not tell words from the rest.
    pub sees_words: bool,
    pub looks_behind: bool,
}

impl Reading {
    pub fn opposite(self) -> Self {
        if self == Self::Wide { Self::Narrow } else { Self::Wide }
    }
}

impl<'a> Automaton<'a> {
    pub fn new(work: &'a Work) -> Self {
        let mut forest = Forest::default();
        let any_character = forest.add(Node::Set(CharSet::default().inverse()));
        let formulas = vec![Formula::All(false, Vec::new()), Formula::All(true, Vec::new())];
        let (terms, derived) = (formulas.iter().cloned().zip(0..).collect(), FxHashMap::default());
        Self { forest, work, formulas, terms, derived, any_character, sees_words: false, looks_behind: false }
    }

    /// The texts in which the pattern matches somewhere.
    pub fn anywhere(&mut self, root: NodeId, reading: Reading) -> Outcome<Term> {
        let here = self.intern(Formula::Then(root, reading, DONE))?;
        if self.is_anchored(root) { Ok(here) } else { self.intern(Formula::Loop(self.any_text(), reading, here)) }
    }

    /// Without this, a text that has failed for good would still look alive.
    fn is_anchored(&self, node: NodeId) -> bool {
        match &*self.forest.nodes[node] {
            Node::Start => true,
            Node::Group(_, body) => self.is_anchored(*body),
            Node::Sequence(parts) => parts.first().is_some_and(|first| self.is_anchored(*first)),
            Node::Either(choices) => choices.iter().all(|choice| self.is_anchored(*choice)),
            _ => false,
        }
    }

    pub fn next(&mut self, (term, behind): State, character: char) -> Outcome<State> {
        let last = match character {
            _ if self.looks_behind => character,
            _ if self.sees_words && is_word(character) => 'a',
            _ => ' ',
        };
        Ok((self.derive(term, (behind, Some(character)))?, Some(last)))
    }

    pub fn may_end(&mut self, (term, behind): State) -> Outcome<bool> {
        Ok(self.derive(term, (behind, None))? == DONE)
    }

    pub fn not(&mut self, term: Term) -> Outcome<Term> {
        match self.formulas[term] {
            _ if term <= DONE => Ok(DONE - term),
            Formula::Not(inner) => Ok(inner),
            _ => self.intern(Formula::Not(term)),
        }
    }

    /// The conjunction of the terms, or their disjunction if `all` is false.
    pub fn join(&mut self, all: bool, terms: impl IntoIterator<Item = Term>) -> Outcome<Term> {
        let mut parts = Vec::new();
        for term in terms {
            match &self.formulas[term] {
                Formula::All(same, inner) if *same == all => parts.extend(inner),
                _ if term <= DONE => return Ok(term),
                _ => parts.push(term),
            }
        }
        parts.sort_unstable();
        parts.dedup();
        self.work.spend(parts.len())?;
        match parts[..] {
            [] => Ok(if all { DONE } else { FAIL }),
            [only] => Ok(only),
            _ => self.intern(Formula::All(all, parts)),
        }
    }

    fn intern(&mut self, formula: Formula) -> Outcome<Term> {
        self.work.spend(6)?;
        let next = self.formulas.len();
        Ok(*self.terms.entry(formula).or_insert_with_key(|formula| {
            self.formulas.push(formula.clone());
            next
        }))
    }

    /// What the text after this place's character must meet. At the end of the text, [`DONE`] or [`FAIL`].
    fn derive(&mut self, term: Term, place: Place) -> Outcome<Term> {
        let _level = self.work.deeper()?;
        if let Some(known) = Some(term).filter(|term| *term <= DONE).or(self.derived.get(&(term, place)).copied()) {
            return Ok(known);
        }
        self.work.spend(12)?;
        let derived = match self.formulas[term].clone() {
            Formula::All(all, parts) => {
                let parts = parts.into_iter().map(|part| self.derive(part, place)).collect::<Outcome<Vec<_>>>()?;
                self.join(all, parts)?
            }
            Formula::Not(inner) => self.derive(inner, place).and_then(|inner| self.not(inner))?,
            Formula::Then(node, reading, then) => {
                let (entered, skipped) = (self.enter(node, reading, then, place)?, self.skip(node, reading, place)?);
                self.enter_or_skip(entered, skipped, then, place)?
            }
            Formula::Loop(repeat, reading, then) => {
                let (entered, skipped) =
                    (self.enter_loop(repeat, reading, then, place)?, self.skip_loop(repeat, reading, place)?);
                self.enter_or_skip(entered, skipped, then, place)?
            }
        };
        self.derived.insert((term, place), derived);
        Ok(derived)
    }

    fn enter_or_skip(&mut self, entered: Term, skipped: Term, then: Term, place: Place) -> Outcome<Term> {
        let after = if skipped == FAIL { FAIL } else { self.derive(then, place)? };
        let skipped = self.join(true, [skipped, after])?;
        self.join(false, [entered, skipped])
    }

    /// What is left if the node takes this place's character, and `then` follows the node.
    fn enter(&mut self, node: NodeId, reading: Reading, then: Term, place: Place) -> Outcome<Term> {
        let _level = self.work.deeper()?;
        let Some(character) = place.1 else { return Ok(FAIL) };
        match &*self.forest.nodes[node].clone() {
            Node::Set(set) => Ok(if set.contains(character) { then } else { FAIL }),
            Node::Group(_, body) => self.enter(*body, reading, then, place),
            Node::Repeat(repeat) => self.enter_loop(*repeat, reading, then, place),
            Node::Either(choices) => {
                let ways = choices.iter().map(|choice| self.enter(*choice, reading, then, place));
                let ways = ways.collect::<Outcome<Vec<_>>>()?;
                self.join(false, ways)
            }
            Node::Sequence(parts) => {
                let mut follows = vec![then];
                for part in parts.iter().skip(1).rev() {
                    follows.push(self.intern(Formula::Then(*part, reading, follows[follows.len() - 1]))?);
                }
                let (mut ways, mut skipped) = (Vec::new(), DONE);
                for (part, then) in parts.iter().zip(follows.into_iter().rev()) {
                    let (entered, empty) =
                        (self.enter(*part, reading, then, place)?, self.skip(*part, reading, place)?);
                    ways.push(self.join(true, [skipped, entered])?);
                    skipped = self.join(true, [skipped, empty])?;
                    if skipped == FAIL {
                        break;
                    }
                }
                self.join(false, ways)
            }
            Node::Backreference(_, Some(like)) if reading == Reading::Wide => self.enter(*like, reading, then, place),
            Node::Backreference(..) if reading == Reading::Wide => {
                self.intern(Formula::Loop(self.any_text(), reading, then))
            }
            Node::Backreference(..) | Node::Start | Node::End | Node::Boundary(_) | Node::Look { .. } => Ok(FAIL),
        }
    }

    fn enter_loop(&mut self, repeat: Repeat, reading: Reading, then: Term, place: Place) -> Outcome<Term> {
        if repeat.max == 0 {
            return Ok(FAIL);
        }
        let max = if repeat.max == u64::MAX { u64::MAX } else { repeat.max - 1 };
        let with_min = |this: &mut Self, min| {
            let again =
                if max == 0 { then } else { this.intern(Formula::Loop(Repeat { min, max, ..repeat }, reading, then))? };
            this.enter(repeat.body, reading, again, place)
        };
        let entered = with_min(self, repeat.min.saturating_sub(1))?;
        // Where the body can match nothing, the rounds that are still owed can all be spent here.
        let empty = if repeat.min > 1 { self.skip(repeat.body, reading, place)? } else { FAIL };
        if empty == FAIL {
            return Ok(entered);
        }
        let freed = with_min(self, 0)?;
        let freed = self.join(true, [empty, freed])?;
        self.join(false, [entered, freed])
    }

    /// What the text after this place's character must meet for the node to match nothing here.
    fn skip(&mut self, node: NodeId, reading: Reading, place: Place) -> Outcome<Term> {
        let _level = self.work.deeper()?;
        let holds = match &*self.forest.nodes[node].clone() {
            Node::Set(_) => false,
            Node::Start => place.0.is_none(),
            Node::End => place.1.is_none(),
            Node::Boundary(wanted) => (place.0.is_some_and(is_word) != place.1.is_some_and(is_word)) == *wanted,
            Node::Look { ahead: false, body, positive } if let Some(set) = self.forest.single(*body) => {
                place.0.is_some_and(|last| set.contains(last)) == *positive
            }
            Node::Backreference(..) | Node::Look { ahead: false, .. } => reading == Reading::Wide,
            Node::Group(_, body) => return self.skip(*body, reading, place),
            Node::Repeat(repeat) => return self.skip_loop(*repeat, reading, place),
            Node::Look { body, positive, .. } => {
                let look =
                    self.intern(Formula::Then(*body, if *positive { reading } else { reading.opposite() }, DONE))?;
                let look = self.derive(look, place)?;
                return if *positive { Ok(look) } else { self.not(look) };
            }
            whole @ (Node::Sequence(parts) | Node::Either(parts)) => {
                let all = matches!(whole, Node::Sequence(_));
                let mut joined = usize::from(all);
                for part in parts {
                    let empty = self.skip(*part, reading, place)?;
                    joined = self.join(all, [joined, empty])?;
                    if joined == usize::from(!all) {
                        break;
                    }
                }
                return Ok(joined);
            }
        };
        Ok(if holds { DONE } else { FAIL })
    }

    fn skip_loop(&mut self, repeat: Repeat, reading: Reading, place: Place) -> Outcome<Term> {
        if repeat.min == 0 { Ok(DONE) } else { self.skip(repeat.body, reading, place) }
    }

    fn any_text(&self) -> Repeat {
        Repeat { body: self.any_character, min: 0, max: u64::MAX, greedy: true }
    }
}

pub(super) fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
