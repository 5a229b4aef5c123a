//! The files that fields name. None outside its layer's folder is ever read.

use std::path::Path;
use std::sync::Arc;

use ziac_syntax::{Node, Span, Text, Value, parse_json, parse_yaml};

use super::{Reader, faults, scalars};
use crate::chain::{chain, layer_id};
use crate::fields::Holds;
use crate::suggest::{FEW_NAMES, suggest};
use crate::words::{one_of, quoted};
use crate::{Content, Db, Diagnostic, File, Loc, ReadFault, SPEC_FILE, rules, secrets, source};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    /// The spec of the layer whose folder holds it.
    pub layer: File,
    /// From that folder, with `/` and no `.` or `..`.
    pub path: Text,
    /// After links are followed. For a folder, only its path has a meaning.
    pub file: File,
}

/// A JSON or YAML artifact.
#[derive(Debug, PartialEq, Eq)]
pub struct Structured {
    pub root: Node,
    diagnostics: Vec<Diagnostic>,
}

pub fn is_absolute(path: &str) -> bool {
    let has_drive = matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic());
    path.starts_with(['/', '\\']) || path.starts_with("~/") || has_drive
}

/// Joins two paths by their names alone, taking `\` for `/`. A path that leads above its start begins with `..`.
pub fn normalize(folder: &str, path: &str) -> Text {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/").into()
}

/// In double quotes, the `\r` of `"fixtures\rejected.json"` is a carriage return.
pub(crate) fn escaped_backslash(path: &str, at: Loc) -> Option<Diagnostic> {
    let message = "in double quotes a backslash starts an escape, so this path holds a control character";
    path.contains(char::is_control).then(|| rules::YAML_SYNTAX.at(at, message, "write `/` between the folders"))
}

/// A query of its own, so that editing a file does not reread every spec that names it.
#[salsa::tracked(returns(copy))]
pub fn exists(db: &dyn Db, file: File) -> bool {
    *file.content(db) != Content::Unread(ReadFault::Missing)
}

/// Where `written` leads, whether or not anything is there. It is relative to `folder` inside `layer`'s own,
/// or starts with a parent's package id. An error holds nothing where a broken chain is the cause.
pub fn place(
    db: &dyn Db,
    layer: File,
    folder: &str,
    written: &str,
    at: Loc,
) -> Result<Artifact, Option<Box<Diagnostic>>> {
    let outside = |how: &str| {
        let action = "move the file into the layer's folder, or name a parent's file as `PACKAGE-ID:path`";
        Err(Some(rules::ARTIFACT_OUTSIDE.at(at, format!("{} {how}", quoted(written)), action).into()))
    };
    if let Some(fault) = escaped_backslash(written, at) {
        return Err(Some(fault.into()));
    }
    let (layer, folder, path) = match written.split_once(':') {
        Some((package, path)) if scalars::is_id(package) && !is_absolute(written) => {
            (owner(db, layer, package, at)?, "", path)
        }
        _ => (layer, folder, written),
    };
    if is_absolute(path) {
        return outside("is an absolute path");
    }
    let (root, path) = (layer.folder(db), normalize(folder, path));
    if path == ".." || path.starts_with("../") {
        return outside("leads out of the layer's folder");
    }
    let real = db.resolve(root, Path::new(path.as_str()));
    if !real.starts_with(root) {
        return outside("is a link that leads out of the layer's folder");
    }
    Ok(Artifact { layer, path, file: db.file(&real) })
}

/// The same, for something that must exist.
pub fn find(
    db: &dyn Db,
    layer: File,
    folder: &str,
    written: &str,
    holds: Holds,
    at: Loc,
) -> Result<Artifact, Option<Box<Diagnostic>>> {
    let Artifact { layer, path, file } = place(db, layer, folder, written, at)?;
    let (root, real) = (layer.folder(db), file.path(db));
    let (parent, name) = (real.parent().unwrap_or(root), real.file_name().and_then(|it| it.to_str()).unwrap_or(""));
    let beside = || db.list(parent).split_at(db.list(parent).partition_point(|entry| entry.name.as_str() < name));
    let is_folder = || real == root || beside().1.iter().take_while(|it| it.name == name).any(|it| it.is_folder);
    let (message, action) = match holds {
        Holds::Folder if is_folder() && real != root => return Ok(Artifact { layer, path, file }),
        Holds::Folder => (format!("{} is not a folder inside the layer", quoted(written)), "create it".into()),
        _ if exists(db, file) => return Ok(Artifact { layer, path, file }),
        _ if is_folder() => (format!("{} is a folder", quoted(written)), "name a file in it".into()),
        _ => {
            // Thousands of files that are missing from a large folder would otherwise cost the square.
            let (before, after) = beside();
            let near = before.iter().rev().take(FEW_NAMES).chain(after.iter().take(FEW_NAMES));
            let close = suggest(name, near.map(|entry| entry.name.as_str()));
            let action = close.map_or("create it, or correct the path".into(), |close| {
                format!("write `{}`, if that is what you meant", written.replace(name, close.name()))
            });
            (format!("the layer `{}` has no file {}", layer_id(db, layer), quoted(&path)), action)
        }
    };
    Err(Some(rules::MISSING_ARTIFACT.at(at, message, action).into()))
}

