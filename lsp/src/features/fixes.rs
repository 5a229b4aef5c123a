//! Quick fixes: each of `check`'s own, and those that create what is missing.

use std::path::PathBuf;

use ziac_core::fields::{Field, Holds, Merge, Names, Shape};
use ziac_core::gates::citations;
use ziac_core::read::{artifact, document};
use ziac_core::report::Finding;
use ziac_core::words::all_of;
use ziac_core::{Db, File, Item, Loc, is_source, rules, source};
use ziac_syntax::{Json, Node, Value, parse_yaml};
use ziac_tools::starter::{self, scalar};

use super::draft::{self, Draft};
use super::mention::{Kind, Subject, Symbol};
use super::site::{Form, Site};
use super::{Context, Edit, is_foreign, tree};

#[derive(Debug, Default)]
pub struct Fix {
    pub title: String,
    /// It grants nothing and changes no expectation.
    pub is_safe: bool,
    pub edits: Vec<Edit>,
    /// With its text.
    pub new_file: Option<(PathBuf, String)>,
}

pub fn fixes(db: &dyn Db, finding: &Finding) -> Vec<Fix> {
    let file = db.file(&finding.span.path);
    let mut found = Vec::from_iter(repair(db, finding));
    if is_source(file.name(db)) {
        found.extend(Context::new(db, file).creation(finding));
    }
    let may_edit = |file: File| !is_foreign(db, file);
    found.retain(|fix| fix.edits.iter().all(|edit| may_edit(edit.file)));
    found.retain(|fix| fix.new_file.iter().all(|(path, _)| may_edit(db.file(path))));
    found
}

/// The safe fixes of these findings, as `ziac check --fix` would make them in its first round.
pub fn fix_all(db: &dyn Db, findings: &[Finding]) -> Vec<Edit> {
    let safe = findings.iter().filter_map(|finding| repair(db, finding)).filter(|fix| fix.is_safe);
    let mut edits: Vec<Edit> = safe.flat_map(|fix| fix.edits).filter(|edit| !is_foreign(db, edit.file)).collect();
    edits.sort_by_key(|edit| (edit.file.path(db), edit.span));
    edits.dedup_by(|later, first| later.file == first.file && later.span.start < first.span.end);
    edits
}

fn repair(db: &dyn Db, finding: &Finding) -> Option<Fix> {
    let repair = finding.fix.as_ref()?;
    let edits = repair.edits.iter().map(|edit| Edit {
        file: db.file(&edit.span.path),
        span: edit.span.bytes.clone().into(),
        text: edit.text.clone(),
    });
    let mut action = finding.action.trim_end_matches(", if that is what you meant").chars();
    let title = action.next()?.to_uppercase().chain(action).collect();
    Some(Fix { title, is_safe: repair.safe, edits: edits.collect(), new_file: None })
}

