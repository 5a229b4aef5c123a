//! Strict JSON to the spanned tree. serde_json keeps no spans and lets a repeated key win.

use logos::{Lexer, Logos};

use crate::tree::drop_repeated_keys;
use crate::{Entry, Fault, FaultKind, MAX_DEPTH, MAX_DIGITS, MAX_NODES, Node, Parsed, Span, Text, Value, parse_number};

pub fn parse_json(text: &str) -> Parsed {
    let mut reader = Reader { lexer: Token::lexer(text), faults: Vec::new(), node_count: 0 };
    match reader.document() {
        Ok(root) => Parsed { root, faults: reader.faults, node_count: reader.node_count },
        Err(fault) => Parsed::unreadable(vec![fault]),
    }
}

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"[ \t\r\n]+")]
enum Token {
    #[token("{")]
    OpenObject,
    #[token("}")]
    CloseObject,
    #[token("[")]
    OpenList,
    #[token("]")]
    CloseList,
    #[token(":")]
    Colon,
    #[token(",")]
    Comma,
    #[token("null")]
    Null,
    #[token("true")]
    True,
    #[token("false")]
    False,
    #[regex(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r#""([^"\\\x00-\x1f]|\\[^\x00-\x1f])*""#)]
    Text,
}

struct Reader<'text> {
    lexer: Lexer<'text, Token>,
    faults: Vec<Fault>,
    node_count: usize,
}

impl Reader<'_> {
    fn document(&mut self) -> Result<Node, Fault> {
        let first = self.next()?;
        let root = self.value(first, 0)?;
        match self.lexer.next() {
            None => Ok(root),
            Some(_) => Err(self.malformed("more text follows the value")),
        }
    }

    fn value(&mut self, token: Token, depth: usize) -> Result<Node, Fault> {
        let start = self.lexer.span().start;
        self.node_count += 1;
        if self.node_count > MAX_NODES {
            return Err(self.fault(FaultKind::TooManyNodes));
        }
        let value = match token {
            Token::Null => Value::Null,
            Token::True | Token::False => Value::Bool(token == Token::True),
            Token::Number => self.number()?,
            Token::Text => Value::Text(self.text()?),
            Token::OpenList | Token::OpenObject if depth >= MAX_DEPTH => return Err(self.fault(FaultKind::TooDeep)),
            Token::OpenList => {
                Value::List(self.separated(Token::CloseList, |reader, first| reader.value(first, depth + 1))?.into())
            }
            Token::OpenObject => {
                let mut entries = self.separated(Token::CloseObject, |reader, first| reader.entry(first, depth + 1))?;
                drop_repeated_keys(&mut entries, 0, &mut self.faults);
                Value::Map(entries.into())
            }
            _ => return Err(self.malformed("a value is missing here")),
        };
        Ok(Node { span: Span::new(start, self.lexer.span().end), value })
    }

    fn entry(&mut self, token: Token, depth: usize) -> Result<Entry, Fault> {
        if token != Token::Text {
            return Err(self.malformed("a name in double quotes is missing here"));
        }
        let (key, key_span) = (self.text()?, self.lexer.span().into());
        if self.next()? != Token::Colon {
            return Err(self.malformed("a colon is missing before this"));
        }
        let first = self.next()?;
        Ok(Entry { key, key_span, node: self.value(first, depth)? })
    }

    fn separated<T>(
        &mut self,
        close: Token,
        mut read: impl FnMut(&mut Self, Token) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut parts = Vec::new();
        let mut token = self.next()?;
        while token != close {
            parts.push(read(self, token)?);
            token = self.next()?;
            if token == Token::Comma {
                let comma = self.malformed("JSON takes no comma after the last entry");
                token = self.next()?;
                if token == close {
                    return Err(comma);
                }
            } else if token != close {
                return Err(self.malformed("a comma or a closing bracket is missing before this"));
            }
        }
        Ok(parts)
    }

    fn number(&self) -> Result<Value, Fault> {
        let text = self.lexer.slice();
        if text.len() > MAX_DIGITS || text.contains(['e', 'E']) {
            parse_number(text).map_err(|kind| self.fault(kind))?;
        }
        Ok(Value::Number(text.into()))
    }

    fn text(&self) -> Result<Text, Fault> {
        let quoted = self.lexer.slice();
        match quoted.get(1..quoted.len() - 1) {
            Some(inner) if !inner.contains('\\') => Ok(inner.into()),
            _ => serde_json::from_str::<String>(quoted)
                .map(Text::from)
                .map_err(|_| self.malformed("a backslash here starts no valid escape; write `\\\\` for a backslash")),
        }
    }

    fn next(&mut self) -> Result<Token, Fault> {
        match self.lexer.next() {
            Some(Ok(token)) => Ok(token),
            None => Err(self.malformed("the file ends before the value is complete")),
            Some(Err(())) => Err(match self.lexer.slice().chars().next() {
                Some('“' | '”' | '‘' | '’') => self.fault(FaultKind::CurlyQuotes),
                Some(space) if space.is_whitespace() => self.fault(FaultKind::OddSpace),
                Some('`') => self.fault(FaultKind::CodeFence),
                Some('/' | '#') => self.malformed("JSON has no comments"),
                Some('\'') => self.malformed("JSON takes double quotes, not single ones"),
                Some('"') => self.malformed("this text holds a tab, or has no closing quote on its line"),
                _ => self.malformed("this is not a JSON value; text needs double quotes"),
            }),
        }
    }

    fn malformed(&self, cause: &'static str) -> Fault {
        self.fault(FaultKind::Json(cause))
    }

    fn fault(&self, kind: FaultKind) -> Fault {
        let span = self.lexer.span();
        // At the end of the file, point at its last line of text.
        let end = self.lexer.source().trim_end().len();
        Fault::new(if span.is_empty() { Span::new(end, end) } else { span.into() }, kind)
    }
}
