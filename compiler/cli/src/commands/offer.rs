//! What a project's one MCP server offers, which decides whether its plugin can do without a worker.
//!
//! Only an approved build that runs code asks the server. It records the answer, so that every other command
//! generates the same files with no server at hand.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ziac_codegen::direct::{self, Offer, Server};
use ziac_core::{CheckedSpec, Db};
use ziac_project::{Project, Refusal, fix, records};

use super::job::{Job, Subject};
use crate::mcp;
use crate::render::{self, Outcome};

const FORMAT: u64 = 1;
const PATIENCE: Duration = Duration::from_secs(45);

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
    pub fn asking(subject: &Subject, may_write: bool, outcome: &mut Outcome) -> Result<Self, Refusal> {
        let job = Self::new(subject, may_write, outcome)?;
        let Some(server) = direct::server(&job.spec).filter(|server| !is_ziac(server)) else { return Ok(job) };
        render::progress("asking the MCP server for its tools");
        let scratch = ziac_project::scratch()?;
        // Each in a session of its own: a client that falls back by the clock loses a server that is slow to start.
        let newer = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        let answer =
            [ClientLifecycleMode::Initialize, newer].into_iter().find_map(|it| ask(&server, it, scratch.path()));
        if answer.is_none() {
            render::note("note: the MCP server did not list its tools, so the plugin keeps its worker\n");
        }
        let tools = answer.unwrap_or_default();
        if tools == known(&job.project, &job.spec) {
            return Ok(job);
        }
        let record = Record { format: FORMAT, build_hash: job.spec.build_hash().into(), tools };
        fix::write_file(&path(&job.project, &job.spec), render::json(&render::masked(json!(record))).as_bytes())?;
        Self::new(subject, may_write, outcome)
    }
}

fn is_ziac(server: &Server) -> bool {
    matches!(server, Server::Command(words) if *words == ["ziac", "mcp"])
}

fn path(project: &Project, spec: &CheckedSpec) -> PathBuf {
    project.folder().join(records::FOLDER).join(format!("servers/{}.json", spec.config()))
}

fn recorded(project: &Project, spec: &CheckedSpec) -> Option<Offer> {
    let record: Record = serde_json::from_str(project.db.file(&path(project, spec)).text(&project.db)).ok()?;
    (record.format == FORMAT && record.build_hash == spec.build_hash()).then_some(record.tools)
}

/// A command starts as a worker would start it: in an empty folder, and with no key in its environment.
fn ask(server: &Server, lifecycle: ClientLifecycleMode, folder: &Path) -> Option<Offer> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    let _context = runtime.enter();
    match server {
        Server::Url(url) => {
            #[expect(deprecated, reason = "its successor needs a large C library")]
            let provider = rustls::crypto::ring::default_provider();
            _ = provider.install_default();
            runtime.block_on(list(StreamableHttpClientTransport::from_uri(url.as_str()), lifecycle))
        }
        Server::Command(words) => {
            let kept = ["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            let mut command = Command::new(words.first()?);
            command.args(&words[1..]).current_dir(folder).env_clear().envs(kept);
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
            let offer = pipes(&mut child).and_then(|pipes| runtime.block_on(list(pipes, lifecycle)));
            _ = child.kill().and_then(|()| child.wait());
            offer
        }
    }
}

#[cfg(unix)]
fn pipes(
    child: &mut std::process::Child,
) -> Option<(tokio::net::unix::pipe::Receiver, tokio::net::unix::pipe::Sender)> {
    use tokio::net::unix::pipe::{Receiver, Sender};
    let said = Receiver::from_owned_fd(child.stdout.take()?.into()).ok()?;
    Some((said, Sender::from_owned_fd(child.stdin.take()?.into()).ok()?))
}

/// A suite runs on Linux or macOS only.
#[cfg(not(unix))]
fn pipes(_: &mut std::process::Child) -> Option<(tokio::io::Empty, tokio::io::Sink)> {
    None
}

async fn list<Fault, Adapter>(
    transport: impl IntoTransport<RoleClient, Fault, Adapter>,
    lifecycle: ClientLifecycleMode,
) -> Option<Offer>
where
    Fault: std::error::Error + Send + Sync + 'static,
{
    let listing = async {
        let client = ().serve_with_lifecycle(transport, lifecycle).await.ok()?;
        let tools = client.list_all_tools().await.ok();
        _ = client.cancel().await;
        tools
    };
    let tools = tokio::time::timeout(PATIENCE, listing).await.ok()??;
    Some(tools.iter().map(|tool| (tool.name.to_string(), Value::Object((*tool.input_schema).clone()))).collect())
}
