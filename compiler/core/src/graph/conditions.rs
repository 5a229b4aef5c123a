//! The values that branch paths must have for a node to run.

use std::collections::BTreeSet;
use std::rc::Rc;

use imbl::ordmap::{DiffItem, GenericOrdMap};
use imbl::shared_ptr::RcK;
use ziac_syntax::Json;
use ziac_syntax::selector::Step;

use crate::types::{Type, Types};

/// A node shares most of this map with its dependencies, so nested branches cost linear time and memory.
#[derive(Clone, Default)]
pub struct Conditions(GenericOrdMap<Rc<[Step]>, Rc<BTreeSet<Json>>, RcK>);

impl Conditions {
    pub(super) fn when(path: &[Step], values: BTreeSet<Json>) -> Self {
        Self(GenericOrdMap::unit(path.into(), Rc::new(values)))
    }

    /// Both must hold.
    pub(super) fn and(self, other: &Self) -> Self {
        let (fewer, more) = if self.0.len() < other.0.len() { (&self.0, &other.0) } else { (&other.0, &self.0) };
        let mut all = more.clone();
        for (path, values) in fewer.iter().filter(|_| !fewer.ptr_eq(more)) {
            match more.get(path) {
                Some(known) if known == values => {}
                known => {
                    _ = all
                        .insert(Rc::clone(path), known.map_or_else(|| Rc::clone(values), |it| Rc::new(&**it & values)))
                }
            }
        }
        Self(all)
    }

    /// One must hold: only the paths that both constrain are left, with the values of either.
    pub(super) fn or(self, other: &Self) -> Self {
        let mut shared = self.0.clone();
        for difference in self.0.diff(&other.0) {
            match difference {
                DiffItem::Add(..) => {}
                DiffItem::Remove(path, _) => _ = shared.remove(path),
                DiffItem::Update { old: (path, own), new: (_, theirs) } => {
                    _ = shared.insert(Rc::clone(path), Rc::new(&**own | theirs))
                }
            }
        }
        Self(shared)
    }

    /// Whether the two give one path values that have nothing in common.
    pub fn excludes(&self, other: &Self) -> bool {
        self.0.iter().any(|(path, values)| other.0.get(path).is_some_and(|theirs| values.is_disjoint(theirs)))
    }

    /// The values of `root` that can reach the node. Nothing where no condition is about it.
    pub(super) fn narrow(&self, types: &Types<'_>, root: &str, ty: &Type) -> Option<Type> {
        let first = Step::Field(root.into());
        let from: Rc<[Step]> = [first.clone()].into();
        let about = self.0.range(from..).take_while(|(path, _)| path.first() == Some(&first));
        about.fold(None, |narrowed: Option<Type>, (path, values)| {
            let values: Vec<Json> = values.iter().cloned().collect();
            Some(types.narrow(narrowed.as_ref().unwrap_or(ty), path.get(1..)?, &values))
        })
    }
}
