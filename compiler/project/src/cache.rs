//! The user's cache. A fetched package is kept under the digest of its files, which is checked on every read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use ziac_core::output::digest::sha256;
use ziac_core::{Disk, GitSource};

use crate::lock::{GitPin, Lock};
use crate::{Refusal, write};

/// The same folder in which workers keep their environments.
fn root() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    variable("ZIAC_CACHE_DIR").or_else(|| Some(shared()?.join("ziac")))
}

fn packages() -> Option<PathBuf> {
    root()?.join("packages").canonicalize().ok()
}

/// A folder of the cache, made if need be.
pub(crate) fn folder(name: &str) -> Result<PathBuf, Refusal> {
    let root = root().ok_or_else(|| Refusal::failed("there is no home folder for a cache", "set ZIAC_CACHE_DIR"))?;
    let path = root.join(name);
    fs::create_dir_all(&path).and_then(|()| path.canonicalize()).map_err(|cause| Refusal::cannot_write(&path, cause))
}

/// The fetched repository that a file belongs to, if any. Such a file is never edited.
pub fn package_of(path: &Path) -> Option<PathBuf> {
    let packages = packages()?;
    Some(packages.join(path.strip_prefix(&packages).ok()?.components().next()?))
}

/// The copy of the parent that the layer in `folder` names. That layer's own lock decides which. A package
/// without one gets the copy that was last locked through it, and the project's lock then holds it to its digest.
pub(crate) fn fetched(disk: &dyn Disk, folder: &Path, source: &GitSource) -> Option<PathBuf> {
    let noted = || fs::read_to_string(root()?.join("pins").join(note_name(folder, source))).ok();
    let copy = verified(&own_pin(disk, folder, source).map(|pin| pin.hash).or_else(noted)?)?;
    let layer = copy.join(source.path.as_deref().unwrap_or_default().replace('\\', "/")).canonicalize().ok()?;
    layer.starts_with(&copy).then_some(layer)
}

pub(crate) fn own_pin(disk: &dyn Disk, folder: &Path, source: &GitSource) -> Option<GitPin> {
    let (text, _) = ziac_syntax::encoding::decode(&disk.read(&folder.join(Lock::FILE)).ok()?).ok()?;
    crate::stored::parse::<Lock>(&text).ok()?.pin(source).cloned()
}

pub(crate) fn note(folder: &Path, source: &GitSource, pin: &GitPin) -> Result<(), Refusal> {
    write::file(&self::folder("pins")?.join(note_name(folder, source)), pin.hash.as_bytes())
}

fn note_name(folder: &Path, source: &GitSource) -> String {
    hex(&sha256(format!(
        "{}\0{}\0{}\0{}",
        folder.display(),
        source.git,
        source.rev,
        source.path.as_deref().unwrap_or_default()
    )))
    .into()
}

pub(crate) fn hex(hash: &str) -> &str {
    hash.trim_start_matches("sha256:")
}

pub(crate) fn verified(hash: &str) -> Option<PathBuf> {
    let name = Some(hex(hash)).filter(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let copy = packages()?.join(name);
    (digest(&copy).ok()? == hash).then_some(copy)
}

/// Moves a finished folder into the cache, in place of a damaged copy if there is one. Gives its digest.
pub(crate) fn keep(finished: &Path) -> Result<String, Refusal> {
    let packages = folder("packages")?;
    let keep = || {
        // Tells `ziac check` and backup tools to pass this folder by.
        fs::write(packages.join("CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n")?;
        let hash = digest(finished)?;
        if verified(&hash).is_none() {
            let copy = packages.join(hex(&hash));
            _ = fs::remove_dir_all(&copy);
            // Another `ziac lock` may have got there first.
            fs::rename(finished, copy).or_else(|cause| verified(&hash).map(drop).ok_or(cause))?;
        }
        io::Result::Ok(hash)
    };
    keep().map_err(|cause| Refusal::cannot_write(&packages, cause))
}

/// Every file and link in a folder, relative to it.
pub(crate) fn files(top: &Path) -> io::Result<Vec<String>> {
    let (mut files, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(top.join(&folder))? {
            let entry = entry?;
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.file_type()?.is_dir() { pending.push(path + "/") } else { files.push(path) }
        }
    }
    Ok(files)
}

/// A link counts as the content that it leads to, so a copy without links has the same digest.
fn digest(top: &Path) -> io::Result<String> {
    let content = |path: String| {
        let real = top.join(&path).canonicalize()?;
        let is_plain = real.starts_with(top) && real.is_file();
        Ok((path, sha256(is_plain.then(|| fs::read(real)).ok_or(io::ErrorKind::InvalidData)??)))
    };
    let files: BTreeMap<_, _> = files(top)?.into_iter().map(content).collect::<io::Result<_>>()?;
    Ok(sha256(serde_json::to_string(&files)?))
}
