//! Writes `spec_hash` into a configuration, leaving every other byte as it is.

use ziac_core::{Db, File};
use ziac_syntax::{Json, parse_yaml};

use crate::Refusal;

const FIELD: &str = "spec_hash";

/// The file's new text, or nothing where it has the hash already.
pub(super) fn written_into(db: &dyn Db, file: File, hash: &str) -> Result<Option<String>, Refusal> {
    if ziac_core::read::document(db, file).root.text_of(FIELD) == Some(hash) {
        return Ok(None);
    }
    let name = file.name(db);
    let by_hand = || Refusal::failed(format!("cannot add to `{name}`"), format!("give it the line `{FIELD}: {hash}`"));
    edited(file.text(db), hash).map(Some).ok_or_else(by_hand)
}

/// Tries each way in which the field may be written, and takes the first that changes nothing else.
fn edited(text: &str, hash: &str) -> Option<String> {
    let root = parse_yaml(text).root;
    let spliced = |from: u32, to: u32, new: &str| {
        Some(format!("{}{new}{}", text.get(..from as usize)?, text.get(to as usize..)?))
    };
    let ways = match root.entries().iter().find(|entry| entry.key == FIELD) {
        Some(entry) => {
            let old = entry.node.span;
            let quote = old.of(text).get(..1).filter(|first| ["\"", "'"].contains(first)).unwrap_or_default();
            let whole = spliced(entry.key_span.start, old.end, &format!("{FIELD}: {hash}"));
            vec![spliced(old.start, old.end, &format!("{quote}{hash}{quote}")), whole]
        }
        None => {
            let keys = root.entries().iter().map(|entry| entry.key_span.start);
            let start = keys.filter(|start| *start >= root.span.start).min()?;
            let before = text.get(..start as usize)?.rsplit('\n').next()?;
            let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let gap = if before.trim().is_empty() { format!("{end}{before}") } else { " ".into() };
            let ways = [format!("{FIELD}: {hash}{gap}"), format!("\"{FIELD}\": \"{hash}\",{gap}")];
            ways.iter().map(|new| spliced(start, start, new)).collect()
        }
    };
    let mut expected = fields(text)?;
    expected.retain(|(name, _)| name != FIELD);
    expected.push((FIELD.into(), Some(Json::text(hash))));
    expected.sort();
    ways.into_iter().flatten().find(|way| fields(way).as_ref() == Some(&expected))
}

fn fields(text: &str) -> Option<Vec<(String, Option<Json>)>> {
    let parsed = Some(parse_yaml(text)).filter(|parsed| parsed.faults.is_empty())?;
    let entries = parsed.root.entries().iter();
    let mut fields: Vec<_> = entries.map(|it| (it.key.to_string(), it.node.to_json(&mut Vec::new()))).collect();
    fields.sort();
    Some(fields)
}
