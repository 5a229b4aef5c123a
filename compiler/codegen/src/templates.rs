//! Renders the templates of `codegen-templates/`. They pass users' text through `md` or `yaml`.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use crate::{Obstacle, text};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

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
        environment.add_filter("in_url", |value: &str| utf8_percent_encode(value, NON_ALPHANUMERIC).to_string());
        environment.add_global("contract", convert(document));
        // Only those in use are parsed.
        environment.set_loader(|name| {
            let is_named = |path: &str| path.strip_suffix(".j2") == Some(name);
            Ok(SOURCES.iter().find(|(path, _)| is_named(path)).map(|(_, source)| (*source).to_owned()))
        });
        Ok(Self { environment, shared: convert(shared) })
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
