//! The draft's acceptance criteria with their scenarios: each sample, and a breach of each control.

use serde::Serialize;
use serde_json::{Value, json};
use ziac_project::stored;
use ziac_syntax::Decimal;
use ziac_syntax::quantity::parse_decimal;

use super::{Design, REFER};
use crate::intake::{Intake, Sample};

const MOST_SAMPLES: usize = 5;

#[derive(Serialize)]
pub struct Trial {
    id: String,
    statement: String,
    /// Each a path, and the YAML of the value that it must equal.
    asserts: Vec<(String, &'static str)>,
    /// Whether an example output says what the result should be.
    has_expected: bool,
    #[serde(skip)]
    scenario: Value,
    #[serde(skip)]
    expected: Option<Value>,
}

impl Trial {
    pub fn files(&self) -> impl Iterator<Item = (String, String)> {
        let expected = self.expected.iter().map(|it| (format!("fixtures/{}.expected.json", self.id), stored::text(it)));
        expected.chain([(format!("fixtures/{}.json", self.id), stored::text(&self.scenario))])
    }
}

pub(super) fn all(design: &Design, intake: &Intake) -> Vec<Trial> {
    let placeholder = [Sample { value: json!({"text": "Replace this with a made-up case."}), source: None }];
    let (cases, results) =
        (if intake.input.values.is_empty() { &placeholder[..] } else { &intake.input.values }, &intake.output.values);
    let committed = |count| design.effect.map(|tool| (format!("tools.{tool}.committed"), count));
    let trial = |id: String, statement: String, scenario, status, count| Trial {
        id,
        statement,
        asserts: [("status".into(), status)].into_iter().chain(committed(count)).collect(),
        has_expected: false,
        scenario,
        expected: None,
    };
    let mut all = Vec::new();
    for (index, case) in cases.iter().enumerate().take(MOST_SAMPLES) {
        let result = results.get(index).or(results.first());
        let is_paired = results.len() == cases.len() && case.source.is_some() && !design.is_conversation;
        let expected = result.filter(|it| is_paired && it.source.is_some()).map(|it| it.value.clone());
        let subject = case.source.as_ref().map_or("A usual case".into(), |source| format!("The sample {source}"));
        let id = if index == 0 { "usual-case".into() } else { format!("usual-case-{}", index + 1) };
        let scenario = scenario(design, &case.value, result.map(|it| &it.value));
        let usual = trial(id, format!("{subject} is carried through, once."), scenario, "completed", "1");
        all.push(Trial { has_expected: expected.is_some(), expected, ..usual });
    }
    let usual = scenario(design, &cases[0].value, results.first().map(|it| &it.value));
    let mut breach = |id: &str, statement: &str, pointer: &str, value: Value, status| {
        let mut scenario = usual.clone();
        scenario.pointer_mut(pointer).into_iter().for_each(|place| *place = value.clone());
        all.push(trial(id.into(), statement.into(), scenario, status, "0"));
    };
    let work = |field: &str| format!("/script/draft/0/output/{field}");
    if let Some(tool) = design.effect.filter(|_| design.needs_approval) {
        // A role is told of a rejection, and goes on.
        let (review, status) = if design.is_conversation { (tool, "completed") } else { ("sign_off", "rejected") };
        breach(
            "rejected",
            "What the reviewer rejects is not done.",
            &format!("/reviews/{review}"),
            json!("reject"),
            status,
        );
    }
    if design.has_loop {
        breach(
            "no-evidence",
            "Work that names no evidence is not accepted.",
            &work("evidence"),
            json!([]),
            "escalated",
        );
    }
    if let Some(limit) = design.limit.as_ref().and_then(|limit| parse_decimal(&limit.0)) {
        let over = json!((limit + Decimal::new(1.into(), 2)).to_plain_string());
        breach("over-limit", "An amount just over the limit is not paid.", &work("amount"), over, "escalated");
    }
    if design.is_monitor && design.effect.is_some() {
        breach(
            "quiet",
            "A run that finds nothing disturbs nobody.",
            &work("needs_attention"),
            json!(false),
            "completed",
        );
    }
    if design.waits_for_inputs {
        let statement = "A run whose inputs never come goes to the owner.";
        breach("late-inputs", statement, "/tools/inputs_ready", json!(vec![json!({"ready": false}); 26]), "escalated");
    }
    if !design.routes.is_empty() {
        breach(
            "referred",
            "A case of another kind goes to a person.",
            "/script/sort/0/output/route",
            json!(REFER),
            "completed",
        );
        let referred = [("tools.refer_case.committed".into(), "1"), ("nodes.draft.status".into(), "skipped")];
        all.last_mut().into_iter().for_each(|trial| trial.asserts.extend(referred.clone()));
    }
    all
}

fn scenario(design: &Design, case: &Value, result: Option<&Value>) -> Value {
    let mut work = json!({"summary": "A scripted summary.", "evidence": ["The case as given."], "open_questions": []});
    result.into_iter().for_each(|result| work["result"] = result.clone());
    design.limit.iter().for_each(|(amount, _)| work["amount"] = json!(amount));
    if design.is_monitor {
        work["needs_attention"] = json!(true);
    }
    let mut scenario = match () {
        () if design.is_schedule => json!({"tools": {"read_inputs": [case]}}),
        () if design.is_event => json!({"input": {"event_id": "event-1", "case": case}}),
        () => json!({"input": case}),
    };
    for (waits, tool) in [(design.waits_for_inputs, "inputs_ready"), (design.waits_for_replies, "questions_answered")] {
        if waits {
            scenario["tools"][tool] = json!([{"ready": false}, {"ready": true}]);
        }
    }
    if let Some((route, _)) = design.routes.first() {
        scenario["script"]["sort"] = json!([{"output": {"route": route}}]);
    }
    if design.is_conversation {
        let call = design.effect.map(|tool| json!({"call": tool, "args": work}));
        scenario["script"]["worker"] = call.into_iter().chain([json!({"output": "A scripted answer."})]).collect();
    } else {
        scenario["script"]["draft"] = json!([{"output": work}]);
    }
    if let Some(tool) = design.effect.filter(|_| design.needs_approval) {
        scenario["reviews"][if design.is_conversation { tool } else { "sign_off" }] = json!("approve");
    }
    scenario
}
