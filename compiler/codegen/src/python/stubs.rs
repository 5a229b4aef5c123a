//! Gives a bound function that does not exist yet a typed stub, in the user's own file.

use std::collections::BTreeMap;

use serde_json::Value;
use ziac_core::CheckedSpec;

use crate::worker;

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
    for (list, key) in [("actions", "id"), ("tools", "name")] {
        for id in document["spec"][list].as_array().into_iter().flatten().filter_map(|record| record[key].as_str()) {
            let bound = &document["build"]["bindings"][list][id];
            let functions = [bound, &bound["function"], &bound["test"]].into_iter().filter_map(Value::as_str);
            for (path, name) in functions.filter_map(|function| function.rsplit_once(':')) {
                let source = spec.files().get(&format!("bound/{path}")).map(|bytes| String::from_utf8_lossy(bytes));
                if source.is_some_and(|source| is_missing(&source, name) || source.contains(UNWRITTEN)) {
                    let types = ["input", "output"].map(|side| models.name_at(list, id, side));
                    found.entry((path, name)).or_insert(Binding { path: path.into(), name: name.into(), types });
                }
            }
        }
    }
    found.into_values().collect()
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
