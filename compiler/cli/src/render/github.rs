//! Diagnostics as GitHub Actions workflow commands, which show beside a pull request's lines.

use ziac_core::report::{Finding, Place, Report, Severity};

pub(super) fn annotations(report: &Report) -> String {
    report.diagnostics.iter().map(annotation).collect()
}

fn annotation(finding: &Finding) -> String {
    let Place { file, line, column, end_line, end_column, .. } = &finding.span;
    let level = if finding.severity == Severity::Error { "error" } else { "warning" };
    // GitHub takes columns only within one line.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let notes: String =
        finding.related.iter().map(|it| format!("\n{}:{}: {}", it.span.file, it.span.line, it.message)).collect();
    let (title, text) =
        (format!("{} {}", finding.code, finding.rule), format!("{}{notes}\nhelp: {}", finding.message, finding.action));
    format!(
        "::{level} file={},line={line},endLine={end_line}{columns},title={}::{}\n",
        property(file),
        property(&title),
        data(&text)
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
