//! Tells the editor what `ziac check` finds.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use tower_lsp_server::ls_types::*;
use ziac_core::report::{Finding, Place, Severity};
use ziac_core::{Db, Loc, is_source, rules};

use super::session::Session;

/// Something changed that the editor did not type, so its views of a spec may be out of date.
enum Changed {}

impl notification::Notification for Changed {
    type Params = serde_json::Value;
    const METHOD: &'static str = "ziac/changed";
}

impl Session {
    /// Editors pull only for the sources that they have open, so every other file's diagnostics are pushed.
    pub fn is_pulled(&self, path: &Path) -> bool {
        self.would_be_pulled(path) && self.versions.contains_key(path)
    }

    fn would_be_pulled(&self, path: &Path) -> bool {
        self.abilities.pulls && is_source(path)
    }

    /// A file that is opened would otherwise show its pushed diagnostics beside the pulled ones.
    pub fn withdraw_pushed(&mut self, path: &Path) {
        if self.would_be_pulled(path) && self.told.remove(path).is_some() {
            self.push(path, Vec::new());
        }
    }

    pub fn pull(&mut self, uri: &Uri) -> DocumentDiagnosticReportResult {
        self.workspace.check_all();
        let items = self.uris.file(uri).map(|path| self.diagnostics(&path)).unwrap_or_default();
        let full_document_diagnostic_report = FullDocumentDiagnosticReport { result_id: None, items };
        let report = RelatedFullDocumentDiagnosticReport { related_documents: None, full_document_diagnostic_report };
        DocumentDiagnosticReport::Full(report).into()
    }

    /// An edited source always gets an answer, which carries its version. Other files get one when theirs changed.
    pub fn tell_diagnostics(&mut self) {
        let (edited, mut must_pull_again) = (std::mem::take(&mut self.edited), false);
        for path in self.workspace.take_touched() {
            let diagnostics = self.diagnostics(&path);
            let now = fingerprint(&diagnostics);
            let before =
                if let Some(now) = now { self.told.insert(path.clone(), now) } else { self.told.remove(&path) };
            let has_changed = before != now;
            let is_edited = edited.contains(&path) && is_source(&path);
            if self.is_pulled(&path) {
                // An editor that reloads a file closes and opens it, and may keep what it pulled before.
                must_pull_again |= self.has_outside_change || (has_changed && edited != [path.clone()]);
            } else if has_changed || is_edited {
                self.push(&path, diagnostics);
            }
        }
        if self.has_outside_change && self.abilities.follows_changes {
            self.runtime.block_on(self.client.send_notification::<Changed>(serde_json::json!({})));
        }
        let must_hint_again =
            std::mem::take(&mut self.has_outside_change) || (!edited.is_empty() && self.versions.len() > 1);
        if must_pull_again {
            let client = self.client.clone();
            self.runtime.spawn(async move { client.workspace_diagnostic_refresh().await });
        }
        if must_hint_again && self.abilities.refreshes_hints {
            let client = self.client.clone();
            self.runtime.spawn(async move { client.inlay_hint_refresh().await });
        }
    }

    fn push(&self, path: &Path, diagnostics: Vec<Diagnostic>) {
        if let Some(uri) = self.uris.of(self.db(), self.db().file(path)) {
            self.runtime.block_on(self.client.publish_diagnostics(uri, diagnostics, self.versions.get(path).copied()));
        }
    }

    fn diagnostics(&self, path: &Path) -> Vec<Diagnostic> {
        self.as_diagnostics(&self.workspace.findings(path))
    }

    pub fn as_diagnostics(&self, findings: &[Finding]) -> Vec<Diagnostic> {
        let mut pages = BTreeMap::new();
        let diagnostic = |finding: &Finding| {
            let page = pages.entry(finding.rule).or_insert_with(|| self.explanation(finding.rule));
            self.diagnostic(finding, page.clone())
        };
        findings.iter().map(diagnostic).collect()
    }

    fn diagnostic(&self, finding: &Finding, page: Option<Uri>) -> Diagnostic {
        let loc = |place: &Place| Loc::in_file(self.db().file(&place.path), place.bytes.clone().into());
        let related = finding.related.iter().filter_map(|note| {
            Some(DiagnosticRelatedInformation {
                location: self.location(loc(&note.span))?,
                message: note.message.clone(),
            })
        });
        Diagnostic {
            range: self.lines(loc(&finding.span).file).range(finding.span.bytes.clone()),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
            }),
            code: Some(NumberOrString::String(finding.code.into())),
            code_description: page.map(|href| CodeDescription { href }),
            source: Some("ziac".into()),
            message: format!("{}\nhelp: {}", finding.message, finding.action),
            related_information: Some(related.collect()).filter(|notes: &Vec<_>| !notes.is_empty()),
            tags: None,
            data: Some(serde_json::json!({ "rule": finding.rule, "field": finding.field, "witness": finding.witness })),
        }
    }

    fn explanation(&self, name: &str) -> Option<Uri> {
        let rule = rules::all().find(|rule| rule.name == name)?;
        let page = || {
            let example = (self.example)(name)
                .map(|diff| format!("\nThe `-` lines break it, and the `+` lines mend it.\n\n```diff\n{diff}```\n"));
            format!("# {name} ({})\n\n{}\n{}", rule.code, rule.reason, example.unwrap_or_default())
        };
        self.uris.copy(Path::new(&format!("rules/{name}.md")), page)
    }
}

/// The rule in `data` settles the code and its page. Nothing where there are no diagnostics.
fn fingerprint(diagnostics: &[Diagnostic]) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    for it in diagnostics {
        (it.range, it.severity == Some(DiagnosticSeverity::ERROR), &it.message, &it.data).hash(&mut hasher);
        it.related_information.iter().flatten().for_each(|note| (&note.location, &note.message).hash(&mut hasher));
    }
    (!diagnostics.is_empty()).then(|| hasher.finish())
}
