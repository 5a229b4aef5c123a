//! JSON values with exact numbers. They compare by value: `1.0` equals `1`, and key order is nothing.

use std::fmt;

use bigdecimal::ToPrimitive;
use litemap::LiteMap;
use serde::ser::{Error, Serialize, Serializer};

use crate::{FaultKind, MAX_DIGITS, Node, Text, Value};

pub type Decimal = bigdecimal::BigDecimal;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Json {
    Null,
    Bool(bool),
    Number(Decimal),
    Text(Text),
    List(Vec<Json>),
    /// A sorted list, as most have a few members and a tree takes room for eleven.
    Object(LiteMap<Text, Json>),
}

/// Reads a number of the YAML core schema, refusing the spellings that hide a phone number or a code.
pub fn parse_number(text: &str) -> Result<Decimal, FaultKind> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let odd = || FaultKind::OddNumber(text.into());
    let padded = unsigned.len() > 1 && unsigned.starts_with('0') && unsigned.bytes().all(|byte| byte.is_ascii_digit());
    if padded || text.starts_with('+') {
        return Err(odd());
    }
    if let Ok(small) = text.parse::<i64>() {
        return Ok(small.into());
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u128::from_str_radix(digits, radix).map(Decimal::from).map_err(|_| odd());
        }
    }
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    if digits.len() > MAX_DIGITS || !exponent.parse::<i32>().is_ok_and(|it| it.unsigned_abs() as usize <= MAX_DIGITS) {
        return Err(FaultKind::HugeNumber);
    }
    text.parse().map_err(|_| odd())
}

impl Json {
    pub fn text(text: impl Into<Text>) -> Self {
        Self::Text(text.into())
    }

    pub fn object<K: Into<Text>>(members: impl IntoIterator<Item = (K, Json)>) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// The canonical form, which digests depend on: sorted keys, and plain numbers with no trailing zeros.
impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(number) => match (number.fractional_digit_count() == 0).then(|| number.to_i64()).flatten() {
                Some(whole) => serializer.serialize_i64(whole),
                None => {
                    let plain = number.normalized().to_plain_string().parse::<serde_json::Number>();
                    plain.map_err(Error::custom)?.serialize(serializer)
                }
            },
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(elements) => serializer.collect_seq(elements),
            Self::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key.as_str(), value))),
        }
    }
}

/// What its [`Node::to_json`] would write, without a copy of the whole tree. Fails where that gives nothing.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::List(elements) => serializer.collect_seq(elements.iter()),
            Value::Map(entries) => {
                let mut sorted: Vec<_> = entries.iter().map(|entry| (entry.key.as_str(), &entry.node)).collect();
                sorted.sort_unstable_by_key(|(key, _)| *key);
                serializer.collect_map(sorted)
            }
            _ => self.to_json(&mut Vec::new()).ok_or_else(|| Error::custom("not JSON"))?.serialize(serializer),
        }
    }
}

impl From<&Json> for serde_json::Value {
    fn from(json: &Json) -> Self {
        serde_json::to_value(json).unwrap_or_default()
    }
}
