//! What a selector finds, what may follow it, and where that is declared.

use ziac_core::compose::steering::upstream;
use ziac_core::fields::Names;
use ziac_core::gates::{result_type, trace};
use ziac_core::graph;
use ziac_core::graph::selectors::{payload, settings_type};
use ziac_core::read::schema::{Home, Pointers};
use ziac_core::spec::Spec;
use ziac_core::types::{Kinds, Type, Types};
use ziac_core::words::one_of;
use ziac_core::{Data, Db, Item, Loc};
use ziac_syntax::selector::{Selector, Spelled, Step};
use ziac_syntax::{Json, MAX_DEPTH, Node, Text, Value};

use super::Context;
use super::site::Site;

/// What a selector's first step is looked up in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The trigger, the settings and the nodes.
    Graph,
    Trace,
    ToolInput,
    Payload,
    OwnOutput,
}

impl Start {
    pub fn of(site: Site<'_>) -> Self {
        match site.fields()[..] {
            ["acceptance", ..] => Self::Trace,
            ["tools", ..] => Self::ToolInput,
            ["triggers", ..] => Self::Payload,
            [.., "wait", "until"] => Self::OwnOutput,
            _ => Self::Graph,
        }
    }
}

/// A selector as steps into one type.
struct Rooted<'db> {
    ty: Type,
    /// The fields that spell that type out.
    written: Vec<&'db Item>,
    steps: Vec<Step>,
}

impl<'db> Context<'db> {
    /// The name that the node at `site` has for one element of its `for_each`, where that name can be used.
    pub(super) fn element<'text>(&self, site: Site<'text>) -> Option<&'text str>
    where
        'db: 'text,
    {
        let node = site.record().filter(|_| site.fields().contains(&"with"))?;
        let own = node.node().get("for_each").and_then(|each| each.get("as")?.text());
        own.map(Text::as_str).or_else(|| self.inherited(node)?.at(&["for_each", "as"])?.text())
    }

    pub(super) fn selected(&self, site: Site<'_>, steps: &[Step]) -> Option<Type> {
        let spec = self.spec.as_ref()?;
        if Start::of(site) == Start::Trace && !steps.is_empty() {
            let result = result_type(self.db, spec.layer);
            if let (Some(result), [Step::Field(only)]) = (result, steps)
                && only == "result"
            {
                return Some(result.clone());
            }
            let selector = Selector::parse(&Spelled(steps).to_string()).ok()?;
            let path = Item { loc: spec.root.loc, data: Data::Selector(selector.into()) };
            return trace::select(spec, &path, &mut Vec::new());
        }
        let Rooted { ty, steps, .. } = self.rooted(site, Start::of(site), steps)?;
        spec.types.select(&ty, &steps).filter(|found| found.undeclared.is_none()).map(|found| found.ty)
    }

    /// Whether a value may lack the last step although it has those before it.
    pub(super) fn is_optional(&self, site: Site<'_>, steps: &[Step]) -> Option<bool> {
        let (last, before) = steps.split_last()?;
        let found = self.spec.as_ref()?.types.select(&self.selected(site, before)?, std::slice::from_ref(last))?;
        Some(!found.always && found.undeclared.is_none())
    }

    /// The names that may be the next step.
    pub(super) fn next_steps(&self, site: Site<'_>, steps: &[Step]) -> Vec<Text> {
        let Some(spec) = &self.spec else { return Vec::new() };
        let ids = |names| spec.table(names).ids().map(Text::from).collect();
        let declared = || self.selected(site, steps).map(|ty| properties(&spec.types, &ty)).unwrap_or_default();
        match (Start::of(site), steps) {
            (Start::Graph, []) => self.starts(spec, site),
            (Start::Trace, [Step::Field(name)]) if name == "tools" => ids(Names::Tool),
            (Start::Trace, [Step::Field(name)]) if name == "nodes" => ids(Names::Node),
            (Start::Trace, [Step::Field(name)]) if name == "result" => {
                declared().into_iter().filter(|name| name != "accepted").chain(["accepted".into()]).collect()
            }
            _ => declared(),
        }
    }

    /// Where the last step is declared as a property.
    pub(super) fn declarations(&self, site: Site<'_>, steps: &[Step]) -> Vec<Loc> {
        let Some(rooted) = self.rooted(site, Start::of(site), steps) else { return Vec::new() };
        let mut found = Vec::new();
        for item in rooted.written {
            let Data::Type(schema) = &item.data else { continue };
            let home = Home::Inline(schema.source.clone(), item.loc, item.loc.file);
            let pointers = &mut self.pointers.borrow_mut();
            let mut search = Search { db: self.db, pointers, found: &mut found, visits_left: MAX_DEPTH * MAX_DEPTH };
            search.visit(&home, item.loc, &schema.source, &rooted.steps, 0);
        }
        found
    }

    fn starts(&self, spec: &Spec<'db>, site: Site<'_>) -> Vec<Text> {
        let own = site.record().map(|node| {
            let typed = node.node().get("depends_on").map_or(&[][..], Node::elements);
            let inherited = self.inherited(node).into_iter().flat_map(|old| old.names("depends_on"));
            let dependencies = typed.iter().filter_map(|name| Some(name.text()?.as_str())).chain(inherited);
            spec.composed.nodes().map(|nodes| upstream(nodes, dependencies, |_| false)).unwrap_or_default()
        });
        let readable = spec.all(Names::Node).iter().filter(|node| {
            !node.is("kind", "human_checkpoint") && own.as_ref().is_none_or(|earlier| earlier.contains_key(node.id()))
        });
        let fixed =
            self.element(site).into_iter().chain(["trigger"]).chain(spec.root.get("settings").map(|_| "settings"));
        fixed.chain(readable.map(Item::id)).map(Text::from).collect()
    }

    /// The record that declares the input and output of the node at `site`.
    pub(super) fn contract(&self, site: Site<'_>) -> Option<&'db Item> {
        let (spec, node) = (self.spec.as_ref()?, site.record()?);
        let named = |names, field| spec.find(names, self.text_of(node, field)?);
        named(Names::Action, "action").or_else(|| named(Names::Tool, "tool")).or_else(|| node.find_in(spec.root))
    }

    fn rooted(&self, site: Site<'_>, start: Start, steps: &[Step]) -> Option<Rooted<'db>> {
        let spec = self.spec.as_ref()?;
        let own = || site.record()?.find_in(spec.root);
        let field = |record: &'db Item, name| (record.type_of(name), Vec::from_iter(record.get(name)));
        let through = |path: &Item, between: &[Step], rest: &[Step]| {
            let steps = [&path.selector()?.steps, between, rest].concat();
            // The top of the file has no element, so this ends.
            self.rooted(Site(&site.0[..1]), Start::Graph, &steps)
        };
        let ((ty, written), rest) = match (start, steps) {
            (Start::ToolInput, _) => (field(own()?, "input"), steps),
            (Start::OwnOutput, _) => (field(self.contract(site)?, "output"), steps),
            (Start::Payload, _) => ((payload(spec, own()?), field(own()?, "input").1), steps),
            (Start::Trace, [Step::Field(first), Step::Field(name), rest @ ..]) if first == "result" => {
                return through(spec.root.at(&["graph", "result", name])?, &[], rest);
            }
            (Start::Trace, _) => ((trace::TRACE.clone(), Vec::new()), steps),
            (Start::Graph, [Step::Field(first), rest @ ..]) => match first.as_str() {
                name if self.element(site) == Some(name) => {
                    return through(own()?.at(&["for_each", "in"])?, &[Step::Index(0)], rest);
                }
                "trigger" => {
                    // A package may leave its triggers to its children.
                    let triggers = Some(spec.all(Names::Trigger)).filter(|all| !all.is_empty())?.iter();
                    let ty = Type::any_of(triggers.clone().map(|trigger| payload(spec, trigger)).collect());
                    ((ty, triggers.filter_map(|trigger| trigger.get("input")).collect()), rest)
                }
                "settings" => ((settings_type(spec), Vec::new()), rest),
                id => {
                    let node = graph::Node::new(spec, spec.composed.nodes()?.record(id)?, &mut Vec::new());
                    ((node.output(), field(node.contract?, "output").1), rest)
                }
            },
            (Start::Graph, _) => return None,
        };
        Some(Rooted { ty, written, steps: rest.to_vec() })
    }
}

/// The properties that a type declares.
pub fn properties(types: &Types<'_>, ty: &Type) -> Vec<Text> {
    let none_such = Step::Field("\0".into());
    types.select(ty, &[none_such]).and_then(|found| found.undeclared?.known).unwrap_or_default()
}

/// A type in a few words.
pub fn describe(types: &Types<'_>, ty: &Type) -> Option<String> {
    let kinds = match (types.kinds(ty)?, types.values(ty)?) {
        (Kinds::ANY, _) => "any value".into(),
        (kinds, Some(values)) if kinds != Kinds::BOOL => one_of(values.iter().map(spelled)),
        (kinds, _) => kinds.names().join(" or "),
    };
    Some(types.title(ty).map_or(kinds.clone(), |title| format!("`{title}`, {kinds}")))
}

/// A value as YAML takes it, in quotes only where it needs them.
pub fn spelled(value: &Json) -> String {
    match value {
        Json::Text(text) => ziac_tools::starter::scalar(text),
        other => other.to_string(),
    }
}

/// Looks for a property through references and unions, which may lead in circles.
struct Search<'work> {
    db: &'work dyn Db,
    pointers: &'work mut Pointers,
    found: &'work mut Vec<Loc>,
    visits_left: usize,
}

