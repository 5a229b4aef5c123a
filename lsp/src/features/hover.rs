//! Says in Markdown what is under the cursor.

use jiff::Timestamp;
use ziac_core::chain::{layer_and_owner, layer_id};
use ziac_core::fields::Shape;
use ziac_core::gates::citations::concepts;
use ziac_core::output::render::shown;
use ziac_core::read::header;
use ziac_core::read::scalars::expected;
use ziac_core::words::{all_of, quoted};
use ziac_core::{Data, Db, File, Item, company, secrets, source};
use ziac_syntax::Span;
use ziac_syntax::selector::{Selector, Spelled};
use ziac_tools::why::{Effect, why};

use super::mention::{Kind, Mention, Subject, Symbol};
use super::selectors::{describe, properties};
use super::site::{Form, Site};
use super::{Context, schedule, tree};

/// An excerpt stops after this many lines.
const LINES: usize = 24;

#[derive(Debug)]
pub struct Hover {
    pub span: Span,
    pub text: String,
}

pub fn hover(db: &dyn Db, file: File, offset: u32, now: Timestamp) -> Option<Hover> {
    let context = Context::new(db, file);
    context.at(offset, |site, mention| {
        let level = site.level();
        let key = level.entry.filter(|_| level.is_key_at(offset)).map(|entry| entry.key_span);
        let is_scalar = level.node.entries().is_empty() && level.node.elements().is_empty() && site.0.len() > 1;
        let span = mention.as_ref().map(|it| it.span).or(key).or(is_scalar.then_some(level.node.span))?;
        let meaning = match (&mention, level.form) {
            (Some(mention), _) => context.meaning(site, mention),
            (None, Form::Leaf(Shape::Cron)) => level
                .node
                .text()
                .and_then(|cron| schedule::describe(cron, context.text_of(site.holder(), "timezone"), now)),
            _ => None,
        };
        // A name or a path speaks for itself, and its field has the key to hover on.
        let field = context.field(site).filter(|_| meaning.is_none() || mention.is_none() || key.is_some());
        let parts: Vec<String> = meaning.into_iter().chain(field).collect();
        (!parts.is_empty()).then(|| Hover { span, text: secrets::mask(&parts.join("\n\n---\n\n")).into() })
    })
}

