//! Finds every layer and company under some paths, and shares them among the cores.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use ziac_core::{Database, Db, DiskEntry, File, read, secrets, source};

use crate::project::{locate, no_spec};
use crate::threads::{LARGE_FILE, cores, spawn};
use crate::walk::{Folder, specs_among};
use crate::{RealDisk, Refusal};

/// Fewer folders than this are not worth a thread.
const MANY_FOLDERS: usize = 8;
/// A thread starts a new database after so many layers, so that its memory is used again while it is in the cache.
const LAYERS_PER_DATABASE: (usize, usize) = (6, 64);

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

/// A folder that holds a spec, with its entries.
type Layer<'a> = (&'a Path, Vec<DiskEntry>);

/// What one thread found in its folders.
struct Share<T> {
    layers: usize,
    results: Vec<T>,
    deeper: Vec<Folder>,
}

fn visit_level<T: Send>(folders: &[Folder], each: &Visitor<'_, T>) -> Result<Vec<Share<T>>, Refusal> {
    let helpers = if folders.len() < MANY_FOLDERS { 0 } else { cores() - 1 };
    let at_once = (folders.len() / (MANY_FOLDERS * (helpers + 1))).clamp(1, LAYERS_PER_DATABASE.0);
    let (batches, next) = (folders.chunks(at_once).collect::<Vec<_>>(), AtomicUsize::new(0));
    let work = || {
        let (mut share, mut db) = (Share { layers: 0, results: Vec::new(), deeper: Vec::new() }, None);
        let mut left = 0_usize;
        while let Some(batch) = batches.get(next.fetch_add(1, Relaxed)) {
            let mut layers = Vec::with_capacity(batch.len());
            for folder in *batch {
                let (entries, deeper) = folder.open()?;
                share.deeper.extend(deeper);
                if specs_among(&entries).next().is_some() {
                    layers.push((&*folder.path, entries));
                }
            }
            if layers.is_empty() {
                continue;
            }
            let is_new = left == 0;
            db.take_if(|_| is_new);
            let db = db.get_or_insert_with(|| Database::new(Arc::new(RealDisk)));
            read_together(db, &layers);
            share.results.extend(layers.iter().filter_map(|(folder, entries)| each(db, folder, entries)));
            left = if is_new { layers_worth_keeping(db, &layers) } else { left }.saturating_sub(layers.len());
            share.layers += layers.len();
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

/// Takes small specs through each early stage together, which keeps that stage's code in the processor's caches.
fn read_together(db: &Database, layers: &[Layer<'_>]) {
    let specs =
        layers.iter().flat_map(|(folder, entries)| specs_among(entries).map(|name| db.file(&folder.join(name))));
    let small: Vec<File> = specs.filter(|spec| spec.text(db).len() < LARGE_FILE).collect();
    small.iter().for_each(|spec| _ = secrets::in_file(db, *spec));
    let pieces: Vec<_> = small.iter().flat_map(|spec| source::pieces(db, *spec)).collect();
    pieces.iter().for_each(|piece| _ = source::syntax(db, **piece));
    pieces.iter().for_each(|piece| _ = read::part(db, **piece));
}

/// A new database reads the shared parents again, so the larger they are beside one layer, the longer it is kept.
fn layers_worth_keeping(db: &Database, first: &[Layer<'_>]) -> usize {
    let (mut own, mut shared, (fewest, most)) = (1, 0, LAYERS_PER_DATABASE);
    for file in db.files() {
        let is_own = first.iter().any(|(folder, _)| file.path(db).starts_with(folder));
        *(if is_own { &mut own } else { &mut shared }) += file.text(db).len();
    }
    (fewest * first.len() * shared / own).clamp(fewest, most)
}
