//! Which targets a spec fits, judged before any configuration is written.

use serde::Serialize;

use super::matrix::{Form, MATRIX, Target};
use super::models::allows;
use super::target::needs;
use crate::chain::layer_and_owner;
use crate::fields::Names;
use crate::report::field_at;
use crate::spec::Spec;
use crate::words::all_of;
use crate::{Diagnostic, Item, Loc, rules};

#[derive(Debug, Serialize)]
pub struct Fit {
    pub target: &'static str,
    pub form: Form,
    pub preview: bool,
    pub fits: bool,
    pub reason: String,
    pub gaps: Vec<Gap>,
    /// What a configuration for it must still give.
    pub needs: Vec<String>,
    /// Whether choosing it means accepting a preview.
    #[serde(skip)]
    pub asks_for_preview: bool,
}

#[derive(Debug, Serialize)]
pub struct Gap {
    pub field: String,
    pub code: &'static str,
    pub gap: String,
}

/// Every target, in the order in which they are recommended.
pub fn all(spec: &Spec<'_>) -> Vec<Fit> {
    let fit = |(name, target): (&'static str, &Target)| {
        let gap = |it: Diagnostic| Gap { field: field_at(spec.db, it.loc), code: it.rule.code, gap: it.message };
        let gaps: Vec<Gap> = gaps(spec, name, target).into_iter().map(gap).collect();
        let asks_for_preview = is_preview(spec, target) && spec.root.flag("allow_preview") != Some(true);
        Fit {
            target: name,
            form: target.form,
            preview: target.preview,
            fits: gaps.is_empty(),
            reason: gaps.first().map_or_else(|| reason(spec, target), |first| first.gap.clone()),
            needs: if gaps.is_empty() { still_needed(spec, target, asks_for_preview) } else { Vec::new() },
            gaps,
            asks_for_preview,
        }
    };
    MATRIX.in_order().into_iter().map(fit).collect()
}

/// What no configuration for this target could mend, each at the field of the spec that causes it.
pub fn gaps(spec: &Spec<'_>, name: &str, target: &Target) -> Vec<Diagnostic> {
    const ACTION: &str = "choose a target that `ziac targets` lists as fitting";
    let (root, mut found) = (spec.root, Vec::new());
    if let Some(level) = service_level(spec, target) {
        found.push(rules::PLUGIN_NOT_SERVICE.at(level.loc, not_a_service(name), ACTION));
    }
    for (need, loc) in needs(spec).into_iter().chain(ceilings(spec)).filter(|(need, _)| target.lacks(need)) {
        found.push(rules::UNSUPPORTED.at(loc, format!("`{name}` does not support `{need}`"), ACTION));
    }
    if let Some(checker) = spec.checker().filter(|checker| target.may_remember && checker.is("kind", "model")) {
        let message = format!("`{name}` cannot give a model checker a fresh context");
        found.push(rules::UNSUPPORTED.at(checker.get("kind").unwrap_or(checker).loc, message, ACTION));
    }
    if let Some((provider, allowed)) = target.provider.filter(|it| !allows(spec, it)).zip(root.get("allowed_providers"))
    {
        let setter = layer_and_owner(spec.db, allowed.loc.file);
        let message = format!("`{name}` runs on `{provider}`, which {setter} does not allow");
        found.push(rules::PROVIDER_NOT_ALLOWED.at(allowed.loc, message, ACTION));
    }
    if let Some(flag) =
        root.get("allow_preview").filter(|_| is_preview(spec, target) && !spec.composed.leaves_preview_open())
    {
        let what = if target.preview { format!("`{name}`") } else { "`delegation`".into() };
        let message = format!("{what} is a preview, which {} forbids", layer_and_owner(spec.db, flag.loc.file));
        found.push(rules::PREVIEW_NOT_ALLOWED.at(flag.loc, message, ACTION));
    }
    found
}

/// The spec's `level`, where that is more than a plugin can be.
pub(super) fn service_level<'db>(spec: &Spec<'db>, target: &Target) -> Option<&'db Item> {
    spec.root.get("level").filter(|level| level.text() == Some("autonomous_service") && target.form == Form::Plugin)
}

pub(super) fn not_a_service(target: &str) -> String {
    format!("`{target}` runs only while its host does, so it cannot be an `autonomous_service`")
}

/// `build` refuses these where nothing is metered.
fn ceilings<'db>(spec: &Spec<'db>) -> impl Iterator<Item = (&'db str, Loc)> {
    let paths: [&[&str]; 3] = [&["max_cost"], &["max_tokens"], &["inbound", "max_cost_per_day"]];
    let budget = spec.root.get("budget").filter(|_| !spec.all(Names::Role).is_empty());
    paths.into_iter().filter_map(move |path| Some(("metering", budget?.at(path)?.loc)))
}

fn is_preview(spec: &Spec<'_>, target: &Target) -> bool {
    target.preview || needs(spec).iter().any(|(need, _)| *need == "delegation")
}

fn reason(spec: &Spec<'_>, target: &Target) -> String {
    let needed: std::collections::BTreeSet<&str> = needs(spec).into_iter().map(|(need, _)| need).collect();
    let form = match target.form {
        Form::Plugin if target.needs_service_url => "it runs in a host that people already use, beside its own service",
        Form::Plugin => "it runs in a host that people already use",
        Form::Managed => "the provider hosts the agent",
        Form::Sdk => "it is an application of its own, which you host",
    };
    format!("it supports {}; {form}", all_of(needed))
}

fn still_needed(spec: &Spec<'_>, target: &Target, asks_for_preview: bool) -> Vec<String> {
    let limits = spec.root.at(&["data_policy", "locations"]).map_or(&[][..], Item::members);
    let limited: Vec<_> = limits.iter().filter(|it| !it.item.elements().is_empty()).map(|it| &it.name).collect();
    let all = [
        asks_for_preview.then(|| "`allow_preview: true`".into()),
        target.needs_service_url.then(|| "a `service_url`".into()),
        (!limited.is_empty()).then(|| format!("evidence in `data_inventory` for {}", all_of(&limited))),
    ];
    all.into_iter().flatten().collect()
}
