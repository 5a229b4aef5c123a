//! The matrix as `docs/compatibility.md`, and the rules that keep it honest.

use serde_json::json;
use ziac_core::config::matrix::{Cell, Evidence, MATRIX, Support};
use ziac_core::fields::{BUILD, LAYER, Shape};

use crate::path;

fn word(value: &impl serde::Serialize) -> String {
    json!(value).as_str().unwrap().into()
}

fn source(cell: &Cell) -> String {
    match cell.source.split_once("::") {
        Some((file, test)) => format!("[`{test}`](../{file})"),
        None => cell.source.into(),
    }
}

pub fn page() -> String {
    let mut out = String::from(
        "# Compatibility\n\nMade from `stdlib/horizontal/targets.json`, which `check` and `targets` read too. A capability \
         is *native* where the target has it, *adapter* where the worker's runtime supplies it, or *unsupported*, which is \
         E-CAP.\n\nIt is *tested* where a test shows it on the real host or SDK, with a scripted model, which proves controls \
         and not answers. It is *documented* where it rests on the vendor's documents, and otherwise *unverified*. A stand-in \
         makes nothing tested, and a target that has never met its real service is a preview.\n\n| Capability |",
    );
    let targets = MATRIX.in_order();
    out.extend(targets.iter().map(|(name, _)| format!(" {} |", name.trim_start_matches("host-plugin/"))));
    out += &format!("\n| --- |{}\n", " --- |".repeat(targets.len()));
    for (capability, _) in &MATRIX.capabilities {
        let cells = targets.iter().map(|(_, target)| &target.cells[capability]).map(|cell| match cell.support {
            Support::Unsupported => " no |".into(),
            support => format!(" {}, {} |", word(&support), word(&cell.evidence)),
        });
        out += &format!("| `{capability}` |{}\n", cells.collect::<String>());
    }
    out += "\n## Schedulers\n\nA run that starts later than its tolerance is missed, and the schedule's `misfire` says what \
            follows.\n\n| Scheduler | Shortest gap | Tolerance | Limits | Checked |\n| --- | --- | --- | --- | --- |\n";
    for (name, it) in &MATRIX.schedulers {
        let (gap, tolerance) = (it.shortest_gap.unwrap_or("the target's"), it.tolerance);
        out += &format!("| `{name}` | {gap} | {tolerance} | {} | {} |\n", it.limits, it.checked);
    }
    for (name, target) in targets {
        let preview = if target.preview { " A preview." } else { "" };
        out += &format!("\n## {name}\n\nProvider: {}.{preview}", target.provider.unwrap_or("its models'"));
        out.extend(target.host_scheduler_gap.map(|gap| format!(" Its own scheduler needs {gap} between runs.")));
        out.extend(target.host_scheduler_timing.map(|timing| format!(" {timing}")));
        out += "\n\n| Capability | Support | Evidence | Checked | Source |\n| --- | --- | --- | --- | --- |\n";
        for (meaning, cell) in MATRIX.capabilities.iter().map(|(name, meaning)| (meaning, &target.cells[name])) {
            let (support, evidence) = (word(&cell.support), word(&cell.evidence));
            out += &format!("| {meaning} | {support} | {evidence} | {} | {} |\n", cell.checked, source(cell));
        }
    }
    out
}

fn choices(shape: &'static Shape) -> &'static [&'static str] {
    match shape.core() {
        Shape::Choice(choices) => choices,
        Shape::Set(inner) => choices(inner),
        _ => &[],
    }
}

#[test]
fn every_target_has_a_cell_for_all_that_a_spec_can_need() {
    let mut targets = choices(&BUILD.field(&["target"]).unwrap().shape).to_vec();
    targets.sort_unstable();
    assert_eq!(targets, Vec::from_iter(MATRIX.targets.keys().copied()));
    let needs = [["triggers", "kind"], ["feasibility", "required_capabilities"]];
    let needs: Vec<_> = needs.iter().flat_map(|path| choices(&LAYER.field(path).unwrap().shape)).collect();
    assert!(needs.len() > 10);
    for (name, target) in &MATRIX.targets {
        assert_eq!(target.cells.len(), MATRIX.capabilities.len(), "{name}");
        assert!(needs.iter().all(|need| target.cells.contains_key(*need)), "{name}");
    }
}

#[test]
fn a_cell_is_tested_only_by_a_test_that_exists_and_never_on_a_preview() {
    for (name, target) in &MATRIX.targets {
        for (capability, cell) in &target.cells {
            assert!(
                cell.evidence != Evidence::Tested || !target.preview && cell.source.contains("::"),
                "{name} {capability}"
            );
            if let Some((file, test)) = cell.source.split_once("::") {
                let tests = std::fs::read_to_string(path(file)).unwrap();
                assert!(tests.contains(&format!(" {test}(")), "{name} {capability}");
            }
        }
    }
}
