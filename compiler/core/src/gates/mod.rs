//! The gates on a resolved project. Each skips what rests on a value that is already reported.

pub mod citations;
mod criteria;
mod decisions;
mod feasibility;
mod lints;
pub(crate) mod names;
mod predicates;
pub mod promises;
mod scenarios;
pub mod trace;
mod triggers;

use std::collections::BTreeSet;

use ziac_syntax::Text;

pub use self::decisions::Stage;
use crate::compose::composed;
use crate::config::stores::NO_ALIASES;
use crate::fields::{LAYER, Merge};
use crate::read::{document, required};
use crate::spec::Spec;
use crate::types::Type;
use crate::view::judge;
use crate::{Db, Diagnostic, File, graph, rules};

#[derive(Debug, PartialEq, Eq)]
pub struct Verdict {
    pub stage: Stage,
    /// Names whose fault is reported here, so that no configuration reports them again.
    pub reported: BTreeSet<Text>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Nothing where the layer could not be composed.
#[salsa::tracked(returns(as_ref))]
pub fn verdict(db: &dyn Db, layer: File) -> Option<Verdict> {
    let composed = composed(db, layer)?;
    let mut out = Vec::new();
    if layer.is_company(db) {
        crate::company::check(&Spec::new(db, layer, composed), &mut out);
        // A role that is misnamed where it is declared would otherwise be reported by each configuration too.
        let unknown = out.iter().filter(|found| found.rule == &rules::UNKNOWN_NAME);
        let reported = unknown.flat_map(|found| {
            let meant = found.fix.iter().filter_map(|fix| Some(fix.edits.first()?.1.as_str()));
            meant.chain([crate::source::locate(db, found.loc).of(layer.text(db))]).map(Text::from)
        });
        return Some(Verdict { stage: Stage::Company, reported: reported.collect(), diagnostics: out });
    }
    let stage = decisions::check(&Spec::new(db, layer, composed), &mut out);
    if stage != Stage::Worker {
        names::removed_tools(&Spec::new(db, layer, composed), &mut out);
        return Some(Verdict { stage, reported: BTreeSet::new(), diagnostics: out });
    }
    let (names, reported) = check_names(db, layer);
    let [fields, promises, limits] = [check_fields, check_promises, check_limits].map(|gates| gates(db, layer));
    out.extend(
        [names, fields, promises, limits, &check_graph(db, layer).0, check_criteria(db, layer)]
            .into_iter()
            .flatten()
            .cloned(),
    );
    // With no criterion of the project's own, every name of one is unknown for that one cause.
    if out.iter().any(|found| found.rule == &rules::NO_OWN_TESTS)
        && !criteria::has_own(db, &composed.root, "acceptance")
    {
        out.retain(|found| found.rule != &rules::UNKNOWN_CRITERION);
    }
    // Where there are errors, what looks unused is mostly their echo.
    let read = composed.layers.iter().flat_map(|layer| &document(db, *layer).diagnostics);
    let merged = composed.layers.iter().filter_map(|layer| self::composed(db, *layer)).flat_map(|it| &it.diagnostics);
    if out.iter().chain(read).chain(merged).any(Diagnostic::is_error) {
        out.retain(|found| !lints::RULES.contains(&found.rule));
    }
    Some(Verdict { stage, reported: reported.clone(), diagnostics: out })
}

/// The gates whose work grows with a worker, the longest first, for threads to share before [`verdict`] asks.
pub fn long_gates(db: &dyn Db, layer: File) -> &'static [fn(&dyn Db, File)] {
    if !composed(db, layer).is_some_and(|it| it.root.is("kind", "project") && it.root.count("mode") == Some(2)) {
        return &[];
    }
    &[
        |db, layer| _ = check_graph(db, layer),
        |db, layer| _ = check_names(db, layer),
        |db, layer| _ = check_fields(db, layer),
        |db, layer| _ = check_promises(db, layer),
        |db, layer| _ = check_criteria(db, layer),
    ]
}

// Each query lists the top-level fields that its gates read. It runs again only when one of those changes meaning.

#[salsa::tracked]
fn check_fields(db: &dyn Db, layer: File) -> Vec<Diagnostic> {
    judge(db, layer, &[], |spec, out| required::check(&LAYER, spec.root, |field| field.merge != Merge::Own, out)).0
}

#[salsa::tracked]
fn check_names(db: &dyn Db, layer: File) -> (Vec<Diagnostic>, BTreeSet<Text>) {
    judge(db, layer, &[], |spec, out| {
        let (reported, used) = names::check(spec, out);
        lints::declarations(spec, used, out);
        reported
    })
}

#[salsa::tracked]
fn check_promises(db: &dyn Db, layer: File) -> Vec<Diagnostic> {
    judge(db, layer, &["tools", "invariants", "actions", "reviewers"], promises::check).0
}

#[salsa::tracked]
fn check_limits(db: &dyn Db, layer: File) -> Vec<Diagnostic> {
    let reads = &["level", "triggers", "actions", "loop", "budget", "feasibility", "allowed_providers", "roles"];
    let gates = |spec: &Spec<'_>, out: &mut Vec<Diagnostic>| {
        triggers::check(spec, out);
        feasibility::check(spec, out);
    };
    judge(db, layer, reads, gates).0
}

/// Also gives the type of the result, where there is a graph.
#[salsa::tracked]
fn check_graph(db: &dyn Db, layer: File) -> (Vec<Diagnostic>, Option<Type>) {
    let reads =
        &["graph", "loop", "tools", "actions", "resources", "roles", "entry", "reviewers", "triggers", "settings"];
    judge(db, layer, reads, |spec, out| {
        let analysis = graph::analyze(spec, &NO_ALIASES, out);
        lints::work(spec, analysis.as_ref(), out);
        analysis.map(|analysis| analysis.flow.result)
    })
}

#[salsa::tracked(returns(as_ref))]
pub fn result_type(db: &dyn Db, layer: File) -> Option<Type> {
    check_graph(db, layer).1.clone()
}

#[salsa::tracked]
fn check_criteria(db: &dyn Db, layer: File) -> Vec<Diagnostic> {
    let gates = |spec: &Spec<'_>, out: &mut Vec<Diagnostic>| {
        scenarios::check(spec, out);
        criteria::check(spec, out);
    };
    judge(db, layer, &["acceptance", "invariants", "tools", "graph", "triggers"], gates).0
}
