//! Follows a path such as `tools[send].gate` through a spec that is written out as JSON.

use serde_json::Value;

/// What stands in brackets is one step, as an address has dots in it.
pub(crate) fn steps(path: &str) -> impl Iterator<Item = &str> {
    let parts = path.split(['[', ']']).enumerate();
    parts.flat_map(|(index, part)| part.split(move |it| it == '.' && index % 2 == 0)).filter(|step| !step.is_empty())
}

pub fn find<'spec>(spec: &'spec Value, path: &str) -> Option<&'spec Value> {
    steps(path).try_fold(spec, |value, name| {
        let is_named = |record: &&Value| record["id"] == name || record["name"] == name;
        value.get(name).or_else(|| value.as_array()?.iter().find(is_named))
    })
}
