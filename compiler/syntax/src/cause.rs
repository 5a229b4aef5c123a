//! Turns the YAML library's error into the slip that a person made.

use granit_parser::{ErrorKind, ScanError};

use crate::cut::key_length;
use crate::{Fault, FaultKind, Span};

pub(crate) fn diagnose(text: &str, error: &ScanError) -> Fault {
    for (mark, kind) in [("<<<<<<< ", FaultKind::MergeConflict), ("```", FaultKind::CodeFence)] {
        if let Some(line) = Line::all(text).find(|line| line.text.starts_with(mark)) {
            return Fault::new(line.content(), kind);
        }
    }
    let at = error.marker().byte_offset().unwrap_or_default().min(text.trim_end().len());
    let mut above: Vec<Line<'_>> = Line::all(text).take_while(|line| line.start <= at).collect();
    let line = above.pop().unwrap_or(Line { start: 0, text: "" });
    let previous = above.iter().rfind(|line| !matches!(line.text.trim().chars().next(), None | Some('#')));
    let character = Span::new(at, text.ceil_char_boundary(at + 1));

    // The library marks the start of the value that it was reading, which can be a line above the slip.
    let next = Line::all(text).find(|line| line.start > at && !line.text.is_empty());
    if let Some(fault) = [Some(&line), previous, next.as_ref()].into_iter().flatten().find_map(Line::odd_space) {
        return fault;
    }
    let (span, kind) = match error.kind() {
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => {
            (line.value().unwrap_or(character), FaultKind::Backslash)
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::InvalidQuotedScalarIndent => {
            let opener = above.iter().chain([&line]).rev().find_map(Line::open_quote);
            (opener.unwrap_or(character), FaultKind::UnclosedQuote)
        }
        _ if let Some(curly) = line.find(['“', '”', '‘']) => (curly, FaultKind::CurlyQuotes),
        ErrorKind::InvalidTrailingSingleQuotedScalar | ErrorKind::InvalidTrailingDoubleQuotedScalar => {
            match above.iter().rev().find_map(Line::open_quote) {
                Some(opener) => (opener, FaultKind::UnclosedQuote),
                None => (character, FaultKind::TextAfterQuote),
            }
        }
        _ if let Some(opener) = unclosed_bracket(text) => (opener, FaultKind::UnclosedBracket),
        _ if line.text.contains(": ") && previous.is_some_and(|above| line.continues(above)) => {
            (line.content(), FaultKind::UnquotedLines)
        }
        _ if let Some(fault) = line.unquoted_value(text) => return fault,
        _ if let Some(bare) = [Some(&line), previous].into_iter().flatten().find(|it| it.lacks_colon()) => {
            (bare.content(), FaultKind::MissingColon)
        }
        ErrorKind::InvalidIndentation
        | ErrorKind::InvalidFlowScalarIndent
        | ErrorKind::ExpectedBlockMappingKey
        | ErrorKind::ExpectedBlockSequenceEntry
        | ErrorKind::BlockSequenceEntryNotAllowed
        | ErrorKind::MappingValueNotAllowed => (line.content(), FaultKind::Indentation),
        _ => (character, FaultKind::Yaml(error.info())),
    };
    Fault::new(span, kind)
}

/// The innermost bracket that starts a value and is never closed.
fn unclosed_bracket(text: &str) -> Option<Span> {
    let mut open = Vec::new();
    for line in Line::all(text) {
        let first = line.value().unwrap_or_else(|| line.content()).of(text).trim_start_matches(['-', ' ']);
        if open.is_empty() && !first.starts_with(['[', '{']) {
            continue;
        }
        for (at, character) in line.outside_quotes().0 {
            match character {
                '[' | '{' => open.push((at, character)),
                ']' if matches!(open.last(), Some((_, '['))) => drop(open.pop()),
                '}' if matches!(open.last(), Some((_, '{'))) => drop(open.pop()),
                _ => {}
            }
        }
    }
    open.last().map(|&(at, _)| Span::new(at, at + 1))
}

struct Line<'text> {
    start: usize,
    text: &'text str,
}

impl<'text> Line<'text> {
    fn all(text: &'text str) -> impl Iterator<Item = Self> {
        text.split_inclusive('\n').scan(0, |start, whole| {
            let start = std::mem::replace(start, *start + whole.len());
            Some(Line { start, text: whole.trim_end() })
        })
    }

