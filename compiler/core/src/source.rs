//! A spec or configuration file, cut into pieces that are parsed on their own. Knows where each piece lies,
//! so that no later query has to.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use ziac_syntax::front_matter::{self, Missing};
use ziac_syntax::{Parsed, Span, cut, parse_yaml};

use crate::fields::{BUILD, COMPANY, COMPANY_BUILD, HANDOVER, HANDOVER_FILE, LAYER, MIGRATION, MIGRATIONS, Shape};
use crate::{COMPANY_FILE, Content, Db, Diagnostic, File, Loc, ReadFault, SPEC_FILE, rules};

#[salsa::tracked(debug)]
pub struct Piece<'db> {
    #[returns(copy)]
    pub file: File,
    #[returns(copy)]
    pub name: u32,
    #[tracked]
    #[returns(deref)]
    pub text: String,
    /// How many of its first keys continue the piece before it.
    #[tracked]
    #[returns(copy)]
    pub continues: usize,
}

#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Layout<'db> {
    /// Each with what to add to its offsets to get the file's.
    pub pieces: Vec<(Piece<'db>, i64)>,
    /// Each piece's position, by its name. A large file has thousands, and every diagnostic looks for one.
    positions: FxHashMap<u32, usize>,
    pub body: Span,
    /// Where there is one, the file has no pieces.
    pub fault: Option<Diagnostic>,
}

pub fn shape_of(db: &dyn Db, file: File) -> &'static Shape {
    match file.name(db) {
        SPEC_FILE => &LAYER,
        COMPANY_FILE => &COMPANY,
        HANDOVER_FILE => &HANDOVER,
        name if !name.ends_with(crate::config::SUFFIX) && file.folder(db).ends_with(MIGRATIONS) => &MIGRATION,
        _ if crate::config::project_of(db, file).is_company(db) => &COMPANY_BUILD,
        _ => &BUILD,
    }
}

#[salsa::tracked]
pub fn layout(db: &dyn Db, file: File) -> Layout<'_> {
    let text = file.text(db);
    let (front, body) = match unreadable(db, file).map_or_else(|| split(db, file), |fault| Err(fault.into())) {
        Ok(parts) => parts,
        Err(fault) => return Layout { fault: Some(*fault), ..Layout::default() },
    };
    let shape = shape_of(db, file);
    let is_records = |path: &[&str]| shape.field(path).is_some_and(|it| matches!(it.shape.core(), Shape::Records(_)));
    let mut taken = FxHashSet::from_iter([Loc::WHOLE]);
    let pieces = cut::cut(front.of(text), is_records).into_iter().map(|piece| {
        let mut name = (piece.name >> 32) as u32;
        while !taken.insert(name) {
            name = name.wrapping_add(1);
        }
        let shift = i64::from(front.start + piece.span.start) - piece.prefix.len() as i64;
        let own_text = [&piece.prefix, piece.span.of(front.of(text))].concat();
        (Piece::new(db, file, name, own_text, piece.prefix.lines().count()), shift)
    });
    let pieces: Vec<_> = pieces.collect();
    let positions = pieces.iter().map(|(piece, _)| piece.name(db)).zip(0..).collect();
    Layout { pieces, positions, body, fault: None }
}

/// The pieces without their places, so that an edit to the body or to one piece leaves the answer equal.
#[salsa::tracked(returns(deref))]
pub fn pieces(db: &dyn Db, file: File) -> Vec<Piece<'_>> {
    layout(db, file).pieces.iter().map(|(piece, _)| *piece).collect()
}

#[salsa::tracked]
pub fn syntax<'db>(db: &'db dyn Db, piece: Piece<'db>) -> Parsed {
    // Each database reads the built-in layer, and a check of many projects makes many databases.
    static BUILT_IN: OnceLock<Parsed> = OnceLock::new();
    let (file, parse) = (piece.file(db), || parse_yaml(piece.text(db)));
    let is_all_of_it = file.is_built_in(db) && file.is_spec(db) && pieces(db, file).len() == 1;
    if is_all_of_it { BUILT_IN.get_or_init(parse).clone() } else { parse() }
}

/// The offsets of a place in its file.
pub fn locate(db: &dyn Db, loc: Loc) -> Span {
    shifted(loc.span, piece_of(db, loc).map_or(0, |(_, shift)| shift))
}

