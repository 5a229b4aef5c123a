//! The values that branch paths must have for a node to run.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ziac_syntax::Json;
use ziac_syntax::selector::Step;

use crate::types::{Type, Types};

/// Shared, since most nodes have just their dependency's.
#[derive(Clone, Default)]
pub struct Conditions(Option<Rc<ValuesByPath>>);

type ValuesByPath = BTreeMap<Rc<[Step]>, Rc<BTreeSet<Json>>>;

impl Conditions {
    pub(super) fn when(path: &[Step], values: BTreeSet<Json>) -> Self {
        Self(Some(Rc::new(BTreeMap::from([(path.into(), Rc::new(values))]))))
    }

    /// Both must hold.
    pub(super) fn and(self, other: &Self) -> Self {
        let (Some(own), Some(others)) = (&self.0, &other.0) else { return Self(self.0.or_else(|| other.0.clone())) };
        if Rc::ptr_eq(own, others) {
            return self;
        }
        let mut all = (**own).clone();
        for (path, values) in others.iter() {
            all.entry(Rc::clone(path))
                .and_modify(|old| *old = Rc::new(&**old & values))
                .or_insert_with(|| Rc::clone(values));
        }
        Self(Some(Rc::new(all)))
    }

    /// One must hold: only the paths that both constrain are left, with the values of either.
    pub(super) fn or(self, other: &Self) -> Self {
        let (Some(own), Some(others)) = (&self.0, &other.0) else { return Self(None) };
        let shared =
            own.iter().filter_map(|(path, values)| Some((Rc::clone(path), Rc::new(&**values | others.get(path)?))));
        Self(Some(Rc::new(shared.collect())))
    }

    /// Whether the two give one path values that have nothing in common.
    pub fn excludes(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (&self.0, &other.0) else { return false };
        own.iter().any(|(path, values)| others.get(path).is_some_and(|theirs| values.is_disjoint(theirs)))
    }

    /// The values of `root` that can reach the node. Nothing where no condition is about it.
    pub(super) fn narrow(&self, types: &Types<'_>, root: &str, ty: &Type) -> Option<Type> {
        let first = Step::Field(root.into());
        let from: Rc<[Step]> = [first.clone()].into();
        let about = self.0.as_ref()?.range(from..).take_while(|(path, _)| path.first() == Some(&first));
        about.fold(None, |narrowed: Option<Type>, (path, values)| {
            let values: Vec<Json> = values.iter().cloned().collect();
            Some(types.narrow(narrowed.as_ref().unwrap_or(ty), path.get(1..)?, &values))
        })
    }
}
