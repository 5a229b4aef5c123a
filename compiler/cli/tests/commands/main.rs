//! The commands that need no Python, as a process on real files.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod approvals;
mod calls;
mod catalog;
mod companies;
mod decisions;
mod diffs;
mod fixes;
mod formats;
mod fuzz;
#[path = "../fuzzing/mod.rs"]
mod fuzzing;
mod generated;
mod hosts;
mod intake;
mod limits;
mod locks;
mod machine;
mod releases;
mod saved;
mod suites;
mod targets;
mod tools;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const PROJECT: &str = "ref-core/agent.spec.md";
const CUSTOMER: &str = "example-academy/agent.spec.md";
const VERTICAL: &str = "education-support/agent.spec.md";

/// A copy of `examples/` to edit.
struct Examples(TempDir);

impl Examples {
    /// With only the configurations `local` and `ci`, and no manifests: the rest would slow most tests, or be edited by mistake.
    fn new() -> Self {
        let examples = Self::whole();
        for name in files(examples.0.path(), "".as_ref()).iter().filter_map(|name| name.to_str()) {
            if name.ends_with(".build.yaml") && !["ref-core/local.build.yaml", "ref-core/ci.build.yaml"].contains(&name)
            {
                fs::remove_file(examples.path(name)).unwrap();
            } else if let Some((fields, rest)) = examples.read(name).split_once("\nmanifest:\n") {
                examples.write(name, format!("{}\n---\n{}", fields.trim_end(), rest.split_once("\n---\n").unwrap().1));
            }
        }
        examples.ok(&["lock", "ref-core"]);
        examples
    }

    fn whole() -> Self {
        let examples = Self(TempDir::new().unwrap());
        for name in ["education-support", "example-academy", "ref-core"] {
            examples.copy(&format!("examples/{name}"), name);
        }
        examples
    }

    /// `from` is a folder of the repository.
    fn copy(&self, from: &str, to: &str) {
        for name in files(&repository(from), "".as_ref()) {
            self.write(Path::new(to).join(&name), fs::read(repository(from).join(name)).unwrap());
        }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(name).contains(old), "{name} has no {old:?}");
        self.write(name, self.read(name).replacen(old, new, 1))
    }

    /// Adds top-level fields to the project.
    fn add(&self, fields: &str) -> &Self {
        self.edit(PROJECT, "\nmode: 2\n", &format!("\nmode: 2\n{fields}\n"))
    }

    fn run(&self, words: &[&str]) -> Output {
        self.command(env!("CARGO_BIN_EXE_ziac")).args(words).output().unwrap()
    }

    /// With a home and a cache of its own, and no agent.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.path(".home")).env("ZIAC_CACHE_DIR", self.path(".cache"));
        command
    }

    /// Both streams, of a command that must end with this status.
    #[track_caller]
    fn fails(&self, words: &[&str], status: i32) -> String {
        let output = self.run(words);
        let said = format!("{}{}", text(&output.stdout), text(&output.stderr));
        assert_eq!(output.status.code(), Some(status), "{words:?}: {said}");
        said
    }

    #[track_caller]
    fn ok(&self, words: &[&str]) -> String {
        self.fails(words, 0)
    }

    fn git(&self, folder: &str, words: &[&str]) -> &Self {
        let author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"];
        let output = self.command("git").current_dir(self.path(folder)).args(author).args(words).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        self
    }

    fn commit(&self, folder: &str) -> &Self {
        self.git(folder, &["add", "-A"]).git(folder, &["commit", "-qm", "Change"])
    }

    fn records(&self, kind: &str) -> Vec<String> {
        let all = files(self.0.path(), format!("ref-core/.zia/{kind}").as_ref());
        all.iter().filter_map(|name| name.to_str()).filter(|name| name.ends_with(".json")).map(Into::into).collect()
    }

    fn assert_fits(&self, schema: &str, document: &str) {
        let published = fs::read(repository(&format!("grammar/{schema}.schema.json"))).unwrap();
        let [published, document] = [&published, document.as_bytes()].map(|it| serde_json::from_slice(it).unwrap());
        jsonschema::validate(&published, &document).unwrap();
    }

    fn json(&self, words: &[&str]) -> Value {
        serde_json::from_slice(&self.run(words).stdout).unwrap()
    }

    fn findings(&self) -> Vec<Value> {
        self.json(&["check", "--format", "json"])["diagnostics"].as_array().unwrap().clone()
    }

    fn rules(&self) -> Vec<String> {
        self.findings().iter().map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
    }

    fn resolved(&self) -> Value {
        self.json(&["resolve", "ref-core", "--format", "json"])
    }
}

fn repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

/// The files under `folder`, relative to `root`.
fn files(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let names = fs::read_dir(root.join(folder)).unwrap().map(|entry| folder.join(entry.unwrap().file_name()));
    let sources = names.filter(|name| !name.ends_with("dist") && !name.ends_with("__pycache__"));
    sources.flat_map(|name| if root.join(&name).is_dir() { files(root, &name) } else { vec![name] }).collect()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}