pub fn shifted(span: Span, shift: i64) -> Span {
    let moved = |offset: u32| (i64::from(offset) + shift).max(0) as u32;
    Span { start: moved(span.start), end: moved(span.end) }
}

pub fn piece_of(db: &dyn Db, loc: Loc) -> Option<(Piece<'_>, i64)> {
    if loc.piece == Loc::WHOLE {
        return None;
    }
    let layout = layout(db, loc.file);
    layout.pieces.get(*layout.positions.get(&loc.piece)?).copied()
}

/// Why a file has no text to read, if it has none.
pub fn unreadable(db: &dyn Db, file: File) -> Option<Diagnostic> {
    let (name, start) = (file.name(db), Loc::in_file(file, Span::default()));
    Some(match file.content(db) {
        Content::Text(..) => return None,
        Content::NotText(readable) => rules::NOT_TEXT.at(
            start.at(Span::new(readable.len(), readable.len())),
            format!("`{name}` must be UTF-8, and the character at this place is not"),
            "save the file as UTF-8",
        ),
        Content::Unread(ReadFault::TooLarge) => rules::PAST_LIMIT.at(
            start,
            format!("`{name}` is larger than the limit of 16 MiB"),
            "split it, or make it smaller",
        ),
        Content::Unread(ReadFault::Missing) => {
            rules::UNREADABLE_FILE.at(start, format!("`{name}` does not exist"), "restore the file")
        }
        Content::Unread(ReadFault::Other(why)) => rules::UNREADABLE_FILE.at(
            start,
            format!("`{name}` cannot be read: {why}"),
            "make it a plain file that you may read",
        ),
    })
}

fn split(db: &dyn Db, file: File) -> Result<(Span, Span), Box<Diagnostic>> {
    let text = file.text(db);
    if !file.is_spec(db) {
        return Ok((Span::new(0, text.len()), Span::default()));
    }
    let at = |span| Loc::in_file(file, span);
    let parts = front_matter::split(text).map_err(|missing| match missing {
        Missing::Opening(line) if line.of(text).starts_with("---\r") => rules::NO_FRONT_MATTER.at(
            at(Span { end: line.start + 3, ..line }),
            "the lines of this file end in a carriage return alone, so it reads as one line",
            "save it with LF or CRLF line ends",
        ),
        Missing::Opening(line) if line.of(text).starts_with("```") => crate::read::faults::code_fence(at(line)),
        Missing::Opening(line) => rules::NO_FRONT_MATTER.at(
            at(line),
            "this spec has no front matter: its first line is not `---`",
            "start the file with a line of `---`, then its fields, then another `---`; `ziac new` writes an example",
        ),
        Missing::Closing(line) => rules::NO_FRONT_MATTER.at(
            at(line),
            "the front matter that opens here is never closed",
            "add a line of `---`, with no indent, after the last field",
        ),
    })?;
    match stray_field(shape_of(db, file), text, parts.body) {
        None => Ok((parts.front, parts.body)),
        Some(field) => Err(Box::new(
            rules::STRAY_DELIMITER
                .at(
                    at(field),
                    format!(
                        "`{}` comes after a second `---`, so it would be read as plain text and never enforced",
                        field.of(text)
                    ),
                    "remove the `---` above it",
                )
                .related(at(parts.closer), "this `---` ends the front matter")
                .field(field.of(text)),
        )),
    }
}

/// A field that opens the body. Where a later `---` was meant to close the fields, comments may come first.
fn stray_field(shape: &Shape, text: &str, body: Span) -> Option<Span> {
    let mut lines = body.of(text).lines().filter(|line| !line.trim().is_empty()).peekable();
    let after_comment = lines.peek()?.trim_start().starts_with('#');
    let line = lines.find(|line| !line.trim_start().starts_with('#'))?;
    let (name, _) = line.split_once(':')?;
    let is_field =
        shape.field(&[name.trim_matches(['"', '\''])]).is_some() || (name.starts_with("x-") && !name.contains(' '));
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    (is_field && (!after_comment || lines.any(|line| line.trim_end() == "---")))
        .then(|| Span::new(start, start + name.len()))
}
