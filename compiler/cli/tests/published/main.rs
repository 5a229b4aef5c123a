//! What is published from the field declarations: `grammar/` and the field reference.
//! With `UPDATE=1`, a stale file is written again.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod agreement;
mod languages;
mod reference;
mod schema;

use std::fs;
use std::path::{Path, PathBuf};

use ziac_core::fields::{BUILD, LAYER};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

fn assert_current(name: &str, wanted: &str) {
    if std::env::var_os("UPDATE").is_some() {
        fs::write(path(name), wanted).unwrap();
    }
    assert!(fs::read_to_string(path(name)).unwrap() == wanted, "{name} is stale: run `make generated`");
}

#[test]
fn the_schemas_are_current() {
    assert_current("grammar/spec.schema.json", &format!("{:#}\n", schema::document("agent.spec.md", &LAYER)));
    assert_current("grammar/build.schema.json", &format!("{:#}\n", schema::document("NAME.build.yaml", &BUILD)));
}

#[test]
fn the_field_reference_is_current() {
    assert_current("docs/fields.md", &reference::page());
}
