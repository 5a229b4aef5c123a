//! One layer in the catalog, with the status that its evidence supports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use ziac_core::chain::chain;
use ziac_core::fields::LAYER;
use ziac_core::gates::{Stage, verdict};
use ziac_core::output::digest::sha256;
use ziac_core::report::shown_path;
use ziac_core::{Database, Db, DiskEntry, SPEC_FILE, configurations};
use ziac_project::records::evidence::Evidence;
use ziac_project::{Project, records};
use ziac_tools::listing::Listing;

use crate::commands::job::offer;
use crate::render::url_path;

pub const PAGES: &str = "pages";
/// Most things earn nobody anything.
const OPTIONAL: &str = "earning";

#[derive(Serialize)]
pub struct Entry {
    pub card: Card,
    listing: Listing,
    links: Vec<Link>,
    #[serde(skip)]
    folder: PathBuf,
    /// For a worker with current evidence, the folders of its layers.
    #[serde(skip)]
    proves: Vec<PathBuf>,
    #[serde(skip)]
    is_clean: bool,
}

/// What the front page and the report say of it.
#[derive(Serialize)]
pub struct Card {
    pub path: String,
    pub page: String,
    id: String,
    kind: String,
    title: String,
    icon: String,
    blurb: String,
    about: String,
    pub area: String,
    pub tags: Vec<String>,
    pub tier: String,
    pub team: String,
    pub claimed: String,
    pub status: &'static str,
    /// Why it has that status.
    pub basis: String,
    pub lacks: Vec<&'static str>,
}

#[derive(Serialize)]
struct Link {
    text: String,
    /// Empty where it leads nowhere.
    href: String,
}

impl Entry {
    /// `sources` stands before a path of the tree in a link.
    pub fn read(db: &Database, folder: &Path, found: &[DiskEntry], root: &Path, sources: &str) -> Option<Self> {
        found.iter().find(|entry| entry.name == SPEC_FILE)?;
        let layer = db.file(&folder.join(SPEC_FILE));
        let is_clean = !ziac_project::check_folder(db, folder, found, root, None).is_some_and(|it| it.has_errors());
        let listing = Listing::of(db, layer, is_clean);
        let stage = verdict(db, layer).map(|verdict| verdict.stage);
        let has_records = found.iter().any(|entry| entry.name == records::FOLDER);
        let proof = (is_clean && has_records && stage == Some(Stage::Worker)).then(|| proof(folder)).flatten();
        let layers = chain(db, layer).layers.iter().filter(|it| proof.is_some() && !it.is_built_in(db));
        let texts = |name: &str| listing.manifest[name].as_array().into_iter().flatten().filter_map(Value::as_str);
        let own = [SPEC_FILE].into_iter().chain(texts("links").filter(|it| *it != SPEC_FILE));
        let links = own.map(|text| Link::of(text, folder, root, sources)).collect();
        let mut card = Card::of(&listing, shown_path(folder, root), texts("tags").map(Into::into).collect());
        (card.status, card.basis) = match (card.claimed.as_str(), stage, proof.as_ref()) {
            _ if !is_clean => ("stub", "It has errors, which `ziac check` lists.".into()),
            (_, Some(Stage::Draft), _) => ("stub", "It is a draft, with open decisions.".into()),
            ("live", _, Some(proof)) => ("live", proof.clone()),
            ("live", Some(Stage::Package), None) => {
                ("partial", "No worker here that builds on it has current evidence.".into())
            }
            ("live", _, None) => {
                ("partial", "No live run of the suite has passed on a current, approved build.".into())
            }
            ("store_only", ..) => ("store_only", "As its manifest says.".into()),
            ("partial", ..) => ("partial", "As its manifest says.".into()),
            ("stub", ..) => ("stub", "As its manifest says.".into()),
            _ => ("stub", "Its manifest gives no status.".into()),
        };
        let proves = layers.map(|layer| layer.folder(db).into()).collect();
        let mut entry = Self { card, listing, links, folder: folder.into(), proves, is_clean };
        let fields = LAYER.field(&["manifest"])?.shape.fields().iter().map(|field| field.name);
        entry.card.lacks = fields.filter(|name| *name != OPTIONAL && !entry.has(name)).collect();
        Some(entry)
    }

