//! `ziac catalog`

mod entry;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;
use ziac_codegen::{Obstacle, Storefront};
use ziac_core::fields::LAYER;
use ziac_core::report::shown_path;
use ziac_project::{Refusal, output, real_path, records};

use self::entry::Entry;
use crate::render::{self, Format};

/// Render a static storefront of every package and worker under a folder
///
/// It lists everything, stubs and layers with errors too, from each one's own front matter, and reports how
/// complete their manifests are. `live` is shown only with a passing run of the suite on the current build.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ziac catalog examples --out site")]
pub struct Catalog {
    /// The tree to list
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The folder to write [default: DIR/dist/catalog]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where the tree can be browsed, for links to its files [default: beside the pages, on this disk]
    #[arg(long, value_name = "URL")]
    source_url: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Coverage {
    listed: usize,
    complete: usize,
    /// How many manifests have each field.
    fields: Vec<(&'static str, usize)>,
    statuses: BTreeMap<&'static str, usize>,
}

#[derive(Serialize)]
struct Front<'a> {
    areas: Vec<(&'a str, Vec<&'a entry::Card>)>,
    /// Each filter, with the values that it can take.
    facets: [(&'static str, BTreeSet<&'a str>); 5],
    coverage: &'a Coverage,
}

impl Catalog {
    pub fn run(self) -> ExitCode {
        render::outcome(self.write(), self.format)
    }

    fn write(&self) -> Result<String, Refusal> {
        self.out.as_deref().map(records::keep_out).transpose()?;
        let root = real_path(&self.dir)?;
        let root = if root.is_file() { root.with_file_name("") } else { root };
        let out = real_path(&self.out.clone().unwrap_or_else(|| root.join("dist/catalog")))?;
        if root.starts_with(&out) {
            let message = format!("`{}` cannot be the output folder, as the sources are there", out.display());
            return Err(Refusal::wrong_call(message, "give `--out` a folder of its own"));
        }
        let sources = self.sources(&root, &out)?;
        // A handover holds copies of its sources.
        let is_listed = |folder: &Path| !folder.starts_with(root.join("dist"));
        let (mut entries, _) = ziac_project::visit(std::slice::from_ref(&self.dir), &|db, folder, found| {
            is_listed(folder).then(|| Entry::read(db, folder, found, &root, &sources)).flatten()
        })?;
        entries.sort_by(|one, other| one.card.path.cmp(&other.card.path));
        entry::settle_packages(&mut entries);

        let (storefront, coverage) = (Storefront::new().map_err(internal)?, coverage(&entries));
        let mut files = storefront.front(&front(&entries, &coverage)).map_err(internal)?;
        for entry in &entries {
            files.insert(entry.card.page.clone(), storefront.page(entry).map_err(internal)?);
        }
        for bytes in files.values_mut() {
            *bytes = ziac_core::secrets::mask(&String::from_utf8_lossy(bytes)).into_owned().into_bytes();
        }
        output::write(&out, &files).map_err(|error| Refusal::failed(error.to_string(), error.action()))?;
        Ok(self.tell(&entries, &coverage, &out))
    }

    /// What stands before a path of the tree in a link from a detail page.
    fn sources(&self, root: &Path, out: &Path) -> Result<String, Refusal> {
        match &self.source_url {
            Some(url) if entry::is_url(url) => Ok(url.trim_end_matches('/').into()),
            Some(_) => Err(Refusal::wrong_call("`--source-url` is no web address", "start it with `https://`")),
            None => Ok(render::url_path(&shown_path(root, &out.join(entry::PAGES)))),
        }
    }

    fn tell(&self, entries: &[Entry], coverage: &Coverage, out: &Path) -> String {
        let shown =
            std::env::current_dir().map_or_else(|_| out.display().to_string(), |here| render::folder(out, &here));
        if self.format == Format::Json {
            let cards: Vec<_> = entries.iter().map(|entry| &entry.card).collect();
            let mut counts = json!(coverage);
            counts["fields"] = coverage.fields.iter().copied().collect();
            return render::json(&render::masked(json!({"out": shown, "coverage": counts, "entries": cards})));
        }
        let Coverage { listed, complete, .. } = coverage;
        let statuses: Vec<_> = coverage.statuses.iter().map(|(status, count)| format!("{count} {status}")).collect();
        let mut text = format!("listed {listed} in {shown}/index.html: {}\n", statuses.join(", "));
        text += &format!("complete manifests: {complete} of {listed}\n");
        text.extend(coverage.fields.iter().map(|(field, count)| format!("  {field:8} {count} of {listed}\n")));
        let demoted = entries.iter().map(|entry| &entry.card).filter(|it| it.claimed == "live" && it.status != "live");
        text.extend(demoted.map(|card| format!("`{}` is not shown as live. {}\n", card.path, card.basis)));
        text
    }
}

fn internal(obstacle: Obstacle) -> Refusal {
    Refusal::failed(obstacle.message, obstacle.action)
}

fn coverage(entries: &[Entry]) -> Coverage {
    let fields = LAYER.field(&["manifest"]).map_or(&[][..], |manifest| manifest.shape.fields());
    let having = |name: &str| entries.iter().filter(|entry| entry.has(name)).count();
    let mut statuses = BTreeMap::new();
    entries.iter().for_each(|entry| *statuses.entry(entry.card.status).or_default() += 1);
    Coverage {
        listed: entries.len(),
        complete: entries.iter().filter(|entry| entry.card.lacks.is_empty()).count(),
        fields: fields.iter().map(|field| (field.name, having(field.name))).collect(),
        statuses,
    }
}

fn front<'a>(entries: &'a [Entry], coverage: &'a Coverage) -> Front<'a> {
    let (cards, mut areas) = (|| entries.iter().map(|entry| &entry.card), BTreeMap::<_, Vec<_>>::new());
    cards().for_each(|card| areas.entry((card.area.is_empty(), card.area.as_str())).or_default().push(card));
    let values = |of: fn(&entry::Card) -> &str| cards().map(of).filter(|value| !value.is_empty()).collect();
    Front {
        areas: areas.into_iter().map(|((_, area), cards)| (area, cards)).collect(),
        facets: [
            ("area", values(|card| &card.area)),
            ("tag", cards().flat_map(|card| &card.tags).map(String::as_str).collect()),
            ("tier", values(|card| &card.tier)),
            ("team", values(|card| &card.team)),
            ("status", values(|card| card.status)),
        ],
        coverage,
    }
}