impl Context<'_> {
    fn creation(&self, finding: &Finding) -> Option<Fix> {
        let is = |rules: &[&rules::Rule]| rules.iter().any(|rule| rule.name == finding.rule);
        if is(&[&rules::MISSING_FIELD, &rules::BAD_SCHEDULE]) {
            return self.required_fields(finding);
        }
        if is(&[&rules::UNBOUND_STEP, &rules::UNBOUND_TRIGGER, &rules::BAD_BINDING]) && !self.layer.is_company(self.db)
        {
            return self.bindings(finding);
        }
        let is_unknown = is(&[
            &rules::UNKNOWN_NAME,
            &rules::UNKNOWN_RESOURCE,
            &rules::UNKNOWN_CRITERION,
            &rules::UNKNOWN_ENFORCEMENT,
        ]);
        // The middle, since a finding may take in the quotes.
        let offset = finding.span.bytes.start.midpoint(finding.span.bytes.end) as u32;
        let subjects = [offset, finding.span.bytes.start as u32].map(|at| self.at(at, |_, mention| mention));
        match subjects.into_iter().flatten().next()?.subject {
            Subject::Use(Symbol { kind: Kind::Record(names), name }) if is_unknown => self.declaring(names, &name),
            Subject::Use(Symbol { kind: Kind::Secret, name }) if is(&[&rules::UNKNOWN_BINDING]) => {
                let variable = name.to_uppercase().replace(|it: char| !it.is_alphanumeric(), "_");
                let entry = Draft::field(&scalar(&name), format!("env:{variable}").into());
                self.adding(format!("Declare the secret `{name}`"), &["secrets"], entry)
            }
            Subject::Citation(citation) if is(&[&rules::UNKNOWN_CITATION]) => {
                let (slug, concept) = citations::split(&citation)?;
                self.new_file(
                    &format!("knowledge/{slug}.md"),
                    format!("# {} {{#{concept}}}\n", concept.replace('-', " ")),
                )
            }
            _ if !is(&[&rules::MISSING_ARTIFACT]) => None,
            Subject::Artifact(path, Holds::Json) => self.new_file(&path, "{}\n".into()),
            Subject::Artifact(path, Holds::Text) => self.new_file(&path, String::new()),
            Subject::Function(path, name) => {
                self.new_file(&path, format!("def {name}(value, context):\n    raise NotImplementedError\n"))
            }
            Subject::Type(written) => {
                let (path, pointer) = written.split_once('#').unwrap_or((&written, ""));
                let steps = pointer.rsplit('/').filter(|step| !step.is_empty());
                let schema = Json::object([("type", Json::text("object"))]);
                let schema = steps.fold(schema, |inner, step| Json::object([(step, inner)]));
                self.new_file(path, format!("{:#}\n", serde_json::Value::from(&schema)))
            }
            _ => None,
        }
    }

    fn adding(&self, title: String, path: &[&str], draft: Draft) -> Option<Fix> {
        Some(Fix { title, edits: vec![draft::insert(self.db, self.file, path, draft)?], ..Fix::default() })
    }

    fn new_file(&self, written: &str, text: String) -> Option<Fix> {
        let at = Loc::in_file(self.file, Default::default());
        let file = artifact::place(self.db, self.layer, "", written, at).ok()?.file;
        let (path, name) = (file.path(self.db), file.name(self.db));
        let is_taken = self.db.list(file.folder(self.db)).iter().any(|entry| entry.name == name);
        (!is_taken).then(|| Fix {
            title: format!("Create `{written}`"),
            new_file: Some((path.into(), text)),
            ..Fix::default()
        })
    }

    fn declaring(&self, names: Names, id: &str) -> Option<Fix> {
        let (key, others) = source::shape_of(self.db, self.layer).field(names.path())?.shape.fields().split_first()?;
        let needed = others.iter().filter(|field| field.required && field.only.is_none());
        let fields = needed.map(|field| (field.name.into(), self.first_value(field, id).into()));
        let record = Draft::Fields(std::iter::once((key.name.into(), scalar(id).into())).chain(fields).collect());
        self.adding(format!("Declare the {} `{id}`", names.noun()), names.path(), Draft::Element(record.into()))
    }

    /// The finding points at a record's id, a group's key or the first key of the file.
    fn required_fields(&self, finding: &Finding) -> Option<Fix> {
        let root = tree::whole(self.db, self.file);
        let levels = self.top(&root).down_to(finding.span.bytes.start as u32);
        [Site(&levels), Site(&levels).holder()].into_iter().find_map(|group| {
            let Form::Fields(fields) = group.level().form else { return None };
            let is_lacking = |field: &&Field| {
                finding
                    .message
                    .rsplit_once(" lacks ")
                    .is_some_and(|(_, names)| names.contains(&format!("`{}`", field.name)))
                    && group.node().get(field.name).is_none()
            };
            let (lacking, id) = (fields.iter().filter(is_lacking), group.level().name().unwrap_or_default());
            let title = lacking.clone().next().map(|_| format!("Add {}", all_of(lacking.clone().map(|it| it.name))))?;
            let draft = Draft::Fields(lacking.map(|it| (it.name.into(), self.first_value(it, id).into())).collect());
            let (span, text) = draft::append(self.file.text(self.db), group.node(), &draft)?;
            Some(Fix { title, edits: vec![Edit { file: self.file, span, text }], ..Fix::default() })
        })
    }

    /// The strictest value, or none where only the author can say. `check` then points at what is left.
    fn first_value(&self, field: &Field, id: &str) -> String {
        match &field.shape {
            Shape::Choice(choices) if field.merge == Merge::Tighten || field.name == "scope" => {
                choices[choices.len() - 1].into()
            }
            Shape::Choice(choices) => choices[0].into(),
            Shape::Bool => "false".into(),
            Shape::Set(_) => "[]".into(),
            Shape::Type => "{type: object}".into(),
            Shape::Artifact(_) if field.name == "instructions" => format!("roles/{id}.md"),
            _ if field.name == "owner" => {
                document(self.db, self.layer).root.text_of("owner").map(scalar).unwrap_or_default()
            }
            _ => String::new(),
        }
    }

    /// Takes them from the configuration that `ziac new` would write for this spec.
    fn bindings(&self, finding: &Finding) -> Option<Fix> {
        let own = &document(self.db, self.file).root;
        let bound = ["actions", "tools"].into_iter().filter_map(|it| own.at(&["bindings", it])).flat_map(Item::members);
        let code = bound
            .filter_map(|it| it.item.get("function").unwrap_or(&it.item).artifact())
            .find(|it| it.layer == self.layer);
        let text =
            starter::config(self.spec.as_ref()?).replace(starter::CODE, code.map_or(starter::CODE, |it| &it.path));
        let root = parse_yaml(&text).root;
        let path: Vec<&str> = finding.field.split('.').collect();
        let (first, section) = path.split_last().filter(|_| own.at(&path).is_none())?;
        let offered = section.iter().try_fold(&root, |node, name| node.get(name))?.entries().iter();
        let is_lacking = |name: &str| {
            name == *first
                || (finding.message.contains(&format!("`{name}`"))
                    && own.at(section).and_then(|it| it.get(name)).is_none())
        };
        let entries: Vec<(String, Draft)> = offered
            .filter(|it| is_lacking(&it.key))
            .map(|it| (it.key_span.of(&text).into(), copied(&text, &it.node)))
            .collect();
        let title = format!("Bind {}", all_of(entries.iter().map(|(name, _)| name)));
        entries.first()?;
        self.adding(title, section, Draft::Fields(entries))
    }
}

fn copied(text: &str, node: &Node) -> Draft {
    match &node.value {
        Value::Map(entries) if !tree::is_bracketed(text, node) => {
            Draft::Fields(entries.iter().map(|entry| (entry.key.to_string(), copied(text, &entry.node))).collect())
        }
        _ => Draft::Value(node.span.of(text).into()),
    }
}
