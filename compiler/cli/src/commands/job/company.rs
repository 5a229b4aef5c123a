//! A company's job: one for each role's worker, whose files go inside its own.

use std::path::Path;

use ziac_codegen::company::{generate, worker_folder};
use ziac_core::chain::layer_id;
use ziac_core::company::worker_configs;
use ziac_core::{CheckedSpec, File, config};
use ziac_eval::Funds;
use ziac_project::{Project, Refusal};

use super::{Job, Options, obstacles, output_folder};
use crate::render::Outcome;

impl Job {
    pub(super) fn of_company(
        project: Project,
        config: File,
        spec: CheckedSpec,
        out: &Path,
        options: &Options,
        may_write: bool,
    ) -> Result<Self, Refusal> {
        let (db, out) = (&project.db, output_folder(&project, &spec, out)?);
        let worker = |own: File| {
            let options = Options {
                dir: own.folder(db).into(),
                config: Some(own.name(db).into()),
                out: Some(out.join(worker_folder(layer_id(db, config::project_of(db, own))))),
                ..*options
            };
            // The company's own check has their warnings.
            Self::new(&options, may_write, &mut Outcome::default())
        };
        let workers = worker_configs(db, config).into_iter().map(worker).collect::<Result<Vec<_>, _>>()?;
        let builds: Vec<_> = workers.iter().map(|job| (&job.spec, &job.output)).collect();
        let output = generate(&spec, &builds).map_err(|obstacle| obstacles(&project, config, vec![obstacle]))?;
        Ok(Self { project, config, spec, output, out, live: options.live, workers, funds: Funds::default() })
    }
}
