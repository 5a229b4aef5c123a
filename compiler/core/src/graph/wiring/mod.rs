//! Works out what reaches each node, and checks that it fits.

mod branches;
mod mismatch;

use fixedbitset::FixedBitSet;
use ziac_syntax::Text;

pub(crate) use self::mismatch::{Edge, judge};
use super::conditions::Conditions;
use super::selectors::{Resolver, Scope, Source};
use super::{Graph, Node};
use crate::fields::Names;
use crate::spec::Spec;
use crate::types::{Kinds, Type};
use crate::{Data, Diagnostic, Item, Loc, rules};

pub struct Flow {
    /// In the order of the graph's nodes.
    pub nodes: Vec<Facts>,
    /// The nodes whose output something reads.
    pub is_read: FixedBitSet,
    pub result: Type,
}

#[derive(Clone, Default)]
pub struct Facts {
    pub conditions: Conditions,
    /// A branch at or before it is reported, so its conditions are not all known.
    pub is_doubtful: bool,
    /// The triggers that its conditions rule out.
    pub never_for: Vec<usize>,
    /// The nodes that its input comes from, each with the place that says so.
    pub sources: Vec<(usize, Loc)>,
    /// Its input: one type, or one for each trigger. Empty where that is reported or unknown.
    inputs: Vec<Type>,
}

impl Flow {
    pub(super) fn new(spec: &Spec<'_>, graph: &Graph<'_>, out: &mut Vec<Diagnostic>) -> Self {
        let count = graph.nodes.len();
        let mut flow = Self {
            nodes: vec![Facts::default(); count],
            is_read: FixedBitSet::with_capacity(count),
            result: Type::broken(),
        };
        let resolver = Resolver::new(spec, graph);
        let has_branches = graph.nodes.iter().any(|node| node.item.get("when").is_some());
        let unordered: Vec<usize> = (0..count).filter(|_| graph.order.is_none()).collect();
        for &index in graph.order.as_ref().map_or(&unordered, |order| &order.sequence) {
            let mut facts = branches::inherit(&graph.nodes[index], &flow.nodes);
            facts.is_doubtful |= has_branches && graph.order.is_none();
            let mut wirer =
                Wirer { resolver: &resolver, node: &graph.nodes[index], index, facts, is_read: &mut flow.is_read, out };
            wirer.wire();
            flow.nodes[index] = wirer.facts;
        }
        flow.result = flow.results(&resolver, out);
        flow
    }

    /// Whether two nodes can both run in one run. Nothing where a reported branch leaves that open.
    pub fn can_both_run(&self, one: usize, other: usize) -> Option<bool> {
        let (one, other) = (&self.nodes[one], &self.nodes[other]);
        (!one.is_doubtful && !other.is_doubtful).then(|| !one.conditions.excludes(&other.conditions))
    }

    /// Checks a node's input against the `input` of a record.
    pub(super) fn fit(&self, spec: &Spec<'_>, graph: &Graph<'_>, node: usize, consumer: &Item) -> Option<Diagnostic> {
        self.nodes[node].fit(spec, &graph.nodes[node], consumer)
    }

    fn results(&mut self, resolver: &Resolver<'_, '_>, out: &mut Vec<Diagnostic>) -> Type {
        let (root, nodes) = (resolver.spec.root, &resolver.graph.nodes);
        let mut resolve = |path: &Item, out: &mut Vec<Diagnostic>| {
            let source = resolver.resolve(path, Scope::default(), out)?;
            self.is_read.extend(source.node);
            Some(Type::any_of(source.found.into_iter().map(|found| found.ty).collect()))
        };
        root.at(&["loop", "stop", "progress"]).and_then(|progress| resolve(progress, out));
        let accepted = || vec![(Text::const_new("accepted"), Type::of(Kinds::BOOL), true)];
        let Some(result) = root.at(&["graph", "result"]) else {
            let mut is_last = FixedBitSet::with_capacity(nodes.len());
            is_last.insert_range(..);
            nodes.iter().flat_map(|node| &node.dependencies).for_each(|earlier| is_last.remove(*earlier));
            return match is_last.ones().collect::<Vec<_>>()[..] {
                _ if resolver.graph.order.is_none() => Type::broken(),
                [last] if !nodes[last].is_checkpoint() => {
                    self.is_read.insert(last);
                    nodes[last].output()
                }
                _ => Type::closed_object(accepted()),
            };
        };
        let mut fields = accepted();
        for field in result.members() {
            if field.name == "accepted" {
                let message =
                    "`result.accepted` is set by the worker: it says that the run completed and its checks passed";
                out.push(rules::BAD_SELECTOR.at(field.key_loc(), message, "give this field another name"));
            } else {
                fields.push((field.name.clone(), resolve(&field.item, out).unwrap_or_else(Type::broken), false));
            }
        }
        if result.is_invalid() { Type::broken() } else { Type::closed_object(fields) }
    }
}

impl Facts {
    /// A mismatch for any trigger comes before a doubt for any.
    fn fit(&self, spec: &Spec<'_>, node: &Node<'_>, consumer: &Item) -> Option<Diagnostic> {
        let with = node.item.member("with");
        let mut doubt = None;
        for (index, input) in self.inputs.iter().enumerate() {
            let depends_on_trigger = self.inputs.len() > 1 || (with.is_none() && node.dependencies.is_empty());
            if depends_on_trigger && self.never_for.contains(&index) {
                continue;
            }
            let trigger = spec.all(Names::Trigger).get(index).filter(|_| depends_on_trigger);
            let at = with.map_or(node.item.id_loc(), |with| with.key_loc());
            let edge = Edge { at, whole: Some(node.id), with: with.map(|with| &with.item), trigger };
            match judge(spec, input, consumer, &edge) {
                Some(mismatch) if mismatch.is_error() => return Some(mismatch),
                other => doubt = doubt.or(other),
            }
        }
        doubt
    }
}

