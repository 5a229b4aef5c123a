//! Drafts a worker from the decisions. The templates are in `codegen-templates/decide`.

pub mod probe;
mod scaffold;
mod trials;

use serde::Serialize;
use serde_json::json;
use ziac_codegen::text::slug;
use ziac_core::SPEC_FILE;
use ziac_core::read::scalars::is_id;
use ziac_core::snapshot::Source;
use ziac_project::{Refusal, stored};

use self::probe::Probe;
use crate::documents::{self, Brief, Files, one_line, own_fault, render};
use crate::gates::Decided;
use crate::intake::Intake;
use crate::record::Names;

/// The route of every case that is not the worker's own.
const REFER: &str = "refer";

pub struct Plan<'given> {
    pub decided: &'given Decided,
    pub names: Names,
    pub knowledge: Option<&'given Source>,
    pub host: Option<&'given str>,
    /// Whether the code and the configuration may be written too.
    pub is_settled: bool,
}

/// The parts that the decisions call for.
#[derive(Serialize)]
struct Design {
    is_conversation: bool,
    is_event: bool,
    is_schedule: bool,
    is_monitor: bool,
    has_loop: bool,
    calculates: bool,
    looks_up: bool,
    waits_for_inputs: bool,
    waits_for_replies: bool,
    /// The tool that changes something outside.
    effect: Option<&'static str>,
    needs_approval: bool,
    /// The amount, and its currency.
    limit: Option<(String, String)>,
    /// Each id with its meaning. Empty unless the shape is triage.
    routes: Vec<(String, String)>,
}

pub fn add(files: &mut Files, brief: &mut Brief, intake: &Intake, plan: &Plan<'_>) -> Result<(), Refusal> {
    let (decided, design) = (plan.decided, Design::new(plan.decided));
    let trials = trials::all(&design, intake);
    let owner = plan.names.owner.as_deref().unwrap_or("owner");
    let problem = decided.facts["problem"].as_str().unwrap_or_default();
    let mut context = documents::context(decided, intake);
    let own = json!({
        "name": plan.names.worker,
        "owner": owner,
        "description": one_line(problem),
        "knowledge": plan.knowledge,
        "knows": {"level": decided.knows("level"), "shape": decided.knows("shape")},
        "design": design,
        "trials": trials,
        "has_input_type": intake.input.schema.is_some(),
        "has_output_type": intake.output.schema.is_some(),
        "is_cited": true,
    });
    own.as_object().into_iter().flatten().for_each(|(name, value)| context[name] = value.clone());

    let mut pages = vec![("schemas/types.yaml", "types.yaml"), ("roles/worker.md", "role.md"), (SPEC_FILE, SPEC_FILE)];
    pages.extend((!design.routes.is_empty()).then_some(("roles/sorter.md", "sorter.md")));
    for (path, template) in pages {
        files.draft.insert(path.into(), render(template, &context)?);
    }
    for (name, side) in [("input", &intake.input), ("output", &intake.output)] {
        files.draft.extend(side.schema.iter().map(|schema| (format!("schemas/{name}.json"), stored::text(schema))));
    }
    files.draft.extend(trials.iter().flat_map(trials::Trial::files));

    // The citations are checked already, and their pages are not among these files.
    context["is_cited"] = json!(false);
    let mut bare = files.draft.clone();
    bare.insert(SPEC_FILE.into(), render(SPEC_FILE, &context)?);
    if let Some(error) = Probe::new(bare.iter().map(|(name, text)| (&**name, &**text))).errors(&[]).first() {
        return Err(own_fault(&error.message));
    }
    design.note(brief, intake, plan);
    if plan.is_settled {
        files.scaffold = scaffold::files(&bare, render("worker.py", &context)?, plan, brief)?;
    }
    Ok(())
}

impl Design {
    fn new(decided: &Decided) -> Self {
        let effects = [("reversible", "save_result"), ("irreversible", "release_result"), ("money", "pay")];
        // With no stated limit, nothing may be paid.
        let limit = decided.facts["amount_limit"].as_str().and_then(|it| it.split_once(' ')).unwrap_or(("0", "XXX"));
        let mut routes: Vec<(String, String)> = Vec::new();
        if decided.is("shape", &["triage"]) {
            let stated = Some(decided.texts("routes")).filter(|it| !it.is_empty()).unwrap_or(vec!["routine"]);
            for (number, means) in (1..).zip(stated) {
                let is_free = |id: &String| is_id(id) && id != REFER && routes.iter().all(|route| route.0 != *id);
                let id = Some(slug(means)).filter(is_free).unwrap_or_else(|| format!("kind_{number}"));
                routes.push((id, means.into()));
            }
        }
        Self {
            is_conversation: decided.is("shape", &["conversational"]),
            is_event: decided.is_event_driven(),
            is_schedule: decided.is("triggers", &["schedule"]),
            is_monitor: decided.is("shape", &["monitor"]),
            has_loop: decided.is("loop", &["checked"]),
            calculates: decided.facts["calculation"] == true,
            looks_up: decided.facts["lookups"] == true,
            waits_for_inputs: decided.is("waits", &["inputs", "both"]),
            waits_for_replies: decided.is("waits", &["replies", "both"]),
            effect: effects.into_iter().find(|(effect, _)| decided.is("effect", &[effect])).map(|(_, tool)| tool),
            needs_approval: decided.is("approvals", &["each_call"]),
            limit: decided.is("effect", &["money"]).then(|| (limit.0.into(), limit.1.into())),
            routes,
        }
    }

    /// Everything that the draft sets and nobody has stated.
    fn note(&self, brief: &mut Brief, intake: &Intake, plan: &Plan<'_>) {
        let has_samples = intake.input.values.iter().any(|sample| sample.source.is_some());
        let has_rules = !intake.policies.is_empty() || !plan.decided.texts("rules").is_empty();
        let assumptions = [
            (true, "The `budget` is a first guess, to be set from a live run."),
            (true, "The scenarios script the model's answers, so they test the controls and not the answers."),
            (
                self.has_loop,
                "The checker asks only for evidence and any stated limit. After 3 passes, the run goes to the owner.",
            ),
            (self.needs_approval, "A reviewer has 3 days, and then the run goes to the owner."),
            (self.is_schedule, "A missed firing is made up once, and runs do not overlap."),
            (self.is_event, "Each event has an `event_id`, by which a repeat is known."),
            (
                self.waits_for_inputs || self.waits_for_replies,
                "A wait looks again every 6 hours, and goes to the owner after 5 days.",
            ),
            (
                plan.decided.facts["public"] == true,
                "The public may send 200 cases a day, and one customer 20 (`budget.inbound`).",
            ),
            (self.limit.is_some(), "The model proposes each amount. Code checks its limit, and the reviewer the rest."),
        ];
        let missing = [
            (plan.names.owner.is_none(), "`owner`: who answers for the work?"),
            (
                !has_samples,
                "Made-up or approved samples of the input, never production records. The fixtures hold a placeholder.",
            ),
            (
                intake.output.values.iter().all(|it| it.source.is_none()),
                "A result that the owner has worked out, to test the answers by.",
            ),
            (
                has_rules,
                "Each rule is only an instruction to the model so far. Give those that must hold an invariant, code and a test.",
            ),
        ];
        let applying = |(applies, text): (bool, &str)| applies.then(|| text.to_owned());
        brief.assumptions.extend(assumptions.into_iter().filter_map(applying));
        brief.missing.extend(missing.into_iter().filter_map(applying));
    }
}
