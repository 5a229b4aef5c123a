//! Checks the projects, and the classes of change that they may propose.

use super::lines::{Above, cut_cycles};
use super::names::Doubts;
use crate::fields::Names;
use crate::read::artifact::is_absolute;
use crate::spec::Spec;
use crate::words::{all_of, quoted};
use crate::{Diagnostic, Item, Member, rules};

/// What a project with no parts needs.
const TASK: [&str; 4] = ["team", "role", "change_class", "brief"];
/// What divides it over files. The others rest on the first.
const DIVISION: [&str; 3] = ["each", "lacking", "per_task"];

pub(super) fn check(spec: &Spec<'_>, doubts: &Doubts, out: &mut Vec<Diagnostic>) {
    let (table, classes) = (spec.table(Names::Project), spec.all(Names::ChangeClass));
    let mut wholes: Above = table.records.iter().map(|project| table.exact(project.text_of("part_of")?)).collect();
    let (mut first_part, reported) = (vec![None; wholes.len()], out.len());
    for (part, whole) in table.records.iter().zip(&wholes).filter_map(|(part, whole)| Some((part, (*whole)?))) {
        first_part[whole].get_or_insert(part);
    }
    let cycle = (&rules::PROJECT_CYCLE, "projects are part of each other", "remove `part_of` from one of them");
    cut_cycles(table.records, "part_of", &mut wholes, cycle, out);
    if out.len() == reported && !doubts.about(&[Names::Project]) {
        let judge =
            |(project, part): (&Item, Option<&Item>)| part.map_or_else(|| leaf(project), |it| whole(project, it));
        out.extend(table.records.iter().zip(first_part).filter_map(judge));
    }
    let guards = classes.iter().filter_map(|class| class.get("guard"));
    let guarded = guards.flat_map(|guard| guard.list("paths").iter().chain(guard.list("tests")));
    out.extend(guarded.chain(table.records.iter().flat_map(|project| project.list("each"))).filter_map(outside));
    out.extend(classes.iter().filter_map(open_batch));
}

fn first_of<'item>(project: &'item Item, fields: &[&str]) -> Option<&'item Member> {
    project.members().iter().find(|member| fields.contains(&member.name.as_str()) && !member.item.is_invalid())
}

fn leaf(project: &Item) -> Option<Diagnostic> {
    let (id, missing) = (project.id(), Vec::from_iter(TASK.into_iter().filter(|it| project.get(it).is_none())));
    if let Some(first) = missing.first() {
        let message = format!("`projects[{id}]` has no parts, so it is a task, and it lacks {}", all_of(&missing));
        let action = format!("add {}, or make another project `part_of` it", all_of(&missing));
        return Some(
            rules::MISSING_FIELD.at(project.id_loc(), message, action).field(format!("projects[{id}].{first}")),
        );
    }
    let member = first_of(project, &DIVISION).filter(|_| project.get(DIVISION[0]).is_none())?;
    let message = format!("`{}` applies to the files of `each`, and `{id}` has no `each`", member.name);
    Some(rules::FOREIGN_FIELD.at(member.key_loc(), message, "add `each`, or remove it"))
}

fn whole(project: &Item, part: &Item) -> Option<Diagnostic> {
    let member = first_of(project, &TASK).or_else(|| first_of(project, &DIVISION))?;
    let message = format!("`{}` does not belong in `{}`, whose parts do its work", member.name, project.id());
    let fault = rules::FOREIGN_FIELD.at(member.key_loc(), message, "move the fields of a task to a part of their own");
    Some(fault.related(part.get("part_of")?.loc, format!("`{}` is part of it", part.id())))
}

fn outside(glob: &Item) -> Option<Diagnostic> {
    let text = glob.text().filter(|text| is_absolute(text) || text.split(['/', '\\']).any(|part| part == ".."))?;
    let message = format!("{} is not a path within the client's repository", quoted(text));
    Some(rules::GLOB_OUTSIDE.at(glob.loc, message, "write it from the repository's top, without `..`"))
}

fn open_batch(class: &Item) -> Option<Diagnostic> {
    let guard = class.get("guard").filter(|guard| guard.is_sound() && class.flag("batch") == Some(true))?;
    let narrows =
        guard.flag("adds_only") == Some(true) || guard.get("front_matter").or(guard.get("max_lines")).is_some();
    let takes_all = |glob: &str| glob.contains("**") && glob.chars().all(|it| "*/".contains(it));
    let glob = guard.list("paths").iter().find(|glob| !narrows && glob.text().is_some_and(takes_all))?;
    let message = format!("one approval covers a batch of `{}`, and its guard admits any change", class.id());
    let fault = rules::UNGUARDED_CLASS.at(glob.loc, message, "narrow the guard, or remove `batch`");
    Some(fault.related(class.get("batch")?.loc, "it is approved in batches"))
}