struct Wirer<'work, 'db> {
    resolver: &'work Resolver<'work, 'db>,
    node: &'work Node<'work>,
    index: usize,
    facts: Facts,
    is_read: &'work mut FixedBitSet,
    out: &'work mut Vec<Diagnostic>,
}

impl Wirer<'_, '_> {
    fn wire(&mut self) {
        self.branch();
        if !matches!(self.node.kind, Some("agent" | "deterministic")) {
            return;
        }
        self.repeats();
        let elements = self.elements();
        let name = self.node.item.get("for_each").map(|each| each.text_of("as"));
        // Without the element's name, no selector of its `with` can be told from a mistake.
        if name == Some(None) {
            return;
        }
        let start = self.out.len();
        let inputs = self.inputs(name.flatten().map(|name| (name, &elements[..])));
        self.facts.inputs = inputs.filter(|_| !self.facts.is_doubtful || !self.may_be_narrowed()).unwrap_or_default();
        if let Some(fault) =
            self.node.contract.and_then(|contract| self.facts.fit(self.resolver.spec, self.node, contract))
        {
            if fault.is_error() {
                self.facts.inputs.clear();
            } else {
                // The doubt about the whole input stands for those about its selectors.
                self.out.extract_if(start.., |it| !it.is_error()).for_each(drop);
            }
            self.out.push(fault);
        }
    }

    /// Whether some branch could narrow its input. If none can, a reported branch does not hide a mismatch.
    fn may_be_narrowed(&self) -> bool {
        let (item, table) = (self.node.item, self.resolver.spec.table(Names::Node));
        let with = item.get("with");
        let selectors = with.into_iter().chain(with.iter().flat_map(|it| it.members()).map(|it| &it.item));
        let named = selectors.chain(item.at(&["for_each", "in"])).filter_map(|it| it.selector()?.name(0));
        let implied = item.names("depends_on").chain(["trigger"]).filter(|_| with.is_none());
        named
            .chain(implied)
            .any(|root| self.resolver.is_tested(table.position(root).map_or(root, |it| table.records[it].id())))
    }

    fn resolve(&mut self, path: &Item, element: Option<(&str, &[Type])>) -> Option<Source> {
        let scope = Scope { node: Some(self.index), conditions: Some(&self.facts.conditions), element };
        let source = self.resolver.resolve(path, scope, self.out)?;
        self.is_read.extend(source.node);
        Some(source)
    }

    /// `purpose` says what needs the value.
    fn resolve_present(&mut self, path: &Item, element: Option<(&str, &[Type])>, purpose: &str) -> Option<Source> {
        let source = self.resolve(path, element)?;
        let can_lack = |trigger: &usize| {
            !(source.of(*trigger).always || source.found.len() > 1 && self.facts.never_for.contains(trigger))
        };
        let Some(trigger) = (0..source.found.len()).find(can_lack) else { return Some(source) };
        let trigger = self.resolver.spec.all(Names::Trigger).get(trigger).filter(|_| source.found.len() > 1);
        let when = mismatch::when_started_by(trigger);
        let message = format!(
            "{} may be absent{when}, and `{}` needs it {purpose}",
            crate::output::render::shown(path),
            self.node.id
        );
        let fault =
            rules::MAY_BE_ABSENT.at(path.loc, message, "use a required property of a node that always runs first");
        self.out.extend((!self.facts.is_doubtful).then_some(fault));
        None
    }

    fn inputs(&mut self, element: Option<(&str, &[Type])>) -> Option<Vec<Type>> {
        let types = |source: Source| source.found.into_iter().map(|found| found.ty).collect();
        let mut fields: Vec<(Text, Option<Source>)> = Vec::new();
        match self.node.item.get("with") {
            Some(with) if matches!(with.data, Data::Object(_)) => {
                for member in with.members() {
                    let source =
                        member.item.json().map(Source::literal).or_else(|| self.resolve(&member.item, element));
                    self.facts.sources.extend(source.as_ref().and_then(|it| Some((it.node?, member.item.loc))));
                    fields.push((member.name.clone(), source));
                }
            }
            Some(with) => {
                let source = self.resolve_present(with, element, "as its whole input")?;
                self.facts.sources.extend(source.node.map(|node| (node, with.loc)));
                return Some(types(source));
            }
            None => {
                self.node.item.get("depends_on").filter(|list| list.is_sound())?;
                let scope = Scope { node: Some(self.index), conditions: Some(&self.facts.conditions), element: None };
                if Node::feeders(self.node.item).next().is_none() {
                    return self.resolver.whole(None, scope).map(types);
                }
                // Where the order is at fault, so may be the dependencies that make up this input.
                self.resolver.graph.order.as_ref()?;
                for feeder in Node::feeders(self.node.item) {
                    let index = self.resolver.spec.table(Names::Node).position(feeder.text()?)?;
                    let from = &self.resolver.graph.nodes[index];
                    if !from.is_checkpoint() {
                        self.is_read.insert(index);
                        self.facts.sources.push((index, feeder.loc));
                        fields.push((from.id.into(), self.resolver.whole(Some(index), scope)));
                    }
                }
            }
        }
        let variants = fields.iter().filter_map(|(_, source)| Some(source.as_ref()?.found.len())).max().unwrap_or(1);
        let field = |(name, source): &(Text, Option<Source>), trigger: usize| {
            let found = source.as_ref()?.of(trigger);
            Some((name.clone(), found.ty.clone(), found.always))
        };
        (0..variants)
            .map(|trigger| fields.iter().map(|it| field(it, trigger)).collect::<Option<_>>().map(Type::closed_object))
            .collect()
    }
}
