//! Says in plain words what approving a company's charter means.

use ziac_core::company::{permissions, worker_of};
use ziac_core::fields::Names;
use ziac_core::output::render::shown;
use ziac_core::spec::Spec;
use ziac_core::words::all_of;
use ziac_core::{Db, File, Item};

pub(super) fn promises(spec: &Spec<'_>) -> Vec<String> {
    let value = |path: &[&str]| spec.root.at(path).map(shown).unwrap_or_default();
    let chartered: u128 = spec.all(Names::Employee).iter().map(|it| u128::from(it.count("count").unwrap_or(1))).sum();
    let mut lines = Vec::from_iter(spec.root.text_of("description").map(String::from));
    lines.extend([
        format!("May spend {} credits in all, at {} a token.", value(&["allowance"]), value(&["rate"])),
        format!("Employees chartered: {chartered}. Jobs active at once: at most {}.", value(&["max_active"])),
        format!("Ticks on the cron schedule {}.", value(&["heartbeat", "cron"])),
        format!("Publishes what {} of {} approve.", value(&["publish", "approvals"]), value(&["publish", "reviewer"])),
    ]);
    lines.extend(super::summary::reviewers(spec));
    lines.extend(spec.all(Names::Role).iter().filter_map(|it| role(spec.db, spec.layer, it)));
    lines.extend(spec.all(Names::ChangeClass).iter().flat_map(class));
    let projects = spec.all(Names::Project).iter().filter(|project| project.get("part_of").is_none());
    lines.extend(projects.filter_map(|project| project.text_of("title")).map(|title| format!("Works on: {title}")));
    lines
}

fn role(db: &dyn Db, company: File, role: &Item) -> Option<String> {
    let folder = role.text_of("worker")?;
    let held = all_of(permissions(db, worker_of(db, company, folder)?).keys());
    Some(format!("The role `{}` is filled by the worker in `{folder}`, which is permitted {held}.", role.id()))
}

/// Globs and commands are given in full, as any one of them could matter.
fn class(class: &Item) -> Vec<String> {
    let (id, each) = (class.id(), if class.flag("batch") == Some(true) { "in batches" } else { "one by one" });
    let paths: Vec<&str> = class.at(&["guard", "paths"]).into_iter().flat_map(Item::texts).collect();
    let changes = format!("Changes of the class `{id}` may touch `{}`, and are approved {each}.", paths.join("`, `"));
    let checks = class.names("checks").map(|command| format!("Checks them by running `{command}`."));
    std::iter::once(changes).chain(checks).collect()
}
