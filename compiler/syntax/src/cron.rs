//! Five-field Vixie cron, as sets of values, with the figures that schedulers limit.
//! Read here because a fault must point at its field, and libraries accept other dialects.

use std::fmt;

use crate::Span;
use crate::quantity::{Duration, days_in};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cron {
    /// A bit for each minute, hour, day of the month, month and day of the week.
    sets: [u64; 5],
    /// Both day fields are restricted, so either one is enough.
    either_day: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CronFault {
    FieldCount(usize),
    Field { span: Span, name: &'static str, low: u32, high: u32 },
    NeverFires,
}

struct Field {
    name: &'static str,
    low: u32,
    high: u32,
    names: &'static [&'static str],
}

const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const FIELDS: [Field; 5] = [
    Field { name: "minute", low: 0, high: 59, names: &[] },
    Field { name: "hour", low: 0, high: 23, names: &[] },
    Field { name: "day of the month", low: 1, high: 31, names: &[] },
    Field { name: "month", low: 1, high: 12, names: MONTHS },
    Field { name: "day of the week", low: 0, high: 7, names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] },
];
const EVERY_DAY: u64 = 0xffff_fffe;
const EVERY_WEEKDAY: u64 = 0x7f;
const MINUTES_A_DAY: u32 = 24 * 60;

impl Cron {
    pub fn parse(text: &str) -> Result<Self, CronFault> {
        let words: Vec<&str> = text.split_ascii_whitespace().collect();
        let [_, _, days, _, weekdays] = words[..] else { return Err(CronFault::FieldCount(words.len())) };
        let mut sets = [0; 5];
        for ((set, field), word) in sets.iter_mut().zip(&FIELDS).zip(&words) {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            let Field { name, low, high, .. } = *field;
            let span = Span::new(start, start + word.len());
            *set = field.parse(word).ok_or(CronFault::Field { span, name, low, high })?;
        }
        sets[4] = (sets[4] | sets[4] >> 7) & EVERY_WEEKDAY;
        let mut either_day = !days.starts_with('*') && !weekdays.starts_with('*');
        if either_day && (sets[2] == EVERY_DAY || sets[4] == EVERY_WEEKDAY) {
            (sets[2], sets[4], either_day) = (EVERY_DAY, EVERY_WEEKDAY, false);
        }
        let cron = Self { sets, either_day };
        if cron.firing_days().next().is_some() { Ok(cron) } else { Err(CronFault::NeverFires) }
    }

    /// The shortest time on the wall clock between two firings.
    pub fn shortest_gap(&self) -> Duration {
        let times: Vec<u32> = self.times().collect();
        let spread = times.last().zip(times.first()).map_or(0, |(last, first)| last - first);
        let overnight = least_step(self.firing_days()).unwrap_or(28 * 365) * MINUTES_A_DAY - spread;
        Duration(60 * u64::from(least_step(times.into_iter()).map_or(overnight, |within| within.min(overnight))))
    }

    /// The most firings that these have together on one day.
    pub fn busiest_day(crons: &[&Self]) -> u64 {
        let firings = |cron: &&Self| u64::from(cron.firings_a_day());
        let (all, mut busiest) = (crons.iter().map(firings).sum::<u64>(), 0);
        // Each date falls on each weekday in some year.
        for ((month, day), weekday) in dates(true).flat_map(|date| (0..7).map(move |weekday| (date, weekday))) {
            busiest =
                crons.iter().filter(|cron| cron.fires_on(month, day, weekday)).map(firings).sum::<u64>().max(busiest);
            if busiest == all {
                break;
            }
        }
        busiest
    }

    pub fn firings_a_day(&self) -> u32 {
        self.sets[0].count_ones() * self.sets[1].count_ones()
    }

    /// The days on which it fires, counted through the 28 years after which the calendar repeats.
    fn firing_days(&self) -> impl Iterator<Item = u32> {
        let days = (0..).zip((0..28).flat_map(|year| dates(year % 4 == 0)));
        days.filter_map(|(number, (month, day))| self.fires_on(month, day, number % 7).then_some(number))
    }

    /// Sunday is the weekday 0.
    pub fn fires_on(&self, month: u32, day: u32, weekday: u32) -> bool {
        let (on_date, on_weekday) = (self.has(2, day), self.has(4, weekday));
        self.has(3, month) && if self.either_day { on_date || on_weekday } else { on_date && on_weekday }
    }

