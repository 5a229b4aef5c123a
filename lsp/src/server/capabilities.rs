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
    pub takes_snippets: bool,
    pub takes_markdown: bool,
    pub takes_nested_outline: bool,
    /// Edits may carry the version of the text that they were made for.
    pub takes_versions: bool,
    pub creates_files: bool,
    /// It wants `ziac/changed`.
    pub follows_changes: bool,
}

impl Abilities {
    pub fn new(params: &InitializeParams) -> Self {
        let client = &params.capabilities;
        let offered = client.general.as_ref().and_then(|general| general.position_encodings.as_deref());
        let client = serde_json::to_value(client).unwrap_or_default();
        let has = |pointer: &str| client.pointer(pointer).is_some_and(|value| !value.is_null() && *value != false);
        let lists = |pointer: &str, value: &str| {
            client.pointer(pointer).and_then(|list| list.as_array()).is_some_and(|list| list.contains(&value.into()))
        };
        Self {
            takes_snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            takes_markdown: lists("/textDocument/hover/contentFormat", "markdown"),
            takes_nested_outline: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            takes_versions: has("/workspace/workspaceEdit/documentChanges"),
            creates_files: lists("/workspace/workspaceEdit/resourceOperations", "create"),
            follows_changes: params.initialization_options.as_ref().is_some_and(|it| it["notifyChanges"] == true),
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
        let (yes, triggers) = (Some(true), [".", "/", "#", "["].map(String::from));
        let actions = vec![CodeActionKind::QUICKFIX, super::edits::FIX_ALL];
        let legend = SemanticTokensLegend {
            token_types: super::reading::TOKEN_TYPES.map(|(_, name)| name).into(),
            token_modifiers: vec![SemanticTokenModifier::DECLARATION],
        };
        let full = Some(SemanticTokensFullOptions::Bool(true));
        let work_done_progress_options = WorkDoneProgressOptions::default();
        ServerCapabilities {
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(triggers.into()),
                ..Default::default()
            }),
            hover_provider: Some(true.into()),
            definition_provider: yes.map(OneOf::Left),
            implementation_provider: Some(true.into()),
            references_provider: yes.map(OneOf::Left),
            rename_provider: Some(OneOf::Right(RenameOptions { prepare_provider: yes, work_done_progress_options })),
            code_action_provider: Some(
                CodeActionOptions { code_action_kinds: Some(actions), ..Default::default() }.into(),
            ),
            inlay_hint_provider: yes.map(OneOf::Left),
            document_symbol_provider: yes.map(OneOf::Left),
            workspace_symbol_provider: yes.map(OneOf::Left),
            semantic_tokens_provider: Some(
                SemanticTokensOptions { legend, range: yes, full, work_done_progress_options }.into(),
            ),
            folding_range_provider: Some(true.into()),
            document_link_provider: Some(DocumentLinkOptions { resolve_provider: None, work_done_progress_options }),
            document_formatting_provider: yes.map(OneOf::Left),
            position_encoding: Some(self.encoding.kind()),
            text_document_sync: Some(sync.into()),
            diagnostic_provider: self.pulls.then_some(DiagnosticServerCapabilities::Options(pulled)),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            ..Default::default()
        }
    }
}
