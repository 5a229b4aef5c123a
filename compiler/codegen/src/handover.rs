//! The documents of a handover, around a generated worker.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde_json::{Map, Value, json};
use ziac_core::CheckedSpec;

use crate::contract::Contract;
use crate::scaffold::in_folder;
use crate::templates::Templates;
use crate::text::json_file;
use crate::{Files, Obstacle, Output, documents};

/// `facts` holds what the project's records say, and `graph` is SVG.
pub fn handover(
    spec: &CheckedSpec,
    worker: &Output,
    facts: &Value,
    resolved: &Value,
    graph: &str,
) -> Result<Files, Obstacle> {
    let contract = Contract::read(spec)?;
    let main = format!("build/{}/main.py", worker.worker);
    let shared = json!({"facts": facts, "identity": documents::identity(&contract), "main": main});
    let templates = Templates::new(contract.document, &shared)?;
    let development = templates.render("handover/development.md", &json!({}))?;
    let page = |name: &str| worker.files.get(name).map(|markdown| html(markdown));
    let pages = json!({
        "graph": graph,
        "operating": page("README.md"),
        "runtime_data": page("DATA-HANDLING.md"),
        "development_data": html(&development),
    });
    let variables = contract.build.variables().map(|(variable, _)| variable);
    let mut files: Files = in_folder("build", worker.files.clone()).collect();
    let own = [
        ("report.html", templates.render("handover/report.html", &pages)?),
        ("handover.json", json_file(facts)),
        ("agent.resolved.json", json_file(resolved)),
        ("settings.schema.json", json_file(&settings_schema(&contract.document["spec"]))),
        ("graph.svg", graph.into()),
        ("DEVELOPMENT-DATA-HANDLING.md", development),
        (
            "env.example",
            variables
                .fold(String::from("# Give each a value where the worker runs.\n"), |all, name| all + name + "=\n")
                .into(),
        ),
    ];
    files.extend(own.map(|(path, bytes)| (path.to_owned(), bytes)));
    Ok(files)
}

/// The customer's configuration. A setting that no layer may replace has just its one value.
fn settings_schema(spec: &Value) -> Value {
    let setting = |(name, value): (&String, &Value)| {
        let is_open =
            spec["overridable"].as_array().is_some_and(|paths| paths.contains(&json!(format!("settings.{name}"))));
        (name.clone(), json!({if is_open { "default" } else { "const" }: value}))
    };
    let properties: Map<_, _> = spec["settings"].as_object().into_iter().flatten().map(setting).collect();
    json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Settings", "type": "object", "properties": properties})
}

/// A generated page as part of the report: without its title, its links or any HTML of its own.
fn html(markdown: &[u8]) -> String {
    let (markdown, mut out) = (String::from_utf8_lossy(markdown), String::new());
    let events = Parser::new_ext(&markdown, Options::ENABLE_TABLES)
        .skip_while(|it| !matches!(it, Event::End(TagEnd::Heading(_))));
    let events = events.skip(1).filter_map(|event| match event {
        Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
            Some(Event::Start(Tag::Heading { level: HeadingLevel::H4, id, classes, attrs }))
        }
        Event::End(TagEnd::Heading(_)) => Some(Event::End(TagEnd::Heading(HeadingLevel::H4))),
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::End(TagEnd::Link | TagEnd::Image) => None,
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        event => Some(event),
    });
    pulldown_cmark::html::push_html(&mut out, events);
    out
}
