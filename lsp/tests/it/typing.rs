//! Every feature on text that random edits have broken.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use ziac_core::{Database, Db, check_layer, configurations, report::Report};
use ziac_lsp::features::*;
use ziac_syntax::Span;

use crate::{CONFIG, DESK, Editor, PRACTICE, path};

const TYPED: &[&str] = &[
    "", "\"", "'", "[", "]", "{", "}", ": ", "- ", "\n", "\r\n", "  ", ".", "#", "&a ", "*a", "|", "x", "😀", "سلام",
    "\n---\n",
];

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn answers_stay_inside_the_text_and_findings_equal_a_fresh_check(
        name in select(&[PRACTICE, DESK, CONFIG][..]),
        is_cut: bool,
        edits in prop::collection::vec((any::<Index>(), 0..12_usize, select(TYPED)), 1..6),
    ) {
        let mut editor = Editor::new();
        let length = editor.text(name).len();
        editor = if is_cut { editor.enlarged(PRACTICE).enlarged(DESK) } else { editor }.edit(name, "", "");
        for (place, removed, typed) in edits {
            let start = editor.text(name).floor_char_boundary(place.index(length));
            editor.workspace.edit(&path(name), |text| text.replace_range(start..text.floor_char_boundary(start + removed), typed));
            let findings = editor.findings(name);
            let (db, file, layers, offset) = (editor.db(), editor.file(name), editor.workspace.layers(), (start + typed.len()) as u32);
            let mut edits: Vec<Edit> = findings.iter().flat_map(|it| fixes::fixes(db, it)).flat_map(|fix| fix.edits).collect();
            edits.extend(rename::rename(db, &layers, file, offset, "fresh").unwrap_or_default());
            let mut spans = vec![completion::complete(db, file, offset).span];
            spans.extend(hover::hover(db, file, offset, jiff::Timestamp::UNIX_EPOCH).map(|it| it.span));
            spans.extend(tokens::tokens(db, file).iter().map(|it| it.span).chain(outline::folds(db, file)));
            spans.extend(outline::outline(db, file).iter().map(|it| it.span).chain(navigation::links(db, file).iter().map(|it| it.0)));
            spans.extend(hints::hints(db, file, Span { start: 0, end: u32::MAX }).iter().map(|it| Span { start: it.offset, end: it.offset }));
            let found = references::references(db, &layers, file, offset).into_iter().map(|it| it.loc).chain(navigation::definition(db, file, offset));
            let places = found.map(|loc| (loc.file, ziac_core::source::locate(db, loc))).chain(edits.iter().map(|it| (it.file, it.span)));
            for (file, span) in places.chain(spans.into_iter().map(|span| (file, span))) {
                prop_assert!(file.text(db).get(span.range()).is_some(), "{span:?} in {}", file.text(db));
            }
        }
        for name in [PRACTICE, DESK, CONFIG] {
            editor.disk.write(path(name), editor.text(name));
        }
        let fresh = Database::new(editor.disk.clone());
        let found = [PRACTICE, DESK].map(|name| fresh.file(&path(name))).map(|layer| check_layer(&fresh, layer, &configurations(&fresh, layer)));
        let expected = Report::new(&fresh, &found.concat(), "".as_ref()).diagnostics;
        for name in [PRACTICE, DESK, CONFIG] {
            prop_assert_eq!(editor.findings(name), expected.iter().filter(|it| it.span.path == path(name)).cloned().collect::<Vec<_>>());
        }
    }
}
