//! Gathers every diagnostic of one layer: its own, its parents', its configurations' and, in a company, its workers'.

use crate::chain::chain;
use crate::compose::composed;
use crate::gates::{citations, verdict};
use crate::graph::bypass::bypasses;
use crate::read::{artifact_diagnostics, document};
use crate::{Db, Diagnostic, File, company, config, secrets};

/// The build configurations beside a layer, by name.
pub fn configurations(db: &dyn Db, layer: File) -> Vec<File> {
    let folder = layer.folder(db);
    config::among(db.list(folder)).map(|name| db.file(&folder.join(name))).collect()
}

/// `configs` are the configurations to check with it. One fault may come more than once.
pub fn check_layer(db: &dyn Db, layer: File, configs: &[File]) -> Vec<Diagnostic> {
    let chain = chain(db, layer);
    let mut found = chain.diagnostics.clone();
    let own_file = |file: File| {
        let read = document(db, file).diagnostics.iter();
        read.chain(secrets::in_file(db, file)).chain(artifact_diagnostics(db, file)).cloned()
    };
    let checked = layer;
    for &layer in chain.layers.iter().filter(|layer| !layer.is_built_in(db)) {
        found.extend(own_file(layer));
        found.extend(composed(db, layer).into_iter().flat_map(|composed| &composed.diagnostics).cloned());
        found.extend(citations::check(db, layer, checked).iter().chain(bypasses(db, layer)).cloned());
    }
    found.extend(verdict(db, layer).into_iter().flat_map(|verdict| &verdict.diagnostics).cloned());
    for &file in configs {
        found.extend(own_file(file).chain(config::check(db, file).iter().cloned()));
    }
    let chosen: Vec<File> = configs.iter().flat_map(|file| company::worker_configs(db, *file)).collect();
    for worker in company::workers(db, layer) {
        let own = chosen.iter().copied().filter(|file| file.folder(db) == worker.folder(db));
        found.extend(check_layer(db, worker, &own.collect::<Vec<_>>()));
    }
    found
}
