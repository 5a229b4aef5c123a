//! The type check: a decision procedure for the supported subset of JSON Schema. Knows no field of the spec.
//!
//! Every question comes down to finding the smallest value that is in some types and outside others. `solver`
//! settles recursion, `search` splits a question into cases, and one module for each kind builds a case's value.

mod accept;
mod compile;
mod cycles;
mod distinct;
mod explain;
mod export;
mod keywords;
mod kinds;
mod lists;
mod numbers;
mod objects;
mod overlap;
mod pattern;
mod plain;
mod reader;
mod sample;
mod schema;
mod search;
mod select;
mod solver;
mod texts;
mod work;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use ziac_syntax::selector::Step;
use ziac_syntax::{Json, Text};

pub use compile::compile;
pub use cycles::ill_founded;
pub use export::to_json;
pub use keywords::{KEYWORDS, TYPE_NAMES};
pub use kinds::Kinds;
pub use reader::{SchemaFault, SchemaFaultKind};
pub use schema::{Definitions, Reference, Type};

use crate::suggest::{FEW_NAMES, MOST_COMPARISONS};
use sample::Sample;
use schema::{Form, ObjectRule, Rule};
use select::Walk;
use solver::Solver;
use work::{Outcome, Pool, Stop};

/// Answers the questions of one layer's merge, or of one family of gates, which share a work limit.
/// `None` from a method means that it met a broken type, whose fault is already reported.
pub struct Types<'a> {
    definitions: &'a Definitions,
    pool: Pool,
    fits: RefCell<FxHashMap<[usize; 2], Decided>>,
    /// How many names the paths that led nowhere have been offered.
    listed: Cell<usize>,
}

/// The two types are kept so that their identities are not used again.
type Decided = (Fit, [Type; 2]);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fit {
    Holds,
    Breaks(Box<Mismatch>),
    /// With the reason, in plain words.
    Undecided(String),
    /// A type is broken, and its fault is already reported.
    Unjudged,
}

/// Reads as "`draft.text` {given}; `send_reply` {taken}".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The smallest value that the producer may emit and the consumer rejects.
    pub witness: Json,
    /// The witness was huge, and this is only its start.
    pub shortened: bool,
    /// Where in the witness the fault is. For a missing or extra field, it ends at that field.
    pub path: Vec<Step>,
    pub given: String,
    pub taken: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selected {
    /// The type of the values that are found at the path.
    pub ty: Type,
    /// The path exists in every value. A null at its end counts as present.
    pub always: bool,
    pub undeclared: Option<Undeclared>,
}

/// The first step of a path that no branch of the type declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undeclared {
    pub step: usize,
    /// The fields that are declared there, sorted. Nothing after many misses in large types, which would cost the square.
    pub known: Option<Vec<Text>>,
}

