//! The gates on a build configuration, beside the resolved spec that it is for.

pub(crate) mod bindings;
mod code;
pub mod fit;
pub mod matrix;
mod models;
pub(crate) mod residency;
mod schedulers;
pub mod stores;
mod target;

use std::collections::BTreeSet;

use ziac_syntax::Text;

use crate::compose::composed;
use crate::gates::{Stage, verdict};
use crate::read::artifact::exists;
use crate::read::document;
use crate::spec::Spec;
use crate::{COMPANY_FILE, Db, Diagnostic, File, Item, Loc, Member, SPEC_FILE, rules};

pub const SUFFIX: &str = ".build.yaml";

/// The names of the configurations in a folder.
pub fn among(entries: &[crate::DiskEntry]) -> impl Iterator<Item = &str> {
    let names = entries.iter().filter(|entry| !entry.is_folder).map(|entry| entry.name.as_str());
    names.filter(|name| name.ends_with(SUFFIX) && !name.starts_with('.'))
}

/// The spec beside a configuration: a layer's, or else a company's. A spec is its own.
pub fn project_of(db: &dyn Db, config: File) -> File {
    if config.is_spec(db) {
        return config;
    }
    let beside = |name: &str| db.file(&config.folder(db).join(name));
    let layer = beside(SPEC_FILE);
    if exists(db, layer) { layer } else { Some(beside(COMPANY_FILE)).filter(|it| exists(db, *it)).unwrap_or(layer) }
}

/// The place of a field of the configuration or, if that has none by the name, of the spec.
pub fn place_of(db: &dyn Db, config: File, field: &str) -> Loc {
    let Some(build) = Build::new(db, config) else { return Loc::in_file(config, ziac_syntax::Span::new(0, 0)) };
    let top = field.split(['.', '[']).next().unwrap_or_default();
    let roots = [build.root, &build.spec.composed.root, crate::read::header(db, project_of(db, config))];
    roots.into_iter().find(|root| root.member(top).is_some()).unwrap_or(build.root).place_of(field)
}

pub fn name(db: &dyn Db, config: File) -> &str {
    config.name(db).strip_suffix(SUFFIX).unwrap_or_default()
}

pub(crate) struct Build<'db> {
    pub spec: Spec<'db>,
    pub root: &'db Item,
    pub stage: Stage,
    /// Names that the spec's own gates reported.
    reported: &'db BTreeSet<Text>,
}

#[salsa::tracked(returns(deref))]
pub(crate) fn check(db: &dyn Db, config: File) -> Vec<Diagnostic> {
    let Some(build) = Build::new(db, config) else { return Vec::new() };
    let (field, message, action) = match build.stage {
        Stage::Draft => return Vec::new(),
        Stage::Playbook => (
            "mode",
            "a project in mode 1 is a playbook, and has nothing to build",
            "remove this file, or set `mode: 2`",
        ),
        Stage::Package => {
            ("kind", "a package has nothing to build", "move this file to a project that extends the package")
        }
        Stage::Company => {
            let mut out = Vec::new();
            crate::company::config::check(&build, &mut out);
            return out;
        }
        Stage::Worker => {
            let mut out = Vec::new();
            bindings::check(&build, &mut out);
            code::check(&build, &mut out);
            models::check(&build, &mut out);
            stores::check(&build, &mut out);
            schedulers::check(&build, &mut out);
            target::check(&build, &mut out);
            residency::check(&build, &mut out);
            out.extend(crate::output::shipped::secrets_in_overlay(&build));
            return out;
        }
    };
    let cause = build.spec.root.get(field).map_or(build.root.loc, |item| item.loc);
    vec![rules::NOTHING_TO_BUILD.at(build.place(&["target"]), message, action).related(cause, "the spec says so here")]
}

impl<'db> Build<'db> {
    /// Nothing where the configuration is empty, or it or its spec cannot be read.
    pub fn new(db: &'db dyn Db, config: File) -> Option<Self> {
        let (layer, root) = (project_of(db, config), &document(db, config).root);
        let verdict = verdict(db, layer).filter(|_| !root.members().is_empty())?;
        Some(Self {
            spec: Spec::new(db, layer, composed(db, layer)?),
            root,
            stage: verdict.stage,
            reported: &verdict.reported,
        })
    }

    /// The entries of one map under `bindings`.
    pub fn bound(&self, section: &str) -> &'db [Member] {
        self.root.at(&["bindings", section]).map_or(&[], Item::members)
    }

    pub fn binding(&self, section: &str, name: &str) -> Option<&'db Item> {
        let entries = self.bound(section);
        let exact = entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|index| &entries[index]);
        exact
            .or_else(|| entries.iter().find(|entry| crate::suggest::is_near_miss(&entry.name, name)))
            .map(|entry| &entry.item)
    }

    /// The key at `path`, or the nearest one above it that the file has.
    pub fn place(&self, path: &[&str]) -> Loc {
        self.root.place_of(&path.join("."))
    }
}
