//! Holds the verdicts on races and approvals to what trying every run of a small graph shows.

use proptest::prelude::*;

use crate::laws::seeded;
use crate::world::{World, errors};

const SIZE: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Job {
    Idle,
    Reads,
    Writes,
    Checkpoint,
    /// Reads, and calls the tool that needs approval.
    Pays,
}

#[derive(Clone, Debug)]
struct Node {
    job: Job,
    after: Vec<usize>,
    /// The value of the trigger's flag for which it runs.
    when: Option<bool>,
    joins_any: bool,
}

fn graph() -> impl Strategy<Value = Vec<Node>> {
    let job =
        prop::sample::select(&[Job::Idle, Job::Reads, Job::Writes, Job::Checkpoint, Job::Checkpoint, Job::Pays][..]);
    let node = (
        job,
        prop::array::uniform5(prop::bool::weighted(0.6)),
        prop::option::weighted(0.2, any::<bool>()),
        prop::bool::weighted(0.2),
    );
    prop::collection::vec(node, SIZE).prop_map(|nodes| {
        let node = |(index, (job, edges, when, joins)): (usize, (Job, [bool; SIZE], Option<bool>, bool))| {
            let after: Vec<usize> = (0..index).filter(|earlier| edges[*earlier]).collect();
            Node { job, when, joins_any: joins && after.len() > 1, after }
        };
        nodes.into_iter().enumerate().map(node).collect()
    })
}

fn world(nodes: &[Node]) -> World {
    let mut world = World::base();
    world.replace(
        "helper",
        "input: {type: string}}",
        "input: {type: object, required: [flag], properties: {flag: {type: boolean}}}}",
    );
    world.add(
        "helper",
        "reviewers: [{id: boss}]\nactions: [{id: work, input: true, output: true}]\n\
         resources: [{id: book, scope: run, schema: true, mutable: true}]\n\
         tools: [{name: pay, effect: reversible, approval: required, input: true, output: true, auth: none, \
         permissions: [], reads: [book], writes: []}]\ngraph:\n  nodes:",
    );
    for (index, node) in nodes.iter().enumerate() {
        let job = match node.job {
            Job::Idle => "deterministic, action: work",
            Job::Reads => "deterministic, action: work, reads: [book]",
            Job::Writes => "deterministic, action: work, writes: [book]",
            Job::Checkpoint => "human_checkpoint, reviewer: boss, expiry: 1h, covers: [pay]",
            Job::Pays => "deterministic, tool: pay, with: trigger",
        };
        let after: Vec<String> = node.after.iter().map(|it| format!("n{it}")).collect();
        let when = node.when.map_or(String::new(), |value| format!(", when: {{path: trigger.flag, in: [{value}]}}"));
        let join = if node.joins_any { ", join: any" } else { "" };
        world.add("helper", &format!("    - {{id: n{index}, kind: {job}, depends_on: {after:?}{when}{join}}}"));
    }
    world
}

/// Every order in which the nodes that run for this flag can finish.
fn runs(nodes: &[Node], flag: bool) -> Vec<Vec<usize>> {
    let mut ran: Vec<bool> = Vec::new();
    for node in nodes {
        let mut earlier = node.after.iter().map(|it| ran[*it]);
        let is_reached = if node.joins_any { earlier.any(|it| it) } else { earlier.all(|it| it) };
        ran.push(is_reached && node.when.is_none_or(|value| value == flag));
    }
    let longer = |order: Vec<usize>| {
        let is_ready = |next: &usize| !order.contains(next) && nodes[*next].after.iter().all(|it| order.contains(it));
        (0..SIZE).filter(is_ready).map(|next| [&order[..], &[next]].concat()).collect::<Vec<_>>()
    };
    let orders = (0..SIZE).fold(vec![Vec::new()], |orders, _| orders.into_iter().flat_map(longer).collect());
    orders.into_iter().map(|order| order.into_iter().filter(|it| ran[*it]).collect()).collect()
}

fn has_race(nodes: &[Node], runs: &[Vec<usize>]) -> bool {
    let may_precede =
        |one, other| runs.iter().any(|run| run.iter().skip_while(|it| **it != one).skip(1).any(|it| *it == other));
    let doing = |jobs: &'static [Job]| (0..SIZE).filter(move |it| jobs.contains(&nodes[*it].job));
    doing(&[Job::Writes]).any(|writer| {
        doing(&[Job::Writes, Job::Reads, Job::Pays]).any(|user| may_precede(writer, user) && may_precede(user, writer))
    })
}

/// Whether, in every run that pays, one and the same checkpoint came first and nothing was written since.
fn is_approved(nodes: &[Node], runs: &[Vec<usize>], payer: usize) -> bool {
    let covers = |checkpoint: usize, run: &Vec<usize>| {
        let Some(end) = run.iter().position(|it| *it == payer) else { return true };
        run[..end].iter().rev().find(|it| **it == checkpoint || nodes[**it].job == Job::Writes) == Some(&checkpoint)
    };
    (0..SIZE).any(|it| nodes[it].job == Job::Checkpoint && runs.iter().all(|run| covers(it, run)))
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn verdicts_agree_with_every_run(nodes in graph()) {
        let found: Vec<&str> = errors(&world(&nodes).open(), "helper").iter().map(|it| it.rule).collect();
        prop_assert!(found.iter().all(|rule| ["race", "unapproved-use"].contains(rule)), "{:?}", found);
        let runs = [runs(&nodes, false), runs(&nodes, true)].concat();
        let races = has_race(&nodes, &runs);
        let approved = (0..SIZE).filter(|it| nodes[*it].job == Job::Pays).all(|it| is_approved(&nodes, &runs, it));
        prop_assert!(!races || found.contains(&"race"));
        prop_assert!(approved || !found.is_empty());
        // The rules may refuse what is safe only because a node never runs, or through a join on one path.
        if (0..SIZE).all(|node| runs.iter().any(|run| run.contains(&node))) {
            prop_assert_eq!(found.contains(&"race"), races);
            if !races && nodes.iter().all(|node| !node.joins_any) {
                prop_assert_eq!(found.is_empty(), approved);
            }
        }
    }
}
