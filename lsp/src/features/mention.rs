//! What the text at a site stands for: a name that others share, a file, a type or a property.

use ziac_core::fields::{Holds, Names, Shape};
use ziac_core::gates::citations;
use ziac_core::gates::promises::enforcer;
use ziac_core::spec::Spec;
use ziac_core::{Db, File, company, source};
use ziac_syntax::selector::{Selector, Step};
use ziac_syntax::{Node, Span, Text};

use super::selectors::Start;
use super::site::{Form, Level, Site};
use super::{Context, tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub kind: Kind,
    pub name: Text,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Record(Names),
    /// A record of a list that no field refers to, by that list's name.
    Listed(&'static str),
    Setting,
    ResultField,
    Secret,
    Permission,
    /// The name that this node's `for_each` gives to one element.
    Element(Text),
}

/// Paths, pointers and citations are as they were written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Use(Symbol),
    Declaration(Symbol),
    Artifact(Text, Holds),
    Type(Text),
    /// A Python file, and a function in it.
    Function(Text, Text),
    Citation(Text),
    Parent,
    /// The folder of a role's worker.
    Worker(Text),
    /// A configuration of the worker that fills the role around it.
    Configuration(Text),
    /// The steps of a selector, up to and with this one.
    Property(Vec<Step>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub span: Span,
    pub subject: Subject,
}

impl Kind {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Record(names) => names.noun(),
            Self::Listed("delegation") => "delegate",
            Self::Listed(list) => list.trim_end_matches('s'),
            Self::Setting => "setting",
            Self::ResultField => "result field",
            Self::Secret => "secret",
            Self::Permission => "permission",
            Self::Element(_) => "element",
        }
    }

    /// The kind of the records of a list.
    pub fn of_list(path: &[&'static str]) -> Option<Self> {
        let named = Names::ALL.into_iter().find(|names| names.path() == path).map(Self::Record);
        named.or_else(|| path.first().filter(|_| path.len() == 1).map(|list| Self::Listed(list)))
    }
}

