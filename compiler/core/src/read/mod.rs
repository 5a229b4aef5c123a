//! Reads one file against the field declarations. Knows nothing of what other layers say.

pub mod artifact;
pub(crate) mod collections;
pub(crate) mod faults;
mod join;
pub mod required;
pub mod scalars;
pub mod schema;

use rustc_hash::FxHashMap;
use ziac_syntax::{Node, Span, Text, Value};

use self::artifact::Artifact;
use self::schema::{Link, TypeTable};
use crate::fields::{Field, Holds, Merge, Shape};
use crate::source::{self, Piece};
use crate::{Data, Db, Diagnostic, File, Item, Loc, Member, SPEC_FILE, rules};

/// One layer or configuration, as its own file gives it.
#[derive(Debug, PartialEq, Eq)]
pub struct Document {
    /// Invalid where the file is unreadable or of another major version.
    pub root: Item,
    pub types: TypeTable,
    /// Every file that it names, those reached through types too.
    pub artifacts: Vec<(File, Holds)>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    pub root: Item,
    links: Vec<Link>,
    artifacts: Vec<(File, Holds)>,
    diagnostics: Vec<Diagnostic>,
}

#[salsa::tracked]
pub fn document(db: &dyn Db, file: File) -> Document {
    let unreadable = |diagnostics| Document {
        root: Item::invalid(Loc::in_file(file, Span::default())),
        types: TypeTable::default(),
        artifacts: Vec::new(),
        diagnostics,
    };
    let pieces = source::pieces(db, file);
    if pieces.is_empty() {
        return unreadable(source::layout(db, file).fault.iter().cloned().collect());
    }
    let parts: Vec<&Part> = pieces.iter().map(|piece| part(db, *piece)).collect();
    let mut diagnostics: Vec<Diagnostic> = parts.iter().flat_map(|part| &part.diagnostics).cloned().collect();
    let Some(root) = join::join(db, pieces, &parts, &mut diagnostics) else { return unreadable(diagnostics) };
    let is_layer = file.name(db) == SPEC_FILE;
    if let Some(major @ 2..) = root.count("af_spec") {
        return unreadable(vec![rules::OTHER_MAJOR.at(
            root.get("af_spec").map_or(root.loc, |item| item.loc),
            format!("this layer is written in version {major} of the language, and this ziac reads version 1"),
            "use a ziac that reads that version, or a release of this layer that has `af_spec: 1`",
        )]);
    }
    // That is refused by itself, so what else its kind would need says nothing.
    let claims_the_root = root.is("kind", "horizontal") && !file.is_built_in(db);
    required::check(
        source::shape_of(db, file),
        &root,
        |field| !is_layer || (field.merge == Merge::Own && !(claims_the_root && field.only.is_some())),
        &mut diagnostics,
    );
    let mut artifacts: Vec<(File, Holds)> = parts.iter().flat_map(|part| &part.artifacts).copied().collect();
    let types = schema::link(db, parts.iter().flat_map(|part| &part.links), &mut artifacts, &mut diagnostics);
    let mut seen = rustc_hash::FxHashSet::default();
    artifacts.retain(|artifact| seen.insert(*artifact));
    Document { root, types, artifacts, diagnostics }
}

#[salsa::tracked]
pub fn part<'db>(db: &'db dyn Db, piece: Piece<'db>) -> Part {
    let parsed = source::syntax(db, piece);
    let mut reader = Reader::new(db, piece);
    reader.diagnostics.extend(parsed.faults.iter().map(|fault| faults::word(reader.origin, fault)));
    let root = reader.root(&parsed.root, |_| true);
    let Reader { links, artifacts, diagnostics, .. } = reader;
    Part { root, links, artifacts, diagnostics }
}

/// A layer's own fields alone. Reading the others can need its parents, and finding those needs these.
#[salsa::tracked]
pub fn header(db: &dyn Db, file: File) -> Item {
    let mut members = Vec::new();
    for piece in source::pieces(db, file).iter().filter(|piece| piece.continues(db) == 0) {
        let own = Reader::new(db, *piece).root(&source::syntax(db, *piece).root, |field| field.merge == Merge::Own);
        members.extend_from_slice(own.members());
    }
    Item { loc: Loc::in_file(file, Span::default()), data: Data::Object(members.into()) }
}

/// Reads text that is not in the file, as if it were. Its own faults are dropped.
pub(crate) fn supposed(db: &dyn Db, file: File, text: &Node) -> Item {
    Reader::at(db, Loc::in_file(file, Span::default())).root(text, |_| true)
}

