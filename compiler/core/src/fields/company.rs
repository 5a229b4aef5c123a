//! The fields of `company.spec.md`, and of the build configurations beside it.

use super::Merge::Own;
use super::Shape::{self, *};
use super::build::{REVIEWER_BINDINGS, SECRETS, SPEC_HASH};
use super::spec::REVIEWER;
use super::{Absent, Field, Names, POSITIVE, optional, required};
use crate::rules::{BAD_SCHEDULE, UNGUARDED_CLASS};

/// The most credits in an amount. Its hundredths stay exact in any reader of JSON.
pub const MOST_CREDITS: u64 = 1_000_000_000_000;

const ALLOWANCE: Shape = Amount(0);
const RATE: Shape = Amount(1);
const TEXTS: Shape = NonEmpty(&Set(&Text));

#[rustfmt::skip]
pub static COMPANY: Shape = Object(&[
    required("af_spec", POSITIVE, "The language's major version: 1.").merge(Own),
    required("kind", Choice(&["company"]), "What this file charters.").merge(Own),
    required("owner", Text, "Who answers for this company.").merge(Own),
    required("name", Id, "The company's id.").merge(Own),
    optional("description", Line, "What the company does, in one line.").merge(Own),
    required("allowance", ALLOWANCE, "The credits that the head of the company starts with."),
    required("rate", RATE, "The credits that one token costs."),
    required("max_active", POSITIVE, "How many jobs may be executing at once."),
    required("heartbeat", Object(&[
        required("cron", Cron, "When it ticks, as five cron fields.").rule(&BAD_SCHEDULE),
        required("timezone", TimeZone, "The IANA time zone of `cron`.").rule(&BAD_SCHEDULE),
    ]), "When work is assigned and collected."),
    required("reviewers", NonEmpty(&Records(REVIEWER)), "The groups of people who approve."),
    required("publish", Object(&[
        required("reviewer", Name(Names::Reviewer), "Who approves a proposal."),
        required("approvals", POSITIVE, "How many different members must approve it."),
        required("expiry", Duration, "How long each of them has."),
    ]), "What a proposal needs before it reaches the client's tree."),
    required("roles", NonEmpty(&Records(ROLE)), "The jobs that employees hold, each done by a worker."),
    required("departments", Records(DEPARTMENT), "The groups of teams."),
    required("teams", Records(TEAM), "The groups of employees that share a lead and a reviewer."),
    required("employees", NonEmpty(&Records(EMPLOYEE)), "The seats that exist from the start."),
    required("change_classes", Records(CHANGE_CLASS), "The kinds of change that a task may propose."),
    optional("projects", Records(PROJECT), "The work that the company starts with."),
]);

#[rustfmt::skip]
const ROLE: &[Field] = &[
    required("id", Id, "The role's name."),
    required("worker", Project, "The worker that does its tasks."),
    optional("capacity", POSITIVE, "How many jobs one employee holds at once.").absent(Absent::Count(1)),
    optional("outward", Bool, "Whether it speaks to people outside the company.").absent(Absent::False),
];

const DEPARTMENT: &[Field] =
    &[required("id", Id, "The department's name."), optional("title", Line, "The name that people see.")];

const TEAM: &[Field] = &[
    required("id", Id, "The team's name."),
    optional("title", Line, "The name that people see."),
    required("department", Name(Names::Department), "The department that it belongs to."),
    optional("lead", Name(Names::Employee), "Who answers for its work."),
    optional("reviewer", Name(Names::Employee), "Who judges its work. A team with employees or projects needs one."),
];

#[rustfmt::skip]
const EMPLOYEE: &[Field] = &[
    required("id", Id, "The employee's name."),
    required("role", Name(Names::Role), "The job that it holds."),
    optional("team", Name(Names::Team), "The team that it works in."),
    optional("manager", Name(Names::Employee), "Whom it reports to. Only the head has none."),
    optional("allowance", ALLOWANCE, "Its credits, taken from its manager's. All but the head need one."),
    optional("count", POSITIVE, "Charters this many alike, from `ID-1` on, each with that allowance."),
    optional("rate", RATE, "The credits that one of its tokens costs, in place of the company's rate."),
    optional("fill", Choice(&["ai", "human"]), "Whether its worker or a person does its tasks.").absent(Absent::Text("ai")),
    optional("disclose", Bool, "Whether it says unasked that it is an AI, as it does by default."),
];

#[rustfmt::skip]
const CHANGE_CLASS: &[Field] = &[
    required("id", Id, "The class's name."),
    required("guard", Object(GUARD), "What every change of this class must meet.").rule(&UNGUARDED_CLASS),
    optional("checks", List(&Text), "The commands that must pass in the copy. No shell reads them."),
    optional("batch", Bool, "Whether its proposals may be approved together.").absent(Absent::False),
];

#[rustfmt::skip]
const GUARD: &[Field] = &[
    required("paths", TEXTS, "Globs for the only files that a change may touch.").rule(&UNGUARDED_CLASS),
    optional("front_matter", TEXTS, "The only top-level fields of a Markdown file's front matter that it may alter."),
    optional("adds_only", Bool, "Whether it must remove no line and replace no value.").absent(Absent::False),
    optional("max_lines", POSITIVE, "The most lines that it adds and removes."),
    optional("tests", Set(&Text), "Globs for the files that it must not weaken, beside the usual names of tests."),
];

#[rustfmt::skip]
const PROJECT: &[Field] = &[
    required("id", Id, "The project's name."),
    required("title", Line, "What is true once it is done."),
    optional("part_of", Name(Names::Project), "The project that it is a condition of."),
    optional("team", Name(Names::Team), "The team that does it. A project with no parts needs one."),
    optional("role", Name(Names::Role), "The role that does it. A project with no parts needs one."),
    optional("change_class", Name(Names::ChangeClass), "What it may change. A project with no parts needs one."),
    optional("brief", Prose, "What the employee is told. A project with no parts needs one."),
    optional("each", TEXTS, "Globs for the files that it is divided over."),
    optional("lacking", TEXTS, "Keeps only the files whose front matter lacks one of these dotted fields."),
    optional("per_task", POSITIVE, "How many files make one task: by default, one."),
];

#[rustfmt::skip]
pub static COMPANY_BUILD: Shape = Object(&[
    SPEC_HASH,
    required("roles", Map(&Name(Names::Role), &Object(&[
        required("config", Text, "One of its worker's build configurations."),
        optional("options", Map(&Text, &Json), "Values that each of its briefs carries."),
    ])), "How each role's worker is built."),
    optional("bindings", Object(&[REVIEWER_BINDINGS]), "What stands behind the names in the charter."),
    SECRETS,
]);
