//! `af.lock`: what it holds, and whether it still matches the sources. Uses no network and starts no program.

mod git;
pub mod knowledge;
pub mod needs;
mod requirements;
mod spec_hash;
mod update;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use ziac_core::chain::{git_parent, layer_id, layer_loc};
use ziac_core::output::digest::{self, sha256};
use ziac_core::output::requirements::Requirements;
use ziac_core::output::{render::render, resolved};
use ziac_core::read::{artifact, document, header};
use ziac_core::snapshot::{self, Source};
use ziac_core::spec::Spec;
use ziac_core::{CheckedSpec, Db, File, GitSource, Item, Loc, config, rules};

pub(crate) use self::update::lock_open;
pub use self::update::{Locked, fetch, lock, lock_across};
use crate::{Judged, Project, Refusal, stored};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    format: u64,
    /// A record of what made the lock. It is never compared, so a new release leaves a lock current.
    toolchain: BTreeMap<String, String>,
    spec_hash: String,
    /// Root first.
    layers: Vec<Layer>,
    git: Vec<GitPin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    knowledge: Option<knowledge::Pin>,
    artifacts: BTreeMap<String, String>,
    configurations: BTreeMap<String, Configuration>,
    /// By the digest of what was asked for, so that configurations share an entry. A target with packages of its own
    /// adds its name.
    requirements: BTreeMap<String, requirements::Pins>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Layer {
    id: String,
    version: Option<String>,
    hash: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GitPin {
    git: String,
    rev: String,
    path: Option<String>,
    commit: String,
    /// Of the files in the cache.
    pub hash: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Configuration {
    target: String,
    schedulers: BTreeSet<String>,
    requirements: Option<String>,
    build_hash: String,
}

impl GitPin {
    fn is_of(&self, source: &GitSource) -> bool {
        self.git == source.git && self.path.as_deref() == source.path.as_deref()
    }
}

impl Lock {
    pub const FILE: &str = "af.lock";

    /// A layer without a lock has one that pins nothing.
    pub fn read(db: &dyn Db, layer: File) -> Judged<Self> {
        let file = db.file(&layer.folder(db).join(Self::FILE));
        if !artifact::exists(db, file) {
            return Ok(Self::default());
        }
        stored::read(db, file, "restore it from version control, taking either side of a conflict, and run `ziac lock`")
    }

    pub fn exists(&self) -> bool {
        self.format > 0
    }

    pub(crate) fn pin(&self, source: &GitSource) -> Option<&GitPin> {
        // A lock cannot make a commit's id stand for another commit.
        let is_true =
            |pin: &GitPin| !git::names_only_a_commit(&pin.rev) || pin.commit.starts_with(&pin.rev.to_lowercase());
        self.git.iter().find(|pin| pin.is_of(source) && pin.rev == source.rev && is_true(pin))
    }

    /// The digest that a snapshot of this release must have.
    pub fn snapshot_of(&self, source: &Source) -> Option<&str> {
        self.knowledge.as_ref().filter(|pin| pin.source == *source).map(|pin| pin.hash.as_str())
    }

    /// Checks a configuration, with the requirements that are pinned for it so far.
    pub fn checked(&self, db: &dyn Db, config: File) -> Judged<CheckedSpec> {
        if config::project_of(db, config).is_company(db) {
            let worker = |own: File| Self::read(db, config::project_of(db, own))?.checked(db, own);
            return CheckedSpec::of_company(db, config, worker);
        }
        let pins = self.pins_of(db, config).ok().flatten();
        CheckedSpec::new(db, config, &pins.map(|(_, pins)| pins.text()).unwrap_or_default())
    }

    /// Nothing for a draft, which can be locked but has no build yet.
    pub(crate) fn buildable(&self, project: &Project, config: File) -> Result<Option<CheckedSpec>, Refusal> {
        match self.checked(&project.db, config) {
            Err(found) if !found.iter().any(|it| it.is_error()) => Ok(None),
            outcome => project.judged(outcome).map(Some),
        }
    }

    pub(crate) fn require_pins(&self, db: &dyn Db, config: File, runtime: &Requirements) -> Judged<()> {
        let is_current = self.pins_of(db, config)?.is_some_and(|(_, pins)| pins.suits(&runtime.on(target(db, config))));
        if is_current || requirements::wanted(db, config)?.is_none() {
            return Ok(());
        }
        let message = format!("the requirements of `{}` are not pinned beside this runtime's", config.name(db));
        Err(vec![rules::NOT_LOCKED.at(config::place_of(db, config, "requirements"), message, "run `ziac lock`")])
    }

    /// The cached copy of a fetched repository as it is pinned, whatever revision of it is named now.
    pub fn pinned_copy(&self, source: &GitSource) -> Option<std::path::PathBuf> {
        crate::cache::verified(&self.git.iter().find(|pin| pin.is_of(source))?.hash)
    }

    /// Nothing where the configuration asks for no package, or they are not pinned yet.
    fn pins_of(&self, db: &dyn Db, config: File) -> Judged<Option<(&String, &requirements::Pins)>> {
        let keys = requirements::wanted(db, config)?.map(|wanted| [wanted.key_on(target(db, config)), wanted.key()]);
        Ok(keys.iter().flatten().find_map(|key| self.requirements.get_key_value(key)))
    }

    /// Whether the lock pins this spec and these builds. `runtime` is the runtime's own pinned requirements.
    pub fn judge(&self, spec: &Spec<'_>, builds: &[(File, CheckedSpec)], runtime: &Requirements) -> Judged<()> {
        let (db, here) = (spec.db, layer_loc(spec.db, spec.layer));
        let stale = |at: Loc, message: String| Err(vec![rules::NOT_LOCKED.at(at, message, "run `ziac lock`")]);
        if !self.exists() {
            return stale(here, format!("this project has no `{}`", Self::FILE));
        }
        self.refuse_crossing(db, spec.layer)?;
        needs::check(db, spec.layer, &Vec::from_iter(builds.iter().map(|build| build.0)))?;
        let changed = |what: String| format!("{what} has changed since `{}` was written", Self::FILE);
        let is_pinned = |layer: File| git_parent(db, layer).is_none_or(|source| self.pin(&source).is_some());
        let mut layers = spec.composed.layers.iter().zip(layers(spec));
        if let Some((_, layer)) = layers.find(|(file, layer)| !self.layers.contains(layer) || !is_pinned(**file)) {
            let noun = if spec.layer.is_company(db) { "company" } else { "layer" };
            return stale(here, changed(format!("the {noun} `{}`", layer.id)));
        }
        if self.spec_hash != builds.first().map_or_else(|| digest::spec_hash(spec), |it| it.1.spec_hash().into()) {
            return stale(here, changed("the spec".into()));
        }
        if let Some((source, kept)) = Source::of(db, spec.layer).zip(snapshot::of(db, spec.layer))
            && self.snapshot_of(&source) != Some(&kept.hash)
        {
            return stale(here, changed("the snapshot of `knowledge`".into()));
        }
        for (file, build) in builds {
            let (name, at) = (file.name(db), |field| config::place_of(db, *file, field));
            if document(db, *file).root.text_of("spec_hash") != Some(&self.spec_hash) {
                return stale(at("spec_hash"), format!("`{name}` does not have this spec's `spec_hash`"));
            }
            self.require_pins(db, *file, runtime)?;
            if self.configurations.get(build.config()) != Some(&self.configuration(db, *file, build)?) {
                let part = if spec.layer.is_company(db) { "a worker that it builds" } else { "a file that it ships" };
                return stale(at("target"), changed(format!("`{name}`, or {part},")));
            }
        }
        Ok(())
    }

    fn configuration(&self, db: &dyn Db, file: File, build: &CheckedSpec) -> Judged<Configuration> {
        let root = &document(db, file).root;
        let triggers = root.at(&["bindings", "triggers"]).map_or(&[][..], Item::members);
        Ok(Configuration {
            target: target(db, file).into(),
            schedulers: triggers.iter().filter_map(|it| it.item.text_of("scheduler")).map(Into::into).collect(),
            requirements: self.pins_of(db, file)?.map(|(key, _)| key.clone()),
            build_hash: build.build_hash().into(),
        })
    }

    /// Pins the spec, and as yet no configuration.
    fn of(spec: &Spec<'_>, git: Vec<GitPin>, runtime: &Requirements) -> Self {
        Self {
            format: stored::FORMAT,
            toolchain: toolchain(runtime.common),
            spec_hash: digest::spec_hash(spec),
            layers: layers(spec),
            git,
            artifacts: resolved::labelled(spec).1,
            ..Self::default()
        }
    }
}

fn target(db: &dyn Db, config: File) -> &str {
    document(db, config).root.text_of("target").unwrap_or_default()
}

/// A layer's digest is of its own fields' meaning, so layout, prose and its folder's name leave it alone.
fn layers(spec: &Spec<'_>) -> Vec<Layer> {
    let pin = |layer: &File| {
        let own = document(spec.db, *layer).root.with("extends", None).with("manifest", None);
        Layer {
            id: layer_id(spec.db, *layer).into(),
            version: header(spec.db, *layer).at(&["package", "version"]).and_then(Item::text).map(Into::into),
            hash: digest::of(spec, |style| render(spec.shape(), &own, style)),
        }
    };
    spec.composed.layers.iter().map(pin).collect()
}

fn toolchain(runtime: &str) -> BTreeMap<String, String> {
    let version = |name| runtime.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    let versions = [
        ("ziac", env!("CARGO_PKG_VERSION")),
        ("af_spec", "1"),
        ("python", requirements::PYTHON),
        ("pyright", version("pyright==").unwrap_or_default()),
        ("pydantic", version("pydantic==").unwrap_or_default()),
        ("runtime_requirements", &sha256(runtime)),
        ("target_profiles", &sha256(include_str!("../../../stdlib/horizontal/targets.json"))),
    ];
    versions.into_iter().map(|(name, version)| (name.into(), version.into())).collect()
}
