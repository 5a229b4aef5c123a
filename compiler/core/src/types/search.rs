//! Splits one question into cases, guided by the smallest value of each.
//!
//! A case is a list of plain facts about one kind of value, and of choices that are still open. Its candidate is
//! the smallest value that meets the facts. If that also meets the open choices, it is the case's answer.
//! Otherwise the case splits on a choice that the candidate fails, so a choice that never matters is never split.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use ziac_syntax::{Decimal, Json, Text};

use super::numbers::steps_for;
use super::pattern::Pattern;
use super::sample::Sample;
use super::schema::{Bound, Count, ListRule, ObjectRule, Rule, Values};
use super::solver::{Literal, Solver, parts};
use super::work::Outcome;
use super::{Kinds, Type};

#[derive(Clone)]
pub(super) enum Fact {
    Among(Arc<Values>),
    NotAmong(Arc<Values>),
    Bound(Bound),
    Multiple(Decimal, bool),
    Count(Count),
    Matches(Pattern, bool),
    List(Arc<ListRule>),
    /// The element at this index exists, and is outside the type.
    BadElement(usize, Type),
    /// Some element past the rule's prefix is outside the type of the rest.
    BadRest(Arc<ListRule>),
    Repeat,
    Object(Arc<ObjectRule>),
    Missing(Text),
    /// This field exists, and is outside the type.
    BadField(Text, Type),
    /// Some field that the rule does not name is outside the type of the others.
    BadOther(Arc<ObjectRule>),
    /// Some field's name is outside the type.
    BadName(Type),
}

#[derive(Clone)]
enum Choice {
    AnyOf(Arc<[Type]>),
    OneOf(Arc<[Type]>),
    Outside(Type),
}

/// One way to settle a choice.
enum Way {
    Fact(Fact),
    Literals(Vec<Literal>),
}

struct Case {
    group: Kinds,
    facts: Vec<Fact>,
    choices: Vec<Choice>,
    candidate: Sample,
}

impl Fact {
    /// The steps that it takes to copy it.
    fn bulk(&self) -> u64 {
        match self {
            Self::Bound(Bound { value, .. }) | Self::Multiple(value, _) => 2 + steps_for(value, value),
            _ => 3,
        }
    }
}

