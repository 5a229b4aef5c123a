//! Bound functions: those that Python cannot have, and a typed stub, in the user's own file, for those that it lacks.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;
use ziac_core::CheckedSpec;

use super::names::is_keyword;
use crate::contract::Contract;
use crate::support::items;
use crate::{Obstacle, worker};

const UNWRITTEN: &str = "raise NotImplementedError(\"ziac stub: write this function\")";
const IMPORTS: [&str; 2] = ["import models", "import ziac_runtime"];

/// The bound functions of one file that may be missing or still stubs.
pub struct Stubs {
    /// From the project's folder.
    pub path: String,
    /// Each with the types of its action or tool.
    functions: BTreeMap<String, [String; 2]>,
}

pub fn unwritten_bindings(spec: &CheckedSpec) -> Vec<Stubs> {
    let (document, mut bound) = (spec.contract(), BTreeMap::<_, BTreeMap<_, _>>::new());
    let models = std::cell::LazyCell::new(|| worker::models(spec.name(), document));
    let can_be_stub = |name: &str| !is_keyword(name) && !IMPORTS.contains(&&*format!("import {name}"));
    for (list, id, path, name) in functions(document).filter(|(.., name)| can_be_stub(name)) {
        bound.entry(path).or_default().entry(name).or_insert((list, id));
    }
    let of_file = |(path, names): (&str, BTreeMap<&str, _>)| {
        let source = String::from_utf8_lossy(spec.files().get(&format!("bound/{path}"))?);
        let (is_missing, has_a_stub) = (missing_from(&source), source.contains(UNWRITTEN));
        let typed =
            |(name, (list, id)): (&str, _)| (name.into(), ["input", "output"].map(|it| models.name_at(list, id, it)));
        let functions =
            BTreeMap::from_iter(names.into_iter().filter(|(name, _)| has_a_stub || is_missing(name)).map(typed));
        (!functions.is_empty()).then(|| Stubs { path: path.into(), functions })
    };
    bound.into_iter().filter_map(of_file).collect()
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
fn missing_from(source: &str) -> impl Fn(&str) -> bool {
    let code = || source.lines().filter_map(|line| line.split('#').next());
    let words: HashSet<&str> =
        code().flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_')).collect();
    let imports_any = code().any(|line| line.contains("import *"));
    move |name| !imports_any && !words.contains(name)
}

impl Stubs {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.functions.keys()
    }

    /// `source` with the stubs at its end, or nothing where it needs none.
    pub fn added_to(&self, source: &str) -> Option<String> {
        let is_missing = missing_from(source);
        let mut missing = self.functions.iter().filter(|(name, _)| is_missing(name)).peekable();
        missing.peek()?;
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
        for (name, [input, output]) in missing {
            let head = format!("def {name}(value: {input}, context: ziac_runtime.Context) -> {output}:");
            lines.extend([String::new(), String::new(), head, format!("    {UNWRITTEN}")]);
        }
        lines.push(String::new());
        Some(lines.join(if source.contains("\r\n") { "\r\n" } else { "\n" }))
    }

    /// The functions whose body in `source` is still the stub's, each with the place of its name.
    pub fn unwritten(&self, source: &str) -> impl Iterator<Item = (&String, usize)> {
        let defined = |(at, word): (usize, &str)| {
            let rest = source.get(at + word.len()..)?;
            let (name, after) = rest.split_at(rest.find(['(', ' '])?);
            after.starts_with('(').then_some((name, (at + word.len(), after)))
        };
        let firsts: HashMap<&str, (usize, &str)> = source.rmatch_indices("def ").filter_map(defined).collect();
        self.names().filter_map(move |name| {
            let (start, after) = firsts.get(name.as_str())?;
            let lines = after.lines().skip(1);
            let mut body = lines.take_while(|line| line.trim().is_empty() || line.starts_with([' ', '\t', ')']));
            body.any(|line| line.trim() == UNWRITTEN).then_some((name, *start))
        })
    }
}
