//! The gates on a resolved project. Each skips what rests on a value that is already reported.

pub mod citations;
mod criteria;
mod decisions;
mod feasibility;
mod lints;
mod names;
mod predicates;
mod promises;
mod scenarios;
pub mod trace;
mod triggers;

use std::collections::BTreeSet;

use ziac_syntax::Text;

pub use self::decisions::Stage;
use crate::compose::composed;
use crate::config::stores::NO_ALIASES;
use crate::fields::{LAYER, Merge};
use crate::read::required;
use crate::spec::Spec;
use crate::{Db, Diagnostic, File, graph};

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
    let spec = Spec::new(db, layer, composed(db, layer)?);
    let mut out = Vec::new();
    let stage = decisions::check(&spec, &mut out);
    if stage != Stage::Worker {
        return Some(Verdict { stage, reported: BTreeSet::new(), diagnostics: out });
    }
    required::check(&LAYER, spec.root, |field| field.merge != Merge::Own, &mut out);
    let reported = names::check(&spec, &mut out);
    promises::check(&spec, &mut out);
    triggers::check(&spec, &mut out);
    feasibility::check(&spec, &mut out);
    scenarios::check(&spec, &mut out);
    let analysis = graph::analyze(&spec, &NO_ALIASES, &mut out);
    criteria::check(&spec, analysis.as_ref().map(|analysis| &analysis.flow.result), &mut out);
    // Where there are errors, what looks unused is mostly their echo.
    if spec.root.is_sound() && !out.iter().chain(&spec.composed.diagnostics).any(Diagnostic::is_error) {
        lints::check(&spec, analysis.as_ref(), &mut out);
    }
    Some(Verdict { stage, reported, diagnostics: out })
}
