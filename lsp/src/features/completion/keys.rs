//! The fields that a group still lacks, and the keys that a map may have.

use std::cell::Cell;

use ziac_core::fields::{Absent, Field, Merge, Shape};
use ziac_core::output::render::shown;
use ziac_core::read::scalars::expected;
use ziac_core::types::KEYWORDS;
use ziac_core::{Item, source};
use ziac_syntax::{Entry, Node, Span, Value};
use ziac_tools::starter::scalar;

use super::probe::Probe;
use super::{Completion, Kind};
use crate::features::draft::Draft;
use crate::features::mention::{self, key_kind};
use crate::features::selectors::properties;
use crate::features::site::{Form, Level, Site};
use crate::features::{Context, tree};

impl Context<'_> {
    pub(super) fn keys(&self, group: Site<'_>, probe: &Probe<'_>) -> Vec<Completion> {
        let names: Vec<String> = match group.level().form {
            Form::Fields(fields) => return self.fields(group, fields, probe),
            Form::Records(fields) => {
                let snippet = Snippet::new(self, group, probe);
                let text = snippet.render(&Draft::Element(snippet.required(fields).into()));
                let label = format!("{}: …", fields[0].name);
                let record =
                    Completion { text: format!("- {}: ", fields[0].name), ..Completion::new(Kind::Fields, label) };
                return vec![Completion { snippet: Some(text), ..record }.detail("a new entry".to_owned())];
            }
            Form::Schema => KEYWORDS.map(Into::into).into(),
            Form::Map(Shape::Choice(choices), _) => choices.iter().map(ToString::to_string).collect(),
            Form::Map(..) => self.map_keys(group).unwrap_or_default(),
            _ => Vec::new(),
        };
        let colon = if probe.after.starts_with(':') { "" } else { ": " };
        let present: rustc_hash::FxHashSet<&str> = group.node().entries().iter().map(|it| it.key.as_str()).collect();
        let lacking = names.into_iter().filter(|name| !present.contains(name.as_str()));
        lacking
            .map(|name| Completion { text: scalar(&name) + colon, ..Completion::new(Kind::Property, name) })
            .collect()
    }

    fn map_keys(&self, map: Site<'_>) -> Option<Vec<String>> {
        let field = map.level().field?.name;
        Some(match key_kind(map) {
            Some((mention::Kind::Setting, _)) => self
                .parent?
                .replaceable
                .keys()
                .filter_map(|path| path.strip_prefix("settings."))
                .map(Into::into)
                .collect(),
            Some((kind, false)) => {
                let names = self.names(&kind).into_iter().map(|name| name.label);
                names.chain((field == "models").then(|| "grader".into())).collect()
            }
            None if field == "with" => {
                let input = self.contract(map)?.type_of("input");
                properties(&self.spec.as_ref()?.types, &input).into_iter().map(Into::into).collect()
            }
            _ => return None,
        })
    }

    fn fields(&self, group: Site<'_>, fields: &'static [Field], probe: &Probe<'_>) -> Vec<Completion> {
        let inherited = self.inherited(group);
        let before = |field: &Field| inherited.filter(|_| field.merge != Merge::Own).and_then(|it| it.get(field.name));
        // A node has an `action` or a `tool`.
        let is_excluded = |field: &Field| {
            matches!(field.name, "action" | "tool")
                && ["action", "tool"].iter().any(|it| self.text_of(group, it).is_some())
        };
        let is_there = |field: &Field| {
            group.node().get(field.name).is_some() || (field.name != probe.word && self.has_elsewhere(group, field))
        };
        let mut lacking: Vec<&'static Field> = fields
            .iter()
            .filter(|field| {
                self.applies(group, field)
                    && !is_there(field)
                    && !is_excluded(field)
                    && self.may_set(group, field, before(field))
            })
            .collect();
        let is_needed = |field: &Field| field.required && before(field).is_none();
        lacking.sort_by_key(|field| !is_needed(field));
        let has_value = probe.after.starts_with(':');
        let snippet = |wanted: &[&'static Field]| {
            let snippet = Snippet::new(self, group, probe);
            let values = wanted.iter().map(|field| (field.name.into(), snippet.value(field, before(field), true)));
            (!has_value).then(|| snippet.render(&Draft::Fields(values.collect())))
        };
        let one = |field: &&'static Field| Completion {
            text: format!("{}{}", field.name, if has_value { "" } else { ": " }),
            snippet: snippet(&[field]),
            detail: Some(format!("{}{}", if is_needed(field) { "required: " } else { "" }, expected(&field.shape))),
            doc: Some(field.doc),
            ..Completion::new(Kind::Field, field.name)
        };
        let needed: Vec<&'static Field> = lacking.iter().copied().filter(|field| is_needed(field)).collect();
        let all = needed.get(1).and_then(|_| snippet(&needed)).map(|snippet| {
            let label = needed.iter().map(|field| field.name).collect::<Vec<_>>().join(", ");
            Completion { snippet: Some(snippet), ..Completion::new(Kind::Fields, label) }
                .detail("every required field".to_owned())
        });
        lacking.iter().map(one).chain(all).collect()
    }

    /// The top of a large file, and its `graph`, are spread over pieces that the probe does not see.
    fn has_elsewhere(&self, group: Site<'_>, field: &Field) -> bool {
        let has = |root: &Node| {
            let node = group.0[1..].iter().try_fold(root, |node, level| node.get(&level.entry?.key));
            node.is_some_and(|node| node.get(field.name).is_some())
        };
        group.0.len() <= 2
            && source::pieces(self.db, self.file).iter().any(|it| has(&source::syntax(self.db, *it).root))
    }

    /// False where a child could only repeat what it inherits.
    fn may_set(&self, group: Site<'_>, field: &Field, before: Option<&Item>) -> bool {
        let Some(parent) = self.parent else { return true };
        let is_patch = group.record().is_some() && self.inherited(group).is_some();
        let path = format!("{}.{}", group.path(), field.name);
        match (field.shape.core(), field.merge) {
            _ if before.is_none() && !is_patch => true,
            _ if before.is_none() && field.absent == Absent::Open => true,
            _ if before.is_none() && field.absent == Absent::None => matches!(field.name, "action" | "tool"),
            (Shape::Object(inner), _) => {
                field.merge == Merge::Protected || inner.iter().any(|it| it.merge == Merge::Lower)
            }
            (Shape::Records(_) | Shape::Map(..), _) => true,
            _ if field.name == "overridable" => true,
            (_, Merge::Replaceable) => parent.replaceable.contains_key(path.trim_start_matches('.')),
            (_, merge) => !matches!(merge, Merge::Protected | Merge::Control | Merge::Owned),
        }
    }
}

