//! Answers the one question that all others come down to: which is the smallest value that is in these types and
//! outside those?
//!
//! A question about a list or an object asks more about its parts, and with recursive types those lead back to
//! it. Values are finite, so the truth is the least fixed point: each question starts as "no value", and is asked
//! again whenever an answer that it read improves.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use ziac_syntax::Json;

use super::explain::Complaint;
use super::overlap::Overlaps;
use super::pattern::Patterns;
use super::sample::Sample;
use super::schema::{Form, Rule, bulk};
use super::work::{Outcome, Stop, Work};
use super::{Definitions, Kinds, Reference, Type};

/// How many questions may be open inside each other. A deeper one waits its turn, which spares the stack.
const NESTED: usize = 16;

/// A type that the value is in (`true`) or outside.
pub(super) type Literal = (Type, bool);

pub(super) struct Solver<'a> {
    pub definitions: &'a Definitions,
    pub work: &'a Work,
    pub patterns: Patterns<'a>,
    /// Verdicts that were dear. The type and the value are kept so that their identities are not used again.
    pub verdicts: FxHashMap<(usize, usize), (bool, Type, Sample)>,
    /// By the identities of a part of the consumer and a part of the witness, which outlive the solver.
    pub complaints: FxHashMap<(usize, usize), Option<Complaint>>,
    pub overlaps: FxHashMap<usize, Rc<Overlaps>>,
    value_sets: FxHashMap<Vec<Json>, Type>,
    index: FxHashMap<Vec<(usize, bool)>, usize>,
    questions: Vec<Question>,
    open: Vec<usize>,
    waiting: BTreeSet<usize>,
}

struct Question {
    literals: Rc<[Literal]>,
    answer: Option<Sample>,
    readers: Vec<usize>,
}

impl<'a> Solver<'a> {
    pub fn new(definitions: &'a Definitions, work: &'a Work) -> Self {
        Self {
            definitions,
            work,
            patterns: Patterns::new(work),
            verdicts: FxHashMap::default(),
            complaints: FxHashMap::default(),
            overlaps: FxHashMap::default(),
            value_sets: FxHashMap::default(),
            index: FxHashMap::default(),
            questions: Vec::new(),
            open: Vec::new(),
            waiting: BTreeSet::new(),
        }
    }

    /// The final answer. Past the work limit it is a value that was already found, if there is one.
    pub fn solve(&mut self, literals: &[Literal]) -> Outcome<Option<Sample>> {
        let Some(question) = self.question(literals)? else { return Ok(None) };
        while let Some(next) = self.waiting.pop_last() {
            if let Err(stop) = self.evaluate(next) {
                let found = self.questions[question].answer.clone().filter(|found| found.doubt().is_none());
                // Half-settled answers would pass for proofs that no value exists.
                *self = Self::new(self.definitions, self.work);
                return found.map(Some).ok_or(stop);
            }
        }
        Ok(self.questions[question].answer.clone())
    }

    /// The best answer so far, for use inside another question.
    pub fn ask(&mut self, literals: &[Literal]) -> Outcome<Option<Sample>> {
        let known = self.questions.len();
        let Some(question) = self.question(literals)? else { return Ok(None) };
        if question == known && self.open.len() < NESTED {
            self.waiting.remove(&question);
            self.evaluate(question)?;
        }
        let Question { answer, readers, .. } = &mut self.questions[question];
        if readers.last() != self.open.last() {
            readers.extend(self.open.last());
        }
        Ok(answer.clone())
    }

    /// Files the question, unless it contradicts itself.
    fn question(&mut self, literals: &[Literal]) -> Outcome<Option<usize>> {
        self.work.spend(6 + 3 * literals.len())?;
        let mut kept = Vec::with_capacity(literals.len());
        for (ty, inside) in literals {
            let ty = self.resolve(ty)?;
            match (ty.plain(), inside) {
                (Some(Kinds::ANY), true) | (Some(Kinds::NONE), false) => {}
                (Some(Kinds::NONE), true) | (Some(Kinds::ANY), false) => return Ok(None),
                _ => kept.push((ty, *inside)),
            }
        }
        let mut key: Vec<_> = kept.iter().map(|(ty, inside)| (ty.identity(), *inside)).collect();
        key.sort_unstable();
        key.dedup();
        if key.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Ok(None);
        }
        if let Some(&known) = self.index.get(&key) {
            return Ok(Some(known));
        }
        self.work.spend(30)?;
        let literals = kept.into_iter().map(|(ty, inside)| (ty.clone(), inside)).collect();
        let question = self.questions.len();
        self.questions.push(Question { literals, answer: None, readers: Vec::new() });
        self.index.insert(key, question);
        self.waiting.insert(question);
        Ok(Some(question))
    }

    fn evaluate(&mut self, question: usize) -> Outcome<()> {
        let literals = self.questions[question].literals.clone();
        let mut best = self.questions[question].answer.clone();
        self.open.push(question);
        let searched = self.search(&literals, &mut best);
        self.open.pop();
        let Question { answer, readers, .. } = &mut self.questions[question];
        if best.as_ref().is_some_and(|best| best.beats(answer.as_ref())) {
            *answer = best;
            self.waiting.extend(readers.drain(..));
        }
        searched
    }

    pub fn target(&self, reference: &Reference) -> Outcome<&'a Type> {
        self.definitions.get(reference).ok_or(Stop::Broken)
    }

    pub fn resolve<'ty>(&self, ty: &'ty Type) -> Outcome<&'ty Type>
    where
        'a: 'ty,
    {
        resolve(self.definitions, ty, self.work)
    }

    /// Equal sets get one identity, so that a question which is asked again is known again.
    pub fn value_set(&mut self, values: Vec<Json>) -> Outcome<Type> {
        self.work.spend(3 * values.iter().map(bulk).sum::<u64>())?;
        Ok(self.value_sets.entry(values).or_insert_with_key(|values| Type::one_of_values(values.clone())).clone())
    }
}

pub(super) fn parts(ty: &Type) -> Outcome<(Kinds, &[Rule])> {
    ty.parts().ok_or(if matches!(ty.0, Form::Broken) { Stop::Broken } else { Stop::Limit })
}

/// Follows references that add nothing to their targets.
pub(super) fn resolve<'ty>(definitions: &'ty Definitions, mut ty: &'ty Type, work: &Work) -> Outcome<&'ty Type> {
    loop {
        work.spend(1)?;
        ty = match parts(ty)? {
            (Kinds::ANY, [Rule::Ref(reference)]) => {
                // The key is hashed, and it holds a path whose length must not change an answer.
                work.spend(4)?;
                definitions.get(reference).ok_or(Stop::Broken)?
            }
            (Kinds::ANY, [Rule::Also(only)]) => only,
            _ => break,
        };
    }
    if let Form::Schema(schema) = &ty.0 {
        work.meet_name(schema.longest_name);
    }
    Ok(ty)
}
