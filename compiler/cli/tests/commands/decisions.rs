//! `ziac decide`: the gates, the three outcomes, and what is kept between runs.

use serde_json::{Value, json};
use ziac_decide::library;

use crate::Examples;

impl Examples {
    #[track_caller]
    pub fn decide(&self, dir: &str, request: Value) -> Value {
        serde_json::from_str(&self.ok(&["decide", dir, "--json", &request.to_string(), "--format", "json"])).unwrap()
    }

    /// The code and field of each diagnostic.
    pub fn faults(&self, dir: &str) -> Vec<String> {
        let report = self.json(&["check", dir, "--format", "json"]);
        let shown = |it: &Value| format!("{} {}", it["code"].as_str().unwrap(), it["field"].as_str().unwrap());
        report["diagnostics"].as_array().unwrap().iter().map(shown).collect()
    }

    fn spec(&self, dir: &str) -> Value {
        self.json(&["resolve", dir, "--format", "json"])["spec"].take()
    }
}

/// A reusable worker, with every other question at its default.
pub fn worker(mut more: Value) -> Value {
    let base = json!({"problem": "Answer the case.", "judgment": true, "reuse": true, "owner": "owner@example.org", "assume": ["all"]});
    base.as_object()
        .unwrap()
        .iter()
        .for_each(|(name, value)| _ = more.as_object_mut().unwrap().entry(name).or_insert(value.clone()));
    more
}

fn asked(step: &Value) -> Vec<&str> {
    step["questions"].as_array().into_iter().flatten().map(|it| it["id"].as_str().unwrap()).collect()
}

fn answers(step: &Value, gates: &[&str]) -> Value {
    gates.iter().map(|gate| step["decisions"][gate]["answer"].clone()).collect()
}

#[test]
fn a_fixed_calculation_or_export_gets_a_brief_and_no_scaffold() {
    let examples = Examples::new();
    let rate = json!({
        "problem": "Work out the overhead rate each month from the cost pool and the base.", "judgment": false,
        "outcome": "A rate table", "inputs": ["The cost pool", "The base"], "rules": ["The rate is the pool over the base."],
        "open_rules": ["What is the rate when the base is zero?"],
    });
    let export = json!({"problem": "Mail the dashboard export on Mondays.", "judgment": false, "duty": "recurring", "cron": "0 9 * * 1", "assume": ["all"]});
    for (dir, request) in [("rate", rate), ("export", export)] {
        let step = examples.decide(dir, request);
        assert_eq!([&step["status"], &step["outcome"], &step["code"]], ["done", "automation", "E-NOT-AGENT"]);
        assert_eq!(step["decisions"].as_object().unwrap().len(), 1, "a schedule gives it no level");
        assert_eq!(step["decisions"]["agent_problem"]["cite"], "deciding#agent-problem");
        assert_eq!(crate::files(&examples.path(dir), "".as_ref()).len(), 2);
        examples.assert_fits("decision-record", &examples.read(format!("{dir}/.zia/decision.json")));
    }
    let brief = examples.read("rate/AUTOMATION.md");
    assert!(brief.contains("## Rules\n\n- The rate is the pool over the base. (as stated)\n\n"), "{brief}");
    assert!(brief.contains("## Missing\n\n- For the owner: What is the rate when the base is zero?"), "{brief}");
    assert!(examples.read("export/AUTOMATION.md").contains("None is stated, and none is assumed."));
}

#[test]
fn no_answer_is_dropped_in_silence() {
    let examples = Examples::new();
    for (dir, judgment, page) in [("export", false, "AUTOMATION.md"), ("once", true, "PLAYBOOK.md")] {
        let stated = json!({
            "judgment": judgment, "reuse": false, "cron": "0 9 * * 1", "timezone": "Asia/Karachi", "providers": [],
        });
        examples.decide(dir, worker(stated));
        let page = examples.read(format!("{dir}/{page}"));
        assert!(page.contains("- `cron`: `0 9 * * 1`\n- `timezone`: `Asia/Karachi`\n\n"), "{page}");
    }
    let stated = json!({"cron": "0 9 * * 1", "amount_limit": "200 USD", "waits": "none"});
    let missing = examples.decide("desk", worker(stated))["missing"].to_string();
    assert!(missing.contains("`cron` is not in the draft, because `level` is `assistant`"), "{missing}");
    assert!(missing.contains("`amount_limit` is not in the draft, because `effect` is `none`"), "{missing}");
    assert!(!missing.contains("`waits`"), "{missing}");
}

