//! A company through `lock`, `approve` and `build`, and the commands that are not for one.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::{Examples, files, repository};

const CHARTER: &str = "firm/company.spec.md";
const BUILD: &[&str] = &["build", "firm", "--no-eval"];
const APPROVE: &[&str] = &["approve", "firm", "--yes"];

/// The company of `tests/ui`, with its two workers beside it.
fn firm() -> Examples {
    let examples = Examples::new();
    for name in ["firm", "clerk", "judge"] {
        examples.copy(&format!("tests/ui/base/{name}"), name);
    }
    let worker = fs::read_to_string(repository("tests/ui/local.build.yaml")).unwrap()
        + "bindings: {triggers: {task: {endpoint: /task}}}\n";
    let own = "roles: {clerk: {config: local, options: {tone: plain}}, judge: {config: local}}\n\
               bindings: {reviewers: {partners: {notify: console}}}\n";
    examples.write("clerk/local.build.yaml", &worker).write("judge/local.build.yaml", &worker);
    examples.write("firm/local.build.yaml", own).write("firm/other.build.yaml", own);
    examples
}

#[track_caller]
fn refusal(examples: &Examples) -> String {
    let report = examples.json(&[BUILD, &["--format", "json"]].concat());
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 1, "{report}");
    let only = &report["diagnostics"][0];
    format!("{} in {}", only["rule"].as_str().unwrap(), only["span"]["file"].as_str().unwrap())
}

#[test]
fn a_company_builds_only_once_it_and_each_worker_are_locked_and_approved() {
    let firm = firm();
    assert_eq!(refusal(&firm), "not-locked in firm/company.spec.md");
    assert!(firm.ok(&["lock", "firm"]).contains("../judge/af.lock"));
    assert!(firm.ok(&["lock", "firm"]).contains("the lock is current"));
    assert_eq!(refusal(&firm), "not-approved in clerk/agent.spec.md");
    let shown = firm.ok(APPROVE);
    assert!(shown.contains("May spend `100` credits") && shown.contains("the spec of the worker `judge`"), "{shown}");
    firm.ok(&["check", "--locked", "firm"]);
    firm.assert_fits("lock", &firm.read("firm/af.lock"));
    firm.ok(BUILD);

    firm.edit(CHARTER, "allowance: 100", "allowance: 100.00 # the same").ok(BUILD);
    firm.edit(CHARTER, "100.00", "100.01");
    assert_eq!(refusal(&firm), "not-locked in firm/company.spec.md");
    firm.ok(&["lock", "firm"]);
    assert_eq!(refusal(&firm), "not-approved in firm/company.spec.md");
    assert!(firm.ok(APPROVE).contains("100.01"));

    // The worker's own approval of a change is not the company's.
    firm.edit("clerk/clerk.md", "books", "maps").ok(&["approve", "clerk", "--yes"]);
    assert_eq!(refusal(&firm), "not-locked in firm/local.build.yaml");
    firm.ok(&["lock", "firm"]);
    assert_eq!(refusal(&firm), "not-approved in firm/local.build.yaml");
    assert!(firm.ok(APPROVE).contains("workers.clerk"));
    firm.ok(BUILD);

    firm.ok(&["approve", "firm", "--reject", "--yes"]);
    assert_eq!(refusal(&firm), "rejected in firm/company.spec.md");
    firm.ok(&["check", "--locked", "clerk"]);
    firm.ok(APPROVE);
    firm.ok(&["approve", "judge", "--revoke", "--yes"]);
    assert_eq!(refusal(&firm), "not-approved in judge/agent.spec.md");
}

#[test]
fn approving_a_company_speaks_for_no_worker_of_someone_else() {
    let firm = firm();
    firm.edit("judge/agent.spec.md", "owner: desk@", "owner: audit@");
    let said = firm.ok(APPROVE);
    assert!(said.contains("still to be approved: the spec of the worker `judge`, from `audit@example.org`"), "{said}");
    assert_eq!(refusal(&firm), "not-approved in judge/agent.spec.md");
}

#[test]
fn the_output_holds_the_charter_in_hundredths_and_each_workers_own_build() {
    let firm = firm();
    firm.edit(CHARTER, "allowance: 100", "allowance: 999999999999.29").ok(APPROVE);
    firm.ok(BUILD);
    let company: Value = serde_json::from_str(&firm.read("firm/dist/local/worker/company.json")).unwrap();
    assert_eq!((&company["spec"]["allowance"], &company["spec"]["rate"]), (&json!(99_999_999_999_929_u64), &json!(1)));
    assert_eq!(company["build"]["roles"]["clerk"]["options"], json!({"tone": "plain"}));
    let root = company["roles"]["clerk"]["root"].as_str().unwrap();
    assert!(firm.path("firm/dist/local/worker").join(root).join("main.py").is_file());

    firm.ok(&["build", "clerk", "--no-eval"]);
    let alone = files(&firm.path("clerk/dist/local"), "".as_ref());
    for name in alone.iter().filter(|name| !name.ends_with(".ziac-files.json")) {
        let read = |folder: &str| fs::read(firm.path(folder).join(name)).unwrap();
        assert!(read("clerk/dist/local") == read("firm/dist/local/workers/clerk"), "{name:?}");
    }
    assert!(firm.ok(&["check", "firm"]).contains("1 layer"));
    assert!(firm.fails(&[BUILD, &["--out", "clerk"]].concat(), 2).contains("cannot be the output folder"));
}

#[test]
fn the_tools_take_a_charter_or_say_that_they_do_not() {
    let firm = firm();
    let hash = firm.json(&["resolve", "firm"])["spec_hash"].clone();
    firm.edit(CHARTER, "max_active: 2", "max_active:    2").fails(&["fmt", "--check", CHARTER], 1);
    firm.ok(&["fmt", "firm"]);
    assert!(firm.read(CHARTER).contains("max_active: 2") && firm.json(&["resolve", CHARTER])["spec_hash"] == hash);
    firm.edit(CHARTER, "role: judge", "role: Judge").ok(&["check", "firm", "--fix"]);
    for command in [&["graph"][..], &["why", "rate"], &["diff"], &["migrate"], &["package"], &["handover"]] {
        let said = firm.fails(&[command, &["firm"]].concat(), 2);
        assert!(said.contains("is a company") && said.contains("`clerk` or `judge`"), "{said}");
    }
    firm.ok(APPROVE);
    assert!(firm.fails(&["run", "firm", "--input", "{}"], 2).contains("this is a company"));
}

#[test]
fn the_example_builds_from_a_copy_of_its_folder_alone() {
    let examples = Examples::new();
    examples.copy("examples/company", "far/away");
    examples.ok(&["check", "--locked", "far"]);
    assert!(examples.ok(&["build", "far/away", "--no-eval"]).contains("far/away/dist/local"));
    for name in files(&examples.path("far/away/.zia"), "approvals".as_ref()) {
        examples.assert_fits("project-record", &examples.read(Path::new("far/away/.zia").join(name)));
    }
    let charter = examples.json(&["resolve", "far/away"])["spec"].to_string();
    examples.assert_fits("company", &charter);
}
