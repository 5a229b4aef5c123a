//! The runtime's pinned requirements on each target. `make vendors` renews the vendors' files.

use ziac_core::output::requirements::Requirements;

use crate::targets::ALL;

pub const ANTHROPIC: &str = include_str!("../../../codegen-templates/runtime/vendors/anthropic.txt");
pub const OPENAI_AGENTS: &str = include_str!("../../../codegen-templates/runtime/vendors/openai-agents.txt");

/// A lock resolves the bound code's requirements with these.
pub const RUNTIME_REQUIREMENTS: &Requirements =
    &Requirements { common: include_str!("../../../codegen-templates/runtime/requirements.txt"), vendors: &VENDORS };

const VENDORS: [(&str, &str); ALL.len()] = {
    let (mut vendors, mut index) = ([("", ""); ALL.len()], 0);
    while index < ALL.len() {
        vendors[index] = (ALL[index].name, ALL[index].requirements);
        index += 1;
    }
    vendors
};
