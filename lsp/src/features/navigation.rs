//! Where a mention leads: to declarations, schemas, pages and Python functions.

use ziac_core::chain::chain;
use ziac_core::fields::{Holds, Names};
use ziac_core::gates::citations;
use ziac_core::read::schema::Home;
use ziac_core::read::{artifact, document};
use ziac_core::{Data, Db, File, Item, Loc, company, config, configurations};
use ziac_syntax::{Node, Span};

use super::Context;
use super::mention::{Kind, Mention, Subject, Symbol};
use super::references::mentions_of;
use super::site::{Form, Site};

/// On a field's name, gives the places where parents set it. On a declaration, its patches and its bound code.
pub fn definition(db: &dyn Db, file: File, offset: u32) -> Vec<Loc> {
    let context = Context::new(db, file);
    let found = context.at(offset, |site, mention| {
        let Some(mention) = mention else {
            let parents =
                chain(db, context.layer).layers.iter().filter(|layer| **layer != file && file == context.layer);
            let is_field = site.level().is_key_at(offset) && !site.is_own();
            return is_field
                .then(|| parents.filter_map(|it| Some(site.find_in(&document(db, *it).root)?.loc)).collect());
        };
        let mut found = context.targets(site, &mention);
        if let Subject::Declaration(symbol) = &mention.subject {
            found.extend(context.bound_code(symbol));
        }
        if let Subject::Type(_) = mention.subject {
            found.iter_mut().for_each(|schema| schema.span.end = schema.span.start);
        }
        if found.len() > 1 {
            found.retain(|loc| *loc != Loc::in_file(file, mention.span));
        }
        Some(found)
    });
    found.unwrap_or_default()
}

/// The functions that the layer's configurations bind to the action or tool at an offset.
pub fn implementation(db: &dyn Db, file: File, offset: u32) -> Vec<Loc> {
    let context = Context::new(db, file);
    context.at(offset, |_, mention| Some(context.bound_code(mention?.symbol()?))).unwrap_or_default()
}

/// Each text that names a file, with that file.
pub fn links(db: &dyn Db, file: File) -> Vec<(Span, File)> {
    let (context, mut found) = (Context::new(db, file), Vec::new());
    context.each_mention(|site, mention| {
        if mention.symbol().is_none() && !matches!(mention.subject, Subject::Property(_)) {
            let target = context.targets(site, &mention).first().map(|loc| loc.file);
            found.extend(target.filter(|target| *target != file).map(|target| (mention.span, target)));
        }
    });
    found.sort_by_key(|(span, _)| *span);
    found.dedup();
    found
}

impl Context<'_> {
    pub(super) fn targets(&self, site: Site<'_>, mention: &Mention) -> Vec<Loc> {
        let (db, start) = (self.db, |file| Loc::in_file(file, Span::default()));
        let file =
            |path: &str, holds| Some(artifact::find(db, self.layer, "", path, holds, start(self.file)).ok()?.file);
        let only = match &mention.subject {
            Subject::Use(symbol) | Subject::Declaration(symbol) => return self.declared(symbol),
            Subject::Property(steps) => return self.declarations(site, steps),
            Subject::Artifact(_, Holds::Folder) => None,
            Subject::Artifact(path, holds) => file(path, *holds).map(start),
            Subject::Function(path, name) => file(path, Holds::Text).map(|file| function(db, file, name)),
            Subject::Type(written) => {
                let path = written.split('#').next().unwrap_or_default();
                self.schema(site, written).map(|(loc, _)| loc).or_else(|| file(path, Holds::Types).map(start))
            }
            Subject::Citation(citation) => self.cited(citation),
            Subject::Worker(written) => company::worker_of(db, self.layer, written).map(start),
            Subject::Configuration(name) => {
                let mut all = self.worker_at(site).into_iter().flat_map(|worker| configurations(db, worker));
                all.find(|file| config::name(db, *file) == name).map(start)
            }
            Subject::Parent => chain(db, self.layer).layers.iter().rev().nth(1).map(|parent| start(*parent)),
        };
        Vec::from_iter(only)
    }

    /// What a type's path or `$ref` at `site` leads to.
    pub(super) fn schema(&self, site: Site<'_>, written: &str) -> Option<(Loc, Node)> {
        let root = site.0.iter().find(|level| matches!(level.form, Form::Schema)).map_or(site.node(), |it| it.node);
        let origin = Loc::in_file(self.file, root.span);
        let (_, origin, node) = self.pointers.borrow_mut().lead(
            self.db,
            Home::Inline(root.clone(), origin, self.layer),
            written,
            origin,
        )?;
        Some((origin.at(node.span), node))
    }

    /// The concept's heading, or else the start of its page.
    pub(super) fn cited(&self, citation: &str) -> Option<Loc> {
        let (db, (slug, concept)) = (self.db, citations::split(citation)?);
        let heading = |page| Some(Loc::in_file(page, citations::heading(db, page, concept)?));
        let pages = || citations::pages(db, self.layer, slug);
        pages().find_map(heading).or_else(|| Some(Loc::in_file(pages().next()?, Span::default())))
    }

    /// Root first.
    fn declared(&self, symbol: &Symbol) -> Vec<Loc> {
        let files = if symbol.kind == Kind::Secret { &[self.file][..] } else { &chain(self.db, self.layer).layers };
        let all = files.iter().flat_map(|file| mentions_of(self.db, *file, symbol));
        all.filter(|found| found.declares).map(|found| found.loc).collect()
    }

    fn bound_code(&self, symbol: &Symbol) -> Vec<Loc> {
        let path: &[&str] = match symbol.kind {
            Kind::Record(Names::Action) => &["bindings", "actions", &symbol.name],
            Kind::Record(Names::Tool) => &["bindings", "tools", &symbol.name, "function"],
            _ => return Vec::new(),
        };
        let mut found = Vec::new();
        for config in configurations(self.db, self.layer) {
            if let Some(Item { data: Data::Function(bound), .. }) = document(self.db, config).root.at(path) {
                let loc = function(self.db, bound.0.file, &bound.1);
                found.extend((!found.contains(&loc)).then_some(loc));
            }
        }
        found
    }
}

/// The last unindented line that defines the name, or else the start of the file.
fn function(db: &dyn Db, file: File, name: &str) -> Loc {
    let text = file.text(db);
    let defines = |(start, _): &(usize, &str)| {
        let before: Vec<&str> = super::tree::line_before(text, *start).split(' ').collect();
        let after = super::tree::line_after(text, start + name.len()).trim_start();
        match before[..] {
            ["def" | "class", ""] | ["async", "def", ""] => after.starts_with(['(', '[', ':']),
            [""] => after.starts_with(['=', ':']),
            _ => false,
        }
    };
    let found = text.rmatch_indices(name).find(defines);
    Loc::in_file(file, found.map_or(Span::default(), |(start, _)| Span::new(start, start + name.len())))
}
