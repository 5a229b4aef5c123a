//! The views of a whole file: formatted, resolved and drawn.

use ziac_core::compose::composed;
use ziac_core::output::resolved::resolve;
use ziac_core::{Db, Diagnostic, File, Item, Loc, check_layer};
use ziac_syntax::Span;

use super::Edit;

/// What `ziac resolve` prints. Like the command, it gives nothing for a spec with errors.
pub fn resolved(db: &dyn Db, layer: File) -> Option<String> {
    if check_layer(db, layer, &[]).iter().any(Diagnostic::is_error) {
        return None;
    }
    Some(serde_json::to_string_pretty(&resolve(db, layer)?).ok()? + "\n")
}

/// The picture, and where each of its nodes is declared. A conversation's are its roles. A node hides a trigger
/// of the same name.
pub fn graph(db: &dyn Db, layer: File) -> Option<(String, Vec<(&str, Loc)>)> {
    let spec = composed(db, layer).filter(|_| !layer.is_company(db))?;
    let records = spec.nodes().map_or(spec.root.list("roles"), Item::elements);
    let places = spec
        .root
        .list("triggers")
        .iter()
        .chain(records)
        .filter(|it| !it.is_invalid())
        .map(|record| (record.id(), record.id_loc()));
    Some((ziac_tools::picture::svg(db, layer)?, places.collect()))
}

/// What `ziac fmt` would change, as one edit that leaves the equal lines at both ends alone.
pub fn formatting(db: &dyn Db, file: File) -> Option<Edit> {
    fn shared<'text>(one: impl Iterator<Item = &'text str>, other: impl Iterator<Item = &'text str>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(line, _)| line.len()).sum()
    }
    let (old, new) = (file.text(db), ziac_tools::format::format(db, file)?);
    let start = shared(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let (old_rest, new_rest) = (old.get(start..)?, new.get(start..)?);
    let tail = shared(old_rest.split_inclusive('\n').rev(), new_rest.split_inclusive('\n').rev());
    let text = new_rest.get(..new_rest.len() - tail)?.into();
    (old != new).then(|| Edit { file, span: Span::new(start, old.len() - tail), text })
}
