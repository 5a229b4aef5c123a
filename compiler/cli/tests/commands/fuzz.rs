//! Mutants of real files, through every reader. Nothing panics, hangs or prints a secret.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ziac_core::output::resolved::resolve;
use ziac_core::types::{Definitions, Fit, Reference, Types, compile};
use ziac_core::{Database, Db, MemoryDisk, check_layer, configurations};
use ziac_project::{Project, Refusal, diff::Diff};
use ziac_syntax::cron::Cron;
use ziac_syntax::quantity::{Duration, Money, is_date};
use ziac_syntax::selector::Selector;
use ziac_syntax::{Node, parse_json};
use ziac_tools::starter::SHAPES;
use ziac_tools::{format::format, picture};

use crate::fuzzing::{Dice, assert_keeps_secrets, fuzz};
use crate::{Examples, files, repository};

/// An approved starter of each shape, as paths with their texts.
fn starters() -> Vec<Vec<(PathBuf, String)>> {
    let examples = Examples::new();
    let starter = |shape| {
        examples.ok(&["new", shape, "--shape", shape, "--owner", "me@example.org"]);
        examples.ok(&["approve", shape, "--yes"]);
        let mut names = files(&examples.path(shape), Path::new(""));
        // Records are named by their time, which must not change what a seed picks.
        names.sort_by_key(|name| name.to_string_lossy().replace(|it: char| it.is_ascii_hexdigit(), ""));
        names
            .into_iter()
            .map(|name| (Path::new("/w").join(&name), examples.read(Path::new(shape).join(name))))
            .collect()
    };
    SHAPES.iter().map(|shape| starter(shape.name)).collect()
}

/// A starter in which one of the wanted files is spoiled, with that file's path and text.
fn spoiled(all: &[Vec<(PathBuf, String)>], dice: &mut Dice, is_wanted: fn(&str) -> bool) -> (Project, PathBuf, String) {
    let (own, disk) = (dice.pick(all), MemoryDisk::default());
    own.iter().for_each(|(path, text)| disk.write(path, text.as_str()));
    let wanted: Vec<_> = own.iter().filter(|(path, _)| is_wanted(path.to_str().unwrap())).collect();
    let (path, text) = wanted[dice.below(wanted.len())];
    let text = dice.mutate(text);
    disk.write(path, text.as_str());
    let db = Database::new(Arc::new(disk));
    (Project { layer: db.file(Path::new("/w/agent.spec.md")), db, working_folder: "/w".into() }, path.clone(), text)
}

fn said<T>(outcome: Result<T, Refusal>) -> String {
    match outcome {
        Ok(_) => String::new(),
        Err(Refusal::Errors(report)) => {
            report.sources.values().fold(serde_json::to_string(&report).unwrap(), |all, source| all + &source.text)
        }
        Err(other) => ziac_core::secrets::mask(&format!("{other:?}")).into(),
    }
}

#[test]
fn front_matter() {
    let all = starters();
    fuzz(150, |dice| {
        let is_source =
            |path: &str| !path.contains("/.zia/") && ["spec.md", ".yaml", ".json"].iter().any(|it| path.ends_with(it));
        let (project, _, text) = spoiled(&all, dice, is_source);
        let (db, layer) = (&project.db, project.layer);
        let report = project.report(&check_layer(db, layer, &configurations(db, layer)));
        picture::svg(db, layer);
        if !report.has_errors() {
            assert_keeps_secrets(&text, &serde_json::to_string(&resolve(db, layer).unwrap()).unwrap());
            for config in configurations(db, layer) {
                _ = ziac_core::CheckedSpec::new(db, config, "").map(|spec| ziac_codegen::generate(&spec).is_ok());
            }
        }
        assert_keeps_secrets(&text, &said::<()>(Err(Refusal::Errors(report))));
    });
}

#[test]
fn formatter() {
    let all = starters();
    fuzz(60, |dice| {
        let (project, path, _) = spoiled(&all, dice, |path| path.ends_with("spec.md") || path.ends_with(".build.yaml"));
        let Some(once) = format(&project.db, project.db.file(&path)) else { return };
        let disk = MemoryDisk::default();
        disk.write(&path, once.as_str());
        let db = Database::new(Arc::new(disk));
        assert_eq!(format(&db, db.file(&path)), Some(once));
    });
}

