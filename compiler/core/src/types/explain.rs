//! Says in plain words where a witness breaks the consumer's type, and how.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use ziac_syntax::Json;
use ziac_syntax::selector::Step;

use super::kinds::either;
use super::sample::{Sample, Shape};
use super::schema::{Bound, Count, ListRule, ObjectRule, Rule, Values};
use super::solver::{Solver, parts};
use super::work::Outcome;
use super::{Kinds, Mismatch, Type};

/// The most values that a message lists, and the most characters of one.
const LISTED: usize = 8;
const QUOTED: usize = 60;

#[derive(Clone)]
pub(super) struct Complaint {
    /// Innermost step first.
    path: Vec<Step>,
    given: String,
    taken: Taken,
}

#[derive(Clone)]
enum Taken {
    /// Kept as data, so that the branches of a union add up to one sentence.
    Choices(Kinds, Vec<Arc<Values>>),
    Words(String),
}

impl Solver<'_> {
    pub fn mismatch(&mut self, consumer: &Type, sample: &Sample) -> Mismatch {
        let complaint = self.complaint(consumer, sample).ok().flatten();
        let Complaint { mut path, given, taken } = complaint.unwrap_or_else(|| words(sample, "does not take that"));
        path.reverse();
        let taken = match taken {
            Taken::Words(words) => words,
            Taken::Choices(kinds, values) => format!("takes {}", choices(kinds, &values)),
        };
        let (witness, shortened) = sample.shown(self.work);
        Mismatch { witness, shortened, path, given, taken }
    }

    /// Remembered, since the branches of unions can reach one definition exponentially often.
    fn complaint(&mut self, ty: &Type, value: &Sample) -> Outcome<Option<Complaint>> {
        let _level = self.work.deeper()?;
        self.work.spend(20)?;
        let ty = self.resolve(ty)?;
        let key = (ty.identity(), value.identity());
        if let Some(known) = self.complaints.get(&key) {
            return Ok(known.clone());
        }
        let complaint = self.first_complaint(ty, value)?;
        Ok(self.complaints.entry(key).or_insert(complaint).clone())
    }

    fn first_complaint(&mut self, ty: &Type, value: &Sample) -> Outcome<Option<Complaint>> {
        let (kinds, rules) = parts(ty)?;
        let listed = rules.iter().find(|rule| matches!(rule, Rule::Values(_)));
        if let Some(rule) = listed
            && !self.meets(rule, value)?
        {
            return self.broken_rule(rule, value);
        }
        if !kinds.contains(value.kind()) {
            // A fraction is the point where a whole number is wanted; elsewhere the kind says more than the value.
            let given = match value.kind() {
                Kinds::INTEGER | Kinds::FRACTION if kinds.intersects(Kinds::NUMBER) => described(value),
                Kinds::INTEGER | Kinds::FRACTION => Kinds::NUMBER.to_string(),
                kind => kind.to_string(),
            };
            let taken = Taken::Choices(kinds, Vec::new());
            return Ok(Some(Complaint { path: Vec::new(), given: format!("may be {given}"), taken }));
        }
        for rule in rules {
            if !self.meets(rule, value)? {
                return self.broken_rule(rule, value);
            }
        }
        Ok(None)
    }

    fn broken_rule(&mut self, rule: &Rule, value: &Sample) -> Outcome<Option<Complaint>> {
        Ok(Some(match (rule, value.shape()) {
            (Rule::Values(values), _) => {
                Complaint { taken: Taken::Choices(Kinds::NONE, vec![values.clone()]), ..words(value, "") }
            }
            (Rule::Bound(bound), _) => words(value, format!("takes {}", limit(bound))),
            (Rule::MultipleOf(divisor), _) => {
                words(value, format!("takes only multiples of {}", number(&Json::Number(divisor.clone()))))
            }
            (Rule::Length(length), _) => miscounted(*length, value, "be", "character"),
            (Rule::Pattern(pattern), _) => words(value, format!("takes {pattern}")),
            (Rule::List(list), Shape::List(runs)) => return self.broken_list(list, runs, value),
            (Rule::Object(object), _) => return self.broken_object(object, value),
            (Rule::AnyOf(branches) | Rule::OneOf(branches), _) => return self.broken_union(branches, value),
            (Rule::Also(part), _) => return self.complaint(part, value),
            (Rule::Ref(reference), _) => return self.complaint(self.target(reference)?, value),
            (Rule::List(_), _) => return Ok(None),
        }))
    }

    fn broken_list(&mut self, list: &ListRule, runs: &[(Sample, u64)], value: &Sample) -> Outcome<Option<Complaint>> {
        let most = if list.rest.is_never() { list.prefix.len() as u64 } else { u64::MAX };
        let count = list.count.and(Count::at_most(most));
        if !count.allows(value.count()) {
            return Ok(Some(miscounted(count, value, "have", "element")));
        }
        Ok(match self.bad_element(list, runs)? {
            Some((index, element)) => {
                self.complaint(list.element(index), &element)?.map(|it| it.at(Step::Index(index)))
            }
            None => Some(plain("may have the same element twice", "takes each element only once")),
        })
    }

    fn broken_object(&mut self, object: &ObjectRule, value: &Sample) -> Outcome<Option<Complaint>> {
        let Shape::Object(members) = value.shape() else { return Ok(None) };
        if let Some(name) = self.missing(object, members)? {
            return Ok(Some(plain("may be missing", "needs it").at(Step::Field(name))));
        }
        for (name, member) in members {
            let complaint = if object.member(name).is_never() {
                Some(plain("may be present", "has no such field"))
            } else if self.accepts_name(&object.names, name)? {
                self.complaint(object.member(name), member)?
            } else {
                Some(plain("may be present", "takes no field with that name"))
            };
            if let Some(complaint) = complaint {
                return Ok(Some(complaint.at(Step::Field(name.clone()))));
            }
        }
        Ok(Some(miscounted(object.count, value, "have", "field")))
    }

    /// Speaks of the branch that the value was meant for: the one with its kind and its tags.
    fn broken_union(&mut self, branches: &Arc<[Type]>, value: &Sample) -> Outcome<Option<Complaint>> {
        let mut complaints = Vec::new();
        for branch in branches.iter() {
            let Some(complaint) = self.complaint(branch, value)? else {
                let given = format!("may be {}, which fits more than one of the choices", described(value));
                return Ok(Some(plain(given, "takes a value that fits exactly one")));
            };
            let other_kind = complaint.path.is_empty() && matches!(complaint.taken, Taken::Choices(..));
            complaints.push(match self.wrong_tag(branch, value)? {
                _ if other_kind => (0, complaint),
                Some(wrong_tag) => (1, wrong_tag),
                None => (2 + complaint.path.len(), complaint),
            });
        }
        let nearest = complaints.iter().map(|(nearness, _)| *nearness).max();
        let mut nearest = complaints.into_iter().filter(|(it, _)| Some(*it) == nearest).map(|(_, complaint)| complaint);
        let Some(mut first) = nearest.next() else { return Ok(None) };
        for other in nearest.filter(|other| other.path == first.path) {
            if let (Taken::Choices(kinds, values), Taken::Choices(more_kinds, more)) = (&mut first.taken, other.taken) {
                // Where either names values or numbers, the value itself says more than its kind.
                if !more.is_empty() || more_kinds.intersects(Kinds::NUMBER) {
                    first.given = other.given;
                }
                *kinds = *kinds | more_kinds;
                self.work.spend(more.len())?;
                values.extend(more);
            }
        }
        if let Taken::Choices(_, values) = &mut first.taken {
            let mut seen = FxHashSet::default();
            values.retain(|list| seen.insert(Arc::as_ptr(list)));
        }
        Ok(Some(first))
    }

    fn wrong_tag(&mut self, branch: &Type, value: &Sample) -> Outcome<Option<Complaint>> {
        let Shape::Object(members) = value.shape() else { return Ok(None) };
        let mut tags = self.outline(branch)?.tags;
        // A field with several values is a tag only where no field has just one.
        if tags.iter().any(|tag| tag.values.sorted.len() == 1) {
            tags.retain(|tag| tag.values.sorted.len() == 1);
        }
        for tag in tags {
            let rule = Rule::Values(tag.values);
            if let Some((_, member)) = members.iter().find(|(name, _)| *name == tag.name)
                && !self.meets(&rule, member)?
            {
                return Ok(self.broken_rule(&rule, member)?.map(|it| it.at(Step::Field(tag.name))));
            }
        }
        Ok(None)
    }
}

