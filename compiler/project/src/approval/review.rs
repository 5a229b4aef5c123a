//! `ziac approve`: finds what one person has to decide, and records what they were shown.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use ziac_core::chain::{layer_id, layer_loc};
use ziac_core::output::requirements::Requirements;
use ziac_core::spec::Spec;
use ziac_core::words::{one_of, quoted};
use ziac_core::{CheckedSpec, Db, File, check_layer, company, configurations, rules, secrets};
use ziac_syntax::MAX_FILE_BYTES;

use super::record::{self, Entry, Filed, History, Record};
use super::roles::{self, Role};
use super::{Change, Decision, Matter, Subject, signature, summary};
use crate::lock::{self, Lock};
use crate::records::{self, Version};
use crate::{Judged, Project, Refusal, git, no_faults, stored, write};

pub struct Request {
    /// By default, every configuration.
    pub config: Option<String>,
    /// Empty for every subject.
    pub subjects: Vec<Subject>,
    pub identity: Option<String>,
    pub decision: Decision,
    pub note: Option<String>,
}

#[derive(Serialize)]
pub struct Review {
    pub identity: String,
    pub decision: Decision,
    pub questions: Vec<Question>,
    /// The subjects on which other people have yet to decide.
    pub waiting: BTreeSet<String>,
    /// The record of each spec that is asked about and that its folder lacks: its path and its text.
    #[serde(skip)]
    versions: Vec<(PathBuf, String)>,
}

/// One subject that awaits this person's decision in one role.
#[derive(Serialize)]
pub struct Question {
    pub title: String,
    pub subject: Subject,
    pub config: Option<String>,
    pub hash: String,
    pub role: String,
    pub summary: Vec<String>,
    /// When this person, or else their role, last approved the subject.
    pub since: Option<String>,
    pub changes: Vec<Change>,
    /// The record's path, once it is written.
    pub file: Option<String>,
    /// The company's worker that it is about, whose folder holds the record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    #[serde(skip)]
    folder: PathBuf,
    #[serde(skip)]
    record: Record,
    #[serde(skip)]
    key: Option<String>,
}

/// One role's say on one subject.
struct Duty<'all, 'db> {
    matter: &'all Matter,
    role: Role<'db>,
    history: History<'all>,
}

impl Review {
    /// A project without a customer layer is locked first. `runtime` and `progress` are as for [`lock::lock`].
    pub fn open(
        path: &Path,
        request: &Request,
        runtime: &Requirements,
        progress: &dyn Fn(&str),
    ) -> Result<Self, Refusal> {
        let mut project = Project::open_any(path)?;
        if request.note.as_ref().is_some_and(|note| !secrets::find(note).is_empty()) {
            return Err(Refusal::wrong_call("the note holds a credential, and records are committed", "leave it out"));
        }
        let all = configurations(&project.db, project.layer);
        let configs = request.config.as_ref().map_or(Ok(all), |name| project.config(Some(name)).map(|it| vec![it]))?;
        project.judged(check_decided(&project.db, project.layer, &configs))?;
        if !project.spec()?.root.is("kind", "project") && !project.is_company() {
            return Err(Refusal::wrong_call("a package is approved through a project", "name a project's folder"));
        }
        if request.decision != Decision::Revoked && roles::customer(&project.spec()?).is_none() {
            lock::lock_open(&mut project, runtime, progress)?;
            project.db.reload_all();
        }
        let (identity, questions, waiting, versions) = Default::default();
        let mut review = Self { identity, decision: request.decision, questions, waiting, versions };
        review.ask(&project, &project.spec()?, &configs, request, runtime)?;
        // A refusal is of the company alone. An approval needs those of the workers that it builds.
        let db = &project.db;
        let chosen: Vec<File> = configs.iter().flat_map(|file| company::worker_configs(db, *file)).collect();
        for worker in company::workers(db, project.layer).into_iter().filter(|_| request.decision == Decision::Approved)
        {
            let own = Vec::from_iter(configurations(db, worker).into_iter().filter(|file| chosen.contains(file)));
            project.judged(check_decided(db, worker, &own))?;
            review.ask(&project, &project.spec_of(worker)?, &own, request, runtime)?;
        }
        Ok(review)
    }

