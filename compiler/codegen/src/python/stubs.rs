//! Bound functions: those that Python cannot have, and a typed stub, in the user's own file, for those that it lacks.

use std::collections::BTreeMap;

use serde_json::Value;
use ziac_core::CheckedSpec;

use super::names::is_keyword;
use crate::contract::Contract;
use crate::support::items;
use crate::{Obstacle, worker};

const UNWRITTEN: &str = "raise NotImplementedError(\"ziac stub: write this function\")";
const IMPORTS: [&str; 2] = ["import models", "import ziac_runtime"];

/// A bound function with the types of its action or tool.
pub struct Binding {
    /// From the project's folder.
    pub path: String,
    pub name: String,
    types: [String; 2],
}

/// The functions that may be missing or still stubs, each once.
pub fn unwritten_bindings(spec: &CheckedSpec) -> Vec<Binding> {
    let (document, mut found) = (spec.contract(), BTreeMap::new());
    let models = std::cell::LazyCell::new(|| worker::models(spec.name(), document));
    for (list, id, path, name) in functions(document) {
        let source = spec.files().get(&format!("bound/{path}")).map(|bytes| String::from_utf8_lossy(bytes));
        let can_be_stub = !is_keyword(name) && !IMPORTS.contains(&&*format!("import {name}"));
        if can_be_stub && source.is_some_and(|source| is_missing(&source, name) || source.contains(UNWRITTEN)) {
            let types = ["input", "output"].map(|side| models.name_at(list, id, side));
            found.entry((path, name)).or_insert(Binding { path: path.into(), name: name.into(), types });
        }
    }
    found.into_values().collect()
}

/// No scenario calls a tool that writes, so the worker would otherwise be the first to find these.
pub fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let obstacle = |(list, id, path, name): (&str, &str, &str, &str)| {
        let (message, action) = if is_keyword(name) {
            (
                format!("`{name}` is a keyword of Python, so no function has that name"),
                "bind a function of another name",
            )
        } else if path.strip_suffix(".py")?.contains('.') {
            (format!("Python cannot import `{path}`, as it has a dot before `.py`"), "use `_` in place of that dot")
        } else {
            return None;
        };
        Some(Obstacle::unsupported(format!("bindings.{list}.{id}"), message, action))
    };
    functions(contract.document).filter_map(obstacle).collect()
}

/// Of each bound function: the spec's list, the record's id, the file and the name.
fn functions(document: &Value) -> impl Iterator<Item = (&'static str, &str, &str, &str)> {
    [("actions", "id"), ("tools", "name")].into_iter().flat_map(move |(list, key)| {
        items(&document["spec"][list]).filter_map(move |record| record[key].as_str()).flat_map(move |id| {
            let bound = &document["build"]["bindings"][list][id];
            let named = [bound, &bound["function"], &bound["test"]].into_iter().filter_map(Value::as_str);
            named.filter_map(|function| function.rsplit_once(':')).map(move |(path, name)| (list, id, path, name))
        })
    })
}

/// Only where that is sure. Whatever else is wrong with a binding is for the type check to say.
fn is_missing(source: &str, name: &str) -> bool {
    let code = || source.lines().filter_map(|line| line.split('#').next());
    let mut words = code().flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
    !words.any(|word| word == name) && !code().any(|line| line.contains("import *"))
}

impl Binding {
    /// `source` with the stub at its end, or nothing where it needs none.
    pub fn added_to(&self, source: &str) -> Option<String> {
        let ([input, output], name) = (&self.types, &self.name);
        if !is_missing(source, name) {
            return None;
        }
        let mut lines: Vec<String> = source.trim_end().lines().map(Into::into).collect();
        let is_import = |line: &String| {
            (line.starts_with("import ") || (line.starts_with("from ") && line.contains(" import ")))
                && !line.contains("__future__")
        };
        let lacking: Vec<String> = IMPORTS.map(String::from).into_iter().filter(|it| !lines.contains(it)).collect();
        match lines.iter().position(is_import) {
            Some(first) => drop(lines.splice(first..first, lacking)),
            None => lines.extend([String::new()].into_iter().chain(lacking)),
        }
        let head = format!("def {name}(value: {input}, context: ziac_runtime.Context) -> {output}:");
        lines.extend([String::new(), String::new(), head, format!("    {UNWRITTEN}"), String::new()]);
        Some(lines.join(if source.contains("\r\n") { "\r\n" } else { "\n" }))
    }

    /// Where the function's name stands in `source`, while its body is still the stub's.
    pub fn unwritten_at(&self, source: &str) -> Option<usize> {
        let start = source.find(&format!("def {}(", self.name))?;
        let body = source
            .get(start..)?
            .lines()
            .skip(1)
            .take_while(|line| line.trim().is_empty() || line.starts_with([' ', '\t', ')']));
        body.into_iter().any(|line| line.trim() == UNWRITTEN).then_some(start + "def ".len())
    }
}
