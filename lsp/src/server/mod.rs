//! The protocol: each message becomes one job for the thread that holds the [`Session`].

mod capabilities;
mod diagnostics;
mod edits;
mod lines;
mod reading;
mod session;
mod uris;
mod watch;
mod worker;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{LanguageServer, LspService, Server};

use self::capabilities::Abilities;
use self::session::Session;
use self::worker::Queue;
use crate::features::navigation;

/// As much as the main thread has, on which `ziac check` runs.
const STACK: usize = 8 << 20;
/// Messages past this many wait unread, and so cannot be cancelled or taken together.
const OPEN_REQUESTS: usize = 256;

/// Gives a rule's example, as a diff from a spec that breaks it to one that does not.
type Example = fn(&str) -> Option<String>;

/// Serves one editor on standard input and output. Says whether it asked for the shutdown.
pub fn serve(example: Example) -> std::io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let ((queue, jobs), was_shut_down) = (worker::queue(), Arc::<AtomicBool>::default());
    let backend = |client| Backend {
        queue: queue.clone(),
        client,
        folders: OnceLock::new(),
        was_shut_down: was_shut_down.clone(),
    };
    let (service, socket) = LspService::build(backend)
        .custom_method("ziac/graph", Backend::graph)
        .custom_method("ziac/resolved", Backend::resolved)
        .finish();
    let mut session = Session::new(service.inner().client.clone(), runtime.handle().clone(), queue.clone(), example);
    let worker = std::thread::Builder::new().stack_size(STACK).spawn(move || jobs.run(&mut session))?;
    let server = Server::new(tokio::io::stdin(), tokio::io::stdout(), socket).concurrency_level(OPEN_REQUESTS);
    runtime.block_on(server.serve(service));
    queue.stop();
    // A read of standard input may still be waiting.
    runtime.shutdown_background();
    _ = worker.join();
    Ok(was_shut_down.load(Relaxed))
}

struct Backend {
    queue: Queue<Session>,
    client: tower_lsp_server::Client,
    /// Searched once the editor may be told what is found.
    folders: OnceLock<Vec<Uri>>,
    was_shut_down: Arc<AtomicBool>,
}

impl Backend {
    async fn ask<Answer: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Session) -> Answer + Send + 'static,
    ) -> Result<Answer> {
        let current = move |session: &mut Session| {
            session.take_in_changes();
            job(session)
        };
        self.queue.ask(current).await
    }

    async fn graph(&self, document: TextDocumentIdentifier) -> Result<Option<Value>> {
        self.ask(move |session| session.graph(&document.uri)).await
    }

    async fn resolved(&self, document: TextDocumentIdentifier) -> Result<Option<Value>> {
        self.ask(move |session| session.resolved(&document.uri)).await
    }
}

// No handler awaits anything before it has queued its job, or edits would be reordered.
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let abilities = Abilities::new(&params);
        #[expect(deprecated, reason = "editors with one folder may send only this")]
        let only = params.root_uri.into_iter().collect();
        self.folders.get_or_init(|| params.workspace_folders.filter(|all| !all.is_empty()).map_or(only, uris_of));
        let capabilities = abilities.offer();
        self.queue.tell(|session| session.abilities = abilities);
        let server_info = Some(ServerInfo { name: "ziac".into(), version: Some(env!("CARGO_PKG_VERSION").into()) });
        Ok(InitializeResult { capabilities, server_info, ..Default::default() })
    }

    async fn initialized(&self, _: InitializedParams) {
        let folders = self.folders.get().cloned().unwrap_or_default();
        self.queue.tell(move |session| session.change_folders(&folders, &[]));
    }

    async fn shutdown(&self) -> Result<()> {
        self.was_shut_down.store(true, Relaxed);
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.queue.tell(|session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.queue.tell(|session| session.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.queue.tell(move |session| session.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.queue.tell(|session| session.note_changes(params.changes.into_iter().map(|change| change.uri)));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let (added, removed) = (uris_of(params.event.added), uris_of(params.event.removed));
        self.queue.tell(move |session| session.change_folders(&added, &removed));
    }

    async fn diagnostic(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReportResult> {
        self.ask(move |session| session.pull(&params.text_document.uri)).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.ask(move |session| session.completion(&params.text_document_position)).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.ask(move |session| session.hover(&params.text_document_position_params)).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.ask(move |session| session.go_to(navigation::definition, &params)).await
    }

    async fn goto_implementation(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.ask(move |session| session.go_to(navigation::implementation, &params)).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.ask(move |session| session.references(&params)).await
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.ask(move |session| session.prepare_rename(&params)).await?
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.ask(move |session| session.rename(&params)).await?
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.ask(move |session| session.actions(&params)).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.ask(move |session| session.formatting(&params.text_document.uri)).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.ask(move |session| session.hints(&params)).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.ask(move |session| session.outline(&params.text_document.uri)).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<WorkspaceSymbolResponse>> {
        self.ask(move |session| session.search(&params.query)).await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.ask(move |session| session.tokens(&params.text_document.uri, None).map(Into::into)).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.ask(move |session| session.tokens(&params.text_document.uri, Some(params.range)).map(Into::into)).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.ask(move |session| session.folds(&params.text_document.uri)).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.ask(move |session| session.links(&params.text_document.uri)).await
    }
}

fn uris_of(folders: Vec<WorkspaceFolder>) -> Vec<Uri> {
    folders.into_iter().map(|folder| folder.uri).collect()
}