fn owner(db: &dyn Db, layer: File, package: &str, at: Loc) -> Result<File, Option<Box<Diagnostic>>> {
    let chain = chain(db, layer);
    let ids = || chain.layers.iter().map(|layer| layer_id(db, *layer));
    let found = ids().position(|id| id == package).map(|index| chain.layers[index]);
    found.ok_or_else(|| {
        let message = format!("no layer of this chain has the package id `{package}`");
        chain
            .is_whole
            .then(|| rules::MISSING_ARTIFACT.at(at, message, format!("start it with {}", one_of(ids()))).into())
    })
}

impl Reader<'_> {
    /// The layer that this file's paths start from. A configuration's is the spec beside it.
    pub(super) fn layer(&self) -> File {
        let file = self.origin.file;
        if file.name(self.db) == SPEC_FILE { file } else { self.db.file(&file.folder(self.db).join(SPEC_FILE)) }
    }

    pub(super) fn artifact(&mut self, written: &str, span: Span, holds: Holds) -> Option<Arc<Artifact>> {
        let key = (Text::from(written), holds);
        if let Some(known) = self.found.get(&key) {
            return Some(Arc::clone(known));
        }
        let found = find(self.db, self.layer(), "", written, holds, self.loc(span));
        let artifact = Arc::new(found.map_err(|fault| self.diagnostics.extend(fault.map(|it| *it))).ok()?);
        if holds != Holds::Folder {
            self.artifacts.push((artifact.file, holds));
        }
        self.found.insert(key, Arc::clone(&artifact));
        Some(artifact)
    }
}

/// The root is broken where the file is malformed.
pub fn tree(db: &dyn Db, file: File, holds: Holds) -> &Node {
    &structured(db, file, holds).root
}

fn structured(db: &dyn Db, file: File, holds: Holds) -> &Structured {
    let name = file.name(db).to_ascii_lowercase();
    let is_yaml = holds == Holds::Types && (name.ends_with(".yaml") || name.ends_with(".yml"));
    if is_yaml { yaml_file(db, file) } else { json_file(db, file) }
}

#[salsa::tracked]
fn json_file(db: &dyn Db, file: File) -> Structured {
    parse(db, file, parse_json)
}

#[salsa::tracked]
fn yaml_file(db: &dyn Db, file: File) -> Structured {
    parse(db, file, parse_yaml)
}

fn parse(db: &dyn Db, file: File, parser: fn(&str) -> ziac_syntax::Parsed) -> Structured {
    if let Some(fault) = source::unreadable(db, file) {
        return Structured { root: Node { span: Span::default(), value: Value::Broken }, diagnostics: vec![fault] };
    }
    let parsed = parser(file.text(db));
    let origin = Loc::in_file(file, Span::default());
    Structured {
        root: parsed.root,
        diagnostics: parsed.faults.iter().map(|fault| faults::word(origin, fault)).collect(),
    }
}

#[salsa::tracked]
fn text_file(db: &dyn Db, file: File) -> Option<Diagnostic> {
    source::unreadable(db, file)
}

/// The faults inside one artifact.
pub(crate) fn diagnostics(db: &dyn Db, file: File, holds: Holds) -> impl Iterator<Item = &Diagnostic> {
    let own = match holds {
        Holds::Json | Holds::Types => &structured(db, file, holds).diagnostics,
        Holds::Text | Holds::Folder => text_file(db, file).as_slice(),
    };
    own.iter().chain(secrets::in_file(db, file))
}
