//! The records of decisions, one file each, and which of them still stand.
//!
//! A record names those that it replaces. No clock decides, so records from two branches simply add up.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use ziac_core::chain::layer_id;
use ziac_core::output::digest::{plain_text, sha256};
use ziac_core::spec::Spec;
use ziac_core::{Db, File};

use super::roles::{self, Role};
use super::{Decision, Matter, Parts, Subject, signature};
use crate::{Judged, Refusal, records, stored, write};

const KIND: &str = "approvals";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub format: u64,
    /// With its customer layer's id before it, where it has one.
    pub project: String,
    pub subject: Subject,
    pub config: Option<String>,
    pub hash: String,
    pub role: String,
    pub identity: String,
    pub decision: Decision,
    pub time: String,
    pub note: Option<String>,
    /// The digests of the records that this one replaces.
    pub supersedes: BTreeSet<String>,
    pub parts: Parts,
}

pub(crate) struct Filed {
    pub record: Record,
    pub file: File,
    /// The digest of its text.
    pub id: String,
}

/// A record by a member of the role in question.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'all> {
    pub filed: &'all Filed,
    /// False where the member has a key, and the record lacks its signature.
    pub is_authentic: bool,
    pub is_superseded: bool,
}

/// What one role has decided about one subject, oldest first.
pub(crate) struct History<'all>(pub Vec<Entry<'all>>);

pub(crate) fn project(spec: &Spec<'_>) -> String {
    let layers = roles::customer(spec).into_iter().chain([spec.layer]);
    layers.map(|layer| layer_id(spec.db, layer)).collect::<Vec<_>>().join("/")
}

/// This project's records. Those of another count for nothing.
pub(crate) fn all(spec: &Spec<'_>) -> Judged<Vec<Filed>> {
    let (project, all) = (project(spec), records::entries::<Record>(spec.db, spec.layer, KIND)?);
    let own = all.into_iter().filter(|(_, record)| record.project == project);
    Ok(own.map(|(file, record)| Filed { record, file, id: sha256(plain_text(spec.db, file)) }).collect())
}

impl<'all> History<'all> {
    pub fn new(db: &dyn Db, all: &'all [Filed], matter: &Matter, role: &Role<'_>) -> Self {
        let entry = |filed: &'all Filed| {
            let Record { subject, config, role: own, identity, .. } = &filed.record;
            let is_relevant = (*subject, config, own.as_str()) == (matter.subject, &matter.config, role.id);
            let is_authentic = role.member(identity).filter(|_| is_relevant)?.key.is_none_or(|key| {
                let beside = db.file(&filed.file.path(db).with_added_extension("sig"));
                signature::verify(key, &plain_text(db, filed.file), &plain_text(db, beside))
            });
            Some(Entry { filed, is_authentic, is_superseded: false })
        };
        let mut entries: Vec<Entry> = all.iter().filter_map(entry).collect();
        let mut replaced = BTreeSet::new();
        for Entry { filed, .. } in entries.iter().filter(|entry| entry.is_authentic) {
            replaced.extend(filed.record.supersedes.iter().map(|id| (id, &filed.record.identity)));
        }
        for entry in &mut entries {
            let Filed { id, record, .. } = entry.filed;
            // Only its author can take back a rejection.
            let may_replace = |identity: &String| record.decision != Decision::Rejected || *identity == record.identity;
            let from_here = replaced.range((id, &NOBODY)..).take_while(|(other, _)| *other == id);
            entry.is_superseded = from_here.map(|(_, identity)| *identity).any(may_replace);
        }
        Self(entries)
    }

    pub fn standing(&self) -> impl DoubleEndedIterator<Item = &Entry<'all>> {
        self.0.iter().filter(|entry| !entry.is_superseded)
    }

    /// Whether a build would accept this version: it is approved, and no record of it is a rejection or forged.
    pub fn approves(&self, hash: &str) -> bool {
        let current = || self.standing().filter(|entry| entry.filed.record.hash == hash);
        current().any(|entry| entry.is(Decision::Approved))
            && current().all(|entry| entry.is_authentic && !entry.is(Decision::Rejected))
    }

    /// The standing approvals, of any version.
    pub fn approvals(&self) -> impl DoubleEndedIterator<Item = &'all Record> {
        self.standing().filter(|entry| entry.is(Decision::Approved)).map(|entry| &entry.filed.record)
    }
}

/// Sorts before every identity.
static NOBODY: String = String::new();

impl Entry<'_> {
    pub fn is(&self, decision: Decision) -> bool {
        self.is_authentic && self.filed.record.decision == decision
    }
}

/// Gives the record's path from the project's folder. The signature goes first, so that no record is without it.
pub(crate) fn write(project: &Path, record: &Record, signature: Option<&str>) -> Result<String, Refusal> {
    let text = stored::text(record);
    let path = records::entry_path(KIND, &format!("{} {}", record.time, record.subject.name()), &text);
    if let Some(signature) = signature {
        write::file(&project.join(format!("{path}.sig")), signature.as_bytes())?;
    }
    write::file(&project.join(&path), text.as_bytes()).map(|()| path)
}
