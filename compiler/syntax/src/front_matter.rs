//! Finds the front matter and the body of a spec file.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    pub front: Span,
    pub closer: Span,
    pub body: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// The span is the first line of text.
    Opening(Span),
    /// The span is the opening line.
    Closing(Span),
}

pub fn split(text: &str) -> Result<Parts, Missing> {
    let first_text = text.len() - text.trim_ascii_start().len();
    let opening = line_at(text, Span::new(0, first_text).of(text).rfind('\n').map_or(0, |newline| newline + 1));
    if opening.of(text) != "---" {
        return Err(Missing::Opening(opening));
    }
    let bytes = text.as_bytes().get(opening.end as usize..).unwrap_or_default();
    let first_line_of = |mark: &str, within: usize| {
        let starts = memchr::memmem::find_iter(bytes.get(..within).unwrap_or_default(), mark);
        starts.map(|at| line_at(text, opening.end as usize + at + 1)).find(|line| line.range().len() == 3)
    };
    let dashes = first_line_of("\n---", bytes.len());
    let dots = first_line_of("\n...", dashes.map_or(bytes.len(), |line| (line.start - opening.end) as usize));
    let closer = dots.or(dashes).ok_or(Missing::Closing(opening))?;
    let after = |line: Span| {
        let end = line.end as usize;
        text.get(end..).and_then(|rest| rest.find('\n')).map_or(text.len(), |newline| end + newline + 1)
    };
    let front = Span::new(after(opening), closer.start as usize);
    Ok(Parts { front, closer, body: Span::new(after(closer), text.len()) })
}

/// The line that starts at `start`, without trailing spaces.
fn line_at(text: &str, start: usize) -> Span {
    let line = text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
    Span::new(start, start + line.trim_ascii_end().len())
}