impl Complaint {
    fn at(mut self, step: Step) -> Self {
        self.path.push(step);
        self
    }
}

fn plain(given: impl Into<String>, taken: impl Into<String>) -> Complaint {
    Complaint { path: Vec::new(), given: given.into(), taken: Taken::Words(taken.into()) }
}

fn words(value: &Sample, taken: impl Into<String>) -> Complaint {
    plain(format!("may be {}", described(value)), taken)
}

fn miscounted(allowed: Count, value: &Sample, verb: &str, unit: &str) -> Complaint {
    let counted = |count: u64| format!("{} {unit}{}", grouped(&count.to_string()), if count == 1 { "" } else { "s" });
    let (min, max) = (grouped(&allowed.min.to_string()), grouped(&allowed.max.to_string()));
    match value.count() {
        0 => plain("may be empty", format!("needs at least {}", counted(allowed.min))),
        count => {
            let taken = match count < allowed.min {
                _ if allowed.min == allowed.max => format!("takes exactly {max}"),
                true => format!("needs at least {min}"),
                false => format!("takes {max} at most"),
            };
            plain(format!("may {verb} {}", counted(count)), taken)
        }
    }
}

fn limit(bound: &Bound) -> String {
    let value = number(&Json::Number(bound.value.clone()));
    match (bound.upper, bound.exclusive) {
        (true, false) => format!("{value} at most"),
        (false, false) => format!("{value} or more"),
        (true, true) => format!("less than {value}"),
        (false, true) => format!("more than {value}"),
    }
}

