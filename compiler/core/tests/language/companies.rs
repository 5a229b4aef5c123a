//! The gates on a company: one error for each cause, and the same verdict as a slow, obvious model.

use std::path::Path;
use std::sync::Arc;

use ziac_core::report::{Finding, Report};
use ziac_core::{Database, Db, MemoryDisk, check_layer, configurations};

const CHARTER: &str = "firm/company.spec.md";
const CLERK: &str = "clerk/agent.spec.md";
const CONFIG: &str = "firm/local.build.yaml";
const STAFF: &str = "employees:
  - {id: head, role: judge}
  - {id: lead, role: clerk, team: desk, manager: head, allowance: 60}
  - {id: checker, role: judge, team: desk, manager: head, allowance: 40}
  - {id: writer, count: 3, role: clerk, team: desk, manager: lead, allowance: 20}
";
const WORK: &str = "teams: [{id: desk, department: office, lead: lead, reviewer: checker}]
projects:
  - {id: order, title: Put it in order}
  - {id: tidy, title: Tidy, part_of: order, team: desk, role: clerk, change_class: notes, brief: Sort them.}
";

/// The company of `tests/ui`, with a team, projects and configurations.
fn findings(edits: &[(&str, &str, &str)]) -> Vec<Finding> {
    let base = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ui/base");
    let read = |name: &str| (name.to_owned(), std::fs::read_to_string(base.join(name)).unwrap());
    let roles = "roles: {clerk: {config: local}, judge: {config: local}}\n";
    let charter = read(CHARTER).1.replace("teams: []\n", WORK).replace("employees: [{id: head, role: judge}]\n", STAFF);
    let mut files = vec![
        (CHARTER.to_owned(), charter),
        (CONFIG.into(), format!("{roles}bindings: {{reviewers: {{partners: {{notify: console}}}}}}\n")),
    ];
    for worker in ["clerk", "judge"] {
        files.extend(["agent.spec.md", "clerk.md", "task.json"].map(|name| read(&format!("{worker}/{name}"))));
        let config = read("../local.build.yaml").1 + "bindings: {triggers: {task: {endpoint: /task}}}\n";
        files.extend(["local", "other"].map(|name| (format!("{worker}/{name}.build.yaml"), config.clone())));
    }
    for (name, old, new) in edits {
        let (_, text) = files.iter_mut().find(|(own, _)| own == name).unwrap();
        assert!(text.contains(old), "{name} has no {old:?}");
        *text = text.replacen(old, new, 1);
    }
    let disk = Arc::new(MemoryDisk::default());
    files.into_iter().for_each(|(name, text)| disk.write(Path::new("/").join(name), text));
    let db = Database::new(disk);
    let company = db.file(&Path::new("/").join(CHARTER));
    Report::findings(&db, &check_layer(&db, company, &configurations(&db, company)), Path::new("/"))
}

fn rules(edits: &[(&str, &str, &str)]) -> Vec<&'static str> {
    findings(edits).into_iter().map(|finding| finding.rule).collect()
}

