//! Byte offsets to the protocol's positions and back, in the encoding that was agreed.

use tower_lsp_server::ls_types::{Position, PositionEncodingKind, Range};
use ziac_core::{Db, File};
use ziac_syntax::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

    /// Each character counts at its first byte, so the bytes may begin or end inside one.
    fn width(self, bytes: &[u8]) -> u32 {
        let count = |is_counted: fn(u8) -> bool| bytes.iter().map(|byte| u32::from(is_counted(*byte))).sum::<u32>();
        let characters = || count(|byte| byte & 0xC0 != 0x80);
        match self {
            _ if self == Self::Utf8 || bytes.is_ascii() => bytes.len() as u32,
            Self::Utf16 => characters() + count(|byte| byte >= 0xF0),
            _ => characters(),
        }
    }
}

/// A position costs no more than two of these, however long its line is.
const BLOCK: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub struct Index {
    encoding: Encoding,
    line_starts: Vec<u32>,
    /// The width of the text before each block.
    widths: Vec<u32>,
}

impl Index {
    /// The protocol ends a line at LF, CRLF or a lone CR.
    pub fn new(text: &str, encoding: Encoding) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| bytes.get(*at..at + 2) != Some(b"\r\n"));
        let line_starts = std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect();
        let sums = bytes.chunks(BLOCK).scan(0, |sum, block| {
            *sum += encoding.width(block);
            Some(*sum)
        });
        Self { encoding, line_starts, widths: std::iter::once(0).chain(sums).collect() }
    }
}

#[salsa::tracked]
fn index_of(db: &dyn Db, file: File, encoding: Encoding) -> Index {
    Index::new(file.text(db), encoding)
}

pub struct Lines<'text> {
    pub text: &'text str,
    pub index: &'text Index,
}

impl<'text> Lines<'text> {
    pub fn of(db: &'text dyn Db, file: File, encoding: Encoding) -> Self {
        Self { text: file.text(db), index: index_of(db, file, encoding) }
    }

    pub fn position(&self, offset: u32) -> Position {
        let Index { encoding, line_starts, widths } = self.index;
        let width_to = |end: usize| widths[end / BLOCK] + encoding.width(&self.text.as_bytes()[end - end % BLOCK..end]);
        let end = self.text.floor_char_boundary(offset as usize);
        let line = line_starts.partition_point(|start| *start as usize <= end) - 1;
        Position::new(line as u32, width_to(end) - width_to(line_starts[line] as usize))
    }

    pub fn range(&self, span: impl Into<Span>) -> Range {
        let span = span.into();
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A position past the end of its line is that end, and one inside a character is its start.
    pub fn offset(&self, position: Position) -> u32 {
        let Some(&start) = self.index.line_starts.get(position.line as usize) else { return self.text.len() as u32 };
        let (mut offset, mut column) = (start, 0);
        for character in self.text.get(start as usize..).unwrap_or_default().chars() {
            column += self.index.encoding.width(character.encode_utf8(&mut [0; 4]).as_bytes());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_counts_its_encodings_units_on_a_line_of_many_blocks() {
        let line = "a\u{e9}\u{4e16}\u{1f600}b".repeat(BLOCK);
        let text = format!("\u{e9}\r\n{line}");
        for encoding in [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32] {
            let lines = Lines { text: &text, index: &Index::new(&text, encoding) };
            for (at, _) in line.char_indices().chain([(line.len(), ' ')]) {
                let (before, offset) = (line.split_at(at).0, at as u32 + 4);
                let column = match encoding {
                    Encoding::Utf8 => before.len(),
                    Encoding::Utf16 => before.encode_utf16().count(),
                    Encoding::Utf32 => before.chars().count(),
                };
                assert_eq!(lines.position(offset), Position::new(1, column as u32));
                assert_eq!(lines.offset(lines.position(offset)), offset);
            }
        }
    }
}
