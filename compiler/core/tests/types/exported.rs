//! Schemas as two releases each of Pydantic and Zod export them. A host test keeps the files current.

use ziac_core::types::{Fit, Kinds};
use ziac_syntax::Json;

use crate::support::{Project, breaks, fit, holds, json, sentence, shared, steps};

const RELEASES: [[&str; 2]; 2] = [["pydantic-2.12.5", "zod-4.1.12"], ["pydantic-2.14.4", "zod-4.6.7"]];

fn exports(files: [&str; 2]) -> Vec<(String, Json)> {
    let entries = files.into_iter().flat_map(|file| shared(file).entries().to_vec());
    entries.map(|entry| (entry.key.to_string(), entry.node.to_json(&mut Vec::new()).unwrap())).collect()
}

/// Runs a test on each pair of releases, with a way to get a schema by name.
fn for_each_release(test: impl Fn(&dyn Fn(&str) -> String)) {
    for exports in RELEASES.map(exports) {
        test(&|name| exports.iter().find(|(key, _)| key == name).unwrap().1.to_string());
    }
}

#[test]
fn every_export_compiles_has_a_real_value_and_fits_a_copy_of_itself() {
    for (name, schema) in RELEASES.into_iter().flat_map(exports) {
        let schema = schema.to_string();
        breaks(&schema, "false");
        assert_eq!(fit(&schema, &schema), Fit::Holds, "{name}");
    }
}

#[test]
fn a_model_takes_what_it_gives() {
    for_each_release(|export| {
        for name in ["Claim", "Payout", "Comment", "Everything", "Decimal", "Price"] {
            holds(&export(&format!("{name}.serialization")), &export(&format!("{name}.validation")));
        }
        holds(&export("Everything.output"), &export("Everything.input"));
    });
}

#[test]
fn the_two_libraries_meet_on_one_edge() {
    for_each_release(|export| {
        holds(&export("Claim.output"), &export("Claim.validation"));
        holds(&export("Comment.output"), &export("Comment.validation"));
        holds(&export("Comment.serialization"), &export("Comment.input"));
        // Zod's patterns are stricter than the formats that they stand beside.
        breaks(&export("Claim.serialization"), &export("Claim.input"));
        assert_eq!(
            sentence(&breaks(&export("Payout.serialization"), &export("NarrowPayout.validation"))),
            "payment.kind may be `\"cash\"`; it takes `card` or `transfer`"
        );
    });
}

#[test]
fn their_patterns_and_bounds_meet_plain_limits() {
    for_each_release(|export| {
        holds(&export("Uuid.output"), "{maxLength: 36}");
        holds(&export("Email.output"), "{minLength: 6}");
        holds("{enum: [1.5, '12.50']}", &export("Price.validation"));
        holds("{type: integer, minimum: 0, maximum: 100}", &export("Int.input"));
        for name in ["Email.output", "Moment.output", "Decimal.serialization"] {
            assert_eq!(breaks(&export(name), "{maxLength: 100}").given, "may be 101 characters", "{name}");
        }
        let unsafe_integer = crate::support::unconfirmed("{type: integer}", &export("Int.input"));
        assert_eq!(unsafe_integer.witness, json("9007199254740992"));
        breaks("{type: boolean}", &export("Price.validation"));
    });
}

#[test]
fn a_discriminator_narrows() {
    for_each_release(|export| {
        for name in ["Claim.validation", "Claim.output"] {
            let mut project = Project::default();
            let claim = project.add(&export(name));
            let types = project.types();
            let by_card = types.narrow(&claim, &steps("payment.kind"), &[json("card")]);
            assert!(!types.select(&claim, &steps("payment.last_digits")).unwrap().always);
            let digits = types.select(&by_card, &steps("payment.last_digits")).unwrap();
            assert_eq!((digits.always, types.kinds(&digits.ty)), (true, Some(Kinds::TEXT)), "{name}");
        }
    });
}
