//! Diagnostics as people and tools get them: with lines and columns, each told once, and with no secret in them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Serialize;
use ziac_syntax::{Node, Span, Value};

use crate::fields::Holds;
use crate::output::digest::sha256;
use crate::{Db, Diagnostic, File, Loc, read, rules, secrets, source};

/// Needs no database, so reports from several can be joined.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    pub diagnostics: Vec<Finding>,
    /// Each file that a finding points into, by its shown name.
    #[serde(skip)]
    pub sources: BTreeMap<String, Source>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Secrets are masked byte for byte.
    pub text: String,
    /// Of the true text, so that a fix is applied only to the text that it was made for.
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub code: &'static str,
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub field: String,
    pub action: String,
    pub span: Place,
    pub related: Vec<Note>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Repair>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// Relative to the working folder.
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub bytes: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    pub message: String,
    pub span: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Repair {
    pub safe: bool,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    pub span: Place,
    pub text: String,
}

impl Report {
    /// File names are shown relative to `folder`.
    pub fn new(db: &dyn Db, diagnostics: &[Diagnostic], folder: &Path) -> Self {
        let mut placer = Placer { db, folder, files: FxHashMap::default() };
        let mut report = Self::default();
        report.diagnostics.extend(diagnostics.iter().map(|diagnostic| placer.finding(diagnostic)));
        for (file, (name, _)) in placer.files {
            let unnamed = report.diagnostics.iter().filter(|it| it.code == "E-SECRET" && it.span.file == name);
            let text = secrets::mask_ranges(file.text(db), unnamed.map(|it| it.span.bytes.clone()));
            report
                .sources
                .insert(name, Source { text: secrets::mask(&text).into_owned(), digest: sha256(file.text(db)) });
        }
        report.settle();
        report
    }

    /// The findings alone, for a caller that holds the sources itself.
    pub fn findings(db: &dyn Db, diagnostics: &[Diagnostic], folder: &Path) -> Vec<Finding> {
        let mut placer = Placer { db, folder, files: FxHashMap::default() };
        let diagnostics = diagnostics.iter().map(|diagnostic| placer.finding(diagnostic)).collect();
        Self::join([Self { diagnostics, ..Self::default() }]).diagnostics
    }

    pub fn join(reports: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for mut report in reports {
            all.diagnostics.append(&mut report.diagnostics);
            all.sources.append(&mut report.sources);
        }
        all.settle();
        all
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|finding| finding.severity == Severity::Error)
    }

    /// As `approve` and `build` judge it: what `check` lets pass in a draft is an error.
    pub fn strict(mut self) -> Self {
        self.diagnostics.iter_mut().filter(|it| it.code.starts_with("E-")).for_each(|it| it.severity = Severity::Error);
        self
    }

    /// Puts the findings in a stable order, and leaves one for each place and rule.
    fn settle(&mut self) {
        fn key(finding: &Finding) -> (&str, usize, usize, &str, &str) {
            // These rules tell of things that have no place of their own, so several may share one.
            let shares = [&rules::RACE, &rules::BAD_BINDING, &rules::UNBOUND_STEP, &rules::INVENTORY_INCOMPLETE];
            let subject = if shares.iter().any(|rule| rule.name == finding.rule) { &finding.message } else { "" };
            (&finding.span.file, finding.span.bytes.start, finding.span.bytes.end, finding.rule, subject)
        }
        self.diagnostics.sort_by(|one, other| key(one).cmp(&key(other)).then_with(|| one.message.cmp(&other.message)));
        self.diagnostics.dedup_by(|later, first| key(later) == key(first));
        // A credential is also an invalid value, and that message could show part of it.
        let is_secret = |finding: &&Finding| finding.rule == rules::SECRET_FOUND.name;
        let found: Vec<Place> = self.diagnostics.iter().filter(is_secret).map(|finding| finding.span.clone()).collect();
        self.diagnostics.retain(|finding| {
            let Place { file, bytes, .. } = &finding.span;
            let next = found.get(found.partition_point(|it| (&it.file, it.bytes.end) <= (file, bytes.start)));
            let holds_secret = next.is_some_and(|it| it.file == *file && it.bytes.start < bytes.end);
            !holds_secret
                || ![rules::INVALID_VALUE.name, rules::UNKNOWN_FIELD.name, rules::SECRET_VALUE.name]
                    .contains(&finding.rule)
        });
    }
}

/// `path` as it is reached from `folder`, with `/` on every system.
pub fn shown_path(path: &Path, folder: &Path) -> String {
    let shared = path.components().zip(folder.components()).take_while(|(own, other)| own == other).count();
    let up = if path.is_absolute() && shared > 0 { folder.components().count() - shared } else { 0 };
    let rest = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    std::iter::repeat_n("..".into(), up).chain(rest).collect::<Vec<_>>().join("/")
}

/// Lines and columns for places that are no diagnostic's.
pub fn places(db: &dyn Db, all: impl Iterator<Item = Option<Loc>>, folder: &Path) -> Vec<Option<Place>> {
    let mut placer = Placer { db, folder, files: FxHashMap::default() };
    all.map(|loc| loc.map(|loc| placer.place(loc))).collect()
}

struct Placer<'db> {
    db: &'db dyn Db,
    folder: &'db Path,
    /// Each file's shown name, and where its lines start.
    files: FxHashMap<File, (String, Vec<usize>)>,
}

