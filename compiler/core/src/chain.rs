//! Follows `extends` from a layer to the built-in horizontal. Reads only each layer's own fields.

use std::path::Path;

use ziac_syntax::Text;

use crate::read::header;
use crate::suggest::suggest;
use crate::words::quoted;
use crate::{Db, Diagnostic, File, GitSource, HORIZONTAL, Item, Loc, SPEC_FILE, read, rules};

pub const MAX_LAYERS: usize = 32;
const KINDS: [&str; 4] = ["horizontal", "vertical", "customer", "project"];

#[derive(Debug, PartialEq, Eq)]
pub struct Chain {
    /// Root first. A company stands alone. Where the chain is not whole, the layers that could be reached.
    pub layers: Vec<File>,
    pub is_whole: bool,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn horizontal(db: &dyn Db) -> File {
    db.file(&Path::new(HORIZONTAL).join(SPEC_FILE))
}

/// A layer's package id, or a project's name.
pub fn layer_id(db: &dyn Db, layer: File) -> &str {
    let own = header(db, layer);
    let declared = own.at(&["package", "id"]).and_then(Item::text).or_else(|| own.text_of("name"));
    declared.or_else(|| layer.folder(db).file_name()?.to_str()).unwrap_or_default()
}

/// "`academy` (owner: academy-office)"
pub fn layer_and_owner(db: &dyn Db, layer: File) -> String {
    match header(db, layer).text_of("owner") {
        Some(owner) => format!("`{}` (owner: {owner})", layer_id(db, layer)),
        None => format!("`{}`", layer_id(db, layer)),
    }
}

/// Where to point when a fault belongs to a layer as a whole.
pub fn layer_loc(db: &dyn Db, layer: File) -> Loc {
    let own = header(db, layer);
    own.get("name").or_else(|| own.get("kind")).map_or(own.loc, |item| item.loc)
}

/// The git revision that a layer extends, if it extends one.
pub fn git_parent(db: &dyn Db, layer: File) -> Option<GitSource> {
    let extends = header(db, layer).get("extends").filter(|extends| extends.is_sound())?;
    let field = |name| extends.text_of(name).map(Text::from);
    Some(GitSource { git: field("git")?, rev: field("rev")?, path: field("path") })
}

#[salsa::tracked]
pub fn chain(db: &dyn Db, layer: File) -> Chain {
    let mut layers = vec![layer];
    let mut current = layer;
    let outcome = loop {
        if current.is_built_in(db) || current.is_company(db) {
            break repeated_package(db, &layers);
        }
        match parent(db, current).and_then(|parent| admit(db, &layers, current, parent)) {
            Ok(parent) => current = parent,
            Err(stop) => break Err(stop),
        }
        layers.push(current);
    };
    layers.reverse();
    let is_whole = outcome.is_ok();
    let mut diagnostics: Vec<Diagnostic> = outcome.err().flatten().into_iter().map(|it| *it).collect();
    diagnostics.extend(layers.windows(2).filter_map(|pair| deprecated(db, pair[0], pair[1])));
    Chain { layers, is_whole, diagnostics }
}

fn deprecated(db: &dyn Db, parent: File, child: File) -> Option<Diagnostic> {
    let status = header(db, parent).at(&["package", "approval_status"]).filter(|it| it.text() == Some("deprecated"))?;
    let message = format!("the parent {} is deprecated", layer_and_owner(db, parent));
    let at = header(db, child).get("extends")?.loc;
    let warning = rules::DEPRECATED_PARENT.at(at, message, "ask its owner what replaces it, and extend that");
    Some(warning.related(status.loc, "marked here"))
}

/// Holds nothing where the cause is reported by reading the layer.
type Stop = Option<Box<Diagnostic>>;

fn stop<T>(diagnostic: Diagnostic) -> Result<T, Stop> {
    Err(Some(Box::new(diagnostic)))
}

fn parent(db: &dyn Db, layer: File) -> Result<File, Stop> {
    let own = header(db, layer);
    if own.count("af_spec").is_some_and(|major| major != 1) {
        return Err(None);
    }
    if let Some(kind) = own.get("kind").filter(|kind| kind.text() == Some("horizontal")) {
        let action = format!("write `kind: vertical` and `extends: {HORIZONTAL}`");
        return stop(rules::LAYER_ORDER.at(kind.loc, "the built-in horizontal is the only one", action));
    }
    let extends = own.get("extends").ok_or(None)?;
    let folder = match extends.text() {
        Some(HORIZONTAL) => return Ok(horizontal(db)),
        Some(written) => db.resolve(layer.folder(db), Path::new(&written.replace('\\', "/"))),
        None => {
            let source = git_parent(db, layer).ok_or(None)?;
            let Some(folder) = db.fetched(layer.folder(db), &source) else {
                let message =
                    format!("there is no verified copy of {} at {}", quoted(&source.git), quoted(&source.rev));
                return stop(rules::PARENT_NOT_FETCHED.at(extends.loc, message, "run `ziac lock` to fetch it"));
            };
            folder
        }
    };
    let written = extends.text().unwrap_or_default();
    let parent = db.file(&folder.join(SPEC_FILE));
    if let Some(fault) = read::artifact::escaped_backslash(written, extends.loc) {
        return stop(fault);
    }
    if read::artifact::is_absolute(written) {
        let action = "write it relative to this layer's folder, such as `../support`";
        return stop(rules::BAD_PARENT.at(extends.loc, "a parent's folder cannot be an absolute path", action));
    }
    if read::artifact::exists(db, parent) { Ok(parent) } else { stop(no_parent(db, extends, &folder)) }
}

fn no_parent(db: &dyn Db, extends: &Item, folder: &Path) -> Diagnostic {
    let written = extends.text().unwrap_or_default();
    let fault = |message: String, action: &str| rules::BAD_PARENT.at(extends.name_loc(), message, action);
    if !written.starts_with('.') && (written.contains('@') || written.eq_ignore_ascii_case("horizontal")) {
        let message =
            format!("{} is not a known parent: `extends` needs an exact version or a folder", quoted(written));
        return fault(message, &format!("write `{HORIZONTAL}`, or a relative folder")).replace(HORIZONTAL, false);
    }
    if let Some(folder) = written.strip_suffix(SPEC_FILE) {
        let folder = folder.trim_end_matches(['/', '\\']);
        return fault("`extends` names a file, not its folder".into(), &format!("write `{folder}`"))
            .replace(folder, true);
    }
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let siblings = db.list(folder.parent().unwrap_or(folder)).iter().filter(|it| it.is_folder && it.name != name);
    let action = match suggest(name, siblings.map(|entry| entry.name.as_str())) {
        Some(close) => format!("write `{}`, if that is what you meant", written.replace(name, close.name())),
        None => "name the folder that holds the parent, relative to this one".into(),
    };
    fault(format!("the parent {} has no `{SPEC_FILE}`", quoted(written)), &action)
}

/// Checks that `parent` may come before `child`. `below` holds the layers so far, the lowest first.
fn admit(db: &dyn Db, below: &[File], child: File, parent: File) -> Result<File, Stop> {
    let extends = |layer: File| header(db, layer).get("extends").map_or(layer_loc(db, layer), |item| item.loc);
    if let Some(start) = below.iter().position(|layer| *layer == parent) {
        // Told from one fixed member, so that every layer that reaches the cycle reports the same place.
        let mut cycle = below[start..].to_vec();
        let first = (0..cycle.len()).min_by_key(|index| cycle[*index].path(db)).unwrap_or_default();
        cycle.rotate_left(first);
        let names: Vec<String> = cycle.iter().chain(&cycle[..1]).map(|it| quoted(layer_id(db, *it))).collect();
        let fault = rules::PARENT_CYCLE.at(
            extends(cycle[0]),
            format!("these layers extend each other: {}", names.join(" → ")),
            format!("make one of them extend `{HORIZONTAL}`"),
        );
        return stop(cycle[1..].iter().fold(fault, |fault, it| fault.related(extends(*it), "the cycle goes on here")));
    }
    if below.len() >= MAX_LAYERS {
        let message = format!("this chain has more than the limit of {MAX_LAYERS} layers");
        return stop(rules::PAST_LIMIT.at(extends(below[0]), message, "merge some of the verticals"));
    }
    let kind = |layer: File| KINDS.iter().position(|kind| header(db, layer).is("kind", kind));
    match (kind(parent), kind(child)) {
        (Some(upper), Some(lower)) if upper >= lower && upper != 1 && !leads_back(db, parent, child) => stop(
            rules::LAYER_ORDER
                .at(
                    extends(child),
                    format!(
                        "a {} layer cannot extend the {} layer `{}`",
                        KINDS[lower],
                        KINDS[upper],
                        layer_id(db, parent)
                    ),
                    "extend an earlier kind of layer; the order is horizontal, verticals, customer, project",
                )
                .related(layer_loc(db, parent), format!("this is a {} layer", KINDS[upper])),
        ),
        _ => Ok(parent),
    }
}

/// A cycle always breaks the order too, and is the better message.
fn leads_back(db: &dyn Db, from: File, to: File) -> bool {
    let ancestors = std::iter::successors(Some(from), |layer| parent(db, *layer).ok());
    ancestors.take(MAX_LAYERS).any(|layer| layer == to)
}

fn repeated_package(db: &dyn Db, lowest_first: &[File]) -> Result<(), Stop> {
    let ids: Vec<&Item> = lowest_first.iter().filter_map(|layer| header(db, *layer).at(&["package", "id"])).collect();
    for (index, id) in ids.iter().enumerate() {
        if let Some(name) = id.text()
            && let Some(other) = ids[index + 1..].iter().find(|other| other.text() == Some(name))
        {
            let fault =
                rules::DUPLICATE_ID.at(id.loc, format!("a parent also has the id `{name}`"), "choose another id");
            return stop(fault.related(other.loc, "the parent's id"));
        }
    }
    Ok(())
}
