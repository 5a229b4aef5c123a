//! The smallest list that meets some facts.

use super::Type;
use super::distinct::Need;
use super::sample::{Sample, keep_best};
use super::schema::{Count, ListRule};
use super::search::{Fact, count_of};
use super::solver::{Literal, Solver};
use super::work::Outcome;

struct Plan<'facts> {
    rules: Vec<&'facts ListRule>,
    count: Count,
    /// From this index on, no fact tells one place from another.
    alike_from: usize,
    /// Each index whose element must be outside a type.
    bad: Vec<(usize, &'facts Type)>,
    /// Two indexes that hold the same element.
    twins: Option<[usize; 2]>,
    best: Option<Sample>,
}

impl Solver<'_> {
    pub fn smallest_list(&mut self, facts: &[Fact]) -> Outcome<Option<Sample>> {
        let mut plan =
            Plan { rules: Vec::new(), count: count_of(facts), alike_from: 0, bad: Vec::new(), twins: None, best: None };
        let mut somewhere = Vec::new();
        for fact in facts {
            match fact {
                Fact::List(rule) => plan.rules.push(rule),
                Fact::BadElement(index, ty) => plan.bad.push((*index, ty)),
                Fact::BadRest(rule) => somewhere.push(&**rule),
                _ => {}
            }
        }
        let prefixes = plan.rules.iter().chain(&somewhere).map(|rule| rule.prefix.len());
        plan.alike_from = prefixes.max().unwrap_or(0).max(plan.used());
        let repeat = facts.iter().any(|fact| matches!(fact, Fact::Repeat));
        if let Some(&(newest, _)) = plan.bad.last()
            && self.ask(&plan.question(newest))?.is_none()
        {
            return Ok(None);
        }
        if !(repeat && plan.unique()) {
            self.place_elements(&mut plan, &somewhere, repeat)?;
        }
        Ok(plan.best)
    }

    /// Tries each place for each element that must exist somewhere.
    fn place_elements<'f>(&mut self, plan: &mut Plan<'f>, somewhere: &[&'f ListRule], repeat: bool) -> Outcome<()> {
        let _level = self.work.deeper()?;
        let Some(so_far) = self.fill_list(plan)?.filter(|list| list.beats(plan.best.as_ref())) else { return Ok(()) };
        let first_free = plan.alike_from.max(plan.used());
        match somewhere {
            [rule, others @ ..] => {
                for index in rule.prefix.len()..=first_free {
                    plan.bad.push((index, &rule.rest));
                    self.place_elements(plan, others, repeat)?;
                    plan.bad.pop();
                }
            }
            [] if repeat => {
                for pair in (1..=first_free + 1).flat_map(|second| (0..second).map(move |first| [first, second])) {
                    plan.twins = Some(pair);
                    self.place_elements(plan, &[], false)?;
                }
                plan.twins = None;
            }
            [] => keep_best(&mut plan.best, Some(so_far)),
        }
        Ok(())
    }

    fn fill_list(&mut self, plan: &Plan) -> Outcome<Option<Sample>> {
        let length = plan.count.min.max(plan.used() as u64);
        if length > plan.count.max {
            return Ok(None);
        }
        let special = length.min(plan.alike_from.max(plan.used()) as u64) as usize;
        self.work.spend(10 + special * (2 + plan.bad.len() + plan.rules.len()))?;
        let mut needs: Vec<Need> = (0..special).map(|index| (plan.question(index), 1)).collect();
        needs.extend((length > special as u64).then(|| (plan.question(special), length - special as u64)));
        if plan.unique() && length > 1 {
            let shares = self.share_out(&needs, None)?;
            return Ok(shares.map(|shares| Sample::list(shares.into_iter().flatten().map(|it| (it, 1)).collect())));
        }
        let mut runs = Vec::new();
        for (question, times) in needs {
            let Some(element) = self.ask(&question)? else { return Ok(None) };
            runs.push((element, times));
        }
        Ok(Some(Sample::list(runs)))
    }
}

impl Plan<'_> {
    fn unique(&self) -> bool {
        self.rules.iter().any(|rule| rule.unique)
    }

    /// The length that holds every element placed so far.
    fn used(&self) -> usize {
        let placed = self.bad.iter().map(|(index, _)| *index).chain(self.twins.into_iter().flatten());
        placed.max().map_or(0, |last| last + 1)
    }

    /// Twins ask one question, and so get one answer.
    fn question(&self, index: usize) -> Vec<Literal> {
        let indexes = self.twins.filter(|twins| twins.contains(&index)).map_or(vec![index], Vec::from);
        let inside = indexes.iter().flat_map(|&at| self.rules.iter().map(move |rule| (rule.element(at).clone(), true)));
        let outside = self.bad.iter().filter(|(at, _)| indexes.contains(at)).map(|(_, ty)| ((*ty).clone(), false));
        inside.chain(outside).collect()
    }
}
