//! Gives each selector of the graph the type of what it finds.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use ziac_syntax::Text;
use ziac_syntax::selector::{Spelled, Step};

use super::Graph;
use super::conditions::Conditions;
use crate::fields::Names;
use crate::output::render::shown;
use crate::rules::{self, Rule};
use crate::spec::Spec;
use crate::suggest::{Suggestion, suggest};
use crate::types::{Kinds, Selected, Type, Types, Undeclared};
use crate::words::{one_of, quoted};
use crate::{Diagnostic, Item};

pub fn schedule_payload() -> Type {
    Type::closed_object(
        ["period", "scheduled_at"].map(|name| (Text::const_new(name), Type::of(Kinds::TEXT), true)).into(),
    )
}

/// What a run that this trigger starts is given.
pub fn payload(spec: &Spec<'_>, trigger: &Item) -> Type {
    let element = |each: &Item| {
        let list = spec.named(Names::Action, each, "action")?.type_of("output");
        spec.types.elements(&list).filter(|_| spec.types.kinds(&list).is_some_and(|kinds| Kinds::LIST.contains(kinds)))
    };
    match (trigger.text_of("kind"), trigger.get("each")) {
        (None, _) => Type::broken(),
        (Some("schedule"), None) => schedule_payload(),
        (Some("schedule"), Some(each)) => element(each).unwrap_or_else(Type::broken),
        _ => trigger.type_of("input"),
    }
}

/// A closed object in which each setting has the type of its one value.
pub fn settings_type(spec: &Spec<'_>) -> Type {
    let settings = spec.root.get("settings");
    if settings.is_some_and(Item::is_invalid) {
        return Type::broken();
    }
    let constant = |item: &Item| item.json().cloned().map_or_else(Type::broken, Type::constant);
    let members = settings.map_or(&[][..], Item::members);
    Type::closed_object(members.iter().map(|member| (member.name.clone(), constant(&member.item), true)).collect())
}

/// Follows a selector from `root`, past its first `skip` steps, and reports a step that names nothing.
pub(crate) fn declared(
    types: &Types<'_>,
    root: &Type,
    path: &Item,
    skip: usize,
    rule: &'static Rule,
    subject: &dyn Fn() -> String,
    out: &mut Vec<Diagnostic>,
) -> Option<Selected> {
    let selected = types.select(root, path.selector()?.after(skip))?;
    if let Some(undeclared) = &selected.undeclared {
        out.extend(names_nothing(path, skip, undeclared, rule, &subject()));
        return None;
    }
    out.extend(selected.ty.is_unknown().then(|| not_followed(path)));
    Some(selected)
}

fn not_followed(path: &Item) -> Diagnostic {
    let message =
        format!("ziac cannot tell what {} finds: following it takes more work than the limit allows", shown(path));
    rules::TYPE_UNDECIDED.at(path.loc, message, "make the type that it reads smaller, or check the path by eye")
}

fn names_nothing(
    path: &Item,
    skip: usize,
    undeclared: &Undeclared,
    rule: &'static Rule,
    subject: &str,
) -> Option<Diagnostic> {
    let (selector, step) = (path.selector()?, skip + undeclared.step);
    let holder = match undeclared.step {
        0 => subject.to_owned(),
        _ => quoted(&Spelled(selector.steps.get(..step)?).to_string()),
    };
    let known = || undeclared.known.iter().flatten().map(Text::as_str);
    let (message, close) = match selector.steps.get(step)? {
        Step::Field(name) => (format!("{holder} has no property {}", quoted(name)), suggest(name, known())),
        Step::Index(index) => (format!("{holder} has no element `[{index}]`"), None),
    };
    let action = match undeclared.known.as_deref() {
        None => "use a property that its type declares".into(),
        Some([]) => "declare it in that type, or end the selector before this step".into(),
        _ => format!("use {}", one_of(known())),
    };
    Some(suggest_step(rule.at(path.step_loc(step), message, action), path, step, close))
}

