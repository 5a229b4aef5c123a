//! The type of a part of a value: a field, one element or every element.

use std::sync::Arc;

use ziac_syntax::Json;
use ziac_syntax::selector::Step;

use super::schema::{Count, Field, Form, ObjectRule, Rule, bulk};
use super::solver::{Solver, parts, resolve};
use super::work::{Outcome, Stop, Work};
use super::{Kinds, Type};

/// What one step finds.
pub(super) struct Part {
    pub ty: Type,
    pub always: bool,
    pub declared: bool,
}

/// A walk over a type's unions and references. It has its own allowance: when the solver's runs out, the walk
/// goes on, and keeps every branch that it cannot rule out.
pub(super) struct Walk<'walk, 'a> {
    solver: &'walk mut Solver<'a>,
    work: &'walk Work,
    /// `None` stands for every element of a list.
    step: Option<&'walk Step>,
    /// The values in which the step finds something.
    having: Type,
    /// Those that it has passed, which hold the fields that the type declares.
    objects: Vec<Arc<ObjectRule>>,
}

/// The field's type, where the type is a plain object that requires it.
pub(super) fn required_field<'ty>(ty: &'ty Type, step: &Step) -> Option<&'ty Type> {
    match (ty.parts()?, step) {
        ((Kinds::OBJECT, [Rule::Object(object)]), Step::Field(name)) => {
            object.field(name).filter(|field| field.required && field.ty.parts().is_some()).map(|field| &field.ty)
        }
        _ => None,
    }
}

/// The values that have a value of `inner` at the step.
pub(super) fn holding(step: &Step, inner: Type) -> Type {
    /// Past this index the elements before it are not spelled out, and only the list's length is kept.
    const FARTHEST: usize = 10_000;
    match step {
        Step::Field(name) => Type::object(vec![Field { name: name.clone(), ty: inner, required: true }], None),
        Step::Index(index) => {
            let spelled = !inner.is_any() && *index <= FARTHEST;
            let prefix = if spelled { [vec![Type::any(); *index], vec![inner]].concat() } else { Vec::new() };
            Type::list(prefix, Type::any(), Count::at_least((*index as u64).saturating_add(1)))
        }
    }
}

impl<'walk, 'a> Walk<'walk, 'a> {
    pub fn new(solver: &'walk mut Solver<'a>, work: &'walk Work, step: Option<&'walk Step>) -> Self {
        let having = holding(step.unwrap_or(&Step::Index(0)), Type::any());
        Self { solver, work, step, having, objects: Vec::new() }
    }

    /// `None` if the type is broken.
    pub fn part(&mut self, ty: &Type) -> Option<Part> {
        match self.judged_part(ty) {
            Ok(part) => Some(part),
            Err(Stop::Broken) => None,
            Err(_) => Some(Part { ty: Type(Form::Unknown), always: false, declared: true }),
        }
    }

    pub fn take_objects(&mut self) -> Vec<Arc<ObjectRule>> {
        std::mem::take(&mut self.objects)
    }

    fn judged_part(&mut self, ty: &Type) -> Outcome<Part> {
        let mut part = self.visit(ty, &[])?;
        parts(&part.ty)?;
        if part.always && part.declared {
            return Ok(part);
        }
        let whole = (ty.clone(), true);
        let never = self.proves_empty(&[whole.clone(), (self.having.clone(), true)]);
        part.always = part.always || self.proves_empty(&[whole, (self.having.clone(), false)]);
        if never {
            part.ty = Type::never();
        }
        part.declared |= never && part.always || !never && matches!(self.step, Some(Step::Index(_)));
        Ok(part)
    }

    fn proves_empty(&mut self, question: &[(Type, bool)]) -> bool {
        matches!(self.solver.solve(question), Ok(None))
    }

