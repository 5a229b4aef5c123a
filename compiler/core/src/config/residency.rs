//! Checks the data inventory against the regions that the spec allows.

use super::Build;
use super::matrix::{HOSTED, MATRIX};
use crate::chain::layer_and_owner;
use crate::fields::Names;
use crate::suggest::suggest;
use crate::words::{all_of, one_of, quoted, the};
use crate::{Data, Diagnostic, Item, Member, codes, rules};

pub(super) fn check(build: &Build<'_>, out: &mut Vec<Diagnostic>) {
    let entries = build.root.list("data_inventory");
    let all_names_known = resource_names(build, entries, out);
    // An entry whose category cannot be read may be the one that seems to be missing.
    let is_complete = !build.root.get("data_inventory").is_some_and(Item::is_invalid)
        && entries.iter().all(|it| it.text_of("category").is_some());
    let policies = build.spec.root.at(&["data_policy", "locations"]).map_or(&[][..], Item::members);
    for policy in policies.iter().filter(|policy| matches!(policy.item.data, Data::List(_)) && policy.item.is_sound()) {
        let own: Vec<&Item> = entries.iter().filter(|entry| entry.is("category", &policy.name)).collect();
        out.extend(own.iter().filter_map(|entry| unproven(build, policy, entry)));
        let lacks = match &*policy.name {
            _ if !is_complete => continue,
            _ if own.is_empty() => "that category".into(),
            "business_storage"
                if all_names_known && own.iter().all(|it| it.get("resources").is_none_or(Item::is_sound)) =>
            {
                let listed: rustc_hash::FxHashSet<&str> =
                    own.iter().flat_map(|entry| entry.names("resources")).collect();
                let unlisted = build
                    .spec
                    .table(Names::Resource)
                    .ids()
                    .filter(|id| !listed.contains(id) && !build.reported.contains(*id));
                let Some(lacks) = phrase("resource", unlisted.collect()) else { continue };
                lacks
            }
            "inference" => {
                let is_listed =
                    |provider: &str| own.iter().any(|entry| entry.text_of("provider").is_none_or(|it| it == provider));
                let unlisted =
                    build.providers().into_keys().filter(|provider| build.allows(provider) && !is_listed(provider));
                let Some(lacks) = phrase("provider", unlisted.collect()) else { continue };
                lacks
            }
            _ => continue,
        };
        out.push(incomplete(build, policy, &lacks));
    }
}

/// Evidence for the worker's own machine says nothing of the provider in whose cloud its sessions run.
/// That is a fact of the target and no rule of the language, so a build is held to it and `check` is not.
pub(crate) fn unlisted_cloud(build: &Build<'_>) -> Vec<Diagnostic> {
    let Some(host) = cloud_host(build) else { return Vec::new() };
    let entries = || build.root.list("data_inventory").iter().filter(|entry| entry.is("provider", host));
    let policies = build.spec.root.at(&["data_policy", "locations"]).map_or(&[][..], Item::members).iter();
    let limited = policies.filter(|policy| HOSTED.contains(&&*policy.name) && !policy.item.elements().is_empty());
    let unlisted = limited.filter(|policy| !entries().any(|entry| entry.is("category", &policy.name)));
    unlisted
        .map(|policy| incomplete(build, policy, &format!("the provider `{host}`, which runs the sessions")))
        .collect()
}

fn incomplete(build: &Build<'_>, policy: &Member, lacks: &str) -> Diagnostic {
    let message = format!("{}, and `data_inventory` has no entry for {lacks}", limit(build, policy));
    let action = format!("add an entry with `category: {}`, its location and its evidence", policy.name);
    let fault = rules::INVENTORY_INCOMPLETE.at(build.place(&["data_inventory"]), message, action);
    fault.related(policy.key_loc(), "the limit").field(format!("data_policy.locations.{}", policy.name))
}

fn cloud_host(build: &Build<'_>) -> Option<&'static str> {
    let target = MATRIX.targets.get(build.root.text_of("target")?)?;
    let is_hosted = target.is_hosted() || build.schedules().any(|(_, profile, _)| profile.is_hosted);
    target.provider.filter(|provider| is_hosted && build.allows(provider))
}

fn phrase(noun: &str, names: Vec<&str>) -> Option<String> {
    (!names.is_empty()).then(|| the(noun, &names))
}

fn limit(build: &Build<'_>, policy: &Member) -> String {
    let setter = layer_and_owner(build.spec.db, policy.item.loc.file);
    format!("{setter} allows `{}` only in {}", policy.name, one_of(policy.item.texts()))
}

fn unproven(build: &Build<'_>, policy: &Member, entry: &Item) -> Option<Diagnostic> {
    let location = entry.get("location")?;
    let (region, allowed) = (location.text()?, one_of(policy.item.texts()));
    let lacks: Vec<&str> = ["evidence", "verified"].into_iter().filter(|field| entry.get(field).is_none()).collect();
    let (state, action) = if region == "unknown" {
        ("has an unknown location".into(), "find out where it is, and give that location with its evidence".into())
    } else if !codes::countries([region]).is_subset(&codes::countries(policy.item.texts())) {
        (format!("is in `{region}`"), format!("move it to {allowed}"))
    } else {
        (format!("has no {}", one_of(lacks.first().map(|_| &lacks)?)), format!("add {}", all_of(&lacks)))
    };
    let message = format!(
        "{}, and {} {state}",
        limit(build, policy),
        quoted(entry.text_of("component").unwrap_or("this component"))
    );
    Some(rules::LOCATION_UNPROVEN.at(location.loc, message, action).related(policy.item.loc, "the limit"))
}

fn resource_names(build: &Build<'_>, entries: &[Item], out: &mut Vec<Diagnostic>) -> bool {
    let (table, before) = (build.spec.table(Names::Resource), out.len());
    for item in entries.iter().flat_map(|entry| entry.list("resources")).filter(|_| table.is_complete) {
        if let Some(name) = item.text().filter(|name| !table.has(name) && !build.reported.contains(*name)) {
            let fault =
                rules::UNKNOWN_BINDING.at(item.name_loc(), format!("the spec has no resource `{name}`"), "remove it");
            out.push(fault.suggest(suggest(name, table.candidates(name))));
        }
    }
    out.len() == before
}
