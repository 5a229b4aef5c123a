//! Gathers what a client is handed: the sources, who approved them, the evidence, and what still blocks release.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use ziac_core::chain::layer_id;
use ziac_core::fields::{DUTIES, HANDOVER, HANDOVER_FILE, Names};
use ziac_core::output::render::{Paths, render};
use ziac_core::read::{artifact::exists, document, header};
use ziac_core::report::shown_path;
use ziac_core::spec::Spec;
use ziac_core::{CheckedSpec, Db, File, Item, secrets};

use crate::approval::{History, Matter, record, roles};
use crate::output::Files;
use crate::records::{self, evidence::Evidence};
use crate::{Project, Refusal, cache, git, no_faults, release};

pub struct Dossier {
    /// What the report says beyond the contract.
    pub facts: Value,
    /// Under `source/` and `cache/`.
    pub sources: Files,
    pub blockers: Vec<String>,
}

/// `worker` is what `build` generates.
pub fn gather(project: &Project, config: File, build: &CheckedSpec, worker: &Files) -> Result<Dossier, Refusal> {
    let (spec, (evidence, stale)) = (project.spec()?, Evidence::standing(project, worker)?);
    let requirements = requirements(&spec, &evidence);
    let mut blockers: Vec<String> =
        release::draft_parents(spec.db, spec.layer).into_iter().map(|it| it.message).collect();
    for open in requirements.iter().filter(|it| it["priority"] == "must" && it["status"] != "covered") {
        blockers.push(format!(
            "`{}` is {}",
            open["id"].as_str().unwrap_or_default(),
            open["status"].as_str().unwrap_or_default()
        ));
    }
    if evidence.iter().any(|run| !run.passed) && blockers.is_empty() {
        blockers.push("the last run of the suite failed".into());
    }
    let agreement = agreement(project, &spec, &mut blockers)?;
    let approvals = approvals(project, &spec, &(config, build.clone()))?;
    project.judged(records::load_all(spec.db, spec.layer))?;
    let (sources, folder, paths) = sources(project, &spec)?;
    let revision = git::revision(project.folder(), &paths)
        .map(|(commit, is_clean)| json!({"commit": commit, "is_clean": is_clean}));
    let facts = json!({
        "format": 1,
        "name": build.name(),
        "config": build.config(),
        "spec_hash": build.spec_hash(),
        "build_hash": build.build_hash(),
        "ziac": env!("CARGO_PKG_VERSION"),
        "revision": revision,
        "project": folder,
        "has_cache": sources.keys().any(|path| path.starts_with("cache/")),
        "blockers": blockers,
        "requirements": requirements,
        "approvals": approvals,
        "evidence": evidence,
        "stale_results": stale,
        "agreement": agreement,
    });
    Ok(Dossier { facts, sources, blockers })
}

/// Every invariant and criterion, as covered, failing or unverified.
fn requirements(spec: &Spec<'_>, evidence: &[Evidence]) -> Vec<Value> {
    const BEST_LAST: [&str; 3] = ["failing", "unverified", "covered"];
    let rank = |criterion: &str| {
        let has = |wanted: &[&str]| {
            evidence.iter().filter_map(|run| run.results.get(criterion)).any(|it| wanted.contains(&&*it.status))
        };
        if has(&["failed"]) { 0 } else { 1 + usize::from(has(&["passed", "not_applicable"])) }
    };
    let row = |kind: &str, item: &Item, tests: Vec<&str>| {
        let layer = item.id_loc().file;
        let enforcement = |name| item.at(&["enforcement", name]).and_then(Item::text);
        json!({
            "id": item.id(),
            "kind": kind,
            "statement": item.text_of("statement"),
            "priority": item.text_of("priority"),
            "owner": item.text_of("owner"),
            "layer": layer_id(spec.db, layer),
            "enforced_by": enforcement("kind").map(|kind| json!({"kind": kind, "binding": enforcement("binding")})),
            "status": BEST_LAST[tests.iter().map(|id| rank(id)).min().unwrap_or(1)],
            "criteria": tests,
        })
    };
    let by_layer = |items: &'_ [Item]| {
        let mut all: Vec<Item> = items.to_vec();
        all.sort_by_key(|item| spec.depth(item.id_loc().file));
        all
    };
    let (invariants, criteria) = (by_layer(spec.root.list("invariants")), by_layer(spec.all(Names::Criterion)));
    let invariants = invariants.iter().map(|it| row("invariant", it, it.names("validation").collect()));
    invariants.chain(criteria.iter().map(|it| row("criterion", it, vec![it.id()]))).collect()
}