    /// The span of a tail of this line.
    fn tail(&self, tail: &str) -> Span {
        Span::new(self.start + self.text.len() - tail.len(), self.start + self.text.len())
    }

    fn content(&self) -> Span {
        self.tail(self.text.trim_start())
    }

    /// What follows `name:`, without a comment.
    fn value(&self) -> Option<Span> {
        let field = self.text.trim_start_matches(['-', ' ']);
        let value = field.get(key_length(field)?..)?.trim_start();
        let length = value.split(" #").next()?.trim_end().len();
        let start = self.tail(value).start;
        Some(Span { start, end: start + length as u32 })
    }

    fn find<const N: usize>(&self, wanted: [char; N]) -> Option<Span> {
        let (index, found) = self.text.match_indices(wanted).next()?;
        Some(Span::new(self.start + index, self.start + index + found.len()))
    }

    fn odd_space(&self) -> Option<Fault> {
        let rest = self.text.trim_start_matches([' ', '-']);
        let after_name = rest.split_once(':').filter(|(name, _)| key_length(&format!("{name}:")).is_some());
        let rest = after_name.map_or(rest, |(_, value)| value.trim_start_matches([' ', '\t']));
        let odd = rest.chars().next().filter(|first| first.is_whitespace())?;
        let start = self.tail(rest).start as usize;
        let kind = if odd == '\t' { FaultKind::Tab } else { FaultKind::OddSpace };
        Some(Fault::new(Span::new(start, start + odd.len_utf8()), kind))
    }

    /// The characters that are in no quotes and no comment, with their offsets, and a quote that is left open.
    fn outside_quotes(&self) -> (Vec<(usize, char)>, Option<Span>) {
        let (mut outside, mut open, mut before) = (Vec::new(), None, ' ');
        for (at, character) in self.text.char_indices().map(|(index, character)| (self.start + index, character)) {
            match open {
                None if character == '#' && before == ' ' => break,
                // An apostrophe inside a word opens nothing.
                None if matches!(character, '"' | '\'') && " [{,".contains(before) => open = Some((at, character)),
                None => outside.push((at, character)),
                Some((_, quote)) if quote == character && before != '\\' => open = None,
                Some(_) => {}
            }
            before = character;
        }
        (outside, open.map(|(at, _)| Span::new(at, at + 1)))
    }

    fn open_quote(&self) -> Option<Span> {
        self.outside_quotes().1
    }

    fn unquoted_value(&self, text: &str) -> Option<Fault> {
        let span = self.value()?;
        let value = span.of(text);
        let kind = match value.chars().next()? {
            '"' | '\'' | '[' | '{' => return None,
            '*' | '@' | '`' | '%' | ',' | '|' | '>' | '!' | '&' => FaultKind::ReservedStart(value.into()),
            _ if value.starts_with("- ") => FaultKind::ReservedStart(value.into()),
            _ if value.contains(": ") || value.ends_with(':') => FaultKind::ColonInText(value.into()),
            _ => return None,
        };
        let next = Line::all(text).find(|line| line.start > self.start && !line.text.is_empty());
        let goes_on = next.is_some_and(|next| next.continues(self));
        let has_hash = Span { start: span.end, ..self.content() }.of(text).trim_start().strip_prefix('#');
        let may_be_text = has_hash.is_some_and(|after| !after.is_empty() && !after.starts_with([' ', '#', '~']));
        Some(Fault::new(span, if goes_on || may_be_text { FaultKind::UnquotedLines } else { kind }))
    }

    /// Whether this reads as more of the text that a field on the line above started.
    fn continues(&self, above: &Self) -> bool {
        let indent = |text: &str| text.len() - text.trim_start_matches(['-', ' ']).len();
        let words = self.text.trim_start();
        let is_field = words.split_once(':').is_some_and(|(name, _)| !name.contains(' '));
        above.value().is_some_and(|value| value.end > value.start)
            && indent(self.text) > indent(above.text)
            && !(is_field || words.starts_with(['#', '-']))
    }

    fn lacks_colon(&self) -> bool {
        let content = self.text.trim_start();
        content.starts_with(|first: char| first.is_alphabetic()) && !content.contains(": ") && !content.ends_with(':')
    }
}
