//! Reads types, and follows their references across files into one table.

use std::collections::BTreeMap;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};
use ziac_syntax::{Entry, Node, Span, Text, Value};

use super::Reader;
use super::artifact::{self, Artifact};
use crate::fields::{Field, Holds, Shape};
use crate::suggest::{FEW_NAMES, MOST_COMPARISONS, suggest};
use crate::types::{self, Definitions, Reference, SchemaFaultKind, Type};
use crate::words::quoted;
use crate::{Data, Db, Diagnostic, File, Loc, rules};

/// A type as it is written in one place.
#[derive(Debug, PartialEq, Eq)]
pub struct Schema {
    /// A type that is given as a path is a `$ref` to it.
    pub source: Node,
    pub ty: Type,
    pub links: Vec<Link>,
}

/// One `$ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub written: Text,
    pub loc: Loc,
    pub reference: Reference,
    pub home: Home,
    /// Decoded, and empty for the whole document.
    pub pointer: Text,
}

/// The document that a pointer leads into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Home {
    File(Artifact),
    /// A schema written in a spec, with its place and the layer that its paths start from.
    Inline(Node, Loc, File),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeTable {
    pub definitions: Definitions,
    /// Each definition, with the first link that led to it.
    pub sources: BTreeMap<Reference, Arc<(Link, Schema)>>,
}

impl Schema {
    /// Its link, where it is a `$ref` and nothing else.
    pub fn only_link(&self) -> Option<&Link> {
        match (self.source.entries(), &self.links[..]) {
            ([only], [link]) if only.key == "$ref" => Some(link),
            _ => None,
        }
    }
}

impl Home {
    /// The whole document, and a place in the piece that its offsets count from.
    fn root<'home>(&'home self, db: &'home dyn Db) -> (&'home Node, Loc) {
        match self {
            Self::Inline(root, origin, _) => (root, *origin),
            Self::File(Artifact { file, .. }) => {
                (artifact::tree(db, *file, Holds::Types), Loc::in_file(*file, Span::default()))
            }
        }
    }
}

impl TypeTable {
    pub fn extend(&mut self, other: &Self) {
        self.definitions.extend(other.definitions.iter().map(|(key, ty)| (key.clone(), ty.clone())));
        self.sources.extend(other.sources.iter().map(|(key, source)| (key.clone(), Arc::clone(source))));
    }
}

impl Reader<'_> {
    pub(super) fn schema(&mut self, node: &Node, field: &'static Field) -> Data {
        let source = match &node.value {
            Value::Text(_) => {
                let path = self.straighten(node).unwrap_or_else(|| node.clone());
                let entry = Entry { key: Text::const_new("$ref"), key_span: node.span, node: path };
                Node { span: node.span, value: Value::Map([entry].into()) }
            }
            Value::Map(_) | Value::Bool(_) => node.clone(),
            _ => return self.scalar(&Shape::Type, node, field),
        };
        let (db, origin) = (self.db, self.origin);
        let home = || Home::Inline(source.clone(), origin.at(source.span), origin.file);
        let schema = compile(db, &source, origin, &home, &mut self.diagnostics);
        self.links.extend_from_slice(&schema.links);
        Data::Type(schema.into())
    }
}

fn compile(db: &dyn Db, source: &Node, origin: Loc, home: &dyn Fn() -> Home, out: &mut Vec<Diagnostic>) -> Schema {
    let (mut links, mut found) = (Vec::new(), Vec::new());
    let mut follow = |written: &str, span: Span| {
        let link = aim(db, home(), written, origin.at(span)).map_err(|fault| out.extend(fault.map(|it| *it))).ok()?;
        links.push(link);
        links.last().map(|link| link.reference.clone())
    };
    let ty = types::compile(source, &mut follow, &mut found);
    out.extend(found.into_iter().map(|fault| {
        let rule = match fault.kind {
            SchemaFaultKind::UnsupportedKeyword => &rules::UNSUPPORTED_KEYWORD,
            SchemaFaultKind::InvalidKeyword => &rules::INVALID_TYPE,
        };
        let diagnostic = rule.at(origin.at(fault.span), fault.message, fault.action);
        fault.fix.into_iter().fold(diagnostic, |diagnostic, (text, safe)| diagnostic.replace(text, safe))
    }));
    Schema { source: source.clone(), ty, links }
}

fn aim(db: &dyn Db, from: Home, written: &str, loc: Loc) -> Result<Link, Option<Box<Diagnostic>>> {
    const TYPE_NAMES: [&str; 7] = ["string", "integer", "number", "boolean", "object", "array", "null"];
    let (path, pointer) = written.split_once('#').unwrap_or((written, ""));
    let refuse = |message: String, action: &str| Err(Some(rules::BROKEN_REFERENCE.at(loc, message, action).into()));
    if path.contains("://") || path.starts_with("urn:") || path.starts_with("//") {
        return refuse(
            format!("the `$ref` {} is remote", quoted(written)),
            "save the schema in this layer, and name that file",
        );
    }
    if TYPE_NAMES.contains(&written) {
        return refuse("a type that is written as text names a file".into(), &format!("write `{{type: {written}}}`"));
    }
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return refuse(format!("{} has no pointer after its `#`", quoted(written)), "write it like `#/$defs/Name`");
    }
    let path = percent_decode_str(path).decode_utf8_lossy();
    let home = match &from {
        _ if path.is_empty() => from,
        Home::File(file) => {
            let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
            Home::File(artifact::find(db, file.layer, folder, &path, Holds::Types, loc)?)
        }
        Home::Inline(_, _, layer) => Home::File(artifact::find(db, *layer, "", &path, Holds::Types, loc)?),
    };
    let pointer = Text::from(percent_decode_str(pointer).decode_utf8_lossy());
    let key = match &home {
        Home::File(file) => format!("{}/{}#{pointer}", file.layer.folder(db).display(), file.path),
        Home::Inline(_, at, layer) => format!("{}:{}:{}#{pointer}", layer.path(db).display(), at.piece, at.span.start),
    };
    Ok(Link { written: written.into(), loc, reference: Reference(key.into()), home, pointer })
}

