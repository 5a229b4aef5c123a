//! The fields of triggers, the graph and the loop.

use super::Merge::*;
use super::Shape::*;
use super::{Absent, Field, Names, POSITIVE, RESOURCES, TEXTS, TOOLS, optional, required};
use crate::rules::BAD_SCHEDULE;

const SCHEDULE: &[&str] = &["schedule"];
const EVENTS: &[&str] = &["webhook", "queue", "api", "mcp"];
const CODE: &[&str] = &["deterministic"];
const AGENT: &[&str] = &["agent"];
const WORK: &[&str] = &["deterministic", "agent"];
const CHECKPOINT: &[&str] = &["human_checkpoint"];

#[rustfmt::skip]
pub(super) const TRIGGER: &[Field] = &[
    required("id", Id, "The trigger's name."),
    required("kind", Choice(&["chat", "schedule", "webhook", "queue", "api", "mcp"]), "Where its runs come from."),
    required("input", Type, "The type of its payload.").only("kind", &["chat", "webhook", "queue", "api", "mcp"]),
    required("cron", Cron, "When it fires, as five cron fields.").merge(Replaceable).only("kind", SCHEDULE).rule(&BAD_SCHEDULE),
    required("timezone", TimeZone, "The IANA time zone of `cron`.").merge(Replaceable).only("kind", SCHEDULE).rule(&BAD_SCHEDULE),
    required("misfire", Choice(&["skip", "catch_up_once"]), "What to do about a missed firing.").only("kind", SCHEDULE).rule(&BAD_SCHEDULE),
    required("overlap", Choice(&["forbid", "queue_one", "allow"]), "What to do while an earlier run is active.")
        .only("kind", &["schedule", "webhook", "queue", "api", "mcp"]).rule(&BAD_SCHEDULE),
    required("dedup_scope", Choice(&["logical_period"]), "Each intended time gets one run.").only("kind", SCHEDULE).rule(&BAD_SCHEDULE),
    optional("each", Object(EACH), "Starts one run for each element of a list.").only("kind", SCHEDULE),
    required("source", Text, "Who sends the events.").only("kind", EVENTS),
    required("dedup_key", Selector, "The part of the payload that makes two events one.").only("kind", EVENTS).rule(&BAD_SCHEDULE),
    optional("public", Bool, "Whether anyone may send. It then needs `budget.inbound`.").merge(Tighten).absent(Absent::False).only("kind", EVENTS),
];

#[rustfmt::skip]
const EACH: &[Field] = &[
    required("action", Name(Names::Action), "Takes the schedule's payload and gives the list."),
    optional("reads", RESOURCES, "The resources that the action reads.").absent(Absent::Empty),
    required("key", Selector, "The part of an element that identifies it. A key gets one run.").rule(&BAD_SCHEDULE),
    required("max", POSITIVE, "The most runs that one firing starts.").merge(Lower),
];

pub(super) const GRAPH: &[Field] = &[
    required("nodes", NonEmpty(&Records(NODE)), "The steps."),
    optional("result", Map(&Text, &Selector), "The run's result fields, each a selector."),
];

#[rustfmt::skip]
const NODE: &[Field] = &[
    required("id", Id, "The node's name, which starts selectors into its output."),
    required("kind", Choice(&["deterministic", "agent", "human_checkpoint"]), "Who does the step: code, a model or a person.").merge(Control),
    required("depends_on", Set(&Name(Names::Node)), "The nodes that finish before it starts.").merge(Superset),
    optional("action", Name(Names::Action), "The action that it runs.").only("kind", CODE),
    optional("tool", Name(Names::Tool), "The one tool that it calls, with no code between.").only("kind", CODE),
    required("role", Name(Names::Role), "The role that does the work.").only("kind", AGENT),
    required("input", Type, "The type that the role is given.").only("kind", AGENT),
    required("output", Type, "The type that the role must give.").only("kind", AGENT),
    optional("with", Wiring, "Its input: one selector, or fields from selectors and `{value: …}`.").only("kind", WORK),
    optional("tools", TOOLS, "The tools that it may call.").merge(Subset).absent(Absent::FromTools),
    optional("reads", RESOURCES, "The resources that it reads. By default, those of its tools.").merge(Subset).absent(Absent::FromTools),
    optional("writes", RESOURCES, "The resources that it writes. By default, those of its tools.").merge(Subset).absent(Absent::FromTools),
    optional("parallel_group", Id, "A name for nodes that run side by side."),
    optional("when", Object(&[
        required("path", Selector, "A value from a fixed list, a boolean or a setting.").merge(Control),
        required("in", NonEmpty(&Set(&Json)), "The values for which the node runs.").merge(Control),
    ]), "Runs the node only for some values.").merge(Control),
    optional("join", Choice(&["all", "any"]), "With `any`, it runs if at least one dependency ran.").merge(Control).absent(Absent::Text("all")),
    optional("for_each", Object(&[
        required("in", Selector, "The list."),
        required("as", Id, "The name that starts selectors into one element."),
        required("max", POSITIVE, "More elements than this fail the run.").merge(Lower),
    ]), "Runs the node once for each element of a list.").only("kind", WORK),
    optional("wait", Object(&[
        required("until", Selector, "A required boolean of the node's own output."),
        required("every", Duration, "The time between tries."),
        required("expiry", Duration, "How long to wait before the run escalates.").merge(Lower),
    ]), "Repeats the node until its output says that it is ready.").only("kind", CODE),
    optional("timeout", Duration, "The longest that one attempt may take.").merge(Lower).open().only("kind", WORK),
    optional("max_attempts", POSITIVE, "How often a passing failure is tried.").merge(Lower).absent(Absent::Count(3)).only("kind", WORK),
    required("reviewer", Name(Names::Reviewer), "Who decides.").merge(Control).only("kind", CHECKPOINT),
    required("expiry", Duration, "How long to wait before the run escalates.").merge(Lower).only("kind", CHECKPOINT),
    required("covers", TOOLS, "The tools whose calls it approves.").merge(Superset).only("kind", CHECKPOINT),
];

#[rustfmt::skip]
pub(super) const LOOP: &[Field] = &[
    required("spine", Name(Names::Resource), "The mutable resource that holds the state of runs."),
    required("checker", Object(&[
        required("kind", Choice(&["deterministic", "model", "human"]), "Who checks.").merge(Control),
        required("action", Name(Names::Action), "The action that checks.").merge(Control).only("kind", CODE),
        required("role", Name(Names::Role), "The role that checks.").merge(Control).only("kind", &["model"]),
        required("reviewer", Name(Names::Reviewer), "The people who check.").merge(Control).only("kind", &["human"]),
        required("criteria", Set(&Name(Names::Criterion)), "The criteria that it checks by.").merge(Control),
        required("permissions", TEXTS, "What it may read with.").merge(Subset),
    ]), "What judges the work."),
    required("stop", Object(&[
        required("max_iterations", POSITIVE, "The most passes.").merge(Lower),
        required("no_progress_after", POSITIVE, "Stop when `progress` stays the same for this many passes.").merge(Lower),
        required("on_failure", Choice(&["escalate", "fail"]), "How a stopped run ends."),
        required("progress", Selector, "The value that shows whether a pass changed anything."),
        optional("escalate_to", Name(Names::Reviewer), "Who is told. By default, the owner."),
    ]), "When to give up."),
    required("isolation", Choice(&["exclusive_workspace", "isolated_process"]), "How runs are kept apart.").merge(Control),
];
