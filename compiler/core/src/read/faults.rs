//! Words the faults that parsing finds.

use ziac_syntax::{Fault, FaultKind, Json, MAX_DEPTH};

use crate::words::quoted;
use crate::{Diagnostic, Loc, rules};

/// Text as a YAML scalar that means exactly that text.
pub fn in_quotes(text: &str) -> String {
    Json::text(text).to_string()
}

pub(crate) fn code_fence(at: Loc) -> Diagnostic {
    let message = "this is the fence of a Markdown code block, pasted along with the text";
    rules::YAML_SYNTAX.at(at, message, "remove this line, and the fence at the end")
}

pub(super) fn word(origin: Loc, fault: &Fault) -> Diagnostic {
    let at = origin.at(fault.span);
    let yaml = |message: &str, action: &str| rules::YAML_SYNTAX.at(at, message, action);
    let limit = |message: String, action: &str| rules::PAST_LIMIT.at(at, message, action);
    let reserved = |text: &str, is_safe: bool| {
        rules::UNQUOTED_TEXT
            .at(at, "this text starts with a sign that has a meaning in YAML", "put the text in quotes")
            .replace(in_quotes(text), is_safe)
    };
    match &fault.kind {
        FaultKind::Tab => rules::ODD_INDENTATION.at(
            at,
            "this line is indented with a tab",
            "indent it with spaces: YAML takes no tabs",
        ),
        FaultKind::OddSpace => rules::ODD_INDENTATION.at(
            at,
            "this is a no-break or wide space, as pasted text often has",
            "type plain spaces in its place",
        ),
        FaultKind::ColonInText(text) => rules::UNQUOTED_TEXT
            .at(
                at,
                "this text holds a colon and a space (`: `), so YAML reads it as another field",
                "put the text in quotes",
            )
            // Where it starts like a field, a line break may be what is missing, and quotes would hide a control.
            .replace(in_quotes(text), !text.split_once(": ").is_some_and(|(before, _)| ends_in_field(before))),
        FaultKind::UnquotedLines => rules::UNQUOTED_TEXT.at(
            at,
            "this text holds a colon and a space (`: `) or starts with a sign, which YAML does not read as text",
            "put the whole text in quotes, from its first word to its last",
        ),
        FaultKind::ReservedStart(text) | FaultKind::UnknownAlias(text)
            if text.starts_with("*/") || text.contains(' ') =>
        {
            reserved(text, text.starts_with(['*', '@', '`', '%']) && text.contains(' '))
        }
        FaultKind::ReservedStart(text) => reserved(text, text.starts_with(['@', '`', '%'])),
        FaultKind::UnknownAlias(name) => yaml(
            &format!("{} is an alias, and no anchor before it has that name", quoted(name)),
            "set the anchor (`&name`) earlier in the file, or put this in quotes if it is text",
        ),
        FaultKind::CurlyQuotes => {
            rules::CURLY_QUOTES.at(at, "curly quotes do not quote text in YAML or JSON", "use straight quotes (\")")
        }
        FaultKind::UnclosedQuote => {
            yaml("this quote is never closed", "close it; indent any further lines of the text")
        }
        FaultKind::TextAfterQuote => {
            yaml("text goes on after its closing quote", "put the whole text in quotes of the other kind")
        }
        FaultKind::UnclosedBracket => yaml("this bracket is never closed", "add its closing bracket"),
        FaultKind::Backslash => yaml(
            "in double quotes, a backslash starts an escape, and this one is not valid",
            "use single quotes; in a path, write `/`",
        ),
        FaultKind::MissingColon => yaml("this line has no colon and space after its name", "write it as `name: value`"),
        FaultKind::Indentation => yaml(
            "the indentation of this line does not fit the lines above it",
            "line it up with the fields or entries beside it",
        ),
        FaultKind::MergeConflict => {
            yaml("this file holds an unfinished git merge", "keep one side, and remove the markers")
        }
        FaultKind::CodeFence => code_fence(at),
        FaultKind::RepeatedKey { key, first } => rules::REPEATED_KEY
            .at(at, format!("the key {} is repeated", quoted(key)), "keep one of the two, or join their contents")
            .related(origin.at(*first), "it is first set here"),
        FaultKind::KeyNotText => yaml(
            "a list or a group of fields stands where a name must be",
            "put the value in quotes if it is text, such as \"{{name}}\"",
        ),
        FaultKind::Tag => {
            rules::YAML_TAG.at(at, "a spec takes no YAML tags", "remove the tag, or put the text in quotes")
        }
        FaultKind::BadMerge => {
            yaml("`<<` takes a group of fields, or a list of them", "give it an alias such as `*name`")
        }
        FaultKind::SecondDocument => rules::STRAY_DELIMITER.at(
            at,
            "a second `---` starts another YAML document, which is never read",
            "remove it",
        ),
        FaultKind::OddNumber(text) => rules::ODD_NUMBER
            .at(
                at,
                format!("{} has no quotes, so YAML reads it as a number and does not keep it as typed", quoted(text)),
                "put it in quotes",
            )
            .replace(in_quotes(text), true),
        FaultKind::HugeNumber => {
            limit("this number is past the limit of 1,000 digits".into(), "put it in quotes if it is text")
        }
        FaultKind::TooDeep => limit(format!("this is nested past the limit of {MAX_DEPTH} levels"), "make it flatter"),
        FaultKind::TooManyNodes => limit(
            "this file is past the limit of one million values, counting each alias in full".into(),
            "use fewer aliases, or make the file smaller",
        ),
        FaultKind::TooMuchText => limit(
            "this file is past the limit of 64 MiB of text, counting each alias in full".into(),
            "use fewer aliases",
        ),
        FaultKind::Yaml(cause) => {
            yaml(&format!("this is not valid YAML: {cause}"), "correct it, or put it in quotes if it is text")
        }
        FaultKind::Json(cause) => {
            rules::JSON_SYNTAX.at(at, format!("this is not valid JSON: {cause}"), "correct the JSON at this place")
        }
    }
}

fn ends_in_field(text: &str) -> bool {
    fn declares(shape: &'static crate::fields::Shape, name: &str) -> bool {
        shape.fields().iter().any(|field| field.name == name || declares(&field.shape, name))
    }
    let last = text.rsplit(' ').next().unwrap_or(text);
    declares(&crate::fields::LAYER, last) || declares(&crate::fields::COMPANY, last)
}
