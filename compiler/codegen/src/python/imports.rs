//! Keeps vendors' model SDKs out of the bound code, which has to run on every target.

use crate::Obstacle;
use crate::contract::Contract;

const VENDORS: [&str; 7] =
    ["agents", "anthropic", "claude_agent_sdk", "claude_code_sdk", "openai", "openai_codex", "ziac_runtime.adapters"];

pub fn obstacles(contract: &Contract) -> Vec<Obstacle> {
    let bound = || {
        let sources = contract.inputs.iter().filter_map(|(path, bytes)| Some((path.strip_prefix("bound/")?, bytes)));
        sources.filter_map(|(path, bytes)| Some((path.strip_suffix(".py")?, bytes)))
    };
    let is_own = |module: &str| bound().any(|(path, _)| path.split('/').any(|name| name == module));
    let mut found = Vec::new();
    for (path, bytes) in bound() {
        let vendors = imports(&String::from_utf8_lossy(bytes)).into_iter().filter_map(|(line, module)| {
            let vendor = VENDORS.into_iter().find(|vendor| format!("{module}.").starts_with(&format!("{vendor}.")));
            Some((line, vendor.filter(|vendor| !is_own(vendor))?))
        });
        found.extend(vendors.take(1).map(|(line, vendor)| {
            Obstacle::unsupported(
                "bindings",
                format!("`{path}.py` imports `{vendor}` on line {line}, and a model called there escapes the budget"),
                "give that work to a role, or bind the service as a tool with a `url`",
            )
        }));
    }
    found
}

/// Each absolute name that a file imports, with its line. `from a import b` gives `a.b`.
fn imports(source: &str) -> Vec<(usize, String)> {
    let (tokens, mut found) = (tokens(source), Vec::new());
    let word = |index: usize| tokens.get(index).map_or("", |token| token.1);
    for (index, &(line, token)) in tokens.iter().enumerate() {
        if token == "import" {
            let package = index.checked_sub(2).filter(|at| word(*at) == "from").map(|at| word(at + 1));
            let listed = || tokens.iter().skip(index + 1).map(|it| it.1).take_while(|it| !matches!(*it, "\n" | ";"));
            let names =
                [","].into_iter().chain(listed()).zip(listed()).filter(|it| matches!(it.0, "," | "(") && it.1 != "(");
            found.extend(names.map(|(_, name)| (line, package.map_or(name.into(), |it| format!("{it}.{name}")))));
        } else if (token == "__import__" || token.ends_with("import_module")) && word(index + 1) == "(" {
            found.push((line, word(index + 2).trim_matches(['"', '\'']).into()));
        }
    }
    found
}

/// Dotted names, whole strings, and other characters one by one, each with its line. Comments are left out, and so
/// are line ends that end no statement.
fn tokens(source: &str) -> Vec<(usize, &str)> {
    let is_name = |it: char| it.is_alphanumeric() || it == '_' || it == '.';
    let (mut found, mut rest, mut line, mut depth) = (Vec::new(), source, 1, 0_usize);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find('\n'),
            '\\' => rest.find('\n').map(|end| end + 1),
            '"' | '\'' => string_length(rest),
            _ if is_name(first) => rest.find(|it| !is_name(it)),
            _ => Some(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        depth = (depth + usize::from("([{".contains(first))).saturating_sub(usize::from(")]}".contains(first)));
        if (first == '\n' && depth == 0) || !(first.is_whitespace() || matches!(first, '#' | '\\')) {
            found.push((line, token));
        }
        (rest, line) = (after, line + token.matches('\n').count());
    }
    found
}

fn string_length(text: &str) -> Option<usize> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
    let (bytes, mut at) = (text.as_bytes(), quote.len());
    while !bytes.get(at..)?.starts_with(quote.as_bytes()) {
        at += if bytes.get(at) == Some(&b'\\') { 2 } else { 1 };
    }
    Some(at + quote.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_are_found_in_every_spelling_and_never_in_text() {
        let source = r#"'''Do not
import openai'''
import os, a.b as c  # import anthropic
if x: import \
    d; e = "import \" f"
from g import (
    h as i,
    j)
from .k import l
m = importlib.import_module('n.o')"#;
        let found: Vec<_> = super::imports(source).iter().map(|(line, name)| format!("{line} {name}")).collect();
        assert_eq!(found, ["3 os", "3 a.b", "4 d", "6 g.h", "6 g.j", "9 .k.l", "10 n.o"]);
    }
}
