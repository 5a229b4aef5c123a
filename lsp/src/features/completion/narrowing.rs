//! Keeps only the candidates that the parents accept, by putting each to the compiler's own merge.

use ziac_core::Item;
use ziac_core::compose::refusals_of;
use ziac_core::fields::Merge;
use ziac_syntax::{Entry, Node, Span, Value, parse_yaml};

use super::probe::MARKER;
use super::{Completion, Kind};
use crate::features::Context;
use crate::features::site::{Form, Site};

impl Context<'_> {
    /// `start` is the part of the value that comes before each candidate.
    pub(super) fn without_loosening(
        &self,
        site: Site<'_>,
        start: &str,
        mut offered: Vec<Completion>,
    ) -> Vec<Completion> {
        if self.file != self.layer {
            let is_closed = site.fields() == ["allow_preview"]
                && !self.spec.as_ref().is_some_and(|it| it.composed.leaves_preview_open());
            offered.retain(|item| !(is_closed && item.label == "true"));
            return offered;
        }
        // Nothing guards a layer on the horizontal but the horizontal's own values.
        let is_patch = self.inherited(site.record().unwrap_or(site.value())).is_some();
        if site.is_own()
            || site.fields() == ["overridable"]
            || self.parent.is_none_or(|parent| parent.layers.len() == 1 && !is_patch)
        {
            return offered;
        }
        let value = |item: &Completion| match item.kind {
            Kind::Value => parse_yaml(&format!("{start}{}", item.text)).root,
            _ => unplaced(Value::Text(format!("{start}{}", item.label).into())),
        };
        let refusals = |values: Vec<Node>| refusals_of(self.db, self.layer, &self.patch(site, values));
        // A broken value is never judged, so these come from the rest of the record.
        let already = refusals(vec![unplaced(Value::Broken)]);
        let is_set = matches!(site.holder().level().form, Form::Elements(_));
        let (mut pending, mut kept): (Vec<&[Completion]>, Vec<Completion>) =
            (offered.chunks(if is_set { offered.len().max(1) } else { 1 }).rev().collect(), Vec::new());
        // The members of a set are tried together, and halved where one of them is refused.
        while let Some(batch) = pending.pop() {
            if refusals(batch.iter().map(value).collect()) <= already {
                kept.extend_from_slice(batch);
            } else if batch.len() > 1 {
                pending.extend(batch.chunks(batch.len().div_ceil(2)).rev());
            }
        }
        kept
    }

    /// A layer that has only the record or field at `site`, with these values there.
    fn patch(&self, site: Site<'_>, mut values: Vec<Node>) -> Node {
        if site.field().is_some_and(|field| field.merge == Merge::Superset) {
            let inherited = self.inherited(site.value()).into_iter().flat_map(Item::texts);
            values.extend(inherited.map(|name| unplaced(Value::Text(name.into()))));
        }
        let record = site.record().map_or(usize::MAX, |record| record.0.len() - 1);
        for (depth, pair) in site.0.windows(2).enumerate().rev() {
            let value = match pair[1].entry {
                None => Value::List(values.into()),
                Some(own) => {
                    let is_kept = |other: &&Entry| depth >= record && other.key != own.key && other.key != MARKER;
                    let changed =
                        values.into_iter().map(|node| Entry { key: own.key.clone(), key_span: own.key_span, node });
                    Value::Map(pair[0].node.entries().iter().filter(is_kept).cloned().chain(changed).collect())
                }
            };
            values = vec![unplaced(value)];
        }
        values.pop().unwrap_or(unplaced(Value::Null))
    }
}

fn unplaced(value: Value) -> Node {
    Node { span: Span::default(), value }
}
