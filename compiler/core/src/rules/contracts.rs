//! Rules on a resolved project's decisions, tools, triggers and tests.

rules! {
    /// A draft may leave decisions open. It cannot be approved or built until they are made.
    OPEN_DECISION = warning "E-GATE" "open-decision";
    /// Work that fixed rules can do is cheaper and safer as ordinary code, so ziac builds no worker for it.
    NOT_AN_AGENT = error "E-NOT-AGENT" "not-an-agent";
    /// What cannot be undone waits for a person.
    IRREVERSIBLE_UNAPPROVED = error "E-SCHEMA" "irreversible-unapproved";
    /// Money and irreversible actions are protected by code. Review alone can miss a case.
    REVIEW_ONLY = error "E-SCHEMA" "review-only";
    /// An invariant names the action, tool, reviewer or control that enforces it.
    UNKNOWN_ENFORCEMENT = error "E-SCHEMA" "unknown-enforcement";
    /// A selector that names nothing would make its test or rule meaningless.
    UNKNOWN_SELECTOR = error "E-SCHEMA" "unknown-selector";
    /// A comparison must be able to hold for the type of the value that it reads.
    UNSUITED_PREDICATE = error "E-SCHEMA" "unsuited-predicate";
    /// A scenario is a JSON object with known keys, and starts from a trigger that the spec has.
    BAD_SCENARIO = error "E-SCHEMA" "bad-scenario";
    /// An assistant answers in a chat. Other levels start by themselves, so they need a loop and another trigger.
    LEVEL_UNMET = error "E-SCHEMA" "level-unmet";
    /// Anyone can start a public trigger, so its volume and cost need limits.
    PUBLIC_UNBOUNDED = error "E-SCHEMA" "public-unbounded";
    /// The built-in rules know nothing of the job. A worker needs its own invariant and its own test.
    NO_OWN_TESTS = error "E-NO-EVAL" "no-own-tests";
    /// Invariants and checkers name the criteria that test them.
    UNKNOWN_CRITERION = error "E-NO-EVAL" "unknown-criterion";
    /// For each irreversible tool, some test must fail when the tool is called too often.
    IRREVERSIBLE_UNTESTED = error "E-NO-EVAL" "irreversible-untested";
    /// Criteria that must hold on one scenario have to be able to hold together.
    CONTRADICTION = error "E-CONFLICT" "contradiction";
    /// A trigger needs a valid time, and rules for missed, overlapping and repeated runs.
    BAD_SCHEDULE = error "E-SCHEDULE" "bad-schedule";
    /// A key that can be absent cannot tell a repeat from new work.
    UNRELIABLE_KEY = error "E-SCHEDULE" "unreliable-key";
    /// A limit below what the work needs makes every run fail.
    BELOW_MINIMUM = error "E-FEASIBILITY" "below-minimum";
    /// A tool that the work needs must be declared, and allowed by every layer.
    TOOL_UNAVAILABLE = error "E-FEASIBILITY" "tool-unavailable";
    /// A role runs on a model, so it needs at least one allowed provider.
    NO_PROVIDER = error "E-FEASIBILITY" "no-provider";
    /// A tool, role, action or resource that nothing uses is often a sign of a missing link.
    UNUSED_RECORD = warning "W-UNUSED" "unused-record";
    /// A permission that no tool needs does nothing today, and opens any tool that takes it later.
    UNUSED_PERMISSION = warning "W-UNUSED" "unused-permission";
    /// Without a key of its own, a tool takes the same work from two triggers as two operations.
    NO_OPERATION_KEY = warning "W-DUPLICATE" "no-operation-key";
    /// After its last day a standing approval approves nothing, and every call waits for the reviewer.
    STANDING_EXPIRED = warning "W-EXPIRED" "standing-expired";
}
