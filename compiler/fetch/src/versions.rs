//! A server that keeps its releases, behind `list_spec_versions` and `get_spec`.

use serde::Deserialize;
use serde_json::json;

use crate::session::Session;
use crate::{Fetched, Pages, within_limits};

#[derive(Deserialize)]
struct Listing {
    versions: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
}

#[derive(Deserialize)]
struct Release {
    version: String,
    pages: Vec<Page>,
}

#[derive(Deserialize)]
struct Page {
    slug: String,
    /// Left out where the page must be asked for by name.
    text: Option<String>,
}

pub async fn read(session: &Session, release: &str) -> Fetched<Pages> {
    let listing: Listing = session.call("list_spec_versions", json!({})).await?;
    let offered: Vec<_> = listing.versions.into_iter().map(|listed| listed.version).collect();
    if !offered.iter().any(|version| version == release) {
        return Err(format!("the server has only these releases: {}", offered.join(", ")));
    }
    let (listed, mut pages, mut bytes) = (get(session, release, None).await?, Pages::new(), 0);
    let count = listed.len();
    for Page { slug, mut text } in listed {
        if text.is_none() {
            text =
                get(session, release, Some(&slug)).await?.into_iter().find(|it| it.slug == slug).and_then(|it| it.text);
        }
        let text = text.ok_or_else(|| format!("the page `{slug}` came without its text"))?;
        bytes += text.len();
        within_limits(count, bytes)?;
        if pages.insert(slug.clone(), text).is_some() {
            return Err(format!("two pages are named `{slug}`"));
        }
    }
    Ok(pages)
}

async fn get(session: &Session, release: &str, page: Option<&str>) -> Fetched<Vec<Page>> {
    let answer: Release = session.call("get_spec", json!({"version": release, "page": page})).await?;
    if answer.version != release {
        return Err(format!("the server answered with the release `{}`", answer.version));
    }
    Ok(answer.pages)
}