impl<'a> Types<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
        Self { definitions, pool: Pool::new(), fits: RefCell::default(), listed: Cell::new(0) }
    }

    /// Is every value of `producer` also one of `consumer`?
    pub fn fits(&self, producer: &Type, consumer: &Type) -> Fit {
        if self.plainly_fits(plain::GLANCE, producer, consumer) {
            return Fit::Holds;
        }
        // Many edges name the same two definitions, each through references of its own.
        let (producer, consumer) = (self.pointed_at(producer), self.pointed_at(consumer));
        let key = [producer, consumer].map(Type::identity);
        let mut known = self.fits.borrow_mut();
        known
            .entry(key)
            .or_insert_with(|| (self.decide(producer, consumer), [producer, consumer].map(Type::clone)))
            .0
            .clone()
    }

    fn plainly_fits(&self, steps: u64, producer: &Type, consumer: &Type) -> bool {
        self.pool.lend_up_to(steps, |work| plain::plainly_fits(self.definitions, work, producer, consumer))
    }

    fn pointed_at<'ty>(&'ty self, ty: &'ty Type) -> &'ty Type {
        self.pool.lend(|work| solver::resolve(self.definitions, ty, work).unwrap_or(ty))
    }

    fn decide(&self, producer: &Type, consumer: &Type) -> Fit {
        match self.with_solver(|solver| solver.solve(&[(producer.clone(), true), (consumer.clone(), false)])) {
            Ok(None) => Fit::Holds,
            Ok(Some(sample)) => match sample.doubt() {
                Some(reason) => Fit::Undecided(reason.to_string()),
                None => Fit::Breaks(self.with_solver(|solver| solver.mismatch(consumer, &sample)).into()),
            },
            Err(Stop::Broken) => Fit::Unjudged,
            Err(_) if self.plainly_fits(plain::STUDY, producer, consumer) => Fit::Holds,
            Err(Stop::Limit) => Fit::Undecided("comparing these types takes more work than the limit allows".into()),
            Err(Stop::Pattern(reason)) => Fit::Undecided(reason),
        }
    }

    /// What a path finds. An empty type always has it, and declares it. An undeclared field still has its type.
    pub fn select(&self, ty: &Type, steps: &[Step]) -> Option<Selected> {
        let mut selected = Selected { ty: ty.clone(), always: true, undeclared: None };
        for (index, step) in steps.iter().enumerate() {
            if let Some(field) = select::required_field(&selected.ty, step) {
                selected.ty = field.clone();
                continue;
            }
            let (part, objects) =
                self.walk(Some(step), |walk| Some((walk.part(&selected.ty)?, walk.take_objects())))?;
            selected.ty = part.ty;
            selected.always &= part.always;
            if !part.declared && selected.undeclared.is_none() {
                selected.undeclared = Some(Undeclared { step: index, known: self.declared(objects) });
            }
        }
        (!matches!(selected.ty.0, Form::Broken)).then_some(selected)
    }

    fn declared(&self, mut objects: Vec<Arc<ObjectRule>>) -> Option<Vec<Text>> {
        objects.sort_by_key(Arc::as_ptr);
        objects.dedup_by_key(|object| Arc::as_ptr(object));
        let count: usize = objects.iter().map(|object| object.fields.len()).sum();
        let names = objects.iter().flat_map(|object| &object.fields).map(|field| &field.name);
        let is_affordable = self.listed.replace(self.listed.get() + count) < MOST_COMPARISONS || count <= FEW_NAMES;
        is_affordable.then(|| BTreeSet::from_iter(names).into_iter().cloned().collect())
    }

    /// The values of `ty` that have one of `values` at the path.
    pub fn narrow(&self, ty: &Type, steps: &[Step], values: &[Json]) -> Type {
        let tested =
            steps.iter().rfold(Type::one_of_values(values.to_vec()), |inner, step| select::holding(step, inner));
        let narrowed = Type::titled(Kinds::ANY, vec![Rule::Also(ty.clone()), Rule::Also(tested)], self.title(ty));
        if self.is_empty(&narrowed) == Some(true) { Type::never() } else { narrowed }
    }

    /// False also where no proof is found within the work limit.
    pub fn is_empty(&self, ty: &Type) -> Option<bool> {
        self.with_solver(|solver| judged(solver.solve(&[(ty.clone(), true)]).map(|found| found.is_none()), false))
    }

    /// The kinds that its values can have. Past the work limit, those that are not ruled out.
    pub fn kinds(&self, ty: &Type) -> Option<Kinds> {
        use Kinds as K;
        // Whole numbers with one bound, as every count in a trace is, are never empty.
        let is_count =
            |(kinds, rules): (Kinds, &[schema::Rule])| kinds == K::INTEGER && matches!(rules, [schema::Rule::Bound(_)]);
        ty.plain().or_else(|| ty.parts().is_some_and(is_count).then_some(K::INTEGER)).or_else(|| {
            let allowed = ty.parts().map_or(K::ANY, |(kinds, _)| kinds);
            let each = [K::NULL, K::BOOL, K::INTEGER, K::FRACTION, K::TEXT, K::LIST, K::OBJECT];
            self.with_solver(|solver| {
                each.into_iter().filter(|kind| allowed.contains(*kind)).try_fold(K::NONE, |kinds, kind| {
                    let found = solver.solve(&[(ty.clone(), true), (Type::of(kind), true)]);
                    Some(if judged(found.map(|found| found.is_some()), true)? { kinds | kind } else { kinds })
                })
            })
        })
    }

    /// All its values, sorted. `Some(None)` unless it is made of enums, constants, booleans and null alone.
    pub fn values(&self, ty: &Type) -> Option<Option<Vec<Json>>> {
        self.with_solver(|solver| {
            let Some(mut listed) = judged(solver.listed(ty), None)? else { return Some(None) };
            listed.sort();
            listed.dedup();
            let mut values = Vec::new();
            for value in listed {
                values.extend(judged(solver.accepts(ty, &Sample::of(&value)), true)?.then_some(value));
            }
            Some(Some(values))
        })
    }

    /// The type of every element of the lists in it.
    pub fn elements(&self, ty: &Type) -> Option<Type> {
        self.walk(None, |walk| walk.part(ty)).map(|part| part.ty)
    }

    /// The fewest and the most elements of its lists, as far as that is proven, and neither above `cap`.
    pub fn lengths(&self, ty: &Type, cap: u64) -> (u64, u64) {
        let holds = |min, max| self.fits(ty, &Type::list_between(Type::any(), min, max)) == Fit::Holds;
        // The last step from 0 to `cap` that holds. Most lists have no bound, so the first is tried first.
        let last = |holds: &dyn Fn(u64) -> bool| {
            let (mut low, mut high) = (0, if cap > 0 && holds(1) { cap } else { 0 });
            while low < high {
                let middle = high - (high - low) / 2;
                (low, high) = if holds(middle) { (middle, high) } else { (low, middle - 1) };
            }
            low
        };
        (last(&|step| holds(step, u64::MAX)), cap - last(&|step| holds(0, cap - step)))
    }

    /// `None` also past the work limit, which [`Self::fits`] with a constant tells apart.
    pub fn accepts(&self, ty: &Type, value: &Json) -> Option<bool> {
        self.with_solver(|solver| solver.accepts(ty, &Sample::of(value)).ok())
    }

    /// Its own title, or that of the type which it only points at.
    pub fn title(&self, ty: &Type) -> Option<Text> {
        let mut ty = ty;
        for _ in 0..=self.definitions.len() + ziac_syntax::MAX_DEPTH {
            let Form::Schema(schema) = &ty.0 else { break };
            ty = match (&schema.title, schema.rules.as_slice()) {
                (Some(title), _) => return Some(title.clone()),
                (None, [Rule::Ref(reference)]) => self.definitions.get(reference)?,
                (None, [Rule::Also(only)]) => only,
                _ => break,
            };
        }
        None
    }

    fn with_solver<T>(&self, question: impl FnOnce(&mut Solver) -> T) -> T {
        self.pool.lend(|work| question(&mut Solver::new(self.definitions, work)))
    }

    fn walk<T>(&self, step: Option<&Step>, question: impl FnOnce(&mut Walk) -> T) -> T {
        self.pool.lend(|work| self.with_solver(|solver| question(&mut Walk::new(solver, work, step))))
    }
}

/// `unproven` stands in where the work ran out.
fn judged<T>(outcome: Outcome<T>, unproven: T) -> Option<T> {
    match outcome {
        Ok(answer) => Some(answer),
        Err(Stop::Broken) => None,
        Err(Stop::Limit | Stop::Pattern(_)) => Some(unproven),
    }
}
