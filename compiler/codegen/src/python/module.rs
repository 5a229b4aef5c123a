//! The classes and aliases of `models.py`: their order, imports and text. Knows no JSON Schema.

use std::collections::{BTreeMap, BTreeSet};

use super::expr::{Expr, docstring, fits};
use super::names::{IMPORTS, Scope};

#[derive(Default)]
pub struct Module {
    pub scope: Scope,
    definitions: BTreeMap<String, Definition>,
}

pub struct Class {
    pub base: &'static str,
    pub fields: Vec<Field>,
    /// A `Conforms(…)` call for what the fields cannot say.
    pub rule: Option<Expr>,
}

pub struct Field {
    pub name: String,
    pub property: String,
    pub annotation: Expr,
    pub required: bool,
    pub doc: Option<String>,
}

struct Definition {
    doc: Option<String>,
    body: Body,
}

enum Body {
    Class(Class),
    Alias(Expr),
    /// An alias that leads back to itself through aliases alone, so Python must read it late.
    Recursive(Expr),
}

impl Module {
    pub fn add_class(&mut self, name: &str, doc: Option<String>, mut class: Class) {
        for field in &mut class.fields {
            if fits(&format!("    {}: {} = Field(", field.name, field.annotation.flat())) {
                continue;
            }
            let hint = format!("{name} {}", field.name);
            match &mut field.annotation {
                Expr::Bracket(open, items, _) if open == "Omittable[" => {
                    items.iter_mut().for_each(|item| *item = self.named(item.clone(), &hint));
                }
                annotation => *annotation = self.named(annotation.clone(), &hint),
            }
        }
        self.definitions.insert(name.to_owned(), Definition { doc, body: Body::Class(class) });
    }

    pub fn add_alias(&mut self, name: &str, doc: Option<String>, mut value: Expr) {
        let line = format!("{name}: TypeAlias = {}", value.flat());
        if !fits(&line) {
            self.shorten(&mut value, name);
        }
        self.definitions.insert(name.to_owned(), Definition { doc, body: Body::Alias(value) });
    }

    pub fn defines(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn render(mut self, doc: &str) -> String {
        self.break_alias_cycles();
        let mut reading_order = Vec::new();
        let mut seen = BTreeSet::new();
        self.definitions.keys().for_each(|name| self.visit(name, &|_| true, &mut seen, &mut reading_order));
        // Only an alias is evaluated where it stands, so in a cycle the class goes first.
        let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
        let is_eager = |body: &Body| matches!(body, Body::Alias(_));
        reading_order.iter().for_each(|name| self.visit(name, &is_eager, &mut seen, &mut order));

        let mut text = "\nfrom __future__ import annotations\n".to_owned() + &self.imports();
        let mut after_class = false;
        for (name, definition) in order.iter().filter_map(|name| self.definitions.get_key_value(*name)) {
            let is_class = matches!(definition.body, Body::Class(_));
            text += if is_class || after_class { "\n\n" } else { "\n" };
            text += &definition.render(name);
            after_class = is_class;
        }
        // A pattern or an enum's value cannot be wrapped.
        let waiver = if text.lines().all(fits) { "" } else { "\n# ruff: noqa: E501\n" };
        docstring(doc, 0) + waiver + &text
    }

    /// The expression itself if it is a name, and otherwise a new alias for it.
    fn named(&mut self, value: Expr, hint: &str) -> Expr {
        if matches!(value, Expr::Name(_)) {
            return value;
        }
        let name = self.scope.type_name(hint);
        self.add_alias(&name, None, value);
        Expr::Name(name)
    }

    /// Names the parts of a long type, until what is left can be split the way ruff would split it.
    fn shorten(&mut self, value: &mut Expr, name: &str) {
        match value {
            Expr::Union(members) => self.name_all(members, name),
            Expr::Bracket(open, items, _) if open != "Literal[" => {
                let (types, role) = if open == "Annotated[" { (1, "Base") } else { (items.len(), "Item") };
                let is_alone = items.len() == 1;
                for item in
                    items.iter_mut().take(types).filter(|item| is_alone || !fits(&format!("    {},", item.flat())))
                {
                    *item = self.named(item.clone(), &format!("{name} {role}"));
                }
            }
            _ => {}
        }
    }

    fn name_all(&mut self, members: &mut [Expr], name: &str) {
        members.iter_mut().for_each(|member| *member = self.named(member.clone(), &format!("{name} Option")));
    }

    fn break_alias_cycles(&mut self) {
        for name in self.definitions.keys().cloned().collect::<Vec<_>>() {
            let Some(definition @ Definition { body: Body::Alias(value), .. }) = self.definitions.get(&name) else {
                continue;
            };
            let (mut seen, mut reached) = (BTreeSet::new(), Vec::new());
            for used in definition.names() {
                self.visit(used, &|body| matches!(body, Body::Alias(_)), &mut seen, &mut reached);
            }
            if reached.contains(&name.as_str()) {
                let (doc, mut value) = (definition.doc.clone(), value.clone());
                self.keep_quotable(&mut value, &name);
                self.definitions.insert(name, Definition { doc, body: Body::Recursive(value) });
            }
        }
    }

    /// Moves calls and literals out of a type that will stand in quotes.
    fn keep_quotable(&mut self, value: &mut Expr, name: &str) {
        match value {
            Expr::Bracket(open, ..) if open == "Annotated[" || open == "Literal[" => {
                *value = self.named(value.clone(), &format!("{name} Option"));
            }
            Expr::Bracket(_, items, _) | Expr::Union(items) => {
                items.iter_mut().for_each(|item| self.keep_quotable(item, name));
            }
            _ => {}
        }
    }

    /// Lists `name` after what it uses, looking only into the bodies that `follow` picks.
    fn visit<'a>(
        &'a self,
        name: &'a str,
        follow: &dyn Fn(&Body) -> bool,
        seen: &mut BTreeSet<&'a str>,
        order: &mut Vec<&'a str>,
    ) {
        let Some(definition) = self.definitions.get(name).filter(|_| seen.insert(name)) else { return };
        if follow(&definition.body) {
            definition.names().into_iter().for_each(|used| self.visit(used, follow, seen, order));
        }
        order.push(name);
    }

