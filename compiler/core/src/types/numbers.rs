//! The simplest number that meets some facts: the fewest decimal places, then the nearest to zero.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, Zero};
use ziac_syntax::{Decimal, Json};

use super::sample::{Sample, keep_best};
use super::schema::Bound;
use super::search::{Fact, is_excluded};
use super::solver::Solver;
use super::work::Outcome;

impl Solver<'_> {
    pub fn smallest_number(&self, facts: &[Fact]) -> Outcome<Option<Sample>> {
        let (mut lower, mut upper): (Option<&Bound>, Option<&Bound>) = (None, None);
        let mut unit: Option<Decimal> = None;
        let mut refused = Vec::new();
        for fact in facts {
            match fact {
                Fact::Bound(bound) => {
                    let tightest = if bound.upper { &mut upper } else { &mut lower };
                    *tightest = tightest.filter(|known| known.implies(bound)).or(Some(bound));
                }
                Fact::Multiple(divisor, true) => unit = Some(self.common_multiple(divisor, unit.as_ref())?),
                Fact::Multiple(divisor, false) => refused.push(divisor),
                _ => {}
            }
        }
        let range = Range { facts, lower, upper, refused };
        if let (Some(lower), Some(upper)) = (lower, upper) {
            if !lower.allows(&upper.value) || !upper.allows(&lower.value) {
                return Ok(None);
            }
            if lower.value == upper.value && unit.is_none() {
                return Ok(range.sample(&lower.value));
            }
        }
        // With no unit the range has an inside, so some number of places is enough to miss all that is refused.
        let mut places = 0;
        loop {
            let step = self.common_multiple(&Decimal::new(1.into(), places), unit.as_ref())?;
            let found = self.nearest_multiple(&step, &range)?;
            if found.is_some() || unit.as_ref() == Some(&step) {
                return Ok(found);
            }
            places += 1;
        }
    }

    /// Walks away from zero on both sides. Unless a refused divisor divides the step, most multiples are free.
    fn nearest_multiple(&self, step: &Decimal, range: &Range) -> Outcome<Option<Sample>> {
        if range.refused.iter().any(|divisor| (step % *divisor).is_zero()) {
            return Ok(None);
        }
        let mut best = None;
        for (step, near, far) in [(step.clone(), range.lower, range.upper), (-step, range.upper, range.lower)] {
            let start = near.map(|bound| &bound.value).filter(|start| start.is_negative() == step.is_negative());
            let mut number = start.map_or_else(Decimal::zero, |start| start - start % &step);
            while far.is_none_or(|bound| bound.allows(&number)) {
                self.work.spend(8 * steps_for(&number, &step) * (1 + range.facts.len() as u64))?;
                if let Some(found) = range.sample(&number).filter(|_| near.is_none_or(|bound| bound.allows(&number))) {
                    keep_best(&mut best, Some(found));
                    break;
                }
                number += &step;
            }
        }
        Ok(best)
    }

    fn common_multiple(&self, one: &Decimal, other: Option<&Decimal>) -> Outcome<Decimal> {
        let steps = 4 * steps_for(one, other.unwrap_or(one));
        self.work.spend(steps)?;
        let Some(other) = other else { return Ok(one.clone()) };
        let scale = one.fractional_digit_count().max(other.fractional_digit_count());
        let [one, other]: [BigInt; 2] = [one, other].map(|it| it.with_scale(scale).into_bigint_and_exponent().0);
        let (mut divisor, mut rest) = (one.clone(), other.clone());
        while !rest.is_zero() {
            self.work.spend(steps)?;
            (divisor, rest) = (rest.clone(), divisor % rest);
        }
        Ok(Decimal::new(one / divisor * other, scale))
    }
}

struct Range<'facts> {
    facts: &'facts [Fact],
    lower: Option<&'facts Bound>,
    upper: Option<&'facts Bound>,
    refused: Vec<&'facts Decimal>,
}

impl Range<'_> {
    fn sample(&self, number: &Decimal) -> Option<Sample> {
        let value = Json::Number(number.clone());
        let free =
            !self.refused.iter().any(|divisor| (number % *divisor).is_zero()) && !is_excluded(self.facts, &value);
        free.then(|| Sample::of(&value))
    }
}

/// The price of arithmetic on two numbers, which grows with their digits.
pub(super) fn steps_for(one: &Decimal, other: &Decimal) -> u64 {
    1 + (digits(one) + digits(other)) / 20
}

/// About how many it has when written out, and never fewer.
pub(super) fn digits(number: &Decimal) -> u64 {
    let (whole, scale) = number.as_bigint_and_scale();
    whole.bits() / 3 + scale.unsigned_abs() + 1
}
