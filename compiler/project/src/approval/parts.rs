//! A subject as a flat list of values, so that a record can tell what has changed since.
//!
//! The hashes of `fixtures` and `data_flows` are digests of these lists, so what they hold must never change.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use ziac_core::fields::{BUILD, COMPANY, Holds, LAYER, Shape};
use ziac_core::output::digest::{self, sha256};
use ziac_core::output::render::{Style, render, schema_json};
use ziac_core::output::resolved::written_out;
use ziac_core::read::{artifact::Artifact, document, schema::Schema};
use ziac_core::spec::Spec;
use ziac_core::{CheckedSpec, File, source};
use ziac_syntax::Json;

use crate::field_path::steps;

/// A longer text is kept as its digest.
const LONGEST: usize = 240;

/// What decides which data goes where. `*` stands for any name, and a pattern covers the fields under it.
const SPEC_FLOWS: &[&str] = &[
    "data_policy",
    "delegation",
    "resources",
    "tools.*.input",
    "tools.*.output",
    "tools.*.reads",
    "tools.*.writes",
    "tools.*.permissions",
    "roles.*.permissions",
    "roles.*.handoffs",
    "triggers.*.input",
    "triggers.*.source",
    "triggers.*.public",
    "graph.nodes.*.role",
    "graph.nodes.*.input",
    "graph.nodes.*.with",
    "graph.nodes.*.reads",
    "graph.nodes.*.writes",
    "graph.nodes.*.tools",
    "graph.result",
];
const BUILD_FLOWS: &[&str] = &[
    "target",
    "service_url",
    "models.*.provider",
    "bindings.tools.*.url",
    "bindings.tools.*.command",
    "bindings.tools.*.worker",
    "bindings.tools.*.secrets",
    "bindings.resources",
    "bindings.triggers.*.scheduler",
    "bindings.triggers.*.endpoint",
    "bindings.reviewers",
    "data_inventory",
    "secrets",
    "environment",
    "surfaces",
    "telemetry",
];

/// Field paths with their values. Files and types stand as the digests of their meaning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parts(BTreeMap<String, String>);

