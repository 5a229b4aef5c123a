//! Asks the compiler about files that are not written yet.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use ziac_core::compose::composed;
use ziac_core::fields::Names;
use ziac_core::spec::Spec;
use ziac_core::types::{Fit, Type};
use ziac_core::{Database, Db, Diagnostic, File, MemoryDisk, SPEC_FILE, check_layer};
use ziac_syntax::parse_json;

const FOLDER: &str = "/draft";
const TYPED: &str = "---\naf_spec: 1\nkind: project\nname: draft\nowner: ziac\nextends: horizontal@1.0.0\n\
                     triggers: [{id: ask, kind: chat, input: schema.json}]\n---\n";

pub struct Probe {
    pub db: Database,
}

impl Probe {
    pub fn new<'file>(files: impl IntoIterator<Item = (&'file str, &'file str)>) -> Self {
        let disk = MemoryDisk::default();
        files.into_iter().for_each(|(name, text)| disk.write(Path::new(FOLDER).join(name), text));
        Self { db: Database::new(Arc::new(disk)) }
    }

    /// Gives the first error, where the schema cannot be a type.
    pub fn of_type(schema: &Value) -> Result<Self, String> {
        let probe = Self::new([(SPEC_FILE, TYPED), ("schema.json", schema.to_string().as_str())]);
        probe.errors(&[]).into_iter().next().map_or(Ok(probe), |error| Err(error.message))
    }

    pub fn file(&self, name: &str) -> File {
        self.db.file(&Path::new(FOLDER).join(name))
    }

    pub fn errors(&self, configs: &[File]) -> Vec<Diagnostic> {
        check_layer(&self.db, self.file(SPEC_FILE), configs).into_iter().filter(Diagnostic::is_error).collect()
    }

    pub fn spec(&self) -> Option<Spec<'_>> {
        let layer = self.file(SPEC_FILE);
        Some(Spec::new(&self.db, layer, composed(&self.db, layer)?))
    }

    fn input(&self) -> Option<(Spec<'_>, Type)> {
        let spec = self.spec()?;
        let input = spec.all(Names::Trigger).first()?.type_of("input");
        Some((spec, input))
    }

    pub fn accepts(&self, value: &Value) -> bool {
        let value = parse_json(&value.to_string()).root.to_json(&mut Vec::new());
        self.input().zip(value).and_then(|((spec, input), value)| spec.types.accepts(&input, &value)) == Some(true)
    }

    pub fn smallest(&self) -> Option<Value> {
        let (spec, input) = self.input()?;
        match spec.types.fits(&input, &Type::never()) {
            Fit::Breaks(found) if !found.shortened => Some(Value::from(&found.witness)),
            _ => None,
        }
    }
}
