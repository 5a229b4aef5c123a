//! What can be wrong with text, as data. The wording is the compiler's.

use crate::{Span, Text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub span: Span,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Tab,
    /// A space character that YAML does not take for one, such as the no-break space.
    OddSpace,
    /// An unquoted value holds `: `. The span is the whole value.
    ColonInText(Text),
    /// An unquoted value needs quotes, and it is not sure where it ends.
    UnquotedLines,
    /// An unquoted value starts with a character that YAML keeps for itself. The span is the whole value.
    ReservedStart(Text),
    CurlyQuotes,
    UnclosedQuote,
    /// Text goes on after the quote that closed it.
    TextAfterQuote,
    UnclosedBracket,
    Backslash,
    MissingColon,
    Indentation,
    MergeConflict,
    /// The three backticks of a Markdown code block, pasted along with the text.
    CodeFence,
    RepeatedKey {
        key: Text,
        first: Span,
    },
    KeyNotText,
    Tag,
    UnknownAlias(Text),
    BadMerge,
    SecondDocument,
    /// A number that only YAML has, such as `+92300` or `007`.
    OddNumber(Text),
    HugeNumber,
    TooDeep,
    TooManyNodes,
    TooMuchText,
    /// Any other YAML fault, in the library's words.
    Yaml(String),
    /// Malformed JSON, with its cause.
    Json(&'static str),
}

impl Fault {
    pub fn new(span: Span, kind: FaultKind) -> Self {
        Self { span, kind }
    }
}
