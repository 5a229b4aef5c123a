//! Cuts YAML at its fields and records, so that pieces parse side by side and an edit reparses one piece.
//! In valid YAML nothing spans such a line: scalars and brackets must be indented deeper than their owner.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::Span;

/// Below this size, one piece is quicker than several.
const SMALL: usize = 8 << 10;
/// A piece holds about this many records: each piece costs a parser and a query.
const RECORDS_PER_PIECE: u64 = 16;

/// A run of fields or records that parses alone once `prefix` is put before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub span: Span,
    /// The lines of the keys that enclose the first record, such as `"graph:\n  nodes:\n"`.
    pub prefix: String,
    /// Comes from the first line, so that it outlives edits elsewhere.
    pub name: u64,
}

/// `is_records` says which lists may be cut, by their keys from the top.
pub fn cut(text: &str, is_records: impl Fn(&[&str]) -> bool) -> Vec<Piece> {
    let mut pieces = vec![Piece { span: Span::new(0, text.len()), prefix: String::new(), name: 0 }];
    if text.len() < SMALL {
        return pieces;
    }
    let units = units(text);
    if merges_across(text, &units) {
        return pieces;
    }
    // An alias must find its anchor in its own piece.
    let tied = marks(text, b'&').next().and_then(|anchor| Some(anchor + 1..=marks(text, b'*').last()?));
    let mut after_record = false;
    for unit in units {
        let follows_record = std::mem::replace(&mut after_record, unit.is_record);
        let Some(last) = pieces.last_mut() else { break };
        let name = FxBuildHasher.hash_one(unit.first_line);
        let length = unit.span.start as usize - last.span.start as usize;
        let cuts = match unit.is_record {
            true => follows_record && ((name >> 32) % RECORDS_PER_PIECE == 0 || length > SMALL),
            false => unit.parents[0].is_none() && length > 0,
        };
        if !cuts {
            continue;
        }
        if tied.as_ref().is_some_and(|tied| tied.contains(&(unit.span.start as usize))) {
            // A piece that begins inside a field ends with that field, so the whole field joins this one.
            while !unit.is_record && pieces.pop_if(|last| !last.prefix.is_empty()).is_some() {}
            pieces.last_mut().into_iter().for_each(|last| last.span.end = text.len() as u32);
        } else if !unit.is_record || is_records(&unit.keys()) {
            last.span.end = unit.span.start;
            pieces.push(Piece { span: Span::new(unit.span.start as usize, text.len()), prefix: unit.prefix(), name });
        }
    }
    pieces
}

/// Whether a `<<` stands among the fields that are cut apart. What it adds must give way to any of them.
fn merges_across(text: &str, units: &[Unit<'_>]) -> bool {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    memchr::memmem::find_iter(text.as_bytes(), "<<").any(|at| {
        let before = Span::new(0, at).of(text).trim_end_matches(' ');
        let explicit = before.strip_suffix('?');
        let (key_start, before) = explicit.map_or((at, before), |it| (it.len(), it.trim_end_matches(' ')));
        let has_colon = Span::new(at + 2, text.len()).of(text).trim_start_matches([' ', '\t']).starts_with(':');
        let is_key = (before.is_empty() || before.ends_with('\n')) && (has_colon || explicit.is_some());
        let above = &units[..units.partition_point(|unit| unit.span.start as usize <= at)];
        is_key && above.last().is_none_or(|unit| key_start - before.len() <= indent(unit.first_line))
    })
}

pub(crate) fn has_anchor(text: &str) -> bool {
    marks(text, b'&').next().is_some()
}

/// Where an anchor's `&` or an alias's `*` may stand.
fn marks(text: &str, mark: u8) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(mark, bytes).filter(move |at| {
        let opens = at.checked_sub(1).and_then(|before| bytes.get(before)).is_none_or(|it| b" \t\r\n[{,:".contains(it));
        opens && bytes.get(at + 1).is_some_and(|after| !after.is_ascii_whitespace())
    })
}

/// A field of the first or second level, or one element of a list that such a field holds.
pub(crate) struct Unit<'text> {
    pub span: Span,
    pub first_line: &'text str,
    pub is_record: bool,
    /// How much of the first line is the indented key and its colon, or the indented dash.
    pub head: usize,
    /// The heads of the enclosing fields.
    parents: [Option<&'text str>; 2],
}

impl Unit<'_> {
    pub fn prefix(&self) -> String {
        self.parents.iter().flatten().flat_map(|head| [*head, "\n"]).collect()
    }

    fn keys(&self) -> Vec<&str> {
        self.parents.iter().flatten().map(|head| head.trim_matches([' ', ':'])).collect()
    }
}

/// What a field whose value starts on a later line turned out to hold.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    NotSeenYet,
    Records(usize),
    Fields(usize),
    Other,
}

pub(crate) fn units(text: &str) -> Vec<Unit<'_>> {
    let mut units: Vec<Unit<'_>> = Vec::new();
    let mut parents = [None; 2];
    let mut holds = [Holds::Other; 2];
    let mut next_start = 0;
    for line_end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        let start = std::mem::replace(&mut next_start, line_end + 1);
        let line = text.get(start..line_end).unwrap_or_default();
        let indent = line.bytes().take_while(|byte| *byte == b' ').count();
        let content = line.get(indent..).unwrap_or_default();
        if matches!(content.as_bytes().first(), None | Some(b'#' | b'\r')) {
            continue;
        }
        let is_shallow = |level: &Holds| matches!(*level, Holds::Records(own) | Holds::Fields(own) if own == indent);
        if indent > 0 && !holds.iter().any(|level| *level == Holds::NotSeenYet || is_shallow(level)) {
            continue;
        }
        let is_dash = content.starts_with('-') && content.as_bytes().get(1).is_none_or(u8::is_ascii_whitespace);
        for level in &mut holds {
            if *level == Holds::NotSeenYet {
                *level = match (is_dash, key_length(content)) {
                    (true, _) => Holds::Records(indent),
                    (false, Some(_)) if indent > 0 => Holds::Fields(indent),
                    _ => Holds::Other,
                };
            }
        }
        let (level, head) = if is_dash {
            let Some(owner) = holds.iter().position(|it| *it == Holds::Records(indent)) else { continue };
            (owner + 1, indent + 1)
        } else if indent == 0 || holds[0] == Holds::Fields(indent) {
            let Some(length) = key_length(content) else { continue };
            let (level, head) = (usize::from(indent > 0), indent + length);
            let rest = line.get(head..).unwrap_or_default().trim_ascii_start();
            holds[1] = Holds::Other;
            holds[level] = if rest.is_empty() || rest.starts_with('#') { Holds::NotSeenYet } else { Holds::Other };
            parents[level] = line.get(..head);
            (level, head)
        } else {
            continue;
        };
        if let Some(last) = units.last_mut() {
            last.span.end = start as u32;
        }
        let parents = [parents[0].filter(|_| level > 0), parents[1].filter(|_| level > 1)];
        units.push(Unit { span: Span::new(start, text.len()), first_line: line, is_record: is_dash, head, parents });
    }
    units
}

/// The length of a leading `name:`, where the name is plain and a space or the line's end follows.
pub(crate) fn key_length(content: &str) -> Option<usize> {
    let bytes = content.as_bytes();
    let name = bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-$".contains(byte)).count();
    let ends = bytes.get(name) == Some(&b':') && bytes.get(name + 1).is_none_or(u8::is_ascii_whitespace);
    (name > 0 && ends).then_some(name + 1)
}
