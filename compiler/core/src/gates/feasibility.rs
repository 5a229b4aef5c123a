//! Checks that the limits leave room for the work.

use std::cmp::Ordering;

use crate::chain::layer_and_owner;
use crate::fields::Names;
use crate::output::render::shown;
use crate::spec::Spec;
use crate::{Data, Diagnostic, Item, rules};

const CEILINGS: [(&str, &[&str]); 6] = [
    ("cost", &["budget", "max_cost"]),
    ("active_duration", &["budget", "max_active_duration"]),
    ("tool_calls", &["budget", "max_tool_calls"]),
    ("iterations", &["budget", "max_iterations"]),
    ("iterations", &["loop", "stop", "max_iterations"]),
    ("tokens", &["budget", "max_tokens"]),
];

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    let valid = |path: &[&str]| spec.root.at(path).filter(|item| !item.is_invalid());
    // A minimum that is above two ceilings is one fault.
    for ceilings in CEILINGS.chunk_by(|one, other| one.0 == other.0) {
        out.extend(ceilings.iter().find_map(|&(name, path)| {
            compare(spec, (name, valid(&["feasibility", "minima", name])?), (&path.join("."), valid(path)?))
        }));
    }
    if let (Some(providers), Some(role)) = (no_providers(spec), spec.all(Names::Role).first()) {
        let message = format!("`allowed_providers` is empty, so the role `{}` has no model to run on", role.id());
        out.push(
            rules::NO_PROVIDER
                .at(providers.loc, message, "allow a provider")
                .related(role.id_loc(), "this role needs one"),
        );
    }
}

fn no_providers<'db>(spec: &Spec<'db>) -> Option<&'db Item> {
    spec.root.get("allowed_providers").filter(|it| matches!(&it.data, Data::List(providers) if providers.is_empty()))
}

fn compare(spec: &Spec<'_>, (name, minimum): (&str, &Item), (path, ceiling): (&str, &Item)) -> Option<Diagnostic> {
    let (rule, clash, action) = match minimum.compare(ceiling) {
        Some(Ordering::Greater) => (&rules::BELOW_MINIMUM, "below", "set a limit that is at least the minimum"),
        Some(_) => return None,
        None => (&rules::CURRENCY_MISMATCH, "in another currency than", "give both in one currency"),
    };
    let message = format!(
        "`{path}` is {} in {}, {clash} the {} that {} needs in `feasibility.minima.{name}`",
        shown(ceiling),
        layer_and_owner(spec.db, ceiling.loc.file),
        shown(minimum),
        layer_and_owner(spec.db, minimum.loc.file),
    );
    // The later layer made the two clash.
    Some(match spec.depth(minimum.loc.file) > spec.depth(ceiling.loc.file) {
        true => rule.at(minimum.loc, message, action).related(ceiling.loc, "the limit"),
        false => rule.at(ceiling.loc, message, action).related(minimum.loc, "the minimum"),
    })
}
