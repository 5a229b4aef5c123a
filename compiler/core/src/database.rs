//! The salsa database. The outside world enters here as inputs, each fetched when a query first asks for it.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use salsa::Setter;
use ziac_syntax::Text;
use ziac_syntax::encoding::{Encoding, decode};

pub const SPEC_FILE: &str = "agent.spec.md";
pub const COMPANY_FILE: &str = "company.spec.md";
/// The folder of the built-in layer. Every other path in the database is absolute.
pub const HORIZONTAL: &str = "horizontal@1.0.0";

/// Whether a path or a name is that of a spec or a build configuration.
pub fn is_source(path: impl AsRef<Path>) -> bool {
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy();
    matches!(&*name, SPEC_FILE | COMPANY_FILE) || name.ends_with(crate::config::SUFFIX)
}

macro_rules! built_in {
    ($($name:literal,)+) => { &[$(($name, include_str!(concat!("../../../stdlib/horizontal/", $name)))),+] };
}
const BUILT_IN: &[(&str, &str)] = built_in![
    "agent.spec.md",
    "knowledge/approving-effects.md",
    "knowledge/choosing-a-shape.md",
    "knowledge/choosing-a-target.md",
    "knowledge/choosing-triggers.md",
    "knowledge/deciding.md",
    "knowledge/handling-money.md",
    "knowledge/loops-and-checkers.md",
    "knowledge/placing-data.md",
];

/// What the compiler may ask of the world. Paths are absolute. The database caches every answer.
pub trait Disk: Send + Sync {
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault>;
    /// Sorted by name, and empty where there is no such folder.
    fn list(&self, folder: &Path) -> Vec<DiskEntry>;
    /// Where `relative` leads from `base` once links are followed. `base` has none in it.
    /// A path that does not exist resolves as it is written.
    fn resolve(&self, base: &Path, relative: &Path) -> PathBuf;
    /// The verified local copy of a parent that `project` (a layer's folder) names in git.
    fn fetched(&self, project: &Path, source: &GitSource) -> Option<PathBuf>;
    /// As `YYYY-MM-DD`.
    fn today(&self) -> String;
}

/// A disk that differs from another only in how it reads and lists.
pub trait DiskWrapper: Send + Sync {
    fn inner(&self) -> &dyn Disk;

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault>;

    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        self.inner().list(folder)
    }
}

