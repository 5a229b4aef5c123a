//! Reads a package's migrations, and applies their steps to a child's text. A migration is data: no code runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use ziac_core::fields::{MIGRATIONS, Names};
use ziac_core::read::{artifact::exists, document};
use ziac_core::words::quoted;
use ziac_core::{Db, File, Item, Loc, check_layer, configurations, rules, source};
use ziac_lsp::features::{Edit, rename, tree};
use ziac_project::fix::spliced;
use ziac_project::lock::needs::no_migration;
use ziac_project::past::Past;
use ziac_project::release::{Previous, version};
use ziac_project::{Project, Refusal, no_faults};
use ziac_syntax::{Node, Span};
use ziac_tools::starter::scalar;

/// The new text of each file that changes.
pub type Edits = BTreeMap<PathBuf, String>;

pub struct Migration {
    package: PathBuf,
    steps: Vec<Step>,
}

enum Step {
    Rename(Vec<String>, String),
    Remove(Vec<String>),
    Replace(String, String),
}

impl Migration {
    /// Every migration from the old version's major to the package's own.
    pub fn load(package: &Project, old: &Previous) -> Result<Self, Refusal> {
        let (db, mut steps) = (&package.db, Vec::new());
        let majors = old.version.major..version(db, package.layer).map_or(0, |new| new.major);
        let (before, after) = (old.project.spec()?.root, package.spec()?.root);
        for major in majors.clone() {
            let name = format!("{MIGRATIONS}/{major}-to-{}.yaml", major + 1);
            let file = db.file(&package.folder().join(&name));
            if !exists(db, file) {
                return Err(Refusal::Errors(package.report(&[no_migration(db, package.layer, &name)])));
            }
            let mut faults = document(db, file).diagnostics.clone();
            for item in
                document(db, file).root.list("steps").iter().filter(|_| document(db, file).diagnostics.is_empty())
            {
                let (step, refuse) =
                    (Step::read(item), |why: String| rules::MAJOR_CROSSED.at(item.loc, why, "correct this step"));
                // Across several versions, a name may come and go between the two that are known.
                let fault = step.fault(before, after).filter(|_| majors.end - majors.start == 1);
                faults.extend(fault.map(refuse));
                steps.push(step);
            }
            package.judged(no_faults(faults))?;
        }
        Ok(Self { package: package.layer.path(db).into(), steps })
    }

    /// Whether a layer between the package and the child uses one of the new names.
    fn is_begun(&self, db: &dyn Db, layers: &[File]) -> bool {
        let between = layers.iter().rev().skip(1).take_while(|layer| layer.path(db) != self.package);
        let uses = |root: &Item, step: &Step| matches!(step, Step::Rename(path, to) if root.find(&renamed(path, to)).is_some());
        between.into_iter().any(|layer| self.steps.iter().any(|step| uses(&document(db, *layer).root, step)))
    }

    /// `past` has the old version of the package, against which the child must be sound.
    pub fn apply(&self, child: &Project, past: Arc<Past>) -> Result<Edits, Refusal> {
        let (mut work, mut edits) = (child.on(past.clone()), Edits::new());
        let layers = ziac_core::chain::chain(&work.db, work.layer).layers.clone();
        let parents: Vec<PathBuf> =
            layers.iter().filter(|it| **it != work.layer).map(|it| it.folder(&work.db).into()).collect();
        let own = child.folder();
        let is_own = |path: &std::path::Path| {
            path.starts_with(own) && !parents.iter().any(|it| it.starts_with(own) && path.starts_with(it))
        };
        let mut faults = check_layer(&work.db, work.layer, &configurations(&work.db, work.layer));
        faults.retain(|fault| fault.is_error());
        // A layer in between has been migrated already, so only what the child says by itself can be judged.
        if faults.iter().any(|fault| !is_own(fault.loc.file.path(&work.db))) || self.is_begun(&work.db, &layers) {
            faults.retain(|fault| {
                fault.rule.code == "E-SECRET" || document(&work.db, work.layer).diagnostics.contains(fault)
            });
        }
        faults.iter_mut().for_each(|fault| fault.message += ", even with the old version of the parent");
        work.judged(no_faults(faults))?;
        for step in &self.steps {
            let db = &work.db;
            let mut found = step
                .edits(db, db.file(&self.package), work.layer)
                .map_err(|why| Refusal::failed(why, "change that by hand, then migrate again"))?;
            found.sort_by_key(|edit| (edit.file.path(db), edit.span));
            let edited = |edits: &[Edit]| {
                let (file, changes) = (edits[0].file, edits.iter().map(|it| (it.span.range(), it.text.as_str())));
                (file.path(db).into(), spliced(file.text(db), changes))
            };
            let texts: Edits = found.chunk_by(|one, next| one.file == next.file).map(edited).collect();
            for (path, text) in texts {
                past.write(&path, text.clone().into_bytes());
                work.db.reload(&path);
                edits.extend(is_own(&path).then_some((path, text)));
            }
        }
        Ok(edits)
    }
}

impl Step {
    fn read(item: &Item) -> Self {
        let text = |name| item.text_of(name).unwrap_or_default().to_owned();
        let path = item
            .get("field")
            .and_then(Item::selector)
            .map(|it| (0..).map_while(|index| it.name(index)).map(Into::into).collect());
        match (item.text_of("do"), path) {
            (Some("rename"), Some(path)) => Self::Rename(path, text("to")),
            (_, Some(path)) => Self::Remove(path),
            (_, None) => Self::Replace(text("value"), text("to")),
        }
    }

