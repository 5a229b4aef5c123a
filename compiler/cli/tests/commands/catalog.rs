//! `ziac catalog`, and the manifest that it reads.

use serde_json::Value;

use crate::Examples;

/// Two new workers, `kept` and `other`, of which the first has this manifest.
fn tree(manifest: &str) -> Examples {
    let examples = Examples::new();
    examples.ok(&["new", "tree/kept", "--shape", "triage", "--owner", "me@example.org"]);
    examples.ok(&["new", "tree/other", "--shape", "pipeline", "--owner", "me@example.org"]);
    describe(&examples, manifest);
    examples
}

fn describe(examples: &Examples, manifest: &str) {
    examples.edit("tree/kept/agent.spec.md", "\nmode: 2\n", &format!("\nmode: 2\n{manifest}\n"));
}

fn catalog(examples: &Examples) -> Value {
    examples.json(&["catalog", "tree", "--format", "json"])
}

#[test]
fn a_manifest_is_outside_the_hash_the_lock_and_the_approvals() {
    let examples = tree("");
    examples.ok(&["approve", "tree/kept", "--yes"]);
    let before = examples.ok(&["resolve", "tree/kept"]);
    describe(&examples, "manifest: {title: Sorting, tags: [mail], status: partial}");
    assert_eq!(examples.ok(&["resolve", "tree/kept"]), before);
    examples.ok(&["check", "--locked", "tree/kept"]);
}

#[test]
fn everything_is_listed_with_the_status_that_it_has_earned() {
    let examples = tree("manifest: {title: Sorting, status: live}");
    examples.write("tree/broken/agent.spec.md", "no front matter");
    let all = catalog(&examples);
    let entries = all["entries"].as_array().unwrap().iter();
    let statuses: Vec<_> = entries.map(|it| [&it["title"], &it["status"]].map(|it| it.as_str().unwrap())).collect();
    assert_eq!(statuses[1..], [["Sorting", "partial"], ["other", "stub"]]);
    assert_eq!(statuses[0][1], "stub");
    assert_eq!((&all["coverage"]["listed"], &all["coverage"]["fields"]["title"]), (&3.into(), &1.into()));
    assert_eq!(catalog(&examples), all);
}

#[test]
fn a_manifest_stays_text_and_an_edited_page_is_kept() {
    let odd = r#""</script><b x='1'>\" {{ 1 }}""#;
    let fields = ["title", "icon", "blurb", "about", "area", "team", "earning"].map(|name| format!("{name}: {odd}"));
    let examples =
        tree(&format!("manifest: {{{}, tags: [{odd}], links: ['javascript:go()', src]}}", fields.join(", ")));
    let page = format!("tree/dist/catalog/{}", catalog(&examples)["entries"][0]["page"].as_str().unwrap());
    for html in [examples.read(&page), examples.read("tree/dist/catalog/index.html")] {
        assert!(html.contains("&lt;b x=") && !html.contains("<b x") && !html.contains("href=\"javascript"), "{html}");
    }
    assert!(examples.read(&page).contains("<svg"));
    examples.write(&page, "mine");
    examples.fails(&["catalog", "tree"], 1);
    assert_eq!(examples.read(&page), "mine");
}
