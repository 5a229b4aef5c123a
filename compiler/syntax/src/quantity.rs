//! Durations (`1h30m`), money (`2.50 USD`) and dates (`2027-06-30`).

use std::fmt;

use crate::{Decimal, MAX_DIGITS, Text};

/// Whole seconds, above zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub u64);

const UNITS: [(char, u64); 4] = [('d', 86_400), ('h', 3600), ('m', 60), ('s', 1)];

impl Duration {
    /// Units come once each, the largest first.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut rest, mut seconds) = (text, 0_u64);
        for (unit, size) in UNITS {
            if let Some((count, after)) = rest.split_once(unit) {
                let count: u64 = is_digits(count).then(|| count.parse().ok())??;
                seconds = seconds.checked_add(count.checked_mul(size)?)?;
                rest = after;
            }
        }
        (rest.is_empty() && seconds > 0).then_some(Self(seconds))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        for (unit, size) in UNITS {
            if rest >= size {
                write!(out, "{}{unit}", rest / size)?;
                rest %= size;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Money {
    pub amount: Decimal,
    pub currency: Text,
}

impl Money {
    /// Reads the form alone: the caller knows which currencies exist.
    pub fn parse(text: &str) -> Option<Self> {
        let (amount, currency) = text.split_once(' ')?;
        let is_code = currency.len() == 3 && currency.bytes().all(|byte| byte.is_ascii_alphabetic());
        let amount = parse_decimal(amount).filter(|_| is_code && !amount.starts_with('-'))?;
        Some(Self { amount, currency: currency.into() })
    }
}

/// Equal amounts read the same: two decimal places, or more where they matter.
impl fmt::Display for Money {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amount = self.amount.normalized();
        amount.with_scale(amount.fractional_digit_count().max(2)).write_plain_string(out)?;
        write!(out, " {}", self.currency)
    }
}

/// Text of the form `-?[0-9]+(\.[0-9]+)?`.
pub fn parse_decimal(text: &str) -> Option<Decimal> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    (text.len() <= MAX_DIGITS && unsigned.splitn(2, '.').all(is_digits)).then(|| text.parse().ok())?
}

/// Whether `text` is a day of the calendar, as `YYYY-MM-DD`. Such dates sort as text.
pub fn is_date(text: &str) -> bool {
    let part = |range| text.get(range).filter(|it| is_digits(it)).and_then(|it: &str| it.parse::<u32>().ok());
    let (Some(year), Some(month), Some(day)) = (part(0..4), part(5..7), part(8..10)) else { return false };
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    text.len() == 10 && text.matches('-').count() == 2 && (1..=days_in(month, is_leap)).contains(&day)
}

pub(crate) fn days_in(month: u32, is_leap: bool) -> u32 {
    match month {
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
