//! Each stated limit, just under and just over, with memory capped.

use std::process::Command;

use crate::{Examples, PROJECT, text};

impl Examples {
    /// The rules that a check reports when it may take 512 MB.
    fn rules_when_capped(&self) -> Vec<String> {
        let script = "ulimit -d 524288 && exec \"$0\" check --format json";
        let output = Command::new("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_ziac")])
            .current_dir(self.0.path())
            .output()
            .unwrap();
        assert!(output.status.code().is_some_and(|code| code < 2), "{}", text(&output.stderr));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        report["diagnostics"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
    }
}

fn under_and_over(prepare: impl Fn(&Examples, usize), limit: usize) {
    for (size, expected) in [(limit, &[][..]), (limit + 1, &["past-limit"][..])] {
        let examples = Examples::new();
        prepare(&examples, size);
        assert_eq!(examples.rules_when_capped(), expected, "at {size}");
    }
}

#[test]
fn file_size() {
    under_and_over(
        |it, size| _ = it.write(PROJECT, it.read(PROJECT) + &"\n".repeat(size - it.read(PROJECT).len())),
        16 << 20,
    );
}

#[test]
fn nesting() {
    // The file's own fields and `settings` are two levels.
    under_and_over(
        |it, depth| _ = it.add(&format!("settings: {{a: {}{}}}", "[".repeat(depth - 2), "]".repeat(depth - 2))),
        64,
    );
}

#[test]
fn values_after_aliases() {
    let tenfold = |name: char, of: char| format!("x-{name}: &{name} [{}]\n", format!("*{of},").repeat(10));
    let base =
        "x-a: &a 0\n".to_owned() + &('b'..='f').zip('a'..).map(|(name, of)| tenfold(name, of)).collect::<String>();
    under_and_over(|it, copies| _ = it.add(&format!("{base}settings: {{a: [{}]}}", "*f,".repeat(copies))), 7);
}

#[test]
fn text_after_aliases() {
    let long = format!("x-a: &a {}\n", "x".repeat(1 << 20));
    under_and_over(|it, copies| _ = it.add(&format!("{long}settings: {{a: [{}]}}", "*a,".repeat(copies))), 62);
}

#[test]
fn layers() {
    let prepare = |examples: &Examples, count: usize| {
        let mut parent = "horizontal@1.0.0".to_owned();
        // Beside the horizontal and the example's three.
        for number in 0..count - 4 {
            let package = format!("package: {{id: v{number}, version: 1.0.0, approval_status: draft}}");
            examples.write(
                format!("v{number}/agent.spec.md"),
                format!("---\naf_spec: 1\nkind: vertical\nowner: o\nextends: {parent}\n{package}\n---\n"),
            );
            parent = format!("../v{number}");
        }
        examples.edit(crate::VERTICAL, "horizontal@1.0.0", &parent);
    };
    under_and_over(prepare, 32);
}
