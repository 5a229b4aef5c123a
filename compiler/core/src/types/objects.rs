//! The smallest object that meets some facts.

use std::collections::BTreeSet;

use ziac_syntax::{Json, Text};

use super::distinct::Need;
use super::sample::{Sample, Shape, keep_best};
use super::schema::{Count, ObjectRule};
use super::search::{Fact, count_of};
use super::solver::{Literal, Solver};
use super::work::Outcome;
use super::{Kinds, Type};

/// What a field is called when its name is free.
const FREE_NAME: &str = "other";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place<'facts> {
    Named(&'facts Text),
    /// A field whose name no fact mentions, by number.
    Fresh(usize),
}

struct Plan<'facts> {
    rules: Vec<&'facts ObjectRule>,
    count: Count,
    missing: Vec<&'facts Text>,
    /// Every name that a fact mentions. Left empty when only required and named fields can matter.
    mentioned: BTreeSet<&'facts Text>,
    /// The fields that must exist with a value outside a type.
    bad_values: Vec<(Place<'facts>, &'facts Type)>,
    /// The fields that must exist with a name outside a type.
    bad_names: Vec<(Place<'facts>, &'facts Type)>,
    best: Option<Sample>,
}

impl Solver<'_> {
    pub fn smallest_object(&mut self, facts: &[Fact]) -> Outcome<Option<Sample>> {
        let mut plan = Plan {
            rules: Vec::new(),
            count: count_of(facts),
            missing: Vec::new(),
            mentioned: BTreeSet::new(),
            bad_values: Vec::new(),
            bad_names: Vec::new(),
            best: None,
        };
        let mut somewhere = Vec::new();
        for fact in facts {
            match fact {
                Fact::Object(rule) => plan.rules.push(rule),
                Fact::Missing(name) => plan.missing.push(name),
                Fact::BadField(name, ty) => plan.bad_values.push((Place::Named(name), ty)),
                Fact::BadOther(_) | Fact::BadName(_) => somewhere.push(fact),
                _ => {}
            }
        }
        // Most cases fail on their newest fact, so that is tried before the work that grows with the object.
        if plan.missing.iter().any(|name| plan.rules.iter().any(|rule| rule.requires(name))) {
            return Ok(None);
        }
        if let Some(&(newest, _)) = plan.bad_values.last()
            && self.member(&plan, newest)?.is_none()
        {
            return Ok(None);
        }
        if !somewhere.is_empty() || plan.count.min > 0 {
            for fact in facts {
                match fact {
                    Fact::Object(rule) | Fact::BadOther(rule) => {
                        self.work.spend(3 * rule.fields.len())?;
                        plan.mentioned.extend(rule.fields.iter().map(|field| &field.name));
                    }
                    Fact::Missing(name) | Fact::BadField(name, _) => plan.mentioned.extend([name]),
                    _ => {}
                }
            }
        }
        self.place_fields(&mut plan, &somewhere)?;
        Ok(plan.best)
    }

    /// What `smallest` would weigh with this field outside `ty`, where that is known without building it.
    pub fn weight_with_bad_field(
        &mut self,
        facts: &[Fact],
        smallest: &Sample,
        name: &Text,
        ty: &Type,
    ) -> Outcome<Option<u64>> {
        let mut question = Vec::new();
        for fact in facts {
            match fact {
                Fact::Object(rule) if rule.names.is_any() => question.push((rule.member(name).clone(), true)),
                Fact::Count(Count::ANY) => {}
                _ => return Ok(None),
            }
        }
        question.push((ty.clone(), false));
        let Shape::Object(members) = smallest.shape() else { return Ok(None) };
        let old = members.binary_search_by(|(it, _)| it.cmp(name)).map_or(0, |index| members[index].1.weight());
        let new = self.ask(&question)?.filter(|new| new.doubt().is_none());
        Ok(new.map(|new| smallest.weight().saturating_sub(old).saturating_add(new.weight())))
    }

    /// Tries each place for each field that must exist somewhere.
    fn place_fields<'facts>(&mut self, plan: &mut Plan<'facts>, somewhere: &[&'facts Fact]) -> Outcome<()> {
        let _level = self.work.deeper()?;
        let Some((fact, others)) = somewhere.split_first() else {
            let filled = self.fill_object(plan)?;
            keep_best(&mut plan.best, filled);
            return Ok(());
        };
        if plan.best.is_some() && !self.fill_object(plan)?.is_some_and(|it| it.beats(plan.best.as_ref())) {
            return Ok(());
        }
        self.work.spend(2 * plan.mentioned.len())?;
        let named = plan.mentioned.iter().copied().map(Place::Named);
        for place in named.chain((0..=plan.fresh()).map(Place::Fresh)).collect::<Vec<_>>() {
            let lengths = (plan.bad_values.len(), plan.bad_names.len());
            match (fact, place) {
                (Fact::BadOther(rule), Place::Named(name)) if rule.field(name).is_some() => continue,
                (Fact::BadOther(rule), _) => plan.bad_values.push((place, rule.other())),
                (Fact::BadName(names), Place::Named(name)) if self.accepts_name(names, name)? => continue,
                (Fact::BadName(names), _) => plan.bad_names.push((place, names)),
                _ => continue,
            }
            if self.member(plan, place)?.is_some() {
                self.place_fields(plan, others)?;
            }
            plan.bad_values.truncate(lengths.0);
            plan.bad_names.truncate(lengths.1);
        }
        Ok(())
    }

    /// The smallest value of a field, if the field can exist.
    fn member(&mut self, plan: &Plan, place: Place) -> Outcome<Option<Sample>> {
        self.work.spend(2 + plan.missing.len() + plan.bad_values.len())?;
        let mut question = Vec::with_capacity(plan.rules.len() + 1);
        for rule in &plan.rules {
            let ty = match place {
                Place::Named(name) if !self.accepts_name(&rule.names, name)? => return Ok(None),
                Place::Named(name) => rule.member(name),
                Place::Fresh(_) => rule.other(),
            };
            question.push((ty.clone(), true));
        }
        if matches!(place, Place::Named(name) if plan.missing.contains(&name)) {
            return Ok(None);
        }
        question.extend(outside(&plan.bad_values, place));
        self.ask(&question)
    }

    fn fill_object(&mut self, plan: &Plan) -> Outcome<Option<Sample>> {
        self.work.spend(10 + plan.rules.iter().map(|rule| rule.fields.len()).sum::<usize>())?;
        let required = plan.rules.iter().flat_map(|rule| rule.required()).map(|field| Place::Named(&field.name));
        let mut places: Vec<_> = required.chain(plan.placed()).collect();
        places.sort();
        places.dedup();
        let short = plan.count.min.saturating_sub(places.len() as u64);
        if places.len() as u64 + short > plan.count.max {
            return Ok(None);
        }
        let (mut members, mut fresh) = (Vec::with_capacity(places.len()), Vec::new());
        for &place in &places {
            let Some(value) = self.member(plan, place)? else { return Ok(None) };
            match place {
                Place::Named(name) => members.push((name.clone(), value)),
                Place::Fresh(_) => fresh.push((place, value, 1)),
            }
        }
        if short > 0 && !self.pad(plan, short, &places, &mut members, &mut fresh)? {
            return Ok(None);
        }
        let mut needs: Vec<Need> = Vec::new();
        for (place, _, count) in &fresh {
            needs.push((self.fresh_names(plan, *place)?, *count));
        }
        let Some(names) = self.share_out(&needs, Some(&Json::text(FREE_NAME)))? else { return Ok(None) };
        for (names, (_, value, _)) in names.iter().zip(&fresh) {
            for name in names {
                let value = name.doubt().map_or_else(|| value.clone(), |doubt| value.doubted(doubt.clone()));
                members.push((name.whole(self.work)?.as_text().unwrap_or_default().into(), value));
            }
        }
        Ok(Some(Sample::object(members)))
    }

    /// Adds the `short` lightest fields that can still exist. False if there are too few.
    fn pad<'facts>(
        &mut self,
        plan: &Plan<'facts>,
        short: u64,
        taken: &[Place],
        members: &mut Vec<(Text, Sample)>,
        fresh: &mut Vec<(Place<'facts>, Sample, u64)>,
    ) -> Outcome<bool> {
        let mut offers = Vec::new();
        for place in plan.mentioned.iter().copied().map(Place::Named).filter(|it| taken.binary_search(it).is_err()) {
            offers.extend(self.member(plan, place)?.map(|value| (place, value, 1)));
        }
        let spare = Place::Fresh(plan.fresh());
        if let Some(value) = self.member(plan, spare)? {
            let (question, used) = (self.fresh_names(plan, spare)?, fresh.len() as u64);
            let names = self.distinct(&question, short.saturating_add(used), Some(Json::text(FREE_NAME)))?;
            let unsure = names.last().is_some_and(|last| last.doubt().is_some());
            offers.push((spare, value, if unsure { short } else { (names.len() as u64).saturating_sub(used) }));
        }
        offers.sort_by(|one, other| one.1.order(&other.1));
        let mut left = short;
        for (place, value, available) in offers {
            let count = available.min(left);
            left -= count;
            match place {
                _ if count == 0 => {}
                Place::Named(name) => members.push((name.clone(), value)),
                Place::Fresh(_) => fresh.push((place, value, count)),
            }
        }
        Ok(left == 0)
    }

    fn fresh_names(&mut self, plan: &Plan, place: Place) -> Outcome<Vec<Literal>> {
        let mentioned = self.value_set(plan.mentioned.iter().map(|name| Json::text(name.as_str())).collect())?;
        let allowed = plan.rules.iter().map(|rule| (rule.names.clone(), true));
        let unmentioned = [(Type::of(Kinds::TEXT), true), (mentioned, false)];
        Ok(unmentioned.into_iter().chain(allowed).chain(outside(&plan.bad_names, place)).collect())
    }
}

impl<'facts> Plan<'facts> {
    fn placed(&self) -> impl Iterator<Item = Place<'facts>> {
        self.bad_values.iter().chain(&self.bad_names).map(|(place, _)| *place)
    }

    /// How many fresh fields are placed.
    fn fresh(&self) -> usize {
        self.placed().map(|place| if let Place::Fresh(number) = place { number + 1 } else { 0 }).max().unwrap_or(0)
    }
}

fn outside(placed: &[(Place, &Type)], place: Place) -> Vec<Literal> {
    placed.iter().filter(|(at, _)| *at == place).map(|(_, ty)| ((*ty).clone(), false)).collect()
}