#[test]
fn lock_and_records() {
    let all = starters();
    fuzz(60, |dice| {
        let (project, _, text) = spoiled(&all, dice, |path| path.contains("/.zia/") || path.ends_with("af.lock"));
        let built = project.config(None).and_then(|it| project.approved_build(it, ziac_codegen::RUNTIME_REQUIREMENTS));
        assert_keeps_secrets(&text, &(said(built) + &said(Diff::since_approval(&project))));
    });
}

#[test]
fn small_languages() {
    let texts = [
        "*/30 9-17 1,15 JAN-MAR mon-fri",
        "0 0 29 2 7",
        "1h30m",
        "90d",
        "2.50 USD",
        "2027-02-28",
        "sort.items[0].text",
    ];
    let texts = [&texts[..], &["tools[send].gate.expiry", "a[\"b c\"].d"]].concat();
    fuzz(3000, |dice| {
        let text = *dice.pick(&texts);
        let text = dice.mutate(text);
        if let Ok(cron) = Cron::parse(&text) {
            assert!(cron.is_within(&cron) && !cron.in_words().is_empty() && cron.firings_a_day() > 0);
            cron.shortest_gap();
        }
        Duration::parse(&text).inspect(|it| assert_eq!(Duration::parse(&it.to_string()), Some(*it)));
        Money::parse(&text).inspect(|it| assert_eq!(Money::parse(&it.to_string()).as_ref(), Some(it)));
        for parse in [Selector::parse, Selector::parse_field_path] {
            _ = parse(&text).map(|it| assert_eq!(parse(&it.to_string()).unwrap().to_string(), it.to_string()));
        }
        is_date(&text);
    });
}

/// A witness is given by the one type and refused by the other, and no type is wider than itself.
#[test]
fn types() {
    let shared = std::fs::read_to_string(repository("tests/types/values.json")).unwrap();
    let mut schemas = Vec::new();
    collect_schemas(&parse_json(&shared).root, &shared, &mut schemas);
    assert!(schemas.len() > 20);
    fuzz(500, |dice| {
        let (mut definitions, source) = (Definitions::default(), dice.pick(&schemas).clone());
        let mut read = |text: &str, name: &str| {
            let (parsed, mut faults) = (parse_json(text), Vec::new());
            let own = Reference(name.into());
            let ty = compile(&parsed.root, &mut |_, _| None, &mut faults);
            definitions.insert(own, ty.clone());
            (parsed.faults.is_empty() && faults.is_empty()).then_some(ty)
        };
        let other = dice.pick(&schemas).clone();
        let joined = format!(r#"{{"{}": [{source}, {other}]}}"#, dice.pick(&["anyOf", "oneOf", "allOf"]));
        let mutant = if dice.below(2) == 0 { dice.mutate(&source) } else { dice.mutate(&joined) };
        let (Some(one), Some(two)) = (read(&source, "one"), read(&mutant, "two").or_else(|| read(&joined, "two")))
        else {
            return;
        };
        let types = Types::new(&definitions);
        assert!(!matches!(types.fits(&two, &two), Fit::Breaks(_)), "{mutant}");
        for (producer, consumer) in [(&one, &two), (&two, &one)] {
            if let Fit::Breaks(found) = types.fits(producer, consumer)
                && !found.shortened
            {
                let verdicts = [producer, consumer].map(|ty| types.accepts(ty, &found.witness));
                assert!(verdicts[0] != Some(false) && verdicts[1] != Some(true), "{source}\n{mutant}\n{joined}");
            }
        }
    });
}

fn collect_schemas(node: &Node, text: &str, found: &mut Vec<String>) {
    found.extend(node.get("schema").map(|schema| schema.span.of(text).into()));
    let inner = node.entries().iter().map(|entry| &entry.node).chain(node.elements());
    inner.for_each(|inner| collect_schemas(inner, text, found));
}
