//! `ziac why`

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use ziac_core::report::Place;
use ziac_core::secrets;
use ziac_project::{Project, Refusal};
use ziac_tools::why::{Answer, why};

use crate::render::{self, Format};

/// Show each layer's value for a field, who tightened it, and what a child may still do
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ziac why budget.max_tool_calls examples/ref-core\n  ziac why 'tools[send_reply]'")]
pub struct Why {
    /// A field path, such as `budget` or `triggers[hourly].cron`
    field: String,
    /// The layer's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Tell of only the first so many fields of a group
    #[arg(long)]
    limit: Option<usize>,
}

impl Why {
    pub fn run(self) -> ExitCode {
        render::outcome(self.tell(), self.format)
    }

    fn tell(&self) -> Result<String, Refusal> {
        let project = Project::open(&self.dir)?;
        let mut answers = why(&project.db, project.spec()?.composed, &self.field)
            .map_err(|unknown| Refusal::wrong_call(unknown.message, unknown.action))?;
        let omitted = self.limit.map_or(0, |limit| answers.len().saturating_sub(limit));
        answers.truncate(answers.len() - omitted);
        let all = answers.iter().flat_map(|answer| &answer.layers).map(|say| say.at);
        let mut places = ziac_core::report::places(&project.db, all, &project.working_folder).into_iter();
        let mut placed = answers.iter().map(|it| (it, places.by_ref().take(it.layers.len()).collect::<Vec<_>>()));
        if self.format == Format::Human {
            let rest = (omitted > 0).then(|| format!("and {omitted} more\n"));
            let texts: Vec<String> = placed.map(|(answer, places)| human(answer, &places)).chain(rest).collect();
            return Ok(secrets::mask(&texts.join("\n")).into());
        }
        let fields = placed.by_ref().map(|(answer, places)| {
            let mut field = json!(answer);
            places.iter().enumerate().for_each(|(index, place)| field["layers"][index]["span"] = json!(place));
            field
        });
        let mut report = json!({"fields": fields.collect::<Value>()});
        if omitted > 0 {
            report["omitted"] = omitted.into();
        }
        Ok(render::json(&render::masked(report)))
    }
}

fn human(answer: &Answer, places: &[Option<Place>]) -> String {
    let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), render::one_line);
    let value = if answer.value.is_null() { "not set".into() } else { shown(&answer.value) };
    let rows = answer.layers.iter().zip(places).map(|(say, place)| {
        let effect = shown(&json!(say.effect));
        let deed = match (&say.value, effect.as_str()) {
            (Some(value), "refused") => format!("asks for {}, which is refused", shown(value)),
            (Some(value), "repeats") => format!("repeats {}", shown(value)),
            (Some(value), "replaces") => format!("replaces it with {}", shown(value)),
            (Some(value), _) => format!("{effect} it to {}", shown(value)),
            (None, "inherits") => "inherits it".into(),
            (None, _) => "does not set it".into(),
        };
        let at = place.as_ref().map(|place| format!("  {}:{}", place.file, place.line));
        (format!("{} ({})", say.layer, say.owner), deed + &at.unwrap_or_default())
    });
    let rows: Vec<_> = rows.collect();
    let width = rows.iter().map(|(layer, _)| layer.chars().count()).max().unwrap_or_default();
    let rows: String = rows.iter().map(|(layer, deed)| format!("  {layer:width$}  {deed}\n")).collect();
    format!("{}: {value}\n  {}\n{rows}  A child may {}.\n", answer.field, answer.doc, answer.child_may)
}
