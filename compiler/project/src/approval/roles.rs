//! Who must approve each subject.

use std::collections::{HashMap, HashSet};

use ziac_core::chain::{layer_and_owner, layer_loc};
use ziac_core::compose::composed;
use ziac_core::fields::Names;
use ziac_core::read::{document, header};
use ziac_core::spec::Spec;
use ziac_core::words::{all_of, one_of};
use ziac_core::{File, Item, rules};

use super::Subject;
use crate::Judged;

/// The role of a project's owner. No reviewer can have this id.
pub(crate) const OWNER: &str = "project owner";

/// Any one member approves for it.
pub(crate) struct Role<'db> {
    pub id: &'db str,
    pub members: Vec<Member<'db>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Member<'db> {
    pub identity: &'db str,
    pub key: Option<&'db str>,
}

impl<'db> Role<'db> {
    pub fn member(&self, identity: &str) -> Option<Member<'db>> {
        self.members.iter().find(|member| member.identity == identity).copied()
    }

    pub fn names(&self) -> String {
        one_of(self.members.iter().map(|member| member.identity))
    }
}

pub(crate) fn customer(spec: &Spec<'_>) -> Option<File> {
    spec.composed.layers.iter().copied().find(|layer| header(spec.db, *layer).is("kind", "customer"))
}

/// A project cannot appoint the people who approve on its customer's behalf.
pub(crate) fn check_appointed(spec: &Spec<'_>) -> Judged<()> {
    let Some(customer) = customer(spec) else { return Ok(()) };
    let reviewers = composed(spec.db, customer).map_or(&[][..], |packages| packages.root.list("reviewers"));
    let is_given = |subject: &&str| reviewers.iter().any(|it| it.names("approves").any(|name| name == *subject));
    let subjects = [Subject::Spec, Subject::Fixtures, Subject::DataFlows].map(Subject::name);
    let missing: Vec<&str> = subjects.into_iter().filter(|subject| !is_given(subject)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let missing = all_of(missing);
    let message = format!("no reviewer of {} approves {missing}", layer_and_owner(spec.db, customer));
    let action = format!("have that layer's owner add {missing} to a reviewer's `approves`");
    Err(vec![rules::NO_APPROVER.at(layer_loc(spec.db, customer), message, action).field("reviewers")])
}

/// A reviewer to whom the spec gives no members has those that the configuration binds.
pub(crate) fn of<'db>(spec: &Spec<'db>, config: Option<File>, subject: Subject) -> Judged<Vec<Role<'db>>> {
    let reviewers = spec.all(Names::Reviewer);
    let members = |reviewer: &'db Item| {
        let bound = || document(spec.db, config?).root.at(&["bindings", "reviewers", reviewer.id(), "members"]);
        reviewer.get("members").or_else(bound).map_or(&[][..], Item::elements)
    };
    // Someone who has a key in one role signs in every role. The earliest layer's key stands, and a later layer
    // than the one that named them cannot give them any.
    let depth = |file: File| spec.composed.layers.iter().position(|layer| *layer == file).unwrap_or(usize::MAX);
    let mut keyed: HashMap<&str, Vec<&Item>> = HashMap::new();
    for person in reviewers.iter().flat_map(members).filter(|person| person.get("key").is_some()) {
        keyed.entry(person.id()).or_default().push(person);
    }
    let member = |own: &'db Item| {
        let named_at = depth(own.id_loc().file);
        let keys = [own].into_iter().chain(keyed.get(own.id()).into_iter().flatten().copied());
        let keys = keys.filter_map(|it| it.get("key")).filter(|key| depth(key.loc.file) <= named_at);
        Member { identity: own.id(), key: keys.min_by_key(|key| depth(key.loc.file)).and_then(Item::text) }
    };
    let gates = spec.all(Names::Tool).iter().filter_map(|tool| tool.get("gate"));
    let standing: HashSet<&str> = gates.filter_map(|gate| gate.get("standing").and(gate.text_of("reviewer"))).collect();
    let lists = |reviewer: &Item| reviewer.names("approves").any(|name| name == subject.name());
    let mut roles = Vec::new();
    for reviewer in reviewers.iter().filter(|it| lists(it) || (subject == Subject::Spec && standing.contains(it.id())))
    {
        let (id, people) = (reviewer.id(), members(reviewer));
        if people.is_empty() {
            let message = format!("`{id}` must approve `{}`, and has no members", subject.name());
            return Err(vec![rules::NO_APPROVER.at(reviewer.id_loc(), message, "give it `members`")]);
        }
        roles.push(Role { id, members: people.iter().map(member).collect() });
    }
    if roles.is_empty() {
        let owner = header(spec.db, spec.layer).text_of("owner").unwrap_or_default();
        let elsewhere =
            reviewers.iter().flat_map(members).filter(|it| it.id() == owner).max_by_key(|it| it.get("key").is_some());
        roles.push(Role { id: OWNER, members: vec![elsewhere.map_or(Member { identity: owner, key: None }, member)] });
    }
    Ok(roles)
}
