//! Digests of meaning. Approvals are bound to them, so nothing here may change what it gives for a released format.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use sha2::{Digest, Sha256};
use ziac_syntax::Json;

use super::render::{Style, schema_json};
use super::resolved::{label, link_label, written_out};
use crate::fields::Holds;
use crate::read::artifact::{Artifact, tree};
use crate::read::schema::{Home, Schema};
use crate::spec::Spec;
use crate::types::Reference;
use crate::{Db, File};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    named(Sha256::new_with_prefix(bytes))
}

/// The digest of a value's JSON, with no spaces. The text is hashed as it is written, and never held whole.
fn of_json(value: &impl Serialize) -> Option<String> {
    struct Hashing(Sha256);
    impl Write for Hashing {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut out = BufWriter::new(Hashing(Sha256::new()));
    serde_json::to_writer(&mut out, value).ok()?;
    Some(named(out.into_inner().ok()?.0))
}

fn named(hasher: Sha256) -> String {
    let hex: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

/// A text file as every system has it: LF line ends, and exactly one at its end.
pub fn plain_text(db: &dyn Db, file: File) -> String {
    plain(file.text(db))
}

pub fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len() + 1);
    text.lines().for_each(|line| plain.extend([line, "\n"]));
    let body = plain.trim_end_matches('\n').len();
    plain.truncate(if body == 0 { 0 } else { body + 1 });
    plain
}

/// JSON counts by its value, and text by its lines. A query, so that a large file is hashed once.
#[salsa::tracked(returns(deref))]
pub fn content(db: &dyn Db, file: File, holds: Holds) -> String {
    let of_value = matches!(holds, Holds::Json | Holds::Types).then(|| of_json(tree(db, file, holds))).flatten();
    of_value.unwrap_or_else(|| sha256(plain_text(db, file)))
}

pub fn spec_hash(spec: &Spec<'_>) -> String {
    of(spec, |style| written_out(spec, style))
}

/// The digest of whatever `part` renders, with the contents of the artifacts and types that it reaches.
pub fn of<'spec, 'db>(spec: &'spec Spec<'db>, part: impl FnOnce(&mut Meaning<'spec, 'db>) -> Json) -> String {
    let mut style = Meaning { spec, pending: Vec::new() };
    let value = part(&mut style);
    let mut types: BTreeMap<String, Json> = BTreeMap::new();
    while let Some((name, reference)) = style.pending.pop() {
        if let Some(source) = spec.composed.types.sources.get(&reference).filter(|_| !types.contains_key(name.as_str()))
        {
            types.insert(name, style.definition(&source.1, false));
        }
    }
    sha256(
        Json::object([("format", Json::Number(1.into())), ("value", value), ("types", Json::object(types))])
            .to_string(),
    )
}

pub struct Meaning<'spec, 'db> {
    spec: &'spec Spec<'db>,
    pending: Vec<(String, Reference)>,
}

impl Meaning<'_, '_> {
    /// An inline schema keeps its own definitions. A file's count only where they are reached.
    fn definition(&mut self, schema: &Schema, is_inline: bool) -> Json {
        schema_json(schema, true, is_inline, |link| {
            let name = link_label(self.spec, link);
            if matches!(link.home, Home::File(_)) {
                self.pending.push((name.clone(), link.reference.clone()));
            }
            name
        })
    }
}

impl Style for Meaning<'_, '_> {
    const CANONICAL: bool = true;

    fn artifact(&mut self, artifact: &Artifact, holds: Holds) -> Json {
        if holds == Holds::Folder {
            return Json::text(label(self.spec, artifact));
        }
        Json::text(content(self.spec.db, artifact.file, holds))
    }

    fn schema(&mut self, schema: &Schema) -> Json {
        self.definition(schema, true)
    }
}
