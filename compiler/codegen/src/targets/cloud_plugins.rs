//! `host-plugin/claude-cowork` and `host-plugin/chatgpt-work`: a package to upload, and the service that it reaches.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Host, Profile, Target, claude_code, codex};
use crate::contract::Contract;
use crate::scaffold::{Scaffold, in_folder};
use crate::text::json_file;
use crate::{Files, Obstacle, Output, cloud, documents, github_actions, plugin, requirements, worker, zip};

pub const COWORK: Target = Target {
    name: "host-plugin/claude-cowork",
    host: Host {
        name: "Claude Cowork",
        keeps: "Cowork keeps its conversations and scheduled tasks in each person's Claude account.",
        ..claude_code::TARGET.host
    },
    profile: Profile {
        callback: Some(r"https://claude\.(ai|com)/api/mcp/auth_callback"),
        visits_from: &["claude.ai", "claude.com"],
        ..claude_code::TARGET.profile
    },
    requirements: "",
    schedulers: &["builtin", github_actions::SCHEDULER, "host"],
    settings: &[],
    obstacles,
    generate: cowork,
};

pub const CHATGPT_WORK: Target = Target {
    name: "host-plugin/chatgpt-work",
    host: Host {
        name: "ChatGPT Work",
        provider: "OpenAI",
        keys: &["OPENAI_API_KEY"],
        install: "",
        keeps: "ChatGPT keeps its conversations and scheduled tasks in each person's account.",
    },
    profile: Profile {
        callback: Some(r"https://chatgpt\.com/connector(_platform_oauth_redirect|/oauth/[\w-]+)"),
        visits_from: &["chatgpt.com"],
        ..Profile::of("openai_agents")
    },
    requirements: requirements::OPENAI_AGENTS,
    generate: chatgpt_work,
    ..COWORK
};

/// The stricter of the two hosts' limits.
const MOST_BYTES: usize = 50_000_000;
const MOST_FILES: usize = 5000;
const MOST_SEGMENTS: usize = 20;
const LONGEST_NAME: usize = 64;

const ICON: &str = "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"96\" height=\"96\" viewBox=\"0 0 96 96\">\
    <rect width=\"96\" height=\"96\" rx=\"20\" fill=\"#1f3a5f\"/>\
    <path d=\"M26 50l15 15 29-33\" fill=\"none\" stroke=\"#fff\" stroke-width=\"9\"/></svg>\n";

fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let mut found = cloud::obstacles_of_remote_host(contract);
    // Under a ceiling the service's own models do every task, and are metered there.
    found.extend(cloud::diversity_obstacle(contract).filter(|_| cloud::ceilings(contract).next().is_none()));
    found
}

fn cowork(contract: &Contract) -> Result<Output, Obstacle> {
    claude_code::check_name(contract)?;
    let scaffold = scaffold(contract, &COWORK, "Claude Code")?;
    let manifest = (".claude-plugin/plugin.json".to_owned(), json_file(&manifest(contract)));
    let server = json!({"mcpServers": {"worker": {"type": "http", "url": contract.build.service_url}}});
    let own = Files::from([manifest.clone(), (".mcp.json".into(), json_file(&server))]);
    // The service's headless sessions load its folder as a plugin.
    let mut service = claude_code::own_server(contract);
    service.extend([manifest]);
    finish(scaffold, own, service)
}

fn chatgpt_work(contract: &Contract) -> Result<Output, Obstacle> {
    let scaffold = scaffold(contract, &CHATGPT_WORK, "the OpenAI Agents SDK")?;
    let identity = documents::identity(contract);
    let mut manifest = manifest(contract);
    let interface = json!({
        "displayName": line(identity["name"].as_str().unwrap_or(contract.name), 30),
        "shortDescription": "An AI worker",
        "longDescription": manifest["description"],
        "developerName": manifest["author"]["name"],
        "category": "Productivity",
        "capabilities": ["Interactive", "Write"],
        "logo": "./assets/icon.svg",
        "composerIcon": "./assets/icon.svg",
    });
    let schema = |file: &str| json!(format!("{}/{file}.schema.json", codex::SCHEMAS));
    manifest["$schema"] = schema("plugin");
    manifest["extensions"] = json!({"com.openai": {"interface": interface}});
    let server = json!({"type": "streamable-http", "url": contract.build.service_url});
    let own = Files::from([
        ("plugin.json".into(), json_file(&manifest)),
        ("mcp.json".into(), json_file(&json!({"$schema": schema("mcp"), "mcpServers": {"worker": server}}))),
        ("assets/icon.svg".into(), ICON.into()),
    ]);
    finish(scaffold, own, in_folder("worker", worker::files(contract)).collect())
}

/// `model` does the agent tasks that no session of the host takes.
fn scaffold<'a>(contract: &'a Contract, target: &'a Target, model: &str) -> Result<Scaffold<'a>, Obstacle> {
    let cadences = cloud::host_schedules(contract).map(|(trigger, cron)| {
        let (words, rule) = cadence(cron);
        json!({"id": trigger["id"], "timezone": trigger["timezone"], "words": words, "rule": rule})
    });
    let own = json!({
        "is_cowork": target.name == COWORK.name,
        "service_model": model,
        "is_metered": cloud::ceilings(contract).next().is_some(),
        "cadences": cadences.collect::<Value>(),
        "qualify": cloud::qualification(contract, &[]),
    });
    Scaffold::new(contract, target, "service/worker", own)
}

