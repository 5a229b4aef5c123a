//! The copy of an outside System of Record that a layer keeps. It counts only while every page matches its digest.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::chain::chain;
use crate::compose::composed;
use crate::gates::citations::is_slug;
use crate::output::digest::{plain_text, sha256};
use crate::read::artifact::exists;
use crate::{Db, File};

pub const FOLDER: &str = ".zia/snapshot";
pub const MANIFEST: &str = "manifest.json";

/// A release of a System of Record, as `knowledge` names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub release: String,
    pub url: String,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    pub source: Source,
    /// Each page's digest, by its slug.
    pub pages: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// What the lock pins.
    pub hash: String,
    pub pages: BTreeMap<String, File>,
}

impl Source {
    pub fn of(db: &dyn Db, layer: File) -> Option<Self> {
        let knowledge = composed(db, layer)?.root.get("knowledge")?;
        Some(Self { release: knowledge.text_of("release")?.into(), url: knowledge.text_of("url")?.into() })
    }
}

impl Manifest {
    pub fn hash(&self) -> String {
        sha256(serde_json::json!(self.pages).to_string())
    }
}

/// The layer's own, or else its nearest parent's.
#[salsa::tracked(returns(as_ref))]
pub fn of(db: &dyn Db, layer: File) -> Option<Snapshot> {
    let source = Source::of(db, layer)?;
    let mut layers = chain(db, layer).layers.iter().rev().filter(|layer| !layer.is_built_in(db));
    layers.find_map(|layer| in_folder(db, layer.folder(db), &source))
}

pub fn in_folder(db: &dyn Db, folder: &Path, source: &Source) -> Option<Snapshot> {
    let file = |name: &str| {
        let path = db.resolve(folder, &Path::new(FOLDER).join(name));
        path.starts_with(folder).then(|| db.file(&path)).filter(|file| exists(db, *file))
    };
    let manifest = serde_json::from_str::<Manifest>(file(MANIFEST)?.text(db)).ok();
    let manifest = manifest.filter(|it| it.format == 1 && it.source == *source)?;
    let verified = |(slug, listed): (&String, &String)| {
        let page = is_slug(slug).then(|| file(&format!("{slug}.md")))??;
        (digest(db, page) == listed).then(|| (slug.clone(), page))
    };
    Some(Snapshot { hash: manifest.hash(), pages: manifest.pages.iter().map(verified).collect::<Option<_>>()? })
}

/// A query of its own, so that an edit to the spec hashes no page again.
#[salsa::tracked(returns(deref))]
fn digest(db: &dyn Db, page: File) -> String {
    sha256(plain_text(db, page))
}
