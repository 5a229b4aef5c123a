import random
from decimal import Decimal
from pathlib import Path

import jsonschema
import pytest

from ziac_runtime import Denied
from ziac_runtime.patterns import matches
from ziac_runtime.samples import sample
from ziac_runtime.schema import Types
from ziac_runtime.selection import ABSENT, holds, select
from ziac_runtime.values import digest, dumps, loads, plain, pretty

TREE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Tree"}}, "title": "Tree"}
TYPES = Types({"Tree": TREE})


# The compiler's tests read the same two files.
SHARED = Path(__file__).resolve().parents[3] / "tests/types"
CASES = loads((SHARED / "values.json").read_bytes())


@pytest.mark.parametrize("name", CASES)
def test_values_get_the_compilers_verdict(name):
    schema = CASES[name]["schema"]
    types = Types(schema.get("$defs", {}))
    for value in CASES[name]["valid"]:
        assert types.fault(schema, value) is None, value
    for value in CASES[name]["invalid"]:
        assert "limit" not in (types.fault(schema, value) or "limit"), value


def test_random_patterns_get_javascripts_verdict():
    shared = loads((SHARED / "patterns.json").read_bytes())
    for pattern, row in shared["verdicts"].items():
        assert "".join(str(int(matches(pattern, text))) for text in shared["texts"]) == row, pattern


def test_a_long_text_is_matched_within_the_limit():
    assert matches("^(?:[A-Za-z0-9+/]{4})*$", "QUJD" * 100_000)
    assert not matches(r"^(\w+\s?)*$", "word " * 50_000 + "!")


def test_a_value_with_no_verdict_is_refused_even_where_one_branch_takes_it():
    costly = {"pattern": "(?=[^!]*!)"}
    assert "limit" in TYPES.fault({"oneOf": [True, costly]}, "a" * 5000)
    assert "too deeply" in TYPES.fault(TREE, loads('{"next":' * 500 + "{}" + "}" * 500))


def test_what_a_spec_cannot_spell_is_judged_too():
    assert TYPES.fault({"multipleOf": Decimal("0.01")}, loads("1e999999999")) is None
    assert TYPES.fault({"multipleOf": Decimal("0.01")}, loads("1e-999999999"))
    assert TYPES.fault({"type": "string"}, "\ud800")


def random_value(rng, depth=2):
    makers = [lambda: rng.choice([None, True, False, 0, 1, 2, -3, "", "a", "ab"])]
    if depth:
        makers.append(lambda: [random_value(rng, depth - 1) for _ in range(rng.randrange(3))])
        makers.append(lambda: {k: random_value(rng, depth - 1) for k in rng.sample("abc", 2)})
    return rng.choice(makers)()


def random_schema(rng, depth=2):
    if depth == 0 or rng.random() < 0.1:
        return rng.random() < 0.8

    def sub():
        return random_schema(rng, depth - 1)

    sizes = [f"{end}{of}" for end in ("min", "max") for of in ("Length", "Items", "Properties")]
    makers = {
        "type": lambda: rng.sample(["null", "boolean", "integer", "string", "array", "object"], 2),
        "enum": lambda: [random_value(rng, 0), random_value(rng, 0)],
        "properties": lambda: {"a": sub()},
        "required": lambda: [rng.choice("abc")],
        "uniqueItems": lambda: True,
        **dict.fromkeys(["additionalProperties", "propertyNames", "items"], sub),
        **dict.fromkeys(["anyOf", "oneOf", "allOf", "prefixItems"], lambda: [sub(), sub()]),
        **dict.fromkeys(
            [*sizes, "minimum", "exclusiveMaximum", "multipleOf"], lambda: rng.randint(1, 2)
        ),
    }
    return {name: makers[name]() for name in rng.sample(sorted(makers), 3)}


def test_the_validator_agrees_with_an_independent_one():
    rng, verdicts = random.Random(1), set()
    for _ in range(1500):
        schema = random_schema(rng)
        reference = jsonschema.Draft202012Validator(schema)
        for value in (random_value(rng) for _ in range(4)):
            verdicts.add(valid := reference.is_valid(value))
            assert (TYPES.fault(schema, value) is None) == valid, (schema, value)
    assert verdicts == {True, False}


def test_a_fault_names_the_contract_and_not_the_value():
    with pytest.raises(Denied) as raised:
        TYPES.require({"$ref": "#/$defs/Tree"}, {"next": "hunter2"}, "it")
    assert raised.value.contract == "Tree"
    assert "$.next" in raised.value.message
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": r"^(?<code>[A-Z]{3})-\d{4,}(x|y)?$"},
        {"type": "string", "pattern": r"^\p{Lu}[^,]+$", "minLength": 9},
        {"type": "string", "format": "email", "maxLength": 40},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": Decimal("0.5")},
        {"type": "integer", "maximum": -5, "multipleOf": 7},
        {"type": "array", "minItems": 3, "uniqueItems": True, "items": {"type": "integer"}},
        {"type": "object", "minProperties": 2, "propertyNames": {"maxLength": 3}},
        {"allOf": [{"$ref": "#/$defs/Tree"}, {"required": ["next"]}]},
        {"oneOf": [{"type": "integer"}, {"type": "number"}, {"const": "x"}]},
    ],
)
def test_a_sample_fits_its_type(schema):
    assert TYPES.fault(schema, sample(TYPES, schema)) is None


def test_digests_follow_meaning_to_the_last_digit():
    assert digest(loads('{"a": 1.0, "b": 2}')) == digest(loads('{"b": 2, "a": 1}'))
    assert digest(10**40) != digest(10**40 + 1)
    assert dumps(loads("[0.10,12345678901234567890123]")) == "[0.10,12345678901234567890123]"


@pytest.mark.parametrize("value", [float("nan"), {1: 2}, {"a"}, loads("[" * 70 + "]" * 70)])
def test_what_json_cannot_hold_is_refused(value):
    with pytest.raises(ValueError):
        plain(value)


def test_text_for_a_reviewer_cannot_hide_anything():
    assert pretty("é\x1b[2K\u202e\u200b") == r'"é\u001b[2K\u202e\u200b"'


def test_selectors_and_predicates():
    value = {"a": [{"x-id": None}], "b.c": "9.50"}
    assert select(value, 'a[0]["x-id"]') is None
    assert select(value, "a[1].x") is ABSENT
    assert holds(select({"t": value}, 't["b.c"]'), "lt", "10")
    assert not holds("nine", "lt", "10")
    assert not holds(ABSENT, "ne", 1)
    assert not holds([True], "contains", 1)