/// With its texts cut to what a listing takes.
fn manifest(contract: &Contract) -> Value {
    let mut manifest = plugin::manifest(contract);
    manifest["description"] = json!(line(&plugin::description(contract), 1024));
    manifest["author"]["name"] = json!(line(contract.document["owner"].as_str().unwrap_or_default(), 80));
    manifest
}

fn finish(scaffold: Scaffold, own: Files, service: Files) -> Result<Output, Obstacle> {
    let (contract, name) = (scaffold.contract, &scaffold.contract.plugin());
    let mut package = plugin::files(&scaffold)?;
    let summary = json!({"summary": line(&plugin::description(contract), 600)});
    package.insert("skills/work/SKILL.md".into(), scaffold.render("cloud/skill-work.md", &summary)?);
    package.extend(own);
    plugin::add_overlay(contract, &mut package)?;
    let mut files = Files::from([
        (format!("{name}.zip"), archive(name, &package)?),
        ("SCHEDULED-TASK.md".into(), scaffold.render("cloud/scheduled-task.md", &json!({}))?),
        cloud::nightly(&scaffold)?,
    ]);
    files.extend(in_folder("plugin", package).chain(in_folder("service", service)));
    scaffold.finish(files, "cloud/plugin-README.md")
}

/// Refuses what a host's upload would.
fn archive(name: &str, package: &Files) -> Result<Vec<u8>, Obstacle> {
    let refuse =
        |why: String, action| Obstacle::unsupported("overlay", format!("no host takes a package {why}"), action);
    let mut spellings = BTreeSet::new();
    for path in package.keys() {
        let skill = path.strip_prefix("skills/").and_then(|rest| rest.strip_suffix("/SKILL.md"));
        if let Some(skill) = skill.filter(|skill| name.len() + 1 + skill.len() > LONGEST_NAME) {
            let message = format!("`{name}:{skill}` is over the {LONGEST_NAME} characters that a host takes");
            return Err(Obstacle::unsupported("name", message, "shorten the project's name, or the skill's"));
        }
        let is_odd = path.contains('\\') || path.trim() != path || path.split('/').count() > MOST_SEGMENTS;
        if is_odd || path.starts_with("bin/") || !spellings.insert(path.to_lowercase()) {
            return Err(refuse(format!("with the path `{path}`"), "rename or remove that file"));
        }
    }
    let bytes = zip::archive(package).filter(|bytes| bytes.len() < MOST_BYTES && package.len() <= MOST_FILES);
    bytes.ok_or_else(|| refuse(format!("of 50 MB, or over {MOST_FILES} files"), "make the overlay smaller"))
}

/// One line of at most so many characters, without those that a listing refuses.
fn line(text: &str, most: usize) -> String {
    let is_hidden =
        |it: char| matches!(it, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    let words = text.split(|it: char| it.is_whitespace() || it.is_control() || is_hidden(it));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    format!("{joined:.most$}").trim_end().to_owned()
}

/// The rarest of the hosts' cadences that covers the cron, in words and as an RRULE. An hour's gap leaves one minute.
fn cadence([minute, hour, day, _, weekday]: [&str; 5]) -> (String, String) {
    const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
    if hour.parse::<u8>().is_err() {
        return (format!("hourly, at minute {minute}"), format!("RRULE:FREQ=HOURLY;BYMINUTE={minute}"));
    }
    let one_day = weekday.parse::<usize>().ok().and_then(|index| DAYS.get(index % 7));
    let (words, rule) = match (day, weekday, one_day) {
        ("*", "1-5", _) => ("on weekdays".into(), "WEEKLY;BYDAY=MO,TU,WE,TH,FR".into()),
        ("*", _, Some(name)) => (format!("weekly, on {name}"), format!("WEEKLY;BYDAY={:.2}", name.to_uppercase())),
        _ => ("daily".to_owned(), "DAILY".to_owned()),
    };
    (format!("{words} at {hour:0>2}:{minute:0>2}"), format!("RRULE:FREQ={rule};BYHOUR={hour};BYMINUTE={minute}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cadence_covers_its_cron() {
        for (cron, words, rule) in [
            (["5", "9,17", "*", "*", "*"], "hourly, at minute 5", "HOURLY;BYMINUTE=5"),
            (["0", "9", "*", "*", "1-5"], "on weekdays at 09:00", "WEEKLY;BYDAY=MO,TU,WE,TH,FR;BYHOUR=9;BYMINUTE=0"),
            (["30", "18", "*", "*", "0"], "weekly, on Sunday at 18:30", "WEEKLY;BYDAY=SU;BYHOUR=18;BYMINUTE=30"),
            (["0", "9", "1", "*", "1"], "daily at 09:00", "DAILY;BYHOUR=9;BYMINUTE=0"),
        ] {
            assert_eq!(super::cadence(cron), (words.into(), format!("RRULE:FREQ={rule}")));
        }
    }
}
