//! The gates on a company's build configuration, which picks a configuration of each role's worker.

use rustc_hash::{FxHashMap, FxHashSet};

use super::review::{publisher, too_few_approvers};
use super::workers::{of_role, usable};
use crate::chain::layer_id;
use crate::config::{self, Build, SUFFIX, bindings};
use crate::fields::Names;
use crate::suggest::suggest;
use crate::words::{one_of, quoted};
use crate::{Db, Diagnostic, File, Item, configurations, rules};

/// The workers' configurations that a company's names, each once. None for a project's.
pub fn worker_configs(db: &dyn Db, config: File) -> Vec<File> {
    let build = config::project_of(db, config).is_company(db).then(|| Build::new(db, config)).flatten();
    let (Some(build), mut seen) = (build, FxHashSet::default()) else { return Vec::new() };
    let all = choices(&build).filter_map(|(role, choice)| named(db, of_role(&build.spec, role)?, choice.text()?));
    all.filter(|config| seen.insert(*config)).collect()
}

/// Each role, with the `config` that it is given.
fn choices<'db>(build: &Build<'db>) -> impl Iterator<Item = (&'db Item, &'db Item)> {
    let (roles, entries) = (build.spec.table(Names::Role), build.root.get("roles").map_or(&[][..], Item::members));
    entries.iter().filter_map(move |entry| Some((&roles.records[roles.exact(&entry.name)?], entry.item.get("config")?)))
}

fn named(db: &dyn Db, worker: File, name: &str) -> Option<File> {
    configurations(db, worker).into_iter().find(|file| config::name(db, *file) == name)
}

pub(crate) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let (spec, db) = (&build.spec, build.spec.db);
    if build.root.get("roles").and(spec.root.get("roles")).is_some() {
        build.cover(&["roles"], Names::Role, spec.table(Names::Role).ids().collect(), &rules::UNBOUND_STEP, out);
    }
    let mut chosen = FxHashMap::default();
    for (role, choice) in choices(build) {
        let (Some(worker), Some(name)) = (usable(spec, role), choice.text()) else { continue };
        if named(db, worker, name).is_none() {
            out.push(unknown(db, worker, choice, name));
            continue;
        }
        let (other, first) = *chosen.entry(worker).or_insert((role.id(), choice));
        if let Some(wanted) = first.text().filter(|wanted| *wanted != name) {
            let message = format!("`{}` and `{other}` share a worker, which is built only once", role.id());
            let fault = rules::BAD_BINDING.at(choice.loc, message, format!("write {} for both", quoted(wanted)));
            out.push(fault.related(first.loc, "the other configuration"));
        }
    }
    if spec.root.get("reviewers").is_some() {
        let publisher = publisher(spec);
        bindings::reviewers(build, publisher.map(Item::id).into_iter().collect(), out);
        // Where the charter's own members are too few, that is its error.
        let suffices = |it: &&Item| it.get("members").is_none_or(|own| too_few_approvers(spec, own).is_none());
        let bound = publisher.filter(suffices).and_then(|it| build.binding("reviewers", it.id())?.get("members"));
        out.extend(bound.and_then(|members| too_few_approvers(spec, members)));
    }
    bindings::secret_names(build, out);
}

fn unknown(db: &dyn Db, worker: File, choice: &Item, name: &str) -> Diagnostic {
    let known: Vec<&str> = configurations(db, worker).into_iter().map(|file| config::name(db, file)).collect();
    let message = format!("the worker `{}` has no configuration {}", layer_id(db, worker), quoted(name));
    let action = match known[..] {
        [] => format!("add a `NAME{SUFFIX}` to its folder"),
        _ => format!("write {}", one_of(&known)),
    };
    rules::BAD_BINDING.at(choice.name_loc(), message, action).suggest(suggest(name, known.iter().copied()))
}
