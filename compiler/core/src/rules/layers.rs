//! Rules between a layer and its parents.

rules! {
    /// Another major version of the language gives fields other meanings, so it cannot be read safely.
    OTHER_MAJOR = error "E-MAJOR" "other-major";
    /// A layer extends `horizontal@1.0.0`, a relative folder that holds a spec, or a git revision.
    BAD_PARENT = error "E-SCHEMA" "bad-parent";
    /// A chain of layers must end at the built-in horizontal.
    PARENT_CYCLE = error "E-SCHEMA" "parent-cycle";
    /// A chain runs horizontal, verticals, customer, project. The built-in horizontal is the only one.
    LAYER_ORDER = error "E-SCHEMA" "layer-order";
    /// `check` uses no network. It reads a git parent from the verified copy that `ziac lock` fetched.
    PARENT_NOT_FETCHED = error "E-EVIDENCE" "parent-not-fetched";
    /// A child may allow fewer things than its parent, never more.
    SET_WIDENED = error "E-LOOSEN" "set-widened";
    /// Where two layers allow no provider or region in common, no worker can meet both.
    SETS_DISJOINT = error "E-FEASIBILITY" "sets-disjoint";
    /// A child may lower a budget, never raise it.
    BUDGET_RAISED = error "E-LOOSEN" "budget-raised";
    /// A child may lower a limit on time, tries or size, never raise it.
    CEILING_RAISED = error "E-LOOSEN" "ceiling-raised";
    /// A minimum says what the work needs. A child may raise it, never lower it.
    MINIMUM_LOWERED = error "E-LOOSEN" "minimum-lowered";
    /// Amounts in two currencies cannot be compared, and ziac assumes no exchange rate.
    CURRENCY_MISMATCH = error "E-CONFLICT" "currency-mismatch";
    /// A child may add dependencies to a node, or tools to a checkpoint, and must keep the inherited ones.
    OBLIGATION_DROPPED = error "E-LOOSEN" "obligation-dropped";
    /// A node is skipped when a dependency is, and `join: any` runs when any one ran. So an added dependency
    /// could switch an inherited node off, or on.
    DEPENDENCY_STEERS = error "E-LOOSEN" "dependency-steers";
    /// A child may narrow what a tool takes. The new type must be proven to accept no more.
    TYPE_WIDENED = error "E-LOOSEN" "type-widened";
    /// Approval, effect, mutability, public access and previews move only toward the safer value.
    CONTROL_WEAKENED = error "E-LOOSEN" "control-weakened";
    /// Some controls have no order of stricter and looser, so a child cannot change them at all.
    CONTROL_CHANGED = error "E-LOOSEN" "control-changed";
    /// No tool can tell whether reworded rules are stricter. Only their owner changes an invariant, a criterion
    /// or a decision's answer.
    RULE_REWRITTEN = error "E-CONFLICT" "rule-rewritten";
    /// An inherited value stands unless the layer that set it lists it in `overridable`.
    NOT_REPLACEABLE = error "E-OVERRIDE" "not-replaceable";
    /// A layer can make only its own defaults replaceable, and never a control.
    BAD_OVERRIDABLE = error "E-OVERRIDE" "bad-overridable";
    /// An inherited `allowed_tools` limits the tools that later layers declare.
    TOOL_NOT_ALLOWED = error "E-LOOSEN" "tool-not-allowed";
    /// A resource that an approval-required tool writes, or that is the loop's spine, is guarded. A later layer
    /// cannot open another way to write it.
    GUARDED_WRITE = error "E-LOOSEN" "guarded-write";
    /// A permission that only approval-required tools hold cannot go to a later tool that needs no approval.
    GUARDED_PERMISSION = error "E-LOOSEN" "guarded-permission";
    /// A checker node from a later layer adds to the first one and never stands in for it.
    CHECKER_BYPASSED = error "E-LOOSEN" "checker-bypassed";
    /// Each layer that names reviewers for a tool keeps its say over every call. A second sign-off adds to the first.
    REVIEWER_BYPASSED = error "E-LOOSEN" "reviewer-bypassed";
}
