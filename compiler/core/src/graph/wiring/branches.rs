//! Checks a node's `when`, `for_each` and `wait`.

use ziac_syntax::Json;

use super::{Facts, Wirer};
use crate::fields::Names;
use crate::graph::conditions::Conditions;
use crate::graph::selectors::{Source, declared};
use crate::graph::{Node, RESERVED};
use crate::output::render::shown;
use crate::spec::needs_approval;
use crate::suggest::{Suggestion, suggest};
use crate::types::{Kinds, Type};
use crate::words::one_of;
use crate::{Item, rules};

/// What a node knows from its dependencies alone.
pub(super) fn inherit(node: &Node<'_>, known: &[Facts]) -> Facts {
    let mut earlier = node.dependencies.iter().map(|dependency| &known[*dependency].conditions);
    let first = earlier.next().cloned().unwrap_or_default();
    let conditions = earlier.fold(first, if node.joins_any() { Conditions::or } else { Conditions::and });
    let is_doubtful = node.item.get("join").is_some_and(Item::is_invalid)
        || node.dependencies.iter().any(|it| known[*it].is_doubtful);
    Facts { conditions, is_doubtful, ..Facts::default() }
}

impl Wirer<'_, '_> {
    pub(super) fn branch(&mut self) {
        self.rule_out_triggers();
        let Some(when) = self.node.item.get("when") else { return };
        match self.condition(when) {
            Some(own) => self.facts.conditions = own.and(&self.facts.conditions),
            None => self.facts.is_doubtful = true,
        }
        self.rule_out_triggers();
    }

    fn rule_out_triggers(&mut self) {
        if !self.resolver.is_tested("trigger") {
            return;
        }
        let (types, conditions) = (&self.resolver.spec.types, &self.facts.conditions);
        let is_ruled_out = |payload: &Type| {
            conditions.narrow(types, "trigger", payload).and_then(|it| types.is_empty(&it)) == Some(true)
        };
        self.facts.never_for = self
            .resolver
            .payloads
            .iter()
            .enumerate()
            .filter(|(_, it)| is_ruled_out(it))
            .map(|(index, _)| index)
            .collect();
    }

    fn condition(&mut self, when: &Item) -> Option<Conditions> {
        let path = when.get("path")?;
        let (selector, source) = (path.selector()?, self.resolve_present(path, None, "to choose a branch")?);
        let tested = when.get("in").filter(|tested| tested.is_sound())?.elements();
        if selector.name(0) != Some("settings") {
            let possible = self.possible(path, &source)?;
            if let Some(impossible) =
                tested.iter().find(|value| value.json().is_some_and(|json| !possible.contains(json)))
            {
                let names = possible.iter().map(|value| value.as_text().map_or_else(|| value.to_string(), Into::into));
                let message = format!("{} is never {}", shown(path), shown(impossible));
                let close = impossible
                    .json()?
                    .as_text()
                    .and_then(|text| suggest(text, possible.iter().filter_map(Json::as_text)));
                let fault = rules::BAD_BRANCH.at(impossible.loc, message, format!("test for {}", one_of(names)));
                // Another value makes the node run where it did not, so no fix is safe.
                self.out.push(fault.suggest(close.map(|close| Suggestion::Close(close.name()))));
                return None;
            }
        }
        Some(Conditions::when(&selector.steps, tested.iter().filter_map(Item::json).cloned().collect()))
    }

    /// Every value that the path's type lists, for any trigger.
    fn possible(&mut self, path: &Item, source: &Source) -> Option<Vec<Json>> {
        let types = &self.resolver.spec.types;
        let mut possible = Vec::new();
        for found in &source.found {
            let Some(values) = types.values(&found.declared)?.or(types.values(&found.ty)?) else {
                let message =
                    format!("`{}` branches on {}, whose type does not list its values", self.node.id, shown(path));
                self.out.push(rules::BAD_BRANCH.at(
                    path.loc,
                    message,
                    "list its values with `enum`, or make it a boolean",
                ));
                return None;
            };
            possible.extend(values);
        }
        possible.sort();
        possible.dedup();
        Some(possible)
    }

    /// The type of a fan-out's element, for each trigger.
    pub(super) fn elements(&mut self) -> Vec<Type> {
        let Some(each) = self.node.item.get("for_each") else { return Vec::new() };
        let spec = self.resolver.spec;
        if let Some((item, name)) = each.get("as").and_then(|item| Some((item, item.text()?)))
            && (RESERVED.contains(&name) || spec.table(Names::Node).has(name))
        {
            let message = format!("`{name}` already starts selectors, so it cannot also name an element");
            self.out.push(rules::BAD_REPEAT.at(item.loc, message, "choose another name"));
        }
        let mut judge = || {
            let path = each.get("in")?;
            let source = self.resolve_present(path, None, "as the list to work through")?;
            let kinds =
                source.found.iter().try_fold(Kinds::NONE, |all, found| Some(all | spec.types.kinds(&found.ty)?))?;
            if !Kinds::LIST.contains(kinds) && !self.facts.is_doubtful {
                let message =
                    format!("`for_each` in `{}` needs a list, and {} may be {kinds}", self.node.id, shown(path));
                self.out.push(rules::BAD_REPEAT.at(path.loc, message, "select a value of `type: array`"));
                return None;
            }
            if let Some(max) = each.count("max") {
                let all = Type::any_of(source.found.iter().map(|found| found.ty.clone()).collect());
                let (fewest, most) = spec.types.lengths(&all, max);
                _ = self.node.lengths.set((fewest.min(most), most));
            }
            source.found.iter().map(|found| spec.types.elements(&found.ty)).collect()
        };
        judge().unwrap_or_else(|| vec![Type::broken()])
    }

    /// A node that runs more than once must be harmless each time.
    pub(super) fn repeats(&mut self) {
        let (node, spec) = (self.node, self.resolver.spec);
        let wait = node.item.member("wait").filter(|_| node.kind == Some("deterministic"));
        let Some(repeat) = node.item.member("for_each").or(wait) else { return };
        let harmful = node
            .tools
            .iter()
            .find(|(_, tool)| tool.text_of("effect").is_some_and(|it| it != "read") || needs_approval(tool));
        let breach = match (harmful, node.writes.first()) {
            (Some((at, tool)), _) => {
                Some((*at, format!("cannot use `{}`: only `read` tools that need no approval", tool.id())))
            }
            (_, Some(write)) => Some((write.loc, "cannot write".into())),
            _ => node.is_checker(spec).then(|| (repeat.key_loc(), "cannot be the loop's checker".into())),
        };
        if let Some((at, breach)) = breach {
            let message = format!("`{}` has `{}`, so it {breach}", node.id, repeat.name);
            let fault = rules::BAD_REPEAT.at(at, message, "move that to a later node that runs once");
            self.out.push(fault.related(repeat.key_loc(), "this repeats it"));
        }
        let Some(until) = wait.and_then(|wait| wait.item.get("until")) else { return };
        let subject = || format!("the output of `{}`", node.id);
        if let Some(selected) =
            declared(&spec.types, &node.own_output(), until, 0, &rules::BAD_SELECTOR, &subject, self.out)
            && !(selected.always && spec.types.kinds(&selected.ty).is_none_or(|kinds| kinds == Kinds::BOOL))
        {
            let message =
                format!("a wait ends on a required boolean, and {} is not one in {}", shown(until), subject());
            self.out.push(rules::BAD_REPEAT.at(until.loc, message, "name a required boolean property"));
        }
    }
}