#[derive(Debug, Serialize)]
pub struct Change {
    pub field: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Parts {
    pub fn of_spec(spec: &Spec<'_>) -> Self {
        let mut parts = Self::default();
        parts.add(String::new(), written_out(spec, &mut Digests::new(spec)));
        parts
    }

    pub fn of_build(spec: &Spec<'_>, config: File, build: &CheckedSpec) -> Self {
        let mut parts = Self::default();
        parts.add(
            String::new(),
            render(source::shape_of(spec.db, config), &document(spec.db, config).root, &mut Digests::new(spec)),
        );
        parts.0.insert("spec_hash".into(), build.spec_hash().into());
        let workers = build.contract()["workers"].as_object().into_iter().flatten();
        parts.0.extend(workers.filter_map(|(name, hash)| Some((format!("workers.{name}"), hash.as_str()?.into()))));
        let shipped = build.files().iter().filter(|(path, _)| !path.starts_with("artifacts/"));
        parts.0.extend(shipped.map(|(path, content)| (path.clone(), sha256(content))));
        for entry in build.requirements().replace("\\\n", "").lines() {
            parts.0.insert(format!("package {}", entry.split(' ').next().unwrap_or_default()), sha256(entry));
        }
        parts
    }

    /// How each criterion is run and judged, without its wording.
    pub fn fixtures(&self) -> Self {
        let statements = Patterns::new(&["acceptance.*.statement"]);
        Self(self.only(&["acceptance"]).filter(|(path, _)| !statements.cover(path)).collect())
    }

    pub fn data_flows(&self, build: &Self) -> Self {
        Self(self.only(SPEC_FLOWS).chain(build.only(BUILD_FLOWS)).collect())
    }

    pub fn digest(&self) -> String {
        sha256(serde_json::to_vec(&self.0).unwrap_or_default())
    }

    pub fn since(&self, before: &Self) -> Vec<Change> {
        let [own, earlier] = [self, before].map(|parts| BTreeSet::from_iter(&parts.0));
        let paths: BTreeSet<&String> = own.symmetric_difference(&earlier).map(|(path, _)| *path).collect();
        let change = |path: &String| Change {
            field: path.clone(),
            before: before.0.get(path).cloned(),
            after: self.0.get(path).cloned(),
        };
        paths.into_iter().map(change).collect()
    }

    /// The paths and values that a pattern covers.
    pub fn under(&self, pattern: &str) -> impl Iterator<Item = (&String, &String)> {
        let (patterns, start) = (Patterns::new(&[pattern]), pattern.split(['.', '*']).next().unwrap_or_default());
        let near = self.0.range(start.to_owned()..).take_while(move |(path, _)| path.starts_with(start));
        near.filter(move |(path, _)| patterns.cover(path))
    }

    /// Whether it has this field, or any under it.
    pub fn has(&self, path: &str) -> bool {
        let rests = self.0.range(path.to_owned()..).map_while(|(own, _)| own.strip_prefix(path));
        rests.into_iter().any(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    fn only(&self, patterns: &[&str]) -> impl Iterator<Item = (String, String)> {
        let patterns = Patterns::new(patterns);
        self.0.iter().filter(move |(path, _)| patterns.cover(path)).map(|(path, it)| (path.clone(), it.clone()))
    }

    /// Takes the value apart as it goes, so that the two are never whole at once.
    fn add(&mut self, path: String, value: Json) {
        match value {
            Json::Object(members) if !members.is_empty() => {
                let dot = if path.is_empty() { "" } else { "." };
                members.into_iter().for_each(|(name, member)| self.add(format!("{path}{dot}{name}"), member));
            }
            Json::List(elements) if are_records(&elements) && is_declared(&path) => {
                let records = BTreeMap::from_iter(elements.into_iter().filter_map(without_name));
                records.into_iter().for_each(|(id, record)| self.add(format!("{path}[{id}]"), record));
            }
            _ => {
                // The text `true` keeps its quotes, to be told from the value.
                let plain = value.as_text().filter(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_err());
                let text = plain.map_or_else(|| value.to_string(), Into::into);
                self.0.insert(
                    path,
                    if text.len() > LONGEST && !matches!(value, Json::List(_)) { sha256(text) } else { text },
                );
            }
        }
    }
}

/// Whether a list is one of the language's own. In any other, order has meaning.
fn is_declared(path: &str) -> bool {
    let is_field = |shape: &'static Shape| {
        let names: Vec<&str> = path.split('.').map(|step| step.split('[').next().unwrap_or(step)).collect();
        shape
            .field(&names)
            .is_some_and(|field| matches!(field.shape.core(), Shape::Records(_) | Shape::Set(Shape::Object(_))))
    };
    [&LAYER, &BUILD, &COMPANY].into_iter().any(is_field)
        || (path.starts_with("bindings.reviewers.") && path.ends_with(".members"))
}

/// Whether each element has a name of its own.
fn are_records(elements: &[Json]) -> bool {
    let names: BTreeSet<&str> = elements.iter().filter_map(|element| Some(name(element)?.1)).collect();
    !names.is_empty() && names.len() == elements.len()
}

/// The field that names a record, and that name.
fn name(record: &Json) -> Option<(&'static str, &str)> {
    let Json::Object(fields) = record else { return None };
    let key = ["id", "name", "identity", "component"].into_iter().find(|key| fields.contains_key(*key))?;
    Some((key, fields.get(key)?.as_text()?))
}

fn without_name(record: Json) -> Option<(String, Json)> {
    let (key, name) = name(&record).map(|(key, name)| (key, name.to_owned()))?;
    let Json::Object(mut fields) = record else { return None };
    fields.remove(key);
    Some((name, Json::Object(fields)))
}

/// Each one's steps.
struct Patterns<'text>(Vec<Vec<&'text str>>);

impl<'text> Patterns<'text> {
    fn new(patterns: &[&'text str]) -> Self {
        Self(patterns.iter().map(|pattern| pattern.split('.').collect()).collect())
    }

    fn cover(&self, path: &str) -> bool {
        let path: Vec<&str> = steps(path).collect();
        let fits = |(wanted, step): (&&str, &&str)| *wanted == "*" || wanted == step;
        self.0.iter().any(|pattern| pattern.len() <= path.len() && pattern.iter().zip(&path).all(fits))
    }
}

struct Digests<'spec, 'db> {
    spec: &'spec Spec<'db>,
    types: HashMap<Json, String>,
    files: HashMap<(File, Holds), String>,
}

impl<'spec, 'db> Digests<'spec, 'db> {
    fn new(spec: &'spec Spec<'db>) -> Self {
        Self { spec, types: HashMap::new(), files: HashMap::new() }
    }
}

impl Style for Digests<'_, '_> {
    const CANONICAL: bool = true;

    fn artifact(&mut self, artifact: &Artifact, holds: Holds) -> Json {
        let content = || digest::of(self.spec, |style| style.artifact(artifact, holds));
        Json::text(&*self.files.entry((artifact.file, holds)).or_insert_with(content))
    }

    fn schema(&mut self, schema: &Schema) -> Json {
        let written = schema_json(schema, true, true, |link| link.reference.0.to_string());
        Json::text(&*self.types.entry(written).or_insert_with(|| digest::of(self.spec, |style| style.schema(schema))))
    }
}
