//! The fields of `agent.spec.md`, apart from triggers, the graph and the loop.

use super::Merge::*;
use super::Shape::{self, *};
use super::flow::{GRAPH, LOOP, TRIGGER};
use super::{Absent, COUNT, Field, Holds, Names, POSITIVE, RESOURCES, TEXTS, TOOLS, URL, optional, required};

pub const CONTROLS: &[&str] = &[
    "tool_allowlist",
    "approval_gate",
    "budget",
    "resource_access",
    "idempotency",
    "schema_validation",
    "isolation",
    "stop_rules",
];
const CAPABILITIES: &[&str] = &[
    "durable_state",
    "human_approval",
    "parallel_nodes",
    "inbound_api",
    "inbound_mcp",
    "synchronous_result",
    "delegation",
    "always_on",
];
const PACKAGE_KINDS: &[&str] = &["horizontal", "vertical", "customer"];
const SHAPES: &[&str] = &["conversational", "pipeline", "maker_checker", "triage", "monitor"];
const ORACLES: &[&str] = &["exact", "schema", "trace", "rubric"];
const PRIORITY: Shape = Choice(&["must", "should", "could"]);
const IDS_OR_ANY: Shape = Nullable(&Set(&Id));
const REGIONS: Shape = Nullable(&NonEmpty(&Set(&Region)));

#[rustfmt::skip]
pub static LAYER: Shape = Object(&[
    required("af_spec", POSITIVE, "The language's major version: 1.").merge(Own),
    required("kind", Choice(&["horizontal", "vertical", "customer", "project"]), "This layer's place in its chain.").merge(Own),
    required("owner", Text, "Who answers for this layer.").merge(Own),
    required("name", Id, "The worker's id.").merge(Own).only("kind", &["project"]),
    optional("description", Line, "What the worker does, in one line.").merge(Own).only("kind", &["project"]),
    required("package", Object(PACKAGE), "How other layers know this one.").merge(Own).only("kind", PACKAGE_KINDS),
    required("extends", Either(&Text, &Object(GIT)), "The parent: `horizontal@1.0.0`, a relative folder, or a git revision.")
        .merge(Own).only("kind", &["vertical", "customer", "project"]),
    optional("mode", Count(1, 2), "1 for a playbook that a person follows, 2 for a worker.").merge(Replaceable),
    optional("level", Choice(&["assistant", "rostered_worker", "autonomous_service"]), "How much the worker does unasked.").merge(Replaceable),
    optional("shape", Choice(SHAPES), "The pattern that the work follows.").merge(Replaceable),
    optional("decisions", Records(DECISION), "Questions that the design rests on, with their answers."),
    optional("identity", Object(IDENTITY), "How the worker describes itself. It always says that it is an AI."),
    optional("settings", Map(&Text, &Json), "The customer's configuration, which selectors read as `settings.NAME`.").merge(Replaceable),
    optional("knowledge", Object(KNOWLEDGE), "An outside System of Record for citations."),
    optional("allowed_providers", IDS_OR_ANY, "The model providers that may be used. Null allows any.").merge(Overlap),
    optional("allowed_tools", IDS_OR_ANY, "The tools that may exist. Null allows any.").merge(Subset),
    optional("data_policy", Object(&[optional("locations", Object(LOCATIONS), "The regions allowed for each kind of data. Null allows any.")]), "Where data may be."),
    optional("allow_preview", Bool, "Whether a build may use preview targets and features.").merge(TightenOrReplace),
    optional("reviewers", Records(REVIEWER), "The groups of people who approve."),
    optional("resources", Records(RESOURCE), "The data that tools and nodes read and write."),
    optional("tools", Records(TOOL), "Everything that the worker can do outside itself."),
    optional("roles", Records(ROLE), "The parts that a model plays."),
    optional("entry", Name(Names::Role), "The role that starts a conversation."),
    optional("actions", Records(ACTION), "Typed steps that code carries out."),
    optional("invariants", Records(INVARIANT), "Rules that always hold, each with what enforces it."),
    optional("acceptance", Records(CRITERION), "The tests that the worker must pass."),
    optional("triggers", Records(TRIGGER), "What starts a run."),
    optional("graph", Object(GRAPH), "The steps of a run. Without it, the worker is a conversation."),
    optional("loop", Object(LOOP), "How work is checked, repeated and stopped."),
    optional("budget", Object(BUDGET), "The most that one run may spend."),
    optional("feasibility", Object(FEASIBILITY), "What the work is known to need."),
    optional("delegation", Records(DELEGATE), "The other workers that this one may hand work to.").merge(Subset),
    optional("overridable", Set(&FieldPath), "The fields of this layer that a child may replace."),
    optional("manifest", Object(MANIFEST), "How `ziac catalog` presents this layer. It is outside `spec_hash`.").merge(Own),
]);

