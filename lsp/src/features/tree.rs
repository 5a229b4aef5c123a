//! A file's syntax, with offsets that count from the start of the file and not of a piece.

use ziac_core::source::{self, Piece};
use ziac_core::{Db, File};
use ziac_syntax::{Entry, Node, Span, Value};

/// The piece that holds an offset, with what to add to its offsets. Nothing in the body.
pub fn piece_at(db: &dyn Db, file: File, offset: u32) -> Option<(Piece<'_>, i64)> {
    let layout = source::layout(db, file);
    let end = |(piece, shift): &(Piece<'_>, i64)| shift + piece.text(db).len() as i64;
    let index = layout.pieces.partition_point(|piece| end(piece) <= i64::from(offset));
    let at_the_end = || layout.pieces.last().filter(|last| end(last) == i64::from(offset) && layout.body.end == 0);
    layout.pieces.get(index).or_else(at_the_end).filter(|(_, shift)| *shift <= i64::from(offset)).copied()
}

/// Only the piece that holds an offset, inside the keys that enclose it.
pub fn around(db: &dyn Db, file: File, offset: u32) -> Option<Node> {
    piece_at(db, file, offset).map(|(piece, shift)| shifted(&source::syntax(db, piece).root, shift))
}

/// Leaves out the pieces that cannot be read.
pub fn whole(db: &dyn Db, file: File) -> Node {
    let pieces = source::layout(db, file).pieces.iter();
    joined(
        pieces.map(|(piece, shift)| (shifted(&source::syntax(db, *piece).root, *shift), piece.continues(db))).collect(),
    )
}

/// Each run comes with how many levels of its first field continue the run before it.
fn joined(runs: Vec<(Node, usize)>) -> Node {
    let mut spans = runs.iter().filter(|(node, _)| node.value != Value::Broken).map(|(node, _)| node.span);
    let first = spans.next().unwrap_or_default();
    let span = Span { end: spans.next_back().unwrap_or(first).end, ..first };
    match &runs[..] {
        [(only, _)] => return only.clone(),
        [(Node { value: Value::List(_), .. }, _), ..] => {
            return Node {
                span,
                value: Value::List(runs.iter().flat_map(|(list, _)| list.elements()).cloned().collect()),
            };
        }
        _ => {}
    }
    let mut groups: Vec<(&Entry, Vec<(Node, usize)>)> = Vec::new();
    for (node, continues) in &runs {
        for (index, entry) in node.entries().iter().enumerate() {
            match groups.last_mut().filter(|(last, _)| index == 0 && *continues > 0 && last.key == entry.key) {
                Some((_, group)) => group.push((entry.node.clone(), continues - 1)),
                None => groups.push((entry, vec![(entry.node.clone(), 0)])),
            }
        }
    }
    let entries = groups.into_iter().map(|(entry, group)| Entry { node: joined(group), ..entry.clone() });
    Node { span, value: Value::Map(entries.collect()) }
}

fn shifted(node: &Node, shift: i64) -> Node {
    let moved = |span| source::shifted(span, shift);
    let entry =
        |it: &Entry| Entry { key: it.key.clone(), key_span: moved(it.key_span), node: shifted(&it.node, shift) };
    let value = match &node.value {
        Value::List(elements) => Value::List(elements.iter().map(|element| shifted(element, shift)).collect()),
        Value::Map(entries) => Value::Map(entries.iter().map(entry).collect()),
        scalar => scalar.clone(),
    };
    Node { span: moved(node.span), value }
}

/// A cursor just after a word is still on it.
pub fn touches(span: Span, offset: u32) -> bool {
    (span.start..=span.end).contains(&offset)
}

/// The part of its line that comes before an offset.
pub fn line_before(text: &str, offset: usize) -> &str {
    text.get(..offset).unwrap_or_default().rsplit('\n').next().unwrap_or_default()
}

/// The rest of the line, without its end.
pub fn line_after(text: &str, offset: usize) -> &str {
    text.get(offset..).unwrap_or_default().split(['\r', '\n']).next().unwrap_or_default()
}

/// Whether a list or group is written in brackets.
pub fn is_bracketed(text: &str, node: &Node) -> bool {
    node.span.of(text).starts_with(if matches!(node.value, Value::List(_)) { '[' } else { '{' })
}
