//! Rules on a company's charter.

rules! {
    /// A folder's lock, records and build configurations belong to one spec.
    TWO_SPECS = error "E-CONFLICT" "two-specs";
    /// A role names the folder of a worker's project, relative to the company's own.
    BAD_WORKER = error "E-SCHEMA" "bad-worker";
    /// A role's worker takes each task once, through its trigger `task`. Its ceiling on tokens is what is paid
    /// for before a job starts.
    UNFIT_WORKER = error "E-FORM" "unfit-worker";
    /// One employee has no manager. That one holds the company's allowance, and all other money comes from it.
    NO_SINGLE_HEAD = error "E-GRAPH" "no-single-head";
    /// Every line of managers must end at the head, or nobody answers for those on it.
    REPORTING_CYCLE = error "E-GRAPH" "reporting-cycle";
    /// A manager, a lead or a reviewer is one employee with an entry of its own, and never a `count` of them.
    GROUP_IN_CHARGE = error "E-GRAPH" "group-in-charge";
    /// An allowance is a slice of the manager's, so a manager's reports together get no more than it has.
    ALLOWANCE_EXCEEDED = error "E-LOOSEN" "allowance-exceeded";
    /// A manager cannot get through its reports what it may not do itself.
    PERMISSION_EXCEEDED = error "E-LOOSEN" "permission-exceeded";
    /// An employee that speaks to people outside says unasked that it is an AI.
    DISCLOSURE_OFF = error "E-LOOSEN" "disclosure-off";
    /// No work becomes a proposal until its team's reviewer has judged it.
    UNREVIEWED_TEAM = error "E-APPROVAL" "unreviewed-team";
    /// A reviewer judges the work of others: never its own, nor that of a team which it leads.
    SELF_REVIEW = error "E-APPROVAL" "self-review";
    /// Each approval of a proposal comes from another person, so there must be that many people.
    TOO_FEW_APPROVERS = error "E-FEASIBILITY" "too-few-approvers";
    /// A class states what its changes may touch. One approval covers a batch only where that rules something out.
    UNGUARDED_CLASS = error "E-APPROVAL" "unguarded-class";
    /// A company reads and changes only the files of its client's repository.
    GLOB_OUTSIDE = error "E-ISOLATION" "glob-outside";
    /// A project closes when its parts do, so one that is part of itself never closes.
    PROJECT_CYCLE = error "E-GRAPH" "project-cycle";
}