    /// Why it does not lead from the one version to the other.
    fn fault(&self, before: &Item, after: &Item) -> Option<String> {
        let lacks =
            |version: &str, path: &[String]| format!("the {version} version has no {}", quoted(&path.join(".")));
        match self {
            Self::Rename(path, _) if before.find(path).is_none() => Some(lacks("old", path)),
            Self::Rename(path, to) => {
                Some(renamed(path, to)).filter(|new| after.find(new).is_none()).map(|new| lacks("new", &new))
            }
            Self::Remove(_) | Self::Replace(..) => None,
        }
    }

    fn edits(&self, db: &dyn Db, package: File, child: File) -> Result<Vec<Edit>, String> {
        let sources = || [child].into_iter().chain(configurations(db, child));
        match self {
            Self::Rename(path, to) => {
                if document(db, child).root.find(&renamed(path, to)).is_some() {
                    return Err(format!(
                        "the parent now calls `{}` `{to}`, which this layer already has",
                        path.join(".")
                    ));
                }
                let declared = ziac_core::compose::composed(db, package).and_then(|spec| name_loc(&spec.root, path));
                declared.map_or(Ok(Vec::new()), |loc| {
                    rename::below(db, child, loc.file, source::locate(db, loc).start + 1, to)
                })
            }
            Self::Remove(path) => {
                let places = sources().flat_map(|file| {
                    if file == child { Some((file, path.clone())) } else { binding(path).map(|it| (file, it)) }
                });
                places.filter_map(|(file, path)| comment_out(db, file, &path).transpose()).collect()
            }
            Self::Replace(value, to) => {
                let in_file = |file: File| {
                    let mut spans = Vec::new();
                    equal(&tree::whole(db, file), value, &mut spans);
                    spans.sort();
                    spans.dedup();
                    spans.into_iter().map(move |span| {
                        // A block would keep the quotes as text, and the old value's outer spaces and line ends.
                        let (text, is_trimmed) = (scalar(to), value.trim() == value);
                        if span.begins_block(file.text(db)) && (text != *to || !is_trimmed) {
                            return Err(format!(
                                "{} cannot be replaced in a block of text in `{}`",
                                quoted(value),
                                file.name(db)
                            ));
                        }
                        Ok(Edit { file, span, text })
                    })
                };
                sources().flat_map(in_file).collect()
            }
        }
    }
}

fn renamed(path: &[String], to: &str) -> Vec<String> {
    path.iter().take(path.len().saturating_sub(1)).cloned().chain([to.into()]).collect()
}

fn name_loc(root: &Item, path: &[String]) -> Option<Loc> {
    let (name, outer) = path.split_last()?;
    let outer = root.find(outer)?;
    outer.member(name).map(|member| member.key_loc()).or_else(|| Some(outer.record(name)?.id_loc()))
}

/// Where a configuration binds a record.
fn binding(path: &[String]) -> Option<Vec<String>> {
    match path {
        [list, id] if Names::Role.path() == [list] => Some(vec!["models".into(), id.clone()]),
        [_, _] => Some(["bindings".into()].into_iter().chain(path.iter().cloned()).collect()),
        _ => None,
    }
}

fn equal(node: &Node, value: &str, out: &mut Vec<Span>) {
    out.extend(node.text().filter(|text| **text == value).map(|_| node.span));
    node.elements()
        .iter()
        .chain(node.entries().iter().map(|entry| &entry.node))
        .for_each(|inner| equal(inner, value, out));
}

/// Turns a field's lines into comments, so that nothing a person wrote is lost. A group that it leaves empty goes too.
fn comment_out(db: &dyn Db, file: File, path: &[String]) -> Result<Option<Edit>, String> {
    let (text, root) = (file.text(db), tree::whole(db, file));
    let (mut node, mut span) = (&root, Span::default());
    for name in path {
        let is_named = |record: &&Node| {
            ["id", "name", "identity"]
                .iter()
                .any(|key| record.get(key).and_then(Node::text).is_some_and(|it| it == name))
        };
        let entry = node.entries().iter().find(|entry| entry.key == name).map(|it| (&it.node, it.key_span.start));
        let Some((inner, start)) =
            entry.or_else(|| node.elements().iter().find(is_named).map(|it| (it, it.span.start)))
        else {
            return Ok(None);
        };
        if span.end == 0 || node.entries().len() + node.elements().len() > 1 {
            span = Span { start, end: inner.span.end };
        }
        node = inner;
    }
    let (before, after) =
        (tree::line_before(text, span.start as usize), tree::line_after(text, span.end as usize).trim_start());
    if !matches!(before.trim(), "" | "-") || !(after.is_empty() || after.starts_with('#')) {
        return Err(format!(
            "`{}` must be removed, and shares its line in `{}` with other fields",
            path.join("."),
            file.name(db)
        ));
    }
    let span = Span { start: span.start - before.len() as u32, ..span };
    Ok(Some(Edit { file, span, text: span.of(text).split_inclusive('\n').map(|line| format!("# {line}")).collect() }))
}