    /// `spec` is the project's own, which also settles who this person is, or that of one of its workers.
    fn ask(
        &mut self,
        project: &Project,
        spec: &Spec<'_>,
        configs: &[File],
        request: &Request,
        runtime: &Requirements,
    ) -> Result<(), Refusal> {
        let matters = Matter::each(spec, &project.judged(locked_builds(spec, configs, request.decision, runtime))?);
        let records = project.judged(record::all(spec))?;
        let mut duties = project.judged(duties(spec, &matters, &records))?;
        duties.retain(|duty| request.subjects.is_empty() || request.subjects.contains(&duty.matter.subject));
        let worker = (spec.layer != project.layer).then(|| layer_id(spec.db, spec.layer));
        if worker.is_none() {
            self.identity = identity(spec, request.identity.as_deref(), &duties)?;
        }
        let asked = self.questions.len();
        duties.iter().for_each(|duty| self.add(spec, worker, duty, request));
        let is_new = project.judged(Version::file(spec.db, spec.layer, &matters[0].1.hash))?.is_none();
        if is_new && self.questions.len() > asked {
            let (path, text) = Version::entry(spec, &matters[0].1.hash);
            self.versions.push((spec.layer.folder(spec.db).join(path), text));
        }
        Ok(())
    }

    fn add(&mut self, spec: &Spec<'_>, worker: Option<&str>, duty: &Duty<'_, '_>, request: &Request) {
        let Duty { matter, role, history } = duty;
        let title = worker.map_or_else(|| matter.to_string(), |name| format!("{matter} of the worker `{name}`"));
        let Some(member) = role.member(&self.identity) else {
            if !history.approves(&matter.hash) {
                self.waiting.insert(format!("{title}, from {}", role.names()));
            }
            return;
        };
        let is_asked = |it: &Question| it.title == title && it.role == role.id;
        let Some(supersedes) = duty.superseded(member.identity, self.decision) else { return };
        if self.questions.iter().any(is_asked) {
            return;
        }
        let approvals = || history.0.iter().filter(|entry| entry.is(Decision::Approved));
        let rank = |entry: &&Entry| (entry.filed.record.identity == member.identity, !entry.is_superseded);
        let last = approvals().max_by_key(rank).map(|entry| &entry.filed.record);
        let record = Record {
            format: stored::FORMAT,
            project: record::project(spec),
            subject: matter.subject,
            config: matter.config.clone(),
            hash: matter.hash.clone(),
            role: role.id.into(),
            identity: self.identity.clone(),
            decision: self.decision,
            time: String::new(),
            note: request.note.clone(),
            supersedes,
            parts: if self.decision == Decision::Approved { matter.parts.clone() } else { Default::default() },
        };
        let changes = last.map(|last| matter.parts.since(&last.parts));
        self.questions.push(Question {
            title,
            subject: record.subject,
            config: record.config.clone(),
            hash: record.hash.clone(),
            role: record.role.clone(),
            summary: [summary::of(spec, matter), summary::files(spec, matter.subject, changes.as_deref())].concat(),
            since: last.map(|last| last.time.clone()),
            changes: changes.unwrap_or_default(),
            file: None,
            worker: worker.map(Into::into),
            folder: spec.layer.folder(spec.db).into(),
            record,
            key: member.key.map(Into::into),
        });
    }

    /// Records the decision on every question. Nothing is written unless all could be signed.
    pub fn record(&mut self, key_file: Option<&Path>) -> Result<(), Refusal> {
        let time = records::now();
        let mut signatures = Vec::new();
        for Question { record, key, .. } in &mut self.questions {
            record.time.clone_from(&time);
            let sign = |key: &String| signature::sign(&self.identity, key, key_file, &stored::text(record));
            signatures.push(key.as_ref().map(sign).transpose()?);
        }
        let versions = self.versions.iter().map(|(_, text)| text.len());
        if versions.chain(self.questions.iter().map(|it| stored::text(&it.record).len())).any(|it| it > MAX_FILE_BYTES)
        {
            let message = "the record of this decision would be past the limit of 16 MiB, and could not be read again";
            return Err(Refusal::failed(
                message,
                "make the spec smaller; a company charters alike employees with `count`",
            ));
        }
        self.versions.iter().try_for_each(|(path, text)| write::file(path, text.as_bytes()))?;
        for (question, signature) in self.questions.iter_mut().zip(signatures) {
            question.file = Some(record::write(&question.folder, &question.record, signature.as_deref())?);
        }
        Ok(())
    }
}

