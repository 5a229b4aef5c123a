//! Renders the templates of `codegen-templates/`. They pass users' text through `md` or `yaml`.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use serde_json::Value as Json;

use crate::{Obstacle, text};

macro_rules! templates {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../../codegen-templates/", $name, ".j2")))),*] };
}

pub struct Templates {
    environment: Environment<'static>,
    shared: Value,
}

impl Templates {
    /// Every template sees the keys of `shared`, and those of the `document` as `contract`.
    pub fn new(document: &Json, shared: &Json) -> Result<Self, Obstacle> {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.map_err(Obstacle::internal)?);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment
            .set_auto_escape_callback(|name| if name.ends_with(".html") { AutoEscape::Html } else { AutoEscape::None });
        environment.add_filter("md", |value: &str| text::markdown(value));
        environment.add_filter("yaml", |value: &str| text::yaml(value));
        environment.add_filter("shell", |value: &str| text::shell(value));
        environment.add_global("contract", convert(document));
        let sources = templates![
            "common/data-handling.md",
            "common/self-description.md",
            "claude-code/README.md",
            "claude-code/agent.md",
            "claude-code/skill-about.md",
            "claude-code/skill-status.md",
            "claude-code/skill-work.md",
            "github-actions/heartbeat.yml",
        ];
        for (name, source) in sources {
            environment.add_template(name, source).map_err(Obstacle::internal)?;
        }
        Ok(Self { environment, shared: convert(shared) })
    }

    /// Kept apart, as a build has no need to parse them.
    pub fn add_handover(&mut self) -> Result<(), Obstacle> {
        let sources = templates!["handover/development.md", "handover/report.html"];
        sources
            .into_iter()
            .try_for_each(|(name, source)| self.environment.add_template(name, source))
            .map_err(Obstacle::internal)
    }

    pub fn render(&self, name: &str, own: &Json) -> Result<Vec<u8>, Obstacle> {
        let context = minijinja::value::merge_maps([self.shared.clone(), convert(own)]);
        let rendered = self.environment.get_template(name).and_then(|template| template.render(context));
        rendered.map(String::into_bytes).map_err(Obstacle::internal)
    }
}

/// Numbers become their exact text.
fn convert(json: &Json) -> Value {
    match json {
        Json::Null => Value::from(()),
        Json::Bool(value) => Value::from(*value),
        Json::Number(number) => Value::from(number.to_string()),
        Json::String(text) => Value::from(text.as_str()),
        Json::Array(items) => Value::from(items.iter().map(convert).collect::<Vec<_>>()),
        Json::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| (key.clone(), convert(value)));
            Value::from(entries.collect::<std::collections::BTreeMap<_, _>>())
        }
    }
}
