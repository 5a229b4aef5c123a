//! The projects of `tests/language/base`, on a disk in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use ziac_core::report::{Finding, Report, Severity};
use ziac_core::{Database, Db, MemoryDisk, check_layer, configurations, output};

pub const LAYERS: [&str; 5] = ["shop", "branch", "worker", "helper", "lab"];

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/language")
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[derive(Clone, Debug)]
pub struct World(pub BTreeMap<String, String>);

impl World {
    pub fn base() -> Self {
        let base = root().join("base");
        let read = |file: PathBuf| {
            (file.strip_prefix(&base).unwrap().to_str().unwrap().into(), fs::read_to_string(&file).unwrap())
        };
        Self(entries(&base).iter().flat_map(|layer| entries(layer)).map(read).collect())
    }

    /// A layer's folder stands for its spec, and `build` for the worker's configuration.
    pub fn file(&mut self, name: &str) -> &mut String {
        let path = match name {
            "build" => "worker/local.build.yaml".into(),
            _ if name.contains('/') => name.into(),
            _ => format!("{name}/agent.spec.md"),
        };
        self.0.entry(path).or_default()
    }

    /// Adds lines to the fields of a spec, or to the end of another file.
    pub fn add(&mut self, name: &str, lines: &str) {
        let text = self.file(name);
        text.insert_str(text.find("\n---\n").map_or(text.len(), |end| end + 1), &format!("{lines}\n"));
    }

    /// Puts a record first in a list such as `worker.tools` or `lab.nodes`, which it starts where there is none.
    pub fn add_record(&mut self, place: &str, record: &str) {
        let (name, list) = place.split_once('.').unwrap();
        let (head, indent) =
            if list == "nodes" { ("graph:\n  nodes:".into(), "    ") } else { (format!("{list}:"), "  ") };
        if !self.file(name).contains(&format!("\n{head}\n")) {
            self.add(name, &head);
        }
        self.replace(name, &format!("\n{head}\n"), &format!("\n{head}\n{indent}- {record}\n"));
    }

    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = self.file(name);
        assert_eq!(text.matches(old).count(), 1, "`{old}` must stand once in {name}");
        *text = text.replace(old, new);
    }

    pub fn save(&self, disk: &MemoryDisk) {
        self.0.iter().for_each(|(name, text)| disk.write(Path::new("/specs").join(name), text.clone()));
    }

    pub fn open(&self) -> Database {
        let disk = MemoryDisk::default();
        self.save(&disk);
        Database::new(Arc::new(disk))
    }
}

fn spec(db: &Database, folder: &str) -> ziac_core::File {
    db.file(&Path::new("/specs").join(folder).join("agent.spec.md"))
}

pub fn check(db: &Database, folder: &str) -> Vec<Finding> {
    let layer = spec(db, folder);
    Report::new(db, &check_layer(db, layer, &configurations(db, layer)), Path::new("/specs")).diagnostics
}

pub fn errors(db: &Database, folder: &str) -> Vec<Finding> {
    check(db, folder).into_iter().filter(|found| found.severity == Severity::Error).collect()
}

pub fn resolve(db: &Database, folder: &str) -> Value {
    serde_json::json!(output::resolved::resolve(db, spec(db, folder)))
}
