//! A finding, as queries return it. [`crate::report`] turns its places into lines and columns.

use ziac_syntax::{Json, Span};

use crate::File;
use crate::rules::Rule;
use crate::suggest::Suggestion;

/// A place in a file. Offsets count from the start of a piece, so an edit elsewhere leaves them equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loc {
    pub file: File,
    pub piece: u32,
    pub span: Span,
}

impl Loc {
    /// The piece that stands for the whole file.
    pub const WHOLE: u32 = 0;

    pub fn in_file(file: File, span: Span) -> Self {
        Self { file, piece: Self::WHOLE, span }
    }

    /// Another place in the same piece.
    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub loc: Loc,
    pub message: String,
    /// The one step that clears it.
    pub action: String,
    /// Set where the field is not the one at `loc`, as when it is missing.
    pub field: Option<String>,
    pub related: Vec<(Loc, String)>,
    pub fix: Option<Fix>,
    pub witness: Option<Json>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// A safe fix never loosens a control or changes an expectation.
    pub safe: bool,
    pub edits: Vec<(Loc, String)>,
}

impl Rule {
    pub fn at(&'static self, loc: Loc, message: impl Into<String>, action: impl Into<String>) -> Diagnostic {
        let (message, action) = (message.into(), action.into());
        Diagnostic { rule: self, loc, message, action, field: None, related: Vec::new(), fix: None, witness: None }
    }
}

impl Diagnostic {
    pub fn related(mut self, loc: Loc, note: impl Into<String>) -> Self {
        self.related.push((loc, note.into()));
        self
    }

    pub fn field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn witness(self, witness: Json) -> Self {
        Self { witness: Some(witness), ..self }
    }

    /// Offers to replace the text that the diagnostic points at.
    pub fn replace(self, text: impl Into<String>, safe: bool) -> Self {
        Self { fix: Some(Fix { safe, edits: vec![(self.loc, text.into())] }), ..self }
    }

    /// Makes the name that was probably meant the action and the fix.
    pub fn suggest(self, suggestion: Option<Suggestion<'_>>) -> Self {
        match suggestion {
            Some(Suggestion::Meant(name)) => Self { action: format!("write `{name}`"), ..self }.replace(name, true),
            Some(Suggestion::Close(name)) => {
                Self { action: format!("write `{name}`, if that is what you meant"), ..self }.replace(name, false)
            }
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        !self.rule.warns
    }

    /// An error, or what `check` lets pass only because a draft may have it.
    pub fn stops_a_build(&self) -> bool {
        self.rule.code.starts_with("E-")
    }
}
