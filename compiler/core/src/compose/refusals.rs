//! Words each refused change. Every method gives nothing, since the parent's value stands.

use ziac_syntax::selector::Spelled;

use super::fields::{Before, Merger};
use crate::chain::{layer_and_owner, layer_id};
use crate::fields::{Field, Merge};
use crate::output::render::shown;
use crate::rules::{self, Rule};
use crate::types::Fit;
use crate::words::{all_of, quoted};
use crate::{Data, Diagnostic, Item, Loc};

impl Merger<'_> {
    pub(super) fn widened<'name>(
        &mut self,
        at: Loc,
        added: impl Iterator<Item = &'name str>,
        before: Before<'_>,
    ) -> Option<Item> {
        let added = all_of(added);
        let message = format!("adds {added} to `{}`, which {} does not allow", self.path, self.setter(before));
        self.refuse(&rules::SET_WIDENED, at, before, message, format!("remove {added}"))
    }

    pub(super) fn opened(&mut self, before: Before<'_>, child: &Item) -> Option<Item> {
        let message =
            format!("sets `{}` to null, which allows anything, but {} limits it", self.path, self.setter(before));
        self.refuse(&rules::SET_WIDENED, child.loc, before, message, "remove this field to inherit the limit".into())
    }

    pub(super) fn disjoint(&mut self, before: Before<'_>, child: &Item) -> Option<Item> {
        let message = format!(
            "allows {} in `{}`, and {} allows only {}, so nothing is left",
            shown(child),
            self.path,
            self.setter(before),
            self.old(before)
        );
        self.refuse(&rules::SETS_DISJOINT, child.loc, before, message, format!("choose from {}", self.old(before)))
    }

    pub(super) fn dropped(&mut self, names: &[&str], before: Before<'_>, child: &Item) -> Option<Item> {
        let names = all_of(names);
        let message = format!("takes {names} out of `{}`, which {} requires", self.path, self.setter(before));
        self.refuse(&rules::OBLIGATION_DROPPED, child.loc, before, message, format!("keep {names} in the list"))
    }

    pub(super) fn limit_moved(&mut self, field: &Field, before: Before<'_>, child: &Item) -> Option<Item> {
        let (rule, verb, side, allowed) = match field.merge {
            Merge::Raise => (&rules::MINIMUM_LOWERED, "lowers", "below", "more"),
            _ if self.path.starts_with("budget.") => (&rules::BUDGET_RAISED, "raises", "above", "less"),
            _ => (&rules::CEILING_RAISED, "raises", "above", if field.name == "until" { "earlier" } else { "less" }),
        };
        let (old, setter) = (self.old(before), self.setter(before));
        let message = format!("{verb} `{}` to {}, {side} the {old} that {setter} set", self.path, shown(child));
        let fault = self.fault(rule, child.loc, before, message, format!("write {old} or {allowed}"));
        self.diagnostics.push(fault.replace(old.trim_matches('`'), false));
        None
    }

    pub(super) fn other_currency(&mut self, before: Before<'_>, child: &Item) -> Option<Item> {
        let (old, setter) = (self.old(before), self.setter(before));
        let message =
            format!("gives `{}` as {}, which cannot be compared with the {old} of {setter}", self.path, shown(child));
        self.refuse(
            &rules::CURRENCY_MISMATCH,
            child.loc,
            before,
            message,
            format!("give it in the same currency as {old}"),
        )
    }

    pub(super) fn type_widened(&mut self, fit: Fit, before: Before<'_>, child: &Item) -> Option<Item> {
        let (why, witness) = match fit {
            Fit::Breaks(mismatch) => {
                let part =
                    if mismatch.path.is_empty() { "it".into() } else { quoted(&Spelled(&mismatch.path).to_string()) };
                (format!("{part} {}; the parent {}", mismatch.given, mismatch.taken), Some(mismatch.witness))
            }
            Fit::Undecided(why) => (format!("it is not proven to accept no more, because {why}"), None),
            Fit::Holds | Fit::Unjudged => return None,
        };
        let message = format!("widens `{}` beyond what {} set: {why}", self.path, self.setter(before));
        let action = "start from the parent's type, and only make it stricter".into();
        self.diagnostics
            .push(Diagnostic { witness, ..self.fault(&rules::TYPE_WIDENED, child.loc, before, message, action) });
        None
    }

    /// A change that the field's rule does not allow at all.
    pub(super) fn forbidden(&mut self, field: &Field, before: Before<'_>, child: &Item) -> Option<Item> {
        let (path, setter) = (&self.path, self.setter(before));
        let parent = layer_id(self.db, Self::parent_loc(before).file);
        let (rule, way_out) = match field.merge {
            Merge::Tighten => (&rules::CONTROL_WEAKENED, String::new()),
            Merge::TightenOrReplace => {
                (&rules::CONTROL_WEAKENED, format!(", or ask the owner of `{parent}` to list it in `overridable`"))
            }
            Merge::Replaceable => {
                (&rules::NOT_REPLACEABLE, format!(", or ask the owner of `{parent}` to list it in `overridable`"))
            }
            Merge::Control => (&rules::CONTROL_CHANGED, format!(", or ask the owner of `{parent}` to make it")),
            Merge::Owned => (&rules::RULE_REWRITTEN, ", and put your own rule under a new id".into()),
            _ => (&rules::NOT_REPLACEABLE, format!(", or ask the owner of `{parent}` to make it")),
        };
        let is_simple = matches!(child.data, Data::Bool(_) | Data::Count(_) | Data::Text(_) | Data::Json(_));
        let message = match before.value() {
            None => format!("adds `{path}` to a record that {setter} declared without it"),
            Some(old) if is_simple && shown(child).len() < 40 => {
                format!(
                    "changes `{path}` to {}, but {setter} set {} and does not allow this change",
                    shown(child),
                    shown(old)
                )
            }
            Some(_) => format!("changes `{path}`, which {setter} set and does not let a child change"),
        };
        self.refuse(rule, child.loc, before, message, format!("remove this change{way_out}"))
    }

    fn parent_loc(before: Before<'_>) -> Loc {
        match before {
            Before::Set(parent) => parent.loc,
            Before::Default(record, _) => record.id_loc(),
        }
    }

    fn setter(&self, before: Before<'_>) -> String {
        layer_and_owner(self.db, Self::parent_loc(before).file)
    }

    fn old(&self, before: Before<'_>) -> String {
        before.value().map_or("nothing".into(), shown)
    }

    /// `message` goes on from the child layer's name.
    fn fault(&self, rule: &'static Rule, at: Loc, before: Before<'_>, message: String, action: String) -> Diagnostic {
        let parent = layer_id(self.db, Self::parent_loc(before).file);
        let note = match before {
            Before::Set(_) => format!("`{parent}` sets it here"),
            Before::Default(..) => format!("`{parent}` leaves it out here, which counts as {}", self.old(before)),
        };
        let message = format!("{} {message}", layer_and_owner(self.db, self.layer));
        rule.at(at, message, action).related(Self::parent_loc(before), note).field(&self.path)
    }

    fn refuse(
        &mut self,
        rule: &'static Rule,
        at: Loc,
        before: Before<'_>,
        message: String,
        action: String,
    ) -> Option<Item> {
        self.diagnostics.push(self.fault(rule, at, before, message, action));
        None
    }
}
