//! The two versions of a spec as wholes. What many changes ask of them is worked out once.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use serde_json::Value;
use ziac_core::types::{Definitions, Fit, Reference, Type, Types, compile};
use ziac_syntax::parse_json;

use super::Direction;
use crate::field_path::Finder;

pub(super) struct Sides<'all> {
    /// Nothing where no record holds it.
    old: Option<Side<'all>>,
    new: Side<'all>,
    definitions: OnceCell<Definitions>,
    /// The permissions of the new version's tools that need approval.
    guarded: BTreeSet<&'all str>,
    /// Of the new version.
    pub may_branch: bool,
}

struct Side<'all> {
    name: &'static str,
    spec: Finder<'all>,
    definitions: &'all Value,
}

impl<'all> Sides<'all> {
    /// Each is a spec with its types.
    pub fn new(old: Option<&'all Value>, new: &'all Value) -> Self {
        let side = |name, all: &'all Value| Side { name, spec: Finder::new(&all["spec"]), definitions: &all["$defs"] };
        let guarded = list(&new["spec"]["tools"]).iter().filter(|tool| tool["approval"] == "required");
        let nodes = list(&new["spec"]["graph"]["nodes"]);
        Self {
            old: old.map(|old| side("old", old)),
            new: side("new", new),
            definitions: OnceCell::new(),
            guarded: guarded.flat_map(|tool| list(&tool["permissions"])).filter_map(Value::as_str).collect(),
            may_branch: nodes.iter().any(|node| node.get("when").is_some() || node["join"] == "any"),
        }
    }

    /// Whether a new tool or node can change something with nobody asked, or holds a guarded tool's permission.
    pub fn opens_a_way(&self, path: &str) -> bool {
        let record = self.new.spec.find(path).unwrap_or(&Value::Null);
        let mut held = list(&record["permissions"]).iter().filter_map(Value::as_str);
        let is_free_tool =
            record["approval"] == "none" && (record["effect"] != "read" || held.any(|it| self.guarded.contains(it)));
        is_free_tool || (path.starts_with("graph.") && !list(&record["writes"]).is_empty())
    }

    pub fn of_type(&self, path: &str) -> Direction {
        let Some(old) = &self.old else { return Direction::Loosened };
        let sides = [old, &self.new];
        let types =
            Types::new(self.definitions.get_or_init(|| sides.into_iter().flat_map(Side::definitions).collect()));
        let [before, after] = sides.map(|side| side.spec.find(path).map_or_else(Type::broken, |it| side.compiled(it)));
        match [types.fits(&after, &before), types.fits(&before, &after)] {
            [Fit::Holds, Fit::Holds] => Direction::Reworded,
            [Fit::Holds, _] => Direction::Tightened,
            _ => Direction::Loosened,
        }
    }
}

impl Side<'_> {
    fn definitions(&self) -> impl Iterator<Item = (Reference, Type)> {
        let named = self.definitions.as_object().into_iter().flatten();
        named.map(|(name, schema)| (self.reference(name), self.compiled(schema)))
    }

    fn compiled(&self, schema: &Value) -> Type {
        compile(&parse_json(&schema.to_string()).root, &mut |it, _| Some(self.reference(it)), &mut Vec::new())
    }

    fn reference(&self, name: &str) -> Reference {
        Reference(format!("{} {}", self.name, name.trim_start_matches("#/$defs/")).into())
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