fn described(value: &Sample) -> String {
    match value.scalar() {
        Some(Json::Null) => "null".to_owned(),
        Some(value @ Json::Number(_)) => number(value),
        Some(Json::Text(text)) if text.is_empty() => "empty text".to_owned(),
        _ => format!("`{}`", clipped(&value.start().0.to_string())),
    }
}

fn choices(kinds: Kinds, lists: &[Arc<Values>]) -> String {
    let mut values: Vec<_> = lists.iter().flat_map(|list| &list.sorted).collect();
    values.retain(|value| !kinds.contains(Kinds::of(value)));
    values.sort();
    values.dedup();
    let unlisted = values.len().saturating_sub(LISTED);
    // Text goes without quotes, unless it could then pass for another value.
    let bare = |text: &&str| text.starts_with(char::is_alphabetic) && !matches!(*text, "true" | "false" | "null");
    let spelled = |value: &Json| match value.as_text().filter(bare).filter(|text| !text.contains(char::is_control)) {
        Some(text) => format!("`{}`", clipped(text)),
        None => format!("`{}`", clipped(&value.to_string())),
    };
    let mut choices: Vec<_> = values.iter().copied().take(LISTED).map(spelled).collect();
    choices.extend((unlisted > 0).then(|| format!("{} more", grouped(&unlisted.to_string()))));
    choices.extend(kinds.names().into_iter().map(str::to_owned));
    either(&choices)
}

pub(super) fn clipped(text: &str) -> String {
    let mut characters = text.chars();
    let start: String = characters.by_ref().take(QUOTED).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

fn number(value: &Json) -> String {
    let text = value.to_string();
    let (sign, digits) = text.strip_prefix('-').map_or(("", text.as_str()), |digits| ("-", digits));
    clipped(&match digits.split_once('.') {
        Some((whole, fraction)) => format!("{sign}{}.{fraction}", grouped(whole)),
        None => format!("{sign}{}", grouped(digits)),
    })
}

fn grouped(digits: &str) -> String {
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}
