//! Runs each rule's example and its repair. `BLESS=1` rewrites the snapshots and `docs/rules.md`.
#![cfg(test)]

mod case;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use case::{Case, Laid, Side, entries, root, ziac};
use serde_json::Value;
use ziac_core::rules;

fn diagnostics(laid: &Laid) -> Vec<Value> {
    let output = laid.run(&["--format", "json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let found = report["diagnostics"].as_array().cloned().unwrap_or_default();
    assert_eq!(output.status.success(), found.iter().all(|it| it["severity"] != "error"), "{output:?}");
    found
}

fn is_current(path: &Path, text: &str) -> bool {
    if std::env::var_os("BLESS").is_some() {
        fs::write(path, text).unwrap();
    }
    fs::read_to_string(path).is_ok_and(|kept| kept == text)
}

/// Tries every case before it fails. Each has printed its own cause by then.
fn each_case(needs_python: bool, test: fn(&Case)) {
    let fails = |case: &Case| std::panic::catch_unwind(|| test(case)).is_err();
    let cases: Vec<Case> = case::all().into_iter().filter(|case| case.needs_python() == needs_python).collect();
    let failed: Vec<&String> = cases.iter().filter(|case| fails(case)).map(|case| &case.rule).collect();
    assert!(failed.is_empty() && !cases.is_empty(), "{failed:?}");
}

fn explained(name: &[&str]) -> Vec<Value> {
    let output = ziac(&root(), &[&["explain", "--format", "json"], name].concat());
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["rules"].as_array().unwrap().clone()
}

/// Leaves out what varies: times, the names of records, and how many files a build wrote.
fn steady(text: &str) -> String {
    let is_time = |word: &str| word.starts_with("20") && word.contains('T') && word.contains('Z');
    let word = |word: &str| match word.split_once(".zia/") {
        Some((folder, _)) => format!("{folder}.zia/RECORD "),
        None if is_time(word) => "TIME ".into(),
        None => word.into(),
    };
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("files in "));
    lines.flat_map(|line| line.split_inclusive(' ')).map(word).collect()
}

fn fails_where_marked(case: &Case) {
    let (rule, laid) = (&case.rule, case.lay_out(Side::Failing));
    let (found, human) = (diagnostics(&laid), laid.run(&[]));
    let human = steady(&String::from_utf8([human.stdout, human.stderr].concat()).unwrap());
    let ([found], [(file, line, marker)]) = (&found[..], &laid.markers[..]) else {
        panic!("{rule}: one marker and one diagnostic are wanted:\n{human}")
    };
    let severity = found["severity"].as_str().unwrap().to_uppercase();
    assert_eq!((marker, found["rule"].as_str().unwrap()), (&format!("{severity} {rule}"), &**rule), "{human}");
    if !file.is_empty() {
        let name = file.split(" (").next().unwrap();
        let text = String::from_utf8_lossy(&fs::read(laid.folder.path().join(name)).unwrap_or_default()).into_owned();
        let shown = text.lines().nth(found["span"]["line"].as_u64().unwrap() as usize - 1).unwrap_or("");
        let start = line.split(|it: char| !it.is_ascii()).next().unwrap();
        assert!(found["span"]["file"] == name && shown.starts_with(start), "{rule}: not on its line:\n{human}");
    }
    assert!(is_current(&root().join(format!("snapshots/{rule}.txt")), &human), "{rule} now prints:\n{human}");
    if found["fix"]["safe"] == true {
        assert!(laid.run(&["--fix"]).status.success(), "{rule}: its fix leaves an error");
        let again = String::from_utf8(laid.run(&["--fix"]).stdout).unwrap();
        assert!(again.contains("no errors") && !again.contains("fixed"), "{rule}: {again}");
    }
}

fn repair_passes(case: &Case) {
    let found = diagnostics(&case.lay_out(Side::Repaired));
    assert!(found.is_empty(), "the repair of {}: {}", case.rule, found[0]["message"]);
}

#[test]
fn each_example_fails_where_it_is_marked_and_its_safe_fix_settles() {
    each_case(false, fails_where_marked);
}

#[test]
fn each_repair_passes() {
    each_case(false, repair_passes);
}

#[test]
#[ignore = "needs the Python tools, so `make test-host` runs it"]
fn examples_that_build_a_worker_fail_and_are_repaired() {
    each_case(true, fails_where_marked);
    each_case(true, repair_passes);
}

#[test]
fn every_rule_has_one_case_and_every_snapshot_a_rule() {
    let mut cases: Vec<String> = case::all().into_iter().map(|case| case.rule).collect();
    let mut declared: Vec<&str> = rules::all().map(|rule| rule.name).collect();
    cases.sort();
    declared.sort_unstable();
    let lacking: Vec<_> = declared.iter().filter(|name| !cases.iter().any(|case| case == *name)).collect();
    assert!(lacking.is_empty(), "no case in tests/ui for {lacking:?}");
    assert_eq!(cases, declared);
    for snapshot in entries(&root().join("snapshots")) {
        assert!(declared.contains(&snapshot.file_stem().unwrap().to_str().unwrap()), "orphan: {snapshot:?}");
    }
}

#[test]
fn all_24_codes_are_explained_with_examples() {
    let codes: BTreeSet<&str> = rules::all().map(|rule| rule.code).collect();
    assert_eq!(codes.iter().filter(|code| code.starts_with("E-")).count(), 24, "{codes:?}");
    for code in codes {
        assert!(explained(&[code]).iter().all(|page| page["code"] == code && page["example"] != ""), "{code}");
        let text = String::from_utf8(ziac(&root(), &["explain", &code.to_lowercase()]).stdout).unwrap();
        assert!(text.contains("repair") && !text.contains("#~"), "{text}");
    }
}

#[test]
fn an_unknown_name_gets_a_suggestion() {
    for (typed, hint) in [("E-LOSEN", "explain E-LOOSEN"), ("budget_raisd", "explain budget-raised"), ("x", "list")] {
        let output = ziac(&root(), &["explain", typed]);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(hint), "{output:?}");
    }
}

#[test]
fn the_page_of_rules_is_current() {
    let mut page = String::from(
        "# Rules\n\n<!-- Made from the rules and tests/ui by `BLESS=1 cargo test -p ziac --test ui`. -->\n\n\
         `ziac explain CODE|RULE` prints these entries. In each example, the lines with `-` fail and those with `+`\n\
         repair them. Lines belong to the project's `agent.spec.md` unless a comment names another file, and `shop` is\n\
         the project's parent. `approve` and `build` refuse a warning whose code starts with `E-`.\n",
    );
    for (family, members) in rules::FAMILIES {
        page += &format!("\n## Rules on {family}\n");
        for rule in *members {
            let entry = &explained(&[rule.name])[0];
            let [severity, example] = ["severity", "example"].map(|key| entry[key].as_str().unwrap());
            page += &format!(
                "\n### {}\n\n`{}`, {severity}. {}\n\n```diff\n{example}```\n",
                rule.name, rule.code, rule.reason
            );
        }
    }
    assert!(is_current(&root().join("../../docs/rules.md"), &page), "run the tests with BLESS=1");
}
