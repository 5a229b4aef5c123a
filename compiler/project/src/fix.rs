//! Applies safe fixes, keeping each file's comments, line ends and encoding.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use ziac_core::output::digest::sha256;
use ziac_core::output::requirements::Requirements;
use ziac_core::report::{Edit, Report};
use ziac_syntax::encoding::{decode, encode};

use crate::{Refusal, cache, check, write};

/// One fix can uncover another, such as a misspelling inside a record that did not parse.
const MOST_ROUNDS: usize = 1000;

/// Gives what is left, the number of layers, and the number of fixes made.
pub fn fix(paths: &[PathBuf], locked: Option<&Requirements>) -> Result<(Report, usize, usize), Refusal> {
    let (mut report, mut layers) = check(paths, locked)?;
    let mut made = 0;
    for _ in 0..MOST_ROUNDS {
        match apply(&report)? {
            0 => break,
            count => made += count,
        }
        (report, layers) = check(paths, locked)?;
    }
    Ok((report, layers, made))
}

fn apply(report: &Report) -> Result<usize, Refusal> {
    let mut by_file: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
    for edit in
        report.diagnostics.iter().filter_map(|it| it.fix.as_ref()).filter(|fix| fix.safe).flat_map(|fix| &fix.edits)
    {
        by_file.entry(&edit.span.file).or_default().push(edit);
    }
    let mut made = 0;
    for (name, mut edits) in by_file {
        edits.sort_by_key(|edit| edit.span.bytes.start);
        edits.dedup_by(|later, first| later.span.bytes.start < first.span.bytes.end);
        let path = &edits[0].span.path;
        if cache::package_of(path).is_some() {
            continue;
        }
        // A file that changed since it was checked is someone's newer work.
        let current = std::fs::read(path).ok().and_then(|bytes| decode(&bytes).ok());
        let is_checked =
            |(text, _): &(String, _)| report.sources.get(name).is_some_and(|source| source.digest == sha256(text));
        let Some((before, encoding)) = current.filter(is_checked) else { continue };
        let text = spliced(&before, edits.iter().map(|edit| (edit.span.bytes.clone(), edit.text.as_str())));
        if text != before {
            write::file(path, &encode(&text, encoding))?;
            made += edits.len();
        }
    }
    Ok(made)
}

/// Makes edits that are in order and apart, in one pass: in place, each would move all the text after it.
pub fn spliced<'text>(before: &str, edits: impl Iterator<Item = (Range<usize>, &'text str)>) -> String {
    let (mut text, mut kept_from) = (String::with_capacity(before.len()), 0);
    for (range, new) in edits {
        text.extend([before.get(kept_from..range.start).unwrap_or_default(), new]);
        kept_from = range.end;
    }
    text + before.get(kept_from..).unwrap_or_default()
}
