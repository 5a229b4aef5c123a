//! What a project's one MCP server offers, which decides whether its plugin can do without a worker.
//!
//! Only an approved build that runs code asks the server. It records the answer, so that every other command
//! generates the same files with no server at hand.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;
use ziac_codegen::direct::{self, Offer, Server};
use ziac_core::{CheckedSpec, Db};
use ziac_project::{Project, Refusal, records, stored, write};

use super::{Job, Options};
use crate::mcp;
use crate::render::{self, Outcome};

#[derive(Serialize, Deserialize)]
struct Record {
    format: u64,
    /// An answer counts for one approved build.
    build_hash: String,
    tools: Offer,
}

/// Empty where it is not known, and the plugin then keeps its worker.
pub fn known(project: &Project, spec: &CheckedSpec) -> Offer {
    match direct::server(spec) {
        Some(server) if is_ziac(&server) => mcp::offer(),
        Some(_) => recorded(project, spec).unwrap_or_default(),
        None => Offer::new(),
    }
}

impl Job {
    /// As [`Job::new`], with what the server offers now. One that gives no answer offers nothing.
    pub fn asking(options: &Options, may_write: bool, outcome: &mut Outcome) -> Result<Self, Refusal> {
        let job = Self::new(options, may_write, outcome)?;
        let Some(server) = direct::server(&job.spec).filter(|server| !is_ziac(server)) else { return Ok(job) };
        render::progress("asking the MCP server for its tools");
        let scratch = ziac_project::scratch()?;
        let answer = match &server {
            Server::Url(url) => ziac_fetch::tools_at(url),
            Server::Command(words) => ziac_fetch::tools_of(words, scratch.path()),
        };
        if answer.is_none() {
            render::note("note: the MCP server did not list its tools, so the plugin keeps its worker\n");
        }
        let tools = answer.unwrap_or_default();
        if tools == known(&job.project, &job.spec) {
            return Ok(job);
        }
        let record = Record { format: stored::FORMAT, build_hash: job.spec.build_hash().into(), tools };
        write::file(&path(&job.project, &job.spec), render::json(&render::masked(json!(record))).as_bytes())?;
        Self::new(options, may_write, outcome)
    }
}

fn is_ziac(server: &Server) -> bool {
    matches!(server, Server::Command(words) if *words == ["ziac", "mcp"])
}

fn path(project: &Project, spec: &CheckedSpec) -> PathBuf {
    project.folder().join(records::FOLDER).join(format!("servers/{}.json", spec.config()))
}

fn recorded(project: &Project, spec: &CheckedSpec) -> Option<Offer> {
    let record: Record = stored::parse(project.db.file(&path(project, spec)).text(&project.db)).ok()?;
    (record.build_hash == spec.build_hash()).then_some(record.tools)
}
