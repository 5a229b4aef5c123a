//! Turns a parsed schema into a [`Type`]. Follows no reference: the caller links those.

use std::sync::Arc;

use ziac_syntax::{Entry, Node, Span, Text, Value};

use super::keywords::takes_text;
use super::pattern::{Format, Pattern};
use super::reader::{Reader, SchemaFault};
use super::schema::{Bound, Count, Field, ListRule, ObjectRule, Rule};
use super::{Kinds, Reference, Type};

/// Each `$ref` goes to `link` with its span; `None` from it means that the caller reported the reference.
/// A faulty part is broken, and the rest stays usable.
pub fn compile(
    node: &Node,
    link: &mut dyn FnMut(&str, Span) -> Option<Reference>,
    faults: &mut Vec<SchemaFault>,
) -> Type {
    Compiler { link, read: Reader { faults } }.schema(node)
}

struct Compiler<'a> {
    link: &'a mut dyn FnMut(&str, Span) -> Option<Reference>,
    read: Reader<'a>,
}

/// One schema's keywords, gathered before those that belong together become one rule.
struct Draft<'node> {
    kinds: Kinds,
    title: Option<Text>,
    rules: Vec<Rule>,
    length: Count,
    list: ListRule,
    object: ObjectRule,
    required: &'node [Node],
}

impl Compiler<'_> {
    fn schema(&mut self, node: &Node) -> Type {
        let Value::Map(entries) = &node.value else {
            return match self.read.boolean_schema(node) {
                Some(true) => Type::any(),
                Some(false) => Type::never(),
                None => Type::broken(),
            };
        };
        let mut draft = Draft {
            kinds: Kinds::ANY,
            title: None,
            rules: Vec::new(),
            length: Count::ANY,
            list: ListRule { prefix: Vec::new(), rest: Type::any(), count: Count::ANY, unique: false },
            object: ObjectRule { fields: Vec::new(), others: None, names: Type::any(), count: Count::ANY },
            required: &[],
        };
        let mut sound = true;
        for entry in entries.iter() {
            sound &= self.keyword(&entry.key, entry, node, &mut draft).is_some();
        }
        if sound { draft.finish() } else { Type::broken() }
    }

    fn keyword<'node>(&mut self, key: &str, entry: &'node Entry, parent: &Node, to: &mut Draft<'node>) -> Option<()> {
        let node = &entry.node;
        match key {
            "type" => to.kinds = self.read.kinds(entry)?,
            "properties" => {
                let entries = self.read.named_types(key, node)?;
                let field = |it: &Entry| Field { name: it.key.clone(), ty: self.schema(&it.node), required: false };
                to.object.fields = entries.iter().map(field).collect();
            }
            "required" => to.required = self.read.names(node)?,
            "additionalProperties" => {
                let others = self.schema(node);
                // `{}` declares a map of any values, where `true` only repeats the default.
                to.object.others = (!others.is_any() || matches!(node.value, Value::Map(_))).then_some(others);
            }
            "propertyNames" => to.object.names = self.schema(node),
            "items" => to.list.rest = self.read.single_type(entry).map(|node| self.schema(node))?,
            "prefixItems" => to.list.prefix = self.schemas(key, node)?,
            "enum" => to.rules.push(Rule::values(self.read.values(node)?)),
            "const" => to.rules.push(Rule::values(vec![self.read.value(node)?])),
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                let (upper, exclusive) = (key.ends_with("aximum"), key.starts_with('e'));
                to.add(Rule::Bound(Bound { value: self.read.number(key, node)?, upper, exclusive }));
            }
            "multipleOf" => to.add(Rule::MultipleOf(self.read.divisor(node)?)),
            "minLength" => to.length.min = self.read.count(key, node)?,
            "maxLength" => to.length.max = self.read.count(key, node)?,
            "minItems" => to.list.count.min = self.read.count(key, node)?,
            "maxItems" => to.list.count.max = self.read.count(key, node)?,
            "minProperties" => to.object.count.min = self.read.count(key, node)?,
            "maxProperties" => to.object.count.max = self.read.count(key, node)?,
            "uniqueItems" => to.list.unique = self.read.flag(key, node)?,
            "pattern" => to.add(Rule::Pattern(Pattern::Written(self.read.pattern(node)?))),
            "format" => {
                to.rules.extend(Format::named(self.read.text(key, node)?).map(Pattern::Format).map(Rule::Pattern));
            }
            "anyOf" => to.add(Rule::AnyOf(self.schemas(key, node)?.into())),
            "oneOf" => to.add(Rule::OneOf(self.schemas(key, node)?.into())),
            "allOf" => to.rules.extend(self.schemas(key, node)?.into_iter().map(Rule::Also)),
            "$ref" => to.add(Rule::Ref((self.link)(self.read.text(key, node)?, node.span)?)),
            // What follows changes no value's validity, so a fault in it leaves the type usable.
            "$defs" | "definitions" => {
                for entry in self.read.named_types(key, node).unwrap_or_default() {
                    self.schema(&entry.node);
                }
            }
            "title" => to.title = self.read.text(key, node).cloned(),
            "deprecated" | "readOnly" | "writeOnly" => _ = self.read.flag(key, node),
            "default" | "examples" | "discriminator" => _ = self.read.value(node),
            _ if takes_text(key) => _ = self.read.text(key, node),
            _ if key.starts_with("x-") => _ = self.read.value(node),
            _ => {
                let meant = self.read.unknown_keyword(entry, parent)?;
                return self.keyword(meant, entry, parent, to);
            }
        }
        Some(())
    }

    fn schemas(&mut self, key: &str, node: &Node) -> Option<Vec<Type>> {
        Some(self.read.types(key, node)?.iter().map(|node| self.schema(node)).collect())
    }
}

impl Draft<'_> {
    /// Most schemas have one or two rules, and a vector's first growth would make room for four.
    fn add(&mut self, rule: Rule) {
        if self.rules.is_empty() {
            self.rules.reserve_exact(2);
        }
        self.rules.push(rule);
    }

    fn finish(self) -> Type {
        let Self { kinds, title, mut rules, length, list, mut object, required } = self;
        let by_name = |one: &Field, other: &Field| one.name.cmp(&other.name);
        object.fields.sort_unstable_by(by_name);
        let mut undescribed = Vec::new();
        for name in required.iter().filter_map(Node::text) {
            let index = object.fields.binary_search_by(|field| field.name.cmp(name));
            match index.ok().and_then(|index| object.fields.get_mut(index)) {
                Some(field) => field.required = true,
                None => undescribed.push(Field { name: name.clone(), ty: object.other().clone(), required: true }),
            }
        }
        if !undescribed.is_empty() {
            object.fields.append(&mut undescribed);
            object.fields.sort_by(by_name);
            object.fields.dedup();
        }
        let mut add = |rule| {
            rules.reserve_exact(1);
            rules.push(rule);
        };
        if length != Count::ANY {
            add(Rule::Length(length));
        }
        if !list.prefix.is_empty() || !list.rest.is_any() || list.count != Count::ANY || list.unique {
            add(Rule::List(Arc::new(list)));
        }
        if !object.fields.is_empty() || object.others.is_some() || !object.names.is_any() || object.count != Count::ANY
        {
            add(Rule::Object(Arc::new(object)));
        }
        Type::titled(kinds, rules, title)
    }
}
