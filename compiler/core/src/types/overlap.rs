//! Tells cheaply which branches of a `oneOf` cannot share a value, so that a tagged union costs what `anyOf` does.

use std::rc::Rc;
use std::sync::Arc;

use ziac_syntax::Text;

use super::schema::{ObjectRule, Rule, Values, bulk};
use super::solver::{Solver, parts};
use super::work::Outcome;
use super::{Kinds, Type};

pub(super) struct Overlaps {
    /// For each branch, the others that may share a value with it.
    pub rivals: Vec<Vec<usize>>,
    /// Keeps alive the address under which this is filed.
    _branches: Arc<[Type]>,
}

/// Some of what is true of every value of a type.
pub(super) struct Outline {
    pub kinds: Kinds,
    pub values: Option<Arc<Values>>,
    objects: Vec<Arc<ObjectRule>>,
    /// The fields that allow only listed values.
    pub tags: Vec<Tag>,
}

pub(super) struct Tag {
    pub name: Text,
    pub values: Arc<Values>,
    required: bool,
}

impl Overlaps {
    pub fn is_none(&self) -> bool {
        self.rivals.iter().all(Vec::is_empty)
    }
}

impl Solver<'_> {
    pub fn overlaps_of(&mut self, branches: &Arc<[Type]>) -> Outcome<Rc<Overlaps>> {
        self.work.spend(branches.len() / 8)?;
        let key = branches.as_ptr() as usize;
        if let Some(known) = self.overlaps.get(&key) {
            return Ok(known.clone());
        }
        let outlines = branches.iter().map(|branch| self.outline(branch)).collect::<Outcome<Vec<_>>>()?;
        let mut rivals = vec![Vec::new(); branches.len()];
        for (index, one) in outlines.iter().enumerate() {
            for (earlier, other) in outlines.iter().enumerate().take(index) {
                if !self.apart(one, other)? {
                    self.work.spend(4)?;
                    rivals[index].push(earlier);
                    rivals[earlier].push(index);
                }
            }
        }
        Ok(self.overlaps.entry(key).or_insert(Rc::new(Overlaps { rivals, _branches: branches.clone() })).clone())
    }

    pub fn outline(&self, ty: &Type) -> Outcome<Outline> {
        let mut outline = self.surface(ty)?;
        for field in outline.objects.iter().flat_map(|object| &object.fields) {
            let tag = |values| Tag { name: field.name.clone(), values, required: field.required };
            outline.tags.extend(self.surface(&field.ty)?.values.map(tag));
        }
        Ok(outline)
    }

    fn surface(&self, ty: &Type) -> Outcome<Outline> {
        const MOST_PARTS: usize = 32;
        let mut outline = Outline { kinds: Kinds::ANY, values: None, objects: Vec::new(), tags: Vec::new() };
        let mut todo = vec![ty];
        for _ in 0..MOST_PARTS {
            let Some(ty) = todo.pop() else { break };
            let (kinds, rules) = parts(self.resolve(ty)?)?;
            self.work.spend(4 + rules.len())?;
            outline.kinds = outline.kinds & kinds;
            for rule in rules {
                match rule {
                    Rule::Values(values) => outline.values = Some(values.clone()),
                    Rule::Object(object) => outline.objects.push(object.clone()),
                    Rule::Also(part) => todo.push(part),
                    Rule::Ref(reference) => todo.push(self.target(reference)?),
                    _ => {}
                }
            }
        }
        Ok(outline)
    }

    fn apart(&self, one: &Outline, other: &Outline) -> Outcome<bool> {
        let mut steps = 1;
        let mut disjoint = |one: &Values, other: &Values| {
            !one.sorted.iter().inspect(|value| steps += bulk(value) / 4).any(|value| other.contains(value))
        };
        let shared = one.kinds & other.kinds;
        let mut apart = shared == Kinds::NONE;
        apart =
            apart || one.values.as_ref().zip(other.values.as_ref()).is_some_and(|(one, other)| disjoint(one, other));
        if !apart && shared == Kinds::OBJECT {
            self.work.spend(one.tags.len() * other.tags.len())?;
            // A field that either side requires is in every value that they share.
            let mut pairs = one.tags.iter().flat_map(|tag| other.tags.iter().map(move |rival| (tag, rival)));
            apart = pairs.any(|(tag, rival)| {
                tag.name == rival.name && (tag.required || rival.required) && disjoint(&tag.values, &rival.values)
            });
            let mut forbids = |one: &Outline, other: &Outline| {
                let mut required = other.objects.iter().flat_map(|object| object.required()).inspect(|_| steps += 2);
                required.any(|field| one.objects.iter().any(|object| object.member(&field.name).is_never()))
            };
            apart = apart || forbids(one, other) || forbids(other, one);
        }
        self.work.spend(steps)?;
        Ok(apart)
    }
}
