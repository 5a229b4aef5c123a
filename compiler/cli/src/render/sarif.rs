//! Diagnostics as a SARIF 2.1.0 log, for code scanning services.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use ziac_core::report::{Edit, Finding, Place, Report};
use ziac_core::rules;

pub(super) fn log(report: &Report) -> Value {
    let used: BTreeSet<&str> = report.diagnostics.iter().map(|finding| finding.rule).collect();
    let rules = rules::all()
        .filter(|rule| used.contains(rule.name))
        .map(|rule| json!({"id": rule.name, "name": rule.code, "shortDescription": {"text": rule.reason}}));
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "ziac", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()}},
            "columnKind": "unicodeCodePoints",
            "results": report.diagnostics.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let related = finding.related.iter().enumerate().map(
        |(id, note)| json!({"id": id, "physicalLocation": location(&note.span), "message": message(&note.message)}),
    );
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&format!("{}: {}. To clear it, {}.", finding.code, finding.message, finding.action)),
        "locations": [{"physicalLocation": location(&finding.span)}],
        "relatedLocations": related.collect::<Value>(),
        "properties": {"code": finding.code, "field": finding.field},
    });
    if let Some(fix) = &finding.fix {
        let changes: Value = fix.edits.iter().map(change).collect();
        result["fixes"] = json!([{"description": message(&finding.action), "artifactChanges": changes, "properties": {"safe": fix.safe}}]);
    }
    result
}

/// In a SARIF message, braces mark an argument and square brackets a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

fn change(edit: &Edit) -> Value {
    let replacement = json!({"deletedRegion": region(&edit.span), "insertedContent": {"text": edit.text}});
    json!({"artifactLocation": artifact(&edit.span), "replacements": [replacement]})
}

fn location(place: &Place) -> Value {
    json!({"artifactLocation": artifact(place), "region": region(place)})
}

fn artifact(place: &Place) -> Value {
    json!({"uri": super::url_path(&place.file)})
}

fn region(place: &Place) -> Value {
    json!({"startLine": place.line, "startColumn": place.column, "endLine": place.end_line, "endColumn": place.end_column})
}
