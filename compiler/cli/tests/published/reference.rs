//! The declarations as `docs/fields.md`.

use ziac_core::fields::{Absent, BUILD, COMPANY, COMPANY_BUILD, Field, HANDOVER, LAYER, MIGRATION, Merge, Shape};
use ziac_core::read::scalars::expected;
use ziac_core::words::one_of;

pub fn page() -> String {
    let mut out = String::from(
        "# Fields\n\nMade from the compiler's own declarations. A field in bold is required: of each layer if it is \
         the layer's own, and otherwise of the resolved project. [The language](language.md) has the rules across fields.\n",
    );
    section("## agent.spec.md", "", LAYER.fields(), true, &mut out);
    section("## NAME.build.yaml", "", BUILD.fields(), false, &mut out);
    section("## company.spec.md", "", COMPANY.fields(), false, &mut out);
    section("## A company's NAME.build.yaml", "", COMPANY_BUILD.fields(), false, &mut out);
    section("## migrations/N-to-M.yaml", "", MIGRATION.fields(), false, &mut out);
    section("## handover.yaml", "", HANDOVER.fields(), false, &mut out);
    out
}

fn section(heading: &str, path: &str, fields: &'static [Field], composes: bool, out: &mut String) {
    let (column, rule) = if composes { (" A child may |", " --- |") } else { ("", "") };
    *out += &format!("\n{heading}\n\n| Field | Takes | Means |{column}\n| --- | --- | --- |{rule}\n");
    for field in fields {
        let name = if field.required { format!("**`{}`**", field.name) } else { format!("`{}`", field.name) };
        let only =
            field.only.map(|(kind, values)| format!(" Only where `{kind}` is {}.", one_of(values))).unwrap_or_default();
        let default = match field.absent {
            Absent::Count(count) => format!(" By default, {count}."),
            Absent::Text(text) => format!(" By default, `{text}`."),
            _ => String::new(),
        };
        let child = if composes { format!(" {} |", child_may(field)) } else { String::new() };
        *out += &format!("| {name} | {} | {}{only}{default} |{child}\n", takes(&field.shape), field.doc);
    }
    for field in fields.iter().filter(|field| !inner(&field.shape).is_empty()) {
        let path = format!("{path}{}", field.name);
        let composes = composes && field.merge != Merge::Own;
        section(&format!("### {path}"), &format!("{path}."), inner(&field.shape), composes, out);
    }
}

fn inner(shape: &'static Shape) -> &'static [Field] {
    match shape.core() {
        Shape::Set(element) | Shape::Map(_, element) => inner(element),
        shape => shape.fields(),
    }
}

fn takes(shape: &Shape) -> String {
    match shape {
        Shape::Id => "an id".into(),
        Shape::Name(names) => format!("the id of one {}", names.noun()),
        Shape::Nullable(inner) => format!("null, or {}", takes(inner)),
        Shape::NonEmpty(inner) => format!("{}; not empty", takes(inner)),
        Shape::Either(one, other) => format!("{}, or {}", takes(one), takes(other)),
        Shape::Set(inner) | Shape::List(inner) => format!("a list, each {}", takes(inner)),
        Shape::Records(fields) => format!("records, named by `{}`", fields[0].name),
        Shape::Map(_, value) => format!("names, each with {}", takes(value)),
        shape => expected(shape),
    }
}

fn child_may(field: &Field) -> &'static str {
    match (field.merge, field.shape.core()) {
        (Merge::Own, _) => "set its own",
        (Merge::Subset | Merge::Overlap, _) => "give a subset",
        (_, Shape::Records(_)) => "add or patch records",
        (_, Shape::Object(_)) => "see each field",
        (Merge::Protected | Merge::Control | Merge::Owned, _) => "not change it",
        (Merge::Replaceable, _) => "replace it, if `overridable` lists it",
        (Merge::Superset | Merge::Union, _) => "add entries",
        (Merge::Lower, _) => "lower it",
        (Merge::Raise, _) => "raise it",
        (Merge::Narrow, _) => "narrow it",
        (Merge::Tighten, Shape::Choice(_)) => "move it toward the last",
        (Merge::Tighten, _) => "set it to `false`",
        (Merge::TightenOrReplace, _) => "set it to `false`; or replace it, if `overridable` lists it",
    }
}
