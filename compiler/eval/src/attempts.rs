//! Figures over repeated runs of the suite. A cost that nobody has given stays unknown, and is never zero.

use std::fmt;

use serde::Serialize;
use ziac_syntax::Decimal;
use ziac_syntax::quantity::Money;

use crate::Report;

/// What one attempt costs beyond the model, where someone knows.
#[derive(Default)]
pub struct Charges {
    pub host: Option<Money>,
    pub hosting: Option<Money>,
    pub integration: Option<Money>,
}

/// An attempt is one run of every scenario. It succeeds when every `must` criterion passes.
#[derive(Debug, Serialize)]
pub struct Attempts {
    pub attempts: usize,
    pub successes: usize,
    success_rate: f64,
    live: bool,
    workload: Vec<String>,
    /// Of the attempts that succeeded, without the probes.
    duration_ms: Spread<u64>,
    model: Costs,
    host: Costs,
    hosting: Costs,
    integration: Costs,
    /// Known only where all four are, in one currency.
    total: Costs,
}

#[derive(Debug, Default, Serialize)]
struct Spread<T> {
    median: Option<T>,
    p95: Option<T>,
}

#[derive(Debug, Default, Serialize)]
struct Costs {
    /// Of the attempts that succeeded.
    #[serde(flatten)]
    spread: Spread<String>,
    all_attempts: Option<String>,
    failed_attempts: Option<String>,
    /// All attempts' cost over the successes. Undefined with none.
    per_success: Option<String>,
}

impl Attempts {
    pub fn of(reports: &[Report], charges: &Charges) -> Self {
        let passed: Vec<bool> = reports.iter().map(Report::passed).collect();
        let successes = passed.iter().filter(|passed| **passed).count();
        let model: Vec<Option<Money>> = reports.iter().map(|report| Money::parse(report.outcome.cost()?)).collect();
        let others = [&charges.host, &charges.hosting, &charges.integration];
        let total = model.iter().map(|model| sum(others.into_iter().chain([model]).cloned())).collect();
        let [host, hosting, integration] = others.map(|charge| Costs::of(vec![charge.clone(); reports.len()], &passed));
        let time = |report: &Report| report.scenarios().map(|it| it.outcome.milliseconds()).sum();
        Self {
            attempts: reports.len(),
            successes,
            success_rate: successes as f64 / reports.len().max(1) as f64,
            live: reports.iter().all(|report| report.live),
            workload: reports.iter().take(1).flat_map(Report::scenarios).map(|it| it.id.clone()).collect(),
            duration_ms: spread(reports.iter().filter(|it| it.passed()).map(time).collect(), |low, high| {
                u64::midpoint(*low, *high)
            }),
            model: Costs::of(model, &passed),
            host,
            hosting,
            integration,
            total: Costs::of(total, &passed),
        }
    }
}

impl Costs {
    fn of(costs: Vec<Option<Money>>, passed: &[bool]) -> Self {
        let Some(all) = sum(costs.iter().cloned()) else { return Self::default() };
        let shown = |amount: Decimal| Money { amount: amount.round(8), currency: all.currency.clone() }.to_string();
        let amounts = |wanted: bool| {
            costs.iter().flatten().zip(passed).filter(move |it| *it.1 == wanted).map(|it| it.0.amount.clone())
        };
        let (Spread { median, p95 }, successes) =
            (spread(amounts(true).collect(), |low, high| (low + high).half()), amounts(true).count());
        Self {
            spread: Spread { median: median.map(shown), p95: p95.map(shown) },
            failed_attempts: Some(shown(amounts(false).sum())),
            per_success: (successes > 0).then(|| shown(&all.amount / Decimal::from(successes as u64))),
            all_attempts: Some(shown(all.amount.clone())),
        }
    }
}

/// Nothing where one is unknown, or two that are not zero differ in currency.
pub(crate) fn sum(costs: impl Iterator<Item = Option<Money>>) -> Option<Money> {
    let add = |one: Option<Money>, other: Option<Money>| match (one?, other?) {
        (nothing, own) | (own, nothing) if nothing.amount == 0 => Some(own),
        (one, other) => (one.currency == other.currency).then(|| Money { amount: one.amount + other.amount, ..one }),
    };
    costs.reduce(add)?
}

