//! Looks through every file that a release would carry, for secrets and for one customer's material.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ziac_core::chain::layer_id;
use ziac_core::read::{document, header};
use ziac_core::words::quoted;
use ziac_core::{Content, Db, Diagnostic, File, Item, Loc, ReadFault, SPEC_FILE, rules, secrets};
use ziac_syntax::Span;

use crate::{Project, specs_among};

/// Kept for examples, so nobody is reached there.
const RESERVED: [&str; 7] = ["example.com", "example.org", "example.net", "example", "test", "invalid", "localhost"];
const STORES: [&str; 3] = [".db", ".sqlite", ".sqlite3"];
const MOVE_IT: &str = "move it out of this package, to the customer's own layer";

pub(super) fn check(package: &Project) -> Vec<Diagnostic> {
    let (db, layer, files) = (&package.db as &dyn Db, package.layer, files(package));
    let mut found: Vec<Diagnostic> = files.iter().flat_map(|file| secrets::in_file(db, *file)).cloned().collect();
    for &file in &files {
        let (name, start) = (file.name(db), Loc::in_file(file, Span::default()));
        if file.path(db).canonicalize().is_ok_and(|real| !real.starts_with(package.folder())) {
            found.push(rules::ARTIFACT_OUTSIDE.at(
                start,
                format!("`{name}` is a link that leads out of the package"),
                "remove it",
            ));
        } else if matches!(file.content(db), Content::Unread(ReadFault::TooLarge | ReadFault::Other(_))) {
            found.extend(ziac_core::source::unreadable(db, file));
        }
    }
    if !header(db, layer).is("kind", "vertical") {
        return found;
    }
    let mut refuse = |at: Loc, message: String| found.push(rules::CUSTOMER_MATERIAL.at(at, message, MOVE_IT));
    for members in document(db, layer).root.list("reviewers").iter().filter_map(|reviewer| reviewer.member("members")) {
        refuse(members.key_loc(), "a vertical names a reviewer's `members`, who are one customer's people".into());
    }
    let specs = || files.iter().copied().filter(|file| file.name(db) == SPEC_FILE);
    let (customers, own): (Vec<File>, Vec<File>) = specs().partition(|file| header(db, *file).is("kind", "customer"));
    let owners: BTreeSet<&str> = own.iter().filter_map(|file| header(db, *file).text_of("owner")).collect();
    let (names, has_people) = (neighbors(package), |file: &File| !file.path(db).iter().any(|part| part == ".zia"));
    for file in customers {
        refuse(ziac_core::chain::layer_loc(db, file), "a customer layer is inside this vertical's folder".into());
    }
    for &file in files.iter().filter(|file| has_people(file)) {
        let (text, at) =
            (file.text(db), |start: usize, part: &str| Loc::in_file(file, Span::new(start, start + part.len())));
        if STORES.iter().any(|suffix| file.name(db).ends_with(suffix)) {
            refuse(at(0, ""), format!("`{}` is a database, whose records cannot be judged", file.name(db)));
        }
        if let Some((start, address)) = addresses(text).find(|(_, address)| !owners.contains(address)) {
            refuse(
                at(start, address),
                format!("{} may be a real person's address, unlike one at `example.org`", quoted(address)),
            );
        }
        let mention =
            |(name, customer): &(String, String)| Some((text.find(name.as_str())?, name.clone(), customer.clone()));
        if let Some((start, name, customer)) = names.iter().filter(|it| !owners.contains(&*it.0)).find_map(mention) {
            refuse(at(start, &name), format!("{} belongs to the customer `{customer}`", quoted(&name)));
        }
    }
    found
}

fn files(package: &Project) -> Vec<File> {
    let (db, mut found, mut pending) = (&package.db, Vec::new(), vec![package.folder().to_owned()]);
    while let Some(folder) = pending.pop() {
        let entries = db.list(&folder);
        // Everything that git may carry, which is more than `check` looks at.
        let is_made = |name: &str| ["CACHEDIR.TAG", "pyvenv.cfg", crate::output::MANIFEST].contains(&name);
        if specs_among(entries).next().is_none() && entries.iter().any(|entry| is_made(&entry.name)) {
            continue;
        }
        let deeper =
            entries.iter().filter(|it| it.is_folder && ![".git", "__pycache__", "node_modules"].contains(&&*it.name));
        pending.extend(deeper.map(|entry| folder.join(&entry.name)));
        found.extend(entries.iter().filter(|entry| !entry.is_folder).map(|entry| db.file(&folder.join(&entry.name))));
    }
    found
}

/// The names of the customer layers beside a vertical, each with that layer's id.
fn neighbors(package: &Project) -> Vec<(String, String)> {
    let (db, above) = (&package.db, package.folder().parent().map(PathBuf::from).unwrap_or_default());
    let layers =
        db.list(&above).iter().filter(|it| it.is_folder).map(|it| db.file(&above.join(&it.name).join(SPEC_FILE)));
    let names = |layer: File| {
        let (root, id) = (&document(db, layer).root, layer_id(db, layer));
        let people = root.list("reviewers").iter().flat_map(|reviewer| reviewer.list("members")).map(Item::id);
        // One plain word, such as `academy`, is too likely to be meant as a word.
        let all = people.chain(root.at(&["identity", "display_name"]).and_then(Item::text)).chain([id]);
        all.filter(|name| name.contains(['-', '_', ' ', '@'])).map(move |name| (name.into(), id.into()))
    };
    layers.filter(|layer| header(db, *layer).is("kind", "customer")).flat_map(names).collect()
}

fn addresses(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words =
        text.split(|it: char| !it.is_alphanumeric() && !"@._+-".contains(it)).map(|word| word.trim_end_matches('.'));
    let is_real = |word: &&str| {
        let Some((person, domain)) = word.split_once('@') else { return false };
        let is_named =
            domain.rsplit_once('.').is_some_and(|(_, end)| end.len() > 1 && end.chars().all(char::is_alphabetic));
        let domain = format!(".{}", domain.to_lowercase());
        is_named && !["", "git"].contains(&person) && !RESERVED.iter().any(|kept| domain.ends_with(&format!(".{kept}")))
    };
    words.filter(is_real).map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}
