//! Finds where the cursor is in half-typed YAML: puts a marker there, mends the line, and parses that.

use ziac_core::source;
use ziac_syntax::{Node, Span, parse_yaml};

use crate::features::{Context, tree};

pub const MARKER: &str = "ziac_cursor";

pub struct Probe<'db> {
    pub root: Node,
    /// The text that `root` was parsed from.
    pub text: String,
    /// Of the marker in that text.
    pub offset: u32,
    /// The key or value up to the cursor.
    pub typed: &'db str,
    /// The line before and after that key or value.
    pub before: &'db str,
    pub after: &'db str,
    /// All of it, which the marker replaces.
    pub word: &'db str,
    /// The space that a value needs where the cursor touches its key's colon.
    pub gap: &'static str,
}

impl<'db> Probe<'db> {
    /// Nothing in a comment, or where no mending helps.
    pub fn at(context: &Context<'db>, offset: u32) -> Option<Self> {
        let (text, cursor) = surroundings(context, offset)?;
        let (head, tail) = (tree::line_before(text, cursor), tree::line_after(text, cursor));
        let (before, typed) = head.split_at_checked(word_start(head))?;
        let is_key = |start: &str| start.trim_matches([' ', '-']).is_empty() || start.trim_end().ends_with(['{', ',']);
        let (before, typed, gap) =
            if typed.ends_with(':') && is_key(before) { (head, "", " ") } else { (before, typed, "") };
        let (rest, after) = tail.split_at_checked(word_end(tail))?;
        let (above, below) = (text.get(..cursor - head.len())?, text.get(cursor + tail.len()..)?);
        let word = text.get(cursor - typed.len()..cursor + rest.len())?;
        let closers = tree::closers(before)?;
        let starts_line = before.trim_matches([' ', '-']).is_empty() && !after.starts_with(':');
        let endings = match after.trim() {
            _ if starts_line => [format!(":{after}"), after.into(), format!(",{after}")],
            "" => [closers, after.into(), ",".into()],
            _ => [after.into(), closers, format!(",{after}")],
        };
        let parents = parents(above, before);
        let mut attempts = [(above, below), (&parents, "\n")]
            .into_iter()
            .flat_map(|around| endings.iter().map(move |it| (around, it)));
        attempts.find_map(|((above, below), ending)| {
            let text = [above, before, gap, MARKER, ending, below].concat();
            let (root, offset) = (parse_yaml(&text).root, (above.len() + before.len() + gap.len() + 1) as u32);
            let level = *context.top(&root).down_to(offset).last()?;
            let found = if level.is_key_at(offset) { level.name()? } else { level.node.text()? };
            (found == MARKER).then(|| Self { root: root.clone(), text, offset, typed, before, after, word, gap })
        })
    }
}

/// The text to parse, and the cursor in it. Front matter that is not closed yet runs to the end of the file.
fn surroundings<'db>(context: &Context<'db>, offset: u32) -> Option<(&'db str, usize)> {
    let (db, file) = (context.db, context.file);
    if let Some((piece, shift)) = tree::piece_at(db, file, offset) {
        return Some((piece.text(db), usize::try_from(i64::from(offset) - shift).ok()?));
    }
    source::layout(db, file).fault.as_ref()?;
    let (opener, _) = file.text(db).split_once('\n').filter(|(first, _)| first.trim() == "---")?;
    let front = Span::new(opener.len() + 1, file.text(db).len());
    Some((front.of(file.text(db)), offset.checked_sub(front.start)? as usize))
}

/// A bracket that follows a name is part of a selector, and opens no list.
fn word_start(head: &str) -> usize {
    let after_last = |text: &str, marks: &[char]| text.rfind(marks).map_or(0, |at| at + 1);
    let start = after_last(head, &[' ', '\t', ',', '{']);
    head.len() - head.get(start..).unwrap_or_default().trim_start_matches(['[', '"', '\'']).len()
}

fn word_end(tail: &str) -> usize {
    let end = tail.find([' ', '\t', ',', '}', '"', '\'']).unwrap_or(tail.len());
    let word = tail.get(..end).unwrap_or_default();
    let closes_list = word.match_indices(']').nth(word.matches('[').count());
    closes_list.map_or(word.trim_end_matches(':').len(), |(at, _)| at)
}

/// Only the lines that enclose the cursor's, for when the others are broken too.
fn parents(above: &str, line: &str) -> String {
    // A dash may stand in the same column as the key that holds its list.
    let depth = |line: &str| {
        let content = line.trim_start_matches(' ');
        2 * (line.len() - content.len()) + usize::from(content.starts_with('-'))
    };
    let (mut limit, mut kept) = (depth(line), Vec::new());
    for line in above.lines().rev().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        if depth(line) < limit {
            limit = depth(line);
            kept.extend(["\n", line]);
        }
    }
    kept.into_iter().rev().collect()
}
