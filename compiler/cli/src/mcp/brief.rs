//! Cuts the commands' reports down to what a model needs for its next step.

use serde_json::{Value, json};
use ziac_core::report::{Finding, Severity};
use ziac_project::Refusal;

use crate::render;

const MOST_DIAGNOSTICS: usize = 25;
const MOST_PLACES: usize = 3;
/// About 6,000 tokens.
const MOST_BYTES: usize = 24_000;

/// Writes out only those that are kept.
pub fn of_findings(all: &[Finding]) -> Value {
    let of = |severity| all.iter().filter(move |finding| finding.severity == severity);
    let kept = Vec::from_iter(of(Severity::Error).chain(of(Severity::Warning)).take(MOST_DIAGNOSTICS));
    let mut result = of_check(&json!(kept));
    count_the_rest(&mut result, all.len());
    result
}

fn of_check(diagnostics: &Value) -> Value {
    let mut result = json!({"status": if count(diagnostics, "error") == 0 { "clean" } else { "errors" }});
    add_diagnostics(&mut result, diagnostics);
    result
}

pub fn of_refusal(refusal: &Refusal) -> Value {
    match refusal {
        Refusal::Errors(report) => of_findings(&report.diagnostics),
        Refusal::WrongCall { message, action } | Refusal::Failed { message, action } => {
            json!({"error": {"message": message, "action": action}})
        }
    }
}

/// What a command printed in place of its result, if it did.
pub fn of_stop(report: &Value) -> Option<Value> {
    if report["error"].is_object() {
        return Some(json!({"error": report["error"]}));
    }
    (count(&report["diagnostics"], "error") > 0).then(|| of_check(&report["diagnostics"]))
}

/// Of the criteria, only those that did not pass are told in full.
pub fn of_build(report: &Value) -> Value {
    let mut result = json!({"status": report["status"].as_str().unwrap_or("not_built")});
    put(&mut result, "error", report["error"].clone());
    put(&mut result, "out", report["build"]["out"].clone());
    add_diagnostics(&mut result, &report["diagnostics"]);
    let criteria: Vec<&Value> = items(&report["eval"]["tiers"]).flat_map(|tier| items(&tier["criteria"])).collect();
    let with = |status: &'static str| criteria.iter().filter(move |criterion| criterion["status"] == status);
    put(&mut result, "passed", with("passed").map(|criterion| criterion["id"].clone()).collect());
    let failure =
        |criterion: &&Value| pick(criterion, &["id", "priority", "statement", "detail", "expected", "actual"]);
    put(&mut result, "failed", with("failed").map(failure).collect());
    put(&mut result, "unverified", report["unverified"].clone());
    result
}

/// With no credential in it, and no longer than the limit: long lists and texts are cut, and say so.
pub fn bounded(result: Value) -> Value {
    let result = render::masked(result);
    let fits = |value: &Value| value.to_string().len() <= MOST_BYTES;
    if fits(&result) {
        return result;
    }
    let tries = [(50, 16_000), (25, 2000), (10, 400), (3, 200), (1, 100)].into_iter();
    let mut short = tries.map(|(entries, letters)| cut(&result, entries, letters, 0)).find(fits).unwrap_or(json!({}));
    short["truncated"] = json!("ask for one part, or one project, to see it whole");
    short
}

fn cut(value: &Value, entries: usize, letters: usize, depth: usize) -> Value {
    const FIELDS: usize = 12;
    let inner = |value| cut(value, entries, letters, depth + 1);
    match value {
        Value::String(text) if text.chars().count() > letters => json!(format!("{text:.letters$}…")),
        Value::Array(all) => {
            let more =
                all.len().checked_sub(entries).filter(|more| *more > 0).map(|more| json!(format!("… {more} more")));
            all.iter().take(entries).map(inner).chain(more).collect()
        }
        Value::Object(all) => {
            let kept = if depth == 0 { all.len() } else { entries.max(FIELDS) };
            let more = (all.len() > kept).then(|| ("…".to_owned(), json!(format!("{} more", all.len() - kept))));
            all.iter().take(kept).map(|(key, value)| (key.clone(), inner(value))).chain(more).collect()
        }
        other => other.clone(),
    }
}

pub fn pick(value: &Value, keys: &[&str]) -> Value {
    let mut picked = json!({});
    keys.iter().for_each(|key| put(&mut picked, key, value[key].clone()));
    picked
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Errors come first, as they are the ones to keep.
fn add_diagnostics(result: &mut Value, all: &Value) {
    let of = |severity: &'static str| items(all).filter(move |it| it["severity"] == severity);
    put(result, "diagnostics", of("error").chain(of("warning")).take(MOST_DIAGNOSTICS).map(diagnostic).collect());
    count_the_rest(result, items(all).count());
}

fn count_the_rest(result: &mut Value, diagnostics: usize) {
    if let Some(more) = diagnostics.checked_sub(MOST_DIAGNOSTICS).filter(|more| *more > 0) {
        result["more_diagnostics"] = json!(more);
    }
}

fn diagnostic(full: &Value) -> Value {
    let mut short = pick(full, &["code", "rule", "severity"]);
    short["place"] = place(&full["span"]);
    for (key, source) in [("field", "field"), ("cause", "message"), ("action", "action"), ("witness", "witness")] {
        put(&mut short, key, full[source].clone());
    }
    let note = |note: &Value| json!({"place": place(&note["span"]), "note": note["message"]});
    put(&mut short, "related", items(&full["related"]).take(MOST_PLACES).map(note).collect());
    let edit = |edit: &Value| {
        let span = &edit["span"];
        json!({"from": place(span), "to": format!("{}:{}", span["end_line"], span["end_column"]), "text": edit["text"]})
    };
    if let Some(fix) = full.get("fix") {
        short["fix"] = json!({"safe": fix["safe"], "edits": items(&fix["edits"]).map(edit).collect::<Value>()});
    }
    short
}

fn place(span: &Value) -> Value {
    json!(format!("{}:{}:{}", span["file"].as_str().unwrap_or_default(), span["line"], span["column"]))
}

fn count(diagnostics: &Value, severity: &str) -> usize {
    items(diagnostics).filter(|it| it["severity"] == severity).count()
}

/// Leaves out what is null, and an empty list of the server's own.
fn put(result: &mut Value, key: &str, value: Value) {
    let is_data = matches!(key, "expected" | "actual" | "witness");
    if !value.is_null() && (is_data || (value != json!([]) && value != "")) {
        result[key] = value;
    }
}
