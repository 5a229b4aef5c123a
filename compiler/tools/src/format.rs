//! Lays out the YAML of a spec or a configuration. The body is prose, and stays as it is.

use pretty_yaml::config::{FormatOptions, LanguageOptions, LayoutOptions};
use ziac_core::{Content, Db, File};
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
    laid_out(text, true).or_else(|| laid_out(text, false))
}

fn laid_out(text: &str, trim_trailing_whitespaces: bool) -> Option<String> {
    let text = text.replace("\r\n", "\n");
    let tree = |text: &str| Some(parse_yaml(text)).filter(|parsed| parsed.faults.is_empty()).map(|parsed| parsed.root);
    let before = tree(&text)?;
    let options = FormatOptions {
        layout: LayoutOptions { print_width: WIDTH, ..LayoutOptions::default() },
        language: LanguageOptions { brace_spacing: false, trim_trailing_whitespaces, ..LanguageOptions::default() },
    };
    let pass = |text: &str| std::panic::catch_unwind(|| pretty_yaml::format_text(text, &options).ok()).ok().flatten();
    // A comment that has moved can change the layout around it, so one pass does not always settle.
    let mut passes = std::iter::successors(Some(text.clone()), |last| pass(last)).take(5).peekable();
    let settled = std::iter::from_fn(|| passes.next().map(|own| (passes.peek() == Some(&own)).then_some(own)));
    let formatted = settled.flatten().next()?;
    (same(&before, &tree(&formatted)?) && letters(&text) == letters(&formatted)).then_some(formatted)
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