#[test]
fn explaining_a_rate_keeps_the_sum_in_code() {
    let examples = Examples::new();
    let step =
        examples.decide("rate", worker(json!({"problem": "Say why the overhead rate moved.", "calculation": true})));
    assert_eq!(answers(&step, &["level", "shape", "triggers"]), json!(["assistant", "pipeline", "chat"]));
    let spec = examples.spec("rate");
    let node = |id| spec["graph"]["nodes"].as_array().unwrap().iter().find(|node| node["id"] == id).unwrap();
    assert_eq!([&node("figures")["kind"], &node("draft")["with"]["figures"]], ["deterministic", "figures"]);
}

#[test]
fn a_variance_is_a_playbook_once_and_an_assistant_when_reused() {
    let examples = Examples::new();
    let once =
        examples.decide("variance", worker(json!({"problem": "Explain this project's variances.", "reuse": false})));
    assert_eq!(
        (&once["files"], answers(&once, &["mode", "level"])),
        (&json!(["PLAYBOOK.md"]), json!([1, "assistant"]))
    );
    let playbook = examples.read("variance/PLAYBOOK.md");
    let cited: Vec<_> = playbook.split('`').filter(|word| ziac_core::gates::citations::split(word).is_some()).collect();
    assert!(cited.len() > 6);
    cited.iter().for_each(|anchor| _ = library::resolve_citation(&examples.path("variance"), anchor, None).unwrap());

    let reused =
        json!({"reuse": true, "flow": "maker_checker", "calculation": true, "lookups": true, "assume": ["all"]});
    let reused = examples.decide("variance", reused);
    assert_eq!(answers(&reused, &["mode", "level"]), json!([2, "assistant"]), "tools and a graph raise no level");
    assert!(
        !examples.path("variance/PLAYBOOK.md").exists() && !examples.read("variance/BRIEF.md").contains("Digital FTE")
    );
    assert_eq!(examples.faults("variance"), [""; 0]);
}

#[test]
fn a_recurring_duty_gets_a_roster_a_loop_and_its_approval() {
    let examples = Examples::new();
    let close = json!({
        "problem": "Reconcile each period and route the package for approval.", "judgment": true, "reuse": true,
        "duty": "recurring", "outcome": "A package that the controller approves", "inputs": ["Ledger"], "rules": [],
        "starts": "schedule", "cron": "0 7 3 * *", "timezone": "Asia/Karachi", "effect": "irreversible",
        "reviewer": "controller@example.org", "flow": "pipeline", "calculation": true, "lookups": false,
        "waits": "inputs", "regions": [], "providers": [],
    });
    let step = examples.decide("close", close);
    assert_eq!((&step["status"], asked(&step)), (&json!("done"), vec![]), "a complete brief is asked nothing");
    assert_eq!(
        answers(&step, &["level", "shape", "approvals", "loop"]),
        json!(["rostered_worker", "maker_checker", "each_call", "checked"])
    );
    let spec = examples.spec("close");
    assert_eq!([&spec["triggers"][0]["cron"], &spec["triggers"][0]["timezone"]], ["0 7 3 * *", "Asia/Karachi"]);
    assert_eq!(spec["reviewers"][0]["members"][0]["identity"], "controller@example.org");
    let level = spec["decisions"].as_array().unwrap().iter().find(|it| it["id"] == "level").unwrap();
    assert_eq!((&level["cite"], level["rejected"].as_array().unwrap().len()), (&json!("deciding#level"), 2));

    let briefing = json!({"problem": "Look into odd movements weekly, and chase the answers.", "duty": "recurring", "cron": "0 9 * * 1", "flow": "monitor", "effect": "reversible", "waits": "replies"});
    let step = examples.decide("briefing", worker(briefing));
    assert_eq!(answers(&step, &["level", "shape"]), json!(["rostered_worker", "monitor"]));
    assert!(examples.read("briefing/agent.spec.md").contains("id: await_replies"));
    assert_eq!([examples.faults("close"), examples.faults("briefing")], [[""; 0]; 2]);
}

