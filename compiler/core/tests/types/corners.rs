//! Runs `tests/types/corners.yaml`, whose head gives its format.

use ziac_core::types::{Fit, Type, Types};
use ziac_syntax::{Json, Node};

use crate::support::{Project, oracle, parse, shared_text, steps};

fn value(node: &Node) -> Json {
    node.to_json(&mut Vec::new()).unwrap()
}

fn verdict(types: &Types, from: &Type, into: &Type) -> Json {
    match types.fits(from, into) {
        Fit::Holds => Json::text("holds"),
        Fit::Breaks(found) => found.witness,
        Fit::Undecided(_) => Json::text("undecided"),
        Fit::Unjudged => Json::text("unjudged"),
    }
}

fn judge(name: &str, case: &Node) {
    let mut project = Project::default();
    let [from, into] = ["from", "into"].map(|key| case.get(key).map(|node| project.add_node(node)));
    let (types, mut from) = (project.types(), from.unwrap());
    let claim = |key, found: Json| assert!(found == value(case.get(key).unwrap()), "{name}: `{key}` is {found}");
    let path = case.get("at").map(|path| steps(path.text().unwrap()));
    if let Some(path) = &path {
        let selected = types.select(&from, path).unwrap();
        claim("always", Json::Bool(selected.always));
        claim("declared", Json::Bool(selected.undeclared.is_none()));
        from = selected.ty;
    }
    if case.get("lengths").is_some() {
        let ends: [u64; 2] = types.lengths(&from, 100).into();
        return claim("lengths", Json::List(ends.map(|end| Json::Number(end.into())).into()));
    }
    if case.get("kinds").is_some() {
        return claim("kinds", Json::text(types.kinds(&from).unwrap().to_string()));
    }
    let found = verdict(&types, &from, &into.unwrap());
    if case.get("witness").is_some() && path.is_none() {
        let accepts = |key| oracle(&value(case.get(key).unwrap()))(&found);
        assert!(accepts("from") && !accepts("into"), "{name}: {found}");
    }
    claim(if case.get("witness").is_some() { "witness" } else { "is" }, found);
}

#[test]
fn each_corner_gets_its_answer() {
    let table = parse(&shared_text("corners.yaml"));
    let fails = |name: &str, case: &Node| std::panic::catch_unwind(|| judge(name, case)).is_err();
    let failed: Vec<_> = table.entries().iter().filter(|it| fails(&it.key, &it.node)).map(|it| &it.key).collect();
    assert!(failed.is_empty() && !table.entries().is_empty(), "{failed:?}");
}
