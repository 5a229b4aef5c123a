//! Puts a file's pieces together again, and finds the faults that lie between two of them.

use rustc_hash::FxHashMap;
use ziac_syntax::{Fault, FaultKind, MAX_NODES, Node, Span};

use super::collections::settle;
use super::{Part, faults};
use crate::fields::{Field, Shape};
use crate::source::{self, Piece};
use crate::{Data, Db, Diagnostic, Item, Loc, Member};

/// Nothing where the file cannot be read as a whole.
pub(super) fn join<'db>(
    db: &'db dyn Db,
    pieces: &[Piece<'db>],
    parts: &[&Part],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Item> {
    if parts.iter().any(|part| part.root.is_invalid()) {
        return None;
    }
    let (first, rest) = parts.split_first()?;
    if rest.is_empty() {
        return Some(first.root.clone());
    }
    if pieces.iter().map(|piece| source::syntax(db, *piece).node_count).sum::<usize>() > MAX_NODES {
        diagnostics.push(faults::word(first.root.loc, &Fault::new(first.root.loc.span, FaultKind::TooManyNodes)));
        return None;
    }
    repeated_keys(db, pieces, diagnostics);
    let runs: Vec<_> = pieces.iter().zip(parts).map(|(piece, part)| (&part.root, piece.continues(db))).collect();
    Some(join_objects(source::shape_of(db, first.root.loc.file).fields(), &runs, diagnostics))
}

/// Each run is an object, and how many levels of its first field continue the run before it.
fn join_objects(fields: &'static [Field], runs: &[(&Item, usize)], diagnostics: &mut Vec<Diagnostic>) -> Item {
    let mut groups: Vec<(&Member, Vec<(&Item, usize)>)> = Vec::new();
    for &(object, continues) in runs {
        let earliest = object.members().iter().map(|member| member.key).min();
        for member in object.members() {
            let goes_on = continues > 0 && Some(member.key) == earliest;
            match groups.iter_mut().find(|(known, _)| known.slot == member.slot) {
                Some((_, group)) if goes_on => group.push((&member.item, continues - 1)),
                Some(group) if group.0.item.is_invalid() => *group = (member, vec![(&member.item, 0)]),
                Some(_) => {}
                None => groups.push((member, vec![(&member.item, 0)])),
            }
        }
    }
    let members = groups.into_iter().map(|(member, group)| {
        let field = &fields[usize::from(member.slot)];
        let item = match field.shape.core() {
            _ if group.len() == 1 => member.item.clone(),
            _ if group.iter().any(|(item, _)| item.is_invalid()) => Item::invalid(member.item.loc),
            Shape::Object(inner) => join_objects(inner, &group, diagnostics),
            _ => {
                // Sorting here reaches into each record once, and not once for each comparison.
                let mut by_id: Vec<_> =
                    group.iter().flat_map(|(list, _)| list.elements()).map(|it| (it.id(), it)).collect();
                by_id.sort_by_key(|(id, _)| *id);
                let mut records: Vec<Item> = by_id.into_iter().map(|(_, record)| record.clone()).collect();
                settle(&mut records, field, diagnostics);
                Item { loc: member.item.loc, data: Data::List(records.into()) }
            }
        };
        Member { item, ..member.clone() }
    });
    Item { loc: runs[0].0.loc, data: Data::Object(members.collect()) }
}

fn repeated_keys<'db>(db: &'db dyn Db, pieces: &[Piece<'db>], diagnostics: &mut Vec<Diagnostic>) {
    let mut seen: FxHashMap<(&str, &str), Loc> = FxHashMap::default();
    for piece in pieces {
        let origin = Loc { file: piece.file(db), piece: piece.name(db), span: Span::default() };
        let mut note = |parent: &'db str, node: &'db Node, skip: usize| {
            for entry in node.entries().iter().skip(skip) {
                let first = *seen.entry((parent, &entry.key)).or_insert(origin.at(entry.key_span));
                if first.piece != origin.piece && (parent.is_empty() || skip > 0) {
                    let kind = FaultKind::RepeatedKey { key: entry.key.clone(), first: first.span };
                    let mut fault = faults::word(origin, &Fault::new(entry.key_span, kind));
                    fault.related.iter_mut().for_each(|(loc, _)| *loc = first);
                    diagnostics.push(fault);
                }
            }
        };
        let (root, continues) = (&source::syntax(db, *piece).root, piece.continues(db));
        note("", root, continues.min(1));
        for (index, entry) in root.entries().iter().enumerate() {
            note(&entry.key, &entry.node, usize::from(index == 0 && continues > 1));
        }
    }
}
