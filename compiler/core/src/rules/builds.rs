//! Rules on a build configuration.

rules! {
    /// Only a project in mode 2 becomes a worker. Mode 1 gives a playbook, and a package is built through a project.
    NOTHING_TO_BUILD = error "E-FORM" "nothing-to-build";
    /// Each action in use needs a function, and each role in use a model.
    UNBOUND_STEP = error "E-GRAPH" "unbound-step";
    /// Each tool, resource and reviewer, and a loop's isolation, needs a binding that suits it.
    BAD_BINDING = error "E-SCHEMA" "bad-binding";
    /// A binding for something that the spec lacks is a misspelling or a leftover.
    UNKNOWN_BINDING = error "E-SCHEMA" "unknown-binding";
    /// A trigger that nothing fires never starts the worker.
    UNBOUND_TRIGGER = error "E-FORM" "unbound-trigger";
    /// Code that needs approval must have no second entrance that needs none.
    PROTECTED_CODE_SHARED = error "E-LOOSEN" "protected-code-shared";
    /// A configuration cannot allow previews or reviewers that the spec does not.
    CONFIG_LOOSENS = error "E-LOOSEN" "config-loosens";
    /// A configuration says where a secret is kept, never what it is.
    SECRET_VALUE = error "E-SECRET" "secret-value";
    /// Roles that `model_diversity` keeps apart need different models.
    SAME_MODEL = error "E-CONFLICT" "same-model";
    /// A scheduler has a shortest gap between runs, and some have a daily allowance.
    SCHEDULE_TOO_DENSE = error "E-FEASIBILITY" "schedule-too-dense";
    /// The target and every model must use a provider that the spec allows.
    PROVIDER_NOT_ALLOWED = error "E-PROVIDER" "provider-not-allowed";
    /// Where the spec limits a kind of data to some regions, each component needs evidence that it is there.
    LOCATION_UNPROVEN = error "E-RESIDENCY" "location-unproven";
    /// Where the spec limits a kind of data to some regions, the inventory must account for all of it.
    INVENTORY_INCOMPLETE = error "E-RESIDENCY" "inventory-incomplete";
    /// A plugin lives only as long as its host, so it cannot be an autonomous service.
    PLUGIN_NOT_SERVICE = error "E-FORM" "plugin-not-service";
    /// What a target cannot enforce in code is refused. A prompt never stands in for a control.
    UNSUPPORTED = error "E-CAP" "unsupported";
    /// A preview can change without notice, so its use is a recorded choice.
    PREVIEW_NOT_ALLOWED = error "E-PREVIEW" "preview-not-allowed";
}
