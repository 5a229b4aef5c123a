//! What may be typed at the cursor.

mod keys;
mod narrowing;
mod paths;
mod probe;
mod values;

use ziac_core::{Db, File, source};
use ziac_syntax::Span;

use self::probe::Probe;
use super::outline::is_like;
use super::site::{Form, Site};
use super::{Context, tree};

/// Past this many, the editor asks again as more is typed.
pub const MOST: usize = 300;

#[derive(Debug, Default)]
pub struct Completions {
    /// What each one replaces.
    pub span: Span,
    pub items: Vec<Completion>,
}

#[derive(Clone, Debug)]
pub struct Completion {
    pub label: String,
    pub kind: Kind,
    pub text: String,
    /// The text with places to fill in. Its later lines are indented from the start of the cursor's line.
    pub snippet: Option<String>,
    pub detail: Option<String>,
    pub doc: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Field,
    /// Several fields at once.
    Fields,
    Value,
    Name,
    Property,
    File,
    Folder,
}

/// The candidates for the end of what is typed.
#[derive(Default)]
struct Offer<'typed> {
    end: &'typed str,
    items: Vec<Completion>,
}

pub fn complete(db: &dyn Db, file: File, offset: u32) -> Completions {
    let (context, text) = (Context::new(db, file), file.text(db));
    let body = source::layout(db, file).body;
    let probe;
    let offer = if body.end > 0 && offset >= body.start {
        let target = tree::line_before(text, offset as usize).rsplit_once("](").map(|(_, target)| target);
        target.filter(|target| !target.contains([')', ' '])).map(|target| context.citations(target))
    } else {
        probe = Probe::at(&context, offset);
        probe.as_ref().map(|probe| context.offer(probe))
    };
    let Offer { end, items } = offer.unwrap_or_default();
    let rest = tree::line_after(text, offset as usize)
        .bytes()
        .take_while(|it| it.is_ascii_alphanumeric() || b"_-".contains(it));
    Completions { span: Span { start: offset - end.len() as u32, end: offset + rest.count() as u32 }, items }
}

impl Context<'_> {
    fn offer<'probe>(&self, probe: &'probe Probe<'_>) -> Offer<'probe> {
        let levels = self.top(&probe.root).down_to(probe.offset);
        let site = Site(&levels);
        // On a line of its own, a value is probed as a key.
        let site = match (site.level().is_key_at(probe.offset), site.holder().level().form) {
            (true, Form::Leaf(_)) => site.holder(),
            (true, _) => return Offer::new(probe.typed, self.keys(site.holder(), probe)),
            (false, _) => site,
        };
        let mut offer = self.values(site, probe);
        let start = probe.typed.strip_suffix(offer.end).unwrap_or_default();
        offer.items = self.without_loosening(site, start, offer.items);
        offer.items.iter_mut().for_each(|item| item.text.insert_str(0, probe.gap));
        offer
    }
}

impl<'typed> Offer<'typed> {
    fn new(end: &'typed str, items: impl IntoIterator<Item = Completion>) -> Self {
        let mut seen = rustc_hash::FxHashSet::default();
        let items = items.into_iter().filter(|item| is_like(&item.label, end) && seen.insert(item.label.clone()));
        let mut items: Vec<Completion> = items.collect();
        items.sort_by_key(|item| !item.label.starts_with(end));
        items.truncate(MOST);
        Self { end, items }
    }
}

impl Completion {
    fn new(kind: Kind, label: impl Into<String>) -> Self {
        let label = label.into();
        Self { text: label.clone(), label, kind, snippet: None, detail: None, doc: None }
    }

    /// In quotes where YAML needs them.
    fn scalar(kind: Kind, label: &str) -> Self {
        Self { text: ziac_tools::starter::scalar(label), ..Self::new(kind, label) }
    }

    fn detail(self, detail: impl Into<Option<String>>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}
