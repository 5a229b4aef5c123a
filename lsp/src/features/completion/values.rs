//! The values that a field may take.

use rustc_hash::{FxHashMap, FxHashSet};
use ziac_core::chain::{chain, layer_id};
use ziac_core::fields::{CONTROLS, Holds, Merge, Names, Shape};
use ziac_core::output::render::shown;
use ziac_core::types::TYPE_NAMES;
use ziac_core::{Data, Item, codes, config, configurations, read, source};
use ziac_syntax::Node;
use ziac_syntax::selector::{Selector, Spelled, Step};

use super::probe::Probe;
use super::{Completion, Kind, Offer};
use crate::features::selectors::{describe, spelled};
use crate::features::site::{Form, Site};
use crate::features::{Context, mention};

impl Context<'_> {
    pub(super) fn values<'probe>(&self, site: Site<'_>, probe: &Probe<'probe>) -> Offer<'probe> {
        let typed = probe.typed;
        let shape = match site.level().form {
            Form::Leaf(shape) => shape,
            _ if site.0.iter().rev().take(3).any(|it| matches!(it.form, Form::Schema))
                && site.0.iter().rev().find_map(|it| it.entry).is_some_and(|it| it.key == "type") =>
            {
                return Offer::new(typed, TYPE_NAMES.map(|(name, _)| Completion::scalar(Kind::Value, name)));
            }
            _ => return Offer::default(),
        };
        let items = match shape {
            Shape::Selector => return self.selector_steps(site, typed),
            Shape::Artifact(holds) => return self.files(typed, *holds, ""),
            Shape::Type => return self.types(site, typed),
            Shape::Function => return self.functions(typed),
            Shape::Citation => return self.citations(typed),
            Shape::Text if site.fields() == ["extends"] => return self.parents(typed),
            Shape::Project => return self.layers(typed, ""),
            Shape::Text if site.fields() == ["roles", "config"] => {
                let all = self.worker_at(site).into_iter().flat_map(|worker| configurations(self.db, worker));
                plain(all.map(|file| config::name(self.db, file)))
            }
            Shape::Prefixed(_) if let Some(name) = typed.strip_prefix("secret:") => {
                return Offer::new(name, self.names(&mention::Kind::Secret));
            }
            Shape::Prefixed(_) if let Some(path) = typed.strip_prefix("file:") => {
                return self.files(path, Holds::Text, "");
            }
            Shape::Choice(choices) | Shape::Prefixed(choices) => plain(*choices),
            Shape::SecretReference => plain(["env:", "file:", "vault:"]),
            Shape::Bool => plain(["true", "false"]),
            Shape::Answer if self.text_of(site.holder(), "id") == Some("agent_problem") => plain(["true", "false"]),
            Shape::Count(low, high) if *high < 10 => plain(*low..=*high),
            Shape::TimeZone => plain(codes::time_zones()),
            Shape::Region => plain(codes::regions()),
            Shape::Location => self.locations(site),
            Shape::FieldPath => self.replaceable(probe),
            Shape::Json => self.tested_values(site).unwrap_or_default(),
            Shape::Id | Shape::Name(_) | Shape::Text => self.ids(site),
            _ => plain(
                self.inherited(site)
                    .filter(|it| !it.is_invalid() && !matches!(shape, Shape::Prose))
                    .map(|it| shown(it).replace('`', "")),
            ),
        };
        let mut unfit = self.unfit(site);
        unfit.extend(listed(site.holder().node()).map(Into::into));
        Offer::new(typed, items.into_iter().filter(|item| !unfit.contains(&item.label)))
    }

    /// The names of a kind in every layer, each with the layer that declares it.
    pub(super) fn names(&self, kind: &mention::Kind) -> Vec<Completion> {
        let db = self.db;
        let named = |item: &Item, name: &str| {
            let detail = format!("{} of {}", kind.noun(), layer_id(db, crate::features::layer_of(db, item.loc.file)));
            Completion::scalar(Kind::Name, name).detail(detail)
        };
        // While the layer cannot be composed, its pieces still say what it declares.
        let composed = self.spec.as_ref().filter(|spec| spec.layer == self.layer).map(|spec| vec![spec.root]);
        let pieces = chain(db, self.layer).layers.iter().flat_map(|layer| source::pieces(db, *layer));
        let roots = composed.unwrap_or_else(|| pieces.map(|piece| &read::part(db, *piece).root).collect());
        let records = |path: &[&str]| -> Vec<&Item> {
            roots
                .iter()
                .filter_map(|root| root.at(path))
                .flat_map(Item::elements)
                .filter(|it| !it.is_invalid())
                .collect()
        };
        match kind {
            mention::Kind::Record(names) => records(names.path()).iter().map(|it| named(it, it.id())).collect(),
            mention::Kind::Permission => {
                let held = [Names::Tool, Names::Role].into_iter().flat_map(|names| records(names.path()));
                held.flat_map(|it| it.list("permissions")).filter_map(|it| Some(named(it, it.text()?))).collect()
            }
            mention::Kind::Secret => {
                let parts =
                    source::pieces(db, self.file).iter().filter_map(|it| read::part(db, *it).root.get("secrets"));
                parts.flat_map(Item::members).map(|secret| named(&secret.item, &secret.name)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn ids(&self, site: Site<'_>) -> Vec<Completion> {
        let (fields, value) = (site.fields(), site.value());
        let inherited = self.inherited(value).filter(|item| matches!(item.data, Data::List(_) | Data::Text(_)));
        let resolved = |name| self.spec.as_ref()?.root.get(name).filter(|item| item.data != Data::Null);
        let already: FxHashSet<&str> = listed(value.node()).collect();
        let is_listed = |name: &str| already.contains(name);
        match (self.value_kind(site), inherited) {
            // A record to patch, or a tool that the parents allow and have not declared.
            _ if matches!(site.holder().holder().level().form, Form::Records([id, ..]) if Some(&id.name) == fields.last()) =>
            {
                let records = self.inherited(site.holder().holder()).map_or(&[][..], Item::elements).iter();
                let patch = |record: &Item| {
                    let detail = format!("inherited from {}", layer_id(self.db, record.id_loc().file));
                    Completion::scalar(Kind::Name, record.id()).detail(detail)
                };
                let allowed = resolved("allowed_tools").filter(|_| fields == ["tools", "name"]);
                records
                    .filter(|it| !it.is_invalid())
                    .map(patch)
                    .chain(plain(allowed.into_iter().flat_map(Item::texts)))
                    .collect()
            }
            (_, Some(before))
                if value.field().is_some_and(|it| !matches!(it.merge, Merge::Superset | Merge::Union)) =>
            {
                let names = before.texts().chain(before.text());
                names.map(|name| Completion::scalar(Kind::Name, name)).collect()
            }
            // A list that may only grow needs its inherited entries first.
            (_, Some(before))
                if value.field().is_some_and(|it| it.merge == Merge::Superset) && !before.texts().all(is_listed) =>
            {
                plain(before.texts())
            }
            (Some((kind, false)), _) => self.names(&kind),
            _ => match fields[..] {
                [.., "enforcement", "binding"] if self.text_of(site.holder(), "kind").is_some() => plain(CONTROLS),
                ["models", "provider"] => plain(resolved("allowed_providers").into_iter().flat_map(Item::texts)),
                _ => Vec::new(),
            },
        }
    }

    /// The values that would be an error at once, by what the spec itself says.
    fn unfit(&self, site: Site<'_>) -> FxHashSet<String> {
        let all = |names| self.spec.iter().flat_map(move |spec| spec.all(names));
        let own = site.record().and_then(|record| record.level().name());
        let unfit: Vec<&str> = match site.fields()[..] {
            ["kind"] => vec!["horizontal"],
            ["tools", "approval"] if self.text_of(site.holder(), "effect") == Some("irreversible") => vec!["none"],
            [.., "writes" | "spine"] => {
                all(Names::Resource).filter(|it| it.flag("mutable") == Some(false)).map(Item::id).collect()
            }
            ["employees", "manager"] | ["teams", "lead" | "reviewer"] => {
                let other =
                    ["lead", "reviewer"].into_iter().filter(|it| site.field().is_some_and(|own| own.name != *it));
                let taken = other.filter_map(|field| self.text_of(site.holder(), field));
                let groups = all(Names::Employee).filter(|it| it.get("count").is_some()).map(Item::id);
                groups.chain(taken).chain(own.filter(|_| site.fields()[0] == "employees")).collect()
            }
            [.., "handoffs" | "part_of"] => Vec::from_iter(own),
            [.., "depends_on"] => {
                let mut dependents = FxHashMap::<&str, Vec<&str>>::default();
                for node in all(Names::Node) {
                    node.names("depends_on").for_each(|earlier| dependents.entry(earlier).or_default().push(node.id()));
                }
                let (mut downstream, mut next) = (Vec::from_iter(own), 0);
                while let Some(node) = downstream.get(next) {
                    downstream.extend(dependents.remove(node).into_iter().flatten());
                    next += 1;
                }
                downstream
            }
            _ => Vec::new(),
        };
        unfit.into_iter().map(Into::into).collect()
    }

    fn selector_steps<'typed>(&self, site: Site<'_>, typed: &'typed str) -> Offer<'typed> {
        let (steps, end) = match typed.rsplit_once('.') {
            Some((head, end)) => match Selector::parse(head) {
                Ok(selector) => (selector.steps, end),
                Err(_) => return Offer::default(),
            },
            None => (Vec::new(), typed),
        };
        // A name that needs brackets cannot follow a dot.
        let is_bare = |name: &ziac_syntax::Text| Spelled(&[Step::Field(name.clone())]).to_string() == *name;
        let names = self.next_steps(site, &steps).into_iter().filter(is_bare);
        let mut offer = Offer::new(end, names.map(|name| Completion::new(Kind::Property, name)));
        /// An editor shows about this many at once, and each type takes work.
        const DESCRIBED: usize = 40;
        for item in offer.items.iter_mut().take(DESCRIBED) {
            let ty = self.selected(site, &[&steps[..], &[Step::Field(item.label.as_str().into())]].concat());
            item.detail = ty.and_then(|ty| Some(describe(&self.spec.as_ref()?.types, &ty)?.replace('`', "")));
        }
        offer
    }

    /// The values of what a branch or a predicate tests.
    fn tested_values(&self, site: Site<'_>) -> Option<Vec<Completion>> {
        let test = site.0.iter().rev().take(3).find_map(|level| level.node.get("path").and_then(Node::text))?;
        let ty = self.selected(site, &Selector::parse(test).ok()?.steps)?;
        Some(plain(self.spec.as_ref()?.types.values(&ty)??.iter().map(spelled)))
    }

    /// Where the spec limits a category, only the regions inside that limit.
    fn locations(&self, site: Site<'_>) -> Vec<Completion> {
        let limit =
            || self.spec.as_ref()?.root.at(&["data_policy", "locations", self.text_of(site.holder(), "category")?]);
        match limit().filter(|limit| matches!(limit.data, Data::List(_))).map(|limit| codes::countries(limit.texts())) {
            Some(allowed) => plain(codes::regions().filter(|region| codes::countries([*region]).is_subset(&allowed))),
            None => plain(["unknown"].into_iter().chain(codes::regions())),
        }
    }

    /// The fields that this layer sets and could list in `overridable`.
    fn replaceable(&self, probe: &Probe<'_>) -> Vec<Completion> {
        let (root, mut found) = (crate::features::tree::whole(self.db, self.file), Vec::new());
        self.top(&root).walk(&mut |site| {
            let can_be =
                site.field().is_some_and(|it| matches!(it.merge, Merge::Replaceable | Merge::TightenOrReplace));
            if !can_be || site.value().0.len() != site.0.len() || matches!(site.level().form, Form::Map(..)) {
                return;
            }
            let path = site.path();
            if self.inherited(site).is_none() || self.parent.is_some_and(|it| it.replaceable.contains_key(&path)) {
                let needs_quotes = path.contains('[') && !probe.before.ends_with(['"', '\'']);
                let text = if needs_quotes { format!("\"{path}\"") } else { path.clone() };
                found.push(Completion { text, ..Completion::new(Kind::Field, path) });
            }
        });
        found
    }
}

fn plain(values: impl IntoIterator<Item = impl ToString>) -> Vec<Completion> {
    values.into_iter().map(|value| Completion::new(Kind::Value, value.to_string())).collect()
}

fn listed(list: &Node) -> impl Iterator<Item = &str> {
    list.elements().iter().filter_map(|element| Some(element.text()?.as_str()))
}