#[rustfmt::skip]
const MANIFEST: &[Field] = &[
    optional("title", Line, "The name that the catalog shows."),
    optional("icon", Line, "An emoji, or a letter or two."),
    optional("blurb", Line, "What it does, in one line."),
    optional("about", Prose, "What it does and for whom, in a paragraph."),
    optional("tags", TEXTS, "Words to find it by: its capability, domain, user, industry and interface."),
    optional("area", Line, "The heading that it is listed under."),
    optional("license", Object(&[
        required("tier", Choice(&["personal", "professional", "enterprise", "dual_use"]), "The tier that using it needs."),
        optional("reason", Prose, "Why, in one clause."),
    ]), "The license tier."),
    optional("earning", Prose, "How using it can earn its holder money, if it can."),
    optional("team", Line, "The team that owns it, as `company/department/team`."),
    optional("links", TEXTS, "What documents it: URLs, or paths from this folder."),
    optional("status", Choice(&["live", "store_only", "partial", "stub"]), "How far along it is. The catalog shows `live` only with current evidence."),
];

const PACKAGE: &[Field] = &[
    required("id", Id, "The name by which children reach this layer's files."),
    required("version", Version, "A semantic version."),
    required("approval_status", Choice(&["draft", "approved", "deprecated"]), "Whether it is fit to build on."),
    optional("sources", Json, "What its rules are drawn from."),
    optional("applicability", Json, "The work that it suits."),
    optional("dependencies", Json, "What it needs beside its parent."),
    optional("compatibility", Json, "The versions that it works with."),
];

const GIT: &[Field] = &[
    required("git", Text, "The repository."),
    required("rev", Text, "A tag or a commit."),
    optional("path", Text, "The layer's folder in the repository."),
];

const DECISION: &[Field] = &[
    required("id", Id, "The decision's name."),
    optional("question", Prose, "What had to be decided.").open(),
    optional("answer", Answer, "What was decided.").merge(Owned).open(),
    optional("cite", Citation, "The page and concept that the answer rests on.").open(),
    optional("rejected", Set(&Prose), "The alternatives that were turned down.").open(),
    optional("owner", Text, "Who decided.").open(),
];

const IDENTITY: &[Field] = &[
    optional("display_name", Prose, "The name that people see.").merge(Replaceable),
    optional("role", Prose, "The job that it does.").merge(Replaceable),
    optional("limits", Set(&Prose), "What it does not do.").merge(Replaceable),
    optional("sources", Set(&Prose), "What its answers rest on.").merge(Replaceable),
    optional("channels", Set(&Prose), "Where it can be reached.").merge(Replaceable),
    optional("escalation", Prose, "How to reach a person.").merge(Replaceable),
];

const KNOWLEDGE: &[Field] =
    &[required("release", Text, "The pinned release."), required("url", URL, "Where it is served.")];

const LOCATIONS: &[Field] = &[
    optional("execution", REGIONS, "Where code runs.").merge(Overlap),
    optional("business_storage", REGIONS, "Where resources are stored.").merge(Overlap),
    optional("session_records", REGIONS, "Where a host keeps conversations.").merge(Overlap),
    optional("memory_stores", REGIONS, "Where a model's memory is kept.").merge(Overlap),
    optional("logs", REGIONS, "Where logs are kept.").merge(Overlap),
    optional("inference", REGIONS, "Where models run.").merge(Overlap),
];

