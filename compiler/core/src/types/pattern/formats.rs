//! The six asserted formats. Each means exactly what the worker's runtime checks.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::types::schema::Count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::types) enum Format {
    Date,
    DateTime,
    Decimal,
    Email,
    Uri,
    Uuid,
}

const DATE: &str = concat!(
    r"(?:\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)",
    r"|(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)",
);
const CLOCK: &str = r"(?:[01]\d|2[0-3]):[0-5]\d";
const ATOM: &str = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]";
const ALNUM: &str = "[A-Za-z0-9]";
const LABEL: &str = r"[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?";
const UNIT: &str = r"[A-Za-z0-9._~!$&'()*+,;=-]|%[0-9A-Fa-f]{2}";

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "date" => Self::Date,
            "date-time" => Self::DateTime,
            "decimal" => Self::Decimal,
            "email" => Self::Email,
            "uri" => Self::Uri,
            "uuid" => Self::Uuid,
            _ => return None,
        })
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Date => "a date such as `2026-12-01`",
            Self::DateTime => "a date and time such as `2026-12-01T09:30:00Z`",
            Self::Decimal => "a decimal in text, such as `\"12.50\"`",
            Self::Email => "an email address",
            Self::Uri => "a full address such as `https://example.com`",
            Self::Uuid => "a UUID",
        }
    }

    pub fn length(self) -> Count {
        if self == Self::Email { Count::at_most(64 + 1 + 253) } else { Count::ANY }
    }

    /// A pattern for all of the format and a little more (`wide`), or for most of it and nothing else.
    /// [`Self::settles`] judges what lies between the two.
    pub(super) fn source(self, wide: bool) -> String {
        let body = match self {
            Self::Date => DATE.to_owned(),
            Self::DateTime => {
                let leap = if wide { "|60" } else { "" };
                format!(r"{DATE}[Tt]{CLOCK}:(?:[0-5]\d{leap})(?:\.\d+)?(?:[Zz]|[+-]{CLOCK})")
            }
            Self::Decimal => r"-?\d+(?:\.\d+)?".to_owned(),
            Self::Email if wide => format!(
                r#"(?:{ATOM}+(?:\.{ATOM}+)*|"(?:[ !#-\[\]-~]|\\[ -~])*")@(?:{LABEL}(?:\.{LABEL})*|\[[^\]@]+\])"#
            ),
            Self::Email => format!(r"{ATOM}{{1,64}}@{ALNUM}{{1,63}}(?:\.{ALNUM}{{2}}){{0,62}}(?:\.{ALNUM}{{1,3}})?"),
            Self::Uri => {
                let address = if wide { r"\[[0-9A-Fa-f:.]+\]|" } else { "" };
                let (path, tail) = (format!("(?:{UNIT}|[:@/])*"), format!("(?:{UNIT}|[:@/?])*"));
                let host = format!("//(?:(?:{UNIT}|:)*@)?(?:{address}(?:{UNIT})*)(?::\\d*)?(?:/{path})?");
                format!(r"[A-Za-z][A-Za-z0-9+.-]*:(?:{host}|/?(?:(?:{UNIT}|[:@]){path})?)(?:\?{tail})?(?:#{tail})?")
            }
            Self::Uuid => "[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}".to_owned(),
        };
        format!("^(?:{body})$")
    }

    /// Whether a text that matches only the wide pattern has the format.
    pub(super) fn settles(self, text: &str) -> bool {
        match self {
            Self::DateTime => is_leap_second(text).unwrap_or(false),
            Self::Email => text.rsplit_once('@').is_some_and(|(local, domain)| local.len() <= 64 && is_domain(domain)),
            Self::Uri => text.split(['[', ']']).nth(1).is_some_and(|address| address.parse::<Ipv6Addr>().is_ok()),
            Self::Date | Self::Decimal | Self::Uuid => true,
        }
    }
}

/// A minute has a 61st second only at the end of a day in UTC.
fn is_leap_second(text: &str) -> Option<bool> {
    let minutes = |clock: &str| Some(clock.get(..2)?.parse::<i32>().ok()? * 60 + clock.get(3..5)?.parse::<i32>().ok()?);
    let time = text.get(11..)?;
    let offset = match (time.split_once('+'), time.split_once('-')) {
        (Some((_, east)), _) => minutes(east)?,
        (_, Some((_, west))) => -minutes(west)?,
        _ => 0,
    };
    Some((minutes(time)? - offset).rem_euclid(24 * 60) == 24 * 60 - 1)
}

fn is_domain(domain: &str) -> bool {
    let Some(address) = domain.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return domain.len() <= 253 && domain.split('.').all(|label| label.len() <= 63);
    };
    match address.strip_prefix("IPv6:") {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => address.parse::<Ipv4Addr>().is_ok(),
    }
}
