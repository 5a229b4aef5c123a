//! One editor's state: what it can do, what it has open, and what it has been told.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::runtime::Handle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::*;
use ziac_core::{Database, Db, File, Loc, is_source, source};

use super::capabilities::Abilities;
use super::lines::{Index, Lines};
use super::uris::Uris;
use super::watch::WatchedDisk;
use super::worker::{Background, Queue};
use crate::workspace::Workspace;

pub struct Session {
    pub workspace: Workspace,
    pub abilities: Abilities,
    pub uris: Uris,
    /// Of each open file.
    pub versions: BTreeMap<PathBuf, i32>,
    /// A hash of the diagnostics that the editor has or would pull, where there are any.
    pub told: BTreeMap<PathBuf, u64>,
    /// The files that were edited since diagnostics were last told.
    pub edited: Vec<PathBuf>,
    /// Whether the editor may hold hints or colours that another file's change has outdated.
    pub has_outside_change: bool,
    pub client: Client,
    pub runtime: Handle,
    pub example: super::Example,
    /// A branch switch brings many changes, which are taken in together.
    changed_on_disk: Vec<PathBuf>,
    /// Until the editor is told of its trouble.
    disk: Option<Arc<WatchedDisk>>,
}

impl Session {
    pub fn new(client: Client, runtime: Handle, queue: Queue<Self>, example: super::Example) -> Self {
        let changed = move |paths| queue.tell(|session| session.changed_on_disk.extend(paths));
        let disk = Arc::new(WatchedDisk::new(changed));
        Self {
            workspace: Workspace::new(disk.clone()),
            abilities: Abilities::default(),
            uris: Uris::default(),
            versions: BTreeMap::new(),
            told: BTreeMap::new(),
            edited: Vec::new(),
            has_outside_change: false,
            client,
            runtime,
            example,
            changed_on_disk: Vec::new(),
            disk: Some(disk),
        }
    }

    pub fn change_folders(&mut self, added: &[Uri], removed: &[Uri]) {
        let [added, removed]: [Vec<PathBuf>; 2] =
            [added, removed].map(|uris| uris.iter().filter_map(|uri| self.uris.learn_folder(uri)).collect());
        self.workspace.change_roots(|roots| {
            roots.retain(|root| !removed.contains(root));
            roots.extend(added);
        });
    }

    pub fn open(&mut self, document: TextDocumentItem) {
        let Some(path) = self.uris.learn_file(&document.uri) else { return };
        self.withdraw_pushed(&path);
        self.workspace.open(&path, document.text);
        self.versions.insert(path.clone(), document.version);
        self.edited.push(path);
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        let path = self.uris.file(&params.text_document.uri);
        let Some(path) = path.filter(|path| self.versions.contains_key(path)) else { return };
        let encoding = self.abilities.encoding;
        self.workspace.edit(&path, |text| {
            for change in params.content_changes {
                let span = change.range.map(|range| Lines { text, index: &Index::new(text, encoding) }.span(range));
                text.replace_range(span.map_or(0..text.len(), |span| span.range()), &change.text);
            }
        });
        self.versions.insert(path.clone(), params.text_document.version);
        self.edited.push(path);
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(path) = self.uris.file(uri) else { return };
        if self.is_pulled(&path) {
            self.told.remove(&path);
        }
        if self.versions.remove(&path).is_some() {
            self.workspace.close(&path);
            self.has_outside_change = true;
        }
    }

    pub fn note_changes(&mut self, uris: impl IntoIterator<Item = Uri>) {
        self.changed_on_disk.extend(uris.into_iter().filter_map(|uri| self.uris.file(&uri)));
    }

    pub fn take_in_changes(&mut self) {
        let changed = std::mem::take(&mut self.changed_on_disk);
        if !changed.is_empty() {
            self.has_outside_change |= self.workspace.reload(&changed);
        }
    }

    pub fn db(&self) -> &Database {
        &self.workspace.db
    }

    /// Nothing for a file that is neither a spec nor a configuration.
    pub fn source(&self, uri: &Uri) -> Option<File> {
        let path = self.uris.file(uri)?;
        is_source(&path).then(|| self.db().file(&path))
    }

    pub fn cursor(&self, at: &TextDocumentPositionParams) -> Option<(File, u32)> {
        self.source(&at.text_document.uri).map(|file| (file, self.lines(file).offset(at.position)))
    }

    pub fn lines(&self, file: File) -> Lines<'_> {
        Lines::of(self.db(), file, self.abilities.encoding)
    }

    pub fn location(&self, loc: Loc) -> Option<Location> {
        let range = self.lines(loc.file).range(source::locate(self.db(), loc));
        Some(Location::new(self.uris.of(self.db(), loc.file)?, range))
    }
}

impl Background for Session {
    fn step(&mut self) -> bool {
        self.take_in_changes();
        if self.workspace.has_stale() {
            self.workspace.check_one();
            return true;
        }
        self.tell_diagnostics();
        if let Some(disk) = self.disk.take_if(|disk| disk.trouble.get().is_some()) {
            let cause = disk.trouble.get().map_or("", String::as_str);
            let message = format!("ziac cannot watch every folder, so it may miss changes on the disk: {cause}");
            self.runtime.block_on(self.client.show_message(MessageType::WARNING, message));
        }
        false
    }
}
