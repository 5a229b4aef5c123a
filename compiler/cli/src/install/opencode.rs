//! OpenCode has no command that installs a plugin, so Zia's three entries go into the user's settings, in place.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ziac_codegen::Files;
use ziac_project::{Refusal, stored, write};

const SERVER: &str = "zia";
const PLUGIN: &str = "plugins/zia";
/// OpenCode reads both, and the later one wins.
const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const MADE: &str = "settings-made.json";
const MARK: char = '\u{feff}';

pub struct Settings {
    path: PathBuf,
    before: String,
    root: CstRootNode,
}

/// The fields that were made to hold Zia's entries. Only these go with it, as an empty one may be the user's own.
#[derive(Default, Serialize, Deserialize)]
struct Made {
    format: u64,
    /// Each a file's name and a field's.
    fields: BTreeSet<(String, String)>,
}

/// The settings with Zia in them, not yet saved. Adds to `files` the note of what was made there.
pub fn with_zia(folder: &Path, files: &mut Files) -> Result<Settings, Refusal> {
    let [plain, commented] = all()?;
    let has_it = plain.root.object_value().and_then(|top| top.object_value("mcp")?.get(SERVER)).is_some();
    let settings = if has_it || !commented.path.exists() { plain } else { commented };
    let generated: Value = files
        .get(&format!("{PLUGIN}/opencode.json"))
        .and_then(|it| serde_json::from_slice(it).ok())
        .unwrap_or_default();
    let (server, [skills, hook]) = (&generated["mcp"][SERVER], entries(folder));
    let top = settings.root.object_value_or_create().ok_or_else(|| settings.unfit("it is not an object"))?;
    let paths = top.object_value("skills").and_then(|skills| skills.get("paths"));
    let fields =
        [("mcp", top.get("mcp")), ("skills", top.get("skills")), ("paths", paths), ("plugin", top.get("plugin"))];
    let mut made = Made { format: stored::FORMAT, ..Made::read(folder) };
    made.fields.extend(fields.into_iter().filter(|(_, field)| field.is_none()).map(|(name, _)| settings.key(name)));
    files.insert(MADE.into(), stored::text(&made).into_bytes());
    let servers = top.object_value_or_create("mcp").ok_or_else(|| settings.unfit("`mcp` is not an object"))?;
    match (servers.get(SERVER), own_command(&servers)) {
        (None, _) => drop(servers.append(SERVER, input(server))),
        (_, Some(command)) if text(&command.elements()[0]).as_deref() == server["command"][0].as_str() => {}
        (_, Some(command)) => {
            let program = command.elements()[0].as_string_lit();
            program.and_then(|program| program.replace_with(input(&server["command"][0])));
        }
        (Some(_), None) => return Err(settings.unfit("it has another server named `zia`")),
    }
    let paths = top.object_value_or_create("skills").and_then(|skills| skills.array_value_or_create("paths"));
    for (list, entry, name) in [(paths, skills, "skills.paths"), (top.array_value_or_create("plugin"), hook, "plugin")]
    {
        let list = list.ok_or_else(|| settings.unfit(&format!("`{name}` is not a list")))?;
        if find(&list, &entry).is_none() {
            list.append(entry.into());
        }
    }
    Ok(settings)
}

/// Says whether the settings named Zia.
pub fn forget(folder: &Path) -> Result<bool, Refusal> {
    let ([skills, hook], made, mut was_known) = (entries(folder), Made::read(folder), false);
    for settings in all()? {
        let Some(top) = settings.root.object_value() else { continue };
        let tidy = |group: &CstObject, name: &str| {
            if made.fields.contains(&settings.key(name)) {
                drop_if_empty(group, name);
            }
        };
        if let Some(server) =
            top.object_value("mcp").filter(|all| own_command(all).is_some()).and_then(|all| all.get(SERVER))
        {
            server.remove();
            tidy(&top, "mcp");
        }
        if let Some(group) = top.object_value("skills")
            && take(&group, "paths", &skills)
        {
            tidy(&group, "paths");
            tidy(&top, "skills");
        }
        if take(&top, "plugin", &hook) {
            tidy(&top, "plugin");
        }
        was_known |= settings.text() != settings.before;
        settings.save()?;
    }
    Ok(was_known)
}

impl Made {
    /// Without the note, every field stays.
    fn read(folder: &Path) -> Self {
        let text = std::fs::read_to_string(folder.join(MADE)).unwrap_or_default();
        stored::parse(&text).unwrap_or_default()
    }
}

impl Settings {
    fn key(&self, field: &str) -> (String, String) {
        (self.path.file_name().unwrap_or_default().display().to_string(), field.into())
    }

    fn read(path: PathBuf) -> Result<Self, Refusal> {
        let unreadable = |cause: String| {
            Refusal::failed(format!("cannot read `{}`: {cause}", path.display()), "mend it, then run this again")
        };
        let before = match std::fs::read_to_string(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|cause| unreadable(cause.to_string()))?,
        };
        let root = CstRootNode::parse(before.trim_start_matches(MARK), &ParseOptions::default())
            .map_err(|cause| unreadable(cause.to_string()))?;
        Ok(Self { path, before, root })
    }

    fn text(&self) -> String {
        format!("{}{}", if self.before.starts_with(MARK) { MARK.into() } else { String::new() }, self.root)
    }

    pub fn save(self) -> Result<(), Refusal> {
        let text = self.text();
        if text == self.before { Ok(()) } else { write::file(&self.path, text.as_bytes()) }
    }

    fn unfit(&self, cause: &str) -> Refusal {
        Refusal::failed(
            format!("Zia cannot be added to `{}`: {cause}", self.path.display()),
            "change that, then run this again",
        )
    }
}

fn all() -> Result<[Settings; 2], Refusal> {
    let folder = super::user_folder("XDG_CONFIG_HOME", ".config")?.join("opencode");
    let [plain, commented] = NAMES.map(|name| Settings::read(folder.join(name)));
    Ok([plain?, commented?])
}

/// The folder of skills, and the hook.
fn entries(folder: &Path) -> [String; 2] {
    ["skills", "plugins/zia.js"].map(|inner| folder.join(PLUGIN).join(inner).display().to_string())
}

/// The command of the server named `zia`, if that is some ziac's `mcp`.
fn own_command(servers: &CstObject) -> Option<CstArray> {
    let command = servers.object_value(SERVER)?.array_value("command")?;
    let words: Vec<String> = command.elements().iter().map(text).collect::<Option<_>>()?;
    let is_ziac =
        |program: &String| Path::new(program).file_name().is_some_and(|it| it.to_string_lossy().starts_with("ziac"));
    matches!(&words[..], [program, verb] if is_ziac(program) && verb == "mcp").then_some(command)
}

fn text(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn find(list: &CstArray, entry: &str) -> Option<CstNode> {
    list.elements().into_iter().find(|element| text(element).as_deref() == Some(entry))
}

/// Takes an entry out of a list, and says whether it was there.
fn take(group: &CstObject, name: &str, entry: &str) -> bool {
    let Some(element) = group.array_value(name).and_then(|list| find(&list, entry)) else { return false };
    element.remove();
    true
}

/// One that still holds a comment stays.
fn drop_if_empty(group: &CstObject, name: &str) {
    let is_empty = |value: CstNode| value.to_string().chars().all(|it| it.is_whitespace() || "{}[]".contains(it));
    if let Some(field) = group.get(name).filter(|field| field.value().is_some_and(is_empty)) {
        field.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(entries) => {
            CstInputValue::Object(entries.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
