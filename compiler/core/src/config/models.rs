//! Checks the models of a configuration: one for each role, from allowed providers.

use std::collections::{BTreeMap, BTreeSet};

use super::Build;
use super::matrix::MATRIX;
use crate::chain::layer_and_owner;
use crate::fields::Names;
use crate::spec::Spec;
use crate::suggest::suggest;
use crate::words::one_of;
use crate::{Data, Diagnostic, Item, Loc, Member, rules};

pub(super) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let spec = &build.spec;
    let mut pending: Vec<&Item> = match spec.has_graph() {
        true => spec
            .all(Names::Node)
            .iter()
            .chain(spec.checker())
            .filter_map(|it| spec.named(Names::Role, it, "role"))
            .collect(),
        false => spec.all(Names::Role).iter().collect(),
    };
    let mut in_use = BTreeSet::new();
    while let Some(role) = pending.pop() {
        if in_use.insert(role.id()) {
            pending.extend(role.names("handoffs").filter_map(|name| spec.find(Names::Role, name)));
        }
    }
    build.cover(&["models"], Names::Role, in_use, &rules::UNBOUND_STEP, out);
    diversity(build, out);
    for (provider, places) in build.providers().into_iter().filter(|(provider, _)| !build.allows(provider)) {
        let (Some(allowed), [first, others @ ..]) = (spec.root.get("allowed_providers"), &places[..]) else { continue };
        // With no provider at all, the spec's own gate has spoken.
        if allowed.elements().is_empty() && !spec.all(Names::Role).is_empty() {
            continue;
        }
        let message = format!(
            "this configuration uses the provider `{provider}`, which {} does not allow",
            layer_and_owner(spec.db, allowed.loc.file)
        );
        let fault = rules::PROVIDER_NOT_ALLOWED.at(
            *first,
            message,
            match allowed.elements() {
                [] => format!("add `{provider}` to `allowed_providers`"),
                _ => format!("use a target and models from {}", one_of(allowed.texts())),
            },
        );
        out.push(others.iter().fold(fault.related(allowed.loc, "only these are allowed"), |fault, it| {
            fault.related(*it, "this uses it too")
        }));
    }
}

impl<'db> Build<'db> {
    pub(super) fn models(&self) -> &'db [Member] {
        self.root.get("models").map_or(&[], Item::members)
    }

    /// Each provider in use, with the places that use it, the target first.
    pub(super) fn providers(&self) -> BTreeMap<&'db str, Vec<Loc>> {
        // A surface's host sees all that passes through it.
        let hosts = self.root.get("target").into_iter().chain(self.root.list("surfaces"));
        let hosts = hosts.filter_map(|it| Some((MATRIX.targets.get(it.text()?)?.provider?, it.loc)));
        let models =
            self.models().iter().filter_map(|it| it.item.get("provider")).filter_map(|it| Some((it.text()?, it.loc)));
        let mut providers: BTreeMap<&str, Vec<Loc>> = BTreeMap::new();
        hosts.chain(models).for_each(|(provider, loc)| providers.entry(provider).or_default().push(loc));
        providers
    }

    pub(super) fn allows(&self, provider: &str) -> bool {
        allows(&self.spec, provider)
    }
}

pub(super) fn allows(spec: &Spec<'_>, provider: &str) -> bool {
    let limited = spec.root.get("allowed_providers").filter(|it| matches!(it.data, Data::List(_)) && it.is_sound());
    limited.is_none_or(|allowed| allowed.texts().any(|name| name == provider))
}

fn diversity(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let roles = build.spec.table(Names::Role);
    let mut seen: BTreeMap<(&str, &str), &Member> = BTreeMap::new();
    for listed in build.root.at(&["model_diversity", "roles"]).map_or(&[][..], Item::elements) {
        let Some(name) = listed.text() else { continue };
        let entry = build.models().iter().find(|entry| entry.name == name);
        if name == "grader" && entry.is_none() && !build.root.get("models").is_some_and(Item::is_invalid) {
            out.push(rules::UNKNOWN_BINDING.at(
                listed.loc,
                "`models` has no `grader` to keep apart",
                "add one, or remove this entry",
            ));
        } else if name != "grader" && !roles.has(name) && roles.is_complete && !build.reported.contains(name) {
            let fault = rules::UNKNOWN_BINDING.at(
                listed.name_loc(),
                format!("the spec has no role `{name}`"),
                "remove this entry",
            );
            out.push(fault.suggest(suggest(name, roles.ids().chain(["grader"]))));
        }
        let Some((entry, model)) =
            entry.and_then(|it| Some((it, it.item.text_of("provider").zip(it.item.text_of("model"))?)))
        else {
            continue;
        };
        if let Some(other) = seen.insert(model, entry) {
            let message = format!(
                "`{}` and `{name}` both use `{}`, but `model_diversity` requires different models",
                other.name, model.1
            );
            let fault = rules::SAME_MODEL.at(entry.key_loc(), message, "give one of them another model");
            out.push(fault.related(other.key_loc(), "the other one").related(listed.loc, "it is required here"));
        }
    }
}
