//! Lays out the YAML of a spec or a configuration. The body is prose, and stays as it is.

use pretty_yaml::config::{FormatOptions, LanguageOptions, LayoutOptions};
use ziac_core::{Content, Db, File};
use ziac_syntax::cut::{Piece, cut};
use ziac_syntax::{Node, Span, Value, front_matter, parse_yaml};

const WIDTH: usize = 120;

/// The file's text once it is formatted. Nothing where it cannot be parsed, or would not stay the same.
pub fn format(db: &dyn Db, file: File) -> Option<String> {
    let Content::Text(text, _) = file.content(db) else { return None };
    let is_crlf = text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
    let ended = |own: String| if is_crlf { own.replace('\n', "\r\n") } else { own };
    if !file.is_spec(db) {
        return yaml(text).map(ended);
    }
    let parts = front_matter::split(text).ok()?;
    let front = ended(format!("---\n{}---\n", yaml(parts.front.of(text))?));
    Some(front + Span::new(parts.body.start as usize, text.len()).of(text))
}

/// Spaces at a line's end can be part of a block of text, and then they all stay.
fn yaml(text: &str) -> Option<String> {
    // The formatter would take an opening comment's indent for that of the fields.
    let text = Some(text.trim_ascii_start()).filter(|rest| rest.starts_with('#')).unwrap_or(text);
    laid_out(text, true).or_else(|| laid_out(text, false))
}

fn laid_out(text: &str, trim_trailing_whitespaces: bool) -> Option<String> {
    let text = text.replace("\r\n", "\n");
    let tree = |text: &str| Some(parse_yaml(text)).filter(|parsed| parsed.faults.is_empty()).map(|parsed| parsed.root);
    let before = tree(&text)?;
    let options = options(trim_trailing_whitespaces);
    let pass = |text: &str| in_pieces(text, &options).or_else(|| at_once(text, &options));
    // A comment that has moved can change the layout around it, so one pass does not always settle.
    let mut passes = std::iter::successors(Some(text.clone()), |last| pass(last)).take(5).peekable();
    let settled = std::iter::from_fn(|| passes.next().map(|own| (passes.peek() == Some(&own)).then_some(own)));
    let formatted = settled.flatten().next()?;
    (same(&before, &tree(&formatted)?) && letters(&text) == letters(&formatted)).then_some(formatted)
}

fn options(trim_trailing_whitespaces: bool) -> FormatOptions {
    FormatOptions {
        layout: LayoutOptions { print_width: WIDTH, ..LayoutOptions::default() },
        language: LanguageOptions { brace_spacing: false, trim_trailing_whitespaces, ..LanguageOptions::default() },
    }
}

fn at_once(text: &str, options: &FormatOptions) -> Option<String> {
    std::panic::catch_unwind(|| pretty_yaml::format_text(text, options).ok()).ok().flatten()
}

/// The formatter's trees are a hundred times the text, and those of a piece fit the processor's cache.
/// Nothing for a text that is best taken at once.
fn in_pieces(text: &str, options: &FormatOptions) -> Option<String> {
    // A layout does not follow aliases, so their anchors need not hold pieces together.
    let pieces = cut(&text.replace('&', "!"), |_| true);
    if pieces.len() == 1 || text.contains(&options.language.ignore_comment_directive) {
        return None;
    }
    let one = |(index, piece): (usize, &Piece)| {
        // With a stand-in for what follows, the last comments and blank lines are not those of a file's end.
        let stand_in = pieces.get(index + 1).map(|next| match next.span.of(text).split_once('-') {
            Some((before_dash, _)) if !next.prefix.is_empty() => format!("{before_dash}- x\n"),
            _ => "x: x\n".into(),
        });
        let own = at_once(&[&piece.prefix, piece.span.of(text), stand_in.as_deref().unwrap_or("")].concat(), options)?;
        let mut lines = own.split_inclusive('\n');
        if stand_in.is_some() {
            lines.next_back();
        }
        Some(lines.skip(piece.prefix.lines().count()).collect::<String>())
    };
    pieces.iter().enumerate().map(one).collect()
}

/// The formatter has a parser of its own, so its work is held to ours.
fn same(before: &Node, after: &Node) -> bool {
    match (&before.value, &after.value) {
        (Value::List(old), Value::List(new)) => {
            old.len() == new.len() && old.iter().zip(new.iter()).all(|(old, new)| same(old, new))
        }
        (Value::Map(old), Value::Map(new)) => {
            old.len() == new.len()
                && old.iter().zip(new.iter()).all(|(old, new)| old.key == new.key && same(&old.node, &new.node))
        }
        (old, new) => old == new,
    }
}

/// What no layout changes. With equal values, a difference here is a lost comment.
fn letters(text: &str) -> usize {
    text.chars().filter(|it| it.is_alphanumeric() || *it == '#').count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::{at_once, in_pieces, options};

    /// `@` is the record's margin.
    const RECORDS: &[&str] = &[
        "- plain",
        "- &shared {a: 1}",
        "- <<:   *shared",
        "-   {a:   1, b: [x,y]}  # remark",
        "- id: a\n@  note: |\n@    - id: inside  \n@    # text",
        "- note: >+\n@    folded\n",
        "- |+\n@  kept",
        "- >-\n@  stripped",
        "- \"two\n@  - lines\"",
        "-\n@  - nested\n@  - list",
        "- [a, # first\n@  b]",
        "- id: empty\n@  value:",
    ];
    const BETWEEN: &[&str] = &["", "", "\n", "\n\n\n", "  \n", "# left\n", "@# own\n", "\n@   # deep\n\n"];
    const HEADS: &[&str] = &["tools:\n", "graph: # steps\n\n  mode: a\n  nodes:\n", "graph:\n  nodes: # all\n"];

    proptest! {
        #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn pieces_are_laid_out_as_the_whole_is(
            fields in prop::collection::vec(
                (select(HEADS), select(&[0_usize, 2, 4][..]), prop::collection::vec((select(RECORDS), select(BETWEEN)), 1..40)),
                2..6,
            ),
            trims: bool,
        ) {
            let mut text = format!("# {}\n", "long ".repeat(2000));
            for (number, (head, indent, records)) in fields.iter().enumerate() {
                let margin = " ".repeat(indent + 2 * usize::from(head.starts_with("graph")));
                text += &format!("f{number}_{head}");
                text.extend(records.iter().map(|(record, after)| format!("@{record}\n{after}").replace('@', &margin)));
            }
            let whole = at_once(&text, &options(trims));
            prop_assert!(whole.is_some());
            prop_assert_eq!(in_pieces(&text, &options(trims)), whole);
        }
    }
}