impl Duty<'_, '_> {
    /// The records that a decision replaces, or nothing where it would change nothing.
    fn superseded(&self, identity: &str, decision: Decision) -> Option<BTreeSet<String>> {
        let is_own = |entry: &Entry| entry.filed.record.identity == identity;
        let is_current = |entry: &Entry| entry.filed.record.hash == self.matter.hash;
        let is_replaced = |entry: &&Entry| match decision {
            Decision::Approved if entry.is(Decision::Approved) => is_own(entry) || !is_current(entry),
            Decision::Approved if entry.is(Decision::Revoked) => true,
            Decision::Approved | Decision::Rejected => is_own(entry) && is_current(entry),
            Decision::Revoked => is_own(entry) && entry.is(Decision::Approved),
        };
        let replaced: Vec<&Entry> = self.history.standing().filter(is_replaced).collect();
        let is_said = match decision {
            Decision::Revoked => replaced.is_empty(),
            _ => !replaced.is_empty() && replaced.iter().all(|entry| entry.is(decision) && is_current(entry)),
        };
        (!is_said).then(|| replaced.iter().map(|entry| entry.filed.id.clone()).collect())
    }
}

/// What `check` lets pass in a draft stops an approval.
fn check_decided(db: &dyn Db, layer: File, configs: &[File]) -> Judged<()> {
    let mut found = check_layer(db, layer, configs);
    found.retain(|it| it.stops_a_build());
    let root = ziac_core::compose::composed(db, layer).map(|composed| &composed.root);
    let decision =
        root.filter(|root| root.is("kind", "project")).and_then(|it| it.get("decisions")?.record("agent_problem"));
    if let Some(decision) = decision.filter(|it| found.is_empty() && it.get("cite").is_none()) {
        let at = decision.get("answer").map_or_else(|| layer_loc(db, layer), |answer| answer.loc);
        let fault =
            rules::UNCITED_DECISION.at(at, "`agent_problem` cites nothing", "add `cite: deciding#agent-problem`");
        found.push(fault.field("decisions[agent_problem].cite"));
    }
    no_faults(found)
}

/// An approval can be revoked whatever the state of the lock.
fn locked_builds(
    spec: &Spec<'_>,
    configs: &[File],
    decision: Decision,
    runtime: &Requirements,
) -> Judged<Vec<(File, CheckedSpec)>> {
    roles::check_appointed(spec)?;
    let lock = Lock::read(spec.db, spec.layer)?;
    let builds = configs.iter().map(|file| Ok((*file, lock.checked(spec.db, *file)?))).collect::<Judged<Vec<_>>>()?;
    if decision != Decision::Revoked {
        lock.judge(spec, &builds, runtime)?;
    }
    Ok(builds)
}

fn duties<'all, 'db>(
    spec: &Spec<'db>,
    matters: &'all [(Option<File>, Matter)],
    records: &'all [Filed],
) -> Judged<Vec<Duty<'all, 'db>>> {
    let mut duties = Vec::new();
    for (config, matter) in matters {
        for role in roles::of(spec, *config, matter.subject)? {
            duties.push(Duty { matter, history: History::new(spec.db, records, matter, &role), role });
        }
    }
    Ok(duties)
}

/// Without `--as`: the owner, where nobody else has a say, or else whoever git says that this is.
fn identity(spec: &Spec<'_>, given: Option<&str>, duties: &[Duty<'_, '_>]) -> Result<String, Refusal> {
    let people: BTreeSet<&str> = duties.iter().flat_map(|duty| &duty.role.members).map(|it| it.identity).collect();
    let owner = spec.root.text_of("owner").filter(|owner| people.iter().all(|person| person == owner));
    let claimed = given.or(owner).map(String::from).or_else(|| git::email(spec.layer.folder(spec.db)));
    let known = |claimed: &String| {
        people.get(claimed.as_str()).or_else(|| people.iter().find(|it| it.eq_ignore_ascii_case(claimed)))
    };
    claimed.as_ref().and_then(known).map(|person| person.to_string()).ok_or_else(|| {
        let message = claimed.as_ref().map_or("it is not known who you are".into(), |claimed| {
            format!("{} is not among those who approve this", quoted(claimed))
        });
        Refusal::wrong_call(message, format!("add `--as` with your own identity, if it is {}", one_of(&people)))
    })
}
