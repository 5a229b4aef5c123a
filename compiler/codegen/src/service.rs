//! The addresses of a worker's service: those that it cannot serve, and what the templates say of the rest.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Obstacle;
use crate::contract::{Contract, Trigger, TriggerBinding};
use crate::text::variable;

/// The first segments of the service's own routes.
const OWN_ROUTES: [&str; 5] = ["inbox", "operations", "delegations", "health", "openapi.json"];
const OWN_TOOLS: [&str; 2] = ["get_status", "get_result"];
const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let url = contract.build.service_url.as_deref();
    let mut found = Vec::from_iter(url.and_then(url_obstacle));
    let tools = contract.document["build"]["bindings"]["tools"].as_object().into_iter().flatten();
    for (name, bound) in tools.filter(|(_, bound)| bound["worker"].is_string()) {
        found.extend(bound["url"].as_str().and_then(url_obstacle).map(|obstacle| {
            let message = obstacle.message.replace("`service_url`", &format!("the `url` of `{name}`"));
            let action = "give the address of that worker's service, such as `https://worker.example.org`";
            Obstacle::unsupported(format!("bindings.tools.{name}.url"), message, action)
        }));
    }
    let mcp_path = url.map_or("/mcp", path_of);
    let own = [mcp_path.to_owned(), format!("{mcp_path}/heartbeat"), format!("{mcp_path}/visits")];
    let mut taken = BTreeMap::new();
    for (trigger, bound, endpoint) in events(contract) {
        let field = |name: &str| format!("bindings.triggers.{}.{name}", trigger.id);
        let is_http = matches!(&*trigger.kind, "webhook" | "api");
        let space = if is_http { "http" } else { &trigger.kind };
        let fault = if is_http && !is_path(endpoint) {
            Some(("is no plain URL path".to_owned(), "use a path such as `/hooks/mail`"))
        } else if !is_http && !is_name(endpoint) {
            Some(("is no name".to_owned(), "use up to 64 letters, digits, `_` or `-`"))
        } else if is_own_route(endpoint) || own.iter().any(|it| it == endpoint) || OWN_TOOLS.contains(&endpoint) {
            Some(("is the service's own".to_owned(), "choose another"))
        } else {
            let other = taken.insert((space, endpoint), &trigger.id);
            other.map(|other| (format!("is also that of `{other}`"), "give each trigger its own"))
        };
        found.extend(fault.map(|(why, action)| {
            Obstacle::unsupported(field("endpoint"), format!("the endpoint of `{}` {why}", trigger.id), action)
        }));
        if trigger.kind != "webhook" && !bound.secrets.is_empty() {
            let message = format!("only a webhook is signed with secrets, and `{}` is not one", trigger.id);
            let action = "remove `secrets`: a caller gets a token from the worker's `issue-token`";
            found.push(Obstacle::unsupported(field("secrets"), message, action));
        }
    }
    found
}

/// What the templates need to know of the service.
pub fn description(contract: &Contract) -> Value {
    let events = events(contract).map(|(trigger, bound, endpoint)| {
        json!({
            "id": trigger.id,
            "kind": trigger.kind,
            "endpoint": endpoint,
            "secrets": bound.secrets,
            "public": trigger.public,
            "source": trigger.source,
        })
    });
    let url = contract.build.service_url.as_deref();
    json!({"url": url, "token_variable": token_variable(contract, "HOST"), "events": events.collect::<Value>()})
}

/// The variable in which a holder of this kind keeps its token.
pub fn token_variable(contract: &Contract, holder: &str) -> String {
    format!("ZIAC_{}_{holder}_TOKEN", variable(contract.name))
}

fn events<'a>(contract: &'a Contract) -> impl Iterator<Item = (&'a Trigger, &'a TriggerBinding, &'a str)> {
    contract.spec.triggers.iter().filter(|trigger| trigger.kind != "chat").filter_map(|trigger| {
        let bound = contract.build.bindings.triggers.get(&trigger.id)?;
        Some((trigger, bound, bound.endpoint.as_deref()?))
    })
}

/// The URL goes into a host's settings and a workflow, both of which expand what looks like a variable.
fn url_obstacle(url: &str) -> Option<Obstacle> {
    let (authority, path) = split(url);
    let path = path.strip_suffix('/').unwrap_or(path);
    let is_port = |rest: &str| rest.strip_prefix(':').is_some_and(|port| port.parse::<u16>().is_ok());
    let is_local = |host: &&str| authority.strip_prefix(host).is_some_and(|rest| rest.is_empty() || is_port(rest));
    let is_plain = authority.chars().all(|it| it.is_ascii_alphanumeric() || ".-:[]".contains(it));
    let (why, action) = if !is_plain || !(path.is_empty() || is_path(path)) {
        ("holds more than a host and a plain path", "use a URL such as `https://worker.example.org/mcp`")
    } else if !url.starts_with("https://") && !LOOPBACK.iter().any(is_local) {
        ("would carry tokens in the clear", "use `https://`")
    } else if is_own_route(path) {
        ("has a path that the service uses for something else", "end it in `/mcp`")
    } else {
        return None;
    };
    Some(Obstacle::unsupported("service_url", format!("`service_url` {why}"), action))
}

/// Without a slash at its end.
pub fn path_of(url: &str) -> &str {
    split(url).1.trim_end_matches('/')
}

/// A URL's authority and path.
fn split(url: &str) -> (&str, &str) {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.split_at(rest.find('/').unwrap_or(rest.len()))
}

fn is_path(text: &str) -> bool {
    let is_segment = |segment: &str| {
        !segment.chars().all(|it| it == '.')
            && segment.chars().all(|it| it.is_ascii_alphanumeric() || "._~-".contains(it))
    };
    text.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_segment))
}

fn is_own_route(path: &str) -> bool {
    path.split('/').nth(1).is_some_and(|first| OWN_ROUTES.contains(&first))
}

fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_service_url_is_plain_and_private() {
        for url in ["https://a.example", "https://a.example:8443/x/mcp/", "http://127.0.0.1:80/mcp", "http://[::1]/"] {
            assert!(super::url_obstacle(url).is_none(), "{url}");
        }
        for url in [
            "http://a.example/mcp",
            "http://localhost.a.example/mcp",
            "https://me@a.example/mcp",
            "https://a.example/mcp?key=1",
            "https://a.example/${HOME}",
            "https://a.example/../mcp",
            "https://a.example//mcp",
            "https://a.example/inbox/mcp",
        ] {
            assert!(super::url_obstacle(url).is_some(), "{url}");
        }
    }
}