impl Context<'_> {
    fn field(&self, site: Site<'_>) -> Option<String> {
        if matches!(site.level().form, Form::Unknown) && site.value().level().field.is_none() {
            return None;
        }
        let (field, value) = (site.field()?, site.value());
        let mut parts = vec![format!("**{}**: {}", field.name, expected(&field.shape)), field.doc.into()];
        let is_group = value.level().form.is_group() && !matches!(field.shape, Shape::Wiring);
        let is_itself = value.field().is_some_and(|outer| std::ptr::eq(outer, field));
        if !is_group && is_itself && !site.is_own() && self.file == self.layer && !self.layer.is_company(self.db) {
            parts.extend(self.provenance(&value.path()));
        }
        Some(parts.join("\n\n"))
    }

    fn provenance(&self, path: &str) -> Option<String> {
        let answer = why(self.db, self.spec.as_ref()?.composed, path).ok()?.pop()?;
        let show = |value: &serde_json::Value| quoted(&value.as_str().map_or_else(|| value.to_string(), Into::into));
        let says = answer.layers.iter().filter_map(|say| {
            let value = say.value.as_ref().map(show)?;
            let effect = match say.effect {
                Effect::Sets => format!("sets it to {value}"),
                Effect::Repeats => "repeats it".into(),
                Effect::Tightens => format!("tightens it to {value}"),
                Effect::Replaces => format!("replaces it with {value}"),
                _ => "gives a value that is refused".into(),
            };
            Some(format!("- `{}` (owner: {}) {effect}\n", say.layer, say.owner))
        });
        let says: String = says.collect();
        Some(format!("Resolved value: {}\n\n{says}\nA child may {}.", show(&answer.value), answer.child_may))
    }

    fn meaning(&self, site: Site<'_>, mention: &Mention) -> Option<String> {
        let db = self.db;
        let language = |file: File| file.name(db).rsplit('.').next().unwrap_or_default();
        let target = || self.targets(site, mention).first().copied();
        match &mention.subject {
            Subject::Property(_) => self.selector(site, mention),
            Subject::Use(symbol) | Subject::Declaration(symbol) => {
                let parts: Vec<String> = self.selector(site, mention).into_iter().chain(self.record(symbol)).collect();
                Some(parts.join("\n\n")).filter(|text| !text.is_empty())
            }
            Subject::Citation(citation) => {
                let heading = self.cited(citation).filter(|heading| heading.span.end > 0)?;
                let text = heading.file.text(db);
                let next = concepts(db, heading.file).iter().map(|it| it.1.start).find(|at| *at > heading.span.start);
                let passage = Span { start: heading.span.end, end: next.unwrap_or(text.len() as u32) }.of(text);
                let title = heading.span.of(text).lines().next()?.split("{#").next()?.trim_matches(['#', ' ']);
                Some(format!("**{title}** in `{}`\n\n{}", heading.file.name(db), excerpt(passage.trim())))
            }
            Subject::Parent => Some(format!("The parent {}", layer_and_owner(db, target()?.file))),
            Subject::Worker(_) => {
                let worker = target()?.file;
                let about = header(db, worker).text_of("description").map(|it| format!("{}\n\n", quoted(it)));
                let tokens = company::max_tokens(db, worker).map_or("not set".into(), |it| it.to_string());
                Some(format!(
                    "The worker {}\n\n{}- permissions: {}\n- max_tokens: {tokens}",
                    layer_and_owner(db, worker),
                    about.unwrap_or_default(),
                    all_of(company::permissions(db, worker).keys())
                ))
            }
            Subject::Function(..) => {
                let loc = target().filter(|loc| loc.span.end > 0)?;
                let start =
                    loc.span.start as usize - tree::line_before(loc.file.text(db), loc.span.start as usize).len();
                Some(code("python", loc.file.text(db).get(start..)?.split("\n\n\n").next()?))
            }
            Subject::Type(_) | Subject::Artifact(..) | Subject::Configuration(_) => {
                let (loc, whole) = target().map(|loc| (loc, loc.file.text(db)))?;
                let span = source::locate(db, loc);
                let indent = tree::line_before(whole, span.start as usize).bytes().take_while(|it| *it == b' ').count();
                let text = if span.end == 0 { whole } else { span.of(whole) };
                Some(code(language(loc.file), &excerpt(text).replace(&format!("\n{}", " ".repeat(indent)), "\n")))
            }
        }
    }

    /// The type of the selector up to the step under the cursor.
    fn selector(&self, site: Site<'_>, mention: &Mention) -> Option<String> {
        let (Form::Leaf(Shape::Selector), node) = (site.level().form, site.node()) else { return None };
        let (selector, types) = (Selector::parse(node.text()?).ok()?, &self.spec.as_ref()?.types);
        let is_here = |step: &usize| tree::touches(selector.step_span(*step, node.span), mention.span.start);
        let steps = &selector.steps[..=(0..selector.steps.len()).rfind(is_here)?];
        let ty = self.selected(site, steps)?;
        let mut text = format!("`{}`: {}", Spelled(steps), describe(types, &ty)?);
        if let names @ [_, ..] = &properties(types, &ty)[..] {
            text += &format!(" with {}", all_of(names));
        }
        Some(text + if self.is_optional(site, steps) == Some(true) { ". It may be absent." } else { "." })
    }

    fn record(&self, symbol: &Symbol) -> Option<String> {
        let root = self.spec.as_ref()?.root;
        let record = match &symbol.kind {
            Kind::Record(names) => root.at(names.path())?.record(&symbol.name)?,
            Kind::Listed(list) => root.get(list)?.record(&symbol.name)?,
            _ => return None,
        };
        let declarer = record.id_loc().file;
        let line = |name: &str, item: &Item| {
            let value = match &item.data {
                Data::Type(schema) => describe(&self.spec.as_ref()?.types, &schema.ty)?,
                Data::Object(_) | Data::Invalid => return None,
                _ => shown(item),
            };
            let setter = (item.loc.file != declarer).then(|| format!(" (`{}`)", layer_id(self.db, item.loc.file)));
            Some(format!("\n- {name}: {value}{}", setter.unwrap_or_default()))
        };
        let fields: String = record.members().iter().skip(1).filter_map(|it| line(&it.name, &it.item)).collect();
        Some(format!(
            "The {} **{}**, from {}\n{fields}",
            symbol.kind.noun(),
            symbol.name,
            layer_and_owner(self.db, declarer)
        ))
    }
}

/// Whole lines, since half a credential could no longer be masked.
fn excerpt(text: &str) -> String {
    const LONGEST_LINE: usize = 2000;
    let mut lines = text.lines().peekable();
    let shown: Vec<&str> =
        std::iter::from_fn(|| lines.next_if(|line| line.len() <= LONGEST_LINE)).take(LINES).collect();
    shown.join("\n") + lines.next().map_or("", |_| "\n…")
}

/// The fence is longer than any in the text.
fn code(language: &str, text: &str) -> String {
    let text = excerpt(text);
    let fence = "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or_default().max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}
