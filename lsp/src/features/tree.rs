//! A file's syntax, with offsets that count from the start of the file and not of a piece.

use std::collections::BTreeSet;

use ziac_core::source::{self, Piece};
use ziac_core::{Db, File};
use ziac_syntax::{Entry, Node, Span, Value, parse_yaml};

/// More bad lines than this in one piece are not half-typed text.
const MOST_MENDED: usize = 16;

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
    piece_at(db, file, offset).map(|(piece, shift)| mended(db, piece, shift))
}

/// Leaves out the pieces that cannot be read.
pub fn whole(db: &dyn Db, file: File) -> Node {
    let pieces = source::layout(db, file).pieces.iter();
    joined(pieces.map(|(piece, shift)| (mended(db, *piece, *shift), piece.continues(db))).collect())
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

/// The compiler drops a whole record that does not parse. Here its bad line is closed, or else left out.
fn mended(db: &dyn Db, piece: Piece<'_>, shift: i64) -> Node {
    let (text, parsed) = (piece.text(db), source::syntax(db, piece));
    let line = |at: usize| Span::new(at - line_before(text, at).len(), at + line_after(text, at).len());
    let lines: BTreeSet<Span> =
        parsed.faults.iter().map(|it| line(text.floor_char_boundary(it.span.start as usize))).collect();
    let closed = |line: &str| format!("{line}{}", closers(line).unwrap_or_default());
    let blanked = |line: &str| {
        format!("{:1$}", line.strip_suffix(line.trim_start_matches([' ', '-'])).unwrap_or_default(), line.len())
    };
    let attempt = |mend: &dyn Fn(&str) -> String| {
        let (mut changed, mut added) = (text.to_owned(), Vec::new());
        for line in &lines {
            let (so_far, new) = (changed.len() - text.len(), mend(line.of(text)));
            let line = source::shifted(*line, so_far as i64);
            changed.replace_range(line.range(), &new);
            added.push(Span::new(line.end as usize, line.start as usize + new.len()));
        }
        let original = |at: u32| at - added.iter().map(|it| at.clamp(it.start, it.end) - it.start).sum::<u32>();
        let again = Some(changed).filter(|changed| changed != text).map(|changed| parse_yaml(&changed))?;
        let place = |span: Span| source::shifted(Span { start: original(span.start), end: original(span.end) }, shift);
        (again.faults.len() < parsed.faults.len()).then(|| placed(&again.root, &place))
    };
    let better =
        if (1..=MOST_MENDED).contains(&lines.len()) { attempt(&closed).or_else(|| attempt(&blanked)) } else { None };
    better.unwrap_or_else(|| placed(&parsed.root, &|span| source::shifted(span, shift)))
}

fn placed(node: &Node, place: &impl Fn(Span) -> Span) -> Node {
    let entry = |it: &Entry| Entry { key: it.key.clone(), key_span: place(it.key_span), node: placed(&it.node, place) };
    let value = match &node.value {
        Value::List(elements) => Value::List(elements.iter().map(|element| placed(element, place)).collect()),
        Value::Map(entries) => Value::Map(entries.iter().map(entry).collect()),
        scalar => scalar.clone(),
    };
    Node { span: place(node.span), value }
}

/// What would close the quote and brackets that are open at the end of this text. Nothing inside a comment.
pub fn closers(before: &str) -> Option<String> {
    let (mut open, mut previous) = (Vec::new(), ' ');
    for character in before.chars() {
        let starts_word = matches!(previous, ' ' | '\t' | '[' | '{' | ',');
        match (open.last(), character) {
            (Some(closer), _) if *closer == character && previous != '\\' => drop(open.pop()),
            (Some('"' | '\''), _) => {}
            (_, '#') if previous.is_whitespace() => return None,
            (_, '"' | '\'') if starts_word => open.push(character),
            (_, '[') => open.push(']'),
            (_, '{') => open.push('}'),
            _ => {}
        }
        previous = character;
    }
    Some(open.iter().rev().collect())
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