pub(super) const MEMBERS: Shape = NonEmpty(&Records(&[
    required("identity", Text, "The person, as an email address or an account name."),
    optional("key", PublicKey, "An SSH public key. This member then approves only by signature.").merge(Control),
]));

#[rustfmt::skip]
pub(super) const REVIEWER: &[Field] = &[
    required("id", Id, "The group's name."),
    optional("members", MEMBERS, "The people in it.").merge(Subset).open(),
    optional("approves", Set(&Choice(&["spec", "build", "data_flows", "fixtures"])), "What it must approve before a build.").merge(Union).open(),
];

#[rustfmt::skip]
const RESOURCE: &[Field] = &[
    required("id", Id, "The resource's name."),
    required("scope", Choice(&["customer", "project", "worker", "conversation", "run"]), "Who shares one copy of it."),
    required("schema", Type, "The type of its content."),
    required("mutable", Bool, "Whether it may be written.").merge(Tighten),
];

#[rustfmt::skip]
const TOOL: &[Field] = &[
    required("name", Id, "The tool's name."),
    optional("description", Prose, "What a model is told of it.").open(),
    required("effect", Choice(&["read", "reversible", "irreversible"]), "What a call does to the world.").merge(Tighten),
    required("approval", Choice(&["none", "required"]), "Whether a person approves each call.").merge(Tighten),
    required("input", Type, "The type of its argument.").merge(Narrow),
    required("output", Type, "The type of its result."),
    required("auth", Choice(&["none", "api_key", "oauth", "service_account"]), "How it signs in."),
    required("permissions", TEXTS, "What a role must hold to use it.").merge(Control),
    required("reads", RESOURCES, "The resources that it reads.").merge(Control),
    required("writes", RESOURCES, "The resources that it writes.").merge(Control),
    optional("gate", Object(GATE), "Makes each call wait for its own approval.").open(),
    optional("operation_key", Selector, "The part of the input that makes two calls one operation.").merge(Control),
    optional("kind", Choice(&["function", "mcp", "skill"]), "What stands behind it.").absent(Absent::Text("function")),
    required("protocol_version", Text, "The MCP version that was tested.").only("kind", &["mcp"]),
    required("format_version", Text, "The skill format that was tested.").only("kind", &["skill"]),
];

const GATE: &[Field] = &[
    required("reviewer", Name(Names::Reviewer), "Who approves.").merge(Control),
    required("expiry", Duration, "How long a call may wait.").merge(Lower),
    optional("standing", Object(STANDING), "A rule that approves some calls without waiting.").merge(Control),
];

const STANDING: &[Field] = &[
    required("all", PREDICATES, "What a call's input must meet.").merge(Control),
    required("per_day", COUNT, "The most calls that it approves in a day.").merge(Lower),
    required("until", Date, "The last day on which it holds.").merge(Lower),
];

const PREDICATES: Shape = NonEmpty(&Set(&Object(&[
    required("path", Selector, "The value to test."),
    required("op", Choice(&["eq", "ne", "lt", "lte", "gt", "gte", "contains"]), "The comparison."),
    required("value", Json, "What to compare it with."),
])));

#[rustfmt::skip]
const ROLE: &[Field] = &[
    required("id", Id, "The role's name."),
    required("instructions", Artifact(Holds::Text), "The file that the model is given.").merge(Replaceable),
    required("permissions", TEXTS, "It may use the tools whose permissions it holds.").merge(Subset),
    optional("handoffs", Set(&Name(Names::Role)), "The roles that it may pass a conversation to.").merge(Subset).absent(Absent::Empty),
];

const ACTION: &[Field] = &[
    required("id", Id, "The action's name."),
    required("input", Type, "The type that it takes."),
    required("output", Type, "The type that it gives."),
];