/// Compiles every definition that `links` lead to. One that is broken is left out, so nothing is judged by it.
pub(super) fn link<'link>(
    db: &dyn Db,
    links: impl Iterator<Item = &'link Link>,
    artifacts: &mut Vec<(File, Holds)>,
    out: &mut Vec<Diagnostic>,
) -> TypeTable {
    let mut table = TypeTable::default();
    let mut pending: Vec<Link> = links.cloned().collect();
    let mut pointers = Pointers::default();
    pending.reverse();
    while let Some(link) = pending.pop() {
        if table.sources.contains_key(&link.reference) {
            continue;
        }
        if let Home::File(Artifact { file, .. }) = &link.home {
            artifacts.push((*file, Holds::Types));
        }
        let (root, origin) = link.home.root(db);
        let Ok(node) = pointers.follow(root, &link).map_err(|fault| out.extend(fault.map(|it| *it))) else { continue };
        let schema = compile(db, node, origin, &|| link.home.clone(), out);
        pending.extend(schema.links.iter().rev().cloned());
        table.definitions.insert(link.reference.clone(), schema.ty.clone());
        table.sources.insert(link.reference.clone(), (link, schema).into());
    }
    refuse_ill_founded(&mut table, out);
    table
}

fn refuse_ill_founded(table: &mut TypeTable, out: &mut Vec<Diagnostic>) {
    if table.definitions.is_empty() {
        return;
    }
    let mut circular = types::ill_founded(&table.definitions);
    circular.sort();
    let members: FxHashSet<&Reference> = circular.iter().collect();
    let mut told = FxHashSet::default();
    let onward = |from: &Reference| table.sources.get(from)?.1.links.iter().find(|it| members.contains(&it.reference));
    for start in &circular {
        let Some(first) = onward(start) else { continue };
        // Walk the circle once, so that it is reported once.
        let walk = std::iter::successors(Some(first), |link| onward(&link.reference));
        if walk.take_while(|link| told.insert(link.reference.clone())).count() > 0 {
            let message = format!("{} is defined only by itself", quoted(&first.written));
            out.push(rules::BROKEN_REFERENCE.at(
                first.loc,
                message,
                "let a type refer to itself only inside a property or a list",
            ));
        }
    }
    circular.iter().for_each(|reference| drop(table.definitions.remove(reference)));
}

/// Follows JSON pointers, with an index of each large map so that many definitions cost linear time.
#[derive(Default)]
pub struct Pointers {
    /// By each map's address.
    indexes: FxHashMap<*const Entry, Index>,
    /// How many names have been offered to a search for a close one.
    compared: usize,
}

/// The map is kept, so that its address is not used again.
type Index = (Arc<[Entry]>, FxHashMap<Text, usize>);

impl Pointers {
    /// What one `$ref` at `loc` leads to: its document, a place in that document's piece, and the node.
    pub fn lead(&mut self, db: &dyn Db, from: Home, written: &str, loc: Loc) -> Option<(Home, Loc, Node)> {
        let link = aim(db, from, written, loc).ok()?;
        let (root, origin) = link.home.root(db);
        let node = self.follow(root, &link).ok()?.clone();
        Some((link.home, origin, node))
    }

    fn follow<'node>(&mut self, root: &'node Node, link: &Link) -> Result<&'node Node, Option<Box<Diagnostic>>> {
        link.pointer.split('/').skip(1).try_fold(root, |node, step| {
            let name = step.replace("~1", "/").replace("~0", "~");
            let child = match &node.value {
                Value::Broken => return Err(None),
                Value::List(elements) => name.parse().ok().and_then(|index: usize| elements.get(index)),
                Value::Map(entries) => self.entry(entries, &name).map(|entry| &entry.node),
                _ => None,
            };
            child.ok_or_else(|| {
                let start = link.written.rfind(step).unwrap_or_default();
                let at = link.loc.span.within(link.written.len(), Span::new(start, start + step.len()));
                let message = format!("{} leads nowhere: there is no {}", quoted(&link.written), quoted(&name));
                let fault =
                    rules::BROKEN_REFERENCE.at(link.loc.at(at), message, "define it there, or correct the pointer");
                let is_exact = at.range().len() == step.len();
                let is_affordable = self.compared < MOST_COMPARISONS || node.entries().len() <= FEW_NAMES;
                self.compared += node.entries().len();
                let close =
                    is_affordable.then(|| suggest(&name, node.entries().iter().map(|it| it.key.as_str()))).flatten();
                Some(fault.suggest(close.filter(|_| is_exact)).into())
            })
        })
    }

    pub fn entry<'node>(&mut self, entries: &'node Arc<[Entry]>, name: &str) -> Option<&'node Entry> {
        let by_name = || entries.iter().enumerate().map(|(index, entry)| (entry.key.clone(), index)).collect();
        let index =
            *self.indexes.entry(entries.as_ptr()).or_insert_with(|| (Arc::clone(entries), by_name())).1.get(name)?;
        entries.get(index)
    }
}
