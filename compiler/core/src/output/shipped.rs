//! The authored files that a configuration ships: bound code, data and the overlay.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::digest::plain_text;
use crate::config::{Build, stores};
use crate::fields::Holds;
use crate::read::artifact::{self, Artifact};
use crate::{Db, Diagnostic, File, Item, Loc, rules};

/// By the path that each ships under.
pub(super) fn files(build: &Build<'_>, out: &mut Vec<Diagnostic>) -> BTreeMap<String, Vec<u8>> {
    let mut walk = Walk::new(build.spec.db, out);
    let tools =
        build.bound("tools").iter().flat_map(|entry| ["function", "test"].map(|field| entry.item.get(field))).flatten();
    let mut folders = FxHashSet::default();
    for item in build.bound("actions").iter().map(|entry| &entry.item).chain(tools) {
        let Some(bound) = item.artifact() else { continue };
        walk.add(format!("bound/{}", bound.path), bound, item.loc);
        let folder = bound.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        if folders.insert((bound.layer, folder)) {
            walk.folder(bound, folder, item.loc, Take::Code);
        }
    }
    for data in stores::shipped(build, walk.out) {
        walk.add(format!("bound/{}", data.path), &data, build.place(&["bindings", "resources"]));
    }
    walk.overlay(build);
    walk.files
}

/// For `check`, which does not otherwise look into the overlay.
pub(crate) fn secrets_in_overlay(build: &Build<'_>) -> impl Iterator<Item = Diagnostic> {
    let mut found = Vec::new();
    Walk::new(build.spec.db, &mut found).overlay(build);
    found.into_iter().filter(|fault| fault.rule == &rules::SECRET_FOUND)
}

#[derive(Clone, Copy, PartialEq)]
enum Take {
    Code,
    Overlay,
}

struct Walk<'work> {
    db: &'work dyn Db,
    files: BTreeMap<String, Vec<u8>>,
    /// Many functions are bound in one file.
    added: FxHashSet<(String, File)>,
    out: &'work mut Vec<Diagnostic>,
}

impl<'work> Walk<'work> {
    fn new(db: &'work dyn Db, out: &'work mut Vec<Diagnostic>) -> Self {
        Self { db, files: BTreeMap::new(), added: FxHashSet::default(), out }
    }

    fn overlay(&mut self, build: &Build<'_>) {
        if let Some((item, overlay)) = build.root.get("overlay").and_then(|item| Some((item, Item::artifact(item)?))) {
            self.folder(overlay, &overlay.path, item.loc, Take::Overlay);
        }
    }

    fn add(&mut self, path: String, artifact: &Artifact, at: Loc) {
        if !self.added.insert((path.clone(), artifact.file)) {
            return;
        }
        self.out.extend(artifact::diagnostics(self.db, artifact.file, Holds::Text).cloned());
        let content = plain_text(self.db, artifact.file).into_bytes();
        if self.files.get(&path).is_some_and(|other| *other != content) {
            let message = format!("two layers each have a `{}`, and both would ship under that path", artifact.path);
            self.out.push(rules::BAD_BINDING.at(at, message, "move the project's file to another folder"));
        }
        self.files.insert(path, content);
    }

    /// `top` is relative to the layer of `anchor`.
    fn folder(&mut self, anchor: &Artifact, top: &str, at: Loc, take: Take) {
        let (db, is_overlay) = (self.db, take == Take::Overlay);
        let mut pending = vec![top.to_owned()];
        while let Some(folder) = pending.pop() {
            let entries = db.list(&anchor.layer.folder(db).join(&folder));
            if entries.iter().any(|entry| entry.name == "pyvenv.cfg") {
                continue;
            }
            for entry in entries {
                let (name, path) = (entry.name.as_str(), artifact::normalize(&folder, &entry.name));
                let is_skipped = matches!(name, ".git" | ".DS_Store" | "__pycache__")
                    || (!is_overlay && (name.starts_with('.') || name == "dist"));
                if entry.is_folder && !is_skipped {
                    pending.push(path.into());
                } else if !is_skipped && (is_overlay || name.ends_with(".py")) {
                    let inside = path.strip_prefix(top).filter(|_| is_overlay);
                    let target = inside.map_or_else(|| format!("bound/{path}"), |inside| format!("overlay{inside}"));
                    match artifact::find(db, anchor.layer, "", &format!("./{path}"), Holds::Text, at) {
                        Ok(file) => self.add(target, &file, at),
                        Err(fault) => self.out.extend(fault.map(|it| *it)),
                    }
                }
            }
        }
    }
}
