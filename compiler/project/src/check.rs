//! Finds every layer and company under some paths and checks them, on all cores.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use ziac_core::output::requirements::Requirements;
use ziac_core::report::Report;
use ziac_core::{Database, Db, Diagnostic, DiskEntry, File, chain, check_layer, config, gates, read, secrets, source};

use crate::project::{locate, no_spec, working_folder};
use crate::threads::{cores, spawn};
use crate::walk::{Folder, specs_among};
use crate::{RealDisk, Refusal, approval};

/// Fewer folders than this are not worth a thread.
const MANY_FOLDERS: usize = 8;
/// A thread starts a new database after so many layers, so that its memory is used again while it is in the cache.
const LAYERS_PER_DATABASE: (usize, usize) = (8, 64);

/// Gives the report and the number of layers.
/// With `locked`, the runtime's own pinned requirements, each lock and approval is judged too.
pub fn check(paths: &[PathBuf], locked: Option<&Requirements>) -> Result<(Report, usize), Refusal> {
    let working_folder = working_folder()?;
    let (reports, total) =
        visit(paths, &|db, folder, entries| check_folder(db, folder, entries, &working_folder, locked))?;
    Ok((Report::join(reports), total))
}

/// What to do with one layer's folder, given its entries.
type Visitor<'a, T> = dyn Fn(&Database, &Path, &[DiskEntry]) -> Option<T> + Sync + 'a;

/// Gives what `each` makes of the layers under the paths, in no fixed order, and their number.
pub fn visit<T: Send>(paths: &[PathBuf], each: &Visitor<'_, T>) -> Result<(Vec<T>, usize), Refusal> {
    let (mut results, mut total) = (Vec::new(), 0);
    for path in paths {
        let (root, is_file) = locate(path)?;
        let (mut level, before) = (vec![Folder::root(root.clone())], total);
        while !level.is_empty() {
            let found = visit_level(&level, each)?;
            level = Vec::new();
            for mut share in found {
                total += share.layers;
                results.append(&mut share.results);
                level.extend(share.deeper.into_iter().filter(|_| !is_file));
            }
        }
        if total == before {
            return Err(no_spec(path, &root));
        }
    }
    Ok((results, total))
}

/// The folder of each spec under the paths, sorted. With it comes a file's name, where a path named that alone.
pub fn specs(paths: &[PathBuf]) -> Result<BTreeSet<(PathBuf, Option<String>)>, Refusal> {
    let mut found = BTreeSet::new();
    for path in paths {
        let (root, is_file) = locate(path)?;
        let only = path.file_name().filter(|_| is_file).map(|name| name.to_string_lossy().into_owned());
        let (mut pending, mut has_layer) = (vec![Folder::root(root.clone())], false);
        while let Some(folder) = pending.pop() {
            let (entries, deeper) = folder.open()?;
            let is_layer = specs_among(&entries).next().is_some();
            pending.extend(deeper.into_iter().filter(|_| !is_file));
            found.extend(is_layer.then(|| (folder.path, only.clone())));
            has_layer |= is_layer;
        }
        if !has_layer {
            return Err(no_spec(path, &root));
        }
    }
    Ok(found)
}

/// What one thread found in its folders.
struct Share<T> {
    layers: usize,
    results: Vec<T>,
    deeper: Vec<Folder>,
}

fn visit_level<T: Send>(folders: &[Folder], each: &Visitor<'_, T>) -> Result<Vec<Share<T>>, Refusal> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut share, mut db) = (Share { layers: 0, results: Vec::new(), deeper: Vec::new() }, None);
        let mut left = 0;
        while let Some(folder) = folders.get(next.fetch_add(1, Relaxed)) {
            let (entries, deeper) = folder.open()?;
            share.deeper.extend(deeper);
            if specs_among(&entries).next().is_some() {
                let is_first = left == 0;
                db.take_if(|_| is_first);
                let db = db.get_or_insert_with(|| Database::new(Arc::new(RealDisk)));
                share.results.extend(each(db, &folder.path, &entries));
                left = if is_first { layers_worth_keeping(db, &folder.path) } else { left } - 1;
                share.layers += 1;
            }
        }
        // The command ends soon, and freeing a large tree node by node would only delay that.
        std::mem::forget(db);
        Ok(share)
    };
    // Many layers take turns in a little memory, and most of each huge page would be cleared for nothing.
    #[cfg(target_os = "linux")]
    if folders.len() > LAYERS_PER_DATABASE.1 {
        _ = rustix::thread::disable_transparent_huge_pages(true);
    }
    let helpers = if folders.len() < MANY_FOLDERS { 0 } else { cores() - 1 };
    thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers).map(|_| spawn(scope, work)).collect();
        let own = work();
        helpers
            .into_iter()
            .flatten()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain([own])
            .collect()
    })
}

/// A new database reads the shared parents again, so the larger they are beside one layer, the longer it is kept.
fn layers_worth_keeping(db: &Database, first: &Path) -> usize {
    let (mut own, mut shared, (fewest, most)) = (1, 0, LAYERS_PER_DATABASE);
    for file in db.files() {
        *(if file.path(db).starts_with(first) { &mut own } else { &mut shared }) += file.text(db).len();
    }
    (fewest * shared / own).clamp(fewest, most)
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
    const LARGE: usize = 16 << 10;
    if layer.text(db).len() < LARGE {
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
