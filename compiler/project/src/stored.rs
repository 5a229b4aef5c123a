//! Reads and writes the JSON documents that users commit. Each has a `format`, and a newer one is refused.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ziac_core::{Db, File, Loc, rules, source};
use ziac_syntax::Span;

use crate::Judged;

pub const FORMAT: u64 = 1;

pub enum Unreadable {
    Newer(u64),
    Damaged(String),
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Unreadable> {
    #[derive(Deserialize)]
    struct Versioned {
        format: std::num::NonZeroU64,
    }
    let damaged = |cause: serde_json::Error| {
        let has_conflict = text.lines().any(|line| line.starts_with("<<<<<<<"));
        Unreadable::Damaged(if has_conflict { "it has a merge conflict".into() } else { cause.to_string() })
    };
    match serde_json::from_str::<Versioned>(text).map_err(damaged)?.format.get() {
        FORMAT => serde_json::from_str(text).map_err(damaged),
        newer => Err(Unreadable::Newer(newer)),
    }
}

/// `mend` is the step that clears a damaged file.
pub fn read<T: DeserializeOwned>(db: &dyn Db, file: File, mend: &str) -> Judged<T> {
    if let Some(fault) = source::unreadable(db, file) {
        return Err(vec![fault]);
    }
    parse(file.text(db)).map_err(|unreadable| {
        let name = file.name(db);
        let (message, action) = match unreadable {
            Unreadable::Newer(format) => {
                (format!("`{name}` has format {format}, and this ziac reads format {FORMAT}"), "install a newer ziac")
            }
            Unreadable::Damaged(cause) => (format!("`{name}` cannot be read: {cause}"), mend),
        };
        vec![rules::UNREADABLE_RECORD.at(start_of(file), message, action)]
    })
}

pub fn text(document: &impl Serialize) -> String {
    serde_json::to_string_pretty(document).unwrap_or_default() + "\n"
}

pub(crate) fn start_of(file: File) -> Loc {
    Loc::in_file(file, Span::default())
}
