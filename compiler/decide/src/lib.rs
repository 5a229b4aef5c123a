//! Runs the decision gates, and writes what they come to. The caller interprets the problem; no word of it is read here.

mod documents;
mod draft;
mod gates;
mod intake;
pub mod library;
mod method;
mod record;
mod request;
mod statement;
mod step;

use std::path::{Path, PathBuf};

use ziac_project::{Refusal, real_path, records};

use self::gates::Decided;
pub use self::gates::Outcome;
use self::intake::Intake;
use self::library::Library;
use self::method::Method;
pub use self::method::{Kind, Question};
use self::record::Record;
use self::request::Materials;
pub use self::request::{Request, request_schema};
pub use self::statement::{Approval, Statement};
pub use self::step::{Status, Step};

/// What the interface knows, and a model must not be able to claim.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The coding agent, by its MCP client's name. Left out, it is the last one, or none.
    pub host: Option<String>,
    /// No material outside this folder is read.
    pub root: Option<PathBuf>,
}

/// Adds the request to what `dir` has kept, and takes the work as far as that allows. A refused call keeps nothing.
pub fn decide(dir: &Path, request: &Request, caller: &Caller) -> Result<Step, Refusal> {
    records::keep_out(dir)?;
    let (method, folder) = (Method::load()?, real_path(dir)?);
    let mut record = Record::read(&folder)?;
    record.host = caller.host.clone().or(record.host);
    request.add_to(&mut record, &method)?;
    let mut decided = Decided::new(&method, &mut record, request);

    let statement = Statement::of(record.host.as_deref());
    let awaits_statement = !record.materials.is_empty() && !statement.is_approved(&folder)?;
    let mut intake = match awaits_statement {
        true => Intake::default(),
        false => Intake::read(&folder, &record.materials, caller.root.as_deref(), decided.takes_single_records())?,
    };
    let mut library = Library::open(&folder, record.knowledge.clone());
    for decision in &mut decided.decisions {
        if let Some(cite) = record.cites.get(&decision.id) {
            decision.cite = cite.clone();
            decision.paused = library.find(cite, None)?.err();
        }
    }

    let mut files = documents::Files::default();
    let mut brief = documents::Brief::new(&decided, awaits_statement);
    if decided.outcome == Some(Outcome::Draft) {
        let plan = draft::Plan {
            decided: &decided,
            names: record.names(&folder),
            knowledge: record.knowledge.as_ref(),
            host: record.host.as_deref(),
            is_settled: decided.is_settled() && !awaits_statement,
        };
        draft::add(&mut files, &mut brief, &intake, &plan)?;
    }
    brief.missing.append(&mut intake.missing);
    brief.assumptions.append(&mut intake.assumptions);
    brief.write(&mut files, &decided, &intake)?;
    let written = record.save(&folder, files, &method, &decided)?;
    Ok(Step::new(decided, brief.missing, written, awaits_statement.then_some(statement.text)))
}
