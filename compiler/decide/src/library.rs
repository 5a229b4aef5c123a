//! The pages that a project may cite: the built-in method, each layer's own, and the pinned outside release.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use ziac_core::chain::{chain, horizontal, layer_id};
use ziac_core::gates::citations::{concepts, is_slug, page_in, split};
use ziac_core::read::artifact::exists;
use ziac_core::read::header;
use ziac_core::report::Report;
use ziac_core::snapshot::{self, Snapshot, Source};
use ziac_core::words::{one_of, quoted};
use ziac_core::{Database, Db, File, Item, SPEC_FILE, secrets};
use ziac_project::lock::Lock;
use ziac_project::lock::knowledge::{self, Unavailable};
use ziac_project::{RealDisk, Refusal, real_path};
use ziac_syntax::Span;

use crate::method::unknown;
use crate::record::Record;

type Pages = BTreeMap<String, File>;

pub(crate) struct Library {
    db: Database,
    folder: PathBuf,
    /// The project, or the horizontal where there is no spec yet.
    layer: File,
    /// The nearest layer's first.
    local: Vec<(String, Pages)>,
    source: Option<Source>,
    /// Tried at most once.
    outside: Option<Result<Snapshot, Unavailable>>,
}

pub(crate) struct Passage {
    version: String,
    text: String,
}

/// Uses no network.
pub fn list_spec_versions(dir: &Path) -> Result<Value, Refusal> {
    let library = Library::of(dir)?;
    let local = library.local.iter().map(|(version, pages)| json!({"version": version, "pages": pages.len()}));
    let outside = library.source.iter().map(|source| {
        let pages = library.kept(source).map(|kept| kept.pages.len());
        json!({"version": source.release, "url": secrets::mask(&source.url), "is_fetched": pages.is_some(), "pages": pages})
    });
    Ok(json!({"versions": Vec::from_iter(local.chain(outside))}))
}

/// A version's pages with their concepts, or one page with its text.
pub fn get_spec(dir: &Path, version: &str, page: Option<&str>) -> Result<Value, Refusal> {
    let mut library = Library::of(dir)?;
    let (pages, db) = (library.pages(version)?.map_err(refusal)?, &library.db);
    let ids = |file: File| Vec::from_iter(concepts(db, file).iter().map(|(id, _)| id.as_str()));
    let listed = match page {
        None => pages.iter().map(|(slug, file)| json!({"slug": slug, "concepts": ids(*file)})).collect(),
        Some(slug) => {
            let file = pages.get(slug).ok_or_else(|| unknown("page", slug, pages.keys().map(String::as_str)))?;
            vec![json!({"slug": slug, "text": secrets::mask(file.text(db))})]
        }
    };
    Ok(json!({"version": version, "pages": listed}))
}

/// With no version, it looks where `check` does, and says in which it found the passage.
pub fn resolve_citation(dir: &Path, anchor: &str, version: Option<&str>) -> Result<Value, Refusal> {
    let passage = Library::of(dir)?.find(anchor, version)?.map_err(refusal)?;
    Ok(json!({"anchor": anchor, "version": passage.version, "text": secrets::mask(&passage.text)}))
}

fn refusal(unavailable: Unavailable) -> Refusal {
    Refusal::failed(format!("{}: {}", unavailable.code, unavailable.message), unavailable.action)
}

pub(crate) fn malformed(citation: &str) -> Refusal {
    Refusal::wrong_call(
        format!("{} is not a citation", quoted(citation)),
        "write `page#concept`, as in `deciding#mode`",
    )
}

impl Library {
    fn of(dir: &Path) -> Result<Self, Refusal> {
        let folder = real_path(dir)?;
        let mut library = Self::open(&folder, None);
        if library.source.is_none() {
            library.source = Record::read(&folder)?.knowledge;
        }
        Ok(library)
    }

    /// `named` stands before the spec's own `knowledge`.
    pub fn open(folder: &Path, named: Option<Source>) -> Self {
        let db = Database::new(Arc::new(RealDisk));
        let layer =
            Some(db.file(&folder.join(SPEC_FILE))).filter(|it| exists(&db, *it)).unwrap_or_else(|| horizontal(&db));
        let own = |layer: &File| {
            let version = header(&db, *layer).at(&["package", "version"]).and_then(Item::text);
            let name = layer_id(&db, *layer).to_owned() + &version.map(|it| format!("@{it}")).unwrap_or_default();
            (name, pages_in(&db, layer.folder(&db)))
        };
        let root = horizontal(&db);
        let parents = chain(&db, layer).layers.iter().rev().filter(|it| !it.is_built_in(&db));
        let unspecified = layer.is_built_in(&db).then(|| ("project".to_owned(), pages_in(&db, folder)));
        let local = unspecified.into_iter().chain(parents.chain([&root]).map(own));
        let local = local.filter(|(_, pages)| !pages.is_empty()).collect();
        let source = named.or_else(|| Source::of(&db, layer));
        Self { db, folder: folder.into(), layer, local, source, outside: None }
    }

