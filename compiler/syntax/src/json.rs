//! JSON values with exact numbers. They compare by value: `1.0` equals `1`, and key order is nothing.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use crate::{FaultKind, MAX_DIGITS, Text};

pub type Decimal = bigdecimal::BigDecimal;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Json {
    Null,
    Bool(bool),
    Number(Decimal),
    Text(Text),
    List(Vec<Json>),
    Object(BTreeMap<Text, Json>),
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

/// The canonical form, which digests depend on: sorted keys, no spaces, and plain numbers with no trailing zeros.
impl fmt::Display for Json {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| serde_json::Value::from(text);
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Number(number) => number.normalized().write_plain_string(out),
            Self::Text(text) => write!(out, "{}", quoted(text)),
            Self::List(elements) => {
                out.write_str("[")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(out, "{}{element}", if index > 0 { "," } else { "" })?;
                }
                out.write_str("]")
            }
            Self::Object(members) => {
                out.write_str("{")?;
                for (index, (key, value)) in members.iter().enumerate() {
                    write!(out, "{}{}:{value}", if index > 0 { "," } else { "" }, quoted(key))?;
                }
                out.write_str("}")
            }
        }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(_) => self.to_string().parse::<serde_json::Number>().ok().serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(elements) => serializer.collect_seq(elements),
            Self::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key.as_str(), value))),
        }
    }
}

impl From<&Json> for serde_json::Value {
    fn from(json: &Json) -> Self {
        serde_json::to_value(json).unwrap_or_default()
    }
}
