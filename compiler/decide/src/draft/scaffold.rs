//! The draft's code, and a configuration for the first target that the compiler accepts.

use std::collections::BTreeMap;

use ziac_core::CheckedSpec;
use ziac_core::words::all_of;
use ziac_project::Refusal;
use ziac_tools::starter::{CODE, CONFIG, config_for};

use super::Plan;
use super::probe::Probe;
use crate::documents::{Brief, own_fault};

/// In the order of `choosing-a-target#target`.
const TARGETS: [&str; 4] =
    ["host-plugin/claude-code", "host-plugin/codex", "claude-managed-agents", "openai-agents-sdk"];

pub(super) fn files(
    draft: &BTreeMap<String, String>,
    mut code: String,
    plan: &Plan<'_>,
    brief: &mut Brief,
) -> Result<BTreeMap<String, String>, Refusal> {
    let with = |code: &str, config: &str| {
        Probe::new(draft.iter().map(|(name, text)| (&**name, &**text)).chain([(CODE, code), (CONFIG, config)]))
    };
    let bare = with(&code, "");
    let spec = bare.spec().ok_or_else(|| own_fault("it cannot be composed"))?;
    let mut targets = TARGETS;
    if plan.host.is_some_and(|host| host.to_lowercase().contains("codex")) {
        targets.swap(0, 1);
    }
    let mut files = BTreeMap::new();
    for target in targets {
        let config = config_for(&spec, target);
        let probe = with(&code, &config);
        let (gaps, errors): (Vec<_>, Vec<_>) =
            probe.errors(&[probe.file(CONFIG)]).into_iter().partition(|error| error.rule.code == "E-RESIDENCY");
        brief.targets.push((target, errors.first().map(|error| format!("{}: {}", error.rule.code, error.message))));
        if !errors.is_empty() {
            continue;
        }
        if !gaps.is_empty() {
            // Where each part runs is a fact that only its operator can give.
            brief.missing.push(format!(
                "Evidence of where data will be. Add `data_inventory` to `{CONFIG}.example`, and rename it `{CONFIG}`."
            ));
            files.insert(format!("{CONFIG}.example"), config);
            break;
        }
        let checked =
            CheckedSpec::new(&probe.db, probe.file(CONFIG), "").map_err(|_| own_fault("it cannot be built"))?;
        let stubs = ziac_codegen::unwritten_bindings(&checked);
        code = stubs.iter().fold(code, |code, stub| stub.added_to(&code).unwrap_or(code));
        if !stubs.is_empty() {
            brief.missing.push(format!(
                "The code of {} in `{CODE}`. A build refuses a stub.",
                all_of(stubs.iter().flat_map(ziac_codegen::Stubs::names))
            ));
        }
        files.insert(CONFIG.into(), config);
        break;
    }
    if files.is_empty() {
        brief.missing.push(
            "A build configuration: no usual target fits. `BRIEF.md` says why, and `ziac targets` lists all.".into(),
        );
    }
    files.insert(CODE.into(), code);
    Ok(files)
}
