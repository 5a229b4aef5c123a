//! Each rule's example. The files are the cases of `tests/ui`, so every example that is shown is also run.

const FAMILIES: &[&str] = &[
    include_str!("../../../tests/ui/files.md"),
    include_str!("../../../tests/ui/layers.md"),
    include_str!("../../../tests/ui/contracts.md"),
    include_str!("../../../tests/ui/graph.md"),
    include_str!("../../../tests/ui/builds.md"),
    include_str!("../../../tests/ui/records.md"),
    include_str!("../../../tests/ui/generation.md"),
    include_str!("../../../tests/ui/companies.md"),
];

/// A diff: `-` lines are in the failing example alone, and `+` lines in its repair. Test markers are left out.
pub fn example(rule: &str) -> Option<String> {
    let heading = format!("## {rule}\n```diff\n");
    let (diff, _) = FAMILIES.iter().find_map(|family| family.split_once(&heading))?.1.split_once("```")?;
    Some(diff.lines().flat_map(|line| [line.split("#~").next().unwrap_or(line).trim_end(), "\n"]).collect())
}
