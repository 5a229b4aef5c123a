//! Checks a layer's citations against the knowledge pages of its chain.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ziac_syntax::{Span, Text};

use crate::chain::chain;
use crate::compose::composed;
use crate::read::artifact::exists;
use crate::read::document;
use crate::suggest::{MOST_COMPARISONS, suggest};
use crate::words::one_of;
use crate::{Db, Diagnostic, File, Loc, rules, snapshot, source};

/// The page and the concept of `page-slug#concept-id`.
pub fn split(citation: &str) -> Option<(&str, &str)> {
    citation.split_once('#').filter(|(page, concept)| is_slug(page) && is_slug(concept))
}

pub fn is_slug(part: &str) -> bool {
    !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '-' || it == '_')
}

/// `checked` is the layer or one of its children, whose snapshot serves the whole chain.
#[salsa::tracked(returns(deref))]
pub(crate) fn check(db: &dyn Db, layer: File, checked: File) -> Vec<Diagnostic> {
    let decisions = document(db, layer).root.list("decisions").iter().filter_map(|decision| decision.get("cite"));
    let in_fields = decisions.filter_map(|cite| Some((Text::from(cite.text()?), cite.name_loc())));
    let is_whole = chain(db, layer).is_whole;
    let mut compared = 0;
    in_fields
        .chain(in_body(db, layer))
        .filter(|_| is_whole)
        .filter_map(|(text, at)| judge(db, layer, checked, &text, at, &mut compared))
        .collect()
}

/// Each Markdown link outside code whose whole target is a citation.
pub fn in_body(db: &dyn Db, layer: File) -> Vec<(Text, Loc)> {
    let span = source::layout(db, layer).body;
    let body = span.of(layer.text(db));
    if !body.contains(']') {
        return Vec::new();
    }
    let citation = |(event, range): (Event<'_>, std::ops::Range<usize>)| {
        let Event::Start(Tag::Link { dest_url: target, .. }) = event else { return None };
        split(&target)?;
        // A reference link has its target elsewhere, so the link itself stands in.
        let found =
            body.get(range.clone())?.rfind(&*target).map(|at| range.start + at..range.start + at + target.len());
        let (place, start) = (found.unwrap_or(range), span.start as usize);
        Some((Text::from(&*target), Loc::in_file(layer, Span::new(start + place.start, start + place.end))))
    };
    Parser::new(body).into_offset_iter().filter_map(citation).collect()
}

/// Every page of that name: the nearest layer's first, and the snapshot's last.
pub fn pages<'db>(db: &'db dyn Db, layer: File, slug: &str) -> impl Iterator<Item = File> + use<'db> {
    local_pages(db, layer, slug).chain(snapshot::of(db, layer).and_then(|it| it.pages.get(slug).copied()))
}

fn local_pages<'db>(db: &'db dyn Db, layer: File, slug: &str) -> impl Iterator<Item = File> + use<'db> {
    let slug = slug.to_owned();
    chain(db, layer).layers.iter().rev().filter_map(move |layer| page_in(db, layer.folder(db), &slug))
}

/// A link that leads out of its layer's folder is no page.
pub fn page_in(db: &dyn Db, folder: &Path, slug: &str) -> Option<File> {
    let path = db.resolve(folder, Path::new(&format!("knowledge/{slug}.md")));
    path.starts_with(folder).then(|| db.file(&path)).filter(|page| exists(db, *page))
}

fn judge(db: &dyn Db, layer: File, checked: File, citation: &str, at: Loc, compared: &mut usize) -> Option<Diagnostic> {
    let (slug, concept) = split(citation)?;
    let part = |start: usize, text: &str| at.at(at.span.within(citation.len(), Span::new(start, start + text.len())));
    let is_exact = at.span.range().len() == citation.len();
    let mut found: Vec<File> = local_pages(db, layer, slug).collect();
    // Verifying a snapshot reads all of it, so that waits until no layer has the concept.
    if found.iter().any(|page| heading(db, *page, concept).is_some()) {
        return None;
    }
    let knowledge = composed(db, layer).and_then(|composed| composed.root.get("knowledge"));
    let outside = knowledge.and_then(|_| snapshot::of(db, checked));
    found.extend(outside.and_then(|it| it.pages.get(slug)));
    let known = || found.iter().flat_map(|page| concepts(db, *page)).map(|(id, _)| id.as_str());
    if found.iter().any(|page| heading(db, *page, concept).is_some()) {
        return None;
    }
    if let Some(page) = found.first() {
        let message = format!("the page `{slug}` has no concept `{concept}`");
        let fault =
            rules::UNKNOWN_CITATION.at(part(slug.len() + 1, concept), message, format!("cite {}", one_of(known())));
        let candidates = (is_exact && *compared < MOST_COMPARISONS).then(|| known().inspect(|_| *compared += 1));
        return source::unreadable(db, *page).or(Some(fault.suggest(candidates.and_then(|it| suggest(concept, it)))));
    }
    composed(db, layer)?;
    if let Some(knowledge) = knowledge.filter(|_| outside.is_none()) {
        let release = knowledge.text_of("release")?;
        let message = format!(
            "`{citation}` is in no layer, and there is no verified copy of the release `{release}` to check it against"
        );
        let action = "run `ziac lock` to fetch that release";
        return Some(rules::NO_SNAPSHOT.at(at, message, action).related(knowledge.loc, "the System of Record"));
    }
    let listings = chain(db, layer).layers.iter().flat_map(|layer| db.list(&layer.folder(db).join("knowledge")));
    let fetched = outside.into_iter().flat_map(|it| it.pages.keys().map(String::as_str));
    let names = listings.filter_map(|entry| entry.name.strip_suffix(".md")).chain(fetched);
    let close = suggest(slug, names.filter(|name| *name != slug));
    let also = if outside.is_some() { ", and nor has the pinned release" } else { "" };
    let message = format!("no layer of this chain has the page `knowledge/{slug}.md`{also}");
    Some(
        rules::UNKNOWN_CITATION
            .at(part(0, slug), message, "add the page, or cite another")
            .suggest(close.filter(|_| is_exact)),
    )
}

/// The first that has the concept's id.
pub fn heading(db: &dyn Db, page: File, concept: &str) -> Option<Span> {
    headings(db, page).get(concept).copied()
}

#[salsa::tracked]
fn headings(db: &dyn Db, page: File) -> rustc_hash::FxHashMap<Text, Span> {
    concepts(db, page).iter().rev().cloned().collect()
}

/// Each heading's `{#id}`, else its GitHub slug, with its place.
#[salsa::tracked(returns(deref))]
pub fn concepts(db: &dyn Db, page: File) -> Vec<(Text, Span)> {
    let options = Options::ENABLE_HEADING_ATTRIBUTES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut repeats = rustc_hash::FxHashMap::<String, usize>::default();
    let (mut found, mut title) = (Vec::new(), None::<String>);
    for (event, range) in Parser::new_ext(page.text(db), options).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { id: Some(id), .. }) => found.push((Text::from(&*id), range.into())),
            Event::Start(Tag::Heading { .. }) => title = Some(String::new()),
            Event::Text(text) | Event::Code(text) => title.iter_mut().for_each(|title| title.push_str(&text)),
            Event::End(TagEnd::Heading(_)) => {
                let Some(title) = title.take() else { continue };
                let slug = title
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "");
                let earlier = repeats.entry(slug.clone()).and_modify(|count| *count += 1).or_default();
                found
                    .push((if *earlier == 0 { slug.into() } else { format!("{slug}-{earlier}").into() }, range.into()));
            }
            _ => {}
        }
    }
    found
}
