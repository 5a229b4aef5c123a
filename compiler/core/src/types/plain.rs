//! A quick proof that one type fits another, rule by rule, which settles most edges without a search.
//! It is sound and incomplete: false means only that the search must decide.

use super::schema::{ListRule, ObjectRule, Rule, bulk};
use super::work::Work;
use super::{Definitions, Kinds, Type};

/// The steps for a first try, and for another where the search has run out.
pub(super) const GLANCE: u64 = 1_000;
pub(super) const STUDY: u64 = 200_000;

pub(super) fn plainly_fits(definitions: &Definitions, work: &Work, producer: &Type, consumer: &Type) -> bool {
    Proof { definitions, work }.fits(producer, consumer)
}

struct Proof<'a> {
    definitions: &'a Definitions,
    work: &'a Work,
}

impl Proof<'_> {
    fn fits(&self, producer: &Type, consumer: &Type) -> bool {
        let (Some((kinds, given)), Some((allowed, needed)), Ok(_level), Ok(())) =
            (producer.parts(), consumer.parts(), self.work.deeper(), self.work.spend(3))
        else {
            return false;
        };
        if kinds == Kinds::NONE || producer.identity() == consumer.identity() {
            return true;
        }
        match (given, needed) {
            ([Rule::Ref(one)], [Rule::Ref(other)]) if one == other && allowed == Kinds::ANY => {
                self.definitions.contains_key(one)
            }
            ([Rule::Ref(target)], _) => self.definitions.get(target).is_some_and(|target| self.fits(target, consumer)),
            ([Rule::AnyOf(branches) | Rule::OneOf(branches)], _) => branches.iter().all(|it| self.fits(it, consumer)),
            _ => {
                let mut needed = needed.iter().filter(|rule| rule.concerns().intersects(kinds));
                allowed.contains(kinds) && needed.all(|rule| self.implies(producer, given, rule))
            }
        }
    }

    fn implies(&self, producer: &Type, given: &[Rule], needed: &Rule) -> bool {
        match needed {
            _ if self.work.spend(1).is_err() => false,
            Rule::Ref(target) => self.definitions.get(target).is_some_and(|target| self.fits(producer, target)),
            Rule::Also(part) => {
                let is_given = |rule: &Rule| matches!(rule, Rule::Also(own) if self.fits(own, part));
                given.iter().any(is_given) || self.fits(producer, part)
            }
            Rule::AnyOf(branches) => branches.iter().any(|branch| self.fits(producer, branch)),
            _ => given.iter().take_while(|_| self.work.spend(1).is_ok()).any(|given| match (given, needed) {
                (Rule::Bound(given), Rule::Bound(needed)) => given.implies(needed),
                (Rule::Length(given), Rule::Length(needed)) => given.implies(*needed),
                (Rule::Pattern(given), Rule::Pattern(needed)) => given == needed,
                (Rule::MultipleOf(given), Rule::MultipleOf(needed)) => given == needed,
                (Rule::Values(given), Rule::Values(needed)) => {
                    given.sorted.iter().all(|it| self.work.spend(bulk(it) / 4).is_ok() && needed.contains(it))
                }
                (Rule::List(given), Rule::List(needed)) => self.list_fits(given, needed),
                (Rule::Object(given), Rule::Object(needed)) => self.object_fits(given, needed),
                _ => false,
            }),
        }
    }

    fn list_fits(&self, given: &ListRule, needed: &ListRule) -> bool {
        let mut places = 0..=given.prefix.len().max(needed.prefix.len());
        given.count.implies(needed.count)
            && (given.unique || !needed.unique)
            && places.all(|index| self.fits(given.element(index), needed.element(index)))
    }

    fn object_fits(&self, given: &ObjectRule, needed: &ObjectRule) -> bool {
        given.count.implies(needed.count)
            && (needed.names.is_any() || self.fits(&given.names, &needed.names))
            && self.fits(given.other(), needed.other())
            && given.fields.iter().all(|field| self.fits(&field.ty, needed.member(&field.name)))
            && needed.fields.iter().all(|field| match given.field(&field.name) {
                Some(own) => own.required || !field.required,
                None => !field.required && self.fits(given.other(), &field.ty),
            })
    }
}
