//! Files, the pointers and functions inside them, parents and citations.

use std::path::Path;

use ziac_core::chain::{chain, layer_id};
use ziac_core::fields::Holds;
use ziac_core::gates::citations;
use ziac_core::read::artifact;
use ziac_core::{DiskEntry, HORIZONTAL, Loc, SPEC_FILE, is_source};

use super::{Completion, Kind, Offer};
use crate::features::Context;
use crate::features::site::Site;

impl Context<'_> {
    /// `suffix` narrows the files further than `holds` does.
    pub(super) fn files<'typed>(&self, typed: &'typed str, holds: Holds, suffix: &str) -> Offer<'typed> {
        let (db, at) = (self.db, Loc::in_file(self.file, Default::default()));
        let (folder, end) = typed.split_at(typed.rfind(['/', ':']).map_or(0, |mark| mark + 1));
        let Ok(folder) = artifact::place(db, self.layer, "", folder, at) else { return Offer::default() };
        let suffixes: &[&str] = match holds {
            Holds::Json => &[".json"],
            Holds::Types => &[".json", ".yaml", ".yml"],
            Holds::Text => &[suffix],
            Holds::Folder => &[],
        };
        let entry = |entry: &DiskEntry| match entry.name.as_str() {
            name if name.starts_with('.') || matches!(name, "dist" | "__pycache__" | "af.lock") || is_source(name) => {
                None
            }
            name if entry.is_folder => Some(Completion::new(Kind::Folder, format!("{name}/"))),
            name => suffixes.iter().any(|it| name.ends_with(it)).then(|| Completion::new(Kind::File, name)),
        };
        let parents =
            chain(db, self.layer).layers.iter().filter(|it| end == typed && **it != self.layer && !it.is_built_in(db));
        let packages = parents.map(|parent| Completion::new(Kind::Folder, format!("{}:", layer_id(db, *parent))));
        Offer::new(end, db.list(folder.file.path(db)).iter().filter_map(entry).chain(packages))
    }

    pub(super) fn types<'typed>(&self, site: Site<'_>, typed: &'typed str) -> Offer<'typed> {
        let Some((path, pointer)) = typed.split_once('#') else { return self.files(typed, Holds::Types, "") };
        let (above, end) = pointer.rsplit_once('/').unwrap_or(("", pointer));
        let Some((_, node)) = self.schema(site, &format!("{path}#{above}")) else { return Offer::default() };
        let slash = if pointer.contains('/') { "" } else { "/" };
        let step = |name: &str| format!("{slash}{}", name.replace('~', "~0").replace('/', "~1"));
        let entries = node.entries().iter().filter(|entry| !entry.node.entries().is_empty());
        Offer::new(end, entries.map(|entry| Completion::new(Kind::Property, step(&entry.key))))
    }

    pub(super) fn functions<'typed>(&self, typed: &'typed str) -> Offer<'typed> {
        let Some((path, end)) = typed.rsplit_once(':').filter(|(path, _)| path.ends_with(".py")) else {
            return self.files(typed, Holds::Text, ".py");
        };
        let at = Loc::in_file(self.file, Default::default());
        let found = artifact::find(self.db, self.layer, "", path, Holds::Text, at);
        let names = found.iter().flat_map(|found| found.file.text(self.db).lines()).filter_map(|line| {
            let name = line.trim_start_matches("async ").strip_prefix("def ")?.split(['(', '[']).next()?;
            (!name.starts_with('_')).then(|| Completion::new(Kind::Name, name.trim()))
        });
        Offer::new(end, names)
    }

    pub(super) fn parents<'typed>(&self, typed: &'typed str) -> Offer<'typed> {
        let Offer { end, items } = self.layers(typed, "../");
        Offer::new(end, (end == typed).then(|| Completion::new(Kind::Value, HORIZONTAL)).into_iter().chain(items))
    }

    /// The folders that are layers, or may lead to one. Until a `/` is typed, those in `home`.
    pub(super) fn layers<'typed>(&self, typed: &'typed str, home: &str) -> Offer<'typed> {
        let (db, own) = (self.db, self.layer.folder(self.db));
        let (written, end) = typed.rsplit_once('/').unwrap_or((home, typed));
        let (folder, start) = (db.resolve(own, Path::new(written)), if end == typed { home } else { "" });
        let folders = ziac_project::subfolders(db.list(&folder), folder == own).filter(|name| folder.join(name) != own);
        let entries = folders.filter_map(|name| {
            let is_layer = db.list(&folder.join(name)).iter().any(|entry| entry.name == SPEC_FILE);
            (is_layer || start.is_empty())
                .then(|| Completion::new(Kind::Folder, format!("{start}{name}{}", if is_layer { "" } else { "/" })))
        });
        Offer::new(end, entries)
    }

    pub(super) fn citations<'typed>(&self, typed: &'typed str) -> Offer<'typed> {
        let db = self.db;
        let pages =
            chain(db, self.layer).layers.iter().rev().flat_map(|layer| db.list(&layer.folder(db).join("knowledge")));
        let concepts = pages.filter_map(|page| page.name.strip_suffix(".md")).flat_map(|slug| {
            let headings = citations::pages(db, self.layer, slug).flat_map(|page| citations::concepts(db, page));
            headings.map(move |(concept, _)| format!("{slug}#{concept}"))
        });
        Offer::new(
            typed,
            concepts.filter(|it| citations::split(it).is_some()).map(|it| Completion::new(Kind::Name, it)),
        )
    }
}
