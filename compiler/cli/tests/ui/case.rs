//! Reads the cases of `tests/ui`, whose README gives their format, and lays one out in a folder.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ui")
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

pub fn ziac(folder: &Path, words: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_ziac")).args(words).current_dir(folder).output().unwrap()
}

pub struct Case {
    pub rule: String,
    diff: String,
}

#[derive(Clone, Copy)]
pub enum Side {
    Failing,
    Repaired,
}

pub struct Laid {
    pub folder: TempDir,
    /// The command whose output is judged.
    command: String,
    /// Each marker: its file, its line's text, and its severity and rule.
    pub markers: Vec<(String, String, String)>,
}

pub fn all() -> Vec<Case> {
    let is_family = |path: &PathBuf| path.extension().is_some_and(|it| it == "md") && !path.ends_with("README.md");
    let mut cases = Vec::new();
    for family in entries(&root()).filter(is_family) {
        for section in fs::read_to_string(family).unwrap().split("\n## ").skip(1) {
            let (rule, rest) = section.split_once("\n```diff\n").unwrap();
            cases.push(Case { rule: rule.into(), diff: rest.split_once("```").unwrap().0.into() });
        }
    }
    cases
}

impl Case {
    pub fn lay_out(&self, side: Side) -> Laid {
        let named = ["branch", "firm"].into_iter().find(|folder| self.diff.contains(&format!("# {folder}/")));
        let command = format!("check {}", named.unwrap_or("worker"));
        let mut laid = Laid { folder: TempDir::new().unwrap(), command, markers: Vec::new() };
        for layer in entries(&root().join("base")) {
            let copy = laid.folder.path().join(layer.file_name().unwrap());
            fs::create_dir(&copy).unwrap();
            entries(&layer).for_each(|file| _ = fs::copy(&file, copy.join(file.file_name().unwrap())).unwrap());
        }
        let other = if matches!(side, Side::Failing) { '+' } else { '-' };
        let (mut file, mut pending) = ("worker/agent.spec.md", BTreeMap::<&str, String>::new());
        let mut lines = self.diff.lines().filter(|line| !line.starts_with(other)).peekable();
        while let Some(line) = lines.next().map(|line| line.get(1..).unwrap_or("")) {
            let (text, marker) = line.split_once("#~ ").map_or((line, ""), |(text, mark)| (text.trim_end(), mark));
            let mut place = (file, text);
            if let Some(name) = text.strip_prefix("# ") {
                file = name;
            } else if let Some(command) = text.strip_prefix("$ ziac ") {
                laid.write(&mut pending);
                (laid.command, place) = (command.into(), ("", ""));
                let output = lines.peek().map(|_| laid.run(&[]));
                assert!(output.as_ref().is_none_or(|it| it.status.success()), "{}: {command}: {output:?}", self.rule);
            } else {
                *pending.entry(file).or_default() += &format!("{text}\n");
            }
            laid.markers.extend((!marker.is_empty()).then(|| (place.0.into(), place.1.into(), marker.into())));
        }
        laid.write(&mut pending);
        laid
    }

    /// A full build installs the worker's Python environment.
    pub fn needs_python(&self) -> bool {
        self.diff.lines().any(|line| {
            line.contains("$ ziac package") || (line.contains("$ ziac build") && !line.contains("--no-eval"))
        })
    }
}

impl Laid {
    pub fn run(&self, flags: &[&str]) -> Output {
        ziac(self.folder.path(), &[&self.command.split_whitespace().collect::<Vec<_>>(), flags].concat())
    }

    fn new_key(&self) -> String {
        let file = self.folder.path().join("id_ed25519");
        assert!(
            Command::new("ssh-keygen").args(["-qt", "ed25519", "-N", "", "-f"]).arg(&file).status().unwrap().success()
        );
        fs::read_to_string(file.with_extension("pub")).unwrap().split(' ').nth(1).unwrap().into()
    }

    fn write(&self, pending: &mut BTreeMap<&str, String>) {
        for (name, lines) in std::mem::take(pending) {
            let (name, form) = name.split_once(" (").unwrap_or((name, ""));
            let path = self.folder.path().join(name);
            let base = root().join(if name.ends_with(".build.yaml") {
                "local.build.yaml".into()
            } else {
                format!("base/{name}")
            });
            let text = match fs::read_to_string(&base) {
                Ok(base) if form.is_empty() && (name.ends_with(".spec.md") || name.ends_with(".yaml")) => {
                    overlay(&base, &lines)
                }
                _ => lines,
            };
            // Built here, so that no file of the repository holds the shape of a credential.
            let text = text.replace("ghp_…", &format!("ghp_{}", "a1B2c3D4e5F6".repeat(3)));
            let text = if text.contains("AAAA…") { text.replace("AAAA…", &self.new_key()) } else { text };
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match form {
                "saved as Latin-1)" => fs::write(path, text.chars().map(|it| it as u8).collect::<Vec<_>>()).unwrap(),
                "a link to itself)" => fs::remove_file(&path).and_then(|()| symlink(&path, &path)).unwrap(),
                _ => fs::write(path, text).unwrap(),
            }
        }
    }
}

/// `lines` go at the end of the fields, in place of the top-level fields that they set.
fn overlay(base: &str, lines: &str) -> String {
    let is_set = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| lines.lines().any(|it| it.starts_with(&format!("{key}:"))))
    };
    let (mut kept, mut is_replaced) = (String::new(), false);
    for line in base.lines() {
        is_replaced = if line.starts_with(' ') { is_replaced } else { is_set(line) };
        kept.extend([line, "\n"].into_iter().filter(|_| !is_replaced));
    }
    match kept.strip_suffix("---\n") {
        Some(fields) => format!("{fields}{lines}---\n"),
        None => kept + lines,
    }
}