#[test]
fn questions_come_few_at_a_time_and_the_draft_marks_what_is_open() {
    let examples = Examples::new();
    assert_eq!(asked(&examples.decide("desk", json!({}))), ["problem"]);
    assert!(!examples.path("desk").exists());
    assert_eq!(asked(&examples.decide("desk", json!({"problem": "Handle refunds."}))), ["judgment"]);
    assert_eq!(asked(&examples.decide("desk", json!({"judgment": true}))), ["reuse"]);
    let mut step = examples.decide("desk", json!({"reuse": true}));
    assert_eq!(asked(&step), ["duty"]);
    assert!(examples.faults("desk").contains(&"E-GATE level".into()));
    let given = json!({"duty": "recurring", "cron": "0 9 * * *", "effect": "money", "amount_limit": "50 EUR"});
    let mut seen = Vec::new();
    while step["status"] == "questions" {
        assert!(examples.faults("desk").iter().all(|fault| fault.starts_with("E-GATE")));
        assert!(!examples.path("desk/local.build.yaml").exists());
        let questions = step["questions"].as_array().unwrap();
        assert!(questions.len() <= 3 && questions.iter().all(|it| it["otherwise"].is_string()));
        let mut request = json!({"assume": asked(&step)});
        asked(&step).into_iter().filter(|id| given[id].is_string()).for_each(|id| request[id] = given[id].clone());
        seen.push(asked(&step).join(" "));
        step = examples.decide("desk", request);
    }
    let order = [
        "duty",
        "outcome inputs rules",
        "starts",
        "cron timezone",
        "effect",
        "reviewer",
        "amount_limit",
        "flow calculation lookups",
        "waits",
        "regions providers",
    ];
    assert_eq!(seen, order);
    assert_eq!(examples.faults("desk"), [""; 0]);
    assert_eq!(examples.decide("desk", json!({})), step);

    let step = examples.decide("desk", json!({"amount_limit": null, "assume": ["all"], "later": ["amount_limit"]}));
    assert_eq!((&step["status"], &step["open"]), (&json!("open"), &json!(["money"])), "no limit is made up");
    assert!(examples.fails(&["approve", "desk", "--yes"], 1).contains("E-GATE"));
}

#[test]
fn every_kind_of_draft_checks_clean() {
    let examples = Examples::new();
    let starts = ["chat", "schedule", "webhook", "queue", "api", "mcp"];
    let (flows, effects) = (
        ["conversational", "pipeline", "maker_checker", "triage", "monitor"],
        ["none", "reversible", "irreversible", "money"],
    );
    let pairs = flows.iter().flat_map(|flow| effects.map(|effect| (flow, effect)));
    for (index, (flow, effect)) in pairs.enumerate() {
        for start in ["chat", starts[1 + index % 5]] {
            let duty = if start == "chat" { "on_request" } else { ["recurring", "recurring", "continuous"][index % 3] };
            let waits = ["both", "inputs", "replies", "none"][index / 2 % 4];
            let request = worker(json!({
                "problem": "A \"quoted\" [link](no#where)\n---\n{{ x }}: #1", "flow": flow, "effect": effect, "duty": duty,
                "starts": if start == "chat" { "api" } else { start }, "cron": "0 9 * * 1", "amount_limit": "0.50 EUR",
                "routes": ["Refer", "شکایت", "true"], "calculation": index % 3 == 0, "lookups": index % 2 == 0, "public": index % 3 == 1,
                "waits": waits,
            }));
            let step = examples.decide(&format!("all/{start}-{index}"), request);
            assert!(step["files"].as_array().unwrap().contains(&json!("local.build.yaml")), "{step}");
        }
    }
    assert_eq!(examples.faults("all"), [""; 0]);
}

#[test]
fn the_target_follows_the_limits_on_data() {
    let examples = Examples::new();
    examples.decide("open", worker(json!({"providers": ["OpenAI"]})));
    assert!(examples.read("open/local.build.yaml").starts_with("target: host-plugin/codex"));
    assert!(examples.read("open/BRIEF.md").contains("`host-plugin/claude-code` does not fit. E-PROVIDER"));
    let step = examples.decide("norway", worker(json!({"regions": ["NO"]})));
    assert!(
        step["missing"].to_string().contains("data_inventory")
            && examples.path("norway/local.build.yaml.example").exists()
    );
    assert_eq!(examples.spec("norway")["data_policy"]["locations"]["inference"], json!(["no"]));
    assert_eq!([examples.faults("open"), examples.faults("norway")], [[""; 0]; 2]);
}

