//! Rules on the graph: its order, its data, its resources and its approvals.

rules! {
    /// Every node, action, role, tool and reviewer that a spec names must be declared, and so must all that a
    /// company names.
    UNKNOWN_NAME = error "E-GRAPH" "unknown-name";
    /// Selectors and dependencies name nodes by id, so each id stands once and is not a reserved word.
    DUPLICATE_NODE = error "E-GRAPH" "duplicate-node";
    /// Nodes that wait for each other never start. Work is repeated by `loop`, not by a cycle.
    CYCLE = error "E-GRAPH" "cycle";
    /// The members of a parallel group run side by side, so none can wait for another.
    ORDERED_GROUP = error "E-GRAPH" "ordered-group";
    /// A role may use only the tools whose permissions it holds.
    PERMISSION_LACKING = error "E-GRAPH" "permission-lacking";
    /// A selector starts at `trigger`, `settings` or an upstream node, and names declared properties.
    BAD_SELECTOR = error "E-GRAPH" "bad-selector";
    /// A whole input, a branch's path and a fan-out's list are needed on every run.
    MAY_BE_ABSENT = error "E-GRAPH" "may-be-absent";
    /// Every value that can reach a node must be valid for its input, for every trigger.
    TYPE_MISMATCH = error "E-GRAPH" "type-mismatch";
    /// Two different patterns or formats, or a very large type, may be beyond proof. The worker still validates
    /// each value at run time, and the spec's reviewer sees the open question.
    TYPE_UNDECIDED = warning "W-UNDECIDED" "type-undecided";
    /// A branch tests a value from a fixed list, so that ziac can tell which nodes never run together.
    BAD_BRANCH = error "E-GRAPH" "bad-branch";
    /// Fan-out takes a list, and a wait ends on a required boolean. Both repeat a node, so it must change nothing.
    BAD_REPEAT = error "E-GRAPH" "bad-repeat";
    /// A call that needs approval has a gate, or a checkpoint that always runs first and sees its exact input.
    UNAPPROVED_USE = error "E-GRAPH" "unapproved-use";
    /// A loop's checker runs in the graph, changes nothing, and gives a verdict in `passed`.
    BAD_CHECKER = error "E-GRAPH" "bad-checker";
    /// With a loop, work is checked before anything irreversible is done with it.
    UNCHECKED_EFFECT = error "E-GRAPH" "unchecked-effect";
    /// A worker with no graph is a conversation: one role, or an entry role whose handoffs reach the others.
    BAD_CONVERSATION = error "E-GRAPH" "bad-conversation";
    /// The worker gives out only declared resources.
    UNKNOWN_RESOURCE = error "E-RESOURCE" "unknown-resource";
    /// An immutable resource is never written, and a `read` tool writes nothing.
    FORBIDDEN_WRITE = error "E-RESOURCE" "forbidden-write";
    /// A node declares all that its tools read and write, since races and locks are worked out from that.
    UNDECLARED_ACCESS = error "E-RESOURCE" "undeclared-access";
    /// Where two nodes can run in either order and one writes what the other uses, the result depends on timing.
    RACE = error "E-RESOURCE" "race";
    /// A node that changes nothing and whose output nobody reads costs time and has no effect.
    IDLE_NODE = warning "W-UNUSED" "idle-node";
}
