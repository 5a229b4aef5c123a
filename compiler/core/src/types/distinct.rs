//! Finds values that differ from each other, for lists without repeats and for the names of fields.

use rustc_hash::{FxHashMap, FxHashSet};
use ziac_syntax::{Decimal, Json, Text};

use super::sample::Sample;
use super::solver::{Literal, Solver};
use super::work::{Outcome, Work};

/// Up to this many, each value is the smallest that is left. Past it, values are varied from those, which is quicker.
const FEW: usize = 12;
/// How many variants in a row may fail before the next value is searched for.
const MISSES: u64 = 100;

/// A question, and how many different answers to it are needed.
pub(super) type Need = (Vec<Literal>, u64);

impl Solver<'_> {
    /// Up to `count` answers. A guess ends the list, and stands for as many as are needed.
    pub fn distinct(&mut self, question: &[Literal], count: u64, liked: Option<Json>) -> Outcome<Vec<Sample>> {
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        let mut next = match liked.as_ref().map(Sample::of) {
            Some(liked) if self.satisfies(question, &liked)? => Some(liked),
            _ => self.ask(question)?,
        };
        while let Some(sample) = next {
            found.push(sample.clone());
            if sample.doubt().is_some() || found.len() as u64 >= count {
                break;
            }
            let value = sample.whole(self.work)?;
            seen.push(value.clone());
            if found.len() >= FEW {
                let mut taken: FxHashSet<_> = seen.iter().cloned().collect();
                let (mut number, mut misses) = (0, 0);
                while let Some(variant) = vary(&value, number).filter(|_| misses < MISSES) {
                    self.work.spend(20 + 4 * sample.bulk())?;
                    (number, misses) = (number + 1, misses + 1);
                    let candidate = Sample::of(&variant);
                    if self.satisfies(question, &candidate)? && taken.insert(variant.clone()) {
                        misses = 0;
                        seen.push(variant);
                        found.push(candidate);
                    }
                    if found.len() as u64 >= count {
                        return Ok(found);
                    }
                }
            }
            let unseen = (self.value_set(seen.clone())?, false);
            next = self.ask(&[question, &[unseen]].concat())?;
        }
        Ok(found)
    }

    /// The lightest way to meet every need with no value used twice. Where it meets a guess, each need gets only that.
    pub fn share_out(&mut self, needs: &[Need], liked: Option<&Json>) -> Outcome<Option<Vec<Vec<Sample>>>> {
        let total = needs.iter().fold(0_u64, |total, (_, count)| total.saturating_add(*count));
        let mut offers: Vec<(Sample, Vec<usize>)> = Vec::new();
        let mut index = FxHashMap::default();
        let mut guess = None;
        for (need, (question, count)) in needs.iter().enumerate().filter(|(_, (_, count))| *count > 0) {
            let found = self.distinct(question, total, liked.cloned())?;
            match found.last().filter(|last| last.doubt().is_some()) {
                Some(last) => guess = Some(last.clone()),
                None if (found.len() as u64) < *count => return Ok(None),
                None if total == 1 => offers.extend(found.iter().map(|only| (only.clone(), vec![need]))),
                None => {}
            }
            for sample in found.into_iter().filter(|sample| total > 1 && sample.doubt().is_none()) {
                let offer = *index.entry(sample.whole(self.work)?).or_insert(offers.len());
                offers.extend((offer == offers.len()).then(|| (sample, Vec::new())));
                offers[offer].1.push(need);
            }
        }
        // The sets of values that can all be placed form a matroid, so taking the lightest first is best.
        offers.sort_by(|one, other| one.0.order(&other.0));
        let mut matching = Matching { needs, offers: &offers, held: vec![Vec::new(); needs.len()], work: self.work };
        let mut placed = 0;
        for offer in 0..offers.len() {
            if placed < total {
                self.work.spend(needs.len())?;
                placed += u64::from(matching.place(offer, &mut vec![false; needs.len()])?);
            }
        }
        if placed < total {
            return Ok(guess.map(|guess| vec![vec![guess]; needs.len()]));
        }
        Ok(Some(matching.held.iter().map(|held| held.iter().map(|&offer| offers[offer].0.clone()).collect()).collect()))
    }
}

struct Matching<'a> {
    needs: &'a [Need],
    /// Each value, with the needs that it can meet.
    offers: &'a [(Sample, Vec<usize>)],
    held: Vec<Vec<usize>>,
    work: &'a Work,
}

impl Matching<'_> {
    /// Gives the offer to a need, moving others aside if it must.
    fn place(&mut self, offer: usize, tried: &mut [bool]) -> Outcome<bool> {
        let _level = self.work.deeper()?;
        let suits = &self.offers[offer].1;
        if let Some(&need) = suits.iter().find(|&&need| (self.held[need].len() as u64) < self.needs[need].1) {
            self.held[need].push(offer);
            return Ok(true);
        }
        for &need in suits {
            if std::mem::replace(&mut tried[need], true) {
                continue;
            }
            for seat in 0..self.held[need].len() {
                if self.place(self.held[need][seat], tried)? {
                    self.held[need][seat] = offer;
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// A value like this one, and another for each `number`.
fn vary(value: &Json, number: u64) -> Option<Json> {
    match value {
        Json::Null | Json::Bool(_) => None,
        Json::Number(start) => Some(Json::Number(start + Decimal::new(number.into(), start.fractional_digit_count()))),
        Json::Text(text) => {
            // Counts in the last characters, keeping each a digit, a hex digit or a letter of its case.
            let (mut characters, mut left): (Vec<_>, _) = (text.chars().rev().collect(), number);
            for character in &mut characters {
                let (first, base) = match character {
                    '0'..='9' => (b'0', 10),
                    'a'..='f' => (b'a', 6),
                    'A'..='F' => (b'A', 6),
                    'a'..='z' => (b'a', 26),
                    'A'..='Z' => (b'A', 26),
                    _ => continue,
                };
                if left > 0 {
                    (*character, left) = (char::from(first + (left % base) as u8), left / base);
                }
            }
            let text: Text = characters.into_iter().rev().collect();
            Some(Json::Text(if left > 0 { format!("{text}{left}").into() } else { text }))
        }
        Json::List(elements) => {
            let (index, varied) = elements.iter().enumerate().find_map(|(at, it)| Some((at, vary(it, number)?)))?;
            let mut elements = elements.clone();
            elements[index] = varied;
            Some(Json::List(elements))
        }
        Json::Object(members) => {
            // The fields take turns, since some allow only one value.
            let varied = members.iter().filter_map(|(name, it)| Some((name.clone(), vary(it, number)?)));
            let varied: Vec<_> = varied.collect();
            let pick = varied.get((number as usize).checked_rem(varied.len())?)?.clone();
            Some(Json::Object(members.clone().into_iter().chain([pick]).collect()))
        }
    }
}
