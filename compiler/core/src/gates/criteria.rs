//! Checks that the acceptance criteria can be run, can pass together, and cover what cannot be undone.

use rustc_hash::{FxHashMap, FxHashSet};
use ziac_syntax::selector::Step;

use super::{predicates, trace};
use crate::chain::{horizontal, layer_loc};
use crate::fields::Names;
use crate::output::render::shown;
use crate::spec::{Spec, is_irreversible};
use crate::types::Type;
use crate::{Diagnostic, File, Item, rules};

/// The `must` predicates on one scenario and path, each with its criterion.
struct Demands<'db> {
    ty: Type,
    predicates: Vec<&'db Item>,
    criteria: Vec<&'db Item>,
}

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    let has_own_criteria = own_tests(spec, out);
    let mut demands: FxHashMap<(File, &[Step]), Demands<'_>> = FxHashMap::default();
    let mut bounded = FxHashSet::default();
    // A criterion that cannot be read may be the one that bounds a tool.
    let mut all_are_read = has_own_criteria && spec.table(Names::Criterion).is_complete;
    for criterion in spec.all(Names::Criterion) {
        let (oracle, priority) = (criterion.text_of("oracle"), criterion.text_of("priority"));
        if oracle != Some("trace") {
            all_are_read &= oracle.is_some();
            criterion.get("actual").and_then(|actual| trace::select(spec, actual, out));
            continue;
        }
        let all = criterion.at(&["assert", "all"]).map_or(&[][..], Item::elements);
        all_are_read &= priority.is_some() && !all.is_empty();
        for predicate in all {
            let path = predicate.get("path");
            let selector = path.and_then(Item::selector);
            let ty = path.and_then(|path| trace::select(spec, path, out));
            let (Some(selector), Some(ty)) =
                (selector, ty.filter(|ty| predicates::suits(&spec.types, predicate, ty, out)))
            else {
                all_are_read &=
                    selector.is_some_and(|it| matches!(it.name(0), Some("result" | "status" | "error" | "usage")));
                continue;
            };
            if priority != Some("must") {
                continue;
            }
            let is_ceiling = matches!(predicate.text_of("op"), Some("eq" | "lt" | "lte"));
            if is_ceiling && selector.name(0) == Some("tools") && selector.name(2) == Some("committed") {
                bounded.extend(selector.name(1));
            }
            if let Some(scenario) = criterion.get("scenario").and_then(Item::artifact) {
                let empty = || Demands { ty, predicates: Vec::new(), criteria: Vec::new() };
                let group = demands.entry((scenario.file, &selector.steps)).or_insert_with(empty);
                group.predicates.push(predicate);
                group.criteria.push(criterion);
            }
        }
    }
    let clashes = demands.values().filter(|group| !predicates::can_all_hold(&spec.types, &group.ty, &group.predicates));
    out.extend(clashes.filter_map(|group| contradiction(spec, group)));
    for tool in
        spec.all(Names::Tool).iter().filter(|it| all_are_read && is_irreversible(it) && !bounded.contains(it.id()))
    {
        let name = tool.id();
        out.push(rules::IRREVERSIBLE_UNTESTED.at(
            tool.id_loc(),
            format!("`{name}` is irreversible, and no `must` criterion limits how often it is called"),
            format!("add a `trace` criterion with `{{path: tools.{name}.committed, op: lte, value: 1}}`"),
        ));
    }
}

/// Whether a list has a record, or may have one, that is not built in.
pub(super) fn has_own(db: &dyn crate::Db, root: &Item, field: &str) -> bool {
    let built_in = horizontal(db);
    root.get(field).is_some_and(|list| list.is_invalid() || list.elements().iter().any(|it| it.loc.file != built_in))
}

/// Gives whether the project has a criterion of its own.
fn own_tests(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) -> bool {
    let has_own = |field| has_own(spec.db, spec.root, field);
    let (field, lacks) = match (has_own("invariants"), has_own("acceptance")) {
        (true, true) => return true,
        (false, true) => ("invariants", "no invariant"),
        (true, false) => ("acceptance", "no acceptance criterion"),
        (false, false) => ("invariants", "no invariant and no acceptance criterion"),
    };
    let message = format!("this project has {lacks} beyond the built-in ones");
    let action = match (has_own("invariants"), has_own("acceptance")) {
        (true, _) => "add a test of the job under `acceptance`",
        (_, true) => "state a rule of the job under `invariants`",
        _ => "state a rule of the job under `invariants`, and a test of it under `acceptance`",
    };
    out.push(rules::NO_OWN_TESTS.at(layer_loc(spec.db, spec.layer), message, action).field(field));
    has_own("acceptance")
}

fn contradiction(spec: &Spec<'_>, group: &Demands<'_>) -> Option<Diagnostic> {
    let mut sides: Vec<(&Item, &Item)> = group.criteria.iter().copied().zip(group.predicates.iter().copied()).collect();
    sides.sort_by_key(|(criterion, _)| spec.depth(criterion.loc.file));
    let mut names: Vec<String> = sides
        .iter()
        .map(|(it, _)| format!("`{}` (owner: {})", it.id(), it.text_of("owner").unwrap_or("none")))
        .collect();
    names.dedup();
    let ((_, last), earlier) = sides.split_last()?;
    let message =
        format!("no value of {} can satisfy {} on one scenario", shown(last.get("path")?), names.join(" and "));
    let fault = rules::CONTRADICTION.at(
        last.loc,
        message,
        "correct one of these conditions, or give one criterion its own scenario",
    );
    Some(
        earlier
            .iter()
            .fold(fault, |fault, (criterion, it)| fault.related(it.loc, format!("`{}` requires this", criterion.id()))),
    )
}
