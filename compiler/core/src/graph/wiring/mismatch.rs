//! Words a type mismatch in the author's own selectors.

use ziac_syntax::selector::{Spelled, Step};

use crate::spec::Spec;
use crate::types::{Fit, Mismatch, Type};
use crate::words::quoted;
use crate::{Diagnostic, Item, Loc, rules};

/// How a value gets to a consumer.
pub(crate) struct Edge<'edge> {
    /// Where to point when no one selector is at fault.
    pub at: Loc,
    /// The node whose input it is. Nothing for the payload that a schedule gives its `each` action.
    pub whole: Option<&'edge str>,
    pub with: Option<&'edge Item>,
    /// Given where the value depends on the trigger.
    pub trigger: Option<&'edge Item>,
}

/// `consumer` is a record with an `input`.
pub(crate) fn judge(spec: &Spec<'_>, value: &Type, consumer: &Item, edge: &Edge<'_>) -> Option<Diagnostic> {
    let fault = match spec.types.fits(value, &consumer.type_of("input")) {
        Fit::Holds | Fit::Unjudged => return None,
        Fit::Breaks(mismatch) => edge.mismatch(spec, *mismatch, consumer.id()),
        Fit::Undecided(why) => rules::TYPE_UNDECIDED.at(
            edge.at,
            format!("ziac cannot prove that {} always fits `{}`: {why}", edge.whole(), consumer.id()),
            "use one type on both sides, or leave it to the check that the worker makes on every run",
        ),
    };
    let title = spec.types.title(&consumer.type_of("input"));
    let named = title.map_or(String::new(), |title| format!(", {}", quoted(&title)));
    Some(fault.related(consumer.get("input")?.loc, format!("`{}` takes this type{named}", consumer.id())))
}

impl Edge<'_> {
    fn whole(&self) -> String {
        self.whole.map_or("the schedule's payload".into(), |node| format!("the input of `{node}`"))
    }

    fn mismatch(&self, spec: &Spec<'_>, mismatch: Mismatch, consumer: &str) -> Diagnostic {
        let Mismatch { witness, path, given, taken, .. } = mismatch;
        let field = match (self.with, path.first()) {
            (Some(with), Some(Step::Field(name))) => with.member(name).map(|member| &member.item),
            _ => None,
        };
        // The selector that the value comes through, and the rest of the path after it.
        let through = field
            .map(|field| (field, &path[1..]))
            .or(self.with.filter(|it| it.selector().is_some()).map(|it| (it, &path[..])));
        let selector = through.and_then(|(item, rest)| Some([&item.selector()?.steps, rest].concat()));
        let part = match &selector {
            Some(steps) => quoted(&Spelled(steps).to_string()),
            None if path.is_empty() => self.whole(),
            None => format!("{} in {}", quoted(&Spelled(&path).to_string()), self.whole()),
        };
        let when = when_started_by(self.trigger);
        let action = match (through, self.with) {
            (None, Some(_)) if path.len() == 1 => format!("add {} to `with`", quoted(&Spelled(&path).to_string())),
            (None, None) if self.whole.is_some() => {
                format!("choose the input with `with`, or let `{consumer}` take this one")
            }
            _ => format!("make the type that gives this value stricter, or let `{consumer}` accept the value"),
        };
        let message = format!("{part} {given}{when}; `{consumer}` {taken}");
        let mut fault =
            rules::TYPE_MISMATCH.at(through.map_or(self.at, |(item, _)| item.loc), message, action).witness(witness);
        fault.related.extend(self.trigger.map(|trigger| (trigger.id_loc(), "this trigger".into())));
        fault.related.extend(selector.and_then(|steps| origin(spec, &steps)));
        fault
    }
}

/// The end of a sentence about a value that depends on the trigger.
pub(super) fn when_started_by(trigger: Option<&Item>) -> String {
    trigger.map_or(String::new(), |trigger| format!(" when the trigger `{}` starts the run", trigger.id()))
}

/// Where the value that a selector reads gets its type.
fn origin(spec: &Spec<'_>, steps: &[Step]) -> Option<(Loc, String)> {
    use crate::fields::Names;
    match steps {
        [Step::Field(root), Step::Field(name), ..] if root == "settings" => {
            Some((spec.root.at(&["settings", name])?.loc, "the setting's value".into()))
        }
        [Step::Field(root), ..] => {
            let node = spec.find(Names::Node, root)?;
            let giver = spec
                .named(Names::Action, node, "action")
                .or_else(|| spec.named(Names::Tool, node, "tool"))
                .unwrap_or(node);
            Some((giver.get("output")?.loc, format!("`{root}` gives this type")))
        }
        _ => None,
    }
}
