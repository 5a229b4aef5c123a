//! Shows in place what a layer inherits or leaves to be inferred.

use ziac_core::chain::layer_id;
use ziac_core::fields::{Field, LAYER, Merge, Names, Shape};
use ziac_core::output::render::shown;
use ziac_core::output::resolved::inferred_input;
use ziac_core::read::document;
use ziac_core::{Db, File, Item, Loc, source};
use ziac_syntax::{Json, Span};

use super::{Context, tree};

#[derive(Debug, PartialEq, Eq)]
pub struct Hint {
    pub offset: u32,
    pub label: String,
    /// Where the value that it shows is set.
    pub origin: Option<Loc>,
}

pub fn hints(db: &dyn Db, file: File, within: Span) -> Vec<Hint> {
    let (context, own, mut found) = (Context::new(db, file), &document(db, file).root, Vec::new());
    if let Some((parent, extends)) = context.parent.zip(own.member("extends")) {
        let group =
            Group { fields: LAYER.fields(), inherited: &parent.root, own: Some(own), anchor: extends.key_loc() };
        limits(db, group, "", &mut found);
    }
    for node in own.at(Names::Node.path()).map_or(&[][..], Item::elements) {
        let hint = || {
            let spec = context.spec.as_ref()?;
            let input = match inferred_input(spec, spec.composed.nodes()?.record(node.id())?)? {
                Json::Object(fields) => {
                    format!(
                        "{{{}}}",
                        fields.keys().map(|name| format!("{name}: {name}")).collect::<Vec<_>>().join(", ")
                    )
                }
                _ => "trigger".into(),
            };
            let offset = line_end(db, node.member("depends_on")?.key_loc());
            Some(Hint { offset, label: format!("with: {input}"), origin: None })
        };
        found.extend(hint());
    }
    found.retain(|hint| tree::touches(within, hint.offset));
    found.sort_by_key(|hint| hint.offset);
    found
}

#[derive(Clone, Copy)]
struct Group<'db> {
    fields: &'static [Field],
    inherited: &'db Item,
    own: Option<&'db Item>,
    /// The nearest key that this layer has. What it leaves out is shown on that line.
    anchor: Loc,
}

/// `prefix` is the path from the anchor to the group.
fn limits(db: &dyn Db, group: Group<'_>, prefix: &str, out: &mut Vec<Hint>) {
    for member in group.inherited.members().iter().filter(|member| !member.item.is_invalid()) {
        let (field, inherited) = (&group.fields[usize::from(member.slot)], &member.item);
        let own = group.own.and_then(|own| own.member(field.name));
        let anchor = own.map_or(group.anchor, |own| own.key_loc());
        match (field.shape.core(), field.merge) {
            (Shape::Object(fields), merge) if merge != Merge::Own => {
                let prefix = own.map_or_else(|| format!("{prefix}{}.", field.name), |_| String::new());
                limits(db, Group { fields, inherited, own: own.map(|own| &own.item), anchor }, &prefix, out);
            }
            (Shape::Records(fields), _) => {
                for patch in own.map_or(&[][..], |own| own.item.elements()) {
                    let Some(inherited) = inherited.record(patch.id()) else { continue };
                    limits(db, Group { fields, inherited, own: Some(patch), anchor: patch.id_loc() }, "", out);
                }
            }
            (_, Merge::Lower | Merge::Raise) => {
                let (value, layer) = (shown(inherited).replace('`', ""), layer_id(db, inherited.loc.file));
                let (offset, label) = match (own, field.merge) {
                    (None, _) => (line_end(db, anchor), format!("{prefix}{}: {value}", field.name)),
                    (Some(_), Merge::Lower) => (line_end(db, anchor), format!("≤ {value}")),
                    (Some(_), _) => (line_end(db, anchor), format!("≥ {value}")),
                };
                let offset =
                    own.filter(|it| !it.item.is_invalid()).map_or(offset, |it| source::locate(db, it.item.loc).end);
                out.push(Hint { offset, label: format!("{label} ({layer})"), origin: Some(inherited.loc) });
            }
            _ => {}
        }
    }
}

fn line_end(db: &dyn Db, loc: Loc) -> u32 {
    let start = source::locate(db, loc).start;
    start + tree::line_after(loc.file.text(db), start as usize).len() as u32
}
