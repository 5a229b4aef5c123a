//! A checked company. Its contract is `company.json`, but for where each worker's files go.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use ziac_syntax::Json;

use super::CheckedSpec;
use crate::chain::layer_id;
use crate::company::{hundredths, max_tokens, permissions, worker_of, workers};
use crate::config::{self, Build};
use crate::fields::{COMPANY, COMPANY_BUILD, Holds, Merge, Names};
use crate::output::digest;
use crate::output::render::{Paths, Style, render};
use crate::read::artifact::Artifact;
use crate::read::schema::Schema;
use crate::{Data, Db, Diagnostic, File, Item, check_layer};

impl CheckedSpec {
    /// `check` is given each of [`crate::company::worker_configs`], once the company itself is found clean.
    pub fn of_company(
        db: &dyn Db,
        config: File,
        check: impl Fn(File) -> Result<Self, Vec<Diagnostic>>,
    ) -> Result<Self, Vec<Diagnostic>> {
        let company = config::project_of(db, config);
        let found = check_layer(db, company, &[config]);
        let is_clean = company.is_company(db) && !found.iter().any(Diagnostic::stops_a_build);
        let Some(Build { spec, root, .. }) = Build::new(db, config).filter(|_| is_clean) else { return Err(found) };
        let built = crate::company::worker_configs(db, config).into_iter().map(check).collect::<Result<Vec<_>, _>>()?;
        if built.len() != workers(db, company).len() {
            return Err(found);
        }
        let hashes = Json::object(built.iter().map(|worker| (worker.name(), Json::text(worker.build_hash()))));
        let (settings, spec_hash) = (root.with("spec_hash", None), digest::spec_hash(&spec));
        let build_hash = digest::of(&spec, |style| {
            let build = render(&COMPANY_BUILD, &settings, style);
            Json::object([("build", build), ("spec_hash", Json::text(&spec_hash)), ("workers", hashes.clone())])
        });
        let own = COMPANY.fields().iter().filter(|field| field.merge == Merge::Own);
        let charter = own.fold(spec.root.clone(), |rest, field| rest.with(field.name, None));
        let role = |role: &Item| {
            let worker = worker_of(db, company, role.text_of("worker")?)?;
            let (name, permissions) = (layer_id(db, worker), Vec::from_iter(permissions(db, worker).into_keys()));
            Some(json!({"worker": name, "max_tokens": max_tokens(db, worker), "permissions": permissions}))
        };
        let roles: BTreeMap<_, _> = spec.all(Names::Role).iter().map(|it| (it.id(), role(it))).collect();
        let mut contract = json!({
            "format": 1,
            "name": spec.root.text_of("name"),
            "owner": spec.root.text_of("owner"),
            "config": config::name(db, config),
            "spec_hash": spec_hash,
            "build_hash": build_hash,
            "spec": Value::from(&render(&COMPANY, &charter, &mut Hundredths)),
            "build": Value::from(&render(&COMPANY_BUILD, &settings, &mut Paths)),
            "roles": roles,
            "workers": Value::from(&hashes),
        });
        if let Some(description) = spec.root.text_of("description") {
            contract["description"] = json!(description);
        }
        if let Some(Data::Cron(cron)) = spec.root.at(&["heartbeat", "cron"]).map(|cron| &cron.data) {
            contract["spec"]["heartbeat"]["fires"] = json!(cron.1.to_string());
        }
        Ok(Self { contract, files: BTreeMap::new(), requirements: String::new() })
    }
}

/// Each amount as a whole number, so that no reader has to round.
struct Hundredths;

impl Style for Hundredths {
    const CANONICAL: bool = false;

    fn artifact(&mut self, artifact: &Artifact, holds: Holds) -> Json {
        Paths.artifact(artifact, holds)
    }

    fn schema(&mut self, schema: &Schema) -> Json {
        Paths.schema(schema)
    }

    fn amount(&mut self, amount: &Json) -> Json {
        hundredths(amount).map_or(Json::Null, |count| Json::Number(count.into()))
    }
}
