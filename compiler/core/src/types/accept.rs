//! Validates one value against a type.

use bigdecimal::Zero;
use rustc_hash::FxHashSet;
use ziac_syntax::{Json, Text};

use super::Type;
use super::numbers::steps_for;
use super::sample::{Sample, Shape};
use super::schema::{ListRule, ObjectRule, Rule, text_bulk};
use super::solver::{Literal, Solver, parts};
use super::work::Outcome;

/// A verdict that took more steps is remembered, since shared definitions can ask for it exponentially often.
const DEAR: u64 = 64;

impl Solver<'_> {
    pub fn accepts(&mut self, ty: &Type, value: &Sample) -> Outcome<bool> {
        let _level = self.work.deeper()?;
        let ty = self.resolve(ty)?;
        let (kinds, rules) = parts(ty)?;
        if rules.is_empty() || !kinds.contains(value.kind()) {
            return Ok(kinds.contains(value.kind()));
        }
        let key = (ty.identity(), value.identity());
        if let Some((verdict, ..)) = self.verdicts.get(&key) {
            return Ok(*verdict);
        }
        let before = self.work.spent();
        let verdict = all(rules, |rule| self.meets(rule, value))?;
        if self.work.spent() - before > DEAR {
            self.work.spend(8)?;
            self.verdicts.insert(key, (verdict, ty.clone(), value.clone()));
        }
        Ok(verdict)
    }

    pub fn satisfies(&mut self, literals: &[Literal], value: &Sample) -> Outcome<bool> {
        all(literals, |(ty, inside)| Ok(self.accepts(ty, value)? == *inside))
    }

    pub fn accepts_name(&mut self, names: &Type, name: &str) -> Outcome<bool> {
        if names.is_any() {
            return Ok(true);
        }
        self.work.spend(4 + text_bulk(name))?;
        self.accepts(names, &Sample::of(&Json::text(name)))
    }

    pub fn meets(&mut self, rule: &Rule, value: &Sample) -> Outcome<bool> {
        self.work.spend(1)?;
        if !rule.concerns().contains(value.kind()) {
            return Ok(true);
        }
        Ok(match (rule, value.shape()) {
            (Rule::Values(values), _) if value.weight() > values.heaviest => false,
            (Rule::Values(values), Shape::Scalar(scalar)) => {
                self.work.spend(u64::from(1 + values.sorted.len().max(1).ilog2()) * value.bulk() / 4)?;
                values.contains(scalar)
            }
            (Rule::Values(values), _) => values.contains(&value.whole(self.work)?),
            (Rule::Bound(bound), Shape::Scalar(Json::Number(number))) => {
                self.work.spend(steps_for(number, &bound.value))?;
                bound.allows(number)
            }
            (Rule::MultipleOf(divisor), Shape::Scalar(Json::Number(number))) => {
                self.work.spend(4 * steps_for(number, divisor))?;
                (number % divisor).is_zero()
            }
            (Rule::Length(length), _) => length.allows(value.count()),
            (Rule::Pattern(pattern), _) => self.patterns.matches(pattern, value)?,
            (Rule::List(rule), Shape::List(runs)) => {
                rule.count.allows(value.count())
                    && self.bad_element(rule, runs)?.is_none()
                    && !(rule.unique && self.repeats(runs)?)
            }
            (Rule::Object(rule), Shape::Object(members)) => {
                rule.count.allows(value.count())
                    && all(members, |(name, member)| {
                        Ok(self.accepts(rule.member(name), member)? && self.accepts_name(&rule.names, name)?)
                    })?
                    && self.missing(rule, members)?.is_none()
            }
            (Rule::AnyOf(branches), _) => self.matching(branches, value, 1)? == 1,
            (Rule::OneOf(branches), _) => self.matching(branches, value, 2)? == 1,
            (Rule::Also(part), _) => self.accepts(part, value)?,
            (Rule::Ref(reference), _) => self.accepts(self.target(reference)?, value)?,
            (Rule::Bound(_) | Rule::MultipleOf(_) | Rule::List(_) | Rule::Object(_), _) => true,
        })
    }

    /// How many branches accept the value, counted up to `enough`.
    pub fn matching(&mut self, branches: &[Type], value: &Sample, enough: usize) -> Outcome<usize> {
        let mut count = 0;
        for branch in branches {
            count += usize::from(self.accepts(branch, value)?);
            if count == enough {
                break;
            }
        }
        Ok(count)
    }

    pub fn bad_element(&mut self, rule: &ListRule, runs: &[(Sample, u64)]) -> Outcome<Option<(usize, Sample)>> {
        let mut start = 0_usize;
        for (element, times) in runs {
            let end = start.saturating_add(*times as usize);
            // Past the prefix, one element of a run stands for all of them.
            for index in start..end.min(start.max(rule.prefix.len()).saturating_add(1)) {
                if !self.accepts(rule.element(index), element)? {
                    return Ok(Some((index, element.clone())));
                }
            }
            start = end;
        }
        Ok(None)
    }

    pub fn missing(&self, rule: &ObjectRule, members: &[(Text, Sample)]) -> Outcome<Option<Text>> {
        self.work.spend(rule.fields.len())?;
        let absent = |name: &&Text| members.binary_search_by(|(present, _)| present.cmp(name)).is_err();
        Ok(rule.required().map(|field| &field.name).find(absent).cloned())
    }

    fn repeats(&self, runs: &[(Sample, u64)]) -> Outcome<bool> {
        let mut seen = FxHashSet::default();
        let distinct = all(runs, |(element, times)| {
            self.work.spend(8)?;
            Ok(*times == 1 && (runs.len() == 1 || seen.insert(element.whole(self.work)?)))
        });
        Ok(!distinct?)
    }
}

pub(super) fn all<T>(items: impl IntoIterator<Item = T>, mut holds: impl FnMut(T) -> Outcome<bool>) -> Outcome<bool> {
    for item in items {
        if !holds(item)? {
            return Ok(false);
        }
    }
    Ok(true)
}
