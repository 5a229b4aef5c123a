//! Checks that a pattern is one that JavaScript reads with the Unicode flag.

use std::collections::BTreeSet;

use ziac_syntax::MAX_DEPTH;

const LONGEST: usize = 4096;

/// On failure, gives the message and the action that clears it.
pub(in crate::types) fn check_syntax(source: &str) -> Result<(), (String, String)> {
    let Some(pieces) = pieces(source) else {
        let message = format!("this pattern is past the limit of {LONGEST} characters or {MAX_DEPTH} nested groups");
        return Err((message, "write a simpler pattern, or list the values under `enum`".into()));
    };
    let flags = regress::Flags { unicode: true, no_opt: true, ..Default::default() };
    let Some(error) = pieces.iter().find_map(|piece| regress::Regex::with_flags(piece, flags).err()) else {
        return Ok(());
    };
    let slips = [
        ("(?P<", "write a named group as `(?<name>…)`"),
        ("(?i)", "remove `(?i)`, and put the part that ignores case inside `(?i:…)`"),
        (r"\A", r"write `^` in place of `\A`"),
        (r"\Z", r"write `$` in place of `\Z`"),
        (r"\z", r"write `$` in place of `\z`"),
    ];
    let action = match slips.iter().find(|(slip, _)| source.contains(slip)) {
        Some((_, action)) => action,
        None if error.text.contains("escape") => {
            r"remove each `\` that stands before a character with no special meaning"
        }
        None => "correct it, as a JavaScript regular expression with the `u` flag",
    };
    Err((format!("this pattern cannot be read: {}", error.text.to_lowercase()), action.into()))
}

/// Patterns that are all valid exactly when the source is, or `None` past a limit.
/// The library builds large tables for each property and each class that ignores case, so those stand apart.
fn pieces(source: &str) -> Option<BTreeSet<String>> {
    if source.chars().count() > LONGEST {
        return None;
    }
    let (mut pieces, mut outline) = (BTreeSet::new(), String::new());
    let (mut rest, mut depth, mut in_class) = (source.chars(), 0_usize, false);
    while let Some(character) = rest.next() {
        outline.push(character);
        match character {
            '\\' => match rest.as_str().strip_prefix(['p', 'P']).and_then(|it| it.strip_prefix('{')?.split_once('}')) {
                Some((name, after)) => {
                    pieces.insert(format!(r"\p{{{name}}}"));
                    outline.push('d');
                    rest = after.chars();
                }
                None => outline.extend(rest.next()),
            },
            '[' | ']' => in_class = character == '[',
            '(' if !in_class => {
                depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
                if let Some((flags, after)) = rest.as_str().strip_prefix('?').and_then(|it| it.split_once(':'))
                    && flags.chars().all(|flag| "ims-".contains(flag))
                {
                    pieces.extend((!flags.is_empty()).then(|| format!("(?{flags}:)")));
                    outline.push_str("?:");
                    rest = after.chars();
                }
            }
            ')' if !in_class => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    pieces.insert(outline);
    Some(pieces)
}
