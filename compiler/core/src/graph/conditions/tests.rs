//! Holds the shared form to a plain map, over many more branches than wait to be settled.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const ROOTS: [&str; 6] = ["a", "ab", "b", "c", "d", "trigger"];

type Plain = BTreeMap<Vec<Step>, BTreeSet<Json>>;

fn plain(conditions: &Conditions) -> Plain {
    let each = ROOTS.iter().flat_map(|root| conditions.about(root));
    each.map(|(path, values)| (path.to_vec(), (**values).clone())).collect()
}

fn both(one: &Plain, other: &Plain) -> Plain {
    let mut all = one.clone();
    for (path, values) in other {
        all.entry(path.clone()).and_modify(|own| *own = &*own & values).or_insert(values.clone());
    }
    all
}

fn either(one: &Plain, other: &Plain) -> Plain {
    one.iter().filter_map(|(path, values)| Some((path.clone(), values | other.get(path)?))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_series_of_branches_and_joins_gives_what_a_plain_map_does(
        nodes in prop::collection::vec((0..8, 1..3_usize, 1..40_usize, 0..36_usize, 1..256_u32), 120),
    ) {
        let mut known = vec![(Conditions::default(), Plain::new())];
        for (kind, near, far, path, bits) in nodes {
            let [(one, plain_one), (other, plain_other)] =
                [near, far].map(|back| known[known.len().saturating_sub(back)].clone());
            let path = [ROOTS[path / 6], ROOTS[path % 6]].map(|name| Step::Field(name.into())).to_vec();
            let values: BTreeSet<_> = (0..8).filter(|it| bits >> it & 1 == 1).map(|it| Json::Number(it.into())).collect();
            let excludes = plain_one.iter().any(|(path, own)| plain_other.get(path).is_some_and(|it| own.is_disjoint(it)));
            prop_assert_eq!([one.excludes(&other), other.excludes(&one)], [excludes; 2]);
            let next = match kind {
                0 => (one.or(&other), either(&plain_one, &plain_other)),
                1 | 2 => (one.and(&other), both(&plain_one, &plain_other)),
                _ => (Conditions::when(&path, values.clone()).and(&one), both(&plain_one, &[(path, values)].into())),
            };
            prop_assert_eq!(&plain(&next.0), &next.1);
            known.push(next);
        }
        prop_assert!(known.iter().any(|(conditions, _)| conditions.settled.len() > MOST_RECENT));
    }
}
