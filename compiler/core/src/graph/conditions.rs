//! The values that branch paths must have for a node to run.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use imbl::ordmap::{DiffItem, GenericOrdMap};
use imbl::shared_ptr::RcK;
use ziac_syntax::Json;
use ziac_syntax::selector::Step;

use crate::types::{Type, Types};

const MOST_RECENT: usize = 8;

type Path = Rc<[Step]>;
type Values = Rc<BTreeSet<Json>>;
type Map = GenericOrdMap<Path, Values, RcK>;

/// A node shares most of this with its dependencies, so nested branches cost linear time and memory.
#[derive(Clone, Default)]
pub struct Conditions {
    settled: Map,
    /// Each addition to a shared map copies a path of its tree, so additions wait here and go in together.
    /// A path's last entry has only values that its earlier ones have.
    recent: Rc<[(Path, Values)]>,
}

impl Conditions {
    pub(super) fn when(path: &[Step], values: BTreeSet<Json>) -> Self {
        Self { settled: Map::new(), recent: [(path.into(), Rc::new(values))].into() }
    }

    /// Both must hold.
    pub(super) fn and(self, other: &Self) -> Self {
        let (fewer, more) = if self.settled.len() <= other.settled.len() { (&self, other) } else { (other, &self) };
        let settled = (!fewer.settled.ptr_eq(&more.settled)).then_some(&fewer.settled);
        settled.into_iter().flatten().chain(fewer.recent()).fold(more.clone(), Self::with)
    }

    /// One must hold: only the paths that both constrain are left, with the values of either.
    pub(super) fn or(self, other: &Self) -> Self {
        let (own, theirs) = (self.whole(), other.whole());
        let mut shared = own.clone();
        for difference in own.diff(&theirs) {
            match difference {
                DiffItem::Add(..) => {}
                DiffItem::Remove(path, _) => _ = shared.remove(path),
                DiffItem::Update { old: (path, own), new: (_, theirs) } => {
                    _ = shared.insert(Rc::clone(path), Rc::new(&**own | theirs))
                }
            }
        }
        Self { settled: shared, ..Self::default() }
    }

    /// Whether the two give one path values that have nothing in common.
    pub fn excludes(&self, other: &Self) -> bool {
        let mut own = self.recent().chain(&self.settled);
        own.any(|(path, values)| other.get(path).is_some_and(|theirs| values.is_disjoint(theirs)))
    }

    /// The values of `root` that can reach the node. Nothing where no condition is about it.
    pub(super) fn narrow(&self, types: &Types<'_>, root: &str, ty: &Type) -> Option<Type> {
        self.about(root).into_iter().fold(None, |narrowed: Option<Type>, (path, values)| {
            let values: Vec<Json> = values.iter().cloned().collect();
            Some(types.narrow(narrowed.as_ref().unwrap_or(ty), path.get(1..)?, &values))
        })
    }

    fn about(&self, root: &str) -> BTreeMap<&Path, &Values> {
        let first = Step::Field(root.into());
        let is_about = |(path, _): &(&Path, &Values)| path.first() == Some(&first);
        let settled = self.settled.range(Path::from([first.clone()])..).take_while(is_about);
        let mut about = BTreeMap::new();
        about.extend(settled.chain(self.recent().filter(is_about)));
        about
    }

    fn with(self, (path, values): (&Path, &Values)) -> Self {
        let values = match self.get(path) {
            Some(known) if known.is_subset(values) => return self,
            Some(known) => Rc::new(&**known & values),
            None => Rc::clone(values),
        };
        let added = (Rc::clone(path), values);
        if self.recent.len() == MOST_RECENT {
            return Self { settled: self.whole(), recent: [added].into() };
        }
        Self { recent: self.recent.iter().cloned().chain([added]).collect(), settled: self.settled }
    }

    fn get(&self, path: &Path) -> Option<&Values> {
        self.recent().rfind(|(own, _)| *own == path).map(|(_, values)| values).or_else(|| self.settled.get(path))
    }

    /// Oldest first.
    fn recent(&self) -> impl DoubleEndedIterator<Item = (&Path, &Values)> {
        self.recent.iter().map(|(path, values)| (path, values))
    }

    fn whole(&self) -> Map {
        let mut whole = self.settled.clone();
        whole.extend(self.recent.iter().cloned());
        whole
    }
}

#[cfg(test)]
mod tests;
