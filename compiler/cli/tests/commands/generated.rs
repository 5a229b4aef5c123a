//! What ref-core builds to, apart from the files that are copied as they are.

use std::path::Path;

use crate::{Examples, files};

fn built(config: &str) -> Vec<(String, String)> {
    let examples = Examples::new();
    examples.ok(&["build", "ref-core", "--config", config, "--no-eval", "--out", "out"]);
    let mut names = files(&examples.path("out"), Path::new(""));
    names.sort();
    let is_generated = |name: &&str| {
        name.split_once("/worker/")
            .map_or(!name.starts_with(".ziac"), |(_, inner)| ["models.py", "contract.json"].contains(&inner))
    };
    let file = |name: &str| (name.to_owned(), examples.read(format!("out/{name}")));
    names.iter().filter_map(|name| name.to_str()).filter(is_generated).map(file).collect()
}

#[test]
fn the_generated_files_are_as_reviewed() {
    let (local, ci) = (built("local"), built("ci"));
    let own_to_ci =
        ci.iter().filter(|(name, _)| name.starts_with(".github") || !name.contains('/') && name.ends_with(".md"));
    for (config, (name, text)) in local.iter().map(|it| ("local", it)).chain(own_to_ci.map(|it| ("ci", it))) {
        insta::assert_snapshot!(
            format!("{config}-{}", name.replace("plugins/ref-core", "plugin").replace('/', "-")),
            text
        );
    }
}

#[test]
fn a_hand_edit_stops_the_build_and_is_shown() {
    let (examples, build) = (Examples::new(), ["build", "ref-core", "--config", "local", "--no-eval"]);
    examples.ok(&build);
    examples.edit("ref-core/dist/local/README.md", "## Install\n", "## Install it my way\n");
    assert!(examples.fails(&build, 1).contains("-## Install\n+## Install it my way\n"));
}