#[rustfmt::skip]
const INVARIANT: &[Field] = &[
    required("id", Id, "The invariant's name."),
    required("statement", Prose, "The rule, in plain words.").merge(Owned),
    required("priority", PRIORITY, "How much it matters.").merge(Owned),
    required("owner", Text, "Who may change it.").merge(Owned),
    optional("category", Choice(&["monetary", "irreversible_action"]), "Marks a rule that review alone cannot enforce.").merge(Owned),
    required("enforcement", Object(&[
        required("kind", Choice(&["code", "service", "runtime_control", "review"]), "What enforces it.").merge(Owned),
        required("binding", Id, "The action, tool, control or reviewer.").merge(Owned),
    ]), "How it is enforced.").merge(Owned),
    required("validation", NonEmpty(&Set(&Name(Names::Criterion))), "The criteria that test it.").merge(Owned),
];

#[rustfmt::skip]
const CRITERION: &[Field] = &[
    required("id", Id, "The criterion's name."),
    required("statement", Prose, "What is tested, in plain words.").merge(Owned),
    required("priority", PRIORITY, "How much it matters.").merge(Owned),
    required("owner", Text, "Who may change it.").merge(Owned),
    required("oracle", Choice(ORACLES), "How the run is judged.").merge(Owned),
    required("scenario", Artifact(Holds::Json), "The file that sets the run up.").merge(Owned).only("oracle", ORACLES),
    required("actual", Selector, "The part of the trace to judge.").merge(Owned).only("oracle", &["exact", "schema", "rubric"]),
    required("expected", Artifact(Holds::Json), "The file that holds the right value.").merge(Owned).only("oracle", &["exact"]),
    required("schema", Type, "The type that the value must have.").merge(Owned).only("oracle", &["schema"]),
    required("assert", Object(&[
        required("language", Choice(&["af-trace/1"]), "The version of the predicates.").merge(Owned),
        required("all", PREDICATES, "What must hold of the trace.").merge(Owned),
    ]), "Predicates on the trace.").merge(Owned).only("oracle", &["trace"]),
    required("rubric", Artifact(Holds::Text), "The file that a grader scores by.").merge(Owned).only("oracle", &["rubric"]),
    required("threshold", Fraction, "The lowest score that passes.").merge(Owned).only("oracle", &["rubric"]),
];

#[rustfmt::skip]
const BUDGET: &[Field] = &[
    optional("max_cost", Money, "The most money.").merge(Lower),
    optional("max_active_duration", Duration, "The most working time. Waiting is not counted.").merge(Lower),
    optional("max_tool_calls", COUNT, "The most tool calls.").merge(Lower),
    optional("max_iterations", COUNT, "The most passes through the loop.").merge(Lower),
    optional("max_tokens", COUNT, "The most tokens.").merge(Lower),
    optional("inbound", Object(&[
        optional("per_customer", COUNT, "The most requests from one customer.").merge(Lower),
        optional("per_conversation", COUNT, "The most requests in one conversation.").merge(Lower),
        optional("per_day", COUNT, "The most requests in a day.").merge(Lower),
        optional("max_cost_per_day", Money, "The most money in a day.").merge(Lower),
    ]), "Limits on the work that comes in, across runs."),
];

#[rustfmt::skip]
const FEASIBILITY: &[Field] = &[
    optional("minima", Object(&[
        optional("cost", Money, "The least money.").merge(Raise),
        optional("active_duration", Duration, "The least working time.").merge(Raise),
        optional("tool_calls", COUNT, "The fewest tool calls.").merge(Raise),
        optional("iterations", COUNT, "The fewest passes through the loop.").merge(Raise),
        optional("tokens", COUNT, "The fewest tokens.").merge(Raise),
    ]), "The least that a run needs. No budget may go below it."),
    optional("required_tools", TOOLS, "The tools that no layer may take away.").merge(Union),
    optional("required_capabilities", Set(&Choice(CAPABILITIES)), "What a target must support.").merge(Union),
];

const DELEGATE: &[Field] = &[
    required("id", Id, "The other worker."),
    required("permissions", TEXTS, "What it may do on this one's behalf.").merge(Subset),
];
