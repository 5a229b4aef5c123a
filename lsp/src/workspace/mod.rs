//! The layers that an editor can see, with its unsaved text, and what `ziac check` says of them.

mod overlay;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ziac_core::chain::chain;
use ziac_core::report::{Finding, Report};
use ziac_core::{Database, Db, Disk, File, check_layer, configurations, is_source};

use self::overlay::Overlay;

/// The search for layers stops here, in case a workspace is a whole home folder.
const MOST_FOLDERS: usize = 20_000;

pub struct Workspace {
    pub db: Database,
    overlay: Arc<Overlay>,
    roots: Vec<PathBuf>,
    /// By the path of each one's spec.
    layers: BTreeMap<PathBuf, Checked>,
    /// By the file that they are in, and then by the spec of the layer that met them.
    findings: BTreeMap<PathBuf, BTreeMap<PathBuf, Vec<Finding>>>,
    /// The layers to check again.
    stale: BTreeSet<PathBuf>,
    /// The files whose findings may have changed.
    touched: BTreeSet<PathBuf>,
}

#[derive(Default)]
struct Checked {
    /// The files in which it found something.
    faulty: BTreeSet<PathBuf>,
    /// The folders of its chain, which hold every file that it reads. Nothing where the chain is not whole,
    /// and for a company, which reads its workers too.
    reads: Option<Vec<PathBuf>>,
}

impl Workspace {
    pub fn new(disk: Arc<dyn Disk>) -> Self {
        Self::with_database(disk, Database::new)
    }

    /// For a database that is observed.
    pub fn with_database(disk: Arc<dyn Disk>, database: impl FnOnce(Arc<dyn Disk>) -> Database) -> Self {
        let overlay = Arc::new(Overlay::new(disk));
        let (roots, layers, findings, stale, touched) = Default::default();
        Self { db: database(overlay.clone()), overlay, roots, layers, findings, stale, touched }
    }

    pub fn change_roots(&mut self, change: impl FnOnce(&mut Vec<PathBuf>)) {
        change(&mut self.roots);
        self.discover();
    }

    /// Each layer under the roots, and that of each open spec or configuration.
    pub fn layers(&self) -> Vec<File> {
        self.layers.keys().map(|spec| self.db.file(spec)).collect()
    }

    pub fn open(&mut self, path: &Path, text: String) {
        self.overlay.buffers().insert(path.into(), text);
        self.reload(&[path.into()]);
        self.discover();
        self.touched.insert(path.into());
    }

    pub fn edit(&mut self, path: &Path, change: impl FnOnce(&mut String)) {
        self.overlay.buffers().get_mut(path).map(change);
        self.db.reload(path);
        self.invalidate(path);
        self.touched.insert(path.into());
    }

    /// Unsaved changes are dropped, and the file on the disk counts again.
    pub fn close(&mut self, path: &Path) {
        self.overlay.buffers().remove(path);
        self.reload(&[path.into()]);
        self.discover();
        self.touched.insert(path.into());
    }

    /// Takes in that these files or folders were made, changed, moved or removed. Says whether that mattered.
    pub fn reload(&mut self, changed: &[PathBuf]) -> bool {
        let changed: BTreeSet<&Path> = changed.iter().map(PathBuf::as_path).collect();
        let parents: BTreeSet<&Path> = changed.iter().filter_map(|path| path.parent()).collect();
        let is_changed = |path: &Path| parents.contains(path) || path.ancestors().any(|above| changed.contains(above));
        let matters = self.db.reload_where(is_changed);
        if matters {
            self.discover();
            // A link or a lock can bring in any folder, and a layer that nothing touched is quickly checked.
            self.stale.extend(self.layers.keys().cloned());
        }
        matters
    }

    pub fn has_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    /// Checks one layer that is out of date. If that panics, the layer has no findings until it changes again.
    pub fn check_one(&mut self) {
        let Some(spec) = self.stale.pop_first() else { return };
        let Some(before) = self.layers.get_mut(&spec).map(std::mem::take) else { return };
        self.forget(&spec, before);
        let (db, layer) = (&self.db, self.db.file(&spec));
        let findings = Report::findings(db, &check_layer(db, layer, &configurations(db, layer)), Path::new(""));
        let chain = chain(db, layer);
        let reads = (chain.is_whole && !layer.is_company(db))
            .then(|| chain.layers.iter().map(|layer| layer.folder(db).into()).collect());
        let mut faulty = BTreeSet::new();
        for finding in findings {
            let path = finding.span.path.clone();
            self.findings.entry(path.clone()).or_default().entry(spec.clone()).or_default().push(finding);
            faulty.insert(path);
        }
        self.touched.extend(faulty.iter().cloned());
        self.layers.insert(spec, Checked { faulty, reads });
    }

    pub fn check_all(&mut self) {
        while self.has_stale() {
            self.check_one();
        }
    }

    /// What the last checks found in a file. A parent's fault is told once, however many layers meet it.
    pub fn findings(&self, path: &Path) -> Vec<Finding> {
        let diagnostics = self.findings.get(path).into_iter().flat_map(BTreeMap::values).flatten().cloned().collect();
        Report::join([Report { diagnostics, ..Report::default() }]).diagnostics
    }

    /// The files that were edited, or whose findings may have changed, since the last call.
    pub fn take_touched(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.touched)
    }

    fn forget(&mut self, spec: &Path, checked: Checked) {
        for path in checked.faulty {
            self.findings.entry(path.clone()).or_default().remove(spec);
            self.touched.insert(path);
        }
    }

    fn invalidate(&mut self, path: &Path) {
        let may_read = |checked: &Checked| {
            checked.reads.as_ref().is_none_or(|folders| folders.iter().any(|folder| path.starts_with(folder)))
        };
        self.stale.extend(self.layers.iter().filter(|(_, checked)| may_read(checked)).map(|(it, _)| it.clone()));
    }

    fn discover(&mut self) {
        let db = &self.db;
        let specs =
            |folder: &Path| Vec::from_iter(ziac_project::specs_among(db.list(folder)).map(|name| folder.join(name)));
        let open: Vec<PathBuf> = self.overlay.buffers().keys().cloned().collect();
        let sources = open.iter().filter(|path| is_source(path));
        let mut found: BTreeSet<PathBuf> = sources.filter_map(|path| path.parent()).flat_map(specs).collect();
        let mut queue = VecDeque::from_iter(self.roots.iter().cloned().map(ziac_project::Folder::root));
        for _ in 0..MOST_FOLDERS {
            let Some(folder) = queue.pop_front() else { break };
            queue.extend(folder.deeper(db.list(&folder.path), |path| db.file(path).text(db).into()));
            found.extend(specs(&folder.path));
        }
        for (spec, gone) in Vec::from_iter(self.layers.extract_if(.., |spec, _| !found.remove(spec))) {
            self.forget(&spec, gone);
        }
        self.stale.extend(found.iter().cloned());
        self.layers.extend(found.into_iter().map(|spec| (spec, Checked::default())));
    }
}
