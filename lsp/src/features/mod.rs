//! What the editor asks, answered from the database in byte offsets. Knows nothing of the protocol.
//!
//! [`tree`] gives a file's syntax, [`site`] lays the field declarations over it, and [`mention`] says what each
//! piece of text stands for. The features are built on those three.

pub mod completion;
mod draft;
pub mod fixes;
pub mod hints;
pub mod hover;
mod mention;
pub mod navigation;
pub mod outline;
pub mod references;
pub mod rename;
mod schedule;
mod selectors;
mod site;
pub mod tokens;
pub mod tree;
pub mod views;

use std::cell::RefCell;

use ziac_core::chain::chain;
use ziac_core::compose::{Composed, composed};
use ziac_core::fields::{Absent, Field};
use ziac_core::read::header;
use ziac_core::read::schema::Pointers;
use ziac_core::spec::Spec;
use ziac_core::{Db, File, Item, config};
use ziac_syntax::Span;

use self::site::{Form, Site};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub file: File,
    pub span: Span,
    pub text: String,
}

/// A spec itself, or the spec beside a configuration.
pub fn layer_of(db: &dyn Db, file: File) -> File {
    config::project_of(db, file)
}

/// Whether the file is built into ziac or belongs to a fetched package.
fn is_foreign(db: &dyn Db, file: File) -> bool {
    file.is_built_in(db) || ziac_project::cache::package_of(file.path(db)).is_some()
}

/// A spec or configuration, with what its layers resolve to.
struct Context<'db> {
    db: &'db dyn Db,
    file: File,
    layer: File,
    /// While the layer cannot be composed, that of the nearest parent that can.
    spec: Option<Spec<'db>>,
    /// Nothing for a configuration.
    parent: Option<&'db Composed>,
    pointers: RefCell<Pointers>,
}

impl<'db> Context<'db> {
    fn new(db: &'db dyn Db, file: File) -> Self {
        let layer = layer_of(db, file);
        let mut layers = chain(db, layer).layers.iter().rev();
        let spec = layers.clone().find_map(|layer| Some(Spec::new(db, *layer, composed(db, *layer)?)));
        let parent = layers.nth(1).filter(|_| file == layer).and_then(|parent| composed(db, *parent));
        Self { db, file, layer, spec, parent, pointers: RefCell::default() }
    }

    /// What the parents have at a site.
    fn inherited(&self, site: Site<'_>) -> Option<&'db Item> {
        site.find_in(&self.parent?.root).filter(|_| !site.is_own())
    }

    /// Whether a field belongs to the kind of the group at `site`. No kind's own fields do while that is not given.
    fn applies(&self, site: Site<'_>, field: &Field) -> bool {
        let (Some((kind, values)), Form::Fields(siblings)) = (field.only, site.level().form) else { return true };
        let own = match site.0 {
            [top] => top
                .node
                .get(kind)
                .and_then(|it| Some(it.text()?.as_str()))
                .or_else(|| header(self.db, self.file).text_of(kind)),
            _ => self.text_of(site, kind),
        };
        let default = siblings.iter().find_map(|sibling| match sibling.absent {
            Absent::Text(default) if sibling.name == kind => Some(default),
            _ => None,
        });
        own.or(default).is_some_and(|kind| values.contains(&kind))
    }

    /// The text of a field of the group at `site`, as this file or else a parent has it.
    fn text_of<'text>(&self, site: Site<'text>, name: &str) -> Option<&'text str>
    where
        'db: 'text,
    {
        let own = site.node().get(name).and_then(|node| node.text());
        own.map(|text| text.as_str()).or_else(|| self.inherited(site)?.text_of(name))
    }
}
