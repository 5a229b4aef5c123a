//! Checks the keys and the trigger of each scenario. Their contents may be invalid on purpose.

use rustc_hash::FxHashSet;
use ziac_syntax::{Span, Value};

use crate::fields::{Holds, Names};
use crate::read::artifact::tree;
use crate::spec::Spec;
use crate::suggest::suggest;
use crate::words::{one_of, quoted};
use crate::{Diagnostic, File, Loc, rules};

const KEYS: [&str; 7] = ["trigger", "input", "turns", "resources", "tools", "reviews", "script"];

pub(super) fn check(spec: &Spec<'_>, out: &mut Vec<Diagnostic>) {
    let mut seen = FxHashSet::default();
    let files = spec.all(Names::Criterion).iter().filter_map(|it| Some(it.get("scenario")?.artifact()?.file));
    for file in files.filter(|file| seen.insert(*file)) {
        scenario(spec, file, out);
    }
}

fn scenario(spec: &Spec<'_>, file: File, out: &mut Vec<Diagnostic>) {
    let root = tree(spec.db, file, Holds::Json);
    let inside_quotes = |span: Span, text: &str| Loc::in_file(file, span.within(text.len(), Span::new(0, text.len())));
    if !matches!(root.value, Value::Map(_) | Value::Broken) {
        let message = format!("a scenario is a JSON object, and this is {}", root.describe());
        out.push(rules::BAD_SCENARIO.at(
            Loc::in_file(file, root.span),
            message,
            format!("use the keys {}", one_of(KEYS)),
        ));
    }
    for entry in root.entries().iter().filter(|entry| !KEYS.contains(&entry.key.as_str())) {
        let message = format!("{} is not a key of a scenario", quoted(&entry.key));
        let fault =
            rules::BAD_SCENARIO.at(inside_quotes(entry.key_span, &entry.key), message, format!("use {}", one_of(KEYS)));
        out.push(unsafe_fix(
            fault.suggest(suggest(&entry.key, KEYS.into_iter().filter(|key| root.get(key).is_none()))),
        ));
    }
    let triggers = spec.table(Names::Trigger);
    if let Some(trigger) = root.get("trigger").filter(|_| triggers.is_complete && !triggers.records.is_empty()) {
        let name = trigger.text().map_or("", |name| name);
        if !triggers.has(name) {
            let message = match trigger.text() {
                Some(_) => format!("this scenario starts from the trigger {}, which the spec lacks", quoted(name)),
                None => format!("`trigger` takes the id of a trigger, and this is {}", trigger.describe()),
            };
            let fault = rules::BAD_SCENARIO.at(
                inside_quotes(trigger.span, name),
                message,
                format!("write {}", one_of(triggers.ids())),
            );
            out.push(unsafe_fix(fault.suggest(suggest(name, triggers.ids()))));
        }
    }
}

/// A scenario is an expectation, so only a person changes it.
fn unsafe_fix(mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.fix.iter_mut().for_each(|fix| fix.safe = false);
    diagnostic
}
