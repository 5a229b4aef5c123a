//! The verdicts that the compiler shares with the worker's runtime.

use ziac_core::types::{Fit, Type};
use ziac_syntax::{Json, Node};

use crate::support::{Project, shared};

fn values(list: Option<&Node>) -> Vec<Json> {
    let Some(Json::List(values)) = list.unwrap().to_json(&mut Vec::new()) else { panic!() };
    values
}

#[test]
fn values_get_the_runtimes_verdict() {
    for case in shared("values").entries() {
        let mut project = Project::default();
        let ty = project.add_node(case.node.get("schema").unwrap());
        for (list, valid) in [("valid", true), ("invalid", false)] {
            for value in values(case.node.get(list)) {
                let verdict = project.types().fits(&Type::constant(value.clone()), &ty);
                let agrees = matches!((&verdict, valid), (Fit::Holds, true) | (Fit::Breaks(_), false));
                assert!(agrees, "{}: {value} is {list}, not {verdict:?}", case.key);
            }
        }
    }
}

#[test]
fn random_patterns_get_javascripts_verdict_and_are_compared_with_lengths() {
    let file = shared("patterns");
    let texts = values(file.get("texts"));
    let mut undecided = 0;
    for entry in file.get("verdicts").unwrap().entries() {
        let (source, row) = (&entry.key, entry.node.text().unwrap());
        let mut project = Project::default();
        let ty = project.add(&crate::patterns::matching(source));
        let short = project.add("{type: string, maxLength: 2}");
        let types = project.types();
        let matches = |text: &Json| types.accepts(&ty, text).unwrap();
        assert_eq!(
            texts.iter().map(|text| if matches(text) { '1' } else { '0' }).collect::<String>(),
            *row,
            "{source}"
        );
        let is_short = |text: &Json| text.as_text().unwrap().chars().count() <= 2;
        for (verdict, matched) in [(types.fits(&ty, &short), true), (types.fits(&short, &ty), false)] {
            let mut known = texts.iter().zip(row.chars());
            let known = known.find(|(text, bit)| (*bit == '1') == matched && is_short(text) != matched);
            match verdict {
                Fit::Holds => assert_eq!(known, None, "{source}"),
                Fit::Breaks(found) => {
                    assert!(matches(&found.witness) == matched && is_short(&found.witness) != matched, "{source}");
                }
                other => {
                    assert!(source.contains("(?<") || source.contains(r"\1"), "{source}: {other:?}");
                    undecided += 1;
                }
            }
        }
    }
    assert!(undecided < 15, "{undecided}");
}
