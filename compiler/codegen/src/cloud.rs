//! What the targets with a host in the cloud share: what none of them can keep, and how each is qualified.

use serde_json::{Value, json};

use crate::contract::Contract;
use crate::scaffold::Scaffold;
use crate::support::items;
use crate::{Obstacle, service};

/// Where the service finds the API trigger of a routine or a Workspace Agent.
pub const TRIGGER_VARIABLES: [&str; 2] = ["ZIAC_TRIGGER_URL", "ZIAC_TRIGGER_TOKEN"];

/// What the templates need to know of `qualify`, for a host that reaches the service. It needs `variables` too.
pub fn qualification(contract: &Contract, variables: &[&str]) -> Value {
    let token = service::token_variable(contract, "HOST");
    qualification_with(contract, [token.as_str()].into_iter().chain(variables.iter().copied()))
}

pub fn qualification_with<'a>(contract: &Contract, variables: impl Iterator<Item = &'a str>) -> Value {
    json!({"path": nightly_path(contract), "variables": variables.collect::<std::collections::BTreeSet<_>>()})
}

/// The workflow that runs `qualify` each night. The scaffold has the [`qualification`] as `qualify`.
pub fn nightly(scaffold: &Scaffold) -> Result<(String, Vec<u8>), Obstacle> {
    Ok((nightly_path(scaffold.contract), scaffold.render("cloud/qualify.yml", &json!({}))?))
}

fn nightly_path(contract: &Contract) -> String {
    format!(".github/workflows/{}-qualify.yml", contract.slug())
}

/// No host in the cloud runs a hook or takes a permission rule that ziac could rely on.
pub fn controls_outside_service(contract: &Contract) -> Vec<Obstacle> {
    let controls = contract.document["build"]["bindings"]["controls"].as_object().into_iter().flatten();
    let refuse = |(name, way): (&String, &Value)| {
        let way = way.as_str().filter(|way| *way != "service")?;
        let message = format!("`{}` has no {way} that could enforce `{name}`", contract.build.target);
        Some(Obstacle::unsupported(format!("bindings.controls.{name}"), message, "write `service`"))
    };
    controls.filter_map(refuse).collect()
}

/// For a host that only reaches the worker, over the internet, and signs in with OAuth.
pub fn obstacles_of_remote_host(contract: &Contract) -> Vec<Obstacle> {
    let mut found = controls_outside_service(contract);
    let Some(url) = &contract.build.service_url else {
        let message = format!("`{}` cannot start the worker, so it needs the worker's service", contract.build.target);
        found.push(Obstacle::unsupported("target", message, "set `service_url` to where that runs"));
        return found;
    };
    let is_taken = |endpoint: &str| {
        let below = endpoint.strip_prefix(service::path_of(url));
        endpoint.starts_with("/.well-known/") || matches!(below, Some("/authorize" | "/register" | "/token"))
    };
    for (id, _) in
        contract.build.bindings.triggers.iter().filter(|(_, it)| it.endpoint.as_deref().is_some_and(is_taken))
    {
        let message = format!("the endpoint of `{id}` is where the host signs in");
        found.push(Obstacle::unsupported(format!("bindings.triggers.{id}.endpoint"), message, "choose another"));
    }
    found
}

/// The fields of the budget that only a metered model can keep.
pub fn ceilings<'a>(contract: &'a Contract) -> impl Iterator<Item = (&'static str, &'a Value)> {
    let budget = &contract.document["spec"]["budget"];
    let all = [
        ("budget.max_tokens", &budget["max_tokens"]),
        ("budget.max_cost", &budget["max_cost"]),
        ("budget.inbound.max_cost_per_day", &budget["inbound"]["max_cost_per_day"]),
    ];
    all.into_iter().filter(|(_, ceiling)| !ceiling.is_null())
}

/// Where the host picks the model, two roles cannot be kept on different ones.
pub fn diversity_obstacle(contract: &Contract) -> Option<Obstacle> {
    let apart = contract.document["build"]["model_diversity"]["roles"].as_array()?;
    (contract.spec.roles.iter().filter(|role| apart.iter().any(|id| *id == *role.id)).count() > 1).then(|| {
        let message =
            format!("`{}` picks its own model, so it cannot keep roles on different ones", contract.build.target);
        Obstacle::unsupported("model_diversity", message, "use `claude-managed-agents` or `openai-agents-sdk`")
    })
}

/// Each schedule of the host's own: its trigger, and the five numeric fields of its cron.
///
/// Where both kinds of day must match, only the day of the month is given. The service judges what is due, so a host
/// may call more often than needed.
pub fn host_schedules<'a>(contract: &'a Contract) -> impl Iterator<Item = (&'a Value, [&'a str; 5])> {
    let triggers = items(&contract.document["spec"]["triggers"]);
    triggers.filter(move |it| contract.scheduled_by("host").any(|own| it["id"] == *own.id)).filter_map(|trigger| {
        let words: Vec<_> = trigger["fires"].as_str()?.split(' ').collect();
        let ([minute, hour, day, month, weekday], note) = words.split_first_chunk::<5>()?;
        Some((trigger, [*minute, *hour, *day, *month, if note.is_empty() { *weekday } else { "*" }]))
    })
}
