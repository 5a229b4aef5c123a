//! Laws over many specs: children only tighten, spelling is nothing, and edits leave no trace in the database.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use yaml_serde::Value;
use ziac_core::{Database, MemoryDisk};

use crate::tables::cases;
use crate::world::{LAYERS, World, check, errors, resolve};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(27), failure_persistence: None, ..Config::default() }
}

/// One of each kind of control. A parent and a child each draw one.
#[derive(Clone, Debug)]
struct Controls {
    calls: u8,
    amounts: (u8, u8),
    needs_approval: bool,
    tools: Vec<&'static str>,
    permissions: Vec<&'static str>,
    after: Vec<&'static str>,
    modes: Vec<&'static str>,
}

fn controls() -> impl Strategy<Value = Controls> {
    let some = |names: &'static [&'static str], least| prop::sample::subsequence(names, least..=names.len());
    let sets = (some(&["pay", "look"], 0), some(&["a", "b"], 0), some(&["plain", "rare"], 0), some(&["x", "y"], 1));
    (1..4_u8, (0..3_u8, 2..5_u8), any::<bool>(), sets).prop_map(
        |(calls, amounts, needs_approval, (tools, permissions, after, modes))| Controls {
            calls,
            amounts,
            needs_approval,
            tools,
            permissions,
            after,
            modes,
        },
    )
}

impl Controls {
    fn fields(&self) -> String {
        let Self { calls, amounts: (low, high), tools, permissions, after, modes, .. } = self;
        let approval = if self.needs_approval { "required" } else { "none" };
        format!(
            "budget: {{max_tool_calls: {calls}}}\nroles: [{{id: clerk, permissions: {permissions:?}}}]\n\
             tools: [{{name: pay, approval: {approval}, input: {{type: integer, minimum: {low}, maximum: {high}}}}}]\n\
             graph: {{nodes: [{{id: plain, depends_on: []}}, {{id: rare, depends_on: [], when: {{path: settings.a, in: [1]}}}}, \
             {{id: act, depends_on: {after:?}, tools: {tools:?}, when: {{path: settings.mode, in: {modes:?}}}}}]}}"
        )
    }

    /// Everything that a worker could do under these controls, found by trying it.
    fn allowed(&self) -> std::collections::BTreeSet<String> {
        let mut all: Vec<String> = (0..=self.calls).map(|count| format!("make {count} calls")).collect();
        all.extend((self.amounts.0..=self.amounts.1).map(|amount| format!("pay {amount}")));
        all.extend((!self.needs_approval).then(|| "pay unasked".into()));
        all.extend(self.tools.iter().chain(&self.permissions).map(|name| format!("use {name}")));
        all.extend(["plain", "rare"].iter().filter(|it| !self.after.contains(it)).map(|it| format!("run before {it}")));
        all.extend(self.after.contains(&"rare").then(|| "skip with rare".into()));
        all.extend(
            ["x", "y"].map(|mode| format!("{} on {mode}", if self.modes.contains(&mode) { "run" } else { "skip" })),
        );
        all.into_iter().collect()
    }
}

/// The same value with its keys and records in another order, and some values spelled another way.
fn respelled(value: &Value, turn: usize) -> Value {
    fn turned<T>(mut items: Vec<T>, turn: usize) -> Vec<T> {
        let by = turn % items.len().max(1);
        items.rotate_left(by);
        items.reverse();
        items
    }
    match value {
        Value::Mapping(map) => Value::Mapping(
            turned(map.iter().map(|(key, it)| (key.clone(), respelled(it, turn))).collect(), turn)
                .into_iter()
                .collect(),
        ),
        Value::Sequence(items) => Value::Sequence(turned(items.iter().map(|it| respelled(it, turn)).collect(), turn)),
        _ if value == "1h" => ["60m", "3600s"][turn % 2].into(),
        _ if value == "2 USD" => "2.00 USD".into(),
        _ => value.clone(),
    }
}

