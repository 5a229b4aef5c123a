//! `agent.resolved.json`: the resolved spec, with where each field came from.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};
use ziac_syntax::Json;

use super::digest;
use super::render::{Style, object, schema_json};
use crate::chain::layer_id;
use crate::compose::composed;
use crate::fields::{Field, Holds, Names, Shape};
use crate::gates::verdict;
use crate::graph::Node;
use crate::read::artifact::Artifact;
use crate::read::header;
use crate::read::schema::{Home, Link, Schema};
use crate::report::field_at;
use crate::spec::{Spec, accesses, tool_names};
use crate::{Db, File, Item, rules};

#[derive(Serialize)]
pub struct Resolved<'db> {
    format: u32,
    spec: Json,
    spec_hash: String,
    layers: Vec<Value>,
    artifacts: BTreeMap<String, String>,
    provenance: BTreeMap<String, Origin<'db>>,
    unresolved: Vec<Value>,
}

#[derive(Serialize)]
struct Origin<'db> {
    layer: &'db str,
    version: Option<&'db str>,
    owner: Option<&'db str>,
}

/// For a layer whose check has no errors.
pub fn resolve(db: &dyn Db, layer: File) -> Option<Resolved<'_>> {
    let spec = Spec::new(db, layer, composed(db, layer)?);
    // First, so that the fields reuse the memory of the copy that is hashed.
    let spec_hash = digest::spec_hash(&spec);
    let (fields, artifacts) = labelled(&spec);
    let mut provenance = Vec::new();
    origins(&spec, spec.shape().fields(), &spec.root.with("manifest", None), "", &mut provenance);
    Some(Resolved {
        format: 1,
        spec: fields,
        spec_hash,
        layers: layers(&spec),
        artifacts,
        provenance: provenance.into_iter().map(|(path, layer)| (path, origin(db, layer))).collect(),
        unresolved: unresolved(db, layer),
    })
}

/// The spec's fields with each artifact named by its label, and the digest for each label.
pub fn labelled(spec: &Spec<'_>) -> (Json, BTreeMap<String, String>) {
    let mut style = Labels { spec, artifacts: BTreeMap::new(), pending: Vec::new() };
    (written_out(spec, &mut style), style.finish())
}

pub fn layers(spec: &Spec<'_>) -> Vec<Value> {
    let describe = |layer: &File| {
        let own = header(spec.db, *layer);
        let version = own.at(&["package", "version"]).and_then(Item::text);
        json!({"id": layer_id(spec.db, *layer), "kind": own.text_of("kind"), "version": version, "owner": own.text_of("owner")})
    };
    spec.composed.layers.iter().map(describe).collect()
}

/// The questions that are left for the spec's reviewer.
pub fn unresolved(db: &dyn Db, layer: File) -> Vec<Value> {
    let open = [&rules::TYPE_UNDECIDED, &rules::OPEN_DECISION, &rules::NO_SNAPSHOT];
    let citations =
        crate::chain::chain(db, layer).layers.iter().flat_map(|own| crate::gates::citations::check(db, *own, layer));
    let found = verdict(db, layer)
        .into_iter()
        .flat_map(|verdict| &verdict.diagnostics)
        .chain(citations)
        .filter(|it| open.contains(&it.rule));
    let sorted: BTreeSet<_> =
        found.map(|it| (it.field.clone().unwrap_or_else(|| field_at(db, it.loc)), it.rule.code, &it.message)).collect();
    sorted.into_iter().map(|(field, code, message)| json!({"field": field, "code": code, "message": message})).collect()
}

/// `LAYER:path`. A project that shares its name with a package is told apart from it.
pub fn label(spec: &Spec<'_>, artifact: &Artifact) -> String {
    let id = layer_id(spec.db, artifact.layer);
    let is_taken = spec
        .composed
        .layers
        .iter()
        .take_while(|layer| **layer != artifact.layer)
        .any(|it| layer_id(spec.db, *it) == id);
    format!("{id}{}:{}", if is_taken { ".project" } else { "" }, artifact.path)
}

pub(super) fn link_label(spec: &Spec<'_>, link: &Link) -> String {
    match &link.home {
        Home::Inline(..) => format!("#{}", link.pointer),
        Home::File(artifact) if link.pointer.is_empty() => label(spec, artifact),
        Home::File(artifact) => format!("{}#{}", label(spec, artifact), link.pointer),
    }
}