struct Snippet<'work, 'db> {
    context: &'work Context<'db>,
    group: Site<'work>,
    probe: &'work Probe<'work>,
    stops: Cell<usize>,
}

impl<'work, 'db> Snippet<'work, 'db> {
    fn new(context: &'work Context<'db>, group: Site<'work>, probe: &'work Probe<'work>) -> Self {
        Self { context, group, probe, stops: Cell::new(0) }
    }

    fn render(&self, draft: &Draft) -> String {
        if tree::is_bracketed(&self.probe.text, self.group.node()) {
            return draft.inside_brackets();
        }
        draft.block(&format!("\n{}", " ".repeat(self.probe.before.trim_start().len())))
    }

    fn required(&self, fields: &'static [Field]) -> Draft {
        let required = fields.iter().filter(|field| field.required && field.only.is_none());
        let values: Vec<_> = required.map(|field| (field.name.into(), self.value(field, None, false))).collect();
        if values.is_empty() { self.open_group() } else { Draft::Fields(values) }
    }

    /// A group whose first key is still to be chosen.
    fn open_group(&self) -> Draft {
        let is_bracketed = tree::is_bracketed(&self.probe.text, self.group.node());
        let indent = " ".repeat(self.probe.before.trim_start().len() + 2);
        Draft::Value(if is_bracketed {
            format!("{{{}}}", self.stop(""))
        } else {
            format!("\n{indent}{}", self.stop(""))
        })
    }

    /// `is_direct` where the field belongs to the group at the cursor.
    fn value(&self, field: &'static Field, before: Option<&Item>, is_direct: bool) -> Draft {
        let choose = |choices: &[&str]| {
            let choices = if is_direct { self.allowed(field, choices) } else { choices.join(",") };
            if choices.contains(',') { self.stop(&format!("|{choices}|")) } else { choices }
        };
        Draft::Value(match (field.shape.core(), before) {
            (Shape::Object(fields), None) => return self.required(fields),
            (Shape::Object(_) | Shape::Map(..), _) => return self.open_group(),
            (Shape::Records(fields), None) => return Draft::Element(self.required(fields).into()),
            (Shape::Records(fields), _) => return Draft::Element(self.required(&fields[..1]).into()),
            (Shape::Set(_), Some(before)) if field.merge == Merge::Superset => {
                format!("[{}{}]", before.texts().map(|name| scalar(name) + ", ").collect::<String>(), self.stop(""))
            }
            (Shape::Set(_) | Shape::List(_), _) => format!("[{}]", self.stop("")),
            (Shape::Choice(choices), _) => choose(choices),
            (Shape::Bool, _) => choose(&["false", "true"]),
            (Shape::Cron, _) => format!("\"{}\"", self.stop("")),
            (_, Some(limit)) if matches!(field.merge, Merge::Lower | Merge::Raise) && !limit.is_invalid() => {
                self.stop(&format!(":{}", shown(limit).replace('`', "")))
            }
            _ => self.stop(""),
        })
    }

    /// The choices that the parents let this layer make.
    fn allowed(&self, field: &'static Field, choices: &[&str]) -> String {
        let node = Node { span: Span::default(), value: Value::Broken };
        let entry = Entry { key: field.name.into(), key_span: node.span, node };
        let level =
            Level { node: &entry.node, form: Form::Leaf(field.shape.core()), entry: Some(&entry), field: Some(field) };
        let levels = [self.group.0, &[level]].concat();
        let offered = choices.iter().map(|choice| Completion::new(Kind::Value, *choice)).collect();
        let allowed = self.context.without_loosening(Site(&levels), "", offered);
        allowed.into_iter().map(|choice| choice.label).collect::<Vec<_>>().join(",")
    }

    fn stop(&self, filling: &str) -> String {
        self.stops.set(self.stops.get() + 1);
        format!("${{{}{filling}}}", self.stops.get())
    }
}
