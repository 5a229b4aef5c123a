//! Compiles schemas from text, and asks the jsonschema crate for a second opinion.

use ziac_core::types::{Definitions, Fit, Mismatch, Reference, Type, Types, compile};
use ziac_syntax::selector::{Selector, Spelled, Step};
use ziac_syntax::{Json, Node, parse_json, parse_yaml};

/// The documents of one test. Each has its own `#` and `$defs`.
#[derive(Default)]
pub struct Project {
    pub definitions: Definitions,
    documents: usize,
}

impl Project {
    pub fn add(&mut self, source: &str) -> Type {
        self.add_node(&parse(source))
    }

    pub fn add_node(&mut self, root: &Node) -> Type {
        self.documents += 1;
        let key = |pointer: &str| Reference(format!("{}{pointer}", self.documents).into());
        let defined = root.get("$defs").map_or(&[][..], Node::entries);
        let defined = defined.iter().map(|entry| (format!("#/$defs/{}", entry.key), &entry.node));
        for (pointer, node) in defined.chain([("#".to_owned(), root)]) {
            let mut faults = Vec::new();
            let ty = compile(node, &mut |pointer, _| Some(key(pointer)), &mut faults);
            assert_eq!(faults, []);
            self.definitions.insert(key(&pointer), ty);
        }
        self.definitions[&key("#")].clone()
    }

    pub fn types(&self) -> Types<'_> {
        Types::new(&self.definitions)
    }
}

pub fn parse(source: &str) -> Node {
    let parsed = if source.starts_with("{\"") { parse_json(source) } else { parse_yaml(source) };
    assert_eq!(parsed.faults, [], "{source}");
    parsed.root
}

/// A file of `tests/types`, which the runtime's tests and the host tests read too.
pub fn shared(name: &str) -> Node {
    let parsed = parse_json(&shared_text(&format!("{name}.json")));
    assert_eq!(parsed.faults, [], "{name}");
    parsed.root
}

#[expect(clippy::disallowed_methods, reason = "only the compiler itself must not read files")]
pub fn shared_text(file: &str) -> String {
    std::fs::read_to_string(format!("{}/../../tests/types/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn json(source: &str) -> Json {
    parse(source).to_json(&mut Vec::new()).unwrap()
}

pub fn steps(selector: &str) -> Vec<Step> {
    Selector::parse(selector).unwrap().steps
}

pub fn oracle(schema: &Json) -> impl Fn(&Json) -> bool + use<> {
    let options = jsonschema::draft202012::options().should_validate_formats(true);
    // The crate asserts these too, and in a spec they are notes.
    let notes = ["time", "duration", "ipv4", "ipv6", "hostname"];
    let options = notes.into_iter().fold(options, |options, format| options.with_format(format, |_| true));
    let validator = options.build(&schema.into()).unwrap();
    move |value| validator.is_valid(&value.into())
}

pub fn fit(producer: &str, consumer: &str) -> Fit {
    let mut project = Project::default();
    let (producer, consumer) = (project.add(producer), project.add(consumer));
    project.types().fits(&producer, &consumer)
}

#[track_caller]
pub fn holds(producer: &str, consumer: &str) {
    assert_eq!(fit(producer, consumer), Fit::Holds, "{producer} into {consumer}");
}

/// For what the jsonschema crate cannot judge: huge values, exact decimals and the `decimal` format.
#[track_caller]
pub fn unconfirmed(producer: &str, consumer: &str) -> Mismatch {
    match fit(producer, consumer) {
        Fit::Breaks(mismatch) => *mismatch,
        other => panic!("{other:?} for {producer} into {consumer}"),
    }
}

#[track_caller]
pub fn breaks(producer: &str, consumer: &str) -> Mismatch {
    let mismatch = unconfirmed(producer, consumer);
    assert!(oracle(&json(producer))(&mismatch.witness), "{producer} cannot give {}", mismatch.witness);
    assert!(!oracle(&json(consumer))(&mismatch.witness), "{consumer} takes {}", mismatch.witness);
    mismatch
}

pub fn sentence(mismatch: &Mismatch) -> String {
    format!("{} {}; it {}", Spelled(&mismatch.path), mismatch.given, mismatch.taken).trim().to_owned()
}

/// Seeded, so that a failure repeats.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % sides
    }

    pub fn one_in(&mut self, sides: usize) -> bool {
        self.below(sides) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}
