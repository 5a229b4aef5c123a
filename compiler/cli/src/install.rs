//! Builds Zia from the source tree that the binary carries, and tells a host of it.

mod opencode;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use serde_json::Value;
use ziac_codegen::{Files, direct, shell_word};
use ziac_core::{CheckedSpec, Database, Db, MemoryDisk};
use ziac_project::{Refusal, output};

const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/zia.rs"));

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Host {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    Opencode,
}

impl Host {
    /// Also the name of its configuration in Zia's project.
    pub fn id(self) -> &'static str {
        ["claude-code", "codex", "opencode"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Claude Code", "Codex", "OpenCode"][self as usize]
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeCode => "next: start `claude` in your project, and describe your problem after `/zia:decide`",
            Self::Codex => {
                "next: start `codex` in your project, trust Zia's hooks in `/hooks`, and describe your problem after `$zia:decide`"
            }
            Self::Opencode => {
                "next: start `opencode` in your project, and ask it to use the skill `decide` on your problem"
            }
        }
    }

    /// Beside the workers' state, under a name that no customer can have.
    pub fn folder(self) -> Result<PathBuf, Refusal> {
        Ok(user_folder("XDG_DATA_HOME", ".local/share")?.join("ziac/_hosts").join(self.id()))
    }

    pub fn install(self, folder: &Path) -> Result<(), Refusal> {
        let (mut files, plugin, place) =
            (self.files()?, format!("zia@{}", self.marketplace()), folder.to_string_lossy());
        if self == Self::Opencode {
            let settings = opencode::with_zia(folder, &mut files)?;
            write(folder, &files)?;
            return settings.save();
        }
        self.ask(&["--version"])?;
        write(folder, &files)?;
        self.ask(&["plugin", "marketplace", "add", &place])?;
        match self {
            Self::Codex => self.ask(&["plugin", "add", &plugin]),
            _ => self.ask(&["plugin", "install", &plugin]).and_then(|_| self.ask(&["plugin", "update", &plugin])),
        }
        .map(drop)
    }

    /// Says whether it was there. Files that someone has edited stop this, and files that they added stay.
    pub fn remove(self, folder: &Path) -> Result<bool, Refusal> {
        let marketplace = self.marketplace();
        let was_known = match self {
            Self::Opencode => opencode::forget(folder)?,
            _ if self.ask(&["plugin", "marketplace", "list"])?.contains(&marketplace) => {
                let verb = if self == Self::Codex { "remove" } else { "uninstall" };
                // It fails where the user has taken the plugin out already.
                _ = self.ask(&["plugin", verb, &format!("zia@{marketplace}")]);
                self.ask(&["plugin", "marketplace", "remove", &marketplace]).map(|_| true)?
            }
            _ => false,
        };
        if !folder.exists() {
            return Ok(was_known);
        }
        write(folder, &Files::new())?;
        _ = fs::remove_file(folder.join(output::MANIFEST)).and_then(|()| fs::remove_dir(folder));
        Ok(true)
    }

    fn marketplace(self) -> String {
        format!("ziac-zia-{}", self.id())
    }

    /// What `ziac build` gives for this host, less the suite, and naming this very program.
    fn files(self) -> Result<Files, Refusal> {
        let (disk, root) = (MemoryDisk::default(), Path::new("/zia"));
        SOURCES.iter().for_each(|(path, content)| disk.write(root.join(path), *content));
        let db = Database::new(Arc::new(disk));
        let spec = CheckedSpec::new(&db, db.file(&root.join(format!("{}.build.yaml", self.id()))), "");
        let built = spec.ok().and_then(|spec| direct::package(&spec, &crate::mcp::offer(), "").ok()?);
        let mut files =
            built.ok_or_else(|| Refusal::failed("Zia's own spec does not build", "report this as a bug in ziac"))?;
        let program = program()?;
        files.retain(|path, _| path.contains('/'));
        for (_, content) in files.iter_mut().filter(|(path, _)| path.ends_with(".json")) {
            if let Ok(mut document) = serde_json::from_slice(content) {
                name_program(&mut document, &program);
                *content = crate::render::json(&document).into_bytes();
            }
        }
        Ok(files)
    }

    /// Runs the host's own command, which edits its settings as it always does.
    fn ask(self, arguments: &[&str]) -> Result<String, Refusal> {
        let program = if self == Self::Codex { "codex" } else { "claude" };
        let done = Command::new(program).args(arguments).stdin(Stdio::null()).output().map_err(|cause| {
            let action = format!("install {}, so that `{program}` is on PATH", self.title());
            Refusal::failed(format!("`{program}` cannot be started: {cause}"), action)
        })?;
        let [said, complained] = [&done.stdout, &done.stderr].map(|text| String::from_utf8_lossy(text));
        if done.status.success() {
            return Ok(said.into());
        }
        let message = format!("`{program} {}` failed: {}", arguments.join(" "), format!("{said}{complained}").trim());
        Err(Refusal::failed(message, "clear that cause, then run this again"))
    }
}

/// A host's PATH need not have ziac, or may have another release of it.
fn program() -> Result<String, Refusal> {
    let found = env::current_exe().ok().and_then(|path| path.into_os_string().into_string().ok());
    // A host would fill in what reads as a variable.
    found.filter(|path| !path.contains(['{', '$'])).ok_or_else(|| {
        Refusal::failed("a host cannot be given the path of this program", "move ziac to a folder with a plain name")
    })
}

/// A `command` is a program, a list that starts with one, or a line for a shell.
fn name_program(document: &mut Value, program: &str) {
    match document {
        Value::Object(entries) => {
            match entries.get_mut("command") {
                Some(Value::String(name)) if name == "ziac" => *name = program.into(),
                Some(Value::String(line)) if line.starts_with("ziac ") => {
                    *line = line.replacen("ziac", &shell_word(program), 1);
                }
                Some(Value::Array(words)) if words.first().is_some_and(|name| name == "ziac") => {
                    words[0] = program.into()
                }
                _ => {}
            }
            entries.values_mut().for_each(|value| name_program(value, program));
        }
        Value::Array(items) => items.iter_mut().for_each(|value| name_program(value, program)),
        _ => {}
    }
}

fn write(folder: &Path, files: &Files) -> Result<(), Refusal> {
    output::write(folder, files).map(drop).map_err(|error| {
        let action = match error {
            output::OutputError::Io(..) => "check its permissions and the free space".into(),
            _ => format!("keep what you need of `{}` elsewhere, delete it, and run this again", folder.display()),
        };
        Refusal::failed(error.to_string(), action)
    })
}

fn user_folder(variable: &str, under_home: &str) -> Result<PathBuf, Refusal> {
    let given = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let found = given.or_else(|| Some(env::home_dir()?.join(under_home)));
    found.ok_or_else(|| Refusal::failed("there is no home folder", "set HOME"))
}
