//! What is published from the field declarations: `grammar/` and the field reference.
//! With `BLESS=1`, a stale file is written again.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod agreement;
mod compatibility;
mod languages;
mod reference;
mod schema;

use std::fs;
use std::path::{Path, PathBuf};

use ziac_core::fields::{BUILD, COMPANY, COMPANY_BUILD, HANDOVER, LAYER, MIGRATION};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

fn assert_current(name: &str, wanted: &str) {
    if std::env::var_os("BLESS").is_some() {
        fs::write(path(name), wanted).unwrap();
    }
    assert!(fs::read_to_string(path(name)).unwrap() == wanted, "{name} is stale: run `make generated`");
}

#[test]
fn the_schemas_are_current() {
    let all = [
        ("spec", "agent.spec.md", &LAYER),
        ("build", "NAME.build.yaml", &BUILD),
        ("company", "company.spec.md", &COMPANY),
        ("company-build", "A company's NAME.build.yaml", &COMPANY_BUILD),
        ("handover", "handover.yaml", &HANDOVER),
        ("migration", "migrations/N-to-M.yaml", &MIGRATION),
    ];
    for (name, title, shape) in all {
        assert_current(&format!("grammar/{name}.schema.json"), &format!("{:#}\n", schema::document(title, shape)));
    }
}

#[test]
fn the_compatibility_page_is_current() {
    assert_current("docs/compatibility.md", &compatibility::page());
}

#[test]
fn the_field_reference_is_current() {
    assert_current("docs/fields.md", &reference::page());
}

#[test]
fn the_references_of_zias_skills_are_current() {
    const FOLDER: &str = "zia/overlay/skills/spec/references";
    let fields = reference::page().replace("[The language](language.md)", "[The list of rules](rules.md)");
    assert_current(&format!("{FOLDER}/fields.md"), &fields);
    let mut page =
        String::from("# Rules\n\nMade from the compiler's own declarations. `explain` shows a rule's repair.\n");
    for (family, members) in ziac_core::rules::FAMILIES {
        page += &format!("\n## Rules on {family}\n\n");
        page.extend(members.iter().map(|rule| format!("- `{}` ({}): {}\n", rule.name, rule.code, rule.reason)));
    }
    assert_current(&format!("{FOLDER}/rules.md"), &page);
}
