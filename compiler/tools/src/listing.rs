//! What the catalog says of one layer: its own manifest, and the controls that its resolved spec proves.

use serde::Serialize;
use serde_json::Value;
use ziac_core::chain::layer_id;
use ziac_core::compose::composed;
use ziac_core::fields::{LAYER, Names, Shape};
use ziac_core::output::render::{Paths, render};
use ziac_core::read::header;
use ziac_core::spec::{Spec, needs_approval};
use ziac_core::{Db, File, Item};

use crate::picture::Picture;

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    pub id: String,
    pub kind: String,
    pub owner: String,
    pub version: String,
    pub description: String,
    pub manifest: Value,
    /// The ids of the layers that it builds on, root first.
    pub parents: Vec<String>,
    pub tools: Vec<Tool>,
    pub rules: Vec<Rule>,
    pub limits: Vec<(String, String)>,
    /// SVG, or nothing.
    pub graph: String,
}

#[derive(Debug, Serialize)]
pub struct Tool {
    pub name: String,
    pub effect: String,
    pub approval: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Rule {
    pub statement: String,
    pub enforced_by: String,
}

impl Listing {
    /// A layer with errors shows no controls, as nothing has proved them.
    pub fn of(db: &dyn Db, layer: File, is_clean: bool) -> Self {
        let own = header(db, layer);
        let manifest = own.get("manifest").zip(LAYER.field(&["manifest"]));
        let mut listing = Self {
            id: layer_id(db, layer).into(),
            kind: text(own, &["kind"]),
            owner: text(own, &["owner"]),
            version: text(own, &["package", "version"]),
            description: text(own, &["description"]),
            manifest: manifest
                .map_or(Value::Null, |(item, field)| Value::from(&render(&field.shape, item, &mut Paths))),
            ..Self::default()
        };
        if let Some(composed) = composed(db, layer).filter(|_| is_clean) {
            listing.add_controls(&Spec::new(db, layer, composed));
        }
        listing
    }

    fn add_controls(&mut self, spec: &Spec<'_>) {
        let parents = spec.composed.layers.iter().filter(|layer| **layer != spec.layer);
        self.parents = parents.map(|layer| layer_id(spec.db, *layer).into()).collect();
        let tool = |tool: &Item| Tool {
            name: tool.id().into(),
            effect: text(tool, &["effect"]),
            approval: match tool.at(&["gate", "standing"]) {
                Some(_) => "a standing rule, or else a person",
                None if needs_approval(tool) => "a person, each time",
                None => "none",
            },
        };
        self.tools = spec.all(Names::Tool).iter().map(tool).collect();
        let rule = |it: &Item| Rule {
            statement: text(it, &["statement"]),
            enforced_by: format!(
                "{} ({})",
                text(it, &["enforcement", "kind"]).replace('_', " "),
                text(it, &["enforcement", "binding"])
            ),
        };
        self.rules = spec.root.list("invariants").iter().map(rule).collect();
        let budget = spec.root.get("budget").map_or(&[][..], Item::members);
        let ceilings = budget
            .iter()
            .flat_map(|it| if it.name == "inbound" { it.item.members() } else { std::slice::from_ref(it) });
        let shown = |item: &Item| {
            let value = render(&Shape::Json, item, &mut Paths);
            value.as_text().map_or_else(|| value.to_string(), Into::into)
        };
        self.limits = ceilings.map(|it| (it.name.replace('_', " "), shown(&it.item))).collect();
        let picture = Picture::of(spec.db, spec.layer).filter(|picture| !picture.cards.is_empty());
        self.graph = picture.map(|picture| picture.svg()).unwrap_or_default();
    }
}

fn text(item: &Item, path: &[&str]) -> String {
    item.at(path).and_then(Item::text).unwrap_or_default().into()
}
