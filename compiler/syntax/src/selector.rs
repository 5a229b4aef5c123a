//! Selectors (`draft.sources[0].url`) and field paths (`triggers[hourly].cron`).

use std::fmt;

use logos::Logos;

use crate::{Json, Span, Text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Field(Text),
    Index(usize),
}

/// A path into a JSON value. It has at least one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    pub steps: Vec<Step>,
    spans: Vec<Span>,
    length: usize,
}

/// Shows steps in the selector's one canonical spelling.
pub struct Spelled<'steps>(pub &'steps [Step]);

#[derive(Logos, Clone, Copy, PartialEq)]
enum Token {
    #[regex(r"[A-Za-z0-9_$\-\u{80}-\u{10ffff}]+")]
    Name,
    #[token(".")]
    Dot,
    #[regex(r"\[[0-9]+\]")]
    Index,
    #[regex(r#"\["([^"\\]|\\[^\n])*"\]"#)]
    Quoted,
    #[regex(r"\[[a-z][a-z0-9_-]*\]")]
    Record,
}

impl Selector {
    /// On failure, gives the place in `text` where it stops being a selector.
    pub fn parse(text: &str) -> Result<Self, Span> {
        Self::parse_steps(text, false)
    }

    /// A field path also names records by id. Each id is a step of its own.
    pub fn parse_field_path(text: &str) -> Result<Self, Span> {
        Self::parse_steps(text, true)
    }

    fn parse_steps(text: &str, records: bool) -> Result<Self, Span> {
        let mut selector = Self { steps: Vec::with_capacity(3), spans: Vec::with_capacity(3), length: text.len() };
        let mut lexer = Token::lexer(text);
        let mut after_dot = false;
        while let Some(token) = lexer.next() {
            let (slice, span) = (lexer.slice(), Span::from(lexer.span()));
            let inner = || slice.get(1..slice.len() - 1).unwrap_or_default();
            let step = match token {
                Ok(Token::Name) if after_dot || selector.steps.is_empty() => Step::Field(slice.into()),
                _ if after_dot => return Err(span),
                Ok(Token::Dot) if !selector.steps.is_empty() => {
                    after_dot = true;
                    continue;
                }
                Ok(Token::Index) if !records => Step::Index(inner().parse().map_err(|_| span)?),
                Ok(Token::Quoted) => Step::Field(serde_json::from_str::<String>(inner()).map_err(|_| span)?.into()),
                Ok(Token::Record) if records => Step::Field(inner().into()),
                _ => return Err(span),
            };
            after_dot = false;
            selector.steps.push(step);
            selector.spans.push(span);
        }
        if after_dot || selector.steps.is_empty() {
            return Err(Span::new(text.len().saturating_sub(1), text.len()));
        }
        Ok(selector)
    }

    /// The name that step `index` selects, if it is a name.
    pub fn name(&self, index: usize) -> Option<&str> {
        match self.steps.get(index)? {
            Step::Field(name) => Some(name),
            Step::Index(_) => None,
        }
    }

    pub fn after(&self, count: usize) -> &[Step] {
        self.steps.get(count..).unwrap_or_default()
    }

    /// The place of one step, given the place of the scalar that holds the selector.
    pub fn step_span(&self, index: usize, scalar: Span) -> Span {
        self.spans.get(index).map_or(scalar, |span| scalar.within(self.length, *span))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Spelled(&self.steps).fmt(out)
    }
}

impl fmt::Display for Spelled<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(out, "[{index}]")?,
                Step::Field(name) if is_plain(name) => write!(out, "{}{name}", if position > 0 { "." } else { "" })?,
                Step::Field(name) => write!(out, "[{}]", Json::Text(name.clone()))?,
            }
        }
        Ok(())
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
