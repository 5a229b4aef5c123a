//! The structure of a file: its outline, what folds, and the records of a whole workspace.

use ziac_core::chain::layer_id;
use ziac_core::fields::{COMPANY, LAYER, Names, Shape};
use ziac_core::gates::citations::concepts;
use ziac_core::{Db, File, Item, Loc, read, secrets, source};
use ziac_syntax::Span;

use super::mention::Kind;
use super::site::{Form, Level};
use super::tree;

#[derive(Debug)]
pub struct Heading {
    pub name: String,
    /// A record's kind, or an employee's role.
    pub detail: Option<String>,
    pub is_record: bool,
    pub span: Span,
    pub name_span: Span,
    pub children: Vec<Heading>,
}

#[derive(Debug)]
pub struct Record {
    pub name: String,
    /// Such as "tool of ref-core".
    pub place: String,
    pub loc: Loc,
}

/// Fields down to records and the entries of maps.
pub fn outline(db: &dyn Db, file: File) -> Vec<Heading> {
    headings(Level::top(source::shape_of(db, file), &tree::whole(db, file)))
}

fn headings(holder: Level<'_>) -> Vec<Heading> {
    let heading = |level: Level<'_>| {
        let (name, node) = (level.name().filter(|name| !name.trim().is_empty())?, level.node);
        let name_span = match (level.entry, level.form) {
            (None, Form::Fields([id, ..])) => node.get(id.name)?.span,
            (entry, _) => entry?.key_span,
        };
        let is_record = matches!(holder.form, Form::Records(_) | Form::Map(..));
        let kind = ["kind", "effect", "oracle", "scope", "role"].into_iter().find_map(|field| node.get(field)?.text());
        let span = extent(level);
        Some(Heading {
            name: secrets::mask(name).into(),
            detail: kind.filter(|_| is_record).map(|kind| secrets::mask(kind).into()),
            is_record,
            span: Span { start: span.start.min(name_span.start), end: span.end.max(name_span.end) },
            name_span,
            children: if level.form.is_group() && !is_record { headings(level) } else { Vec::new() },
        })
    };
    holder.children().filter_map(heading).collect()
}

/// A value with its key. An alias has the place of its anchor, which comes before the key.
fn extent(level: Level<'_>) -> Span {
    let span = level.node.span;
    level.entry.map_or(span, |entry| Span { start: entry.key_span.start, end: span.end.max(entry.key_span.end) })
}

/// The front matter, each value of several lines, and each section of the body. Sorted by their starts.
pub fn folds(db: &dyn Db, file: File) -> Vec<Span> {
    let (text, body, root) = (file.text(db), source::layout(db, file).body, tree::whole(db, file));
    let mut spans = vec![Span { start: 0, end: body.start }];
    Level::top(source::shape_of(db, file), &root).walk(&mut |site| spans.push(extent(site.level())));
    let starts = concepts(db, file).iter().map(|(_, span)| span.start).filter(|at| *at >= body.start && body.end > 0);
    let depth = |start: u32| tree::line_after(text, start as usize).bytes().take_while(|byte| *byte == b'#').count();
    let mut open: Vec<u32> = Vec::new();
    for next in starts.chain([body.end]) {
        while let Some(start) = open.pop_if(|start| next == body.end || depth(*start) >= depth(next)) {
            spans.push(Span { start, end: next });
        }
        open.push(next);
    }
    let trimmed = |span: Span| Span { end: span.start + span.of(text).trim_end().len() as u32, ..span };
    let mut spans: Vec<Span> = spans.into_iter().map(trimmed).filter(|span| span.of(text).contains('\n')).collect();
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    spans.dedup();
    spans
}

/// The records whose ids have the query's letters in order, up to a number that a list can show.
pub fn search(db: &dyn Db, layers: &[File], query: &str) -> Vec<Record> {
    const MOST: usize = 500;
    let top = LAYER.fields().iter().chain(COMPANY.fields()).filter(|it| matches!(it.shape.core(), Shape::Records(_)));
    let mut lists: Vec<&[&str]> = top.map(|it| std::slice::from_ref(&it.name)).chain([Names::Node.path()]).collect();
    lists.sort_unstable();
    lists.dedup();
    let mut found = Vec::new();
    for &layer in layers {
        for part in source::pieces(db, layer).iter().map(|piece| &read::part(db, *piece).root) {
            for path in &lists {
                let records = part.at(path).map_or(&[][..], Item::elements).iter();
                let matching = records.filter(|record| !record.is_invalid() && is_like(record.id(), query));
                found.extend(matching.map(|record| (record, layer, *path)));
            }
        }
    }
    found.sort_by_key(|(record, ..)| (record.id() != query, !record.id().contains(query)));
    let record = |(record, layer, path): (&Item, File, &[&'static str])| {
        let place = format!("{} of {}", Kind::of_list(path)?.noun(), layer_id(db, layer));
        Some(Record { name: record.id().into(), place, loc: record.id_loc() })
    };
    found.into_iter().take(MOST).filter_map(record).collect()
}

/// Whether the name has the typed letters in order, in any case.
pub(super) fn is_like(name: &str, typed: &str) -> bool {
    let mut letters = name.chars();
    typed.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}
