//! A diff for a terminal, or as Markdown for a pull request.

use ziac_core::secrets::mask;
use ziac_project::approval::Change;
use ziac_project::diff::{Diff, Direction};

use super::one_line;

/// So that a comment stays under GitHub's limit on its length.
const MOST_IN_A_COMMENT: usize = 50;
const LONGEST_IN_A_COMMENT: usize = 300;

pub fn text(diff: &Diff, is_markdown: bool) -> String {
    let code = |text: &str| if is_markdown { code_span(text) } else { text.into() };
    let mut sections = Vec::new();
    for (direction, title) in [
        (Direction::Loosened, "Loosened, or not shown to be as strict"),
        (Direction::Tightened, "Tightened"),
        (Direction::Added, "Added"),
        (Direction::Reworded, "Reworded"),
    ] {
        let own = diff.changes.iter().filter(|sorted| sorted.direction == direction);
        sections.push((title, own.map(|sorted| change(&sorted.change, &code)).collect::<Vec<_>>()));
    }
    let deployments = diff.deployments.iter().flat_map(|it| {
        let own = it.changes.iter().map(|own| format!("{}: {}", code(&it.config), change(own, &code)));
        [format!("{} must be built, evaluated and deployed again", code(&it.config))].into_iter().chain(own)
    });
    let approvals = diff
        .approvals
        .iter()
        .map(|it| format!("{}, by {} ({})", it.subject, code(&it.role), code(&it.members.join(" or "))));
    sections.extend([
        ("Code to look at", diff.code.iter().map(|it| code(it)).collect()),
        ("Criteria that test it", diff.criteria.iter().map(|it| code(it)).collect()),
        ("Deployments", deployments.collect()),
        ("Approvals to renew", approvals.collect()),
    ]);
    let (heading, subheading, bullet, most) =
        if is_markdown { ("## ", "### ", "- ", MOST_IN_A_COMMENT) } else { ("", "", "  ", usize::MAX) };
    let mut lines = vec![format!(
        "{heading}{} since {}",
        if diff.is_empty() { "No change of meaning" } else { "Changes" },
        diff.against
    )];
    for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.extend([String::new(), format!("{subheading}{title}")]);
        lines.extend(items.iter().take(most).map(|item| format!("{bullet}{item}")));
        lines.extend((items.len() > most).then(|| format!("{bullet}and {} more", items.len() - most)));
    }
    lines.iter().map(|line| one_line(&mask(line)) + "\n").collect()
}

fn code_span(text: &str) -> String {
    // Masked before it is cut, since half a credential no longer looks like one.
    let text = mask(text).replace('`', "'");
    let cut = if text.chars().nth(LONGEST_IN_A_COMMENT).is_some() { "…" } else { "" };
    format!("`{text:.LONGEST_IN_A_COMMENT$}{cut}`")
}

/// Two texts as a unified diff.
pub fn patch(before: &str, after: &str, [old, new]: [&String; 2]) -> String {
    let (before, after) = (mask(before), mask(after));
    let diff = similar::TextDiff::from_lines(&*before, &*after);
    let lines = diff.unified_diff().header(old, new).to_string();
    lines.lines().map(|line| format!("{:.200}\n", one_line(line))).collect()
}

/// A file or a type is known only by its digest, which tells a reader nothing.
pub fn change(Change { field, before, after }: &Change, code: &dyn Fn(&str) -> String) -> String {
    let shown = |value: &String| (!value.is_empty() && !value.starts_with("sha256:")).then(|| code(value));
    let (field, sides) = (code(field), [before, after].map(|side| side.as_ref().map(shown)));
    match sides {
        [Some(Some(before)), Some(Some(after))] => format!("{field}: {before} → {after}"),
        [Some(_), Some(Some(after))] => format!("{field} is now {after}"),
        [Some(_), Some(None)] => format!("{field} has changed"),
        [None, Some(Some(after))] => format!("{field} is new: {after}"),
        [None, _] => format!("{field} is new"),
        [Some(Some(before)), None] => format!("{field} is gone; it was {before}"),
        [Some(None), None] => format!("{field} is gone"),
    }
}
