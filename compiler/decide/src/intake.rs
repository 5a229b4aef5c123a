//! Reads policies, schemas and samples, and says what became of each.

mod infer;
mod records;

use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use ziac_core::output::digest::{plain, sha256};
use ziac_core::words::quoted;
use ziac_core::{Disk, ReadFault, secrets};
use ziac_project::{RealDisk, Refusal, real_path};
use ziac_syntax::encoding::decode;

use crate::Materials;
use crate::draft::probe::Probe;

const MOST_KIBIBYTES: usize = 256;
const MOST_FILES: usize = 20;
const MOST_RECORDS: usize = 200;
const BINDING_WORDS: [&str; 8] = ["must", "shall", "never", "always", "only", "cannot", "may not", "required"];

#[derive(Default)]
pub struct Intake {
    pub policies: Vec<Policy>,
    pub input: Side,
    pub output: Side,
    pub sources: Vec<Origin>,
    pub missing: Vec<String>,
    pub assumptions: Vec<String>,
}

/// What is known of the work's input, or of its output.
#[derive(Default)]
pub struct Side {
    pub schema: Option<Value>,
    /// Each fits the schema, and there is one at least where there is a schema.
    pub values: Vec<Sample>,
}

#[derive(Clone)]
pub struct Sample {
    pub value: Value,
    /// Nothing for one that was made from the schema.
    pub source: Option<String>,
}

#[derive(Serialize)]
pub struct Policy {
    pub path: String,
    pub text: String,
    /// The lines that read as rules, word for word, by their numbers.
    pub rules: Vec<(usize, String)>,
}

#[derive(Serialize)]
pub struct Origin {
    path: String,
    kind: &'static str,
    hash: String,
}

struct Reader<'place> {
    folder: &'place Path,
    root: Option<&'place Path>,
    is_by_record: bool,
    intake: Intake,
}

impl Intake {
    /// With `is_by_record`, each row of a table is one value. Otherwise the whole table is.
    pub fn read(folder: &Path, given: &Materials, root: Option<&Path>, is_by_record: bool) -> Result<Self, Refusal> {
        let root = root.map(real_path).transpose()?;
        let mut reader = Reader { folder, root: root.as_deref(), is_by_record, intake: Self::default() };
        for path in &given.policies {
            let text = reader.text(path, "policy")?;
            let is_rule = |line: &str| {
                let words = format!(" {} ", line.to_lowercase().replace(|it: char| !it.is_alphanumeric(), " "));
                BINDING_WORDS.iter().any(|word| words.contains(&format!(" {word} ")))
            };
            let lines = (1..).zip(text.lines()).filter(|(_, line)| is_rule(line));
            let rules = lines.map(|(number, line)| (number, line.trim_start_matches(['-', '*', ' ']).into())).collect();
            reader.intake.policies.push(Policy { path: path.clone(), text, rules });
        }
        let input = reader.side(["input schema", "sample input"], given.input_schema.as_deref(), &given.samples)?;
        let output =
            reader.side(["output schema", "example output"], given.output_schema.as_deref(), &given.examples)?;
        Ok(Self { input, output, ..reader.intake })
    }
}

impl Reader<'_> {
    fn side(&mut self, kinds: [&'static str; 2], schema: Option<&str>, files: &[String]) -> Result<Side, Refusal> {
        let mut values = Vec::new();
        for path in files {
            let found = records::read(path, &self.text(path, kinds[1])?)
                .map_err(|cause| unusable(path, &cause, "correct it"))?;
            if found.count() > MOST_RECORDS {
                let action = "give a few made-up or approved samples, never production records";
                return Err(unusable(path, &format!("it has more than {MOST_RECORDS} records"), action));
            }
            values.extend(
                found
                    .values(self.is_by_record, schema.is_some())
                    .into_iter()
                    .map(|(place, value)| Sample { value, source: Some(format!("{path}{place}")) }),
            );
        }
        if let Some(path) = schema {
            let text = self.text(path, kinds[0])?;
            let stated = records::document(path, &text).map_err(|cause| unusable(path, &cause, "correct it"))?;
            match Probe::of_type(&stated) {
                Ok(probe) => return Ok(self.held_to(path, stated, &probe, values)),
                Err(cause) => self.intake.missing.push(format!("The schema {} is not used: {cause}.", quoted(path))),
            }
        }
        let schema = (!values.is_empty()).then(|| infer::schema(&Vec::from_iter(values.iter().map(|it| &it.value))));
        self.intake.assumptions.extend(schema.iter().map(|_| {
            format!(
                "A type is drawn from each {}: a field that all have is required, and one that none has is refused.",
                kinds[1]
            )
        }));
        Ok(Side { schema, values })
    }

    /// The stated schema stands, and a sample that breaks it is named and left out.
    fn held_to(&mut self, path: &str, schema: Value, probe: &Probe, samples: Vec<Sample>) -> Side {
        let mut values = Vec::new();
        for Sample { value, source } in samples {
            let rows = value.as_array().into_iter().flatten();
            match (probe.accepts(&value), rows.clone().next().is_some() && rows.clone().all(|row| probe.accepts(row))) {
                (true, _) => values.push(Sample { value, source }),
                (_, true) => values.extend(rows.map(|row| Sample { value: row.clone(), source: source.clone() })),
                _ => {
                    let source = quoted(&source.unwrap_or_default());
                    self.intake.missing.push(format!("{source} does not fit {}, and is in no fixture.", quoted(path)));
                }
            }
        }
        if values.is_empty() {
            values.extend(probe.smallest().map(|value| Sample { value, source: None }));
        }
        if values.is_empty() {
            self.intake.missing.push(format!("The schema {} is not used until a sample fits it.", quoted(path)));
        }
        Side { schema: (!values.is_empty()).then_some(schema), values }
    }

    fn text(&mut self, path: &str, kind: &'static str) -> Result<String, Refusal> {
        if self.intake.sources.len() >= MOST_FILES {
            return Err(unusable(path, &format!("intake takes at most {MOST_FILES} files"), "give fewer"));
        }
        let real = RealDisk.resolve(self.folder, Path::new(path));
        if self.root.is_some_and(|root| !real.starts_with(root)) {
            return Err(unusable(path, "it is outside the working folder", "have the person copy it into the project"));
        }
        let too_large =
            || unusable(path, &format!("it is larger than {MOST_KIBIBYTES} KiB"), "give an excerpt or a few samples");
        let bytes = RealDisk.read(&real).map_err(|fault| match fault {
            ReadFault::Missing => unusable(
                path,
                "there is no such file",
                "give its path from the project's folder, or the list without it",
            ),
            ReadFault::TooLarge => too_large(),
            ReadFault::Other(cause) => unusable(path, &cause, "let ziac read it"),
        })?;
        if bytes.len() > MOST_KIBIBYTES << 10 {
            return Err(too_large());
        }
        let text = decode(&bytes)
            .ok()
            .map(|(text, _)| plain(&text))
            .filter(|text| !text.contains('\0') && !text.starts_with("%PDF"));
        let text = text.ok_or_else(|| unusable(path, "it is not text", "save it as UTF-8 text, Markdown or CSV"))?;
        if let Some(secret) = secrets::find(&text).first() {
            return Err(unusable(path, &format!("E-SECRET: it holds {}", secret.kind), "take that out, and rotate it"));
        }
        self.intake.sources.push(Origin { path: path.into(), kind, hash: sha256(&text) });
        Ok(text)
    }
}

fn unusable(path: &str, cause: &str, action: &str) -> Refusal {
    Refusal::wrong_call(format!("{} cannot be taken in: {cause}", quoted(path)), action)
}