impl Solver<'_> {
    /// Improves `best`, depth first, passing over every case whose candidate is no better.
    pub fn search(&mut self, question: &[Literal], best: &mut Option<Sample>) -> Outcome<()> {
        let allowed = question.iter().filter(|(_, inside)| *inside).filter_map(|(ty, _)| ty.parts());
        let allowed = allowed.fold(Kinds::ANY, |allowed, (kinds, _)| allowed & kinds);
        for group in Kinds::GROUPS.into_iter().filter(|group| group.intersects(allowed)) {
            // Nothing of a later group can beat a real value of the least weight.
            let earlier = |kind: Kinds| !group.contains(kind) && kind.bits() < group.bits();
            if best.as_ref().is_some_and(|best| best.doubt().is_none() && best.weight() == 1 && earlier(best.kind())) {
                break;
            }
            let start = Way::Literals(question.to_vec());
            let mut cases = Vec::from_iter(self.refine(question, group, &[], start)?);
            while let Some(case) = cases.pop() {
                if !case.candidate.beats(best.as_ref()) {
                    continue;
                }
                match self.split(question, &case)? {
                    None => *best = Some(case.candidate),
                    Some(mut parts) => {
                        parts.sort_by(|one, other| one.candidate.order(&other.candidate));
                        cases.extend(parts.into_iter().rev());
                    }
                }
            }
        }
        Ok(())
    }

    /// The parts of a case, or `None` if its candidate is its answer.
    fn split(&mut self, question: &[Literal], case: &Case) -> Outcome<Option<Vec<Case>>> {
        let mut failed = Vec::new();
        for (index, choice) in case.choices.iter().enumerate() {
            let met = match choice {
                Choice::AnyOf(branches) => self.matching(branches, &case.candidate, 1)? == 1,
                Choice::OneOf(branches) => self.matching(branches, &case.candidate, 2)? == 1,
                Choice::Outside(ty) => !self.accepts(ty, &case.candidate)?,
            };
            failed.extend((!met).then_some(index));
        }
        // A guess proves nothing, and any open choice may still show that the case is empty.
        if failed.is_empty() && case.candidate.doubt().is_some() {
            failed.extend(case.choices.len().checked_sub(1));
        }
        // The choice with the fewest ways goes first: one with none closes the case at once.
        let mut fewest: Option<(usize, Vec<Case>)> = None;
        for index in failed {
            let most = fewest.as_ref().map_or(usize::MAX, |(_, parts)| parts.len());
            let mut parts: Vec<Case> = Vec::new();
            let mut ways = self.ways(case.group, &case.choices[index])?;
            // After the last choice a part is an answer, so only the smallest matters. This keeps wide objects linear.
            let last = case.choices.len() == 1 && case.candidate.doubt().is_none();
            if last {
                self.keep_lightest_bad_field(case, &mut ways)?;
            }
            let unbeatable =
                |part: &Case| last && part.choices.is_empty() && !case.candidate.beats(Some(&part.candidate));
            for way in ways {
                if parts.len() < most && !parts.last().is_some_and(unbeatable) {
                    parts.extend(self.refine(question, case.group, &case.facts, way)?);
                }
            }
            if parts.len() < most {
                fewest = Some((index, parts));
            }
            if fewest.as_ref().is_some_and(|(_, parts)| parts.len() <= 1) {
                break;
            }
        }
        let Some((settled, mut parts)) = fewest else { return Ok(None) };
        for part in parts.iter_mut().filter(|part| !part.facts.iter().any(|fact| matches!(fact, Fact::Among(_)))) {
            self.work.spend(case.choices.len())?;
            let inherited = case.choices.iter().enumerate().filter(|(index, _)| *index != settled);
            part.choices.splice(0..0, inherited.map(|(_, choice)| choice.clone()));
        }
        Ok(Some(parts))
    }

    fn keep_lightest_bad_field(&mut self, case: &Case, ways: &mut Vec<Way>) -> Outcome<()> {
        let (mut lightest, mut weighed) = (None, Vec::new());
        for (index, way) in ways.iter().enumerate() {
            if let Way::Fact(Fact::BadField(name, ty)) = way
                && let Some(weight) = self.weight_with_bad_field(&case.facts, &case.candidate, name, ty)?
            {
                weighed.push(index);
                lightest = lightest.into_iter().chain([(weight, index)]).min();
            }
        }
        let mut indexes = 0..;
        let keeps = |index| lightest.is_some_and(|(_, at)| at == index) || weighed.binary_search(&index).is_err();
        ways.retain(|_| indexes.next().is_some_and(keeps));
        Ok(())
    }

    /// The case that has these facts and goes this way, unless it is empty. It holds only its new choices.
    fn refine(&mut self, question: &[Literal], group: Kinds, facts: &[Fact], way: Way) -> Outcome<Option<Case>> {
        let (mut added, mut choices) = (Vec::new(), Vec::new());
        match way {
            Way::Fact(fact) => added.push(fact),
            Way::Literals(literals) => {
                if !self.unfold(group, &literals, &mut added, &mut choices)? {
                    return Ok(None);
                }
            }
        }
        let facts: Vec<_> = facts.iter().cloned().chain(added).collect();
        self.work.spend(12 + facts.iter().map(Fact::bulk).sum::<u64>())?;
        let listed = facts.iter().filter_map(|fact| if let Fact::Among(values) = fact { Some(values) } else { None });
        let candidate = match (listed.min_by_key(|values| values.sorted.len()), group) {
            (Some(values), _) => {
                choices.clear();
                self.smallest_of(&values.sorted, group, question)?
            }
            (_, Kinds::NULL | Kinds::BOOL) => {
                choices.clear();
                self.smallest_of(&[Json::Null, Json::Bool(false), Json::Bool(true)], group, question)?
            }
            (_, Kinds::NUMBER) => self.smallest_number(&facts)?,
            (_, Kinds::TEXT) => self.smallest_text(&facts)?,
            (_, Kinds::LIST) => self.smallest_list(&facts)?,
            _ => self.smallest_object(&facts)?,
        };
        Ok(candidate.map(|candidate| Case { group, facts, choices, candidate }))
    }

    /// Where the values can be listed, each is tried against the whole question, which settles every choice.
    fn smallest_of(&mut self, values: &[Json], group: Kinds, question: &[Literal]) -> Outcome<Option<Sample>> {
        let mut best = None;
        self.work.spend(values.len())?;
        let in_group = |value: &&Json| match value {
            Json::Number(_) => group == Kinds::NUMBER,
            other => group == Kinds::of(other),
        };
        for value in values.iter().filter(in_group).map(Sample::of) {
            self.work.spend(value.bulk())?;
            if value.beats(best.as_ref()) && self.satisfies(question, &value)? {
                best = Some(value);
            }
        }
        Ok(best)
    }

    /// Adds all that follows from the literals without a choice. False if they contradict the group.
    fn unfold(
        &mut self,
        group: Kinds,
        literals: &[Literal],
        facts: &mut Vec<Fact>,
        choices: &mut Vec<Choice>,
    ) -> Outcome<bool> {
        let mut todo: Vec<_> = literals.iter().rev().map(|(ty, inside)| (ty, *inside)).collect();
        let mut seen = FxHashSet::default();
        while let Some((ty, inside)) = todo.pop() {
            self.work.spend(3)?;
            let ty = self.resolve(ty)?;
            let (kinds, rules) = parts(ty)?;
            if !kinds.intersects(group) {
                if inside {
                    return Ok(false);
                }
                continue;
            }
            if !seen.insert((ty.identity(), inside)) {
                continue;
            }
            if seen.contains(&(ty.identity(), !inside)) {
                return Ok(false);
            }
            self.work.spend(rules.len())?;
            let mut rules = rules.iter().filter(|rule| rule.concerns().intersects(group));
            if !inside {
                match (kinds.contains(group), rules.next(), rules.next()) {
                    (true, None, _) => return Ok(false),
                    (true, Some(Rule::AnyOf(branches)), None) => {
                        todo.extend(branches.iter().rev().map(|it| (it, false)))
                    }
                    (true, Some(Rule::OneOf(branches)), None) if self.overlaps_of(branches)?.is_none() => {
                        todo.extend(branches.iter().rev().map(|it| (it, false)));
                    }
                    (true, Some(Rule::Values(values)), None) if values.containers.is_empty() => {
                        facts.push(Fact::NotAmong(values.clone()));
                    }
                    _ => choices.push(Choice::Outside(ty.clone())),
                }
                continue;
            }
            if !kinds.contains(group) {
                facts.push(Fact::Multiple(1.into(), kinds.contains(Kinds::INTEGER)));
            }
            for rule in rules {
                match rule {
                    Rule::Values(values) => facts.push(Fact::Among(values.clone())),
                    Rule::Bound(bound) => facts.push(Fact::Bound(bound.clone())),
                    Rule::MultipleOf(divisor) => facts.push(Fact::Multiple(divisor.clone(), true)),
                    Rule::Length(length) => facts.push(Fact::Count(*length)),
                    Rule::Pattern(pattern) => facts.push(Fact::Matches(pattern.clone(), true)),
                    Rule::List(list) => facts.extend([Fact::Count(list.count), Fact::List(list.clone())]),
                    Rule::Object(object) => facts.extend([Fact::Count(object.count), Fact::Object(object.clone())]),
                    Rule::AnyOf(branches) => choices.push(Choice::AnyOf(branches.clone())),
                    Rule::OneOf(branches) => choices.push(Choice::OneOf(branches.clone())),
                    Rule::Also(part) => todo.push((part, true)),
                    Rule::Ref(reference) => todo.push((self.target(reference)?, true)),
                }
            }
        }
        Ok(true)
    }

    fn ways(&mut self, group: Kinds, choice: &Choice) -> Outcome<Vec<Way>> {
        let mut ways = Vec::new();
        match choice {
            Choice::AnyOf(branches) => ways.extend(branches.iter().map(|it| Way::Literals(vec![(it.clone(), true)]))),
            Choice::OneOf(branches) => {
                let overlaps = self.overlaps_of(branches)?;
                for (branch, rivals) in branches.iter().zip(&overlaps.rivals) {
                    self.work.spend(rivals.len())?;
                    let rivals = rivals.iter().map(|&rival| (branches[rival].clone(), false));
                    ways.push(Way::Literals([(branch.clone(), true)].into_iter().chain(rivals).collect()));
                }
            }
            Choice::Outside(ty) => {
                let (kinds, rules) = parts(ty)?;
                if !kinds.contains(group) {
                    ways.push(Way::Fact(Fact::Multiple(1.into(), !kinds.contains(Kinds::INTEGER))));
                }
                for rule in rules.iter().filter(|rule| rule.concerns().intersects(group)) {
                    self.ways_to_break(rule, group, &mut ways)?;
                }
            }
        }
        self.work.spend(4 * ways.len())?;
        Ok(ways)
    }

    fn ways_to_break(&mut self, rule: &Rule, group: Kinds, ways: &mut Vec<Way>) -> Outcome<()> {
        let outside = |types: &[Type]| Way::Literals(types.iter().map(|ty| (ty.clone(), false)).collect());
        let mut facts = Vec::new();
        match rule {
            Rule::Values(values) if matches!(group, Kinds::LIST | Kinds::OBJECT) => {
                ways.push(outside(&values.containers))
            }
            Rule::Values(values) => facts.push(Fact::NotAmong(values.clone())),
            Rule::Bound(bound) => facts.push(Fact::Bound(bound.opposite())),
            Rule::MultipleOf(divisor) => facts.push(Fact::Multiple(divisor.clone(), false)),
            Rule::Length(length) => facts.extend(length.outside().map(Fact::Count)),
            Rule::Pattern(pattern) => facts.push(Fact::Matches(pattern.clone(), false)),
            Rule::List(list) => {
                facts.extend(list.count.outside().map(Fact::Count));
                facts.extend(list.prefix.iter().enumerate().map(|(index, ty)| Fact::BadElement(index, ty.clone())));
                facts.extend((!list.rest.is_any()).then(|| Fact::BadRest(list.clone())));
                facts.extend(list.unique.then_some(Fact::Repeat));
            }
            Rule::Object(object) => {
                facts.extend(object.required().map(|field| Fact::Missing(field.name.clone())));
                facts.extend(object.fields.iter().map(|field| Fact::BadField(field.name.clone(), field.ty.clone())));
                facts.extend((!object.other().is_any()).then(|| Fact::BadOther(object.clone())));
                facts.extend((!object.names.is_any()).then(|| Fact::BadName(object.names.clone())));
                facts.extend(object.count.outside().map(Fact::Count));
            }
            Rule::AnyOf(branches) => ways.push(outside(branches)),
            Rule::OneOf(branches) => {
                ways.push(outside(branches));
                for (index, rivals) in self.overlaps_of(branches)?.rivals.iter().enumerate() {
                    self.work.spend(1 + 4 * rivals.len())?;
                    let both = |&rival: &usize| [index, rival].map(|it| (branches[it].clone(), true)).into();
                    ways.extend(rivals.iter().filter(|&&rival| rival > index).map(both).map(Way::Literals));
                }
            }
            Rule::Also(part) => ways.push(Way::Literals(vec![(part.clone(), false)])),
            Rule::Ref(reference) => ways.push(Way::Literals(vec![(self.target(reference)?.clone(), false)])),
        }
        ways.extend(facts.into_iter().map(Way::Fact));
        Ok(())
    }
}

/// The count that all the facts allow.
pub(super) fn count_of(facts: &[Fact]) -> Count {
    facts.iter().fold(Count::ANY, |count, fact| if let Fact::Count(more) = fact { count.and(*more) } else { count })
}

pub(super) fn is_excluded(facts: &[Fact], value: &Json) -> bool {
    facts.iter().any(|fact| matches!(fact, Fact::NotAmong(values) if values.contains(value)))
}