    fn kept(&self, source: &Source) -> Option<Snapshot> {
        let is_the_specs = Source::of(&self.db, self.layer).as_ref() == Some(source);
        let inherited = || snapshot::of(&self.db, self.layer).filter(|_| is_the_specs).cloned();
        snapshot::in_folder(&self.db, &self.folder, source).or_else(inherited)
    }

    fn versions(&self) -> impl Iterator<Item = &str> + Clone {
        self.local.iter().map(|(version, _)| version.as_str()).chain(self.source.iter().map(|it| it.release.as_str()))
    }

    /// Fetches the outside release the first time that it is wanted.
    fn pages(&mut self, version: &str) -> Result<Result<Pages, Unavailable>, Refusal> {
        if let Some((_, pages)) = self.local.iter().find(|(name, _)| name == version) {
            return Ok(Ok(pages.clone()));
        }
        let Some(source) = self.source.clone().filter(|source| source.release == version) else {
            let action = format!("use {}", one_of(self.versions()));
            return Err(Refusal::wrong_call(format!("this project pins no version {}", quoted(version)), action));
        };
        let outside = match self.outside.take() {
            Some(tried) => tried,
            None => {
                let lock = Lock::read(&self.db, self.db.file(&self.folder.join(SPEC_FILE)));
                let lock = lock.map_err(|found| Refusal::Errors(Report::new(&self.db, &found, &self.folder)))?;
                let kept = self.kept(&source);
                knowledge::obtain(&mut self.db, &self.folder, &source, kept, lock.snapshot_of(&source), &|_| {})?
            }
        };
        Ok(self.outside.insert(outside).clone().map(|snapshot| snapshot.pages))
    }

    /// A citation that is wrong is refused. One that cannot be checked now is only unavailable.
    pub fn find(&mut self, anchor: &str, version: Option<&str>) -> Result<Result<Passage, Unavailable>, Refusal> {
        let (slug, concept) = split(anchor).ok_or_else(|| malformed(anchor))?;
        let versions: Vec<String> =
            version.map_or_else(|| self.versions().map(Into::into).collect(), |it| vec![it.into()]);
        let (mut slugs, mut known) = (Vec::new(), Vec::new());
        for version in versions {
            let pages = match self.pages(&version)? {
                Ok(pages) => pages,
                Err(unavailable) if known.is_empty() => return Ok(Err(unavailable)),
                Err(_) => break,
            };
            if let Some(&page) = pages.get(slug) {
                if let Some(text) = section(&self.db, page, concept) {
                    return Ok(Ok(Passage { version, text }));
                }
                known.extend(concepts(&self.db, page).iter().map(|(id, _)| format!("{slug}#{id}")));
            }
            slugs.extend(pages.into_keys());
        }
        let action = match known.is_empty() {
            true => format!("cite one of the pages {}", one_of(slugs)),
            false => format!("cite {}", one_of(known)),
        };
        Err(Refusal::wrong_call(format!("E-CITE: {} does not resolve", quoted(anchor)), action))
    }
}

fn pages_in(db: &dyn Db, folder: &Path) -> Pages {
    let page = |slug: &str| Some((slug.to_owned(), page_in(db, folder, slug)?));
    let names = db.list(&folder.join("knowledge")).iter().filter_map(|entry| entry.name.strip_suffix(".md"));
    names.filter(|slug| is_slug(slug)).filter_map(page).collect()
}

/// From a concept's heading to the next of its rank or above.
fn section(db: &dyn Db, page: File, concept: &str) -> Option<String> {
    let text = page.text(db);
    let rank = |heading: Span| match heading.of(text).trim().bytes().take_while(|byte| *byte == b'#').count() {
        0 if heading.of(text).trim_end().ends_with('=') => 1,
        0 => 2,
        hashes => hashes,
    };
    let mut headings = concepts(db, page).iter().skip_while(|(id, _)| id != concept).map(|(_, span)| *span);
    let own = headings.next()?;
    let end = headings.find(|next| rank(*next) <= rank(own)).map_or(text.len(), |next| next.start as usize);
    Some(text.get(own.start as usize..end)?.trim_end().into())
}