/// The 95th percentile is by nearest rank.
fn spread<T: Clone + Ord>(mut values: Vec<T>, between: impl Fn(&T, &T) -> T) -> Spread<T> {
    values.sort();
    let count = values.len();
    let median = (count > 0).then(|| between(&values[(count - 1) / 2], &values[count / 2]));
    Spread { median, p95: values.get((count * 95).div_ceil(100).saturating_sub(1)).cloned() }
}

impl fmt::Display for Attempts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { attempts, successes, success_rate, workload, .. } = self;
        writeln!(
            f,
            "{successes} of {attempts} attempts succeeded ({:.0}%), each over {} criteria",
            success_rate * 100.0,
            workload.len()
        )?;
        if let Spread { median: Some(median), p95: Some(p95) } = self.duration_ms {
            writeln!(f, "time of a success: median {:.2}s, p95 {:.2}s", median as f64 / 1000.0, p95 as f64 / 1000.0)?;
        }
        let mut row = |cells: [&str; 6]| writeln!(f, "{}", cells.map(|cell| format!("{cell:16}")).concat().trim_end());
        row(["cost", "median", "p95", "per success", "failed attempts", "all attempts"])?;
        let rows = [
            ("model", &self.model),
            ("host", &self.host),
            ("hosting", &self.hosting),
            ("integration", &self.integration),
            ("total", &self.total),
        ];
        for (name, Costs { spread, all_attempts, failed_attempts, per_success }) in rows {
            let lacking = if all_attempts.is_some() { "undefined" } else { "unknown" };
            let [a, b, c, d, e] = [&spread.median, &spread.p95, per_success, failed_attempts, all_attempts]
                .map(|it| it.as_deref().unwrap_or(lacking));
            row([name, a, b, c, d, e])?;
        }
        if self.live {
            Ok(())
        } else {
            writeln!(f, "the model was scripted: these figures say nothing of a real one's success, time or cost")
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn figures(runs: &[(bool, u64, Option<&str>)], charges: &Charges) -> Value {
        let report = |(passed, time, cost): &(bool, u64, Option<&str>)| {
            let criterion = |oracle, time| json!({"id": oracle, "statement": "", "priority": "must", "oracle": oracle, "duration_ms": time});
            let tier = json!({"tier": "project", "criteria": [criterion("probe", 999), criterion("trace", *time)]});
            let report = json!({"live": true, "status": if *passed { "passed" } else { "failed" }, "usage": {"cost": cost}, "tiers": [tier]});
            serde_json::from_str(&report.to_string()).unwrap()
        };
        json!(Attempts::of(&runs.iter().map(report).collect::<Vec<_>>(), charges))
    }

    #[test]
    fn failures_count_in_the_rate_and_the_cost_per_success_and_not_in_the_spread() {
        let mut runs: Vec<_> =
            (1..=20).map(|time| (true, time * 10, Some(if time > 10 { "0.30 USD" } else { "0.10 USD" }))).collect();
        runs.extend([(false, 9000, Some("1 USD")); 5]);
        let found = figures(&runs, &Charges::default());
        assert_eq!((&found["success_rate"], &found["duration_ms"]), (&json!(0.8), &json!({"median": 105, "p95": 190})));
        let model = json!({"median": "0.20 USD", "p95": "0.30 USD", "all_attempts": "9.00 USD", "failed_attempts": "5.00 USD", "per_success": "0.45 USD"});
        assert_eq!(found["model"], model);
    }

    #[test]
    fn a_total_is_known_only_when_every_part_is() {
        let charges = |hosting| Charges {
            host: Money::parse("0 EUR"),
            hosting: Money::parse(hosting),
            integration: Money::parse("0.01 USD"),
        };
        let total = |model, hosting| figures(&[(true, 1, model)], &charges(hosting))["total"]["per_success"].clone();
        assert_eq!(total(Some("1 USD"), "0.02 USD"), "1.03 USD");
        assert_eq!(
            [total(None, "0.02 USD"), total(Some("1 USD"), ""), total(Some("1 USD"), "2 EUR")],
            [const { Value::Null }; 3]
        );
    }

    #[test]
    fn with_no_success_the_cost_per_success_is_undefined() {
        let found = figures(&[(false, 1, Some("2 USD"))], &Charges::default());
        assert_eq!(
            (&found["model"]["per_success"], &found["model"]["failed_attempts"]),
            (&Value::Null, &json!("2.00 USD"))
        );
    }
}
