//! What `ziac eval` asks of a worker. A shell script stands in for Python, and notes each call.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::{Examples, text};

const PYTHON: &str = r#"#!/bin/sh
case "$2" in
  typecheck) echo '{"ok": true, "errors": []}' ;;
  eval) echo "$4" >> caps; echo '{"live": true, "status": "passed", "tiers": [], "left": "0.75 USD"}' ;;
esac
"#;

#[test]
fn all_attempts_share_one_cap_and_a_result_that_is_not_recorded_is_told() {
    let examples = Examples::new();
    examples.ok(&["build", "ref-core", "--config", "local", "--no-eval"]);
    examples.write("bin/python3", PYTHON).write("ref-core/.zia/evals/damaged.json", "{");
    fs::set_permissions(examples.path("bin/python3"), Permissions::from_mode(0o755)).unwrap();
    let mut ziac = examples.command(env!("CARGO_BIN_EXE_ziac"));
    ziac.args(["eval", "ref-core", "--config", "local", "--live", "--attempts", "2", "--max-cost", "1.25 USD"]);
    let done = ziac.env("PATH", examples.path("bin")).output().unwrap();
    assert!(done.status.success() && text(&done.stderr).contains("the result is not recorded"), "{done:?}");
    assert_eq!(examples.read("caps"), "--max-cost=1.25 USD\n--max-cost=0.75 USD\n");
}

#[test]
fn run_takes_no_cap_that_it_would_not_hold() {
    let words = ["run", "ref-core", "--scenario", "case.json", "--live", "--max-cost", "1 USD"];
    assert!(Examples::new().fails(&words, 2).contains("unexpected argument '--max-cost'"));
}
