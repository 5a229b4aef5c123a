//! What each package needs of the chain and of ziac, and whether a parent has crossed a major version.

use semver::{Version, VersionReq};
use ziac_core::chain::{chain, layer_and_owner, layer_id, layer_loc};
use ziac_core::read::{document, header, scalars::is_id};
use ziac_core::words::{one_of, quoted};
use ziac_core::{Db, Diagnostic, File, Item, config, rules};
use ziac_syntax::Json;

use super::Lock;
use crate::{Judged, no_faults};

pub fn version(db: &dyn Db, layer: File) -> Option<Version> {
    Version::parse(header(db, layer).at(&["package", "version"])?.text()?).ok()
}

/// Judges `dependencies` and `compatibility`. An entry that is a sentence is a note for people.
pub(crate) fn check(db: &dyn Db, layer: File, configs: &[File]) -> Judged<()> {
    let (layers, mut found) = (&chain(db, layer).layers, Vec::new());
    let present = |name: &str| match name {
        "ziac" => Version::parse(env!("CARGO_PKG_VERSION")).ok(),
        "af_spec" => Some(Version::new(1, 0, 0)),
        _ => layers.iter().filter(|it| layer_id(db, **it) == name).find_map(|it| version(db, *it)),
    };
    for (&package, field) in layers.iter().flat_map(|layer| [(layer, "dependencies"), (layer, "compatibility")]) {
        let Some(item) = header(db, package).at(&["package", field]) else { continue };
        let who = layer_and_owner(db, package);
        let mut refuse =
            |message: String, action: String| found.push(rules::UNMET_DEPENDENCY.at(item.loc, message, action));
        for (name, wanted) in item.json().into_iter().flat_map(entries) {
            if let ("targets", Json::List(targets)) = (name, &wanted) {
                let target = |file: &File| Some((config::name(db, *file), document(db, *file).root.text_of("target")?));
                for (config, own) in configs.iter().filter_map(target).filter(|it| !targets.contains(&Json::text(it.1)))
                {
                    let action = format!("use {}", one_of(targets.iter().filter_map(Json::as_text)));
                    refuse(format!("{who} does not work on `{own}`, the target of `{config}`"), action);
                }
                continue;
            }
            let range = wanted.as_text().map_or_else(|| wanted.to_string(), Into::into);
            match (VersionReq::parse(&range), present(name)) {
                (_, None) if field == "compatibility" => {}
                (Err(_), _) => refuse(
                    format!("{} is not a range of versions of `{name}`", quoted(&range)),
                    "write it like `1.2`, `=1.2.3` or `\">=1.2, <3\"`".into(),
                ),
                (_, None) => refuse(
                    format!("{who} needs the package `{name}`, which is not among these layers"),
                    format!("extend a layer that builds on `{name}`"),
                ),
                (Ok(range), Some(own)) if !range.matches(&own) => {
                    refuse(
                        format!("{who} needs `{name}` {range}, and this is {own}"),
                        format!("use a version of `{name}` in that range, or another release of the package"),
                    );
                }
                _ => {}
            }
        }
    }
    no_faults(found)
}

/// From `{NAME: RANGE}`, or a list of that, of `NAME@RANGE`, of `{id: NAME, version: RANGE}` or of names.
fn entries(value: &Json) -> Vec<(&str, Json)> {
    let mut found = match value {
        Json::List(elements) => elements.iter().flat_map(entries).collect(),
        Json::Object(fields) => match fields.get("id").and_then(Json::as_text) {
            Some(name) => vec![(name, fields.get("version").cloned().unwrap_or(Json::text("*")))],
            None => fields.iter().map(|(name, wanted)| (name.as_str(), wanted.clone())).collect(),
        },
        Json::Text(text) => {
            let (name, range) = text.split_once('@').unwrap_or((text, "*"));
            vec![(name, Json::text(range))]
        }
        _ => Vec::new(),
    };
    found.retain(|(name, _)| is_id(name));
    found
}

impl Lock {
    /// The highest parent whose major version is not the pinned one, with that. Before 1.0 nothing is promised.
    pub fn crossed(&self, db: &dyn Db, layer: File) -> Option<(File, Version)> {
        chain(db, layer).layers.iter().filter(|parent| **parent != layer).find_map(|&parent| {
            let pinned = self.layers.iter().find(|pinned| pinned.id == layer_id(db, parent))?;
            let old = Version::parse(pinned.version.as_ref()?).ok()?;
            (old.major > 0 && old.major != version(db, parent)?.major).then_some((parent, old))
        })
    }

    pub(super) fn refuse_crossing(&self, db: &dyn Db, layer: File) -> Judged<()> {
        self.crossed(db, layer).map_or(Ok(()), |(parent, old)| Err(vec![crossing(db, layer, parent, &old)]))
    }
}

pub fn no_migration(db: &dyn Db, package: File, name: &str) -> Diagnostic {
    let at = header(db, package).at(&["package", "version"]).map_or_else(|| layer_loc(db, package), |own| own.loc);
    let message =
        format!("{} has a new major version, and no `{name}` to carry a child to it", layer_and_owner(db, package));
    rules::MAJOR_CROSSED.at(
        at,
        message,
        "have its owner add that migration; until then, a child stays on the old version",
    )
}

fn crossing(db: &dyn Db, layer: File, parent: File, old: &Version) -> Diagnostic {
    let (own, id) = (header(db, parent).at(&["package", "version"]), layer_id(db, parent));
    let message = format!(
        "this layer was written for `{id}` {old}, which is now {}",
        own.and_then(Item::text).unwrap_or_default()
    );
    let at = header(db, layer).get("extends").map_or_else(|| layer_loc(db, layer), |extends| extends.loc);
    let fault =
        rules::MAJOR_CROSSED.at(at, message, format!("run `ziac migrate`, or go back to version {}", old.major));
    own.into_iter().fold(fault, |fault, own| fault.related(own.loc, "another major version"))
}
