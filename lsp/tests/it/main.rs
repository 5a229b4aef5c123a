//! The features, on a copy of `tests/fixture` in memory. `$0` in an edit marks the cursor.
#![expect(clippy::unwrap_used, clippy::string_slice, reason = "a test fails by panicking")]

mod company;
mod completion;
mod fixes;
mod hover;
mod incremental;
mod navigation;
mod rename;
mod structure;
mod typing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ziac_core::report::Finding;
use ziac_core::{Database, Db, Disk, File, Loc, MemoryDisk, source};
use ziac_lsp::features::Edit;
use ziac_lsp::workspace::Workspace;

const PRACTICE: &str = "practice/agent.spec.md";
const DESK: &str = "desk/agent.spec.md";
const CONFIG: &str = "desk/local.build.yaml";

struct Editor {
    workspace: Workspace,
    disk: Arc<MemoryDisk>,
    cursor: Option<(File, u32)>,
}

fn path(name: &str) -> PathBuf {
    Path::new("/specs").join(name)
}

/// The fixture with one unsaved edit.
fn edited(name: &str, from: &str, to: &str) -> Editor {
    Editor::new().edit(name, from, to)
}

/// The fixture with the cursor in some of its text.
fn at(name: &str, marked: &str) -> Editor {
    edited(name, &marked.replace("$0", ""), marked)
}

impl Editor {
    fn new() -> Self {
        Self::with_database(Database::new)
    }

    fn with_database(database: impl FnOnce(Arc<dyn Disk>) -> Database) -> Self {
        let (disk, root) =
            (Arc::new(MemoryDisk::default()), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixture"));
        let mut pending = vec![root.clone()];
        while let Some(next) = pending.pop() {
            match next.read_dir() {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => disk.write(path("").join(next.strip_prefix(&root).unwrap()), std::fs::read(&next).unwrap()),
            }
        }
        let mut workspace = Workspace::with_database(disk.clone(), database);
        workspace.change_roots(|roots| roots.push("/specs".into()));
        Self { workspace, disk, cursor: None }
    }

    fn edit(mut self, name: &str, from: &str, to: &str) -> Self {
        assert!(self.text(name).contains(from), "{name} has no {from:?}");
        let text = self.text(name).replacen(from, to, 1);
        self.cursor = text.find("$0").map(|offset| (self.file(name), offset as u32)).or(self.cursor);
        self.workspace.open(&path(name), text.replace("$0", ""));
        self
    }

    /// Adds enough comments to have the file cut into pieces.
    fn enlarged(self, name: &str) -> Self {
        self.edit(
            name,
            "\n---\n",
            &format!("\n{}---\n", "# Comments make the file large enough to be cut.\n".repeat(200)),
        )
    }

    fn apply(&mut self, mut edits: Vec<Edit>) {
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.span));
        for edit in edits {
            let (path, mut text) = (edit.file.path(self.db()).to_owned(), edit.file.text(self.db()).to_owned());
            text.replace_range(edit.span.range(), &edit.text);
            self.workspace.open(&path, text);
        }
    }

    fn db(&self) -> &Database {
        &self.workspace.db
    }

    fn file(&self, name: &str) -> File {
        self.db().file(&path(name))
    }

    fn text(&self, name: &str) -> &str {
        self.file(name).text(self.db())
    }

    fn findings(&mut self, name: &str) -> Vec<Finding> {
        self.workspace.check_all();
        self.workspace.findings(&path(name))
    }

    /// The rules that the three sources break.
    fn faults(&mut self) -> Vec<&'static str> {
        [PRACTICE, DESK, CONFIG].into_iter().flat_map(|name| self.findings(name)).map(|finding| finding.rule).collect()
    }

    /// Such as "desk/agent.spec.md: - id: ask", with the line that the place starts on.
    fn show(&self, loc: Loc) -> String {
        let (text, start) = (loc.file.text(self.db()), source::locate(self.db(), loc).start as usize);
        let line = text[text[..start].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
        format!("{}: {}", loc.file.path(self.db()).to_string_lossy().trim_start_matches("/specs/"), line.trim())
    }
}

#[test]
fn the_fixture_is_clean() {
    assert_eq!(Editor::new().faults(), [""; 0]);
}