/// The faults inside the files that a document names.
pub(crate) fn artifact_diagnostics(db: &dyn Db, file: File) -> impl Iterator<Item = &Diagnostic> {
    document(db, file).artifacts.iter().flat_map(move |&(file, holds)| artifact::diagnostics(db, file, holds))
}

struct Reader<'db> {
    db: &'db dyn Db,
    /// The start of the piece.
    origin: Loc,
    links: Vec<Link>,
    artifacts: Vec<(File, Holds)>,
    found: FxHashMap<(Text, Holds), std::sync::Arc<Artifact>>,
    diagnostics: Vec<Diagnostic>,
    /// Of the groups of fields that are being read, the innermost last.
    members: Vec<Member>,
}

impl<'db> Reader<'db> {
    fn new(db: &'db dyn Db, piece: Piece<'db>) -> Self {
        Self::at(db, Loc { file: piece.file(db), piece: piece.name(db), span: Span::default() })
    }

    fn at(db: &'db dyn Db, origin: Loc) -> Self {
        let (links, artifacts, found, diagnostics) = Default::default();
        Self { db, origin, links, artifacts, found, diagnostics, members: Vec::with_capacity(32) }
    }

    fn root(&mut self, node: &Node, wanted: fn(&Field) -> bool) -> Item {
        let data = match node.value {
            Value::Map(_) | Value::Null => {
                self.object(source::shape_of(self.db, self.origin.file).fields(), node, Some(wanted))
            }
            Value::Broken => Data::Invalid,
            _ => self.refuse(rules::INVALID_VALUE.at(
                self.loc(node.span),
                format!("this file must hold fields, and it holds {}", node.describe()),
                "write each field on its own line, as `name: value`",
            )),
        };
        Item { loc: self.loc(node.entries().first().map_or(node.span, |first| first.key_span)), data }
    }

    /// `field` is the declaration that the value stands under, for messages.
    fn item(&mut self, shape: &'static Shape, node: &Node, field: &'static Field) -> Item {
        Item { loc: self.loc(node.span), data: self.data(shape, node, field) }
    }

    fn data(&mut self, shape: &'static Shape, node: &Node, field: &'static Field) -> Data {
        match (shape, &node.value) {
            (_, Value::Broken) => Data::Invalid,
            (Shape::Nullable(_), Value::Null) => Data::Null,
            (Shape::Nullable(inner), _) => self.data(inner, node, field),
            (Shape::NonEmpty(_), Value::List(elements)) if elements.is_empty() => {
                self.invalid(node, field, format!("`{}` is an empty list", field.name), "add at least one entry")
            }
            (Shape::NonEmpty(inner), _) => self.data(inner, node, field),
            (Shape::Either(_, inner), Value::List(_) | Value::Map(_)) | (Shape::Either(inner, _), _) => {
                self.data(inner, node, field)
            }
            (Shape::Json | Shape::Answer, _) => self.json(node),
            (Shape::Type, _) => self.schema(node, field),
            (Shape::Wiring, Value::Map(_)) => self.wiring(node, field),
            (Shape::Object(fields), Value::Map(_)) => self.object(fields, node, None),
            (Shape::Map(key, value), Value::Map(_)) => self.map(key, value, node, field),
            (Shape::Records(fields), Value::List(_)) => self.records(fields, node, field),
            (Shape::Set(element), Value::List(_)) => self.set(element, node, field),
            (Shape::List(element), Value::List(nodes)) => {
                Data::List(nodes.iter().map(|node| self.item(element, node, field)).collect())
            }
            _ => self.scalar(shape, node, field),
        }
    }

    fn json(&mut self, node: &Node) -> Data {
        if let Some(straight) = self.straighten(node) {
            return self.json(&straight);
        }
        let mut found = Vec::new();
        let json = node.to_json(&mut found);
        self.diagnostics.extend(found.iter().map(|fault| faults::word(self.origin, fault)));
        json.map_or(Data::Invalid, |json| Data::Json(json.into()))
    }

    fn loc(&self, span: Span) -> Loc {
        self.origin.at(span)
    }

    fn refuse(&mut self, diagnostic: Diagnostic) -> Data {
        self.diagnostics.push(diagnostic);
        Data::Invalid
    }

    fn fault(&self, span: Span, field: &Field, message: String, action: impl Into<String>) -> Diagnostic {
        field.rule.unwrap_or(&rules::INVALID_VALUE).at(self.loc(span), message, action)
    }

    fn invalid(&mut self, node: &Node, field: &Field, message: String, action: impl Into<String>) -> Data {
        self.refuse(self.fault(node.span, field, message, action))
    }
}
