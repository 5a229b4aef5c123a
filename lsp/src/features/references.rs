//! Every place that means the same thing, in all the layers that share it.

use ziac_core::chain::chain;
use ziac_core::fields::Names;
use ziac_core::{Db, File, Loc, configurations, source};

use super::Context;
use super::mention::{Kind, Mention, Subject, Symbol, in_scenario};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// Its offsets are the file's.
    pub loc: Loc,
    pub declares: bool,
}

/// `layers` are all that the workspace has.
pub fn references(db: &dyn Db, layers: &[File], file: File, offset: u32) -> Vec<Reference> {
    let context = Context::new(db, file);
    let found = context.at(offset, |site, mention| {
        let mention = mention?;
        if let Some(symbol) = mention.symbol() {
            return Some(Family::of(&context, layers, symbol).references(symbol));
        }
        let in_file = |loc: Loc| Loc::in_file(loc.file, source::locate(db, loc));
        let targets: Vec<Loc> = context.targets(site, &mention).into_iter().map(in_file).collect();
        let mut found: Vec<Reference> = targets.iter().map(|&loc| Reference { loc, declares: true }).collect();
        let holds_target = |layer: &File| targets.iter().any(|it| it.file.path(db).starts_with(layer.folder(db)));
        let owner = chain(db, context.layer).layers.iter().copied().rfind(holds_target)?;
        for other in Family::below(db, layers, context.layer, owner).sources() {
            let context = Context::new(db, other);
            context.each_mention(|site, other| {
                let is_alike = std::mem::discriminant(&other.subject) == std::mem::discriminant(&mention.subject);
                if is_alike && context.targets(site, &other).into_iter().any(|it| targets.contains(&in_file(it))) {
                    found.push(reference(context.file, &other));
                }
            });
        }
        Some(settled(db, found))
    });
    found.unwrap_or_default()
}

/// The layers in which a name means one thing.
pub(super) struct Family<'db> {
    db: &'db dyn Db,
    pub layers: Vec<File>,
    /// Set where the name belongs to one configuration.
    only: Option<File>,
}

impl<'db> Family<'db> {
    /// The highest layer that has the name and all below it. A parent may name what only its children declare.
    pub fn of(context: &Context<'db>, layers: &[File], symbol: &Symbol) -> Self {
        let db = context.db;
        if symbol.kind == Kind::Secret {
            return Self { db, layers: Vec::new(), only: Some(context.file) };
        }
        let has_it = |layer: &File| {
            let alone = Self { db, layers: vec![*layer], only: None };
            !mentions_of(db, *layer, symbol).is_empty() || !alone.in_scenarios(symbol).is_empty()
        };
        let highest = chain(db, context.layer).layers.iter().copied().find(has_it);
        Self::below(db, layers, context.layer, highest.unwrap_or(context.layer))
    }

    /// `top` is in the chain of `own`. Layers outside the workspace count where they lie between.
    fn below(db: &'db dyn Db, layers: &[File], own: File, top: File) -> Self {
        let from_top = |layer: &File| chain(db, *layer).layers.iter().copied().skip_while(|layer| *layer != top);
        let mut layers: Vec<File> = layers.iter().chain([&own]).flat_map(from_top).collect();
        layers.sort_by_key(|layer| layer.path(db));
        layers.dedup();
        Self { db, layers, only: None }
    }

    /// Their specs and configurations.
    pub fn sources(&self) -> Vec<File> {
        let configs = self.layers.iter().flat_map(|layer| configurations(self.db, *layer));
        self.layers.iter().copied().chain(configs).chain(self.only).collect()
    }

    /// Each scenario, with a layer whose criteria use it.
    pub fn scenarios(&self) -> Vec<(File, Context<'db>)> {
        let (mut found, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for &layer in &self.layers {
            let criteria = ziac_core::read::document(self.db, layer).root.list("acceptance").iter();
            for file in criteria.filter_map(|criterion| Some(criterion.get("scenario")?.artifact()?.file)) {
                if seen.insert(file) {
                    found.push((file, Context::new(self.db, layer)));
                }
            }
        }
        found
    }

    pub fn references(&self, symbol: &Symbol) -> Vec<Reference> {
        let in_sources = self.sources().into_iter().flat_map(|file| mentions_of(self.db, file, symbol));
        settled(self.db, in_sources.chain(self.in_scenarios(symbol)).collect())
    }

    fn in_scenarios(&self, symbol: &Symbol) -> Vec<Reference> {
        if matches!(symbol.kind, Kind::Record(Names::Action | Names::Criterion | Names::Reviewer)) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for (file, context) in self.scenarios() {
            let mentions = context.spec.iter().flat_map(|spec| in_scenario(self.db, spec, file));
            found.extend(mentions.filter(|it| it.symbol() == Some(symbol)).map(|it| reference(file, &it)));
        }
        found
    }
}

/// In one spec or configuration.
pub(super) fn mentions_of(db: &dyn Db, file: File, symbol: &Symbol) -> Vec<Reference> {
    let mut found = Vec::new();
    if file.text(db).contains(symbol.name.as_str()) {
        Context::new(db, file)
            .each_mention(|_, it| found.extend((it.symbol() == Some(symbol)).then(|| reference(file, &it))));
    }
    found
}

fn reference(file: File, mention: &Mention) -> Reference {
    Reference { loc: Loc::in_file(file, mention.span), declares: matches!(mention.subject, Subject::Declaration(_)) }
}

fn settled(db: &dyn Db, mut found: Vec<Reference>) -> Vec<Reference> {
    found.sort_by_key(|it| (it.loc.file.path(db), it.loc.span, !it.declares));
    found.dedup_by_key(|it| it.loc);
    found
}
