//! What the editor and the server agree on at the start.

use tower_lsp_server::ls_types::*;

use super::lines::Encoding;

/// What the editor can do.
#[derive(Default)]
pub struct Abilities {
    pub encoding: Encoding,
    /// It pulls diagnostics, and can be asked to pull again. One that cannot be asked would keep stale ones.
    pub pulls: bool,
    pub refreshes_hints: bool,
}

impl Abilities {
    pub fn new(client: &ClientCapabilities) -> Self {
        let offered = client.general.as_ref().and_then(|general| general.position_encodings.as_deref());
        let client = serde_json::to_value(client).unwrap_or_default();
        let has = |pointer: &str| client.pointer(pointer).is_some_and(|value| !value.is_null() && *value != false);
        Self {
            encoding: Encoding::agree(offered.unwrap_or_default()),
            pulls: has("/textDocument/diagnostic") && has("/workspace/diagnostics/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
        }
    }

    pub fn offer(&self) -> ServerCapabilities {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..Default::default()
        };
        let pulled =
            DiagnosticOptions { identifier: Some("ziac".into()), inter_file_dependencies: true, ..Default::default() };
        let folders =
            WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
        ServerCapabilities {
            position_encoding: Some(self.encoding.kind()),
            text_document_sync: Some(sync.into()),
            diagnostic_provider: self.pulls.then_some(DiagnosticServerCapabilities::Options(pulled)),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            ..Default::default()
        }
    }
}