#[test]
fn a_request_may_have_nulls_and_codes_with_commas() {
    let examples = Examples::new();
    examples.decide("desk", worker(json!({"later": null, "cites": null, "answers": null})));
    examples.ok(&["decide", "desk", "--answer", "regions=pk, AE"]);
    assert!(examples.read("desk/BRIEF.md").contains("- Regions: pk, ae"));
    assert!(examples.fails(&["decide", "desk", "--answer", "regions=,"], 2).contains("two-letter"));
}

#[test]
fn a_draft_is_renewed_until_someone_edits_it() {
    let examples = Examples::new();
    examples.decide("desk", worker(json!({"effect": "irreversible"})));
    examples.ok(&["lock", "desk"]);
    assert!(examples.decide("desk", json!({"effect": "none"}))["kept"].is_null(), "locking is no edit");
    assert!(!examples.path("desk/fixtures/rejected.json").exists());
    examples.edit("desk/roles/worker.md", "# The work", "# Our work");
    let before = examples.read("desk/agent.spec.md");
    for request in [json!({"effect": "reversible"}), json!({"judgment": false})] {
        assert_eq!(examples.decide("desk", request)["kept"], json!(["roles/worker.md"]));
        assert_eq!(examples.read("desk/agent.spec.md"), before);
    }
    let (spec, files) = (examples.read(crate::PROJECT), crate::files(&examples.path("ref-core"), "".as_ref()).len());
    assert!(examples.decide("ref-core", worker(json!({})))["kept"].to_string().contains("agent.spec.md"));
    assert_eq!(examples.read(crate::PROJECT), spec);
    assert_eq!(crate::files(&examples.path("ref-core"), "".as_ref()).len(), files + 2, "only the brief and the record");
}

#[test]
fn a_wrong_request_says_what_to_give_and_keeps_nothing() {
    let examples = Examples::new();
    examples.decide("desk", json!({"problem": "Handle refunds."}));
    let before = examples.read("desk/.zia/decision.json");
    for (request, said) in [
        (json!({"judgment": true, "answers": {"judgement": true}}), "use `judgment`"),
        (json!({"duty": "often"}), "`on_request`, `recurring` or `continuous`"),
        (json!({"cron": "0 9 30 2 *"}), "five cron fields"),
        (json!({"amount_limit": 200}), "such as `200 USD`"),
        (json!({"regions": ["Pakistan"]}), "two-letter"),
        (json!({"approved": true}), "unknown field `approved`"),
        (json!({"judgment": true, "cites": {"agent_problem": "deciding#nothing"}}), "E-CITE"),
        (json!({"outcome": format!("Use AKIA{}", "IOSFODNN7QWERTYU")}), "E-SECRET"),
        (json!([]), "not a JSON object"),
    ] {
        let told = examples.fails(&["decide", "desk", "--json", &request.to_string()], 2);
        assert!(told.contains(said) && !told.contains("AKIA"), "{told}");
    }
    assert_eq!(examples.read("desk/.zia/decision.json"), before);
    examples.edit("desk/.zia/decision.json", "\"format\": 1", "\"format\": 2");
    assert!(examples.fails(&["decide", "desk"], 1).contains("install a newer ziac"));
}

#[test]
fn the_library_serves_the_method_and_each_layer_s_pages() {
    let examples = Examples::new();
    let dir = examples.path("ref-core");
    let versions = library::list_spec_versions(&dir).unwrap();
    let [vertical, method] = [0, 1].map(|index| versions["versions"][index]["version"].as_str().unwrap());
    assert!(vertical.starts_with("education-support@") && method == "horizontal@1.0.0", "{versions}");
    assert_eq!(library::get_spec(&dir, vertical, None).unwrap()["pages"][0]["slug"], "replying");
    let page = library::get_spec(&dir, method, Some("deciding")).unwrap();
    let passage = library::resolve_citation(&dir, "deciding#mode", None).unwrap();
    let text = passage["text"].as_str().unwrap();
    assert!(page["pages"][0]["text"].as_str().unwrap().contains(text) && text.matches("## ").count() == 1);
    assert!(library::resolve_citation(&dir, "deciding#mode", Some(vertical)).is_err());
    assert!(library::get_spec(&dir, "latest", None).is_err());
}
