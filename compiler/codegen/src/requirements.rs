//! The runtime's pinned requirements on each target. `make vendors` renews the vendors' files.

use ziac_core::output::requirements::Requirements;

macro_rules! pinned {
    ($path:literal) => {
        include_str!(concat!("../../../codegen-templates/runtime/", $path))
    };
}

/// A lock resolves the bound code's requirements with these.
#[rustfmt::skip]
pub const RUNTIME_REQUIREMENTS: &Requirements = &Requirements {
    common: pinned!("requirements.txt"),
    vendors: &[
        ("openai-agents-sdk", pinned!("vendors/openai-agents.txt")),
        ("host-plugin/chatgpt-work", pinned!("vendors/openai-agents.txt")),
        ("claude-managed-agents", pinned!("vendors/anthropic.txt")),
    ],
};
