//! Renames a record, setting, result field or secret everywhere, or nowhere.

use ziac_core::chain::{chain, layer_id};
use ziac_core::fields::{Holds, Names, Shape};
use ziac_core::graph::{self, RESERVED};
use ziac_core::output::resolved::inferred_input;
use ziac_core::read::artifact;
use ziac_core::read::scalars::{expected, is_id};
use ziac_core::words::quoted;
use ziac_core::{Content, Db, File, Loc, is_source, source};
use ziac_syntax::{Json, Node, Span, Value};
use ziac_tools::starter::scalar;

use super::mention::{Kind, Symbol};
use super::references::{Family, Reference};
use super::{Context, Edit, draft, is_foreign, layer_of, tree};

/// The name at an offset, where there is one. An error says why it cannot be renamed.
pub fn prepare(db: &dyn Db, layers: &[File], file: File, offset: u32) -> Result<Option<Span>, String> {
    Ok(Plan::at(&Context::new(db, file), layers, offset)?.map(|plan| plan.span))
}

pub fn rename(db: &dyn Db, layers: &[File], file: File, offset: u32, name: &str) -> Result<Vec<Edit>, String> {
    let Some(plan) = Plan::at(&Context::new(db, file), layers, offset)? else {
        return Err("there is no name to rename here".into());
    };
    if name == plan.symbol.name {
        return Ok(Vec::new());
    }
    plan.admit(db, name)?;
    Ok(plan.edits(db, name))
}

struct Plan<'db> {
    symbol: Symbol,
    span: Span,
    family: Family<'db>,
    references: Vec<Reference>,
}

impl<'db> Plan<'db> {
    fn at(context: &Context<'db>, layers: &[File], offset: u32) -> Result<Option<Self>, String> {
        let db = context.db;
        let found = symbol_at(context, offset);
        // Permissions and other workers are named outside the spec too.
        let is_ours = |kind: &Kind| !matches!(kind, Kind::Permission | Kind::Listed("delegation"));
        let Some((symbol, span)) = found.filter(|(symbol, _)| is_ours(&symbol.kind)) else { return Ok(None) };
        let family = Family::of(context, layers, &symbol);
        let (references, name) = (family.references(&symbol), quoted(&symbol.name));
        if let Some(found) = references.iter().find(|found| is_foreign(db, found.loc.file)) {
            let file = found.loc.file;
            let holds = |layer: &&File| file.path(db).starts_with(layer.folder(db));
            let owner = chain(db, context.layer).layers.iter().rfind(holds).map_or(layer_of(db, file), |it| *it);
            let how = if file.is_built_in(db) { "is built into ziac" } else { "is a fetched package" };
            return Err(format!(
                "{name} belongs to `{}`, which {how}, so it cannot be renamed here",
                layer_id(db, owner)
            ));
        }
        let is_exact = |found: &&Reference| found.loc.span.of(found.loc.file.text(db)) == symbol.name;
        let inexact = references.iter().find(|found| !is_exact(found)).map(|found| found.loc);
        let files = family.sources().into_iter().chain(family.scenarios().into_iter().map(|(file, _)| file));
        if let Some(loc) = inexact.or_else(|| files.into_iter().find_map(|file| unread_use(db, file, &symbol.name))) {
            let line = Span { start: 0, ..loc.span }.of(loc.file.text(db)).matches('\n').count() + 1;
            let path = loc.file.path(db).display();
            return Err(format!("{name} may be used at {path}:{line}, which cannot be read as it is; mend that first"));
        }
        if !chain(db, context.layer).is_whole {
            return Err(format!("a parent that may use {name} cannot be found; mend `extends` first"));
        }
        Ok(Some(Self { symbol, span, family, references }))
    }

    fn edits(&self, db: &dyn Db, name: &str) -> Vec<Edit> {
        let replace = |found: &Reference| Edit { file: found.loc.file, span: found.loc.span, text: name.into() };
        let mut edits: Vec<Edit> = self.references.iter().map(replace).collect();
        if self.symbol.kind == Kind::Record(Names::Node) {
            edits.extend(self.family.layers.iter().flat_map(|layer| keep_inputs(db, *layer, &self.symbol.name, name)));
        }
        edits
    }