    fn imports(&self) -> String {
        let used: BTreeSet<_> = self.definitions.values().flat_map(Definition::names).collect();
        let line = |(module, names): &(&str, &[&str])| {
            let names: Vec<_> = names.iter().copied().filter(|name| used.contains(name)).collect();
            (!names.is_empty()).then(|| format!("from {module} import {}\n", names.join(", ")))
        };
        let groups = IMPORTS.iter().map(|group| group.iter().filter_map(line).collect::<String>());
        groups.filter(|group| !group.is_empty()).fold(String::new(), |text, group| text + "\n" + &group)
    }
}

impl Definition {
    fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        match &self.body {
            Body::Alias(value) => {
                names.push("TypeAlias");
                value.collect_names(&mut names);
            }
            Body::Recursive(value) => {
                names.push("TypeAliasType");
                value.collect_names(&mut names);
            }
            Body::Class(class) => {
                names.push(class.base);
                for field in &class.fields {
                    field.annotation.collect_names(&mut names);
                    names.extend((field.name != field.property).then_some("Field"));
                }
                if let Some(rule) = &class.rule {
                    rule.collect_names(&mut names);
                }
            }
        }
        names
    }

    fn render(&self, name: &str) -> String {
        let doc = |indent| self.doc.as_ref().map(|doc| docstring(doc, indent));
        let statement = match &self.body {
            Body::Alias(value) => value.lines(0, &format!("{name}: TypeAlias = "), ""),
            Body::Recursive(value) => Expr::call("TypeAliasType", vec![Expr::text(name), Expr::text(&value.flat())])
                .lines(0, &format!("{name} = "), ""),
            Body::Class(class) => {
                let fields = Some(class.fields.iter().map(Field::render).collect::<String>()).filter(|f| !f.is_empty());
                let rule = class.rule.as_ref().map(|rule| rule.lines(4, "conforms_to = ", ""));
                let parts: Vec<_> = [doc(4), fields, rule].into_iter().flatten().collect();
                let body = if parts.is_empty() { "    pass\n".to_owned() } else { parts.join("\n") };
                return format!("class {name}({}):\n{body}", class.base);
            }
        };
        statement + &doc(0).unwrap_or_default()
    }
}

impl Field {
    fn render(&self) -> String {
        let head = format!("{}: {}", self.name, self.annotation.flat());
        let statement = if self.name != self.property {
            // Pyright would make a plain `alias` the name of the constructor's parameter.
            let aliases =
                ["validation_alias", "serialization_alias"].map(|k| Expr::keyword(k, Expr::text(&self.property)));
            let default = (!self.required).then(|| Expr::keyword("default", Expr::name("None")));
            Expr::call("Field", default.into_iter().chain(aliases).collect()).lines(4, &format!("{head} = "), "")
        } else {
            format!("    {head}{}\n", if self.required { "" } else { " = None" })
        };
        statement + &self.doc.as_ref().map(|doc| docstring(doc, 4)).unwrap_or_default()
    }
}