impl Search<'_> {
    fn visit(&mut self, home: &Home, origin: Loc, schema: &Node, steps: &[Step], depth: usize) {
        let Some((step, rest)) = steps.split_first().filter(|_| self.visits_left > 0 && depth < MAX_DEPTH) else {
            return;
        };
        self.visits_left -= 1;
        match (step, schema.get("items")) {
            (Step::Index(_), Some(element)) => self.visit(home, origin, element, rest, depth + 1),
            // The output of a node with `for_each` is a list that no schema spells out.
            (Step::Index(_), None) if depth == 0 => self.visit(home, origin, schema, rest, depth + 1),
            (Step::Index(_), None) => {}
            (Step::Field(name), _) => {
                if let Some(Value::Map(named)) = schema.get("properties").map(|it| &it.value)
                    && let Some(entry) = self.pointers.entry(named, name)
                {
                    let loc = origin.at(entry.key_span);
                    self.found.extend((rest.is_empty() && !self.found.contains(&loc)).then_some(loc));
                    self.visit(home, origin, &entry.node, rest, depth + 1);
                }
            }
        }
        for branch in ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema.get(key)).flat_map(Node::elements)
        {
            self.visit(home, origin, branch, steps, depth + 1);
        }
        let target =
            schema.get("$ref").and_then(|written| self.pointers.lead(self.db, home.clone(), written.text()?, origin));
        if let Some((home, origin, schema)) = target {
            self.visit(&home, origin, &schema, steps, depth + 1);
        }
    }
}
