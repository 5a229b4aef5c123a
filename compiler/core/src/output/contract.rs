//! Renders a spec for a worker: every type in one table, and every artifact by the path that it ships under.

use std::collections::{BTreeMap, BTreeSet};

use ziac_syntax::Json;

use super::digest::plain_text;
use super::render::{Style, schema_json};
use super::resolved::label;
use crate::fields::Holds;
use crate::read::artifact::Artifact;
use crate::read::schema::{Home, Link, Schema};
use crate::spec::Spec;
use crate::types::Reference;

pub(super) struct Bundle<'spec, 'db> {
    spec: &'spec Spec<'db>,
    pub files: BTreeMap<String, Vec<u8>>,
    names: BTreeMap<Reference, String>,
    /// In lower case, since some generated names differ from these only in case.
    taken: BTreeSet<String>,
    pending: Vec<Reference>,
}

impl<'spec, 'db> Bundle<'spec, 'db> {
    pub fn new(spec: &'spec Spec<'db>) -> Self {
        Self { spec, files: BTreeMap::new(), names: BTreeMap::new(), taken: BTreeSet::new(), pending: Vec::new() }
    }

    /// Every definition that what was rendered so far leads to.
    pub fn definitions(&mut self) -> Json {
        let mut definitions = BTreeMap::new();
        while let Some(reference) = self.pending.pop() {
            if let (Some(source), Some(name)) =
                (self.spec.composed.types.sources.get(&reference), self.names.get(&reference).cloned())
            {
                definitions.insert(name, self.schema(&source.1));
            }
        }
        Json::object(definitions)
    }

    fn name(&mut self, link: &Link) -> String {
        if let Some(known) = self.names.get(&link.reference) {
            return known.clone();
        }
        let source = self.spec.composed.types.sources.get(&link.reference);
        let title = source.and_then(|source| source.1.source.get("title")?.text()).map(|title| title.as_str());
        let stem = match &link.home {
            Home::File(file) => file.path.rsplit('/').next().and_then(|name| name.split('.').next()),
            Home::Inline(..) => None,
        };
        let base = [title, link.pointer.rsplit('/').next(), stem]
            .into_iter()
            .flatten()
            .find_map(class_name)
            .unwrap_or("Type".into());
        let numbered = (1..).map(|count| if count == 1 { base.clone() } else { format!("{base}{count}") });
        let name = numbered.into_iter().find(|name| self.taken.insert(name.to_lowercase())).unwrap_or_default();
        self.names.insert(link.reference.clone(), name.clone());
        self.pending.push(link.reference.clone());
        name
    }
}

/// `report line` becomes `ReportLine`. Nothing where no name can be made of it.
fn class_name(text: &str) -> Option<String> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric());
    let name: String =
        words.filter_map(|word| word.split_at_checked(1)).map(|(first, rest)| first.to_uppercase() + rest).collect();
    name.starts_with(|first: char| first.is_ascii_alphabetic()).then_some(name)
}

impl Style for Bundle<'_, '_> {
    const CANONICAL: bool = false;

    fn artifact(&mut self, artifact: &Artifact, _: Holds) -> Json {
        let name = label(self.spec, artifact);
        let path = format!("artifacts/{}", name.replacen(':', "/", 1));
        self.files.entry(path).or_insert_with(|| plain_text(self.spec.db, artifact.file).into());
        Json::text(name)
    }

    fn schema(&mut self, schema: &Schema) -> Json {
        schema_json(schema, false, false, |link| format!("#/$defs/{}", self.name(link)))
    }
}

/// The resolved spec with every type that it reaches, so that it can be read without its files.
pub fn bundled(spec: &Spec<'_>) -> Json {
    let mut bundle = Bundle::new(spec);
    Json::object([("spec", super::resolved::written_out(spec, &mut bundle)), ("$defs", bundle.definitions())])
}
