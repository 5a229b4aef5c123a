//! Ways to look at a spec that the command line and the editor share. Does no I/O, and judges nothing.

pub mod format;
pub mod listing;
pub mod picture;
pub mod starter;
pub mod why;

/// Text as SVG and HTML take it, in an element or between double quotes.
pub fn markup(text: &str) -> String {
    let shown = text.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ");
    shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