#[test]
fn one_cause_gives_one_error() {
    assert_eq!(rules(&[]), [""; 0]);
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let tool = "tools: [{name: send, effect: read, approval: none, input: true, output: true, auth: none, \
                permissions: [mail], reads: [], writes: []}]\nbudget:";
    let cases = [
        (CHARTER, "{id: head, role: judge}", "{id: head, role: judge, manager: lead}", "reporting-cycle"),
        (CHARTER, "manager: lead", "manager: laed", "unknown-name"),
        (CHARTER, "manager: lead", "manger: lead", "unknown-field"),
        (CHARTER, "{id: head,", "{id: haed,", "unknown-name"),
        (CHARTER, "{id: desk,", "{id: dusk,", "unknown-name"),
        (CHARTER, "{id: clerk,", "{id: clark,", "unknown-name"),
        (CHARTER, "{id: partners,", "{id: partner,", "unknown-name"),
        (CHARTER, "part_of: order", "part_of: oder", "unknown-name"),
        (CHARTER, "{id: lead, ", "{", "missing-field"),
        (CHARTER, "{id: checker,", "{id: lead,", "duplicate-id"),
        (CHARTER, "departments: [{id: office}]\n", "", "missing-field"),
        (CHARTER, STAFF, "", "missing-field"),
        (CHARTER, ", allowance: 60", "", "missing-field"),
        (CHARTER, ", brief: Sort them.", "", "missing-field"),
        (CHARTER, "Put it in order", "Put it in order, team: desk", "foreign-field"),
        (CHARTER, "Sort them.", "Sort them., per_task: 2", "foreign-field"),
        (CHARTER, "manager: head, allowance: 60", "allowance: 60", "no-single-head"),
        (CHARTER, "{id: head, role: judge}", "{id: head, role: judge, allowance: 1}", "no-single-head"),
        (CHARTER, "reviewer: checker", "reviewer: writer", "group-in-charge"),
        (CHARTER, "reviewer: checker", "reviewer: writer-3", "group-in-charge"),
        (CHARTER, "reviewer: checker", "reviewer: writer-4", "unknown-name"),
        (
            CHARTER,
            "employees:\n",
            "employees:\n  - {id: writer-2, role: clerk, manager: head, allowance: 0}\n",
            "duplicate-id",
        ),
        (CHARTER, "reviewer: checker", "reviewer: lead", "self-review"),
        (CHARTER, "role: clerk, change_class", "role: judge, change_class", "self-review"),
        (CHARTER, ", reviewer: checker", "", "unreviewed-team"),
        (CHARTER, "allowance: 20}", "allowance: 20.01}", "allowance-exceeded"),
        (CHARTER, "allowance: 60}", "allowance: 1000}", "allowance-exceeded"),
        (CHARTER, "count: 3", "count: 9223372036854775807", "allowance-exceeded"),
        (CHARTER, "allowance: 100", "allowance: 99.99", "allowance-exceeded"),
        (CHARTER, "allowance: 100", "allowance: 100.001", "invalid-value"),
        (CHARTER, "allowance: 100", "allowance: 1e40", "invalid-value"),
        (CHARTER, "allowance: 60", "allowance: -60", "invalid-value"),
        (CHARTER, "rate: 0.01", "rate: 0", "invalid-value"),
        (CHARTER, "{paths: [\"notes/**\"]}", "{max_lines: 5}", "unguarded-class"),
        (CHARTER, "{paths: [\"notes/**\"]}", "{paths: []}", "unguarded-class"),
        (CHARTER, "{paths: [\"notes/**\"]}", "{paths: [\"**/*\"]}, batch: true", "unguarded-class"),
        (CHARTER, "0 * * * *", "0 0 30 2 *", "bad-schedule"),
        (CHARTER, "\nchange_classes", "\n---\nchange_classes", "stray-delimiter"),
        (CHARTER, "Sort them.", &token, "secret-found"),
        (CHARTER, "worker: ../clerk", "worker: /clerk", "bad-worker"),
        (CHARTER, "worker: ../clerk", "worker: .", "bad-worker"),
        (CLERK, "name: clerk", "name: judge", "duplicate-id"),
        (CLERK, "max_tokens: 1000", "max_tokens: many", "invalid-value"),
        (CLERK, "max_tokens: 1000", "max_tokens: 0", "unfit-worker"),
        (CLERK, "overlap: allow", "overlap: forbid", "unfit-worker"),
        ("clerk/local.build.yaml", "{clerk:", "{clark:", "unknown-binding"),
        (CONFIG, ", judge: {config: local}", "", "unbound-step"),
        (CONFIG, "judge:", "jugde:", "unknown-binding"),
        (CONFIG, "config: local", "config: ../judge/local", "bad-binding"),
        (CONFIG, "notify: console", "notify: \"secret:hook\"", "unknown-binding"),
        (CONFIG, "notify: console", "notify: console, members: [{identity: other}]", "config-loosens"),
    ];
    let wrong = cases.iter().map(|(file, old, new, rule)| (new, rule, rules(&[(file, old, new)])));
    let wrong: Vec<_> = wrong.filter(|(_, rule, found)| found[..] != [**rule]).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
    let granted = [
        (CLERK, "permissions: []", "permissions: [mail]"),
        (CLERK, "budget:", tool),
        ("clerk/local.build.yaml", "{triggers:", "{tools: {send: {url: \"https://mail.example.org\"}}, triggers:"),
    ];
    assert_eq!(rules(&granted), ["permission-exceeded"]);
}