    /// `context` holds the other types that the value is in, which may rule out branches of this one.
    fn visit(&mut self, ty: &Type, context: &[Type]) -> Outcome<Part> {
        let _level = self.work.deeper()?;
        let ty = resolve(self.solver.definitions, ty, self.work)?;
        let (kinds, rules) = parts(ty)?;
        let container = if matches!(self.step, Some(Step::Field(_))) { Kinds::OBJECT } else { Kinds::LIST };
        if !kinds.contains(container) {
            return Ok(Part { ty: Type::never(), always: kinds == Kinds::NONE, declared: false });
        }
        let (mut types, mut always, mut declared) = (Vec::new(), false, false);
        for (index, rule) in rules.iter().enumerate() {
            self.work.spend(20 + context.len() + rules.len())?;
            let beside = || {
                let others = rules.iter().enumerate().filter(|(at, _)| *at != index).map(|(_, rule)| rule.clone());
                let others = Some(Type::new(kinds, others.collect())).filter(|others| !others.is_any());
                context.iter().cloned().chain(others).collect::<Vec<_>>()
            };
            let part = match (rule, self.step) {
                (Rule::Object(object), Some(Step::Field(name))) => {
                    self.objects.push(Arc::clone(object));
                    let is_map = object.others.as_ref().is_some_and(|others| !others.is_never());
                    let (always, declared) =
                        (kinds == container && object.requires(name), object.field(name).is_some());
                    Part { ty: object.member(name).clone(), always, declared: declared || is_map }
                }
                (Rule::List(list), Some(Step::Index(index))) => {
                    let always = kinds == container && (*index as u64) < list.count.min;
                    Part { ty: list.element(*index).clone(), always, declared: always }
                }
                (Rule::List(list), None) => {
                    let elements = list.prefix.iter().chain([&list.rest]).take(list.count.max as usize);
                    Part { ty: Type::any_of(elements.cloned().collect()), always: false, declared: true }
                }
                (Rule::Values(values), _) => {
                    let mut part = self.union(&values.containers, &beside())?;
                    part.always &= values.containers.len() == values.sorted.len();
                    part
                }
                (Rule::AnyOf(branches) | Rule::OneOf(branches), _) => self.union(branches, &beside())?,
                (Rule::Also(part), _) => self.visit(part, &beside())?,
                (Rule::Ref(reference), _) => self.visit(self.solver.target(reference)?, &beside())?,
                _ => continue,
            };
            types.push(part.ty);
            always |= part.always;
            declared |= part.declared;
        }
        Ok(Part { ty: Type::all_of(types), always, declared })
    }

    fn union(&mut self, branches: &[Type], context: &[Type]) -> Outcome<Part> {
        let (mut types, mut always, mut declared) = (Vec::new(), true, false);
        for branch in branches {
            let part = self.visit(branch, context)?;
            let question: Vec<_> = context.iter().chain([branch, &self.having]).map(|it| (it.clone(), true)).collect();
            if !part.ty.is_never() && !self.proves_empty(&question) {
                types.push(part.ty);
            }
            always &= part.always;
            declared |= part.declared;
        }
        Ok(Part { ty: Type::any_of(types), always, declared })
    }
}

impl Solver<'_> {
    /// A list that holds every value of the type, and perhaps more, if enums, booleans and null bound it.
    pub fn listed(&self, ty: &Type) -> Outcome<Option<Vec<Json>>> {
        let _level = self.work.deeper()?;
        let (kinds, rules) = parts(self.resolve(ty)?)?;
        if (Kinds::NULL | Kinds::BOOL).contains(kinds) {
            let values = [Json::Null, Json::Bool(false), Json::Bool(true)];
            return Ok(Some(values.into_iter().filter(|value| kinds.contains(Kinds::of(value))).collect()));
        }
        for rule in rules {
            let listed = match rule {
                Rule::Values(values) => Some(values.sorted.clone()),
                Rule::Also(part) => self.listed(part)?,
                Rule::Ref(reference) => self.listed(self.target(reference)?)?,
                Rule::AnyOf(branches) | Rule::OneOf(branches) => {
                    let lists = branches.iter().map(|branch| self.listed(branch));
                    lists.collect::<Outcome<Option<Vec<_>>>>()?.map(|lists| lists.concat())
                }
                _ => None,
            };
            if let Some(values) = listed {
                self.work.spend(values.iter().map(bulk).sum::<u64>())?;
                return Ok(Some(values));
            }
        }
        Ok(None)
    }
}
