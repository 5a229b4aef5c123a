//! What ziac asks of the user's own repository. It never writes to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use ziac_core::{ReadFault, SPEC_FILE};
use ziac_syntax::{Node, encoding::decode, parse_yaml};

use crate::{Refusal, program};

/// The files of one commit.
pub struct Tree {
    pub top: PathBuf,
    /// Each file's blob and size, by the path that it has in the working tree.
    files: BTreeMap<PathBuf, (String, usize)>,
}

/// One file of `git ls-tree -l`.
pub(crate) struct Blob<'listing> {
    pub path: &'listing str,
    pub id: &'listing str,
    pub size: usize,
    pub is_link: bool,
}

fn ask(folder: &Path, words: &[&str]) -> Result<String, String> {
    program::text(Command::new("git").current_dir(folder).args(words))
}

fn content(folder: &Path, object: &str) -> Result<Vec<u8>, String> {
    program::run(Command::new("git").current_dir(folder).args(["cat-file", "blob", object]))
}

pub(crate) fn email(folder: &Path) -> Option<String> {
    ask(folder, &["config", "user.email"]).ok()
}

/// The person at work: as they say, or as git or the system knows them.
pub fn identity(stated: Option<&str>, folder: &Path) -> Option<String> {
    let known = stated.map(String::from).or_else(|| email(folder)).or_else(|| std::env::var("USER").ok());
    known.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The commit that holds these files, and whether they are all as it has them.
pub(crate) fn revision(folder: &Path, files: &[PathBuf]) -> Option<(String, bool)> {
    let (commit, top) = (ask(folder, &["rev-parse", "--verify", "HEAD"]).ok()?, top(folder).ok()?);
    let inside = files.iter().filter_map(|file| file.strip_prefix(&top).ok()?.to_str());
    let words = ["--literal-pathspecs", "--no-optional-locks", "status", "--porcelain", "--ignored", "--"];
    Some((commit, ask(&top, &Vec::from_iter(words.into_iter().chain(inside))).is_ok_and(|it| it.is_empty())))
}

fn top(folder: &Path) -> Result<PathBuf, String> {
    Path::new(&ask(folder, &["rev-parse", "--show-toplevel"])?).canonicalize().map_err(|cause| cause.to_string())
}

/// The repository's tags, and then the recent commits that changed this layer, each with the spec that it had.
pub(crate) fn history(layer: &Path) -> [impl Iterator<Item = (String, Vec<u8>)>; 2] {
    let lists = [&["tag", "--list", "--sort=-creatordate"][..], &["log", "-n", "500", "--format=%H", "--", "."]];
    lists.map(move |words| {
        let revisions: Vec<String> = ask(layer, words).unwrap_or_default().lines().map(Into::into).collect();
        revisions.into_iter().filter_map(move |revision| {
            let spec = content(layer, &format!("{revision}:./{SPEC_FILE}")).ok()?;
            Some((revision, spec))
        })
    })
}

/// The fields of a spec that git has given.
pub(crate) fn front_matter(spec: &[u8]) -> Option<Node> {
    let (text, _) = decode(spec).ok()?;
    Some(parse_yaml(ziac_syntax::front_matter::split(&text).ok()?.front.of(&text)).root)
}

impl Tree {
    pub fn at(folder: &Path, revision: &str) -> Result<Self, Refusal> {
        let read = || {
            let top = top(folder)?;
            let commit = ask(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
            let listing = ask(&top, &Blob::listing(&commit))?;
            let file = |blob: Blob| (top.join(blob.path), (blob.id.into(), blob.size));
            let files = Blob::all(&listing).filter(|blob| !blob.is_link).map(file).collect();
            Ok(Self { top, files })
        };
        read().map_err(|cause: String| {
            Refusal::wrong_call(format!("git cannot read `{revision}`: {cause}"), "name a commit, a branch or a tag")
        })
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>, ReadFault> {
        let (blob, size) = self.files.get(path).ok_or(ReadFault::Missing)?;
        if *size > ziac_syntax::MAX_FILE_BYTES {
            return Err(ReadFault::TooLarge);
        }
        content(&self.top, blob).map_err(ReadFault::Other)
    }

    /// Every file under a folder, relative to it.
    pub(crate) fn under(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        self.files.range(folder.to_owned()..).map_while(move |(path, _)| path.strip_prefix(folder).ok())
    }
}

impl<'listing> Blob<'listing> {
    pub fn listing(commit: &str) -> [&str; 6] {
        ["ls-tree", "-r", "-z", "-l", "--full-tree", commit]
    }

    pub fn all(listing: &'listing str) -> impl Iterator<Item = Self> {
        const LINK_MODE: &str = "120000";
        listing.split('\0').filter_map(|line| {
            let (facts, path) = line.split_once('\t')?;
            let [mode, "blob", id, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some(Self { path, id, size: size.parse().ok()?, is_link: mode == LINK_MODE })
        })
    }
}