impl<Wrapper: DiskWrapper> Disk for Wrapper {
    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        DiskWrapper::read(self, path)
    }

    fn list(&self, folder: &Path) -> Vec<DiskEntry> {
        DiskWrapper::list(self, folder)
    }

    fn resolve(&self, base: &Path, relative: &Path) -> PathBuf {
        self.inner().resolve(base, relative)
    }

    fn fetched(&self, project: &Path, source: &GitSource) -> Option<PathBuf> {
        self.inner().fetched(project, source)
    }

    fn today(&self) -> String {
        self.inner().today()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadFault {
    Missing,
    TooLarge,
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DiskEntry {
    pub name: Text,
    /// False for a link, so that no walk leaves its tree or loops.
    pub is_folder: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GitSource {
    pub git: Text,
    pub rev: Text,
    pub path: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(String, Encoding),
    /// Holds the text before the first byte that is none.
    NotText(String),
    Unread(ReadFault),
}

#[salsa::input(debug)]
pub struct File {
    address: Address,
    pub content: Content,
}

/// A path, with what most queries ask of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    path: PathBuf,
    name: Text,
    is_built_in: bool,
}

impl Address {
    fn new(path: &Path) -> Self {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default().into();
        Self { path: path.into(), name, is_built_in: path.starts_with(HORIZONTAL) }
    }
}

impl File {
    pub fn path(self, db: &dyn Db) -> &Path {
        &self.address(db).path
    }

    /// As much of the file as is text.
    pub fn text(self, db: &dyn Db) -> &str {
        match self.content(db) {
            Content::Text(text, _) | Content::NotText(text) => text,
            Content::Unread(_) => "",
        }
    }

    pub fn folder(self, db: &dyn Db) -> &Path {
        self.path(db).parent().unwrap_or(Path::new(""))
    }

    pub fn name(self, db: &dyn Db) -> &str {
        &self.address(db).name
    }

    /// Whether it is a layer's spec or a company's: front matter, and then a body.
    pub fn is_spec(self, db: &dyn Db) -> bool {
        matches!(self.name(db), SPEC_FILE | COMPANY_FILE)
    }

    pub fn is_company(self, db: &dyn Db) -> bool {
        self.name(db) == COMPANY_FILE
    }

    pub fn is_built_in(self, db: &dyn Db) -> bool {
        self.address(db).is_built_in
    }
}

#[salsa::input]
struct Listing {
    #[returns(deref)]
    entries: Vec<DiskEntry>,
}

#[salsa::input]
struct Destination {
    path: Option<PathBuf>,
}

#[salsa::input]
struct Today {
    #[returns(deref)]
    date: String,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn file(&self, path: &Path) -> File;
    fn list(&self, folder: &Path) -> &[DiskEntry];
    fn resolve(&self, base: &Path, relative: &Path) -> PathBuf;
    fn fetched(&self, project: &Path, source: &GitSource) -> Option<PathBuf>;
    fn today(&self) -> &str;
}

/// A clone is another handle on the same data, for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    inputs: Arc<Inputs>,
}

struct Inputs {
    disk: Arc<dyn Disk>,
    files: Table<PathBuf, File>,
    listings: Table<PathBuf, Listing>,
    links: Table<(PathBuf, PathBuf), Destination>,
    packages: Table<(PathBuf, GitSource), Destination>,
    today: OnceLock<Today>,
}

impl Database {
    pub fn new(disk: Arc<dyn Disk>) -> Self {
        Self::with_storage(disk, salsa::Storage::new(None))
    }

    /// `listener` hears salsa's events, such as each query that runs.
    pub fn observed(disk: Arc<dyn Disk>, listener: impl Fn(salsa::Event) + Send + Sync + 'static) -> Self {
        Self::with_storage(disk, salsa::Storage::new(Some(Box::new(listener))))
    }

    fn with_storage(disk: Arc<dyn Disk>, storage: salsa::Storage<Self>) -> Self {
        let (files, listings, links, packages, today) = Default::default();
        Self { storage, inputs: Arc::new(Inputs { disk, files, listings, links, packages, today }) }
    }

    /// Every file that a query has asked for.
    pub fn files(&self) -> impl Iterator<Item = File> {
        self.inputs.files.entries().map(|(_, file)| file)
    }

    /// Reads one file again. Only a real change reruns queries.
    pub fn reload(&mut self, path: &Path) {
        let known = self.inputs.files.lock().get(path).copied();
        if let Some(file) = known {
            let content = self.load(path);
            if *file.content(self) != content {
                file.set_content(self).to(content);
            }
        }
    }

    /// Asks again for everything that the disk has answered so far.
    pub fn reload_all(&mut self) {
        self.reload_where(|_| true);
    }

    /// Asks again for these files and folders, and for every link and package. Says whether any answer changed.
    pub fn reload_where(&mut self, is_wanted: impl Fn(&Path) -> bool) -> bool {
        let (inputs, before) = (Arc::clone(&self.inputs), salsa::plumbing::current_revision(self));
        for (path, _) in inputs.files.entries().filter(|(path, _)| is_wanted(path)) {
            self.reload(&path);
        }
        for (folder, listing) in inputs.listings.entries().filter(|(folder, _)| is_wanted(folder)) {
            let entries = self.load_listing(&folder);
            if listing.entries(self) != entries {
                listing.set_entries(self).to(entries);
            }
        }
        let links =
            inputs.links.entries().map(|((base, path), input)| (input, Some(inputs.disk.resolve(&base, &path))));
        let packages = inputs.packages.entries().map(|((from, git), input)| (input, inputs.disk.fetched(&from, &git)));
        for (destination, path) in links.chain(packages) {
            if *destination.path(self) != path {
                destination.set_path(self).to(path);
            }
        }
        if let Some(today) = inputs.today.get().filter(|today| today.date(self) != inputs.disk.today()) {
            today.set_date(self).to(inputs.disk.today());
        }
        salsa::plumbing::current_revision(self) != before
    }

    fn load(&self, path: &Path) -> Content {
        if let Ok(inside) = path.strip_prefix(HORIZONTAL) {
            let found = BUILT_IN.iter().find(|(name, _)| inside == Path::new(name));
            return found.map_or(Content::Unread(ReadFault::Missing), |it| Content::Text(it.1.into(), Encoding::Utf8));
        }
        match self.inputs.disk.read(path).map(|bytes| decode(&bytes)) {
            Ok(Ok((text, encoding))) => Content::Text(text, encoding),
            Ok(Err(readable)) => Content::NotText(readable),
            Err(fault) => Content::Unread(fault),
        }
    }

    fn load_listing(&self, folder: &Path) -> Vec<DiskEntry> {
        let Ok(inside) = folder.strip_prefix(HORIZONTAL) else { return self.inputs.disk.list(folder) };
        let paths = BUILT_IN.iter().map(|(name, _)| Path::new(name)).filter(|path| path.parent() == Some(inside));
        paths
            .filter_map(|path| Some(DiskEntry { name: path.file_name()?.to_str()?.into(), is_folder: false }))
            .collect()
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Path) -> File {
        self.inputs.files.get_or(path.into(), |path| File::new(self, Address::new(path), self.load(path)))
    }

    fn list(&self, folder: &Path) -> &[DiskEntry] {
        self.inputs.listings.get_or(folder.into(), |folder| Listing::new(self, self.load_listing(folder))).entries(self)
    }

    fn resolve(&self, base: &Path, relative: &Path) -> PathBuf {
        if base.starts_with(HORIZONTAL) {
            return base.join(relative);
        }
        let ask = |_: &_| Destination::new(self, Some(self.inputs.disk.resolve(base, relative)));
        self.inputs.links.get_or((base.into(), relative.into()), ask).path(self).clone().unwrap_or_default()
    }

    fn fetched(&self, project: &Path, source: &GitSource) -> Option<PathBuf> {
        let ask = |_: &_| Destination::new(self, self.inputs.disk.fetched(project, source));
        self.inputs.packages.get_or((project.into(), source.clone()), ask).path(self).clone()
    }

    fn today(&self) -> &str {
        self.inputs.today.get_or_init(|| Today::new(self, self.inputs.disk.today())).date(self)
    }
}

struct Table<Key, Input>(Mutex<FxHashMap<Key, Input>>);

impl<Key, Input> Default for Table<Key, Input> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Clone + Eq + Hash, Input: Copy> Table<Key, Input> {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<Key, Input>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The disk is asked outside the lock. Where two threads race, the first answer stands.
    fn get_or(&self, key: Key, ask: impl FnOnce(&Key) -> Input) -> Input {
        let known = self.lock().get(&key).copied();
        known.unwrap_or_else(|| {
            let input = ask(&key);
            *self.lock().entry(key).or_insert(input)
        })
    }

    fn entries(&self) -> impl Iterator<Item = (Key, Input)> + use<Key, Input> {
        self.lock().clone().into_iter()
    }
}
