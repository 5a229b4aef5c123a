//! The records in `.zia/`. What two branches may both add to is one file for each entry, so they merge.

pub mod evidence;

use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ziac_core::output::digest::{self, sha256};
use ziac_core::output::{bundled, resolved};
use ziac_core::read::artifact::exists;
use ziac_core::spec::Spec;
use ziac_core::{Db, File, Item};
use ziac_syntax::Json;

use crate::approval::short;
use crate::stored::{self, FORMAT};
use crate::{Judged, Refusal, real_path, write};

pub const FOLDER: &str = ".zia";
pub const DECISION: &str = "decision.json";
pub const DATA_STATEMENT: &str = "data-statement.json";
pub const PRAXIS: &str = include_str!("../../../stdlib/horizontal/praxis.json");
const DEVELOPER: &str = "developer.json";
const RESTORE: &str = "restore it from version control";

/// Only what the developer has stated. ziac makes it empty, and never infers an entry.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Developer {
    format: u64,
    pub default_target: Option<String>,
    preferred_region: Option<String>,
    naming_conventions: Option<String>,
}

/// A spec that was put before a reviewer, with its decisions and every type.
#[derive(Serialize)]
pub(crate) struct Version {
    format: u64,
    spec_hash: String,
    layers: Vec<Value>,
    #[serde(flatten)]
    content: Json,
}

pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

pub fn holds(path: &Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(FOLDER))
}

/// Refuses a place that a caller has chosen for files, where they could pass for records or replace one.
pub fn keep_out(path: &Path) -> Result<(), Refusal> {
    if !holds(&real_path(path)?) {
        return Ok(());
    }
    let message = format!("`{}` is in a `{FOLDER}` folder, which is for ziac's records alone", path.display());
    Err(Refusal::wrong_call(message, "name a place outside it"))
}

fn folder(db: &dyn Db, layer: File) -> PathBuf {
    layer.folder(db).join(FOLDER)
}

/// The entries of one kind, by file name.
pub(crate) fn entries<T: DeserializeOwned>(db: &dyn Db, layer: File, kind: &str) -> Judged<Vec<(File, T)>> {
    let folder = folder(db, layer).join(kind);
    let names = db.list(&folder).iter().filter(|it| it.name.ends_with(".json") && !it.name.starts_with('.'));
    names.map(|it| db.file(&folder.join(&it.name))).map(|file| Ok((file, stored::read(db, file, RESTORE)?))).collect()
}

/// The path, from the project's folder, of a new entry. It ends in its own digest, so no two share a name.
pub(crate) fn entry_path(kind: &str, label: &str, text: &str) -> String {
    format!("{FOLDER}/{kind}/{}-{}.json", label.replace(['-', ':'], "").replace(' ', "-"), short(&sha256(text)))
}

/// Brings the Knowledge, Praxis and Developer records up to date, and gives the names of those that changed.
pub(crate) fn refresh(spec: &Spec<'_>, git: Value) -> Result<Vec<String>, Refusal> {
    let (db, source) = (spec.db, |name| spec.root.at(&["knowledge", name]).and_then(Item::text));
    let packages: Value = resolved::layers(spec).into_iter().filter(|layer| layer["kind"] != "project").collect();
    let outside = source("release").map(|release| json!({"release": release, "url": source("url")}));
    let knowledge = json!({"format": FORMAT, "system_of_record": outside, "packages": packages, "git": git});
    let developer = stored::text(&Developer { format: FORMAT, ..Developer::default() });
    let mut written = Vec::new();
    for (name, text) in
        [("knowledge.json", stored::text(&knowledge)), ("praxis.json", PRAXIS.into()), (DEVELOPER, developer)]
    {
        let file = db.file(&folder(db, spec.layer).join(name));
        let is_newer = matches!(stored::parse::<Value>(file.text(db)), Err(stored::Unreadable::Newer(_)));
        let is_kept = is_newer || digest::plain_text(db, file) == text || (name == DEVELOPER && exists(db, file));
        if !is_kept {
            write::file(file.path(db), text.as_bytes())?;
            written.push(format!("{FOLDER}/{name}"));
        }
    }
    Ok(written)
}

impl Developer {
    pub fn read(db: &dyn Db, layer: File) -> Judged<Self> {
        let file = db.file(&folder(db, layer).join(DEVELOPER));
        if exists(db, file) { stored::read(db, file, "correct it, or delete it") } else { Ok(Self::default()) }
    }
}

impl Version {
    /// The path of its record from the project's folder, and that record's text.
    pub fn entry(spec: &Spec<'_>, hash: &str) -> (String, String) {
        let (layers, content) = (resolved::layers(spec), bundled(spec));
        let text = stored::text(&Self { format: FORMAT, spec_hash: hash.into(), layers, content });
        (entry_path("versions", short(hash), &text), text)
    }

    pub fn content(spec: &Spec<'_>) -> Value {
        Value::from(&bundled(spec))
    }

    /// The record of the version with this hash.
    pub fn file(db: &dyn Db, layer: File, hash: &str) -> Judged<Option<File>> {
        #[derive(Deserialize)]
        struct Heading {
            spec_hash: String,
            #[serde(rename = "layers")]
            _layers: Vec<IgnoredAny>,
        }
        let folder = folder(db, layer).join("versions");
        let Some(entry) = db.list(&folder).iter().find(|it| it.name.starts_with(short(hash))) else { return Ok(None) };
        let file = db.file(&folder.join(&entry.name));
        Ok((stored::read::<Heading>(db, file, RESTORE)?.spec_hash == hash).then_some(file))
    }

    /// The whole record, which has the fields of [`Self::content`].
    pub fn find(db: &dyn Db, layer: File, hash: &str) -> Judged<Option<Value>> {
        Self::file(db, layer, hash)?.map(|file| stored::read(db, file, RESTORE)).transpose()
    }
}

/// Has the database read every record, so that a copy of its files holds them.
pub(crate) fn load_all(db: &dyn Db, layer: File) -> Judged<()> {
    for name in ["knowledge.json", "praxis.json", DEVELOPER, DECISION, DATA_STATEMENT] {
        db.file(&folder(db, layer).join(name));
    }
    ziac_core::snapshot::of(db, layer);
    ["versions", "approvals", "evals"].into_iter().try_for_each(|kind| entries::<Value>(db, layer, kind).map(drop))
}
