//! Asks a server which tools it offers. One that gives no answer, for whatever cause, gives nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::IntoTransport;
use serde_json::Value;

use crate::session::{block_on, over_http};

const PATIENCE: Duration = Duration::from_secs(45);

/// Each tool's input type, by its name.
pub type Tools = BTreeMap<String, Value>;

pub fn tools_at(url: &str) -> Option<Tools> {
    in_each_lifecycle(async |lifecycle| list(over_http(url, None), lifecycle).await)
}

/// The command starts as a worker would start it: in an empty folder, and with no key in its environment.
pub fn tools_of(words: &[String], empty_folder: &Path) -> Option<Tools> {
    let (program, arguments) = words.split_first()?;
    in_each_lifecycle(async |lifecycle| {
        let kept = ["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(program);
        command.args(arguments).current_dir(empty_folder).env_clear().envs(kept);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let tools = async { list(pipes(&mut child)?, lifecycle).await }.await;
        _ = child.kill().and_then(|()| child.wait());
        tools
    })
}

/// Each in a session of its own: a client that falls back by the clock loses a server that is slow to start.
fn in_each_lifecycle(ask: impl AsyncFn(ClientLifecycleMode) -> Option<Tools>) -> Option<Tools> {
    let newer = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    [ClientLifecycleMode::Initialize, newer].into_iter().find_map(|lifecycle| block_on(ask(lifecycle)).ok()?)
}

#[cfg(unix)]
fn pipes(child: &mut Child) -> Option<(tokio::net::unix::pipe::Receiver, tokio::net::unix::pipe::Sender)> {
    use tokio::net::unix::pipe::{Receiver, Sender};
    let said = Receiver::from_owned_fd(child.stdout.take()?.into()).ok()?;
    Some((said, Sender::from_owned_fd(child.stdin.take()?.into()).ok()?))
}

/// A suite runs on Linux or macOS only.
#[cfg(not(unix))]
fn pipes(_: &mut Child) -> Option<(tokio::io::Empty, tokio::io::Sink)> {
    None
}

async fn list<Fault, Adapter>(
    transport: impl IntoTransport<RoleClient, Fault, Adapter>,
    lifecycle: ClientLifecycleMode,
) -> Option<Tools>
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
