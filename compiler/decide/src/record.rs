//! `.zia/decision.json`: the answers that are kept, and which files are still as they were written.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ziac_codegen::text::slug;
use ziac_core::output::digest::sha256;
use ziac_core::read::artifact::exists;
use ziac_core::read::scalars::is_id;
use ziac_core::report::Report;
use ziac_core::snapshot::Source;
use ziac_core::{Database, Db, SPEC_FILE};
use ziac_project::records::{DECISION, FOLDER};
use ziac_project::{RealDisk, Refusal, git, real_path, stored, write};

use crate::Materials;
use crate::documents::Files;
use crate::gates::Decided;
use crate::method::Method;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    format: u64,
    /// Of `praxis.json`.
    revision: u64,
    pub host: Option<String>,
    pub answers: BTreeMap<String, Value>,
    /// The questions whose default was accepted.
    pub assumed: BTreeSet<String>,
    pub materials: Materials,
    pub knowledge: Option<Source>,
    pub cites: BTreeMap<String, String>,
    /// For people and tools. Each run decides afresh from the answers.
    outcome: Value,
    decisions: Value,
    /// The digest of each file as it was written.
    files: BTreeMap<String, String>,
}

pub struct Names {
    pub worker: String,
    pub owner: Option<String>,
}

#[derive(Default)]
pub struct Written {
    pub files: Vec<String>,
    /// Someone else's work, which was left as it is.
    pub kept: Vec<String>,
}

pub fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<Option<T>, Refusal> {
    let db = Database::new(Arc::new(RealDisk));
    let file = db.file(&folder.join(FOLDER).join(name));
    let read = exists(&db, file).then(|| stored::read(&db, file, "restore it from version control, or delete it"));
    read.transpose().map_err(|found| Refusal::Errors(Report::new(&db, &found, folder)))
}

/// Writes only inside the folder, whatever links it holds, and only what differs.
pub fn write(folder: &Path, files: &[(String, String)]) -> Result<(), Refusal> {
    let mut changed: Vec<(&str, &[u8])> = Vec::new();
    for (name, text) in files {
        let path = folder.join(name);
        if !real_path(&path)?.starts_with(folder) {
            return Err(Refusal::cannot_write(&path, "a link leads out of the project"));
        }
        if !fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            changed.push((name.as_str(), text.as_bytes()));
        }
    }
    write::files(folder, &changed)
}

/// Neither line ends nor the line that `ziac lock` adds to a configuration are an edit.
fn digest(text: &str) -> String {
    sha256(text.lines().filter(|line| !line.starts_with("spec_hash:")).collect::<Vec<_>>().join("\n").trim())
}

impl Record {
    pub fn read(folder: &Path) -> Result<Self, Refusal> {
        Ok(read(folder, DECISION)?.unwrap_or_default())
    }

    /// What was not stated is looked up once and kept, so that another machine drafts the same.
    pub fn names(&mut self, folder: &Path) -> Names {
        let mut kept = |id: &str, found: &dyn Fn() -> Option<String>| {
            let value = self
                .answers
                .get(id)
                .and_then(Value::as_str)
                .filter(|it| !it.is_empty())
                .map(String::from)
                .or_else(found)?;
            self.answers.insert(id.into(), json!(value));
            Some(value)
        };
        let of_folder = || Some(slug(&folder.file_name()?.to_string_lossy())).filter(|name| is_id(name));
        let owner = kept("owner", &|| git::identity(None, folder.ancestors().find(|it| it.is_dir())?));
        Names { worker: kept("name", &of_folder).unwrap_or_else(|| "worker".into()), owner }
    }

    pub fn save(
        &mut self,
        folder: &Path,
        wanted: Files,
        method: &Method,
        decided: &Decided,
    ) -> Result<Written, Refusal> {
        // A path in the record is not to be trusted with a deletion.
        self.files.retain(|name, _| {
            real_path(&folder.join(name)).is_ok_and(|it| it.starts_with(folder)) && !name.contains("..")
        });
        let found = |name: &str| {
            let path = folder.join(name);
            path.symlink_metadata().ok().map(|_| fs::read_to_string(path).map(|text| digest(&text)).unwrap_or_default())
        };
        let all: BTreeMap<&String, &String> =
            wanted.draft.iter().chain(&wanted.scaffold).chain(&wanted.brief).collect();
        let is_theirs = |name: &&String| {
            found(name).is_some_and(|now| {
                self.files.get(*name) != Some(&now) && all.get(*name).is_none_or(|it| digest(it) != now)
            })
        };
        let names: BTreeSet<String> = all.keys().copied().chain(self.files.keys()).cloned().collect();
        let kept: Vec<String> = names.iter().filter(is_theirs).cloned().collect();
        // The files of a draft rest on each other, so one edit makes all of them the person's.
        let is_taken_over = kept.iter().any(|name| !crate::documents::is_brief(name));
        let is_drafted = self.files.contains_key(SPEC_FILE);
        let mut written = Written::default();
        let mut writes: Vec<(String, String)> = Vec::new();
        for name in names.into_iter().filter(|name| !kept.contains(name)) {
            let is_first_scaffold =
                is_drafted && wanted.scaffold.contains_key(&name) && !self.files.contains_key(&name);
            if is_taken_over && !is_first_scaffold && !crate::documents::is_brief(&name) {
                continue;
            }
            match all.get(&name) {
                Some(text) => {
                    if found(&name) != Some(digest(text)) {
                        writes.push((name.clone(), String::clone(text)));
                    }
                    self.files.insert(name.clone(), digest(text));
                    written.files.push(name);
                }
                None => {
                    let path = folder.join(&name);
                    found(&name)
                        .map_or(Ok(()), |_| fs::remove_file(&path))
                        .map_err(|it| Refusal::cannot_write(&path, it))?;
                    // It fails unless the folder is now empty.
                    _ = path.parent().filter(|parent| *parent != folder).map(fs::remove_dir);
                    self.files.remove(&name);
                }
            }
        }
        if self.files.contains_key(SPEC_FILE) && found(".gitignore").is_none() {
            writes.push((".gitignore".into(), "dist/\n".into()));
        }
        (self.format, self.revision) = (stored::FORMAT, method.revision);
        (self.outcome, self.decisions) = (json!(decided.outcome), json!(decided.decisions));
        if !self.answers.is_empty()
            || !self.materials.is_empty()
            || self.knowledge.is_some()
            || folder.join(FOLDER).join(DECISION).exists()
        {
            writes.push((format!("{FOLDER}/{DECISION}"), stored::text(self)));
        }
        write(folder, &writes)?;
        Ok(Written { kept, ..written })
    }
}
