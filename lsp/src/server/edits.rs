//! The requests that answer with edits: rename, fixes and formatting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;
use ziac_core::Db;
use ziac_core::report::Finding;

use super::session::Session;
use crate::features::{Edit, fixes, rename, views};

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.ziac");
/// The protocol's code for a request that was understood and cannot be met.
const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);
/// Quick fixes are for this many of a selection's findings: each may read the whole file, and a menu is short.
const MOST_FIXED: usize = 30;

impl Session {
    pub fn prepare_rename(&self, at: &TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        let Some((file, offset)) = self.cursor(at) else { return Ok(None) };
        let span = rename::prepare(self.db(), &self.workspace.layers(), file, offset).map_err(refusal)?;
        Ok(span.map(|span| PrepareRenameResponse::Range(self.lines(file).range(span))))
    }

    pub fn rename(&self, params: &RenameParams) -> Result<Option<WorkspaceEdit>> {
        let Some((file, offset)) = self.cursor(&params.text_document_position) else { return Ok(None) };
        let edits = rename::rename(self.db(), &self.workspace.layers(), file, offset, &params.new_name);
        Ok(self.workspace_edit(edits.map_err(refusal)?, None))
    }

    pub fn formatting(&self, uri: &Uri) -> Option<Vec<TextEdit>> {
        Some(views::formatting(self.db(), self.source(uri)?).into_iter().map(|edit| self.text_edit(edit)).collect())
    }

    /// A schema or a scenario has fixes too, where a layer names it.
    pub fn actions(&mut self, params: &CodeActionParams) -> Option<CodeActionResponse> {
        self.workspace.check_all();
        let (db, path) = (self.db(), self.uris.file(&params.text_document.uri)?);
        let findings = Some(self.workspace.findings(&path)).filter(|findings| !findings.is_empty())?;
        let is_wanted = |kind: &CodeActionKind| {
            let holds =
                |wanted: &CodeActionKind| format!("{}.", kind.as_str()).starts_with(&format!("{}.", wanted.as_str()));
            params.context.only.as_ref().is_none_or(|only| only.iter().any(holds))
        };
        let (lines, mut actions) = (self.lines(db.file(&path)), Vec::new());
        // Some editors send only the cursor, which may be anywhere on the line.
        let is_in_range = |finding: &&Finding| {
            let range = lines.range(finding.span.bytes.clone());
            params.range.start.line <= range.end.line && range.start.line <= params.range.end.line
        };
        let most = if is_wanted(&CodeActionKind::QUICKFIX) { MOST_FIXED } else { 0 };
        for finding in findings.iter().filter(is_in_range).take(most) {
            actions.extend(fixes::fixes(db, finding).into_iter().filter_map(|fix| {
                Some(CodeAction {
                    title: fix.title,
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(self.as_diagnostics(std::slice::from_ref(finding))),
                    edit: Some(self.workspace_edit(fix.edits, fix.new_file)?),
                    is_preferred: fix.is_safe.then_some(true),
                    ..Default::default()
                })
            }));
        }
        let safe = fixes::fix_all(db, &findings);
        if is_wanted(&FIX_ALL) && !safe.is_empty() {
            let (title, edit) = ("Apply every safe fix".into(), self.workspace_edit(safe, None));
            actions.push(CodeAction { title, kind: Some(FIX_ALL), edit, ..Default::default() });
        }
        Some(actions.into_iter().map(Into::into).collect())
    }

    fn text_edit(&self, edit: Edit) -> TextEdit {
        TextEdit::new(self.lines(edit.file).range(edit.span), edit.text)
    }

    /// Nothing where the editor could not make all of it.
    fn workspace_edit(&self, edits: Vec<Edit>, new_file: Option<(PathBuf, String)>) -> Option<WorkspaceEdit> {
        let uri = |path: &Path| self.uris.of(self.db(), self.db().file(path));
        let (mut by_file, mut operations) = (BTreeMap::<&Path, Vec<TextEdit>>::new(), Vec::new());
        for edit in edits {
            by_file.entry(edit.file.path(self.db())).or_default().push(self.text_edit(edit));
        }
        if let Some((path, text)) = &new_file {
            let uri = uri(path).filter(|_| self.abilities.creates_files)?;
            let create = CreateFile { uri, options: None, annotation_id: None };
            operations.push(DocumentChangeOperation::Op(ResourceOp::Create(create)));
            by_file.insert(path, vec![TextEdit::new(Range::default(), text.clone())]);
        } else if !self.abilities.takes_versions {
            let changes = by_file.into_iter().map(|(path, edits)| Some((uri(path)?, edits)));
            return changes.collect::<Option<_>>().map(WorkspaceEdit::new);
        }
        for (path, edits) in by_file {
            let text_document =
                OptionalVersionedTextDocumentIdentifier { uri: uri(path)?, version: self.versions.get(path).copied() };
            let edits = edits.into_iter().map(OneOf::Left).collect();
            operations.push(DocumentChangeOperation::Edit(TextDocumentEdit { text_document, edits }));
        }
        Some(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..Default::default() })
    }
}

fn refusal(message: String) -> Error {
    Error { code: REQUEST_FAILED, message: message.into(), data: None }
}
