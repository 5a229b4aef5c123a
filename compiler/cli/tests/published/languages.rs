//! Turns a rule of `grammar/languages.ebnf` into a regular expression. No rule there is recursive.

use std::fs;

pub fn pattern(rule: &str) -> String {
    format!("^{}$", expand(rule, &fs::read_to_string(crate::path("grammar/languages.ebnf")).unwrap()))
}

fn expand(rule: &str, grammar: &str) -> String {
    let mut rules = grammar.lines().filter_map(|line| line.split(" /*").next()?.split_once("::="));
    let mut rest = rules.find(|(name, _)| name.trim() == rule).unwrap().1.trim();
    let mut out = String::new();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => rest.match_indices('"').nth(1).unwrap().0 + 1,
            '[' => rest.find(']').unwrap() + 1,
            'a'..='z' => rest.find(|it: char| !it.is_ascii_lowercase() && it != '_').unwrap_or(rest.len()),
            _ => 1,
        };
        let (token, after) = rest.split_at(length);
        out += &match first {
            '"' => token
                .trim_matches('"')
                .chars()
                .map(|it| format!("{}{it}", if ".*+[]".contains(it) { "\\" } else { "" }))
                .collect(),
            '[' => class(token),
            'a'..='z' => expand(token, grammar),
            '(' => "(?:".into(),
            _ => token.into(),
        };
        rest = after.trim_start();
    }
    format!("(?:{out})")
}

fn class(token: &str) -> String {
    let mut parts = token.split("#x");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |out, part| {
        let (code, after) = part.split_at(part.find(|it: char| !it.is_ascii_hexdigit()).unwrap_or(part.len()));
        match u32::from_str_radix(code, 16).unwrap() {
            code @ ..0x100 => format!("{out}\\x{code:02x}{after}"),
            code => format!("{out}{}{after}", char::from_u32(code).unwrap()),
        }
    })
}
