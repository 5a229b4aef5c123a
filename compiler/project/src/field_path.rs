//! Follows a path such as `tools[send].gate` through a spec that is written out as JSON.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

/// What stands in brackets is one step, as an address has dots in it.
pub(crate) fn steps(path: &str) -> impl Iterator<Item = &str> {
    let parts = path.split(['[', ']']).enumerate();
    parts.flat_map(|(index, part)| part.split(move |it| it == '.' && index % 2 == 0)).filter(|step| !step.is_empty())
}

/// Indexes each list that it passes, so that many paths cost no more than one walk of the spec.
pub struct Finder<'spec> {
    spec: &'spec Value,
    /// For each list, by its address: its first record of each name.
    indexes: RefCell<HashMap<*const Value, HashMap<&'spec str, &'spec Value>>>,
}

impl<'spec> Finder<'spec> {
    pub fn new(spec: &'spec Value) -> Self {
        Self { spec, indexes: RefCell::default() }
    }

    pub fn find(&self, path: &str) -> Option<&'spec Value> {
        steps(path).try_fold(self.spec, |value, name| value.get(name).or_else(|| self.record(value, name)))
    }

    fn record(&self, list: &'spec Value, name: &str) -> Option<&'spec Value> {
        let records = list.as_array()?.iter().rev();
        let named = |record: &'spec Value| ["id", "name"].map(|key| Some((record[key].as_str()?, record)));
        let mut indexes = self.indexes.borrow_mut();
        indexes.entry(list).or_insert_with(|| records.flat_map(named).flatten().collect()).get(name).copied()
    }
}