    pub fn has(&self, field: &str) -> bool {
        match &self.listing.manifest[field] {
            Value::String(text) => !text.trim().is_empty(),
            Value::Array(items) => !items.is_empty(),
            other => !other.is_null(),
        }
    }
}

impl Card {
    fn of(listing: &Listing, path: String, tags: Vec<String>) -> Self {
        let text =
            |pointer: &str| listing.manifest.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        let first = |texts: &[&String]| {
            texts.iter().find(|it| !it.trim().is_empty()).map(|it| (*it).clone()).unwrap_or_default()
        };
        let path = if path.is_empty() { ".".into() } else { path };
        // Two layers may share an id, and two paths may differ only in case.
        let name: String = listing.id.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '-').take(40).collect();
        Self {
            page: format!("{PAGES}/{name}-{}.html", ziac_project::approval::short(&sha256(&path))),
            id: listing.id.clone(),
            kind: if listing.kind == "project" { "worker" } else { "package" }.into(),
            title: first(&[&text("/title"), &listing.id, &path]),
            icon: text("/icon"),
            blurb: first(&[&text("/blurb"), &listing.description]),
            about: text("/about"),
            area: text("/area"),
            tags,
            tier: text("/license/tier"),
            team: text("/team"),
            claimed: text("/status"),
            status: "",
            basis: String::new(),
            lacks: Vec::new(),
            path,
        }
    }
}

impl Link {
    fn of(text: &str, folder: &Path, root: &Path, sources: &str) -> Self {
        let (path, fragment) =
            text.split_once('#').map_or((text, String::new()), |(path, it)| (path, format!("#{}", url_path(it))));
        let file = || Some(folder.join(path)).filter(|_| Path::new(path).is_relative())?.canonicalize().ok();
        let local = || Some(format!("{sources}/{}{fragment}", url_path(&shown_path(&file()?, root))));
        Self { text: text.into(), href: if is_url(text) { text.into() } else { local().unwrap_or_default() } }
    }
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

/// A passing run on what `build` would generate now. A scripted model counts only for a worker that has no model.
fn proof(folder: &Path) -> Option<String> {
    let project = Project::open(folder).ok().filter(|_| folder.join(records::FOLDER).join("evals").is_dir())?;
    configurations(&project.db, project.layer).into_iter().find_map(|config| {
        let spec = project.approved_build(config, ziac_codegen::RUNTIME_REQUIREMENTS).ok()?;
        let has_model = spec.contract()["spec"]["roles"].as_array().is_some_and(|roles| !roles.is_empty());
        let output = ziac_codegen::direct::generate(&spec, &offer::known(&project, &spec)).ok()?;
        let (runs, _) = Evidence::standing(&project, &output.files).ok()?;
        let run = runs.iter().find(|run| run.live || !has_model).filter(|_| runs.iter().all(|run| run.passed))?;
        Some(format!("The suite passed on the current build of `{}` at {}.", spec.config(), run.time))
    })
}

/// A package is live through a worker that builds on it.
pub fn settle_packages(entries: &mut [Entry]) {
    let proofs = entries.iter().flat_map(|worker| worker.proves.iter().map(|it| (it.clone(), worker.card.id.clone())));
    let proofs: BTreeMap<PathBuf, String> = proofs.collect();
    for entry in entries.iter_mut().filter(|it| it.is_clean && it.card.claimed == "live" && it.card.status != "live") {
        if let Some(worker) = proofs.get(&entry.folder) {
            let basis = format!("The suite passed on the current build of `{worker}`, which builds on it.");
            (entry.card.status, entry.card.basis) = ("live", basis);
        }
    }
}
