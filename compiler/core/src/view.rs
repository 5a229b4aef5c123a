//! The resolved spec as one family of gates sees it. Two views are equal when the fields that the family reads
//! mean the same, wherever they stand and however their prose is worded. So salsa skips that family.

use std::sync::Arc;

use crate::compose::{Composed, composed, composition};
use crate::fields::{Field, LAYER, Shape};
use crate::spec::Spec;
use crate::{Data, Db, Diagnostic, File, Item, Member};

/// The top-level fields that a family reads. None listed means all of them.
pub(crate) type Reads = &'static [&'static str];

#[derive(Debug)]
pub(crate) struct View {
    composed: Arc<Composed>,
    reads: Reads,
}

#[salsa::tracked(returns(as_ref))]
fn view(db: &dyn Db, layer: File, reads: Reads) -> Option<View> {
    Some(View { composed: Arc::clone(composition(db, layer)?), reads })
}

/// Runs gates on a view, from inside a query. Whatever else they give must hold no place.
pub(crate) fn judge<T: Default>(
    db: &dyn Db,
    layer: File,
    reads: Reads,
    gates: impl FnOnce(&Spec<'_>, &mut Vec<Diagnostic>) -> T,
) -> (Vec<Diagnostic>, T) {
    let Some(view) = view(db, layer, reads) else { return Default::default() };
    let mut found = Vec::new();
    let rest = gates(&Spec::new(db, layer, &view.composed), &mut found);
    if !found.is_empty() {
        // Diagnostics have places, so the query now depends on those too.
        composed(db, layer);
    }
    (found, rest)
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        let (one, other) = (&self.composed, &other.composed);
        let is_read = |member: &&Member| self.reads.is_empty() || self.reads.contains(&member.name.as_str());
        one.layers == other.layers
            && one.rejected_tools == other.rejected_tools
            && one.removed_tools.keys().eq(other.removed_tools.keys())
            && one.types.definitions == other.types.definitions
            && same_fields(
                LAYER.fields(),
                one.root.members().iter().filter(is_read),
                other.root.members().iter().filter(is_read),
            )
    }
}

fn same_fields<'item>(
    fields: &'static [Field],
    mut one: impl Iterator<Item = &'item Member>,
    mut other: impl Iterator<Item = &'item Member>,
) -> bool {
    let matches = |own: &Member, theirs: &Member| {
        own.slot == theirs.slot && same(&fields[usize::from(own.slot)].shape, &own.item, &theirs.item)
    };
    one.all(|own| other.next().is_some_and(|theirs| matches(own, theirs))) && other.next().is_none()
}

/// The layer that set a value is part of its meaning.
fn same(shape: &'static Shape, one: &Item, other: &Item) -> bool {
    let inner = match shape.core() {
        Shape::Set(inner) | Shape::List(inner) | Shape::Map(_, inner) => inner,
        shape => shape,
    };
    one.loc.file == other.loc.file
        && match (&one.data, &other.data) {
            _ if one.shares_data(other) => true,
            (Data::Text(_), Data::Text(_)) if matches!(shape, Shape::Prose | Shape::Line) => true,
            (Data::Type(own), Data::Type(theirs)) => own.ty == theirs.ty,
            (Data::Selector(own), Data::Selector(theirs)) => own.steps == theirs.steps,
            (Data::List(own), Data::List(theirs)) => {
                own.len() == theirs.len() && own.iter().zip(theirs.iter()).all(|(own, theirs)| same(inner, own, theirs))
            }
            (Data::Object(own), Data::Object(theirs)) if shape.fields().is_empty() => {
                own.len() == theirs.len()
                    && own
                        .iter()
                        .zip(theirs.iter())
                        .all(|(own, theirs)| own.name == theirs.name && same(inner, &own.item, &theirs.item))
            }
            (Data::Object(own), Data::Object(theirs)) => same_fields(shape.fields(), own.iter(), theirs.iter()),
            (own, theirs) => own == theirs,
        }
}
