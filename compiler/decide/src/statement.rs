//! The development data statement. No request can approve it: only the command that a person runs.

use std::path::Path;

use serde::{Deserialize, Serialize};
use ziac_core::output::digest::sha256;
use ziac_core::words::quoted;
use ziac_project::records::{DATA_STATEMENT, FOLDER, now};
use ziac_project::{Refusal, real_path, stored};

use crate::record::{self, Record};

/// A part of the client's name, the host, and its provider.
const HOSTS: [(&str, &str, &str); 3] = [
    ("claude", "Claude Code", "Anthropic, or the cloud provider that Claude Code is set up with"),
    ("codex", "Codex", "OpenAI, or the provider that Codex is set up with"),
    ("opencode", "OpenCode", "the provider that OpenCode is set up with"),
];

pub struct Statement {
    pub text: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Approvals {
    format: u64,
    approvals: Vec<Approval>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Approval {
    statement: String,
    hash: String,
    identity: String,
    time: String,
}

impl Statement {
    pub(crate) fn of(client: Option<&str>) -> Self {
        let through = |host: &str, provider: &str| {
            format!(
                "Development host: {host}. Model provider: {provider}. The problem, the answers, each policy, schema \
                 and sample, what is drafted from them, and test results may be sent to that provider, and kept \
                 under your agreement with it and in the host's session history."
            )
        };
        let flow = match client.map(|name| (name, HOSTS.iter().find(|host| name.to_lowercase().contains(host.0)))) {
            None => {
                "Development host: a terminal. Model provider: none, until a coding agent opens this folder.".into()
            }
            Some((_, Some((_, host, provider)))) => through(host, provider),
            Some((name, None)) => through(&quoted(name), "whichever that host is set up with"),
        };
        let text = format!(
            "{flow}\nziac reads the files on this machine and sends them nowhere. It copies them into the project's \
             types, fixtures and instructions, which are committed and handed over, and which a live evaluation sends \
             to the worker's models.\nSo give only schemas, policies, and samples that are made up or approved for \
             this. Never give production records."
        );
        Self { text }
    }

    /// The one for the host in which `ziac decide` last ran.
    pub fn awaiting(dir: &Path) -> Result<Self, Refusal> {
        let none = || {
            Refusal::wrong_call(format!("nothing has been decided in `{}`", dir.display()), "run `ziac decide` first")
        };
        let record: Record = record::read(&real_path(dir)?, ziac_project::records::DECISION)?.ok_or_else(none)?;
        Ok(Self::of(record.host.as_deref()))
    }

    pub(crate) fn is_approved(&self, folder: &Path) -> Result<bool, Refusal> {
        let kept: Approvals = record::read(folder, DATA_STATEMENT)?.unwrap_or_default();
        Ok(kept.approvals.iter().any(|approval| approval.hash == sha256(&self.text)))
    }

    pub fn approve(&self, dir: &Path, identity: &str) -> Result<Approval, Refusal> {
        let folder = real_path(dir)?;
        let mut kept: Approvals = record::read(&folder, DATA_STATEMENT)?.unwrap_or_default();
        let approval =
            Approval { statement: self.text.clone(), hash: sha256(&self.text), identity: identity.into(), time: now() };
        kept.format = stored::FORMAT;
        kept.approvals.push(approval.clone());
        record::write(&folder, &[(format!("{FOLDER}/{DATA_STATEMENT}"), stored::text(&kept))]).map(|()| approval)
    }
}
