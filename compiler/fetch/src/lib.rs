//! The MCP client: one release of an outside System of Record, or a server's tools. Knows no spec, and writes no file.

mod generations;
mod listing;
mod session;
mod versions;

use std::collections::BTreeMap;

pub use self::listing::{Tools, tools_at, tools_of};
use self::session::{Session, block_on};

const MOST_PAGES: usize = 5000;
const MOST_MEBIBYTES: usize = 64;

/// Markdown, by the server's name for each page.
pub type Pages = BTreeMap<String, String>;

/// Why there is no copy, in words that follow "the release was not fetched:".
pub type Fetched<T> = Result<T, String>;

/// Gives the whole of exactly this release, or nothing.
pub fn release(url: &str, release: &str, token: Option<&str>) -> Fetched<Pages> {
    let read = async || {
        let session = Session::open(url, token).await?;
        let pages = if session.offers(&["list_spec_versions", "get_spec"]) {
            versions::read(&session, release).await
        } else if session.offers(&["outline", "read"]) {
            generations::read(&session, release).await
        } else {
            Err("the server offers neither `list_spec_versions` and `get_spec`, nor `outline` and `read`".into())
        };
        session.close().await;
        pages.and_then(|pages| if pages.is_empty() { Err("it has no pages".into()) } else { Ok(pages) })
    };
    let run = || block_on(read())?;
    // On a thread of its own, as the caller may be inside another runtime.
    std::thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|_| Err("the client could not start".into()))
}

fn within_limits(pages: usize, bytes: usize) -> Fetched<()> {
    if pages > MOST_PAGES || bytes > MOST_MEBIBYTES << 20 {
        return Err(format!("it is past the limit of {MOST_PAGES} pages or {MOST_MEBIBYTES} MiB"));
    }
    Ok(())
}
