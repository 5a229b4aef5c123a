//! The MCP server: the protocol, and the list of tools. Their types are those of Zia's own spec.

pub mod brief;
mod child;
mod fence;
mod tools;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use ziac_codegen::direct::Offer;
use ziac_project::Refusal;

use self::tools::Tools;

const TYPES: &str = include_str!("../../../zia/schemas/tools.json");
const INSTRUCTIONS: &str = include_str!("../../../zia/roles/zia.md");
/// These add to the project's files and records. The others change nothing.
const WRITERS: [&str; 4] = ["decide", "build", "eval", "handover"];

/// Each tool's input type, whose description is the tool's.
pub fn offer() -> Offer {
    let mut types: Map<String, Value> = serde_json::from_str(TYPES).unwrap_or_default();
    let mut offer: Offer = types.remove("$defs").and_then(|all| serde_json::from_value(all).ok()).unwrap_or_default();
    // The questions are versioned data, so their type comes from there.
    offer.entry("decide".into()).and_modify(|own| {
        let mut request = ziac_decide::request_schema();
        request["description"] = own["description"].take();
        request["properties"]["path"] = own["properties"]["path"].take();
        *own = request;
    });
    offer
}

/// Returns when the host has gone.
pub fn serve(folder: &Path) -> Result<(), Refusal> {
    LazyLock::force(&child::PROGRAM);
    let root = folder.canonicalize().and_then(|root| std::env::set_current_dir(&root).map(|()| root));
    let root = root.map_err(|cause| {
        Refusal::wrong_call(format!("cannot open `{}`: {cause}", folder.display()), "name a folder that exists")
    })?;
    let failed = |cause: &dyn std::fmt::Display| {
        Refusal::failed(format!("the server has stopped: {cause}"), "have an MCP host start it; see `ziac install`")
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|it| failed(&it))?;
    let outcome = runtime.block_on(async {
        let running = Server(Tools::new(root)).serve(rmcp::transport::stdio()).await.map_err(|it| failed(&it))?;
        running.waiting().await.map(drop).map_err(|it| failed(&it))
    });
    // Drops the calls that are still at work, which ends their processes.
    runtime.shutdown_background();
    outcome
}

struct Server(Tools);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ziac", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |(name, schema): (String, Value)| {
            let mut schema = schema.as_object().cloned().unwrap_or_default();
            let description = schema.shift_remove("description").unwrap_or_default();
            let hints = ToolAnnotations::new().read_only(!WRITERS.contains(&name.as_str())).destructive(false);
            Tool::new(name, description.as_str().unwrap_or_default().to_owned(), Arc::new(schema)).annotate(hints)
        };
        Ok(ListToolsResult::with_all_items(offer().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(outcome) = self.0.call(&request.name, request.arguments.unwrap_or_default(), &context).await else {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name.escape_debug()), None));
        };
        let result = brief::bounded(outcome.unwrap_or_else(|refusal| brief::of_refusal(&refusal)));
        let has_failed = result.get("error").is_some();
        Ok(if has_failed { CallToolResult::structured_error(result) } else { CallToolResult::structured(result) }
            .into())
    }
}
