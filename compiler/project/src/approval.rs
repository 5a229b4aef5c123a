//! Approvals: what needs one, from whom, and the records of each decision.

mod charter;
mod gate;
mod parts;
pub(crate) mod record;
mod review;
pub(crate) mod roles;
mod signature;
mod summary;

use std::fmt;

use serde::{Deserialize, Serialize};
use ziac_core::gates::{Stage, verdict};
use ziac_core::output::digest;
use ziac_core::spec::Spec;
use ziac_core::{CheckedSpec, File};

pub(crate) use self::gate::{approved, locked};
pub use self::parts::Change;
pub(crate) use self::parts::Parts;
use self::record::Filed;
pub(crate) use self::record::History;
pub use self::review::{Question, Request, Review};
use self::roles::Role;
use crate::Judged;

/// In the order in which a missing approval is reported: one change often reopens those after it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Spec,
    Fixtures,
    DataFlows,
    Build,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approved,
    Rejected,
    Revoked,
}

impl Subject {
    pub const ALL: [Self; 4] = [Self::Spec, Self::Fixtures, Self::DataFlows, Self::Build];

    pub fn name(self) -> &'static str {
        ["spec", "fixtures", "data_flows", "build"][self as usize]
    }
}

/// An approval that a build still needs.
#[derive(Debug, PartialEq, Serialize)]
pub struct Missing {
    pub subject: String,
    pub role: String,
    pub members: Vec<String>,
}

/// One subject as it is now.
pub(crate) struct Matter {
    pub subject: Subject,
    /// The configuration, for a subject that belongs to one.
    pub config: Option<String>,
    pub hash: String,
    pub parts: Parts,
}

impl Matter {
    /// Those of every build, each with its configuration.
    pub fn each(spec: &Spec<'_>, builds: &[(File, CheckedSpec)]) -> Vec<(Option<File>, Self)> {
        let each = builds.iter().map(Some).chain(builds.is_empty().then_some(None));
        each.flat_map(|build| Self::all(spec, build).into_iter().map(move |it| (build.map(|it| it.0), it))).collect()
    }

    /// All that must be approved for one build, or for a project that has none.
    pub fn all(spec: &Spec<'_>, build: Option<&(File, CheckedSpec)>) -> Vec<Self> {
        let of_spec = Parts::of_spec(spec);
        let own = |subject, config, parts: Parts| Self { subject, config, hash: parts.digest(), parts };
        let mut all = Vec::new();
        if verdict(spec.db, spec.layer).is_some_and(|verdict| verdict.stage == Stage::Worker) {
            all.push(own(Subject::Fixtures, None, of_spec.fixtures()));
        }
        if let Some((file, build)) = build {
            let (config, parts) = (Some(build.config().to_owned()), Parts::of_build(spec, *file, build));
            all.push(own(Subject::DataFlows, config.clone(), of_spec.data_flows(&parts)));
            all.push(Self { subject: Subject::Build, config, hash: build.build_hash().into(), parts });
        }
        let hash = build.map_or_else(|| digest::spec_hash(spec), |(_, build)| build.spec_hash().into());
        all.insert(0, Self { subject: Subject::Spec, config: None, hash, parts: of_spec });
        all
    }

    pub fn missing(&self, spec: &Spec<'_>, config: Option<File>, records: &[Filed]) -> Judged<Vec<Missing>> {
        let mut roles = roles::of(spec, config, self.subject)?;
        roles.retain(|role| !History::new(spec.db, records, self, role).approves(&self.hash));
        let missing = |role: Role<'_>| {
            let members = role.members.iter().map(|member| member.identity.into()).collect();
            Missing { subject: self.to_string(), role: role.id.into(), members }
        };
        Ok(roles.into_iter().map(missing).collect())
    }
}

impl fmt::Display for Matter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the {}", self.subject.name().replace('_', " "))?;
        self.config.as_ref().map_or(Ok(()), |config| write!(out, " of `{config}`"))
    }
}

/// Enough of a digest to tell versions apart by eye.
pub fn short(hash: &str) -> &str {
    crate::cache::hex(hash).get(..12).unwrap_or(hash)
}