/// Offers a fix only where the step is a bare name at a known place.
pub(crate) fn suggest_step(fault: Diagnostic, path: &Item, step: usize, close: Option<Suggestion<'_>>) -> Diagnostic {
    let length = path.selector().and_then(|selector| selector.name(step)).map(str::len);
    let is_bare = |name: &str| name.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '-');
    let can_fix = length == Some(fault.loc.span.range().len()) && close.is_some_and(|close| is_bare(close.name()));
    let fault = fault.suggest(close);
    Diagnostic { fix: fault.fix.clone().filter(|_| can_fix), ..fault }
}

/// What a selector finds, for one trigger.
#[derive(Clone)]
pub(super) struct Found {
    /// Before the node's conditions narrow it.
    pub declared: Type,
    pub ty: Type,
    pub always: bool,
}

/// One entry, or one for each trigger where they differ.
pub(super) struct Source {
    pub found: Vec<Found>,
    /// The node that it starts at.
    pub node: Option<usize>,
}

impl Source {
    pub fn literal(value: &ziac_syntax::Json) -> Self {
        let ty = Type::constant(value.clone());
        Self { found: vec![Found { declared: ty.clone(), ty, always: true }], node: None }
    }

    pub fn of(&self, trigger: usize) -> &Found {
        self.found.get(trigger).unwrap_or(&self.found[0])
    }
}

/// Where a selector stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope<'scope> {
    /// Nothing in `graph.result` and `stop.progress`, which may read any node.
    pub node: Option<usize>,
    pub conditions: Option<&'scope Conditions>,
    /// A fan-out's name for one element, and its type for each trigger.
    pub element: Option<(&'scope str, &'scope [Type])>,
}

pub(super) struct Resolver<'spec, 'db> {
    pub spec: &'spec Spec<'db>,
    pub graph: &'spec Graph<'spec>,
    /// For each trigger. A broken one stands in where the triggers are not all known.
    pub payloads: Vec<Type>,
    settings: Type,
    /// Where the paths of branches start. Nothing where one cannot be read.
    tested: Option<FxHashSet<&'spec str>>,
}

impl<'spec, 'db> Resolver<'spec, 'db> {
    pub fn new(spec: &'spec Spec<'db>, graph: &'spec Graph<'spec>) -> Self {
        let triggers = spec.table(Names::Trigger);
        let mut payloads: Vec<Type> = triggers.records.iter().map(|trigger| payload(spec, trigger)).collect();
        payloads.extend((payloads.is_empty() || !triggers.is_complete).then(Type::broken));
        let is_start = |name: &&str| matches!(*name, "trigger" | "settings") || spec.table(Names::Node).has(name);
        let branches = graph.nodes.iter().filter_map(|node| node.item.get("when"));
        let tested = branches.map(|when| when.get("path")?.selector()?.name(0).filter(is_start)).collect();
        Self { spec, graph, payloads, settings: settings_type(spec), tested }
    }

    /// Whether the path of some branch may start there.
    pub fn is_tested(&self, root: &str) -> bool {
        self.tested.as_ref().is_none_or(|tested| tested.contains(root))
    }

    /// Nothing where it is reported, or rests on something that is.
    pub fn resolve(&self, path: &Item, scope: Scope<'_>, out: &mut Vec<Diagnostic>) -> Option<Source> {
        let selector = path.selector()?;
        let root = selector.name(0).unwrap_or_default();
        let output;
        let (bases, node) = match (root, scope.element) {
            (_, Some((name, elements))) if name == root => (elements, None),
            ("trigger", _) => (&self.payloads[..], None),
            ("settings", _) => (std::slice::from_ref(&self.settings), None),
            _ => {
                let node = self.node(root, path, scope, out)?;
                output = [self.graph.nodes[node].output()];
                (&output[..], Some(node))
            }
        };
        let (found, undeclared) = self.follow(bases, root, selector.after(1), node, scope)?;
        if let Some(undeclared) = undeclared {
            let subject = match (root, node) {
                (_, Some(_)) => format!("the output of `{root}`"),
                ("trigger", _) => "a trigger's payload".into(),
                _ => format!("`{root}`"),
            };
            out.extend(names_nothing(path, 1, &undeclared, &rules::BAD_SELECTOR, &subject));
            return None;
        }
        out.extend(found.iter().any(|it| it.declared.is_unknown()).then(|| not_followed(path)));
        Some(Source { found, node })
    }

