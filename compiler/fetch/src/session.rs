//! One MCP connection, on which every wait is bounded.

use std::fmt::Display;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Fetched, MOST_MEBIBYTES};

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Session {
    client: RunningService<RoleClient, ()>,
    tools: Vec<String>,
}

impl Session {
    pub async fn open(url: &str, token: Option<&str>) -> Fetched<Self> {
        let lifecycle =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let opening = async {
            let opened = ().serve_with_lifecycle(over_http(url, token), lifecycle).await;
            opened.map_err(|cause| match cause.is_authorization_required() {
                true => "the server wants a valid token",
                false => "no MCP server can be reached there",
            })
        };
        let client = patiently(opening).await?;
        let tools = patiently(client.list_all_tools()).await?.into_iter().map(|tool| tool.name.into()).collect();
        Ok(Self { client, tools })
    }

    pub fn offers(&self, tools: &[&str]) -> bool {
        tools.iter().all(|wanted| self.tools.iter().any(|tool| tool == wanted))
    }

    /// Null arguments are left out.
    pub async fn call<T: DeserializeOwned>(&self, tool: &'static str, arguments: Value) -> Fetched<T> {
        let mut arguments = arguments.as_object().cloned().unwrap_or_default();
        arguments.retain(|_, value| !value.is_null());
        let result =
            patiently(self.client.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments))).await?;
        let text: String = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
        if result.is_error == Some(true) {
            return Err(format!("`{tool}` failed: {text}"));
        }
        let answer = result.structured_content.map_or_else(|| serde_json::from_str(&text), serde_json::from_value);
        answer.map_err(|cause| format!("the answer of `{tool}` cannot be read: {cause}"))
    }

    pub async fn close(self) {
        _ = patiently(self.client.cancel()).await;
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> Fetched<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    Ok(runtime.map_err(|cause| cause.to_string())?.block_on(work))
}

pub fn over_http(url: &str, token: Option<&str>) -> impl Transport<RoleClient> + use<> {
    #[expect(deprecated, reason = "its successor adds post-quantum algorithms at the cost of a large C library")]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only where a provider is installed already.
    _ = provider.install_default();
    let mut config = StreamableHttpClientTransportConfig::with_uri(url);
    config.auth_header = token.map(Into::into);
    // The client's own 16 MiB would not hold the largest page, which most servers send twice in one answer.
    (config.max_json_response_size, config.max_sse_event_size) = (MOST_MEBIBYTES << 20, MOST_MEBIBYTES << 20);
    StreamableHttpClientTransport::from_config(config)
}

async fn patiently<T, E: Display>(work: impl Future<Output = Result<T, E>>) -> Fetched<T> {
    match tokio::time::timeout(PATIENCE, work).await {
        Ok(outcome) => outcome.map_err(|cause| cause.to_string()),
        Err(_) => Err(format!("the server gave no answer in {} seconds", PATIENCE.as_secs())),
    }
}
