//! Colours by meaning, which a grammar cannot give: it does not know a tool's name from any other text.

use ziac_core::fields::{Names, Shape};
use ziac_core::{Db, File};
use ziac_syntax::{Span, Value};

use super::mention::{Kind, Mention, Subject};
use super::site::Form;
use super::{Context, tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Field,
    Choice,
    Quantity,
    /// A tool or an action.
    Callable,
    /// A role, a reviewer or an employee.
    Party,
    Trigger,
    /// Any other name.
    Name,
    Property,
    Type,
    Path,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Token {
    pub span: Span,
    pub class: Class,
    pub declares: bool,
}

/// In order, each on one line, and none overlapping.
pub fn tokens(db: &dyn Db, file: File) -> Vec<Token> {
    let (context, root, text) = (Context::new(db, file), tree::whole(db, file), file.text(db));
    let mut found: Vec<Token> = context.in_body().iter().map(token).collect();
    context.top(&root).walk(&mut |site| {
        let level = site.level();
        let plain = |span, class| Token { span, class, declares: false };
        found.extend(level.field.and(level.entry).map(|entry| plain(entry.key_span, Class::Field)));
        found.extend(context.mentions(site).iter().map(token));
        let class = match (level.form, &level.node.value) {
            (_, Value::Null | Value::Broken | Value::List(_) | Value::Map(_)) => return,
            (Form::Leaf(Shape::Choice(_) | Shape::Region | Shape::Location | Shape::TimeZone), _) => Class::Choice,
            (
                Form::Leaf(
                    Shape::Duration | Shape::Money | Shape::Amount(_) | Shape::Date | Shape::Version | Shape::Cron,
                ),
                _,
            ) => Class::Quantity,
            _ => return,
        };
        found.push(plain(level.node.span, class));
    });
    found.retain(|token| !token.span.of(text).is_empty() && !token.span.of(text).contains(['\r', '\n']));
    found.sort_by_key(|token| token.span);
    found.dedup_by(|later, first| later.span.start < first.span.end);
    found
}

fn token(mention: &Mention) -> Token {
    let class = match (&mention.subject, mention.symbol().map(|symbol| &symbol.kind)) {
        (Subject::Function(..), _) | (_, Some(Kind::Record(Names::Tool | Names::Action))) => Class::Callable,
        (_, Some(Kind::Record(Names::Role | Names::Reviewer | Names::Employee))) => Class::Party,
        (_, Some(Kind::Record(Names::Trigger))) => Class::Trigger,
        (_, Some(_)) => Class::Name,
        (Subject::Property(_), _) => Class::Property,
        (Subject::Type(_), _) => Class::Type,
        _ => Class::Path,
    };
    Token { span: mention.span, class, declares: matches!(mention.subject, Subject::Declaration(_)) }
}
