//! Finds the resources that a configuration makes one, and runs the spec's resource gates again on that basis.

use std::collections::BTreeMap;

use ziac_syntax::Text;

use super::Build;
use crate::compose::{composed, guards};
use crate::fields::{Holds, Names};
use crate::read::artifact::{self, Artifact, is_absolute, normalize};
use crate::{Diagnostic, Item, Loc, graph};

/// For each resource that shares data, its binding's place and the others that a write to it changes.
pub struct Aliases(BTreeMap<Text, (Loc, Vec<Text>)>);

pub static NO_ALIASES: Aliases = Aliases(BTreeMap::new());

impl Aliases {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn others(&self, resource: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0.get(resource).into_iter().flat_map(|(_, others)| others).map(Text::as_str)
    }

    /// The resource, and then its aliases.
    pub fn touched<'all>(&'all self, resource: &'all str) -> impl Iterator<Item = &'all str> {
        std::iter::once(resource).chain(self.others(resource))
    }

    /// Where two names are at fault only because they share a store, the binding is the place to look.
    pub fn explain(&self, fault: Diagnostic, one: &str, other: &str) -> Diagnostic {
        let (Some((first, _)), Some((second, _)), true) = (self.0.get(one), self.0.get(other), one != other) else {
            return fault;
        };
        let message = format!("{}; this configuration keeps `{one}` and `{other}` in one place", fault.message);
        let action = format!("give `{one}` and `{other}` each a `partition` of its own");
        let in_spec = fault.loc;
        Diagnostic { loc: *first, message, action, ..fault }
            .related(*second, format!("`{other}` is bound here"))
            .related(in_spec, "the access in the spec")
    }

    fn new(build: &Build<'_>) -> Self {
        let mut stores: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for entry in build.bound("resources").iter().filter(|entry| entry.item.is_sound()) {
            if let (Some(resource), Some(store)) =
                (build.spec.find(Names::Resource, &entry.name), entry.item.text_of("store"))
            {
                stores.entry(identity(build, store)).or_default().push((
                    resource.id(),
                    entry.item.text_of("partition"),
                    entry.key_loc(),
                ));
            }
        }
        let mut aliases = BTreeMap::new();
        for sharers in stores.values_mut() {
            sharers.sort_by_key(|(_, partition, _)| *partition);
            let whole = &sharers[..sharers.partition_point(|(_, partition, _)| partition.is_none())];
            for group in sharers.chunk_by(|one, other| one.1 == other.1) {
                for (name, partition, loc) in group {
                    let overlapping = if partition.is_none() { [&sharers[..], &[]] } else { [group, whole] };
                    let others: Vec<Text> =
                        overlapping.concat().iter().map(|it| it.0).filter(|it| it != name).map(Text::from).collect();
                    aliases.extend((!others.is_empty()).then(|| (Text::from(*name), (*loc, others))));
                }
            }
        }
        Self(aliases)
    }
}

/// One text for each store: a normalized path, or where a secret is kept.
fn identity(build: &Build<'_>, store: &str) -> String {
    match store.split_once(':').unwrap_or_default() {
        ("secret", name) => {
            format!("secret {}", build.root.at(&["secrets", name]).and_then(Item::text).unwrap_or(name))
        }
        (_, path) => format!("path {}{}", if is_absolute(path) { "/" } else { "" }, normalize("", path)),
    }
}

/// Each immutable `file:` store, which is in the project and ships with the build.
pub(crate) fn shipped(build: &Build<'_>, out: &mut Vec<Diagnostic>) -> Vec<Artifact> {
    let spec = &build.spec;
    let find = |entry: &crate::Member| {
        spec.find(Names::Resource, &entry.name).filter(|resource| resource.flag("mutable") == Some(false))?;
        let store = entry.item.get("store")?;
        let found =
            artifact::find(spec.db, spec.layer, "", store.text()?.strip_prefix("file:")?, Holds::Json, store.loc);
        let file = found.map_err(|fault| out.extend(fault.map(|it| *it))).ok()?;
        let holds = if file.path.ends_with(".json") { Holds::Json } else { Holds::Text };
        out.extend(artifact::diagnostics(spec.db, file.file, holds).cloned());
        Some(file)
    };
    build.bound("resources").iter().filter_map(find).collect()
}

pub(super) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    shipped(build, out);
    let (spec, aliases) = (&build.spec, Aliases::new(build));
    if aliases.is_empty() {
        return;
    }
    // What these find without the aliases they also found for the spec, at the same places, so it is told once.
    if let Some(analysis) = graph::analyze(spec, &aliases, out) {
        out.extend(graph::bypass::find(spec, &analysis));
    }
    let stages: Vec<_> = spec.composed.layers.iter().filter_map(|layer| composed(spec.db, *layer)).collect();
    out.extend(stages.windows(2).flat_map(|pair| guards::under_aliases(spec.db, pair[0], pair[1], &aliases)));
}
