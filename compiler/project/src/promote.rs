//! `ziac promote`: a configuration for another target, and what choosing it changes.

mod draft;

use serde::Serialize;
use ziac_core::{CheckedSpec, File};

pub use self::draft::{Choices, Draft};
use crate::approval::{Change, Matter, Missing, Subject, record};
use crate::lock::Lock;
use crate::{Project, Refusal};

#[derive(Debug, Serialize)]
pub struct Impact {
    pub data_flows: Vec<Change>,
    /// Those that a build of the new configuration still needs.
    pub approvals: Vec<Missing>,
}

/// A configuration with what is pinned for it so far, approved or not.
pub fn unapproved(project: &Project, config: File) -> Result<CheckedSpec, Refusal> {
    project.judged(Lock::read(&project.db, project.layer).and_then(|lock| lock.checked(&project.db, config)))
}

pub fn impact(project: &Project, from: File, to: File) -> Result<Impact, Refusal> {
    let spec = project.spec()?;
    let matters = |config| Ok(Matter::all(&spec, Some(&(config, unapproved(project, config)?))));
    let (before, after): (Vec<Matter>, Vec<Matter>) = (matters(from)?, matters(to)?);
    let flows = before.iter().zip(&after).filter(|(old, _)| old.subject == Subject::DataFlows);
    let (records, mut approvals) = (project.judged(record::all(&spec))?, Vec::new());
    for matter in &after {
        approvals.extend(project.judged(matter.missing(&spec, Some(to), &records))?);
    }
    Ok(Impact { data_flows: flows.flat_map(|(old, new)| new.parts.since(&old.parts)).collect(), approvals })
}
