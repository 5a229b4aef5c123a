//! A KSoR server. It serves one generation at a time and stamps each read with it, so that is its release.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::json;

use crate::session::Session;
use crate::{Fetched, Pages, within_limits};

#[derive(Deserialize)]
struct Outline {
    nodes: Vec<Node>,
    next_offset: Option<u64>,
}

#[derive(Deserialize)]
struct Node {
    slug: String,
    heading_path: String,
    child_count: u64,
    has_content: bool,
}

#[derive(Deserialize)]
struct Window {
    text: String,
    provenance: Provenance,
    next: Option<String>,
}

#[derive(Deserialize)]
struct Provenance {
    generation: u64,
}

pub async fn read(session: &Session, release: &str) -> Fetched<Pages> {
    let (documents, mut pages, mut bytes) = (documents(session).await?, Pages::new(), 0);
    for (path, slug) in &documents {
        let (mut text, mut cursors, mut cursor) = (String::new(), BTreeSet::new(), None);
        loop {
            let window: Window = session.call("read", json!({"slug": path, "from_heading": cursor})).await?;
            if window.provenance.generation.to_string() != release {
                return Err(format!("the server now serves the generation `{}`", window.provenance.generation));
            }
            bytes += window.text.len();
            within_limits(cursors.len(), bytes)?;
            text += &window.text;
            cursor = window.next;
            match &cursor {
                None => break,
                Some(next) if cursors.insert(next.clone()) => {}
                Some(_) => return Err(format!("the document `{path}` never ends")),
            }
        }
        let is_shared = documents.values().filter(|other| *other == slug).count() > 1;
        let name = if is_shared { path } else { slug }.replace(|it: char| !it.is_alphanumeric() && it != '_', "-");
        if pages.insert(name.clone(), text).is_some() {
            return Err(format!("two pages are named `{name}`"));
        }
    }
    // An outline names no generation, so the first may have been of the one before.
    if self::documents(session).await? != documents {
        return Err("it changed while it was being read".into());
    }
    Ok(pages)
}

/// Each document's slug, by its path.
async fn documents(session: &Session) -> Fetched<BTreeMap<String, String>> {
    let (mut found, mut seen, mut pending) = (BTreeMap::new(), BTreeSet::new(), vec![(None::<String>, 0)]);
    while let Some((parent, offset)) = pending.pop() {
        let outline: Outline = session.call("outline", json!({"node": parent, "offset": offset})).await?;
        let before = seen.len();
        for node in outline.nodes.into_iter().filter(|node| seen.insert(node.heading_path.clone())) {
            pending.extend((node.child_count > 0).then(|| (Some(node.heading_path.clone()), 0)));
            found.extend(node.has_content.then_some((node.heading_path, node.slug)));
        }
        within_limits(seen.len(), 0)?;
        match outline.next_offset {
            Some(_) if seen.len() == before => return Err("its outline never ends".into()),
            next => pending.extend(next.map(|next| (parent, next))),
        }
    }
    Ok(found)
}
