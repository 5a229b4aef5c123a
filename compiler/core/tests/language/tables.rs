//! Runs the cases of `tests/language`, whose README gives their format.

use serde_json::Value;
use ziac_core::report::Finding;

use crate::world::{World, check, entries, resolve, root};

pub struct Case {
    pub name: String,
    rules: Vec<String>,
    pub world: World,
    pub folder: String,
    claims: Vec<(String, String)>,
}

fn tables() -> Vec<String> {
    let files = entries(&root()).into_iter().filter(|path| path.extension().is_some_and(|it| it == "cases"));
    files.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// Each case's text: a title line, and the indented lines under it.
fn texts() -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    for line in tables().concat().lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix("  ") {
            Some(step) => *texts.last_mut().unwrap() += &format!("\n{step}"),
            None => texts.push(line.into()),
        }
    }
    texts
}

pub fn cases() -> Vec<Case> {
    let base = World::base();
    texts().iter().map(|text| Case::new(text, &base)).collect()
}

impl Case {
    fn new(text: &str, base: &World) -> Self {
        let mut lines = text.lines();
        let (name, rules) = lines.next().unwrap().rsplit_once(": ").unwrap();
        let mut rules: Vec<String> = rules.split(' ').filter(|rule| *rule != "ok").map(Into::into).collect();
        rules.sort();
        let mut case =
            Self { name: name.into(), rules, world: base.clone(), folder: "worker".into(), claims: Vec::new() };
        for line in lines {
            let line = line.replace('⏎', "\n").replace('…', &"a1B2c3D4e5F6".repeat(3)).replace('·', "");
            let (word, rest) = line.split_once(' ').unwrap();
            if let Some(project) = ["helper", "lab"].into_iter().find(|project| word.starts_with(project)) {
                case.folder = project.into();
            }
            match (word.strip_suffix(':'), rest.split_at_checked(2)) {
                (Some(file), _) => {
                    let (old, new) = rest.split_once(" =>").unwrap();
                    case.world.replace(file, old, new.strip_prefix(' ').unwrap_or(new));
                }
                (_, Some(("+ ", lines))) => case.world.add(word, lines),
                (_, Some(("- ", record))) => case.world.add_record(word, record),
                (_, Some(("= ", text))) => *case.world.file(word) = text.into(),
                _ if word == "check" => case.folder = rest.into(),
                _ => case.claims.push((word.into(), rest.into())),
            }
        }
        case
    }

    fn judge(&self, base: &World) {
        let db = self.world.open();
        let mut found = check(&db, &self.folder);
        found.iter().for_each(assert_plain);
        // What a case adds is often unused. That is judged only where the case is about it.
        found.retain(|it| it.code != "W-UNUSED" || self.rules.iter().any(|rule| rule == it.rule));
        let mut rules: Vec<&str> = found.iter().map(|it| it.rule).collect();
        rules.sort_unstable();
        let words: String = found.iter().map(words).collect();
        assert!(rules == self.rules, "got {rules:?}: {words}");
        for (claim, value) in &self.claims {
            let holds = match claim.as_str() {
                "says" => words.contains(value),
                "at" => found.iter().any(|it| self.world.0[&it.span.file].get(it.span.bytes.clone()) == Some(value)),
                "omits" => !serde_json::to_string(&found).unwrap().contains(value),
                "code" => found.iter().all(|it| it.code == value),
                "witness" => found.iter().any(|it| it.witness == Some(value.parse().unwrap())),
                "fix" => found
                    .iter()
                    .filter_map(|it| it.fix.as_ref())
                    .any(|it| format!("{} {}", if it.safe { "safe" } else { "unsafe" }, it.edits[0].text) == *value),
                "hash" => {
                    let [old, new] = [&base.open(), &db].map(|db| resolve(db, &self.folder)["spec_hash"].clone());
                    new.is_string() && (old == new) == (value == "same")
                }
                pointer => {
                    let resolved = resolve(&db, &self.folder);
                    resolved.is_object()
                        && resolved.pointer(pointer) == serde_json::from_str::<Value>(value).ok().as_ref()
                }
            };
            assert!(holds, "it is false that: {claim} {value}\n{words}");
        }
    }
}

/// No message has a Rust type or a bare schema keyword, and each has an action.
fn assert_plain(found: &Finding) {
    const BANNED: &str = "Some( None Vec< Option< Ok( Err( Item Json Kinds Span :: u64 usize anyOf oneOf allOf $ref maxLength \
                          minLength maxItems minItems additionalProperties prefixItems exclusiveM multipleOf uniqueItems";
    let outside_code: String = words(found).split('`').step_by(2).collect();
    assert!(BANNED.split(' ').all(|word| !outside_code.contains(word)), "{}", words(found));
    assert!(!found.action.is_empty() && !found.message.ends_with('.'), "{}", words(found));
}

/// All that a finding says.
pub fn words(found: &Finding) -> String {
    let notes: String = found.related.iter().map(|note| format!(" | {}", note.message)).collect();
    format!("{} | {}{notes}\n", found.message, found.action)
}

#[test]
fn each_case_gives_exactly_its_rules() {
    let (base, texts) = (World::base(), texts());
    let fails = |text: &&String| std::panic::catch_unwind(|| Case::new(text, &base).judge(&base)).is_err();
    let titles = texts.iter().filter(fails).map(|text| text.lines().next().unwrap());
    let failed = titles.inspect(|title| eprintln!("in the case: {title}")).count();
    assert!(failed == 0 && !texts.is_empty(), "{failed} of {} cases failed", texts.len());
}

#[test]
fn the_base_layers_have_not_even_a_warning() {
    for folder in ["shop", "branch", "worker", "helper"] {
        assert_eq!(check(&World::base().open(), folder).iter().map(words).collect::<String>(), "");
    }
}

#[test]
fn the_manuals_first_spec_is_clean() {
    let manual = std::fs::read_to_string(root().join("../../docs/language.md")).unwrap();
    let mut world = World::base();
    *world.file("helper") = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0.into();
    assert_eq!(check(&world.open(), "helper").iter().map(words).collect::<String>(), "");
}
