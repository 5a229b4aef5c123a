//! Digests of meaning. Approvals are bound to them, so nothing here may change what it gives for a released format.

use std::collections::BTreeMap;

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
    let hex: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

/// A text file as every system has it: LF line ends, and exactly one at its end.
pub fn plain_text(db: &dyn Db, file: File) -> String {
    plain(file.text(db))
}

pub fn plain(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let body = text.trim_end_matches('\n');
    if body.is_empty() { String::new() } else { format!("{body}\n") }
}

/// JSON counts by its value, and text by its lines. A query, so that a large file is hashed once.
#[salsa::tracked(returns(deref))]
pub fn content(db: &dyn Db, file: File, holds: Holds) -> String {
    let value =
        matches!(holds, Holds::Json | Holds::Types).then(|| tree(db, file, holds).to_json(&mut Vec::new())).flatten();
    sha256(value.map_or_else(|| plain_text(db, file), |value| value.to_string()))
}

pub fn spec_hash(spec: &Spec<'_>) -> String {
    of(spec, |style| written_out(spec, style))
}

/// The digest of whatever `part` renders, with the contents of the artifacts and types that it reaches.
pub fn of<'spec, 'db>(spec: &'spec Spec<'db>, part: impl FnOnce(&mut Meaning<'spec, 'db>) -> Json) -> String {
    let mut style = Meaning { spec, pending: Vec::new() };
    let value = part(&mut style);
    let mut types = BTreeMap::new();
    while let Some((name, reference)) = style.pending.pop() {
        if let Some(source) = spec.composed.types.sources.get(&reference).filter(|_| !types.contains_key(name.as_str()))
        {
            types.insert(name.into(), style.definition(&source.1, false));
        }
    }
    sha256(
        Json::object([("format", Json::Number(1.into())), ("value", value), ("types", Json::Object(types))])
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