    /// The whole payload, or the whole output of a node, as a node with no `with` is given it.
    pub fn whole(&self, node: Option<usize>, scope: Scope<'_>) -> Option<Source> {
        let (found, _) = match node.map(|node| &self.graph.nodes[node]) {
            Some(from) => self.follow(&[from.output()], from.id, &[], node, scope)?,
            None => self.follow(&self.payloads, "trigger", &[], None, scope)?,
        };
        Some(Source { found, node })
    }

    /// A property is undeclared only where every base lacks it.
    fn follow(
        &self,
        bases: &[Type],
        root: &str,
        steps: &[Step],
        node: Option<usize>,
        scope: Scope<'_>,
    ) -> Option<(Vec<Found>, Option<Undeclared>)> {
        let types = &self.spec.types;
        let surely_ran = match (node, scope.node, &self.graph.order) {
            (Some(from), Some(to), Some(order)) => order.is_surely_upstream(from, to),
            _ => true,
        };
        let (mut found, mut misses) = (Vec::with_capacity(bases.len()), Vec::new());
        for base in bases {
            let Selected { ty: declared, always, undeclared } = types.select(base, steps)?;
            let (ty, always) = match scope.conditions.and_then(|conditions| conditions.narrow(types, root, base)) {
                Some(narrowed) => types.select(&narrowed, steps).map(|it| (it.ty, it.always))?,
                None => (declared.clone(), always),
            };
            found.push(Found { declared, ty, always: always && surely_ran });
            misses.extend(undeclared);
        }
        let furthest = misses.iter().map(|miss| miss.step).max().filter(|_| misses.len() == bases.len());
        let undeclared = furthest.map(|step| {
            let each: Option<Vec<_>> = misses.into_iter().filter(|it| it.step == step).map(|it| it.known).collect();
            Undeclared { step, known: each.map(|each| BTreeSet::from_iter(each.concat()).into_iter().collect()) }
        });
        Some((found, undeclared))
    }

    fn node(&self, name: &str, path: &Item, scope: Scope<'_>, out: &mut Vec<Diagnostic>) -> Option<usize> {
        let (table, at) = (self.spec.table(Names::Node), path.step_loc(0));
        let Some(index) = table.position(name).filter(|_| table.has(name)) else {
            let starts = table
                .candidates(name)
                .into_iter()
                .chain(["trigger", "settings"])
                .chain(scope.element.map(|(name, _)| name));
            let message =
                format!("a selector starts at `trigger`, `settings` or a node, and {} is none of them", quoted(name));
            let fault = rules::BAD_SELECTOR.at(
                at,
                message,
                format!("name a node, or write `{{value: {name}}}` for a fixed value"),
            );
            out.extend(table.is_complete.then(|| suggest_step(fault, path, 0, suggest(name, starts))));
            return None;
        };
        let source = &self.graph.nodes[index];
        let (message, action) = match (scope.node, &self.graph.order) {
            _ if source.is_checkpoint() => {
                (format!("`{name}` is a checkpoint, and has no output"), "read from another node".into())
            }
            (Some(reader), Some(order)) if !order.is_upstream(index, reader) => {
                let is_later = index == reader || order.is_upstream(reader, index);
                let reader = self.graph.nodes[reader].id;
                let action = if is_later {
                    "read from an earlier node".into()
                } else {
                    format!("add `{name}` to the `depends_on` of `{reader}`")
                };
                (format!("`{reader}` reads `{name}`, which does not run before it"), action)
            }
            _ => return Some(index),
        };
        out.push(rules::BAD_SELECTOR.at(at, message, action).related(source.item.id_loc(), "that node"));
        None
    }
}