impl Mention {
    pub fn symbol(&self) -> Option<&Symbol> {
        match &self.subject {
            Subject::Use(symbol) | Subject::Declaration(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// `span` is the scalar's, with any quotes, and `name` is the end of its text.
    fn naming(kind: Kind, declares: bool, span: Span, text: &str, name: &str) -> Self {
        let symbol = Symbol { kind, name: name.into() };
        let subject = if declares { Subject::Declaration(symbol) } else { Subject::Use(symbol) };
        Self { span: span.within(text.len(), Span::new(text.len() - name.len(), text.len())), subject }
    }
}

impl Context<'_> {
    /// Calls `answer` with the site at an offset, and with the mention there if there is one.
    /// A citation in the body has the top of the file as its site.
    pub(super) fn at<T>(&self, offset: u32, answer: impl FnOnce(Site<'_>, Option<Mention>) -> Option<T>) -> Option<T> {
        let piece = tree::around(self.db, self.file, offset);
        let nothing = Node { span: Span::default(), value: ziac_syntax::Value::Null };
        let levels = self.top(piece.as_ref().unwrap_or(&nothing)).down_to(offset);
        let mentions = if piece.is_some() { self.mentions(Site(&levels)) } else { self.in_body() };
        answer(Site(&levels), mentions.into_iter().rfind(|mention| tree::touches(mention.span, offset)))
    }

    pub(super) fn top<'tree>(&self, root: &'tree Node) -> Level<'tree> {
        Level::top(source::shape_of(self.db, self.file), root)
    }

    /// Visits every mention in the file. An alias repeats those of its anchor.
    pub(super) fn each_mention(&self, mut visit: impl FnMut(Site<'_>, Mention)) {
        let root = tree::whole(self.db, self.file);
        let top = self.top(&root);
        top.walk(&mut |site| self.mentions(site).into_iter().for_each(|mention| visit(site, mention)));
        self.in_body().into_iter().for_each(|mention| visit(Site(&[top]), mention));
    }

    pub(super) fn in_body(&self) -> Vec<Mention> {
        let cited = citations::in_body(self.db, self.file).into_iter();
        cited.map(|(text, loc)| Mention { span: loc.span, subject: Subject::Citation(text) }).collect()
    }

    /// Those in the site's key and in its value, where that is a scalar.
    pub(super) fn mentions(&self, site: Site<'_>) -> Vec<Mention> {
        let (level, mut found) = (site.level(), Vec::new());
        if let (Some(entry), Form::Map(..)) = (level.entry, site.holder().level().form)
            && let Some((kind, declares)) = key_kind(site.holder())
            && (&kind, entry.key.as_str()) != (&Kind::Record(Names::Role), "grader")
        {
            found.push(Mention::naming(kind, declares, entry.key_span, &entry.key, &entry.key));
        }
        let (Form::Leaf(shape), Some(text)) = (level.form, level.node.text()) else { return found };
        let span = level.node.span;
        let whole = |subject| Mention { span: span.within(text.len(), Span::new(0, text.len())), subject };
        match shape {
            Shape::Selector => found.extend(Selector::parse(text).into_iter().flat_map(|it| self.steps(site, &it))),
            Shape::FieldPath => {
                found.extend(Selector::parse_field_path(text).ok().and_then(|it| overridable(&it, span)))
            }
            Shape::Artifact(holds) => found.push(whole(Subject::Artifact(text.clone(), *holds))),
            Shape::Project => found.push(whole(Subject::Worker(text.clone()))),
            Shape::Text if site.fields() == ["roles", "config"] => {
                found.push(whole(Subject::Configuration(text.clone())))
            }
            Shape::Type => found.push(whole(Subject::Type(text.clone()))),
            Shape::Citation => found.push(whole(Subject::Citation(text.clone()))),
            Shape::Function => {
                let (path, name) = text.rsplit_once(':').unwrap_or((text, ""));
                found.push(whole(Subject::Function(path.into(), name.into())));
            }
            Shape::Prefixed(_) => match (text.split_once(':'), site.field().map(|field| field.name)) {
                (Some(("secret", name)), _) => found.push(Mention::naming(Kind::Secret, false, span, text, name)),
                (Some(("file", path)), Some("store")) => found.push(whole(Subject::Artifact(path.into(), Holds::Text))),
                _ => {}
            },
            Shape::Text if site.0.get(1).and_then(|top| top.name()) == Some("extends") => {
                found.push(whole(Subject::Parent))
            }
            _ => found.extend(
                self.value_kind(site).map(|(kind, declares)| Mention::naming(kind, declares, span, text, text)),
            ),
        }
        found
    }

    /// The kind of name that a scalar is, and whether it declares that name.
    pub(super) fn value_kind(&self, site: Site<'_>) -> Option<(Kind, bool)> {
        match site.level().form {
            Form::Leaf(Shape::Name(names)) => return Some((Kind::Record(*names), false)),
            Form::Leaf(Shape::Id | Shape::Text) => {}
            _ => return None,
        }
        let fields = site.fields();
        Some(match fields[..] {
            [ref list @ .., _] if site.is_record_id() && self.file == self.layer => (Kind::of_list(list)?, true),
            ["allowed_tools"] => (Kind::Record(Names::Tool), false),
            ["model_diversity", "roles"] if site.node().text()? != "grader" => (Kind::Record(Names::Role), false),
            [.., "enforcement", "binding"] => (Kind::Record(enforcer(self.text_of(site.holder(), "kind")?)?), false),
            [.., "for_each", "as"] => (Kind::Element(site.record()?.level().name()?.into()), true),
            [.., "permissions"] => (Kind::Permission, false),
            ["bindings", .., "secrets"] => (Kind::Secret, false),
            _ => return None,
        })
    }

    /// In a company's configuration, the worker of the role whose entry the site is in.
    pub(super) fn worker_at(&self, site: Site<'_>) -> Option<File> {
        let role = self.spec.as_ref()?.find(Names::Role, site.holder().level().name()?)?;
        company::worker_of(self.db, self.layer, role.text_of("worker")?)
    }

    fn steps(&self, site: Site<'_>, selector: &Selector) -> Vec<Mention> {
        let start = Start::of(site);
        let kind = |index: usize| match (start, index, selector.name(0)?) {
            (Start::Graph, 0, name) if self.element(site) == Some(name) => {
                Some(Kind::Element(site.record()?.level().name()?.into()))
            }
            (Start::Graph, 0, "trigger" | "settings") => None,
            (Start::Graph, 0, _) | (Start::Trace, 1, "nodes") => Some(Kind::Record(Names::Node)),
            (Start::Graph, 1, "settings") => Some(Kind::Setting),
            (Start::Trace, 1, "tools") => Some(Kind::Record(Names::Tool)),
            (Start::Trace, 1, "result")
                if self.spec.as_ref()?.root.at(&["graph", "result", selector.name(1)?]).is_some() =>
            {
                Some(Kind::ResultField)
            }
            _ => None,
        };
        let mention = |index: usize| {
            let span = selector.step_span(index, site.node().span);
            match kind(index).zip(selector.name(index)) {
                Some((kind, name)) => step_naming(kind, name, span),
                None => Mention { span, subject: Subject::Property(selector.steps[..=index].to_vec()) },
            }
        };
        (0..selector.steps.len()).map(mention).collect()
    }
}

/// The kind of name that the keys of a map are, and whether they declare it.
pub fn key_kind(map: Site<'_>) -> Option<(Kind, bool)> {
    Some(match (map.level().form, map.level().field?.name) {
        (Form::Map(Shape::Name(names), _), _) => (Kind::Record(*names), false),
        (_, "models") => (Kind::Record(Names::Role), false),
        (_, "settings") => (Kind::Setting, true),
        (_, "result") => (Kind::ResultField, true),
        (_, "secrets") => (Kind::Secret, true),
        _ => return None,
    })
}

/// A step may stand in `[…]` or `["…"]`.
fn step_naming(kind: Kind, name: &str, span: Span) -> Mention {
    let margin = match span.range().len().checked_sub(name.len()) {
        Some(extra @ (2 | 4)) => extra as u32 / 2,
        _ => 0,
    };
    let span = Span { start: span.start + margin, end: span.end - margin };
    Mention { span, subject: Subject::Use(Symbol { kind, name: name.into() }) }
}

fn overridable(path: &Selector, scalar: Span) -> Option<Mention> {
    let kind = match path.name(0)? {
        "settings" => Kind::Setting,
        list => Kind::Record(Names::ALL.into_iter().find(|names| names.path() == [list])?),
    };
    Some(step_naming(kind, path.name(1)?, path.step_span(1, scalar)))
}

/// The names in a scenario. Where a key may be a node's or another record's, the node comes first.
pub fn in_scenario(db: &dyn Db, spec: &Spec<'_>, file: File) -> Vec<Mention> {
    let root = ziac_core::read::artifact::tree(db, file, Holds::Json);
    let naming = |names, span, name: &str| Mention::naming(Kind::Record(names), false, span, name, name);
    let value = |names, node: Option<&Node>| Some(naming(names, node?.span, node?.text()?));
    let mut found = Vec::from_iter(value(Names::Trigger, root.get("trigger")));
    let sections = [
        ("resources", Names::Resource, ""),
        ("tools", Names::Tool, ""),
        ("reviews", Names::Tool, "human_checkpoint"),
        ("script", Names::Role, "agent"),
    ];
    for (section, names, node_kind) in sections {
        for entry in root.get(section).map_or(&[][..], Node::entries) {
            let node = spec.composed.nodes().and_then(|nodes| nodes.record(&entry.key));
            let names = if node.is_some_and(|node| node.is("kind", node_kind)) { Names::Node } else { names };
            found.push(naming(names, entry.key_span, &entry.key));
            for turn in entry.node.elements().iter().filter(|_| section == "script") {
                found.extend(value(Names::Tool, turn.get("call")).or_else(|| value(Names::Role, turn.get("handoff"))));
            }
        }
    }
    found
}
