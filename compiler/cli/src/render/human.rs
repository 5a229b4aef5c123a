//! Diagnostics for a person, with the source lines that they point at.

use std::fmt::Write;
use std::ops::Range;

use ariadne::{Color, Config, Fmt, IndexType, Label, ReportKind};
use ziac_core::report::{Finding, Place, Report, Severity};

use super::Stream;

/// A longer line, such as a whole JSON file, would bury the message.
const LONGEST_LINE: usize = 400;
const MOST_NOTES: usize = 40;
const LONGEST_WITNESS: usize = 200;

pub(super) fn report(report: &Report, stream: Stream) -> String {
    if report.diagnostics.is_empty() {
        return String::new();
    }
    let has_color = stream.has_color();
    let config = Config::new().with_index_type(IndexType::Byte).with_color(has_color);
    let mut sources =
        ariadne::sources(report.sources.iter().map(|(name, source)| (name.clone(), printable(&source.text))));
    let mut out = Vec::new();
    for finding in &report.diagnostics {
        let (word, color) =
            if finding.severity == Severity::Error { ("error", Color::Red) } else { ("warning", Color::Yellow) };
        let title = format!("{word}[{}]", finding.code).fg(has_color.then_some(color));
        out.extend(format!("{title}: {}", printable(&finding.message)).bytes());
        let at = (finding.span.file.clone(), finding.span.bytes.clone());
        let mut drawn = ariadne::Report::build(ReportKind::Error, at).with_config(config);
        let own = (&finding.span, finding.rule, color);
        let others =
            finding.related.iter().take(MOST_NOTES).map(|note| (&note.span, note.message.as_str(), Color::Blue));
        let mut places: Vec<_> = std::iter::once(own).chain(others).collect();
        // The finding's own file first, and each file from top to bottom.
        places.sort_by_key(|(place, ..)| (place.file != finding.span.file, &place.file, place.bytes.start));
        let mut unshown = Vec::new();
        for (order, (place, message, color)) in (0..).zip(places) {
            match marked(report, place) {
                Some(range) => drawn.add_label(
                    Label::new((place.file.clone(), range)).with_message(message).with_color(color).with_order(order),
                ),
                None => unshown.push(format!("  at {}:{}:{}: {message}\n", place.file, place.line, place.column)),
            }
        }
        let mut picture = Vec::new();
        _ = drawn.finish().write(&mut sources, &mut picture);
        // The library's own first line gives way to the title, which has the code in it.
        out.extend(picture.into_iter().skip_while(|byte| *byte != b'\n'));
        out.extend(unshown.concat().bytes().chain(printable(&advice(finding)).bytes()));
    }
    String::from_utf8_lossy(&out).lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// The part of a place to underline. Nothing where its line cannot be shown.
fn marked(report: &Report, place: &Place) -> Option<Range<usize>> {
    let text = &report.sources.get(&place.file)?.text;
    let (before, rest) = text.split_at_checked(place.bytes.start)?;
    let (start, tail) = (before.rfind('\n').map_or(0, |newline| newline + 1), rest.lines().next().unwrap_or_default());
    // Of a value that spans several lines, only the first is marked.
    let length = if place.end_line == place.line { place.bytes.len() } else { tail.len() };
    (!text.is_empty() && before.len() - start + tail.len() <= LONGEST_LINE).then(|| before.len()..before.len() + length)
}

fn advice(finding: &Finding) -> String {
    let mut text = String::new();
    if let Some(witness) = finding.witness.as_ref().map(ToString::to_string).filter(|it| it.len() <= LONGEST_WITNESS) {
        _ = writeln!(text, "  example: {witness}");
    }
    let fix = if finding.fix.as_ref().is_some_and(|fix| fix.safe) { " (`--fix` does this)" } else { "" };
    _ = writeln!(text, "  help: {}{fix}\n", finding.action);
    text
}

/// A file's own escape codes must not reach the terminal. The length in bytes is kept.
fn printable(text: &str) -> String {
    let is_hidden = |character: char| character.is_control() && !matches!(character, '\n' | '\r' | '\t');
    text.chars().fold(String::with_capacity(text.len()), |mut shown, character| {
        match is_hidden(character) {
            true => shown.extend(std::iter::repeat_n('?', character.len_utf8())),
            false => shown.push(character),
        }
        shown
    })
}

pub fn summary(report: &Report, layers: usize, fixed: usize) -> String {
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let errors = report.diagnostics.iter().filter(|finding| finding.severity == Severity::Error).count();
    let mut text = format!(
        "checked {}: {}",
        counted(layers, "layer"),
        if errors == 0 { "no errors".into() } else { counted(errors, "error") }
    );
    if let warnings @ 1.. = report.diagnostics.len() - errors {
        _ = write!(text, ", {}", counted(warnings, "warning"));
    }
    if fixed > 0 {
        _ = write!(text, "; fixed {}", counted(fixed, "place"));
    }
    if let Some(first) = report.diagnostics.first() {
        _ = write!(text, "\nfor the reason behind a rule, run `ziac explain {}`", first.rule);
    }
    text + "\n"
}
