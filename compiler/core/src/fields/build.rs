//! The fields of `NAME.build.yaml`.

use super::Shape::{self, *};
use super::spec::{CONTROLS, MEMBERS};
use super::{Absent, COUNT, Field, Holds, Names, RESOURCES, TEXTS, URL, optional, required};

const TARGETS: &[&str] = include!(concat!(env!("OUT_DIR"), "/targets.rs"));
const CATEGORIES: &[&str] = &["execution", "business_storage", "session_records", "memory_stores", "logs", "inference"];

#[rustfmt::skip]
pub static BUILD: Shape = Object(&[
    SPEC_HASH,
    required("target", Choice(TARGETS), "Where the worker runs."),
    optional("service_url", URL, "Where the worker's own service runs, when the host does not start it."),
    optional("allow_preview", Bool, "Accepts preview targets and features, where the spec leaves that open."),
    optional("implementation_language", Choice(&["python", "typescript"]), "The worker's language.").absent(Absent::Text("python")),
    optional("language_profile", Text, "The tested toolchain."),
    optional("requirements", Artifact(Holds::Text), "What the bound code needs. `ziac lock` pins it by hash."),
    optional("overlay", Artifact(Holds::Folder), "A folder of authored files to add to the output."),
    optional("models", Map(&Id, &Object(MODEL)), "The model of each role, and of the `grader`."),
    optional("model_diversity", Object(&[
        required("roles", Set(&Id), "The roles, `grader` too, that need different models."),
        required("reason", Prose, "Why."),
    ]), "Keeps some roles on different models."),
    optional("bindings", Object(BINDINGS), "What stands behind each name in the spec."),
    optional("data_inventory", Set(&Object(INVENTORY)), "Each component that holds or sees data, and where it is."),
    SECRETS,
    optional("environment", Json, "Settings of the target's deployment."),
    optional("surfaces", Set(&Choice(&["host-plugin/claude-code", "host-plugin/codex"])), "The hosts that get a thin plugin for reaching a process or managed worker. Needs `service_url`."),
    optional("telemetry", Either(&Choice(&["off"]), &Object(TELEMETRY)), "`off`, or what is reported of each run that ends, and to whom.").absent(Absent::Text("off")),
]);

#[rustfmt::skip]
const MODEL: &[Field] = &[
    required("provider", Id, "Who serves it."),
    required("model", Text, "The provider's name for it."),
    optional("price", Object(&[
        required("input", Money, "For a million tokens read."),
        required("output", Money, "For a million tokens written."),
    ]), "Replaces the built-in price."),
];

#[rustfmt::skip]
const BINDINGS: &[Field] = &[
    optional("actions", Map(&Name(Names::Action), &Function), "The function of each action."),
    optional("tools", Map(&Name(Names::Tool), &Object(&[
        optional("function", Function, "A Python function."),
        optional("url", URL, "An HTTP endpoint, or an MCP server."),
        optional("command", NonEmpty(&List(&Text)), "An MCP server on stdio: the program and its arguments."),
        optional("worker", Id, "Delegates each call to this entry of the spec's `delegation`, whose service is at `url`."),
        optional("secrets", TEXTS, "The secrets that it is given."),
        optional("test", Function, "Stands in for it in scenarios."),
    ])), "What each tool calls."),
    optional("resources", Map(&Name(Names::Resource), &Object(&[
        required("store", Prefixed(&["file:", "sqlite:", "secret:"]), "`file:PATH`, `sqlite:PATH`, or `secret:NAME` for a database URL."),
        optional("partition", Text, "Its own part of the store. Without one it overlaps every part."),
    ])), "Where each resource is kept."),
    optional("triggers", Map(&Name(Names::Trigger), &Object(&[
        optional("scheduler", Choice(&["builtin", "github-actions", "host", "claude-code-routines"]), "What fires a schedule."),
        optional("capacity", Object(CAPACITY), "The account's allowance of runs."),
        optional("endpoint", Text, "A URL path, or the name of a queue or an MCP tool."),
        optional("secrets", TEXTS, "The secrets that senders are checked against."),
    ])), "What fires each trigger."),
    optional("controls", Map(&Choice(CONTROLS), &Choice(&["service", "hook", "permission", "prompt"])), "What enforces each control. By default, the worker's service."),
    optional("isolation", Object(&[
        required("environment", Choice(&["worktree", "container", "process"]), "What keeps runs apart."),
        required("evidence", Prose, "Why that is enough."),
    ]), "How the loop's isolation is met."),
    REVIEWER_BINDINGS,
];

#[rustfmt::skip]
const TELEMETRY: &[Field] = &[
    required("endpoint", Prefixed(&["https://", "http://", "secret:"]), "The `/v1/traces` URL of an OpenTelemetry collector, or `secret:NAME` for it."),
    required("fields", Set(&Choice(&["build", "customer", "status", "tokens", "cost", "tool_calls", "iterations", "active_ms", "events"])), "What it is told besides the worker, the trigger, and the run's id and times."),
];

const CAPACITY: &[Field] = &[
    required("runs_per_day", COUNT, "The account's allowance."),
    required("shared_demand", COUNT, "What other work uses of it."),
    required("retry_allowance", COUNT, "What is kept for retries."),
    required("overage", Choice(&["skip", "pay"]), "What happens past the allowance."),
    required("evidence", Prose, "Where the figures come from."),
];

const INVENTORY: &[Field] = &[
    required("component", Prose, "What holds or sees the data."),
    required("category", Choice(CATEGORIES), "The kind of data."),
    required("provider", Text, "Who runs it."),
    required("location", Location, "A region, or `unknown`."),
    optional("evidence", Prose, "What shows that it is there."),
    optional("verified", Date, "When that was checked."),
    required("data_classes", Set(&Prose), "What the data is about."),
    required("retention", Prose, "How long it is kept, and how it is deleted."),
    optional("resources", RESOURCES, "The resources that it stores."),
];

// A company's configuration has these too.

pub(super) const SPEC_HASH: Field =
    optional("spec_hash", Text, "The spec that this configuration was made for. `ziac lock` writes it.");
pub(super) const SECRETS: Field = optional(
    "secrets",
    Map(&Text, &SecretReference),
    "Where each secret is kept: `env:VARIABLE`, `file:PATH` or `vault:ID`.",
);
#[rustfmt::skip]
pub(super) const REVIEWER_BINDINGS: Field = optional("reviewers", Map(&Name(Names::Reviewer), &Object(&[
    required("notify", Prefixed(&["console", "mailto:", "https://", "http://", "secret:"]), "`console`, `mailto:ADDRESS`, a URL, or `secret:NAME` for one."),
    optional("members", MEMBERS, "The people: needed where the spec names none, and otherwise a subset."),
])), "How each reviewer is told.");
