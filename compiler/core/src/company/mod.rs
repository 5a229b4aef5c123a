//! The gates on a company's charter. It is read as a layer is, has no parents, and names a worker for each role.

pub(crate) mod config;
mod lines;
mod money;
mod names;
mod review;
mod staff;
mod work;
mod workers;

pub use self::config::worker_configs;
pub use self::money::hundredths;
pub use self::workers::{max_tokens, permissions, worker_of, workers};
use crate::chain::layer_loc;
use crate::read::artifact::exists;
use crate::spec::Spec;
use crate::{COMPANY_FILE, Diagnostic, SPEC_FILE, rules};

/// Each gate passes once over the records, and skips what rests on a value that is already reported.
pub(crate) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    let db = spec.db;
    if exists(db, db.file(&spec.layer.folder(db).join(SPEC_FILE))) {
        let message = format!("this folder holds both a `{COMPANY_FILE}` and an `{SPEC_FILE}`");
        let action = "move the worker to a folder of its own, such as `workers/NAME`";
        out.push(rules::TWO_SPECS.at(layer_loc(db, spec.layer), message, action));
    }
    let doubts = names::check(spec, out);
    workers::check(spec, out);
    let managers = staff::check(spec, out);
    money::check(spec, &managers, out);
    review::check(spec, &doubts, out);
    work::check(spec, &doubts, out);
}