/// `handover.yaml`. In a project without a customer, the owner does whatever that leaves open.
fn agreement(project: &Project, spec: &Spec<'_>, blockers: &mut Vec<String>) -> Result<Value, Refusal> {
    let (db, has_customer) = (spec.db, roles::customer(spec).is_some());
    let (file, mut agreement) = (db.file(&project.folder().join(HANDOVER_FILE)), json!({}));
    if exists(db, file) {
        let (read, leaks) = (document(db, file), secrets::in_file(db, file));
        let faults: Vec<_> = read.diagnostics.iter().chain(leaks).cloned().collect();
        project.judged(no_faults(faults))?;
        agreement = Value::from(&render(&HANDOVER, &read.root, &mut Paths));
    }
    let owner = json!({"who": header(db, spec.layer).text_of("owner"), "party": "owner"});
    let duty = |field: &ziac_core::fields::Field| {
        let holder = agreement["duties"].get(field.name).or((!has_customer).then_some(&owner));
        json!({"duty": field.name, "means": field.doc, "holder": holder})
    };
    let duties: Vec<Value> = DUTIES.iter().map(duty).collect();
    let open = duties
        .iter()
        .filter(|it| it["holder"].is_null())
        .map(|it| format!("duties.{}", it["duty"].as_str().unwrap_or_default()));
    let unsaid = ["charges", "development"].into_iter().filter(|name| has_customer && agreement.get(name).is_none());
    let lacking: Vec<String> = open.chain(unsaid.map(Into::into)).collect();
    if !lacking.is_empty() {
        blockers.push(format!("`{HANDOVER_FILE}` lacks {}", ziac_core::words::all_of(lacking)));
    }
    Ok(json!({"duties": duties, "charges": agreement.get("charges"), "development": agreement.get("development")}))
}

fn approvals(project: &Project, spec: &Spec<'_>, build: &(File, CheckedSpec)) -> Result<Vec<Value>, Refusal> {
    let (records, mut found) = (project.judged(record::all(spec))?, Vec::new());
    for matter in Matter::all(spec, Some(build)) {
        for role in project.judged(roles::of(spec, Some(build.0), matter.subject))? {
            let history = History::new(spec.db, &records, &matter, &role);
            found.extend(history.approvals().filter(|record| record.hash == matter.hash).map(|record| {
                let is_signed = role.member(&record.identity).is_some_and(|member| member.key.is_some());
                json!({"subject": record.subject, "hash": record.hash, "role": record.role, "identity": record.identity, "time": record.time, "is_signed": is_signed})
            }));
        }
    }
    Ok(found)
}

/// Only files that the compiler read, so that nothing else in those folders can leak. Gives the project's place too.
fn sources(project: &Project, spec: &Spec<'_>) -> Result<(Files, String, Vec<PathBuf>), Refusal> {
    let db = &project.db;
    let folders = spec.composed.layers.iter().filter(|layer| !layer.is_built_in(db)).map(|layer| layer.folder(db));
    let (fetched, own): (Vec<&Path>, Vec<&Path>) = folders.partition(|folder| cache::package_of(folder).is_some());
    for folder in &own {
        db.file(&folder.join(crate::lock::Lock::FILE));
        let knowledge = folder.join("knowledge");
        for page in db.list(&knowledge).iter().filter(|page| page.name.ends_with(".md")) {
            db.file(&knowledge.join(&page.name));
        }
    }
    let is_above_all = |top: &&Path| own.iter().all(|folder| folder.starts_with(top) && folder != top);
    let top = project.folder().ancestors().find(is_above_all).unwrap_or(project.folder());
    let read = db.files().filter(|file| exists(db, *file)).map(|file| file.path(db).to_owned());
    let paths: Vec<PathBuf> = read.filter(|path| own.iter().any(|folder| path.starts_with(folder))).collect();
    let mut wanted: BTreeMap<String, PathBuf> =
        paths.iter().map(|path| (format!("source/{}", shown_path(path, top)), path.clone())).collect();
    for copy in fetched.into_iter().filter_map(cache::package_of) {
        let files = cache::files(&copy).map_err(|cause| Refusal::cannot_read(&copy, cause))?;
        let above = copy.parent().unwrap_or(&copy);
        wanted.extend(
            files
                .into_iter()
                .map(|it| (format!("cache/packages/{}", shown_path(&copy.join(&it), above)), copy.join(it))),
        );
    }
    let content = |(name, path): (String, PathBuf)| {
        Ok((name, std::fs::read(&path).map_err(|cause| Refusal::cannot_read(&path, cause))?))
    };
    Ok((
        wanted.into_iter().map(content).collect::<Result<_, Refusal>>()?,
        format!("source/{}", shown_path(project.folder(), top)),
        paths,
    ))
}
