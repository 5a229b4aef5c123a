//! Fetches the release that `knowledge` names into a snapshot. No other release or content ever stands in for it.

use std::path::Path;
use std::{env, fs};

use serde::{Deserialize, Serialize};
use ziac_core::gates::citations::is_slug;
use ziac_core::output::digest::{plain, sha256};
use ziac_core::snapshot::{self, FOLDER, MANIFEST, Manifest, Snapshot, Source};
use ziac_core::words::quoted;
use ziac_core::{Database, secrets};
use ziac_syntax::MAX_FILE_BYTES;

use crate::{Refusal, real_path, stored, write};

const LONGEST_SLUG: usize = 200;
const LONGEST_CAUSE: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub source: Source,
    pub hash: String,
}

/// What `ziac lock` could not fetch. Only the citations that need it wait.
#[derive(Clone, Debug, Serialize)]
pub struct Unavailable {
    pub code: &'static str,
    pub message: String,
    pub action: &'static str,
}

/// `kept` is the snapshot that the layer in `folder` has so far, and `pinned` the digest that it must have.
pub fn obtain(
    db: &mut Database,
    folder: &Path,
    source: &Source,
    kept: Option<Snapshot>,
    pinned: Option<&str>,
    progress: &dyn Fn(&str),
) -> Result<Result<Snapshot, Unavailable>, Refusal> {
    if let Some(kept) = kept.filter(|kept| pinned.is_none_or(|hash| hash == kept.hash)) {
        return Ok(Ok(kept));
    }
    let what = format!("the release {} of {}", quoted(&source.release), quoted(&source.url));
    let unavailable = |cause: &str, action| {
        // The cause may hold a server's own words.
        let cause: String = secrets::mask(cause).replace(char::is_control, " ").chars().take(LONGEST_CAUSE).collect();
        Unavailable { code: "E-EVIDENCE", message: format!("{what} was not fetched: {cause}"), action }
    };
    progress(&format!("fetching {what}"));
    let pages = match fetch(source) {
        Ok(pages) => pages,
        Err(cause) => return Ok(Err(unavailable(&cause, "try again when the server offers that release"))),
    };
    let digests = pages.iter().map(|(slug, text)| (slug.clone(), sha256(text))).collect();
    let manifest = Manifest { format: stored::FORMAT, source: source.clone(), pages: digests };
    if pinned.is_some_and(|hash| hash != manifest.hash()) {
        let action = "restore `.zia/snapshot` from version control, or name a new release in `knowledge`";
        return Ok(Err(unavailable("its content is no longer what is pinned", action)));
    }
    keep(folder, &manifest, &pages)?;
    db.reload_all();
    let unreadable = || unavailable("its pages cannot be read back", "ask the server's owner to check their names");
    Ok(snapshot::in_folder(db, folder, source).ok_or_else(unreadable))
}

fn fetch(source: &Source) -> ziac_fetch::Fetched<ziac_fetch::Pages> {
    // A spec may name any URL, so the token goes only to the one that its holder names.
    let is_trusted = env::var("ZIAC_KNOWLEDGE_URL").is_ok_and(|url| url == source.url);
    let token = env::var("ZIAC_KNOWLEDGE_TOKEN").ok().filter(|_| is_trusted);
    let pages = ziac_fetch::release(&source.url, &source.release, token.as_deref())?;
    if let Some(slug) = pages.keys().find(|slug| !is_slug(slug) || slug.len() > LONGEST_SLUG) {
        return Err(format!("no citation could name its page {}", quoted(slug)));
    }
    let as_read = |text: &str| plain(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"));
    let read = |(slug, text): (String, String)| match as_read(&text) {
        text if text.len() <= MAX_FILE_BYTES => Ok((slug, text)),
        _ => Err(format!("its page {} is past the limit of {} MiB", quoted(&slug), MAX_FILE_BYTES >> 20)),
    };
    pages.into_iter().map(read).collect()
}

/// The manifest comes last, so a copy that was cut short never verifies.
fn keep(layer: &Path, manifest: &Manifest, pages: &ziac_fetch::Pages) -> Result<(), Refusal> {
    let folder = layer.join(FOLDER);
    let write = |name: &str, text: &str| match folder.join(name) {
        path if real_path(&path)? == path => write::file(&path, text.as_bytes()),
        path => Err(Refusal::cannot_write(&path, "it is reached through a link")),
    };
    let old = fs::read_to_string(folder.join(MANIFEST)).ok().and_then(|text| stored::parse::<Manifest>(&text).ok());
    pages.iter().try_for_each(|(slug, text)| write(&format!("{slug}.md"), text))?;
    write(MANIFEST, &stored::text(manifest))?;
    let gone = old.iter().flat_map(|old| old.pages.keys()).filter(|slug| is_slug(slug) && !pages.contains_key(*slug));
    // A page that is left behind is in no manifest, and so is never read.
    gone.for_each(|slug| _ = fs::remove_file(folder.join(format!("{slug}.md"))));
    Ok(())
}
