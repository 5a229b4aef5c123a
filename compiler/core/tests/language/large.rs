//! Large inputs take shorter ways through the gates, which must end where the long ones do.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};
use ziac_core::report::Finding;

use crate::laws::seeded;
use crate::world::{World, check, errors, resolve};

const MANY: usize = 600;

fn package(world: &mut World, id: &str, extends: &str, fields: Value) {
    let own = json!({"af_spec": 1, "kind": "vertical", "owner": "o", "extends": extends,
        "package": {"id": id, "version": "1.0.0", "approval_status": "approved"}});
    let lines = [own, fields].map(|it| it.as_object().unwrap().clone()).into_iter().flatten();
    *world.file(id) = format!("---\n{}---\n", lines.map(|(name, it)| format!("{name}: {it}\n")).collect::<String>());
}

fn of_rule(world: &World, layer: &str, rule: &str) -> Vec<Finding> {
    check(&world.open(), layer).into_iter().filter(|found| found.rule == rule).collect()
}

fn numbered(letter: char, value: impl Fn(usize) -> Value) -> Value {
    (0..MANY).map(|number| (format!("{letter}{number}"), value(number))).collect()
}

#[test]
fn each_of_many_settings_is_judged_by_its_own_parent() {
    let mut world = World::base();
    let open: Vec<String> = (0..MANY).filter(|it| *it != 77).map(|it| format!("settings.s{it}")).collect();
    package(
        &mut world,
        "top",
        "horizontal@1.0.0",
        json!({"settings": numbered('s', |it| json!(it)), "overridable": open}),
    );
    let mut own = numbered('s', |it| json!(it + 1));
    own["added"] = json!(true);
    package(&mut world, "child", "../top", json!({"settings": own}));
    assert_eq!(Vec::from_iter(errors(&world.open(), "child").into_iter().map(|it| it.field)), ["settings.s77"]);
    world.replace("child", r#""s77":78"#, r#""s77":77"#);
    own["s77"] = json!(77);
    assert_eq!(resolve(&world.open(), "child")["spec"]["settings"], own);
}

#[test]
fn each_of_many_broken_references_is_an_error_and_the_first_has_its_suggestion() {
    let mut world = World::base();
    let action = |it| json!({"id": format!("a{it}"), "input": true, "output": format!("types.json#/$defs/U{it}")});
    package(&mut world, "top", "horizontal@1.0.0", json!({"actions": Vec::from_iter((0..MANY).map(action))}));
    *world.file("top/types.json") = json!({"$defs": numbered('T', |_| json!(true))}).to_string();
    let found = of_rule(&world, "top", "broken-reference");
    assert_eq!((found.len(), found[0].fix.as_ref().unwrap().edits[0].text.as_str()), (MANY, "T0"));
}

#[test]
fn each_of_many_unknown_properties_is_an_error_and_the_first_has_its_suggestion() {
    let mut world = World::base();
    let input = json!({"type": "object", "properties": numbered('f', |_| json!(true))});
    world.replace("helper", "input: {type: string}}", &format!("input: {input}}}"));
    world.add("helper", "actions: [{id: work, input: true, output: true}]");
    for number in 0..MANY {
        let with = format!("with: {{it: trigger.g{number}}}");
        world.add_record(
            "helper.nodes",
            &format!("{{id: n{number}, kind: deterministic, action: work, depends_on: [], {with}}}"),
        );
    }
    let found = of_rule(&world, "helper", "bad-selector");
    assert_eq!((found.len(), found[MANY - 1].fix.as_ref().unwrap().edits[0].text.as_str()), (MANY, "f0"));
    assert!(found.iter().any(|it| it.action == "use a property that its type declares"));
}

#[test]
fn a_selector_that_is_too_hard_to_follow_is_undecided_once() {
    // Each level doubles the ways to the last.
    let level = |it| json!({"anyOf": vec![json!({"$ref": format!("#/$defs/T{}", it + 1)}); 2]});
    let mut types = Value::from_iter((0..40).map(|it| (format!("T{it}"), level(it))));
    types["T40"] = json!({"type": "object", "properties": {"name": true}});
    for action in ["lax", "strict"] {
        let record =
            format!("{{id: n, kind: deterministic, action: {action}, depends_on: [], with: {{it: trigger.nmae}}}}");
        let mut world = World::base();
        *world.file("helper/types.json") = json!({"$defs": types}).to_string();
        world.replace("helper", "input: {type: string}}", "input: 'types.json#/$defs/T0'}");
        let strict = "{id: strict, input: {properties: {it: {type: string}}}, output: true}";
        world.add("helper", &format!("actions: [{{id: lax, input: true, output: true}}, {strict}]"));
        world.add_record("helper.nodes", &record);
        let found = of_rule(&world, "helper", "type-undecided");
        assert_eq!(found.iter().filter(|it| it.field.starts_with("graph.nodes[n]")).count(), 1, "{record}: {found:?}");
    }
}

#[test]
fn a_mistyped_file_in_a_large_folder_has_its_suggestion() {
    let mut world = World::base();
    (0..MANY).for_each(|number| *world.file(&format!("top/role-{number}.md")) = "Help.".into());
    package(
        &mut world,
        "top",
        "horizontal@1.0.0",
        json!({"roles": [{"id": "r", "instructions": "role-412.mb", "permissions": []}]}),
    );
    assert_eq!(of_rule(&world, "top", "missing-artifact")[0].action, "write `role-412.md`, if that is what you meant");
}

const NODES: usize = 7;

/// The node, and all that it depends on.
fn reached(edges: &[BTreeSet<usize>], from: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
    from.into_iter().flat_map(|node| reached(edges, edges[node].clone()).into_iter().chain([node])).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_added_dependency_is_refused_just_where_it_brings_a_new_branch(
        nodes in prop::collection::vec((prop::bool::weighted(0.3), prop::array::uniform7(0..7)), NODES),
    ) {
        let edges = |kinds: &[i32]| -> Vec<BTreeSet<usize>> {
            (0..NODES).map(|node| (0..node).filter(|earlier| kinds.contains(&nodes[node].1[*earlier])).collect()).collect()
        };
        let (before, added, after) = (edges(&[0, 1]), edges(&[2]), edges(&[0, 1, 2]));
        let record = |node: usize, edges: &[BTreeSet<usize>]| {
            json!({"id": format!("n{node}"), "depends_on": Vec::from_iter(edges[node].iter().map(|it| format!("n{it}")))})
        };
        let inherited = (0..NODES).map(|node| {
            let mut own = record(node, &before);
            if nodes[node].0 {
                own["when"] = json!({"path": "trigger.flag", "in": [true]});
            }
            own
        });
        let mut world = World::base();
        package(&mut world, "top", "horizontal@1.0.0", json!({"graph": {"nodes": Vec::from_iter(inherited)}}));
        package(&mut world, "child", "../top", json!({"graph": {"nodes": Vec::from_iter((0..NODES).map(|it| record(it, &after)))}}));

        // The search for a new branch ends at each node that the parent's node already waits for.
        let is_steered = |node: &usize| {
            let known = reached(&before, before[*node].clone());
            let open: Vec<_> = (0..NODES).map(|it| if known.contains(&it) { BTreeSet::new() } else { after[it].clone() }).collect();
            reached(&open, added[*node].clone()).difference(&known).any(|it| nodes[*it].0)
        };
        let expected: Vec<String> = (0..NODES).filter(is_steered).map(|it| format!("graph.nodes[n{it}].depends_on")).collect();
        prop_assert_eq!(Vec::from_iter(of_rule(&world, "child", "dependency-steers").into_iter().map(|it| it.field)), expected);
    }
}
