//! Rules on the lock, approvals and releases. A plain `check` judges only a parent's status.

rules! {
    /// A build uses only what `af.lock` pins, so the lock must match the sources.
    NOT_LOCKED = error "E-APPROVAL" "not-locked";
    /// A lock or record that cannot be read might hold a pin or a rejection, so it is never passed over.
    UNREADABLE_RECORD = error "E-APPROVAL" "unreadable-record";
    /// Bound code's requirements are named packages from an index, so that each can be pinned by hash.
    UNPINNABLE_REQUIREMENT = error "E-SCHEMA" "unpinnable-requirement";
    /// Under a customer layer, the customer's packages say who approves, and a reviewer needs members.
    NO_APPROVER = error "E-APPROVAL" "no-approver";
    /// Each reviewer of a subject approves its exact content before a build.
    NOT_APPROVED = error "E-APPROVAL" "not-approved";
    /// A rejection stands until its author approves, or the content changes.
    REJECTED = error "E-APPROVAL" "rejected";
    /// A member with a key decides only by signature.
    BAD_SIGNATURE = error "E-APPROVAL" "bad-signature";
    /// A test that is changed to suit the code proves nothing, so its reviewer sees each change first.
    FIXTURE_CHANGED = error "E-FIXTURE" "fixture-changed";
    /// A reviewer approves the choice of an agent with the reasoning that it rests on.
    UNCITED_DECISION = error "E-CITE" "uncited-decision";
    /// A package says what it needs beside it, and a build without that would fail later or silently.
    UNMET_DEPENDENCY = error "E-FEASIBILITY" "unmet-dependency";
    /// A new major version may loosen or rename what a child relied on, so only a tested migration crosses to it.
    MAJOR_CROSSED = error "E-MAJOR" "major-crossed";
    /// A draft may still change in any way, so nothing is released on one.
    DRAFT_PARENT = error "E-APPROVAL" "draft-parent";
    /// Those who build on a package judge an update by its number.
    VERSION_UNDERSTATED = error "E-MAJOR" "version-understated";
    /// A vertical goes to every customer, so it holds nothing of any one.
    CUSTOMER_MATERIAL = error "E-ISOLATION" "customer-material";
    /// A package's owner marks it deprecated when it is no longer fit to build on.
    DEPRECATED_PARENT = warning "W-DEPRECATED" "deprecated-parent";
}
