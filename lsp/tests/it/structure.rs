use ziac_lsp::features::outline::{Heading, folds, outline, search};
use ziac_lsp::features::tokens::{Class, tokens};
use ziac_lsp::features::{hints, views};
use ziac_syntax::Span;

use crate::{DESK, Editor, PRACTICE, edited};

fn hinted(editor: &Editor) -> Vec<String> {
    let (all, text) = (Span { start: 0, end: u32::MAX }, editor.text(DESK));
    let hints = hints::hints(editor.db(), editor.file(DESK), all).into_iter();
    hints
        .map(|hint| format!("{} «{}»", text[..hint.offset as usize].lines().last().unwrap().trim(), hint.label))
        .collect()
}

#[test]
fn hints_show_inherited_limits_and_inferred_inputs() {
    assert_eq!(
        hinted(&edited(DESK, "actions:", "tools:\n  - name: send\nactions:")),
        [
            "budget: «max_active_duration: 10m (practice)»",
            "max_tool_calls: 10 «≤ 20 (practice)»",
            "- name: send «gate.expiry: 2d (practice)»",
            "depends_on: [draft] «with: {draft: draft}»",
        ]
    );
    let silent = hinted(&edited(DESK, "budget:\n  max_tool_calls: 10\n", ""));
    assert_eq!(silent[0], "extends: ../practice «budget.max_tool_calls: 20 (practice)»");
}

#[test]
fn the_outline_goes_down_to_records_and_joins_pieces() {
    fn names(headings: &[Heading]) -> String {
        let name = |it: &Heading| {
            if it.children.is_empty() { it.name.clone() } else { format!("{}({})", it.name, names(&it.children)) }
        };
        headings.iter().map(name).collect::<Vec<_>>().join(" ")
    }
    let many: Vec<String> = (0..300).map(|number| format!("n{number}")).collect();
    let records: String = many.iter().map(|id| format!("    - id: {id}\n      depends_on: []\n")).collect();
    let editor = edited(DESK, "  nodes:\n", &format!("  nodes:\n{records}"));
    let expected =
        format!("actions(count_words) graph(nodes({} count) result(size)) acceptance(has-text)", many.join(" "));
    assert!(names(&outline(editor.db(), editor.file(DESK))).ends_with(&expected));
}

#[test]
fn workspace_symbols_come_from_every_layer_with_the_closest_first() {
    let editor = Editor::new();
    let found: Vec<_> = search(editor.db(), &editor.workspace.layers(), "send")
        .into_iter()
        .map(|it| format!("{}, {}", it.name, it.place))
        .collect();
    assert_eq!(found, ["send, tool of practice", "one-send, criterion of practice"]);
}

#[test]
fn records_front_matter_and_sections_fold() {
    let editor = Editor::new();
    let folded: Vec<&str> =
        folds(editor.db(), editor.file(DESK)).into_iter().map(|span| span.of(editor.text(DESK))).collect();
    assert!(folded[0].starts_with("---\n") && folded[0].ends_with("\n---"));
    assert!(folded.contains(&"budget:\n  max_tool_calls: 10"));
    assert!(folded.contains(&"id: ask\n    kind: chat\n    input: practice:types.json#/$defs/Question"));
    assert_eq!(folded.last(), Some(&"# Desk\n\nIt follows the practice."));
}

#[test]
fn tokens_tell_names_by_what_they_name() {
    let editor = Editor::new();
    let all = tokens(editor.db(), editor.file(PRACTICE));
    let of = |word: &str| -> Vec<_> {
        all.iter().filter(|it| it.span.of(editor.text(PRACTICE)) == word).map(|it| (it.class, it.declares)).collect()
    };
    assert_eq!(of("search"), [(Class::Callable, true), (Class::Callable, false)]);
    assert_eq!(of("committed"), [(Class::Property, false)]);
    assert_eq!(of("10m"), [(Class::Quantity, false)]);
    assert_eq!(of("method#sources"), [(Class::Path, false)]);
}

#[test]
fn formatting_gives_what_fmt_would() {
    let mut editor = edited(DESK, "mode: 2", "mode:    2");
    let expected = ziac_tools::format::format(editor.db(), editor.file(DESK)).unwrap();
    assert!(expected.contains("mode: 2"));
    editor.apply(Vec::from_iter(views::formatting(editor.db(), editor.file(DESK))));
    assert_eq!(editor.text(DESK), expected);
    assert_eq!(views::formatting(editor.db(), editor.file(DESK)), None);
}
