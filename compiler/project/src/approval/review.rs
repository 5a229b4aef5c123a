//! `ziac approve`: finds what one person has to decide, and records what they were shown.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use ziac_core::chain::layer_loc;
use ziac_core::output::requirements::Requirements;
use ziac_core::spec::Spec;
use ziac_core::words::{one_of, quoted};
use ziac_core::{CheckedSpec, File, check_layer, configurations, rules, secrets};

use super::record::{self, Entry, Filed, History, Record};
use super::roles::{self, Role};
use super::{Change, Decision, Matter, Subject, signature, summary};
use crate::lock::{self, Lock};
use crate::records::{self, Version};
use crate::stored::{self, Judged};
use crate::{Project, Refusal, git};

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
    #[serde(skip)]
    folder: PathBuf,
    /// The spec, unless the records have this version already.
    #[serde(skip)]
    version: Option<Version>,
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
        let mut project = Project::open(path)?;
        if request.note.as_ref().is_some_and(|note| !secrets::find(note).is_empty()) {
            return Err(Refusal::wrong_call("the note holds a credential, and records are committed", "leave it out"));
        }
        let all = configurations(&project.db, project.layer);
        let configs = request.config.as_ref().map_or(Ok(all), |name| project.config(Some(name)).map(|it| vec![it]))?;
        project.judged(check_decided(&project, &configs))?;
        if !project.spec()?.root.is("kind", "project") {
            return Err(Refusal::wrong_call("a package is approved through a project", "name a project's folder"));
        }
        if request.decision != Decision::Revoked && roles::customer(&project.spec()?).is_none() {
            lock::lock(path, runtime, progress)?;
            project.db.reload_all();
        }
        let spec = project.spec()?;
        let builds = project.judged(locked_builds(&spec, &configs, request.decision, runtime))?;
        let matters = Matter::each(&spec, &builds);
        let records = project.judged(record::all(&spec))?;
        let mut duties = project.judged(duties(&spec, &matters, &records))?;
        duties.retain(|duty| request.subjects.is_empty() || request.subjects.contains(&duty.matter.subject));
        let identity = identity(&spec, request.identity.as_deref(), &duties)?;
        let mut review = Self {
            identity,
            decision: request.decision,
            questions: Vec::new(),
            waiting: BTreeSet::new(),
            folder: project.folder().into(),
            version: project
                .judged(Version::find(spec.db, spec.layer, &matters[0].1.hash))?
                .is_none()
                .then(|| Version::of(&spec)),
        };
        duties.iter().for_each(|duty| review.add(&spec, duty, request));
        Ok(review)
    }

    fn add(&mut self, spec: &Spec<'_>, duty: &Duty<'_, '_>, request: &Request) {
        let Duty { matter, role, history } = duty;
        let Some(member) = role.member(&self.identity) else {
            if !history.approvals().any(|record| record.hash == matter.hash) {
                self.waiting.insert(format!("{matter}, from {}", role.names()));
            }
            return;
        };
        let is_asked = |it: &Question| (it.subject, &it.config, &*it.role) == (matter.subject, &matter.config, role.id);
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
            title: matter.to_string(),
            subject: record.subject,
            config: record.config.clone(),
            hash: record.hash.clone(),
            role: record.role.clone(),
            summary: [summary::of(spec, matter), summary::files(spec, matter.subject, changes.as_deref())].concat(),
            since: last.map(|last| last.time.clone()),
            changes: changes.unwrap_or_default(),
            file: None,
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
        self.version.iter().filter(|_| !signatures.is_empty()).try_for_each(|version| version.write(&self.folder))?;
        for (question, signature) in self.questions.iter_mut().zip(signatures) {
            question.file = Some(record::write(&self.folder, &question.record, signature.as_deref())?);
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
fn check_decided(project: &Project, configs: &[File]) -> Judged<()> {
    let (db, mut found) = (&project.db, check_layer(&project.db, project.layer, configs));
    found.retain(|it| it.rule.code.starts_with("E-"));
    let root = ziac_core::compose::composed(db, project.layer).map(|composed| &composed.root);
    let decision =
        root.filter(|root| root.is("kind", "project")).and_then(|it| it.get("decisions")?.record("agent_problem"));
    if let Some(decision) = decision.filter(|it| found.is_empty() && it.get("cite").is_none()) {
        let at = decision.get("answer").map_or_else(|| layer_loc(db, project.layer), |answer| answer.loc);
        let fault =
            rules::UNCITED_DECISION.at(at, "`agent_problem` cites nothing", "add `cite: deciding#agent-problem`");
        found.push(fault.field("decisions[agent_problem].cite"));
    }
    if found.is_empty() { Ok(()) } else { Err(found) }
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
