//! Checks that the target can enforce what the spec asks, and that any preview was chosen.

use super::matrix::{MATRIX, Target};
use super::{Build, fit};
use crate::chain::layer_and_owner;
use crate::fields::Names;
use crate::spec::Spec;
use crate::{Diagnostic, Item, Loc, rules};

pub(super) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    controls(build, out);
    if let Some(language) = build.root.get("implementation_language").filter(|it| it.text() == Some("typescript")) {
        out.push(rules::UNSUPPORTED.at(language.loc, "ziac generates no TypeScript workers", "write `python`"));
    }
    let mut previews: Vec<(Loc, String)> = Vec::new();
    let preview_schedulers = build.schedules().filter(|(_, profile, _)| profile.preview);
    previews
        .extend(preview_schedulers.map(|(name, _, group)| (group[0].scheduler.loc, format!("the scheduler `{name}`"))));
    if let Some((item, name)) = build.root.get("target").and_then(|it| Some((it, it.text()?)))
        && let Some(target) = MATRIX.targets.get(name)
    {
        capabilities(build, (item.loc, name, target), out);
        previews.splice(..0, target.preview.then(|| (item.loc, format!("the target `{name}`"))));
        let delegates = needs(&build.spec).iter().any(|(need, _)| *need == "delegation") && !target.lacks("delegation");
        previews.extend(delegates.then(|| (item.loc, "`delegation`".into())));
    }
    out.extend(preview(build, &previews));
}

fn controls(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let strict = build.schedules().find(|(_, profile, _)| profile.service_controls_only).map(|(name, ..)| name);
    for entry in build.bound("controls") {
        let message = match (entry.item.text(), strict) {
            (Some("prompt"), _) => format!("a prompt cannot enforce `{}`: a model may ignore it", entry.name),
            (Some(way @ ("hook" | "permission")), Some(scheduler)) => {
                format!("under `{scheduler}`, a {way} cannot be relied on to enforce `{}`", entry.name)
            }
            _ => continue,
        };
        out.push(rules::UNSUPPORTED.at(entry.item.name_loc(), message, "write `service`").replace("service", false));
    }
}

/// The trigger kinds and capabilities that the spec needs, each with its place.
pub(super) fn needs<'db>(spec: &Spec<'db>) -> Vec<(&'db str, Loc)> {
    let root = spec.root;
    let kinds = spec.all(Names::Trigger).iter().filter_map(|trigger| trigger.get("kind"));
    let required = root.at(&["feasibility", "required_capabilities"]).map_or(&[][..], Item::elements);
    let delegation = root.list("delegation").first().map(|delegate| ("delegation", delegate.id_loc()));
    kinds.chain(required).filter_map(|item| Some((item.text()?, item.loc))).chain(delegation).collect()
}

fn capabilities(build: &Build<'_>, (at, name, target): (Loc, &str, &Target), out: &mut Vec<Diagnostic>) {
    if let Some(level) = fit::service_level(&build.spec, target) {
        let message = fit::not_a_service(name);
        let fault = rules::PLUGIN_NOT_SERVICE.at(at, message, "use `openai-agents-sdk` or `claude-managed-agents`");
        out.push(fault.related(level.loc, "the spec's level"));
    }
    let mut lacking: Vec<(&str, Loc)> = needs(&build.spec).into_iter().filter(|(need, _)| target.lacks(need)).collect();
    lacking.sort_by_key(|(need, _)| *need);
    lacking.dedup_by_key(|(need, _)| *need);
    if !lacking.is_empty() {
        let able = MATRIX
            .targets
            .iter()
            .filter(|(_, other)| lacking.iter().all(|(need, _)| !other.lacks(need)))
            .map(|(name, _)| name);
        let message =
            format!("`{name}` does not support {}", crate::words::all_of(lacking.iter().map(|(need, _)| need)));
        let fault = rules::UNSUPPORTED.at(at, message, format!("use {}", crate::words::one_of(able)));
        out.push(lacking.iter().fold(fault, |fault, (_, loc)| fault.related(*loc, "the spec needs it here")));
    }
    // A provider that is not allowed has its own error.
    let Some(own) = target.provider.filter(|own| target.lacks("other_providers") && build.allows(own)) else {
        return;
    };
    for entry in
        build.models().iter().filter(|entry| entry.name != "grader" || build.spec.table(Names::Role).has("grader"))
    {
        if let Some((item, other)) = entry
            .item
            .get("provider")
            .and_then(|it| Some((it, it.text()?)))
            .filter(|it| it.1 != own && build.allows(it.1))
        {
            let message =
                format!("`{name}` runs only models of `{own}`, and the role `{}` has one of `{other}`", entry.name);
            out.push(rules::UNSUPPORTED.at(item.loc, message, format!("use a model of `{own}`, or another target")));
        }
    }
}

/// One error, since one setting clears them all.
fn preview(build: &Build<'_>, previews: &[(Loc, String)]) -> Option<Diagnostic> {
    let spec = &build.spec;
    let inherited = spec.root.get("allow_preview").filter(|_| spec.root.flag("allow_preview") == Some(false))?;
    let (is_open, setter) = (spec.composed.leaves_preview_open(), layer_and_owner(spec.db, inherited.loc.file));
    if let Some(own) = build.root.get("allow_preview").filter(|_| build.root.flag("allow_preview") != Some(false)) {
        let message = format!("this configuration allows previews, which {setter} forbids");
        let fault = rules::CONFIG_LOOSENS
            .at(own.loc, message, "remove `allow_preview`")
            .related(inherited.loc, "it is forbidden here");
        return (!is_open && !own.is_invalid()).then_some(fault);
    }
    let ((at, first), others) = previews.split_first()?;
    let action = if is_open {
        "set `allow_preview: true` in this configuration".into()
    } else {
        format!("use a stable one: {setter} forbids previews")
    };
    let fault =
        rules::PREVIEW_NOT_ALLOWED.at(*at, format!("{first} is a preview, and previews are not allowed"), action);
    Some(others.iter().fold(fault, |fault, (loc, other)| fault.related(*loc, format!("{other} is a preview too"))))
}
