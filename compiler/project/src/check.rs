//! Checks every layer and company under some paths.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use ziac_core::output::requirements::Requirements;
use ziac_core::report::Report;
use ziac_core::{Database, Db, Diagnostic, DiskEntry, File, chain, check_layer, config, gates, read, secrets, source};

use crate::project::working_folder;
use crate::threads::{LARGE_FILE, cores, spawn};
use crate::walk::specs_among;
use crate::{Refusal, approval, visit};

/// Gives the report and the number of layers.
/// With `locked`, the runtime's own pinned requirements, each lock and approval is judged too.
pub fn check(paths: &[PathBuf], locked: Option<&Requirements>) -> Result<(Report, usize), Refusal> {
    let working_folder = working_folder()?;
    let (reports, total) =
        visit(paths, &|db, folder, entries| check_folder(db, folder, entries, &working_folder, locked))?;
    Ok((Report::join(reports), total))
}

/// Nothing where the layer and its configurations are clean.
pub fn check_folder(
    db: &Database,
    folder: &Path,
    entries: &[DiskEntry],
    working_folder: &Path,
    locked: Option<&Requirements>,
) -> Option<Report> {
    let configs: Vec<File> = config::among(entries).map(|name| db.file(&folder.join(name))).collect();
    let specs = || specs_among(entries).map(|name| db.file(&folder.join(name)));
    let mut found: Vec<_> = specs().flat_map(|it| with_helpers(db, it, || check_layer(db, it, &configs))).collect();
    if let Some(runtime) = locked.filter(|_| !found.iter().any(Diagnostic::stops_a_build)) {
        found.extend(specs().flat_map(|spec| approval::locked(db, spec, &configs, runtime)));
    }
    let report = (!found.is_empty()).then(|| Report::new(db, &found, working_folder));
    if locked.is_some() { report.map(Report::strict) } else { report }
}

/// Shares a large file's pieces and gates among all cores. `check` then finds much of its work done.
fn with_helpers<T>(db: &Database, layer: File, check: impl FnOnce() -> T) -> T {
    if layer.text(db).len() < LARGE_FILE {
        return check();
    }
    let (next_piece, next_gate) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let take_part = &|db: &Database| {
        let pieces = source::pieces(db, layer);
        while let Some(piece) = pieces.get(next_piece.fetch_add(1, Relaxed)) {
            read::part(db, *piece);
        }
        let gates = gates::long_gates(db, layer);
        while let Some(gate) = gates.get(next_gate.fetch_add(1, Relaxed)) {
            gate(db, layer);
        }
    };
    thread::scope(|scope| {
        let first = db.clone();
        // While this thread cuts the file, the first helper does what needs no pieces.
        spawn(scope, move || {
            for handle in (2..cores()).map(|_| first.clone()) {
                spawn(scope, move || take_part(&handle));
            }
            secrets::in_file(&first, layer);
            read::document(&first, chain::horizontal(&first));
            take_part(&first);
        });
        take_part(db);
        check()
    })
}
