//! Turns read values back into JSON, with defaults written out.

use ziac_syntax::{Json, Text};

use crate::fields::{Absent, Field, Holds, Shape};
use crate::read::artifact::Artifact;
use crate::read::schema::{Link, Schema};
use crate::words::{all_of, quoted};
use crate::{Data, Item, codes, types};

/// The choices that differ between a document for people, a digest and a worker's contract.
pub trait Style {
    /// Whether equal meanings must give equal JSON.
    const CANONICAL: bool;
    fn artifact(&mut self, artifact: &Artifact, holds: Holds) -> Json;
    fn schema(&mut self, schema: &Schema) -> Json;

    fn amount(&mut self, amount: &Json) -> Json {
        amount.clone()
    }
}

/// Files and types by the names that their author gave them.
pub struct Paths;

impl Style for Paths {
    const CANONICAL: bool = false;

    fn artifact(&mut self, artifact: &Artifact, _: Holds) -> Json {
        Json::Text(artifact.path.clone())
    }

    fn schema(&mut self, schema: &Schema) -> Json {
        match schema.only_link() {
            Some(link) => Json::Text(link.written.clone()),
            None => schema_json(schema, false, true, |link| link.written.to_string()),
        }
    }
}

pub fn render<S: Style>(shape: &'static Shape, item: &Item, style: &mut S) -> Json {
    match (shape.core(), &item.data) {
        (Shape::Either(_, inner), Data::List(_) | Data::Object(_) | Data::Json(_)) => render(inner, item, style),
        (_, Data::Invalid | Data::Null) => Json::Null,
        (_, Data::Bool(value)) => Json::Bool(*value),
        (_, Data::Count(count)) => Json::Number((*count).into()),
        (_, Data::Text(text)) => Json::Text(text.clone()),
        (_, Data::Duration(duration)) => Json::text(duration.to_string()),
        (_, Data::Money(money)) => Json::text(money.to_string()),
        (_, Data::Cron(cron)) if S::CANONICAL => Json::text(cron.1.to_string()),
        (_, Data::Cron(cron)) => Json::text(cron.0.split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
        (_, Data::Selector(selector)) => Json::text(selector.to_string()),
        (Shape::Wiring, Data::Json(value)) => Json::object([("value", (**value).clone())]),
        (Shape::Amount(_), Data::Json(amount)) => style.amount(amount),
        (_, Data::Json(value)) => (**value).clone(),
        (Shape::Artifact(holds), Data::Artifact(artifact)) => style.artifact(artifact, *holds),
        (_, Data::Artifact(artifact)) => style.artifact(artifact, Holds::Text),
        (_, Data::Function(function)) => Json::text(format!("{}:{}", function.0.path, function.1)),
        (_, Data::Type(schema)) => style.schema(schema),
        (Shape::Set(Shape::Region), Data::List(_)) if S::CANONICAL => {
            Json::List(codes::countries(item.texts()).into_iter().map(Json::text).collect())
        }
        (Shape::Records(fields), Data::List(records)) => {
            Json::List(records.iter().map(|it| object(fields, it, style)).collect())
        }
        (Shape::Set(element) | Shape::List(element), Data::List(items)) => {
            Json::List(items.iter().map(|item| render(element, item, style)).collect())
        }
        (Shape::Object(fields), Data::Object(_)) => object(fields, item, style),
        (Shape::Map(_, value), Data::Object(members)) => {
            Json::object(members.iter().map(|it| (it.name.clone(), render(value, &it.item, style))))
        }
        (_, Data::Object(members)) => {
            Json::object(members.iter().map(|it| (it.name.clone(), render(shape, &it.item, style))))
        }
        (_, Data::List(items)) => Json::List(items.iter().map(|item| render(shape, item, style)).collect()),
    }
}

/// Fields are visited in their declared order, so that a style sees them in one order however they were typed.
pub fn object<S: Style>(fields: &'static [Field], item: &Item, style: &mut S) -> Json {
    let mut member = |field: &'static Field| {
        let Some(member) = item.member(field.name) else {
            return default(field).filter(|_| field.applies(fields, item) == Some(true));
        };
        let value = render(&field.shape, &member.item, style);
        (!S::CANONICAL || !says_nothing(field, &value)).then_some(value)
    };
    Json::object(fields.iter().filter_map(|field| Some((Text::const_new(field.name), member(field)?))))
}

pub fn default(field: &Field) -> Option<Json> {
    match field.absent {
        Absent::Empty => Some(Json::List(Vec::new())),
        Absent::False => Some(Json::Bool(false)),
        Absent::Count(count) => Some(Json::Number(count.into())),
        Absent::Text(text) => Some(Json::text(text)),
        Absent::None | Absent::Open | Absent::FromTools => None,
    }
}

/// Whether the field means the same as leaving it out.
fn says_nothing(field: &Field, value: &Json) -> bool {
    match (&field.shape, value) {
        (Shape::Nullable(_), value) => *value == Json::Null,
        _ if field.required || field.absent == Absent::Empty || field.name == "result" => false,
        (Shape::Set(_) | Shape::Records(_), Json::List(elements)) => elements.is_empty(),
        (Shape::Object(_) | Shape::Map(..), Json::Object(members)) => members.is_empty(),
        _ => false,
    }
}

/// A schema as JSON, with each `$ref` given by `name`.
pub fn schema_json(
    schema: &Schema,
    canonical: bool,
    keep_definitions: bool,
    mut name: impl FnMut(&Link) -> String,
) -> Json {
    let mut source = schema.source.clone();
    if let ziac_syntax::Value::Map(entries) = &mut source.value {
        let is_kept = |key: &str| keep_definitions || !matches!(key, "$defs" | "definitions" | "$id" | "$schema");
        *entries = entries.iter().filter(|entry| is_kept(&entry.key)).cloned().collect();
    }
    let links: rustc_hash::FxHashMap<&str, &Link> =
        schema.links.iter().map(|link| (link.written.as_str(), link)).collect();
    let mut rename = |written: &str| links.get(written).map_or_else(|| written.into(), |link| name(link));
    types::to_json(&source, canonical, &mut rename).unwrap_or(Json::Null)
}

/// For telling whether two values are equal, within one run. An artifact is the file that it names.
pub fn canonical(shape: &'static Shape, item: &Item) -> Json {
    struct Identity;
    impl Style for Identity {
        const CANONICAL: bool = true;
        fn artifact(&mut self, artifact: &Artifact, _: Holds) -> Json {
            Json::Number(salsa::plumbing::AsId::as_id(&artifact.file).as_bits().into())
        }
        fn schema(&mut self, schema: &Schema) -> Json {
            schema_json(schema, true, true, |link| link.reference.0.to_string())
        }
    }
    render(shape, item, &mut Identity)
}

/// A value as a message shows it.
pub fn shown(item: &Item) -> String {
    match &item.data {
        Data::List(items) if items.iter().all(|item| item.text().is_some()) => all_of(item.texts()),
        Data::List(records) => all_of(records.iter().map(Item::id)),
        Data::Artifact(artifact) => quoted(&artifact.path),
        Data::Cron(cron) => quoted(&cron.0),
        Data::Type(_) | Data::Object(_) => "this value".into(),
        _ => match canonical(&Shape::Json, item) {
            Json::Text(text) => quoted(&text),
            other => quoted(&other.to_string()),
        },
    }
}
