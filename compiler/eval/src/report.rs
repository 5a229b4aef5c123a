//! The worker's reports, and the suite's as a person reads it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ziac_syntax::quantity::Money;

use crate::attempts::sum;

#[derive(Deserialize)]
pub(crate) struct TypeCheck {
    pub ok: bool,
    pub errors: Vec<TypeFault>,
}

#[derive(Debug, Deserialize)]
pub struct TypeFault {
    /// Relative to the worker's folder.
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub rule: Option<String>,
    pub message: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Report {
    pub live: bool,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub tiers: Vec<Tier>,
    /// The reports that a company's is made of.
    #[serde(skip)]
    pub workers: Vec<Report>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Tier {
    pub tier: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub criteria: Vec<Criterion>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Criterion {
    pub id: String,
    pub statement: String,
    pub priority: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// `status`, `duration_ms` and `usage`, and whatever else the suite recorded, which is passed on.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Outcome(Map<String, Value>);

impl Outcome {
    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub fn milliseconds(&self) -> u64 {
        self.get("duration_ms").as_u64().unwrap_or_default()
    }

    pub fn cost(&self) -> Option<&str> {
        self.get("usage")["cost"].as_str()
    }

    pub fn status(&self) -> &str {
        self.get("status").as_str().unwrap_or("failed")
    }
}

impl Report {
    /// A company's, in which each tier and criterion has its worker's name before its own.
    pub fn of_workers(named: Vec<(&str, Self)>) -> Self {
        let mut tiers = Vec::new();
        for (name, mut tier) in named.iter().flat_map(|(name, it)| it.tiers.iter().map(move |it| (name, it.clone()))) {
            tier.tier = format!("{name}/{}", tier.tier);
            tier.criteria.iter_mut().for_each(|criterion| criterion.id = format!("{name}/{}", criterion.id));
            tiers.push(tier);
        }
        let workers: Vec<Self> = named.into_iter().map(|(_, report)| report).collect();
        let outcomes = || workers.iter().map(|report| &report.outcome);
        let count = |key: &str| outcomes().map(|it| it.get("usage")[key].as_u64()).sum::<Option<u64>>();
        let cost = sum(outcomes().map(|it| Money::parse(it.cost()?))).map(|cost| cost.to_string());
        let outcome = [
            ("status", json!(if workers.iter().all(Self::passed) { "passed" } else { "failed" })),
            ("duration_ms", json!(outcomes().map(Outcome::milliseconds).sum::<u64>())),
            ("usage", json!({"tokens": count("tokens"), "tool_calls": count("tool_calls"), "cost": cost})),
        ];
        let outcome = Outcome(outcome.into_iter().map(|(key, value)| (key.into(), value)).collect());
        Self { live: workers.iter().all(|report| report.live), outcome, tiers, workers }
    }

    pub fn passed(&self) -> bool {
        self.outcome.status() == "passed"
    }

    pub fn with_status<'a>(&'a self, status: &'a str) -> impl Iterator<Item = &'a Criterion> {
        self.criteria().filter(move |it| it.outcome.status() == status)
    }

    pub fn criteria(&self) -> impl Iterator<Item = &Criterion> {
        self.tiers.iter().flat_map(|tier| &tier.criteria)
    }

    /// The criteria that play a scenario, which the probes do not.
    pub(crate) fn scenarios(&self) -> impl Iterator<Item = &Criterion> {
        self.criteria().filter(|criterion| criterion.outcome.get("oracle") != "probe")
    }
}

/// Time and usage. A cost that nobody knows is not shown as zero.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usage = self.get("usage");
        let seconds = self.milliseconds() as f64 / 1000.0;
        let count = |key: &str| usage[key].as_u64().map_or("unknown".into(), |count| count.to_string());
        let cost = self.cost().unwrap_or("unknown");
        write!(f, "{seconds:.1}s, tool calls {}, tokens {}, cost {cost}", count("tool_calls"), count("tokens"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.criteria().map(|it| it.id.len()).max().unwrap_or_default();
        for tier in &self.tiers {
            writeln!(f, "{}: {} ({})", tier.tier, tier.outcome.status(), tier.outcome)?;
            for Criterion { id, statement, priority, outcome } in &tier.criteria {
                let status = match outcome.status() {
                    "failed" => "FAILED",
                    "not_applicable" => "n/a",
                    status => status,
                };
                let priority = if priority == "must" { String::new() } else { format!(" ({priority})") };
                writeln!(f, "  {status:10}  {id:width$}  {}{priority}", one_line(statement))?;
                if let Some(detail) = outcome.get("detail").as_str().filter(|it| status != "passed" && !it.is_empty()) {
                    writeln!(f, "{:14}{}", "", one_line(detail))?;
                }
                let (expected, actual) = (outcome.get("expected"), outcome.get("actual"));
                if !(expected.is_null() && actual.is_null()) {
                    writeln!(f, "{0:14}expected: {expected}\n{0:14}actual:   {actual}", "")?;
                }
            }
        }
        writeln!(f, "total: {}", self.outcome)
    }
}

/// A model's text can reach the report, and must not drive the terminal.
fn one_line(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Report;

    #[test]
    fn a_company_fails_with_any_of_its_workers_and_an_unknown_count_stays_unknown() {
        let report = |status: &str, tokens: Option<u64>| -> Report {
            let criterion = json!({"id": "fee", "statement": "Cites the fee.", "priority": "must", "status": status});
            let tiers = json!([{"tier": "project", "status": status, "criteria": [criterion]}]);
            let usage = json!({"tokens": tokens, "tool_calls": 2, "cost": "0.25 USD"});
            serde_json::from_str(&json!({"live": false, "status": status, "usage": usage, "tiers": tiers}).to_string())
                .unwrap()
        };
        let all = Report::of_workers(vec![("one", report("passed", Some(5))), ("two", report("failed", None))]);
        assert!(!all.passed());
        assert_eq!(Vec::from_iter(all.with_status("failed").map(|it| it.id.as_str())), ["two/fee"]);
        assert_eq!(*all.outcome.get("usage"), json!({"tokens": null, "tool_calls": 4, "cost": "0.50 USD"}));
    }

    #[test]
    fn a_failure_shows_expected_beside_actual_and_an_unknown_cost_is_not_zero() {
        let usage = json!({"tokens": 0, "tool_calls": 2, "cost": null});
        let criterion = json!({"id": "fee", "statement": "Cites the fee.", "priority": "must", "status": "failed",
            "detail": "it differs", "expected": ["a"], "actual": []});
        let tier = json!({"tier": "vertical", "status": "failed", "duration_ms": 410, "usage": usage, "criteria": [criterion]});
        let report = json!({"live": false, "status": "failed", "duration_ms": 1500, "usage": usage, "tiers": [tier]});
        let report: Report = serde_json::from_str(&report.to_string()).unwrap();
        insta::assert_snapshot!(report, @r#"
        vertical: failed (0.4s, tool calls 2, tokens 0, cost unknown)
          FAILED      fee  Cites the fee.
                      it differs
                      expected: ["a"]
                      actual:   []
        total: 1.5s, tool calls 2, tokens 0, cost unknown
        "#);
    }
}
