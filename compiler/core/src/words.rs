//! Small pieces of English for messages.

use std::fmt::Display;

/// "`a`, `b` and `c`"
pub fn all_of(names: impl IntoIterator<Item = impl Display>) -> String {
    listed(names, "and")
}

/// "`a`, `b` or `c`"
pub fn one_of(names: impl IntoIterator<Item = impl Display>) -> String {
    listed(names, "or")
}

fn listed(names: impl IntoIterator<Item = impl Display>, joint: &str) -> String {
    const MOST: usize = 20;
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(MOST).map(|name| quoted(&name.to_string())).collect();
    if let more @ 1.. = names.count() {
        shown.push(format!("{more} more"));
    }
    match shown.pop() {
        None => "nothing".into(),
        Some(last) if shown.is_empty() => last,
        Some(last) => format!("{} {joint} {last}", shown.join(", ")),
    }
}

/// The author's own text in backticks, on one line and of a length that a message can hold.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 100;
    // Masked before it is cut, since half a credential no longer looks like one.
    let text = crate::secrets::mask(text);
    let shown: String = text.chars().take(LONGEST).map(|it| if it.is_control() { ' ' } else { it }).collect();
    format!("`{shown}{}`", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
}

/// "the tool `a`" or "the tools `a` and `b`"
pub fn the(noun: &str, names: &[impl Display]) -> String {
    format!("the {noun}{} {}", if names.len() == 1 { "" } else { "s" }, all_of(names))
}
