//! `ziac explain`

use std::process::ExitCode;

use serde::Serialize;
use ziac_core::rules::{self, Rule};
use ziac_core::suggest::suggest;
use ziac_project::Refusal;

use crate::pages;
use crate::render::{self, Format};

/// A code with more rules than this gets a list of them and one example.
const MOST_PAGES: usize = 4;

/// Give the reason for a code or a rule, a failing example and its repair
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac explain budget-raised\n  ziac explain E-LOOSEN")]
pub struct Explain {
    /// A code or a rule. Without one, every rule is listed
    #[arg(value_name = "CODE|RULE")]
    name: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Page {
    rule: &'static str,
    code: &'static str,
    severity: &'static str,
    reason: &'static str,
    /// A diff from the failing example to its repair.
    example: String,
}

impl Explain {
    pub fn run(self) -> ExitCode {
        let pages = match &self.name {
            Some(name) => find(name),
            None => Ok(rules::all().map(Page::new).collect()),
        };
        let text = match (pages, self.format) {
            (Err(refusal), _) => return render::refusal(&refusal, self.format),
            (Ok(pages), Format::Json) => render::json(&serde_json::json!({ "rules": pages })),
            (Ok(pages), Format::Human) if self.name.is_none() => index(&pages),
            (Ok(pages), Format::Human) if pages.len() > MOST_PAGES => {
                format!(
                    "{}\nFor any of them, run `ziac explain RULE`. The first:\n\n{}",
                    index(&pages),
                    pages[0].text()
                )
            }
            (Ok(pages), Format::Human) => pages.iter().map(Page::text).collect::<Vec<_>>().join("\n"),
        };
        render::finish(&text, 0)
    }
}

/// The page of a rule, or of each rule of a code. Case does not matter, and a code's prefix may be left out.
fn find(name: &str) -> Result<Vec<Page>, Refusal> {
    let is_code =
        |rule: &&Rule| [Some(rule.code), rule.code.get(2..)].iter().flatten().any(|it| it.eq_ignore_ascii_case(name));
    let pages: Vec<Page> = match rules::all().find(|rule| rule.name.eq_ignore_ascii_case(name)) {
        Some(rule) => vec![Page::new(rule)],
        None => rules::all().filter(is_code).map(Page::new).collect(),
    };
    if !pages.is_empty() {
        return Ok(pages);
    }
    let close = suggest(&name.to_lowercase(), rules::all().map(|rule| rule.name))
        .or_else(|| suggest(&name.to_uppercase(), rules::all().map(|rule| rule.code)));
    let action = match close {
        Some(close) => format!("run `ziac explain {}`, if that is what you meant", close.name()),
        None => "run `ziac explain` to list them".into(),
    };
    Err(Refusal::wrong_call(format!("no code or rule is named `{}`", name.escape_debug()), action))
}

fn index(pages: &[Page]) -> String {
    pages.iter().map(|page| format!("{} [{}]\n  {}\n", page.rule, page.code, page.reason)).collect()
}

impl Page {
    fn new(rule: &'static Rule) -> Self {
        let severity = if rule.warns { "warning" } else { "error" };
        let example = pages::example(rule.name).unwrap_or_default();
        Self { rule: rule.name, code: rule.code, severity, reason: rule.reason, example }
    }

    fn text(&self) -> String {
        let Self { rule, code, severity, reason, example } = self;
        let example: String = example.lines().map(|line| format!("    {line}\n")).collect();
        format!(
            "{severity}[{code}]: {rule}\n\n{reason}\n\nThe lines with `-` fail, and those with `+` repair them:\n\n{example}"
        )
    }
}
