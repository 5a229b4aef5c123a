//! Keeps a user's text as text in Markdown, YAML, JSON and a shell.

use std::fmt::Write;

use serde_json::Value;

/// One line of Markdown that shows `text` and starts no link, list, table cell, HTML or host command.
pub fn markdown(text: &str) -> String {
    let mut out = String::new();
    let mut previous = ' ';
    let is_in_entity = |c: char| c.is_ascii_alphanumeric() || c == '#';
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    for (at, c) in line.char_indices() {
        let rest = line.split_at(at + c.len_utf8()).1;
        let is_word_end = rest.is_empty() || rest.starts_with(' ');
        match c {
            // In a skill, Claude Code runs !`…`, fills in $NAME and reads @path, whatever stands before them.
            '`' | '$' => out += &format!("&#{};", u32::from(c)),
            '@' if !previous.is_alphanumeric() => out += "&#64;",
            '\\' | '*' | '[' | ']' | '<' | '|' | '~' => out.extend(['\\', c]),
            '_' if !previous.is_alphanumeric() => out.extend(['\\', c]),
            '&' if rest.trim_start_matches(is_in_entity).starts_with(';') => out.extend(['\\', c]),
            // At its end, a heading drops them.
            '#' if previous == ' ' => out.extend(['\\', c]),
            '.' | ')' if is_word_end && out.bytes().all(|it| it.is_ascii_digit()) => out.extend(['\\', c]),
            '>' | '-' | '+' | '=' if out.is_empty() => out.extend(['\\', c]),
            _ => out.push(c),
        }
        previous = c;
    }
    out
}

/// A double-quoted YAML scalar. It never holds `---`, where some readers end the front matter.
pub fn yaml(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            _ if c.is_control()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
                || c == '-' && out.ends_with("--") =>
            {
                let _ = write!(out, "\\u{:04x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out + "\""
}

/// One word of a shell command.
pub fn shell(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', "'\\''")) }
}

/// Lower-case words joined by single hyphens.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

/// An id as part of an environment variable's name.
pub fn variable(id: &str) -> String {
    id.to_ascii_uppercase().replace('-', "_")
}

pub fn json_file(value: &Value) -> Vec<u8> {
    format!("{value:#}\n").into_bytes()
}