    /// Such as "at 09:00 on Mon to Fri".
    pub fn in_words(&self) -> String {
        const FEW: u32 = 4;
        let number = |index| self.spelled(index, " to ", ", ", |value| value.to_string());
        let named = |index: usize| {
            let name = |value: u32| FIELDS[index].names[(value - FIELDS[index].low) as usize];
            self.spelled(index, " to ", ", ", |value| name(value).char_indices().map(capital).collect())
        };
        let minutes: Vec<u32> = (0..60).filter(|minute| self.has(0, *minute)).collect();
        let step = 60 / minutes.len() as u32;
        let time = match number(0) {
            _ if self.firings_a_day() <= FEW => {
                let times: Vec<String> =
                    self.times().map(|time| format!("{:02}:{:02}", time / 60, time % 60)).collect();
                format!("at {}", times.join(", "))
            }
            None => "every minute".into(),
            _ if minutes == [0] => "every hour".into(),
            _ if minutes.iter().copied().eq((0..60).step_by(step as usize)) && 60 % step == 0 => {
                format!("every {step} minutes")
            }
            Some(minutes) => format!("at minute {minutes} of each hour"),
        };
        let hours = number(1).filter(|_| self.firings_a_day() > FEW).map(|hours| format!("in hours {hours}"));
        let days = match (number(2), named(4)) {
            (Some(dates), Some(days)) => {
                Some(format!("on day {dates} {} {days}", if self.either_day { "and on" } else { "if it is" }))
            }
            (dates, days) => {
                dates.map(|dates| format!("on day {dates} of the month")).or(days.map(|days| format!("on {days}")))
            }
        };
        let days = days.or_else(|| (self.firings_a_day() <= FEW).then(|| "every day".into()));
        let parts = [Some(time), hours, days, named(3).map(|months| format!("in {months}"))];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Whether it fires only when `other` does. False also where that is not plain from each field.
    pub fn is_within(&self, other: &Self) -> bool {
        (other.either_day || !self.either_day) && self.sets.iter().zip(other.sets).all(|(own, other)| own & !other == 0)
    }

    /// One field as runs of values. Nothing where it has them all.
    fn spelled(&self, index: usize, through: &str, and: &str, name: impl Fn(u32) -> String) -> Option<String> {
        let (low, high) = (FIELDS[index].low, if index == 4 { 6 } else { FIELDS[index].high });
        let values: Vec<u32> = (low..=high).filter(|value| self.has(index, *value)).collect();
        let run = |run: &[u32]| match run {
            [first, .., last] => format!("{}{through}{}", name(*first), name(*last)),
            _ => name(run[0]),
        };
        let runs: Vec<String> = values.chunk_by(|one, next| one + 1 == *next).map(run).collect();
        (values.len() as u32 <= high - low).then(|| runs.join(and))
    }

    /// As minutes of the day.
    pub fn times(&self) -> impl Iterator<Item = u32> {
        (0..MINUTES_A_DAY).filter(|time| self.has(1, time / 60) && self.has(0, time % 60))
    }

    fn has(&self, field: usize, value: u32) -> bool {
        self.sets[field] >> value & 1 == 1
    }
}

impl Field {
    fn parse(&self, word: &str) -> Option<u64> {
        let mut set = 0;
        for part in word.split(',') {
            let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
            let (low, mut high) = match range.split_once('-') {
                Some((low, high)) => (self.value(low)?, self.value(high)?),
                None if range == "*" => (self.low, self.high),
                None if step.is_none() => (self.value(range)?, self.value(range)?),
                None => return None,
            };
            // Sunday ends a range as 7.
            if self.high == 7 && high == 0 && low > 0 {
                high = 7;
            }
            let step = step.map_or(Some(1), number).filter(|step| *step > 0 && low <= high)?;
            set |= (low..=high).step_by(step as usize).fold(0, |bits, value| bits | 1 << value);
        }
        Some(set)
    }

    fn value(&self, text: &str) -> Option<u32> {
        let named = self.names.iter().position(|name| name.eq_ignore_ascii_case(text));
        let value = named.map(|index| index as u32 + self.low).or_else(|| number(text))?;
        (self.low..=self.high).contains(&value).then_some(value)
    }
}

/// Each month and day of a year.
fn dates(is_leap: bool) -> impl Iterator<Item = (u32, u32)> {
    (1..=12).flat_map(move |month| (1..=days_in(month, is_leap)).map(move |day| (month, day)))
}

/// Of rising values. It stops at a step of one, as none can be less.
fn least_step(mut values: impl Iterator<Item = u32>) -> Option<u32> {
    let (mut last, mut least) = (values.next()?, None);
    for value in values {
        let step = value - std::mem::replace(&mut last, value);
        if step == 1 {
            return Some(1);
        }
        least = Some(step.min(least.unwrap_or(step)));
    }
    least
}

fn capital((index, letter): (usize, char)) -> char {
    if index == 0 { letter.to_ascii_uppercase() } else { letter }
}

fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// One spelling for each meaning, which is what a digest takes.
impl fmt::Display for Cron {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = |index| self.spelled(index, "-", ",", |value| value.to_string()).unwrap_or("*".into());
        let needs_both = !self.either_day && self.sets[2] != EVERY_DAY && self.sets[4] != EVERY_WEEKDAY;
        write!(
            out,
            "{}{}",
            [0, 1, 2, 3, 4].map(field).join(" "),
            if needs_both { " (where both days match)" } else { "" }
        )
    }
}
