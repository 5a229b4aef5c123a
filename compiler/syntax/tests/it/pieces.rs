//! Parsing a large text in pieces gives what parsing it whole gives.

use proptest::prelude::*;
use ziac_syntax::cut::cut;
use ziac_syntax::{Node, Value, parse_yaml};

/// Values that hold lines which look like the start of a record or a field.
const VALUES: &[&str] = &[
    "plain",
    "{a: 1, b: [x, y]}",
    "|\n@  - id: inside\n@  tools:\n",
    ">+\n@  folded\n\n",
    "\"two\n@  - id: lines\"",
    "'it''s # no comment'",
    "\n@- nested\n@- list",
    "[a,\n@  b]",
    "R & D # remark\n# tools:",
    "",
];
const SLIPS: &[&str] = &["\"open", "'open", "[open", "a: b", "&anchor x", "*anchor", "\n\ttab: 1"];

fn document(values: &[(usize, &str)], indent: usize, line_end: &str) -> String {
    let mut text = String::from("name: x\ntools:\n");
    let mut margin = " ".repeat(indent);
    for (number, (padding, value)) in values.iter().enumerate() {
        if number == values.len() / 2 {
            text += "graph: # steps\n  nodes:\n";
            margin += "  ";
        }
        let value = value.replace('@', &format!("{margin}  "));
        text +=
            &format!("{margin}- id: r{number}\n{margin}  pad: {}\n{margin}  value: {value}\n", "p".repeat(*padding));
    }
    (text + "  result: {a: b}\nlast: 1\n").replace('\n', line_end)
}

/// Every scalar with its keys from the top and its offset in the whole text.
fn leaves(node: &Node, path: &str, shift: i64, out: &mut Vec<(String, Value, i64)>) {
    match &node.value {
        Value::Map(entries) => {
            entries.iter().for_each(|it| leaves(&it.node, &format!("{path}.{}", it.key), shift, out))
        }
        Value::List(elements) => elements.iter().for_each(|it| leaves(it, &format!("{path}[]"), shift, out)),
        value => out.push((path.into(), value.clone(), i64::from(node.span.start) + shift)),
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn pieces_agree_with_the_whole(
        mut values in prop::collection::vec((150..250_usize, prop::sample::select(VALUES)), 60..80),
        anchored in prop::option::of((0..60_usize, 0..60_usize)),
        slips in prop::collection::vec((0..60_usize, prop::sample::select(SLIPS)), 0..3),
        indent in prop::sample::select(&[0_usize, 2, 4][..]),
        line_end in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        if let Some((one, other)) = anchored.filter(|(one, other)| one != other) {
            (values[one.min(other)].1, values[one.max(other)].1) = ("&shared {a: [1]}", "{<<: *shared}");
        }
        slips.iter().for_each(|(index, slip)| values[*index].1 = slip);
        let text = document(&values, indent, line_end);
        let pieces = cut(&text, |path| matches!(path, ["tools"] | ["graph", "nodes"]));
        prop_assert!(pieces.len() > 1);
        let (mut joined, mut faults) = (Vec::new(), 0);
        for piece in pieces {
            let parsed = parse_yaml(&[&piece.prefix, piece.span.of(&text)].concat());
            prop_assert!(piece.prefix.is_empty() || parsed.root.entries().len() <= 1);
            leaves(&parsed.root, "", i64::from(piece.span.start) - piece.prefix.len() as i64, &mut joined);
            faults += parsed.faults.len();
        }
        let (whole, mut expected) = (parse_yaml(&text), Vec::new());
        leaves(&whole.root, "", 0, &mut expected);
        prop_assert_eq!((faults, joined), (whole.faults.len(), expected));
        prop_assert!(faults == 0 || !slips.is_empty());
    }
}

#[test]
fn only_a_merge_among_the_outer_fields_keeps_the_text_whole() {
    let records = document(&[(200, "plain"); 60], 2, "\n");
    let is_whole = |after: &str, merge: &str| {
        let text = format!("x-base: &base {{last: 2}}\n{}", records.replacen(after, &format!("{after}{merge}\n"), 1));
        cut(&text, |_| true).len() == 1
    };
    assert!(is_whole("name: x\n", "<<: *base"));
    assert!(is_whole("  result: {a: b}\n", "  <<: *base"));
    assert!(is_whole("name: x\n", "? <<\n: *base"));
    assert!(!is_whole("  - id: r1\n", "    <<: *base"));
}
