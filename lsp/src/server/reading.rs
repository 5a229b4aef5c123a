//! The requests that change nothing: positions in, a feature's answer out in the protocol's terms.

use serde_json::{Value, json};
use tower_lsp_server::ls_types::*;
use ziac_core::{Db, File, Loc};

use super::lines::Lines;
use super::session::Session;
use crate::features::outline::Heading;
use crate::features::tokens::Class;
use crate::features::{completion, hints, hover, layer_of, navigation, outline, references, tokens, views};

pub const TOKEN_TYPES: [(Class, SemanticTokenType); 10] = [
    (Class::Field, SemanticTokenType::PROPERTY),
    (Class::Choice, SemanticTokenType::ENUM_MEMBER),
    (Class::Quantity, SemanticTokenType::NUMBER),
    (Class::Callable, SemanticTokenType::FUNCTION),
    (Class::Party, SemanticTokenType::CLASS),
    (Class::Trigger, SemanticTokenType::EVENT),
    (Class::Name, SemanticTokenType::VARIABLE),
    (Class::Property, SemanticTokenType::PARAMETER),
    (Class::Type, SemanticTokenType::TYPE),
    (Class::Path, SemanticTokenType::NAMESPACE),
];

impl Session {
    pub fn completion(&self, at: &TextDocumentPositionParams) -> Option<CompletionResponse> {
        let (file, offset) = self.cursor(at)?;
        let found = completion::complete(self.db(), file, offset);
        let (range, is_incomplete) = (self.lines(file).range(found.span), found.items.len() == completion::MOST);
        let item = |(rank, item): (usize, completion::Completion)| {
            let snippet = item.snippet.filter(|_| self.abilities.takes_snippets);
            let kind = match item.kind {
                completion::Kind::Field => CompletionItemKind::FIELD,
                completion::Kind::Fields => snippet.as_ref().map(|_| CompletionItemKind::SNIPPET)?,
                completion::Kind::Value => CompletionItemKind::ENUM_MEMBER,
                completion::Kind::Name => CompletionItemKind::REFERENCE,
                completion::Kind::Property => CompletionItemKind::PROPERTY,
                completion::Kind::File => CompletionItemKind::FILE,
                completion::Kind::Folder => CompletionItemKind::FOLDER,
            };
            Some(CompletionItem {
                label: item.label,
                kind: Some(kind),
                detail: item.detail,
                documentation: item.doc.map(|doc| Documentation::MarkupContent(self.markup(doc.into()))),
                sort_text: Some(format!("{rank:03}")),
                insert_text_format: snippet.as_ref().map(|_| InsertTextFormat::SNIPPET),
                text_edit: Some(TextEdit::new(range, snippet.unwrap_or(item.text)).into()),
                ..Default::default()
            })
        };
        let items = found.items.into_iter().enumerate().filter_map(item).collect();
        Some(CompletionList { is_incomplete, items }.into())
    }

    pub fn hover(&self, at: &TextDocumentPositionParams) -> Option<Hover> {
        let (file, offset) = self.cursor(at)?;
        let found = hover::hover(self.db(), file, offset, jiff::Timestamp::now())?;
        Some(Hover {
            contents: HoverContents::Markup(self.markup(found.text)),
            range: Some(self.lines(file).range(found.span)),
        })
    }