    fn admit(&self, db: &dyn Db, name: &str) -> Result<(), String> {
        let kind = &self.symbol.kind;
        let is_free_form = matches!(kind, Kind::Setting | Kind::ResultField | Kind::Secret);
        if !is_id(&if is_free_form { name.to_ascii_lowercase() } else { name.into() }) {
            return Err(format!("{} is not {}", quoted(name), expected(&Shape::Id)));
        }
        let reserved: &[&str] = match kind {
            Kind::Record(Names::Node) | Kind::Element(_) => &RESERVED,
            Kind::Record(Names::Role) => &["grader"],
            Kind::ResultField => &["accepted"],
            _ => &[],
        };
        if reserved.contains(&name) || !matches!(ziac_syntax::parse_yaml(name).root.value, Value::Text(_)) {
            return Err(format!("`{name}` has another meaning here; choose another name"));
        }
        // A name that is only mentioned counts too: taking one from an allowlist would grant something.
        let folded = |name: &str| name.replace('-', "_");
        let is_node = |kind: &Kind| matches!(kind, Kind::Record(Names::Node) | Kind::Element(_));
        let is_rival = |other: &Kind| {
            other == kind || (is_node(kind) && is_node(other) && [kind, other].contains(&&Kind::Record(Names::Node)))
        };
        let parents = self.family.layers.iter().flat_map(|layer| &chain(db, *layer).layers).copied();
        let mut files: Vec<File> = self.family.sources().into_iter().chain(parents).collect();
        files.sort_by_key(|file| file.path(db));
        files.dedup();
        for file in files {
            let mut rival = None;
            Context::new(db, file).each_mention(|_, mention| {
                let is_same =
                    |it: &&Symbol| **it != self.symbol && is_rival(&it.kind) && folded(&it.name) == folded(name);
                rival = rival.take().or(mention.symbol().filter(is_same).cloned());
            });
            if let Some(Symbol { kind, name }) = rival {
                return Err(format!("`{}` already has the {} `{name}`", layer_id(db, layer_of(db, file)), kind.noun()));
            }
        }
        Ok(())
    }
}

fn symbol_at(context: &Context<'_>, offset: u32) -> Option<(Symbol, Span)> {
    context.at(offset, |_, mention| mention.and_then(|it| Some((it.symbol()?.clone(), it.span))))
}

/// A place where the name stands in text that did not parse, so that a rename would miss it.
fn unread_use(db: &dyn Db, file: File, name: &str) -> Option<Loc> {
    let (text, mut read) = (file.text(db), Vec::new());
    let (root, end) = if is_source(file.name(db)) {
        let layout = source::layout(db, file);
        if layout.fault.is_none() && layout.pieces.iter().all(|(piece, _)| source::syntax(db, *piece).faults.is_empty())
        {
            return None;
        }
        (tree::whole(db, file), if layout.body.end == 0 { text.len() } else { layout.body.start as usize })
    } else {
        (artifact::tree(db, file, Holds::Json).clone(), text.len())
    };
    if !matches!(file.content(db), Content::Text(..)) {
        return Some(Loc::in_file(file, Span::default()));
    }
    scalars(&root, &mut read);
    // A quote that is still open has swallowed the rest of its line.
    read.retain(|scalar| {
        ['"', '\''].iter().all(|quote| !scalar.of(text).starts_with(*quote) || scalar.of(text).ends_with(*quote))
    });
    read.sort_unstable();
    let is_read = |at: u32| read.get(read.partition_point(|it| it.end < at)).is_some_and(|it| it.start <= at);
    let is_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-');
    let is_unread = |span: &Span| {
        let (before, after) = (tree::line_before(text, span.start as usize), tree::line_after(text, span.end as usize));
        let is_comment = before.starts_with('#') || before.contains(" #");
        !(before.ends_with(is_word) || after.starts_with(is_word) || is_comment)
    };
    let uses = text.get(..end)?.match_indices(name).map(|(start, _)| Span::new(start, start + name.len()));
    uses.filter(|span| !is_read(span.start)).find(is_unread).map(|span| Loc::in_file(file, span))
}

fn scalars(node: &Node, out: &mut Vec<Span>) {
    out.extend(node.text().map(|_| node.span));
    node.elements().iter().for_each(|element| scalars(element, out));
    for entry in node.entries() {
        out.push(entry.key_span);
        scalars(&entry.node, out);
    }
}

/// A node with no `with` gets fields that are named after its dependencies. Writing that out keeps its input the same.
fn keep_inputs(db: &dyn Db, layer: File, old: &str, new: &str) -> Vec<Edit> {
    let (context, text, root) = (Context::new(db, layer), layer.text(db), tree::whole(db, layer));
    let written = root.get("graph").and_then(|graph| graph.get("nodes")).map_or(&[][..], Node::elements);
    let edit = |node: &Node| {
        let (spec, id) = (context.spec.as_ref()?, node.get("id")?.text()?);
        let resolved = spec.composed.nodes()?.record(id)?;
        graph::Node::feeders(resolved).find(|feeder| feeder.loc.file == layer)?;
        let Json::Object(fields) = inferred_input(spec, resolved)? else { return None };
        fields.get(old)?;
        let wire = |name: &str| format!("{}: {}", scalar(name), scalar(if name == old { new } else { name }));
        let with: Vec<String> = fields.keys().map(|name| wire(name)).collect();
        let (span, text) =
            draft::append(text, node, &draft::Draft::field("with", format!("{{{}}}", with.join(", ")).into()))?;
        Some(Edit { file: layer, span, text })
    };
    written.iter().filter_map(edit).collect()
}

/// For a migration: follows a parent's new name down to `child`, whoever owns the files. The offset is in `parent`.
pub fn below(db: &dyn Db, child: File, parent: File, offset: u32, name: &str) -> Result<Vec<Edit>, String> {
    let context = Context::new(db, parent);
    let found = symbol_at(&context, offset);
    let (symbol, span) = found.ok_or("only a record, a setting or a result field can be renamed")?;
    let family = Family::of(&context, &[child], &symbol);
    Ok(Plan { references: family.references(&symbol), symbol, span, family }.edits(db, name))
}
