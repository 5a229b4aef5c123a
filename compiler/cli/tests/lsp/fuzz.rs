//! A stream of random edits and requests. The server answers each, and ends with the text that the editor has.

use serde_json::{Value, json};

use crate::fuzzing::{assert_keeps_secrets, fuzz};
use crate::{CONFIG, DESK, Editor, PRACTICE};

const REQUESTS: [&str; 7] =
    ["completion", "hover", "definition", "documentSymbol", "foldingRange", "prepareRename", "semanticTokens/full"];
const INTERNAL_ERROR: i64 = -32603;

fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()})
}

#[test]
fn edit_stream() {
    let mut editor = Editor::new();
    fuzz(12, |dice| {
        let name = *dice.pick(&[DESK, PRACTICE, CONFIG]);
        let mut text = editor.tree.read(name);
        editor.open(name, &text);
        for version in 1..=dice.below(6) as i64 + 1 {
            let (part, word) = (dice.part(&text), dice.word(&text));
            // No position lies between the two halves of a line end.
            if [part.start, part.end].iter().any(|at| text[..*at].ends_with('\r') && text[*at..].starts_with('\n')) {
                continue;
            }
            let range = json!({"start": position(&text, part.start), "end": position(&text, part.end)});
            editor.change(name, version, json!([{"range": range, "text": word}]));
            text.replace_range(part.clone(), &word);
            let method = *dice.pick(&REQUESTS);
            let answer = editor.ask_about(method, name, json!({"position": position(&text, part.start)}));
            assert_ne!(answer["code"], INTERNAL_ERROR, "{text}");
        }
        let edited = editor.ask_about("diagnostic", name, json!({}))["items"].take();
        assert_keeps_secrets(&text, &edited.to_string());
        editor.change(name, 100, json!([{"text": text}]));
        assert_eq!(editor.ask_about("diagnostic", name, json!({}))["items"], edited, "{text}");
        assert!(edited.is_array());
        editor.close(name);
    });
}
