//! A build's outcome as JUnit XML: a suite for each tier, and one for what stopped the work.

use ziac_core::report::Severity;
use ziac_core::secrets::mask;
use ziac_eval::Criterion;

use super::Outcome;

struct Case {
    name: String,
    milliseconds: u64,
    /// `failure`, `error` or `skipped`, with its message and its text.
    trouble: Option<(&'static str, String, String)>,
}

/// `failure` is one that has no place in a file.
pub(super) fn document(outcome: &Outcome, failure: Option<&(String, String)>) -> String {
    let errors = outcome.report.diagnostics.iter().filter(|finding| finding.severity == Severity::Error);
    let errors = errors.map(|it| (it.code, &it.message, &it.action)).chain(failure.map(|it| ("build", &it.0, &it.1)));
    let stop = |(name, message, action): (&str, &String, &String)| Case {
        name: name.into(),
        milliseconds: 0,
        trouble: Some(("error", message.clone(), action.clone())),
    };
    let tiers = outcome.eval.iter().flat_map(|report| &report.tiers);
    let tiers = tiers.map(|tier| (tier.tier.as_str(), tier.criteria.iter().map(case).collect()));
    let all: Vec<(&str, Vec<Case>)> = [("gates", errors.map(stop).collect())].into_iter().chain(tiers).collect();
    let suites: String =
        all.iter().filter(|(_, cases)| !cases.is_empty()).map(|(name, cases)| suite(name, cases)).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ziac\">\n{suites}</testsuites>\n")
}

fn case(criterion: &Criterion) -> Case {
    let Criterion { id, priority, outcome, .. } = criterion;
    let detail = outcome.get("detail").as_str().unwrap_or_default();
    let values = format!("expected: {}; actual: {}", outcome.get("expected"), outcome.get("actual"));
    let trouble = match outcome.status() {
        "passed" => None,
        "failed" if priority == "must" => Some(("failure", detail.into(), values)),
        // It blocks nothing, so it must not turn a CI report red.
        "failed" => Some(("skipped", format!("failed, with the priority `{priority}`: {detail}"), values)),
        status => Some(("skipped", format!("{}: {detail}", status.replace('_', " ")), String::new())),
    };
    Case { name: id.clone(), milliseconds: outcome.milliseconds(), trouble }
}

fn suite(name: &str, cases: &[Case]) -> String {
    let text = |words: &str| ziac_tools::markup(&mask(words));
    let seconds = |milliseconds: u64| format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
    let [failures, errors, skipped] = ["failure", "error", "skipped"]
        .map(|kind| cases.iter().filter(|case| case.trouble.as_ref().is_some_and(|it| it.0 == kind)).count());
    let (tests, time) = (cases.len(), seconds(cases.iter().map(|case| case.milliseconds).sum()));
    let lines = cases.iter().map(|Case { name: id, milliseconds, trouble }| {
        let inner = trouble
            .iter()
            .map(|(kind, message, more)| format!("<{kind} message=\"{}\">{}</{kind}>", text(message), text(more)));
        format!(
            "    <testcase classname=\"{name}\" name=\"{}\" time=\"{}\">{}</testcase>\n",
            text(id),
            seconds(*milliseconds),
            inner.collect::<String>()
        )
    });
    format!(
        "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\" time=\"{time}\">\n{}  </testsuite>\n",
        lines.collect::<String>()
    )
}
