//! `why`, `graph`, `fmt`, `new` and `completions`.

use std::fs;

use serde_json::{Value, json};
use ziac_tools::starter::SHAPES;

use crate::{Examples, PROJECT, VERTICAL, text};

fn why(examples: &Examples, field: &str) -> (Value, Vec<String>, String) {
    let answer = examples.json(&["why", field, "ref-core", "--format", "json"])["fields"][0].take();
    let effects = answer["layers"].as_array().unwrap().iter().map(|say| say["effect"].as_str().unwrap().into());
    (answer["value"].clone(), effects.collect(), answer["child_may"].as_str().unwrap().into())
}

#[test]
fn why_tells_what_each_layer_did_and_what_a_child_may() {
    let examples = Examples::new();
    insta::assert_snapshot!(examples.ok(&["why", "budget", "ref-core"]));
    assert_eq!(why(&examples, "settings.signature").1, ["silent", "sets", "replaces", "inherits"]);
    assert!(why(&examples, "allow_preview").2.starts_with("replace it"));
    assert!(why(&examples, "budget.max_cost").2.starts_with("set it"));
    assert_eq!(why(&examples, "tools[search_courses].effect").2, "tighten it to `reversible` or `irreversible`");
    assert!(why(&examples, "graph.nodes[send].for_each.max").2.starts_with("not add it"));
    assert_eq!(why(&examples, "graph.nodes[send].writes").0, json!(["last_reply"]));
    assert!(why(&examples, "graph.nodes[send].when").2.starts_with("not add it"));
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 50\n  max_active_duration: 600s");
    let (value, effects, _) = why(&examples, "budget.max_tool_calls");
    assert_eq!((value, effects[3].as_str()), (json!(12), "refused"));
    assert_eq!(why(&examples, "budget.max_active_duration").1[3], "repeats");
    assert!(examples.fails(&["why", "tools[send_repl]", "ref-core"], 2).contains("write `send_reply`"));
}

#[test]
fn the_graph_shows_groups_checkpoints_effects_and_resources_in_each_notation() {
    let examples = Examples::new();
    insta::assert_snapshot!(examples.ok(&["graph", "ref-core", "--format", "mermaid"]));
    for format in ["svg", "dot"] {
        let picture = examples.ok(&["graph", "ref-core", "--format", format]);
        for words in
            ["sources: in parallel", "support-lead decides", "cannot be undone", "writes last_reply", "every hour"]
        {
            assert!(picture.contains(words), "{format} lacks {words}");
        }
    }
    examples.edit(PROJECT, "max_tool_calls: 10", "max_tool_calls: 50").fails(&["graph", "ref-core"], 1);
}

#[test]
fn a_branch_is_labelled_and_its_value_stays_text() {
    let examples = Examples::new();
    examples.ok(&["new", "sorter", "--shape", "triage", "--owner", "me"]);
    let hostile = r#""\"]--><script>&\\""#;
    examples.edit("sorter/schemas/types.yaml", "[question,", &format!("[{hostile},"));
    examples.edit("sorter/agent.spec.md", "[question]", &format!("[{hostile}]"));
    for (format, escaped) in [
        ("svg", "&quot;]--&gt;&lt;script&gt;&amp;"),
        ("mermaid", "#34;#93;--#62;#60;script"),
        ("dot", r#"\"]--><script>&amp;\\""#),
    ] {
        let picture = examples.ok(&["graph", "sorter", "--format", format]);
        assert!(picture.contains("if sort.route is complaint") && picture.contains(escaped), "{picture}");
    }
}

/// The same YAML with other indents, spaces and comments.
fn untidy(spec: &str, seed: u64) -> String {
    let (front, body) = spec.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
    let mut state = seed;
    let mut roll = |sides: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % sides
    };
    let line = |(number, line): (usize, &str)| {
        let words = line.trim_start();
        let spaced = words.replacen(": ", &format!(":{}", " ".repeat(1 + roll(3) as usize)), 1);
        let spaced = if words.starts_with("- ") { spaced.replacen("- ", "-   ", 1) } else { spaced };
        let end = ["", "", "  ", &format!("   # note {number} é"), "\n\n\n", &format!("\n# note {number}")]
            [roll(6) as usize]
            .to_owned();
        format!("{}{spaced}{end}\n", " ".repeat(2 * (line.len() - words.len())))
    };
    format!("\n--- \n{}...\n{body}", front.lines().enumerate().map(line).collect::<String>())
}

#[test]
fn fmt_keeps_comments_prose_and_meaning_and_settles_at_once() {
    let examples = Examples::new();
    let (tidy, hash) = (examples.read(VERTICAL), examples.resolved()["spec_hash"].clone());
    examples.ok(&["fmt", "--check"]);
    for seed in 0..12 {
        let messy = untidy(&tidy, seed);
        examples.write(VERTICAL, &messy);
        assert!(examples.fails(&["fmt", "--check"], 1).contains(VERTICAL) && examples.read(VERTICAL) == messy);
        examples.ok(&["fmt"]);
        examples.ok(&["fmt", "--check"]);
        let notes =
            |text: &str| Vec::from_iter(text.lines().filter_map(|it| Some(it.split_once("# note")?.1.to_owned())));
        let formatted = examples.read(VERTICAL);
        assert_eq!((notes(&formatted), &examples.resolved()["spec_hash"]), (notes(&messy), &hash));
        assert!(
            formatted.ends_with(tidy.rsplit("---\n").next().unwrap())
                && formatted.contains("\n  - name: search_courses")
        );
    }
}

