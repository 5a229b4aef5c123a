//! Fetches parents with the user's own git. Nothing is checked out, so no hook, filter or submodule runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use ziac_core::chain::{MAX_LAYERS, chain, git_parent, layer_id};
use ziac_core::read::artifact::normalize;
use ziac_core::{Db, GitSource, HORIZONTAL, SPEC_FILE};
use ziac_syntax::Text;

use super::{GitPin, Lock};
use crate::git::Blob;
use crate::{Project, RealDisk, Refusal, cache, program};

const MOST_MEBIBYTES: usize = 128;

/// Makes the cache hold every git parent in the chain, at the commit that is pinned if one is. Gives the pins.
pub(super) fn fetch_parents(
    project: &mut Project,
    old: &Lock,
    progress: &dyn Fn(&str),
) -> Result<Vec<GitPin>, Refusal> {
    let mut pins = Vec::new();
    for depth in 0..MAX_LAYERS {
        let layers = &chain(&project.db, project.layer).layers;
        let Some(&layer) = layers.iter().rev().nth(depth) else { break };
        let folder = layer.folder(&project.db).to_owned();
        let Some(source) = git_parent(&project.db, layer) else {
            let parent = layers.iter().rev().nth(depth + 1).filter(|parent| !parent.is_built_in(&project.db));
            if let (Some(copy), Some(parent)) = (cache::package_of(&folder), parent)
                && !parent.path(&project.db).starts_with(copy)
            {
                let message = format!("`{}` extends a folder outside its repository", layer_id(&project.db, layer));
                return Err(Refusal::failed(message, "use a release of it that names its parent by `git` and `rev`"));
            }
            continue;
        };
        let pin = match cache::own_pin(&RealDisk, &folder, &source).or_else(|| old.pin(&source).cloned()) {
            Some(pin) if cache::verified(&pin.hash).is_some() => pin,
            known => {
                progress(&ziac_core::secrets::mask(&format!("fetching {} at {}", source.git, source.rev)));
                fetch(&folder, &source, known.as_ref())?
            }
        };
        cache::note(&folder, &source, &pin)?;
        project.db.reload_all();
        let db = &project.db;
        if !db.fetched(&folder, &source).is_some_and(|copy| copy.join(SPEC_FILE).is_file()) {
            let path = source.path.as_deref().unwrap_or(".");
            let message = format!("`{}` at `{}` has no `{SPEC_FILE}` in `{path}`", source.git, source.rev);
            return Err(Refusal::failed(message, "set `path` to the layer's folder in that repository"));
        }
        if !pins.contains(&pin) {
            pins.insert(0, pin);
        }
    }
    Ok(pins)
}

/// `folder` is that of the layer which names the source, where a relative address starts.
fn fetch(folder: &Path, source: &GitSource, known: Option<&GitPin>) -> Result<GitPin, Refusal> {
    let scratch = program::scratch()?;
    let repository = Repository { folder, scratch: scratch.path(), address: &source.git };
    let failed = |cause: String, action: &str| {
        Refusal::failed(format!("cannot fetch `{}` at `{}`: {cause}", source.git, source.rev), action)
    };
    program::run(repository.git().args(["init", "--bare", "--template="]))
        .map_err(|cause| failed(cause, "install git"))?;
    let commit = match known {
        Some(pin) => repository.commit(&pin.commit).map_err(|cause| {
            let action = "check that git can reach it; if the tag has moved, name the release that you want in `rev`";
            failed(format!("the pinned commit {} is out of reach: {cause}", pin.commit), action)
        }),
        None => {
            let rev = &source.rev;
            let found = match names_only_a_commit(rev) {
                true => repository.commit(rev),
                false => repository.tag(rev).or_else(|cause| repository.commit(rev).map_err(|_| cause)),
            };
            found.map_err(|cause| failed(cause, "check `git`, and name a tag or a commit in `rev`: a branch moves"))
        }
    }?;
    let copy = repository
        .export(&commit, source.path.as_deref().unwrap_or_default())
        .map_err(|cause| failed(cause, "use a release without that fault"))?;
    let hash = cache::keep(&copy)?;
    if known.is_some_and(|pin| pin.hash != hash) {
        return Err(failed(
            "its files are not those that the lock pins".into(),
            "restore the lock from version control",
        ));
    }
    Ok(GitPin {
        git: source.git.to_string(),
        rev: source.rev.to_string(),
        path: source.path.as_ref().map(ToString::to_string),
        commit,
        hash,
    })
}

fn is_commit(rev: &str) -> bool {
    rev.len() >= 7 && rev.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A few digits, such as a date, may be a tag's name.
pub(super) fn names_only_a_commit(rev: &str) -> bool {
    is_commit(rev) && (rev.len() > 14 || !rev.bytes().all(|byte| byte.is_ascii_digit()))
}

struct Repository<'run> {
    folder: &'run Path,
    scratch: &'run Path,
    address: &'run str,
}