/// The spec's fields, with each node's input and accesses written out.
pub fn written_out(spec: &Spec<'_>, style: &mut impl Style) -> Json {
    let own = spec.root.with("extends", None).with("overridable", None).with("manifest", None);
    let mut json = object(spec.shape().fields(), &own, style);
    let Json::Object(fields) = &mut json else { return json };
    if !spec.layer.is_company(spec.db) {
        fields.insert("overridable".into(), Json::List(spec.composed.replaceable.keys().map(Json::text).collect()));
    }
    if let Some(Json::Object(graph)) = fields.get_mut("graph")
        && let Some(Json::List(nodes)) = graph.get_mut("nodes")
    {
        nodes.iter_mut().zip(spec.all(Names::Node)).for_each(|(json, node)| write_out_node(spec, node, json));
    }
    json
}

fn write_out_node(spec: &Spec<'_>, node: &Item, json: &mut Json) {
    let Json::Object(fields) = json else { return };
    let set = |names: Vec<&Item>| {
        Json::List(
            names.iter().filter_map(|it| it.text()).collect::<BTreeSet<_>>().into_iter().map(Json::text).collect(),
        )
    };
    fields.insert("tools".into(), set(tool_names(node).collect()));
    for field in ["reads", "writes"] {
        fields.insert(field.into(), set(accesses(node, field, |name| spec.find(Names::Tool, name))));
    }
    fields.extend(inferred_input(spec, node).map(|with| ("with".into(), with)));
}

/// The `with` that a node without one has in effect.
pub fn inferred_input(spec: &Spec<'_>, node: &Item) -> Option<Json> {
    let is_checkpoint = |node: &Item| node.is("kind", "human_checkpoint");
    node.get("depends_on").filter(|_| !is_checkpoint(node) && node.get("with").is_none())?;
    let feeders: Vec<&str> = Node::feeders(node).filter_map(Item::text).collect();
    let with_output = feeders.iter().filter(|name| !spec.find(Names::Node, name).is_some_and(is_checkpoint));
    Some(if feeders.is_empty() {
        Json::text("trigger")
    } else {
        Json::object(with_output.map(|name| (*name, Json::text(*name))))
    })
}

fn origin(db: &dyn Db, layer: File) -> Origin<'_> {
    let own = header(db, layer);
    let version = own.at(&["package", "version"]).and_then(Item::text);
    Origin { layer: layer_id(db, layer), version, owner: own.text_of("owner") }
}

/// The layer that set each value. A list that several layers added to counts as the last one's.
fn origins(spec: &Spec<'_>, fields: &'static [Field], object: &Item, path: &str, out: &mut Vec<(String, File)>) {
    for member in object.members() {
        let (path, item) = (format!("{path}{}", member.name), &member.item);
        match fields[usize::from(member.slot)].shape.core() {
            Shape::Object(inner) => origins(spec, inner, item, &format!("{path}."), out),
            Shape::Map(..) => {
                out.extend(item.members().iter().map(|entry| (format!("{path}.{}", entry.name), entry.item.loc.file)))
            }
            Shape::Records(inner) => {
                for record in item.elements() {
                    out.push((format!("{path}[{}]", record.id()), record.id_loc().file));
                    origins(spec, inner, record, &format!("{path}[{}].", record.id()), out);
                }
            }
            _ => {
                let layers = item.elements().iter().chain([item]).map(|part| part.loc.file);
                out.extend(layers.max_by_key(|layer| spec.depth(*layer)).map(|layer| (path, layer)));
            }
        }
    }
}

/// Names each artifact by its layer and path, and notes its digest.
struct Labels<'spec, 'db> {
    spec: &'spec Spec<'db>,
    artifacts: BTreeMap<String, String>,
    pending: Vec<Link>,
}

impl Labels<'_, '_> {
    /// Adds the files that are reached only through other types.
    fn finish(mut self) -> BTreeMap<String, String> {
        let mut seen = BTreeSet::new();
        while let Some(link) = self.pending.pop() {
            if let (Home::File(artifact), true) = (&link.home, seen.insert(link.reference.clone())) {
                self.artifact(artifact, Holds::Types);
                self.pending.extend(
                    self.spec.composed.types.sources.get(&link.reference).into_iter().flat_map(|it| it.1.links.clone()),
                );
            }
        }
        self.artifacts
    }
}

impl Style for Labels<'_, '_> {
    const CANONICAL: bool = false;

    fn artifact(&mut self, artifact: &Artifact, holds: Holds) -> Json {
        let name = label(self.spec, artifact);
        self.artifacts
            .entry(name.clone())
            .or_insert_with(|| digest::content(self.spec.db, artifact.file, holds).into());
        Json::text(name)
    }

    fn schema(&mut self, schema: &Schema) -> Json {
        self.pending.extend_from_slice(&schema.links);
        match schema.only_link() {
            Some(link) => Json::text(link_label(self.spec, link)),
            None => schema_json(schema, false, true, |link| link_label(self.spec, link)),
        }
    }
}
