//! The worker projects that a company's roles name, and what the company needs of each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::chain::{layer_id, layer_loc};
use crate::compose::composed;
use crate::fields::Names;
use crate::gates::{Stage, verdict};
use crate::read::artifact::{escaped_backslash, exists, is_absolute};
use crate::read::document;
use crate::spec::Spec;
use crate::suggest::suggest;
use crate::words::quoted;
use crate::{Db, Diagnostic, File, Item, Loc, SPEC_FILE, check_layer, rules};

/// The trigger through which a worker takes its briefs.
const TRIGGER: &str = "task";

/// The spec in the folder that a role's `worker` names, if there is one.
pub fn worker_of(db: &dyn Db, company: File, written: &str) -> Option<File> {
    let spec = (!is_absolute(written)).then(|| db.file(&folder(db, company, written).join(SPEC_FILE)))?;
    exists(db, spec).then_some(spec)
}

/// Each once. None for a spec that is no company's.
pub fn workers(db: &dyn Db, company: File) -> Vec<File> {
    let roles = if company.is_company(db) { document(db, company).root.list("roles") } else { &[] };
    let mut seen = FxHashSet::default();
    let all = roles.iter().filter_map(|role| worker_of(db, company, role.text_of("worker")?));
    all.filter(|worker| seen.insert(*worker)).collect()
}

/// All that its resolved tools need, and all that it passes to delegates, each with a place that says so.
pub fn permissions(db: &dyn Db, worker: File) -> BTreeMap<&str, Loc> {
    let lists = composed(db, worker).into_iter().flat_map(|it| ["delegation", "tools"].map(|list| it.root.list(list)));
    lists.flatten().flat_map(|holder| holder.list("permissions")).filter_map(|it| Some((it.text()?, it.loc))).collect()
}

pub fn max_tokens(db: &dyn Db, worker: File) -> Option<u64> {
    composed(db, worker)?.root.get("budget")?.count("max_tokens")
}

pub(super) fn of_role(spec: &Spec<'_>, role: &Item) -> Option<File> {
    worker_of(spec.db, spec.layer, role.text_of("worker")?)
}

/// A role's worker, unless it has faults of its own or is no worker at all.
pub(super) fn usable(spec: &Spec<'_>, role: &Item) -> Option<File> {
    of_role(spec, role).filter(|worker| stage(spec.db, *worker) == Some(Stage::Worker))
}

/// Nothing for a layer with errors.
#[salsa::tracked(returns(copy))]
fn stage(db: &dyn Db, layer: File) -> Option<Stage> {
    let is_clean = !check_layer(db, layer, &[]).iter().any(Diagnostic::is_error);
    verdict(db, layer).filter(|_| is_clean).map(|verdict| verdict.stage)
}

fn folder(db: &dyn Db, company: File, written: &str) -> PathBuf {
    db.resolve(company.folder(db), Path::new(&written.replace('\\', "/")))
}

/// Roles that share a worker share its errors.
pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    let (db, mut seen, mut by_name) = (spec.db, FxHashSet::default(), FxHashMap::default());
    for item in spec.all(Names::Role).iter().filter_map(|role| role.get("worker")) {
        let Some(written) = item.text().filter(|it| seen.insert(folder(db, spec.layer, it))) else { continue };
        let Some(worker) = worker_of(db, spec.layer, written) else {
            out.push(missing(spec, item, written));
            continue;
        };
        let (Some(stage), name) = (stage(db, worker), layer_id(db, worker)) else { continue };
        if let Some(other) = by_name.insert(name, item.loc) {
            let message = format!("two workers in different folders are both named `{name}`");
            let fault = rules::DUPLICATE_ID.at(item.loc, message, "give one of them another `name`");
            out.push(fault.related(other, "the other one"));
        }
        out.extend(unfit(db, worker, stage).map(|(lack, action, cause)| {
            let fault = rules::UNFIT_WORKER.at(item.loc, format!("`{name}` cannot fill a role: {lack}"), action);
            fault.related(cause, "in the worker's spec")
        }));
    }
}

fn missing(spec: &Spec<'_>, item: &Item, written: &str) -> Diagnostic {
    let fault = |message: String, action: &str| rules::BAD_WORKER.at(item.name_loc(), message, action);
    if let Some(fault) = escaped_backslash(written, item.loc) {
        return fault;
    }
    if is_absolute(written) {
        let action = "write it relative to the company's folder, such as `workers/writer`";
        return fault("a worker's folder cannot be an absolute path".into(), action);
    }
    if let Some(folder) = written.strip_suffix(SPEC_FILE).map(|it| it.trim_end_matches(['/', '\\'])) {
        let fault = fault("`worker` names a file, not its folder".into(), "name the folder");
        return if folder.is_empty() { fault } else { fault.replace(folder, true) };
    }
    let path = folder(spec.db, spec.layer, written);
    let (above, name) = written.rsplit_once('/').map_or((None, written), |(above, name)| (Some(above), name));
    let siblings = spec.db.list(path.parent().unwrap_or(&path)).iter().filter(|it| it.is_folder && it.name != name);
    let close = suggest(name, siblings.map(|entry| entry.name.as_str()))
        .map(|close| above.into_iter().chain([close.name()]).collect::<Vec<_>>().join("/"));
    fault(format!("{} has no `{SPEC_FILE}`", quoted(written)), "name a worker's folder, or start one with `ziac new`")
        .suggest(close.as_deref().map(crate::suggest::Suggestion::Close))
}

/// The first thing that it lacks, the step that supplies it, and where.
fn unfit(db: &dyn Db, worker: File, stage: Stage) -> Option<(String, String, Loc)> {
    let (root, start) = (&composed(db, worker)?.root, layer_loc(db, worker));
    if stage != Stage::Worker {
        let lack = if stage == Stage::Package { "it is a package" } else { "it is not in mode 2" };
        return Some((lack.into(), "name a project that has `mode: 2`".into(), start));
    }
    let Some(trigger) = root.get("triggers").and_then(|triggers| triggers.record(TRIGGER)) else {
        let action = format!("give it the trigger `{TRIGGER}`, with `kind: api`, `dedup_key: id` and `overlap: allow`");
        return Some((format!("it has no trigger `{TRIGGER}` to take its briefs"), action, start));
    };
    for (field, wanted) in [("kind", "api"), ("dedup_key", "id"), ("overlap", "allow")] {
        let own = trigger.get(field);
        if !trigger.is(field, wanted) && own.and_then(Item::selector).is_none_or(|it| it.to_string() != wanted) {
            let lack = format!("the `{field}` of its trigger `{TRIGGER}` is not `{wanted}`");
            return Some((lack, format!("write `{field}: {wanted}` there"), own.map_or(trigger.id_loc(), |it| it.loc)));
        }
    }
    // The company runs its heartbeat, which would start these with no money set aside.
    let starts_itself = |it: &&Item| it.is("kind", "schedule") || it.is("kind", "queue");
    if let Some(own) = root.get("triggers")?.elements().iter().find(starts_itself) {
        let lack = format!("its trigger `{}` would start runs that no employee pays for", own.id());
        return Some((lack, "move that trigger to a worker outside the company".into(), own.id_loc()));
    }
    let at = root.at(&["budget", "max_tokens"]).map_or(start, |ceiling| ceiling.loc);
    let (lack, action) = ("nothing says how many tokens to pay for", "give it a `budget.max_tokens` above zero");
    max_tokens(db, worker).is_none_or(|tokens| tokens == 0).then(|| (lack.into(), action.into(), at))
}
