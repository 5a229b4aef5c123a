//! Records that each name one above them: employees their manager, and projects what they are part of.

use crate::rules::Rule;
use crate::words::quoted;
use crate::{Diagnostic, Item};

/// For each record, the position of the one above it.
pub(super) type Above = Vec<Option<usize>>;

/// Reports each cycle once, and takes its links out, so that no other gate follows them.
pub(super) fn cut_cycles(
    records: &[Item],
    field: &str,
    above: &mut Above,
    (rule, noun, action): (&'static Rule, &str, &str),
    out: &mut Vec<Diagnostic>,
) {
    const SHOWN: usize = 12;
    for cycle in cycles(above) {
        let place = |index: &usize| records[*index].get(field).map_or(records[*index].loc, |link| link.loc);
        let name = |index: &usize| quoted(records[*index].id());
        let mut names: Vec<String> = cycle.iter().take(SHOWN).map(name).collect();
        names.extend(cycle.get(SHOWN).map(|_| format!("{} more", cycle.len() - SHOWN)));
        names.push(name(&cycle[0]));
        let fault = rule.at(place(&cycle[0]), format!("{noun} in a circle: {}", names.join(" → ")), action);
        let rest = cycle.iter().take(SHOWN).skip(1);
        out.push(rest.fold(fault, |fault, index| fault.related(place(index), "the cycle goes on here")));
        cycle.iter().for_each(|index| above[*index] = None);
    }
}

/// Each starts at its lowest position, so that it is told the same from wherever it is reached.
fn cycles(above: &Above) -> Vec<Vec<usize>> {
    let (mut reached_from, mut found) = (vec![None; above.len()], Vec::new());
    for start in 0..above.len() {
        let mut next = Some(start);
        while let Some(here) = next.filter(|here| reached_from[*here].is_none()) {
            reached_from[here] = Some(start);
            next = above[here];
        }
        if let Some(entry) = next.filter(|entry| reached_from[*entry] == Some(start)) {
            let mut cycle: Vec<usize> =
                std::iter::successors(Some(entry), |here| above[*here].filter(|it| *it != entry)).collect();
            let lowest = (0..cycle.len()).min_by_key(|index| cycle[*index]).unwrap_or_default();
            cycle.rotate_left(lowest);
            found.push(cycle);
        }
    }
    found
}
