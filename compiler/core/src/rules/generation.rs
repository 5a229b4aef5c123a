//! Rules that only `build` judges, on what it generates.

rules! {
    /// An overlay adds files to a plugin. Replacing a generated one could remove a control.
    OVERLAY_REPLACES = error "E-CONFLICT" "overlay-replaces-generated";
    /// Bound code passes strict Pyright against the generated types. An ignore must name its rule and give a reason.
    CODE_MISTYPED = error "E-TYPES" "code-mistyped";
}