impl Repository<'_> {
    fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.folder).env("GIT_DIR", self.scratch.join("repository"));
        // Set where ziac runs from a hook, and they would lead into the user's own repository.
        for variable in ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
            git.env_remove(variable);
        }
        if !io::IsTerminal::is_terminal(&io::stdin()) {
            git.env("GIT_TERMINAL_PROMPT", "0");
        }
        git.args(["-c", "core.hooksPath=/dev/null", "-c", "protocol.ext.allow=never", "-c", "maintenance.auto=false"]);
        git
    }

    /// Fetches, and gives the commit that `name` then stands for.
    fn get(&self, options: &[&str], references: &[&str], name: &str) -> Result<String, String> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        program::run(self.git().args(fetch).args(options).args(["--", self.address]).args(references))?;
        program::text(self.git().args(["rev-parse", "--verify", &format!("{name}^{{commit}}")]))
    }

    fn tag(&self, tag: &str) -> Result<String, String> {
        let name = format!("refs/tags/{}", tag.trim_start_matches("refs/tags/"));
        program::run(self.git().args(["check-ref-format", &name])).map_err(|_| "that is no tag's name")?;
        self.get(&["--depth=1"], &[&name], "FETCH_HEAD")
    }

    /// Not every server gives out a commit by its id, and none does by a short one.
    fn commit(&self, id: &str) -> Result<String, String> {
        let everything = ["+refs/heads/*:refs/fetched/heads/*", "+refs/tags/*:refs/fetched/tags/*"];
        let id = Some(id).filter(|id| is_commit(id)).ok_or("that is no commit's id")?;
        self.get(&["--depth=1"], &[id], id).or_else(|_| self.get(&["--depth=2147483647"], &everything, id))
    }

    /// The layer at `path`, and each that it extends by a relative folder.
    fn chain(&self, commit: &str, path: &str) -> Vec<PathBuf> {
        let parent = |folder: &Text| {
            let spec = format!("{commit}:{}", normalize(folder, SPEC_FILE));
            let front = crate::git::front_matter(&program::run(self.git().args(["cat-file", "blob", &spec])).ok()?)?;
            Some(normalize(folder, &front.get("extends")?.text().filter(|it| **it != HORIZONTAL)?.replace('\\', "/")))
        };
        let first = normalize("", &path.replace('\\', "/"));
        std::iter::successors(Some(first), parent).take(MAX_LAYERS).map(|folder| folder.as_str().into()).collect()
    }

    /// Writes out the layers that are used, and no other: those may be other customers'.
    fn export(&self, commit: &str, path: &str) -> Result<PathBuf, String> {
        let listing = program::text(self.git().args(Blob::listing(commit)))?;
        let mut blobs: Vec<Blob> = Blob::all(&listing).collect();
        let layers: BTreeSet<&Path> = blobs
            .iter()
            .map(|it| Path::new(it.path))
            .filter(|it| it.ends_with(SPEC_FILE))
            .flat_map(Path::parent)
            .collect();
        let used = self.chain(commit, path);
        let is_used = |layer: &Path| used.iter().any(|folder| folder == layer);
        blobs.retain(|blob| {
            Path::new(blob.path).ancestors().find(|folder| layers.contains(folder)).is_some_and(is_used)
        });
        if blobs.iter().map(|blob| blob.size).sum::<usize>() > MOST_MEBIBYTES << 20 {
            return Err(format!("its layers are larger than the limit of {MOST_MEBIBYTES} MiB"));
        }
        if let Some(blob) =
            blobs.iter().find(|it| it.path.split('/').any(|part| ["", ".", "..", ".git"].contains(&part)))
        {
            return Err(format!("`{}` is not a path that a file may have", blob.path));
        }
        let (wanted, copy) = (self.scratch.join("wanted"), self.scratch.join("copy"));
        let ids: String = blobs.iter().flat_map(|blob| [blob.id, "\n"]).collect();
        let ids = fs::write(&wanted, ids).and_then(|()| fs::File::open(&wanted)).map_err(|cause| cause.to_string())?;
        let contents = program::run(self.git().args(["cat-file", "--batch="]).stdin(ids))?;
        write(&copy, &blobs, &contents).map_err(|cause| cause.to_string())?;
        Ok(copy)
    }
}

/// In `contents`, each blob stands between two line ends. Links are made last, so nothing is written through one.
fn write(copy: &Path, blobs: &[Blob], mut contents: &[u8]) -> io::Result<()> {
    let mut links = Vec::new();
    fs::create_dir(copy)?;
    for blob in blobs {
        let (framed, rest) = contents.split_at_checked(blob.size + 2).ok_or(io::ErrorKind::UnexpectedEof)?;
        let (path, content) = (copy.join(blob.path), &framed[1..=blob.size]);
        fs::create_dir_all(path.parent().unwrap_or(copy))?;
        if blob.is_link {
            links.push((blob.path, String::from_utf8_lossy(content).into_owned()));
        } else {
            fs::write(path, content)?;
        }
        contents = rest;
    }
    for (path, target) in &links {
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, copy.join(path))?;
        #[cfg(windows)]
        std::os::windows::fs::symlink_file(target, copy.join(path))?;
    }
    match links
        .iter()
        .find(|(path, _)| !copy.join(path).canonicalize().is_ok_and(|real| real.starts_with(copy) && real.is_file()))
    {
        Some((path, _)) => Err(io::Error::other(format!("`{path}` is a link that leads to no file of its layers"))),
        None => Ok(()),
    }
}
