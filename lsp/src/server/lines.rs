//! Byte offsets to the protocol's positions and back, in the encoding that was agreed.

use tower_lsp_server::ls_types::{Position, PositionEncodingKind, Range};
use ziac_core::{Db, File};
use ziac_syntax::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The client's first choice. Every client has UTF-16.
    pub fn agree(offered: &[PositionEncodingKind]) -> Self {
        let known = |kind| [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|own| own.kind() == kind);
        offered.iter().cloned().find_map(known).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

pub struct Lines<'text> {
    text: &'text str,
    starts: &'text [u32],
    encoding: Encoding,
}

/// The protocol ends a line at LF, CRLF or a lone CR.
pub fn line_starts(text: &str) -> Vec<u32> {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| bytes.get(*at..at + 2) != Some(b"\r\n"));
    std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
}

#[salsa::tracked(returns(deref))]
fn starts_in(db: &dyn Db, file: File) -> Vec<u32> {
    line_starts(file.text(db))
}

impl<'text> Lines<'text> {
    pub fn new(text: &'text str, starts: &'text [u32], encoding: Encoding) -> Self {
        Self { text, starts, encoding }
    }

    pub fn of(db: &'text dyn Db, file: File, encoding: Encoding) -> Self {
        Self::new(file.text(db), starts_in(db, file), encoding)
    }

    pub fn position(&self, offset: u32) -> Position {
        let end = self.text.floor_char_boundary(offset as usize) as u32;
        let line = self.starts.partition_point(|start| *start <= end) - 1;
        let before = Span { start: self.starts[line], end }.of(self.text);
        Position::new(line as u32, before.chars().map(|it| self.encoding.width(it)).sum())
    }

    pub fn range(&self, span: impl Into<Span>) -> Range {
        let span = span.into();
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A position past the end of its line is that end, and one inside a character is its start.
    pub fn offset(&self, position: Position) -> u32 {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() as u32 };
        let (mut offset, mut column) = (start, 0);
        for character in self.text.get(start as usize..).unwrap_or_default().chars() {
            column += self.encoding.width(character);
            if column > position.character || matches!(character, '\r' | '\n') {
                break;
            }
            offset += character.len_utf8() as u32;
        }
        offset
    }

    pub fn span(&self, range: Range) -> Span {
        let start = self.offset(range.start);
        Span { start, end: self.offset(range.end).max(start) }
    }
}