#[test]
fn fmt_takes_an_indented_comment_before_the_first_field() {
    let examples = Examples::new();
    let with = |start: &str| examples.read(VERTICAL).replacen("---\n", &format!("---\n{start}# note\n"), 1);
    let tidy = with("");
    examples.write(VERTICAL, with("\n  ")).ok(&["fmt"]);
    assert_eq!(examples.read(VERTICAL), tidy);
}

#[test]
fn fmt_takes_an_indent_of_any_width() {
    let examples = Examples::new();
    let tidy = examples.read(PROJECT);
    let with = |width: usize| {
        let block = "x-deep:\n@a:\n@@- b: 1\n@@  c: 2\n@d: 3".replace('@', &" ".repeat(width));
        tidy.replace("\nmode: 2\n", &format!("\nmode: 2\n{block}\n"))
    };
    for width in [31, 32, 62, 63, 64, 65, 128, 1000] {
        let said = examples.write(PROJECT, with(width)).ok(&["fmt", PROJECT]);
        assert_eq!((said.contains("panicked"), examples.read(PROJECT)), (false, with(2)), "{width}");
    }
}

#[test]
fn fmt_keeps_line_ends_and_encoding_and_leaves_a_broken_file_alone() {
    let examples = Examples::new();
    let wide = |text: &str| {
        Vec::from_iter(format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes))
    };
    let tidy = examples.read(PROJECT);
    examples.write(PROJECT, wide(&tidy.replace("mode: 2", "mode:   2"))).ok(&["fmt", PROJECT]);
    assert_eq!(fs::read(examples.path(PROJECT)).unwrap(), wide(&tidy));
    examples.write(PROJECT, tidy.replace("mode: 2", "mode:   2\nx-note: |\n  a space \n  b")).ok(&["fmt", PROJECT]);
    assert!(examples.read(PROJECT).contains("mode: 2\nx-note: |\n  a space \n"));
    let broken = tidy.replace("mode: 2", "mode:   [2");
    assert!(
        examples.write(PROJECT, &broken).fails(&["fmt"], 1).contains("yaml-syntax") && examples.read(PROJECT) == broken
    );
}

#[test]
fn a_new_layer_of_each_kind_and_shape_checks_clean_and_builds_after_approval() {
    let examples = Examples::new();
    for (kind, shape) in ["project", "vertical", "customer"]
        .into_iter()
        .flat_map(|kind| SHAPES.iter().map(move |shape| (kind, shape.name)))
    {
        let name = format!("{kind}-{shape}");
        examples.ok(&["new", &name, "--kind", kind, "--shape", shape, "--owner", "O'Neil: \"ops\" #1"]);
        let project = if kind == "project" { name } else { format!("{name}/sample") };
        examples.fails(&["build", &project, "--no-eval"], 1);
        for command in [&["lock"][..], &["approve", "--yes"], &["build", "--no-eval"]] {
            examples.ok(&[command, &[&project]].concat());
        }
    }
    assert_eq!(examples.rules(), [""; 0]);
    examples.ok(&["fmt", "--check"]);
}

#[test]
fn new_replaces_nothing_and_names_what_is_wrong() {
    let examples = Examples::new();
    examples.write("taken/src/worker.py", "mine");
    assert!(examples.fails(&["new", "taken", "--owner", "me"], 2).contains("exists already"));
    assert!(!examples.path("taken/agent.spec.md").exists());
    assert!(examples.fails(&["new", "2027", "--owner", "me"], 2).contains("--name"));
    assert!(examples.fails(&["new", "x", "--extends", "ref-core", "--owner", "me"], 2).contains("cannot extend"));
}

#[test]
fn a_missing_function_gets_one_typed_stub_that_stops_the_build() {
    let examples = Examples::new();
    examples.ok(&["new", "notes", "--shape", "maker_checker", "--owner", "me"]);
    let mine = examples.edit("notes/src/worker.py", "def publish_notice", "def other").read("notes/src/worker.py");
    for _ in 0..2 {
        examples.ok(&["approve", "notes", "--yes"]);
        assert!(
            examples
                .fails(&["build", "notes", "--no-eval"], 1)
                .contains("`publish_notice` is bound, and is only a stub")
        );
    }
    let stubbed = examples.read("notes/src/worker.py");
    let head = "def publish_notice(value: models.Notice, context: ziac_runtime.Context) -> models.Receipt:";
    assert!(stubbed.matches(head).count() == 1 && mine.lines().all(|line| stubbed.contains(line)), "{stubbed}");
    assert!(!examples.path("notes/dist").exists());
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let examples = Examples::new();
    let (help, script) = (examples.ok(&["--help"]), examples.ok(&["completions", "bash"]));
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    for command in listed.filter(|command| *command != "help") {
        let own = examples.run(&[command, "--help"]);
        assert!(text(&own.stdout).contains(&format!("\n  ziac {command}")) && script.contains(command), "{command}");
    }
    let fish = examples.ok(&["completions", "fish"]);
    assert_eq!(fish.matches("-a \"check\" -d '").count(), 2, "after `ziac`, and after `ziac help`");
}

#[test]
fn why_counts_the_fields_past_its_limit() {
    let examples = Examples::new();
    let report = |flags: &[&str]| {
        let text = examples.ok(&[&["why", "budget", "ref-core", "--format=json"], flags].concat());
        serde_json::from_str::<serde_json::Value>(&text).unwrap()
    };
    let (whole, first) = (report(&[]), report(&["--limit=1"]));
    let fields = whole["fields"].as_array().unwrap();
    assert_eq!(first["fields"].as_array().unwrap()[..], fields[..1]);
    assert_eq!(first["omitted"], fields.len() - 1);
    assert!(whole.get("omitted").is_none());
}
