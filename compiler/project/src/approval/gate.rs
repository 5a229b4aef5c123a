//! Whether a build is locked and approved. Gives one error, for the first thing to do.

use std::collections::BTreeSet;

use ziac_core::chain::layer_loc;
use ziac_core::compose::composed;
use ziac_core::gates::{Stage, verdict};
use ziac_core::output::requirements::Requirements;
use ziac_core::spec::Spec;
use ziac_core::words::{quoted, the};
use ziac_core::{CheckedSpec, Db, Diagnostic, File, company, config, rules};

use super::record::{self, History, Record};
use super::roles::{self, OWNER, Role};
use super::{Decision, Matter, Subject, short};
use crate::field_path::steps;
use crate::lock::Lock;
use crate::stored::start_of;
use crate::{Judged, no_faults};

/// What `build` may generate from. `runtime` is the runtime's own pinned requirements.
pub(crate) fn approved(db: &dyn Db, config: File, runtime: &Requirements) -> Judged<CheckedSpec> {
    let layer = config::project_of(db, config);
    let lock = Lock::read(db, layer)?;
    let build = (config, lock.checked(db, config)?);
    // A change in a worker makes its company's lock stale too, and the worker's error says more.
    company::worker_configs(db, config)
        .into_iter()
        .filter(|_| lock.exists())
        .try_for_each(|own| approved(db, own, runtime).map(drop))?;
    judge(&Spec::new(db, layer, composed(db, layer).ok_or_else(Vec::new)?), &lock, Some(&build), runtime)?;
    Ok(build.1.beside(runtime))
}

/// What `check --locked` adds for a layer that has no errors. A package needs no lock, and no approval.
pub(crate) fn locked(db: &dyn Db, layer: File, configs: &[File], runtime: &Requirements) -> Vec<Diagnostic> {
    let (Some(composed), Some(verdict)) = (composed(db, layer), verdict(db, layer)) else { return Vec::new() };
    let spec = Spec::new(db, layer, composed);
    let without_build = || match Lock::read(db, layer)? {
        lock if verdict.stage != Stage::Package => judge(&spec, &lock, None, runtime),
        lock if lock.exists() => lock.judge(&spec, &[], runtime),
        _ => Ok(()),
    };
    match configs {
        [] => without_build().err().unwrap_or_default(),
        _ => configs.iter().filter_map(|config| approved(db, *config, runtime).err()).flatten().collect(),
    }
}

fn judge(spec: &Spec<'_>, lock: &Lock, build: Option<&(File, CheckedSpec)>, runtime: &Requirements) -> Judged<()> {
    roles::check_appointed(spec)?;
    let (records, config) = (record::all(spec)?, build.map(|(file, _)| *file));
    let mut faults = Vec::new();
    for matter in Matter::all(spec, build) {
        for role in roles::of(spec, config, matter.subject)? {
            let history = History::new(spec.db, &records, &matter, &role);
            faults.extend(Case { spec, config, matter: &matter, role: &role, history }.fault());
        }
    }
    // Told before a stale lock, since locking again does not clear it.
    if let Some(fault) = faults.iter().find(|fault| fault.rule == &rules::FIXTURE_CHANGED) {
        return Err(vec![fault.clone()]);
    }
    lock.judge(spec, build.map_or(&[], std::slice::from_ref), runtime)?;
    faults.truncate(1);
    no_faults(faults)
}

/// One role's say on one subject.
struct Case<'case, 'db> {
    spec: &'case Spec<'db>,
    config: Option<File>,
    matter: &'case Matter,
    role: &'case Role<'db>,
    history: History<'case>,
}

impl Case<'_, '_> {
    fn fault(&self) -> Option<Diagnostic> {
        let (db, matter) = (self.spec.db, self.matter);
        if self.history.approves(&matter.hash) {
            return None;
        }
        let config = self.config.filter(|_| matter.config.is_some());
        let at = config.map_or_else(|| layer_loc(db, self.spec.layer), |file| config::place_of(db, file, "target"));
        let current = || self.history.standing().filter(|entry| entry.filed.record.hash == matter.hash);
        if let Some(entry) = current().find(|entry| !entry.is_authentic) {
            let identity = quoted(&entry.filed.record.identity);
            let message = format!("this record on {matter} is not signed, as it stands, by the key of {identity}");
            let action = format!("have {identity} run `ziac approve`, which replaces it");
            return Some(rules::BAD_SIGNATURE.at(start_of(entry.filed.file), message, action));
        }
        if let Some(entry) = current().find(|entry| entry.is(Decision::Rejected)) {
            let Record { identity, time, note, .. } = &entry.filed.record;
            let reason = note.as_ref().map(|note| format!(": {}", quoted(note))).unwrap_or_default();
            let message = format!("{} rejected {matter} at {time}{reason}", quoted(identity));
            let action = format!("change it, or have {} run `ziac approve`", quoted(identity));
            return Some(rules::REJECTED.at(at, message, action));
        }
        let action = format!("have {} run `ziac approve`", self.role.names());
        let role = if self.role.id == OWNER { "the project's owner".into() } else { quoted(self.role.id) };
        let is_revoked = self.history.standing().any(|entry| entry.is(Decision::Revoked));
        let last = self.history.approvals().next_back();
        if let Some(fault) = last.and_then(|last| self.changed_fixtures(last, &role, &action)) {
            return Some(fault);
        }
        let message = match last {
            Some(last) => format!(
                "{role} has not approved this version of {matter} ({}); the approved one is {}, of {}",
                short(&matter.hash),
                short(&last.hash),
                last.time
            ),
            None if is_revoked => format!("{role} has revoked its approval of {matter}"),
            None => format!("{role} has not approved {matter}"),
        };
        Some(rules::NOT_APPROVED.at(at, message, action))
    }

    /// A criterion that is new changes no expectation.
    fn changed_fixtures(&self, last: &Record, role: &str, approve: &str) -> Option<Diagnostic> {
        let mut changes = self.matter.parts.since(&last.parts);
        changes.retain(|change| self.matter.subject == Subject::Fixtures && change.before.is_some());
        let field = &changes.first()?.field;
        let criteria: BTreeSet<&str> = changes.iter().filter_map(|change| steps(&change.field).nth(1)).collect();
        let criteria = Vec::from_iter(criteria);
        let named = the("criterion", &criteria).replace("criterions", "criteria");
        let message = format!("the test of {named} is not the one that {role} approved");
        let action = format!("undo the change; or, if it is meant, run `ziac lock` and {approve}");
        Some(rules::FIXTURE_CHANGED.at(self.spec.root.place_of(field), message, action).field(field))
    }
}