#[test]
fn a_roles_worker_starts_no_run_of_its_own() {
    let daily = "triggers:\n  - {id: daily, kind: schedule, cron: 0 9 * * *, timezone: UTC, misfire: skip, \
                 overlap: forbid, dedup_scope: logical_period}\n";
    assert!(rules(&[(CLERK, "triggers:\n", daily)]).contains(&"unfit-worker"));
}

#[test]
fn a_configuration_cannot_split_a_worker_or_leave_too_few_approvers() {
    let shared = (CHARTER, "worker: ../judge", "worker: ../firm/../clerk/");
    assert_eq!(rules(&[shared]), [""; 0]);
    assert_eq!(rules(&[shared, (CONFIG, "config: local", "config: other")]), ["bad-binding"]);
    let two = [(CHARTER, "approvals: 1", "approvals: 2"), (CHARTER, "members: [", "members: [{identity: audit}, ")];
    let fewer = (CONFIG, "notify: console", "notify: console, members: [{identity: audit}]");
    assert_eq!(rules(&two), [""; 0]);
    assert_eq!(rules(&[two[0], two[1], fewer]), ["too-few-approvers"]);
}

#[test]
fn a_line_of_thousands_is_checked_in_pieces_and_a_name_that_all_repeat_is_one_error() {
    const MANY: usize = 3000;
    let entry =
        |id: usize, manager: usize| format!("  - {{id: e{id}, role: clerk, manager: e{manager}, allowance: 0}}\n");
    let line: String = (1..MANY).map(|id| entry(id, id - 1)).collect();
    let with = |first: &str, rest: &str| findings(&[(CHARTER, "employees:\n", &format!("employees:\n{first}{rest}"))]);
    let top = "  - {id: e0, role: clerk, manager: head, allowance: 0}\n";
    assert_eq!(with(top, &line), []);
    let [cycle] = &with(&entry(0, MANY - 1), &line)[..] else { panic!("one error is wanted") };
    assert!(cycle.rule == "reporting-cycle" && cycle.message.contains("2988 more"), "{}", cycle.message);
    let [unknown] = &with(top, &line.replace("clerk", "clark"))[..] else { panic!("one error is wanted") };
    assert_eq!(unknown.fix.as_ref().unwrap().edits.len(), MANY - 1);
}

#[test]
fn every_small_company_gets_the_verdict_of_a_slow_model() {
    const ROOT: u32 = 10_000;
    const AMOUNTS: [u32; 2] = [5_000, 5_001];
    let mut verdicts = std::collections::BTreeSet::new();
    for case in 0..4_usize.pow(3) * 2_usize.pow(3) {
        // Employee 0 is the head.
        let manager = |id: usize| (case >> (2 * (id - 1))) & 3;
        let has = |id: usize| if id == 0 { ROOT } else { AMOUNTS[(case >> (5 + id)) & 1] };
        let above = |id: usize| std::iter::successors(Some(id), |it| (*it > 0).then(|| manager(*it))).skip(1).take(4);
        let cycles = (1..4).filter(|id| above(*id).any(|it| it == *id) && above(*id).all(|it| it >= *id)).count();
        let gives = |boss: usize| {
            (1..4).filter(|id| manager(*id) == boss && above(*id).all(|it| it != *id)).map(has).sum::<u32>()
        };
        let exceeded = (0..4).filter(|boss| gives(*boss) > has(*boss)).count();
        let entry = |id| {
            let (boss, whole, rest) = (manager(id), has(id) / 100, has(id) % 100);
            format!("  - {{id: e{id}, role: clerk, manager: e{boss}, allowance: {whole}.{rest:02}}}\n")
        };
        let staff = format!("employees:\n  - {{id: e0, role: clerk}}\n{}", (1..4).map(entry).collect::<String>());
        let mut found = rules(&[(CHARTER, STAFF, &staff), (CHARTER, WORK, "teams: []\n")]);
        found.sort_unstable();
        assert_eq!(found, [vec!["allowance-exceeded"; exceeded], vec!["reporting-cycle"; cycles]].concat(), "{staff}");
        verdicts.insert((exceeded.min(1), cycles.min(1)));
    }
    assert_eq!(verdicts.len(), 4);
}
