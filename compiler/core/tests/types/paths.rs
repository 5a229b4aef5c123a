//! Selecting and narrowing.

use ziac_core::types::{Fit, Kinds, Selected, Type};

use crate::support::{Project, json, steps};

const LOOKUP: &str = "{oneOf: [
  {type: object, additionalProperties: false, required: [kind, code], properties: {kind: {const: found}, code: {type: string}}},
  {type: object, additionalProperties: false, required: [kind, code], properties: {kind: {const: old}, code: {type: integer}}},
  {type: object, additionalProperties: false, required: [kind], properties: {kind: {const: missing}}}]}";

/// The kinds found, whether they always are, and the first undeclared step.
fn summary(project: &Project, ty: &Type, path: &str) -> (Kinds, bool, Option<usize>) {
    let Selected { ty, always, undeclared } = project.types().select(ty, &steps(path)).unwrap();
    (project.types().kinds(&ty).unwrap(), always, undeclared.map(|it| it.step))
}

#[test]
fn a_path_may_be_absent_or_undeclared() {
    let mut project = Project::default();
    let ty = project.add(
        "{type: object, required: [sure, list, nullable, map, bare, shut], properties: {
          sure: {type: 'null'}, optional: {type: string}, shut: {type: object, additionalProperties: false},
          list: {type: array, minItems: 1, maxItems: 2, prefixItems: [{type: string}], items: {type: integer}},
          nullable: {type: [object, 'null'], required: [a], properties: {a: {type: string}}},
          map: {type: object, additionalProperties: {type: boolean}}}}",
    );
    let cases = [
        ("sure", (Kinds::NULL, true, None)),
        ("optional", (Kinds::TEXT, false, None)),
        ("bare", (Kinds::ANY, true, None)),
        ("unknown", (Kinds::ANY, false, Some(0))),
        ("shut.a", (Kinds::NONE, false, Some(1))),
        ("optional.a.b", (Kinds::NONE, false, Some(1))),
        ("list[0]", (Kinds::TEXT, true, None)),
        ("list[1]", (Kinds::INTEGER, false, None)),
        ("list[2]", (Kinds::NONE, false, Some(1))),
        ("nullable.a", (Kinds::TEXT, false, None)),
        ("map.anything", (Kinds::BOOL, false, None)),
    ];
    for (path, expected) in cases {
        assert_eq!(summary(&project, &ty, path), expected, "{path}");
    }
    assert_eq!(project.types().select(&ty, &steps("nullable.b")).unwrap().undeclared.unwrap().known.unwrap(), ["a"]);
    assert_eq!(summary(&project, &Type::never(), "a[3]"), (Kinds::NONE, true, None));
}

#[test]
fn a_tag_narrows_a_union_for_types_and_for_presence() {
    let mut project = Project::default();
    let ty = project.add(LOOKUP);
    let only = |tags: &str| {
        let tags: Vec<_> = tags.split(' ').map(json).collect();
        project.types().narrow(&ty, &steps("kind"), &tags)
    };
    assert_eq!(summary(&project, &ty, "code"), (Kinds::TEXT | Kinds::INTEGER, false, None));
    assert_eq!(summary(&project, &only("found"), "code"), (Kinds::TEXT, true, None));
    assert_eq!(summary(&project, &only("found old"), "code"), (Kinds::TEXT | Kinds::INTEGER, true, None));
    assert_eq!(summary(&project, &only("missing"), "code"), (Kinds::NONE, false, None));
    assert_eq!(project.types().is_empty(&only("later")), Some(true));
    let tags = project.types().select(&ty, &steps("kind")).unwrap().ty;
    assert_eq!(project.types().values(&tags), Some(Some(["found", "missing", "old"].map(json).to_vec())));
}

#[test]
fn a_constant_has_the_type_of_its_one_value() {
    let project = Project::default();
    let (types, settings) = (project.types(), Type::constant(json("{tone: warm, limits: [1, 2]}")));
    let selected = types.select(&settings, &steps("limits[1]")).unwrap();
    assert!(selected.always);
    assert_eq!(types.values(&selected.ty), Some(Some(vec![json("2")])));
    assert_eq!(types.select(&settings, &steps("tome")).unwrap().undeclared.unwrap().known.unwrap(), ["limits", "tone"]);
    let limits = types.select(&settings, &steps("limits")).unwrap().ty;
    assert_eq!(types.fits(&types.elements(&limits).unwrap(), &Type::count()), Fit::Holds);
    assert_eq!(types.fits(&limits, &Type::constant(json("[1, 2]"))), Fit::Holds);
    assert_eq!(types.values(&Type::of(Kinds::TEXT)), Some(None));
}