fn respell(world: &mut World, layer: &str, turn: usize) {
    let text = world.file(layer);
    let (front, body) = text.trim_start_matches("---\n").split_once("\n---\n").unwrap();
    let mut fields: Value = yaml_serde::from_str(front).unwrap();
    fields.apply_merge().unwrap();
    let fields = respelled(&fields, turn);
    let written = if turn.is_multiple_of(2) {
        yaml_serde::to_string(&fields).unwrap()
    } else {
        serde_json::to_string_pretty(&fields).unwrap() + "\n"
    };
    *text = format!("---\n# Moved.\n{written}---\n{body}")
        .replace('\n', if turn.is_multiple_of(3) { "\r\n" } else { "\n" });
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_child_is_accepted_exactly_when_it_allows_no_more(parent in controls(), other in controls(), changed in 0..7) {
        let mut child = parent.clone();
        match changed {
            0 => child.calls = other.calls,
            1 => child.amounts = other.amounts,
            2 => child.needs_approval = other.needs_approval,
            3 => (child.tools, child.permissions) = (other.tools, other.permissions),
            4 => child.after = other.after,
            5 => child.modes = other.modes,
            _ => child = other,
        }
        let mut world = World(Default::default());
        for (id, extends, controls) in [("upper", "horizontal@1.0.0", &parent), ("lower", "../upper", &child)] {
            let package = format!("package: {{id: {id}, version: 1.0.0, approval_status: draft}}");
            *world.file(id) = format!("---\naf_spec: 1\nkind: vertical\nowner: o\n{package}\nextends: {extends}\n{}\n---\n", controls.fields());
        }
        let found = errors(&world.open(), "lower");
        prop_assert_eq!(found.is_empty(), child.allowed().is_subset(&parent.allowed()), "{:?}", found);
        prop_assert!(found.iter().all(|it| it.code == "E-LOOSEN"));
    }
}

#[test]
fn reordering_and_respelling_change_neither_diagnostics_nor_the_hash() {
    let outcome = |world: &World, folder: &str| {
        let db = world.open();
        let mut found: Vec<_> = check(&db, folder).into_iter().map(|it| (it.rule, it.span.file, it.message)).collect();
        found.sort();
        (found, resolve(&db, folder)["spec_hash"].clone())
    };
    // Cases about the text of a file, or about the order in a list, would not survive being written again.
    for (turn, mut case) in
        cases().into_iter().step_by(2).enumerate().filter(|(_, case)| !case.name.starts_with("Text"))
    {
        let before = outcome(&case.world, &case.folder);
        LAYERS.into_iter().for_each(|layer| respell(&mut case.world, layer, turn));
        assert_eq!(outcome(&case.world, &case.folder), before, "{}", case.name);
    }
}

#[test]
fn a_database_that_goes_through_many_cases_agrees_with_fresh_ones() {
    let disk = Arc::new(MemoryDisk::default());
    let mut db = Database::new(disk.clone());
    for case in cases().into_iter().skip(1).step_by(2) {
        case.world.save(&disk);
        db.reload_all();
        let fresh = case.world.open();
        assert_eq!(check(&db, &case.folder), check(&fresh, &case.folder), "{}", case.name);
        assert_eq!(resolve(&db, &case.folder), resolve(&fresh, &case.folder), "{}", case.name);
        case.world.0.keys().for_each(|name| disk.remove(&std::path::Path::new("/specs").join(name)));
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn typing_in_a_large_file_leaves_no_trace(edits in prop::collection::vec((any::<Index>(), 0..12_usize, "[a-z :\"\\[{\n#-]{0,3}"), 6)) {
        let mut world = World::base();
        let spare: String = (0..300).map(|it| format!("  - id: spare{it}\n    input: {{type: integer, maximum: {it}}}\n    output: true\n")).collect();
        world.replace("shop", "actions:\n", &format!("actions:\n{spare}"));
        let disk = Arc::new(MemoryDisk::default());
        let mut db = Database::new(disk.clone());
        for (at, length, typed) in edits {
            let mut edited = world.clone();
            let text = edited.file("shop");
            let start = at.index(text.len() - length);
            text.replace_range(start..start + length, &typed);
            edited.save(&disk);
            db.reload_all();
            prop_assert_eq!(check(&db, "worker"), check(&edited.open(), "worker"));
        }
    }
}
