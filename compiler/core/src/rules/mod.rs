//! Every rule, declared once with its code and its reason.

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// The stable name of the check.
    pub name: &'static str,
    pub code: &'static str,
    /// Whether `check` only warns. `approve` and `build` refuse a warning whose code starts with `E-`.
    pub warns: bool,
    pub reason: &'static str,
}

macro_rules! rules {
    ($($(#[doc = $reason:literal])+ $constant:ident = $severity:ident $code:literal $name:literal;)+) => {
        $(
            $(#[doc = $reason])+
            pub static $constant: super::Rule = super::Rule {
                name: $name,
                code: $code,
                warns: rules!(@warns $severity),
                reason: concat!($($reason),+).trim_ascii_start(),
            };
        )+
        pub(super) static FAMILY: &[&super::Rule] = &[$(&$constant),+];
    };
    (@warns error) => { false };
    (@warns warning) => { true };
}

mod builds;
mod companies;
mod contracts;
mod files;
mod generation;
mod graph;
mod layers;
mod records;

pub use builds::*;
pub use companies::*;
pub use contracts::*;
pub use files::*;
pub use generation::*;
pub use graph::*;
pub use layers::*;
pub use records::*;

pub static FAMILIES: &[(&str, &[&Rule])] = &[
    ("files", files::FAMILY),
    ("layers", layers::FAMILY),
    ("contracts", contracts::FAMILY),
    ("graph", graph::FAMILY),
    ("builds", builds::FAMILY),
    ("records", records::FAMILY),
    ("generation", generation::FAMILY),
    ("companies", companies::FAMILY),
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|(_, rules)| rules.iter().copied())
}