    fn markup(&self, value: String) -> MarkupContent {
        MarkupContent {
            kind: if self.abilities.takes_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText },
            value: if self.abilities.takes_markdown { value } else { value.replace("**", "") },
        }
    }

    pub fn go_to(
        &self,
        find: fn(&dyn Db, File, u32) -> Vec<Loc>,
        params: &GotoDefinitionParams,
    ) -> Option<GotoDefinitionResponse> {
        let (file, offset) = self.cursor(&params.text_document_position_params)?;
        Some(find(self.db(), file, offset).into_iter().filter_map(|loc| self.location(loc)).collect::<Vec<_>>().into())
    }

    pub fn references(&self, params: &ReferenceParams) -> Option<Vec<Location>> {
        let (file, offset) = self.cursor(&params.text_document_position)?;
        let found = references::references(self.db(), &self.workspace.layers(), file, offset).into_iter();
        let wanted = found.filter(|found| params.context.include_declaration || !found.declares);
        Some(wanted.filter_map(|found| self.location(found.loc)).collect())
    }

    pub fn hints(&self, params: &InlayHintParams) -> Option<Vec<InlayHint>> {
        let file = self.source(&params.text_document.uri)?;
        let lines = self.lines(file);
        let hint = |hint: hints::Hint| {
            let location = hint.origin.and_then(|loc| self.location(loc));
            let linked = |_| {
                vec![InlayHintLabelPart { value: hint.label.clone(), location: location.clone(), ..Default::default() }]
            };
            InlayHint {
                position: lines.position(hint.offset),
                label: hint.origin.map(linked).map_or(hint.label.into(), Into::into),
                kind: None,
                text_edits: None,
                tooltip: None,
                padding_left: Some(true),
                padding_right: None,
                data: None,
            }
        };
        Some(hints::hints(self.db(), file, lines.span(params.range)).into_iter().map(hint).collect())
    }

    pub fn outline(&self, uri: &Uri) -> Option<DocumentSymbolResponse> {
        let file = self.source(uri)?;
        let mut nested = symbols(&self.lines(file), outline::outline(self.db(), file));
        if self.abilities.takes_nested_outline {
            return Some(nested.into());
        }
        let mut flat = Vec::new();
        while let Some(symbol) = nested.pop() {
            nested.extend(symbol.children.into_iter().flatten());
            flat.push(information(symbol.name, symbol.kind, Location::new(uri.clone(), symbol.range), None));
        }
        flat.sort_by_key(|symbol| symbol.location.range.start);
        Some(flat.into())
    }

    pub fn search(&self, query: &str) -> Option<WorkspaceSymbolResponse> {
        let found = outline::search(self.db(), &self.workspace.layers(), query).into_iter();
        let symbols = found
            .filter_map(|it| Some(information(it.name, SymbolKind::STRUCT, self.location(it.loc)?, Some(it.place))));
        Some(WorkspaceSymbolResponse::Flat(symbols.collect()))
    }

    pub fn tokens(&self, uri: &Uri, within: Option<Range>) -> Option<SemanticTokens> {
        let file = self.source(uri)?;
        let (lines, mut previous) = (self.lines(file), Position::default());
        let within = within.map(|range| lines.span(range));
        let is_wanted =
            |token: &tokens::Token| within.is_none_or(|it| it.start < token.span.end && token.span.start < it.end);
        let encode = |token: tokens::Token| {
            let Range { start, end } = lines.range(token.span);
            let before = std::mem::replace(&mut previous, start);
            SemanticToken {
                delta_line: start.line - before.line,
                delta_start: start.character - if start.line == before.line { before.character } else { 0 },
                length: end.character - start.character,
                token_type: TOKEN_TYPES.iter().position(|(class, _)| *class == token.class).unwrap_or_default() as u32,
                token_modifiers_bitset: token.declares.into(),
            }
        };
        let data = tokens::tokens(self.db(), file).into_iter().filter(is_wanted).map(encode).collect();
        Some(SemanticTokens { result_id: None, data })
    }

    pub fn folds(&self, uri: &Uri) -> Option<Vec<FoldingRange>> {
        let file = self.source(uri)?;
        let lines = self.lines(file);
        let fold = |range: Range| FoldingRange {
            start_line: range.start.line,
            end_line: range.end.line,
            ..Default::default()
        };
        let mut folds: Vec<_> =
            outline::folds(self.db(), file).into_iter().map(|span| fold(lines.range(span))).collect();
        folds.dedup_by_key(|fold| fold.start_line);
        Some(folds)
    }

    pub fn links(&self, uri: &Uri) -> Option<Vec<DocumentLink>> {
        let file = self.source(uri)?;
        let link = |(span, target)| {
            let target = Some(self.uris.of(self.db(), target)?);
            Some(DocumentLink { range: self.lines(file).range(span), target, tooltip: None, data: None })
        };
        Some(navigation::links(self.db(), file).into_iter().filter_map(link).collect())
    }

    pub fn graph(&self, uri: &Uri) -> Option<Value> {
        let (svg, places) = views::graph(self.db(), layer_of(self.db(), self.source(uri)?))?;
        let nodes = places.into_iter().filter_map(|(id, loc)| Some((id.to_owned(), json!(self.location(loc)?))));
        Some(json!({ "svg": svg, "nodes": nodes.collect::<serde_json::Map<_, _>>() }))
    }

    pub fn resolved(&self, uri: &Uri) -> Option<Value> {
        Some(Value::from_iter([("text", views::resolved(self.db(), layer_of(self.db(), self.source(uri)?))?)]))
    }
}

#[expect(deprecated, reason = "the type has no constructor that leaves the field out")]
fn symbols(lines: &Lines<'_>, headings: Vec<Heading>) -> Vec<DocumentSymbol> {
    let symbol = |heading: Heading| DocumentSymbol {
        name: heading.name,
        detail: heading.detail,
        kind: if heading.is_record { SymbolKind::STRUCT } else { SymbolKind::FIELD },
        tags: None,
        deprecated: None,
        range: lines.range(heading.span),
        selection_range: lines.range(heading.name_span),
        children: Some(symbols(lines, heading.children)).filter(|children| !children.is_empty()),
    };
    headings.into_iter().map(symbol).collect()
}

#[expect(deprecated, reason = "the type has no constructor that leaves the field out")]
fn information(
    name: String,
    kind: SymbolKind,
    location: Location,
    container_name: Option<String>,
) -> SymbolInformation {
    SymbolInformation { name, kind, tags: None, deprecated: None, location, container_name }
}
