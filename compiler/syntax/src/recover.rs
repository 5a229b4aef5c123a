//! Parses YAML, and where that fails blanks each broken field or record, so that the rest is still read.

use crate::cause::diagnose;
use crate::cut::{Unit, has_anchor, units};
use crate::yaml::{Stop, parse};
use crate::{Fault, FaultKind, Parsed, Span};

pub fn parse_yaml(text: &str) -> Parsed {
    let first = match parse(text, &[]) {
        Ok(parsed) => return parsed,
        Err(stop) => fault_of(text, stop),
    };
    if matches!(
        first.kind,
        FaultKind::TooDeep
            | FaultKind::TooManyNodes
            | FaultKind::TooMuchText
            | FaultKind::MergeConflict
            | FaultKind::CodeFence
    ) {
        return Parsed::unreadable(vec![first]);
    }
    let (mut faults, mut blanked) = (Vec::new(), Vec::new());
    let mut mended = text.to_owned();
    for unit in units(text) {
        if let Some(fault) = fault_alone(text, &unit) {
            let value = Span { start: unit.span.start + unit.head as u32, end: unit.span.end };
            let spaces: String = value.of(text).bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
            mended.replace_range(value.range(), &spaces);
            faults.push(fault);
            blanked.push(Span { start: value.start - 1, end: value.end.saturating_sub(1).max(value.start) });
        }
    }
    let Ok(mut parsed) = parse(&mended, &blanked) else {
        return Parsed::unreadable(if faults.is_empty() { vec![first] } else { faults });
    };
    // An anchor may have gone with the blanked text.
    let lost_anchor = blanked.iter().any(|blank| has_anchor(blank.of(text)));
    parsed.faults.retain(|fault| !(lost_anchor && matches!(fault.kind, FaultKind::UnknownAlias(_))));
    parsed.faults.append(&mut faults);
    parsed
}

fn fault_alone(text: &str, unit: &Unit<'_>) -> Option<Fault> {
    let mut alone = unit.prefix();
    let prefix = alone.len() as u32;
    alone.push_str(unit.span.of(text));
    let Fault { span, kind } = fault_of(&alone, parse(&alone, &[]).err()?);
    let moved = |offset: u32| unit.span.start + offset.saturating_sub(prefix);
    Some(Fault::new(Span { start: moved(span.start), end: moved(span.end) }, kind))
}

fn fault_of(text: &str, stop: Stop) -> Fault {
    match stop {
        Stop::Syntax(error) => diagnose(text, &error),
        Stop::Final(fault) => fault,
    }
}
