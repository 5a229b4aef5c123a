//! The workflow that fires a worker's schedules on GitHub Actions.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::contract::Contract;
use crate::targets::Host;
use crate::{Obstacle, service};

pub const SCHEDULER: &str = "github-actions";

/// What the templates need to know of the workflow, or null when no schedule uses one.
pub fn workflow(contract: &Contract, host: &Host) -> Result<Value, Obstacle> {
    let schedules: Vec<_> = contract
        .scheduled_by(SCHEDULER)
        .map(|trigger| json!({"cron": trigger.cron.as_deref().map(posix_cron), "timezone": trigger.timezone}))
        .collect();
    if schedules.is_empty() {
        return Ok(Value::Null);
    }
    let path = format!(".github/workflows/{}-heartbeat.yml", contract.slug());
    // The service has the secrets and does the work. The workflow only tells it the time.
    if let Some(url) = &contract.build.service_url {
        let variables = [service::token_variable(contract, "SCHEDULER")];
        let signals = format!("{}/heartbeat", url.trim_end_matches('/'));
        return Ok(
            json!({"path": path, "schedules": schedules, "variables": variables, "has_worktree": false, "signals": signals}),
        );
    }
    let (keys, mut variables) = (host.keys_for(contract), BTreeSet::new());
    for (name, reference) in &contract.build.secrets {
        variables.insert(reference.strip_prefix("env:").filter(|variable| is_secret_name(variable)).ok_or_else(
            || {
                Obstacle::unsupported(
                    format!("secrets.{name}"),
                    format!("GitHub Actions cannot supply the secret `{name}` in this form"),
                    "use `env:VARIABLE`, with letters, digits and `_`, and no `GITHUB_` prefix",
                )
            },
        )?);
    }
    if !contract.spec.roles.is_empty() {
        variables.extend(keys.iter().map(String::as_str));
    }
    let reviewers = contract.document["build"]["bindings"]["reviewers"].as_object();
    let mut routes = reviewers.into_iter().flat_map(|it| it.values()).filter_map(|bound| bound["notify"].as_str());
    if routes.any(|route| route.starts_with("mailto:")) {
        variables.extend(["ZIAC_MAIL_FROM", "ZIAC_SMTP_URL"]);
    }
    let build = &contract.document["build"];
    if build["telemetry"].is_object() {
        variables.insert("OTEL_EXPORTER_OTLP_HEADERS");
    }
    let has_worktree = build["bindings"]["isolation"]["environment"] == "worktree";
    Ok(
        json!({"path": path, "schedules": schedules, "variables": variables, "has_worktree": has_worktree, "signals": null}),
    )
}

fn is_secret_name(variable: &str) -> bool {
    variable.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && (!variable.to_ascii_uppercase().starts_with("GITHUB_") || variable == "GITHUB_TOKEN")
}

/// GitHub knows Sunday only as 0, and documents names in upper case.
fn posix_cron(cron: &str) -> String {
    let mut fields: Vec<_> = cron.split_whitespace().map(str::to_ascii_uppercase).collect();
    if let Some(weekdays) = fields.last_mut() {
        *weekdays =
            weekdays.split(',').map(|item| without_seven(item).unwrap_or(item.into())).collect::<Vec<_>>().join(",");
    }
    fields.join(" ")
}

/// The days of an item that runs up to Sunday, one by one.
fn without_seven(item: &str) -> Option<String> {
    const DAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
    let (range, step) = item.split_once('/').unwrap_or((item, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let first = DAYS.iter().position(|day| *day == first).or_else(|| first.parse().ok())?;
    let step = step.parse().ok().filter(|step| *step > 0)?;
    let days: BTreeSet<_> = (first..=7).step_by(step).map(|day| (day % 7).to_string()).collect();
    (last.parse() == Ok(7) || last == "SUN" && first > 0).then(|| Vec::from_iter(days).join(","))
}

#[cfg(test)]
mod tests {
    #[test]
    fn sunday_is_written_as_zero() {
        for (days, expected) in
            [("7", "0"), ("5-7", "0,5,6"), ("1-7/2,4", "0,1,3,5,4"), ("sat-sun", "0,6"), ("sun", "SUN")]
        {
            assert_eq!(super::posix_cron(&format!("7  7 7 7 {days}")), format!("7 7 7 7 {expected}"));
        }
    }
}
