//! The fields of `handover.yaml`, and of a package's migrations.

use super::Shape::{self, *};
use super::{Field, optional, required};

pub const HANDOVER_FILE: &str = "handover.yaml";
pub const MIGRATIONS: &str = "migrations";

const PARTY: Shape = Choice(&["customer", "consultant", "vendor"]);
const HOLDER: Shape = Object(&[
    required("who", Text, "The person or team, and how to reach them."),
    required("party", PARTY, "Whose duty it is."),
]);

pub const DUTIES: &[Field] = &[
    optional("installer", HOLDER, "Installs and configures it."),
    optional("operator", HOLDER, "Keeps its service and heartbeat running."),
    optional("billing", HOLDER, "Pays its bills."),
    optional("credentials", HOLDER, "Issues and rotates its secrets."),
    optional("backups", HOLDER, "Backs up and restores its state."),
    optional("approver", HOLDER, "Approves what it does for the business."),
    optional("incidents", HOLDER, "Is called first when it goes wrong."),
];

#[rustfmt::skip]
pub static HANDOVER: Shape = Object(&[
    required("format", Count(1, 1), "The version of this file: 1."),
    optional("duties", Object(DUTIES), "Who does what once the worker is handed over."),
    optional("charges", List(&Object(&[
        required("what", Prose, "What is paid for."),
        required("amount", Prose, "How much and how often, or how it is metered."),
        required("paid_by", PARTY, "Who pays."),
    ])), "The recurring charges. An empty list says that there are none."),
    optional("development", Object(&[
        required("host", Prose, "Where the worker was developed."),
        required("providers", Set(&Prose), "The model providers that saw anything during that work."),
        required("sent", Set(&Prose), "The kinds of material that they were sent."),
        required("retention", Prose, "What is kept of it, and for how long."),
    ]), "How data was handled while the worker was made."),
]);

#[rustfmt::skip]
pub static MIGRATION: Shape = Object(&[
    required("format", Count(1, 1), "The version of this file: 1."),
    required("steps", List(&Object(&[
        required("do", Choice(&["rename", "remove", "replace"]), "What the step does to a child."),
        required("field", FieldPath, "A record, setting or result field; for `remove`, any field.").only("do", &["rename", "remove"]),
        required("value", Text, "A whole value, such as the path of a type.").only("do", &["replace"]),
        required("to", Text, "The new name or value.").only("do", &["rename", "replace"]),
    ])), "What carries a child from one major version to the next, in order."),
]);
