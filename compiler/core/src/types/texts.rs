//! The shortest text that meets some facts.

use ziac_syntax::Json;

use super::pattern::{Demand, Pattern};
use super::sample::Sample;
use super::schema::Count;
use super::search::{Fact, count_of, is_excluded};
use super::solver::Solver;
use super::work::Outcome;

impl Solver<'_> {
    pub fn smallest_text(&mut self, facts: &[Fact]) -> Outcome<Option<Sample>> {
        let mut demand = Demand { length: count_of(facts), patterns: Vec::new(), excluded: Vec::new() };
        for fact in facts {
            match fact {
                Fact::Matches(pattern, inside) if demand.patterns.contains(&(pattern, !inside)) => return Ok(None),
                Fact::Matches(pattern, inside) => demand.patterns.push((pattern, *inside)),
                _ => {}
            }
            if let Fact::Matches(Pattern::Format(format), true) = fact {
                demand.length = demand.length.and(format.length());
            }
        }
        if demand.length.min > demand.length.max {
            return Ok(None);
        }
        if demand.patterns.is_empty() {
            return self.plain_text(demand.length, facts);
        }
        let found = self.patterns.shortest(&demand)?;
        if !found.as_ref().map_or(Ok(false), |found| self.is_listed(facts, found))? {
            return Ok(found);
        }
        let lists = facts.iter().filter_map(|fact| if let Fact::NotAmong(values) = fact { Some(values) } else { None });
        demand.excluded = lists.flat_map(|values| &values.sorted).filter_map(Json::as_text).collect();
        self.patterns.shortest(&demand)
    }

    /// Varies the last character. The work limit ends this long before the characters run out.
    fn plain_text(&mut self, length: Count, facts: &[Fact]) -> Outcome<Option<Sample>> {
        let empty = Sample::of(&Json::text(""));
        if length.min == 0 && !self.is_listed(facts, &empty)? {
            return Ok(Some(empty));
        }
        let characters = ('a'..='z').chain('0'..='9').chain('A'..='Z').chain('À'..=char::MAX).chain('\0'..'À');
        for last in characters.take_while(|_| length.max > 0) {
            self.work.spend(8)?;
            let text = Sample::text(vec![("a".into(), length.min.saturating_sub(1)), (last.into(), 1)], self.work)?;
            if !self.is_listed(facts, &text)? {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    fn is_listed(&self, facts: &[Fact], text: &Sample) -> Outcome<bool> {
        self.work.spend(facts.len())?;
        let may_list = |fact: &Fact| matches!(fact, Fact::NotAmong(values) if values.heaviest >= text.weight());
        Ok(facts.iter().any(may_list) && is_excluded(facts, &text.whole(self.work)?))
    }
}