impl Placer<'_> {
    fn finding(&mut self, diagnostic: &Diagnostic) -> Finding {
        let masked = |text: &str| secrets::mask(text).into_owned();
        let is_clean = |text: &str| secrets::find(text).is_empty();
        let is_in_block = |loc: Loc| source::locate(self.db, loc).begins_block(loc.file.text(self.db));
        let can_make = |(loc, text): &(Loc, String)| is_clean(text) && !is_in_block(*loc);
        let fix = diagnostic.fix.as_ref().filter(|fix| fix.edits.iter().all(can_make));
        let field = diagnostic.field.clone().unwrap_or_else(|| field_at(self.db, diagnostic.loc));
        Finding {
            code: diagnostic.rule.code,
            rule: diagnostic.rule.name,
            severity: if diagnostic.is_error() { Severity::Error } else { Severity::Warning },
            message: masked(&with_record(&diagnostic.message, &field)),
            field: masked(&field),
            action: masked(&diagnostic.action),
            span: self.place(diagnostic.loc),
            related: diagnostic
                .related
                .iter()
                .map(|(loc, note)| Note { message: masked(note), span: self.place(*loc) })
                .collect(),
            fix: fix.map(|fix| Repair {
                safe: fix.safe && !fix.edits.iter().any(|(loc, _)| self.is_anchored(*loc)),
                edits: fix
                    .edits
                    .iter()
                    .map(|(loc, text)| Edit { span: self.place(*loc), text: text.clone() })
                    .collect(),
            }),
            witness: diagnostic.witness.as_ref().filter(|witness| is_clean(&witness.to_string())).map(Into::into),
        }
    }

    /// An alias may use the value where a change to it means something else.
    fn is_anchored(&self, loc: Loc) -> bool {
        let before = Span { start: 0, end: source::locate(self.db, loc).start }.of(loc.file.text(self.db));
        before
            .trim_end_matches([' ', '"', '\''])
            .rsplit([' ', '\n', '[', ','])
            .next()
            .is_some_and(|word| word.starts_with('&'))
    }

    fn place(&mut self, loc: Loc) -> Place {
        let (text, path) = (loc.file.text(self.db), loc.file.path(self.db));
        let (file, starts) = self.files.entry(loc.file).or_insert_with(|| {
            let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
            (shown_path(path, self.folder), starts.collect())
        });
        let span = source::locate(self.db, loc).range();
        let (start, end) = (text.floor_char_boundary(span.start), text.ceil_char_boundary(span.end.max(span.start)));
        let [(line, column), (end_line, end_column)] = [start, end].map(|offset| {
            let line = starts.partition_point(|start| *start <= offset);
            (line, text.get(starts[line - 1]..offset).map_or(0, |before| before.chars().count()) + 1)
        });
        Place { file: file.clone(), line, column, end_line, end_column, path: path.into(), bytes: start..end }
    }
}

/// Adds the record that a fault lies in, unless the message names it.
fn with_record(message: &str, field: &str) -> String {
    let record = field.split_inclusive(']').next().unwrap_or_default();
    let id = record.split_once('[').and_then(|(_, id)| id.strip_suffix(']')).filter(|id| read::scalars::is_id(id));
    match id.filter(|id| !message.contains(&format!("`{id}`")) && !message.contains(record)) {
        Some(_) => format!("{message} (in `{record}`)"),
        None => message.into(),
    }
}

/// The path of the field at a place, with records named by id. Empty where the place is in no field.
pub fn field_at(db: &dyn Db, loc: Loc) -> String {
    let name = loc.file.name(db);
    let is_spec = loc.file.is_spec(db) || name.ends_with(crate::config::SUFFIX);
    let (root, offset) = match source::piece_of(db, loc) {
        Some((piece, _)) => (&source::syntax(db, piece).root, loc.span.start),
        None if is_spec => {
            let (pieces, at) = (&source::layout(db, loc.file).pieces, i64::from(loc.span.start));
            let Some((piece, shift)) = pieces.iter().find(|(it, shift)| at < shift + it.text(db).len() as i64) else {
                return String::new();
            };
            (&source::syntax(db, *piece).root, (at - shift).max(0) as u32)
        }
        None if [".json", ".yaml", ".yml"].iter().any(|suffix| name.ends_with(suffix)) => {
            (read::artifact::tree(db, loc.file, Holds::Types), loc.span.start)
        }
        None => return String::new(),
    };
    path_to(root, offset)
}

fn path_to(root: &Node, offset: u32) -> String {
    let holds = |span: Span| span.start <= offset && offset < span.end.max(span.start + 1);
    let (mut node, mut path) = (root, String::new());
    loop {
        if let Value::List(elements) = &node.value {
            let index = elements.partition_point(|element| element.span.start <= offset).saturating_sub(1);
            let Some(element) = elements.get(index).filter(|it| holds(it.span) && !it.entries().is_empty()) else {
                return path;
            };
            let id = ["id", "name", "identity"].into_iter().find_map(|key| element.get(key)?.text());
            path += &format!("[{}]", id.map_or_else(|| index.to_string(), |id| id.to_string()));
            node = element;
        }
        let Some(entry) = node.entries().iter().find(|entry| holds(entry.key_span) || holds(entry.node.span)) else {
            return path;
        };
        path += if path.is_empty() { "" } else { "." };
        path += &entry.key;
        node = &entry.node;
    }
}
