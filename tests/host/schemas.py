"""Types for the model generator, awkward ones and seeded random ones, with values to try."""

import random


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def record(properties, required=None, **more):
    required = list(properties) if required is None else required
    return {"type": "object", "properties": properties, "required": required, **more}


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
NAMES = [
    "from",
    "class",
    "list",
    "str",
    "json",
    "model_config",
    "_id",
    "2fa",
    "x-id",
    "x_id",
    "xId",
]
NAMES += ["نام", "", "l", "self", "a very " + "long " * 30, 'it\'s "quoted"\\', "None"]
PROSE = '"""; import os # \\N{x} \u202e \x00 {{ x }} نام ' + "and so on " * 20 + '"'

# Each has a schema, values that it accepts and values that it refuses.
AWKWARD = {
    "Names": (
        record(dict.fromkeys(NAMES, {**TEXT, "description": PROSE}), ["from"], description=PROSE),
        [{name: name for name in NAMES}, {"from": "", "other": None, "id": 1, "from_": 2}],
        [{}, {"from": 1}, {"from_": ""}, {"from": "", "list": 1}],
    ),
    "Field": (
        record({"a": WHOLE}, additionalProperties=False),
        [{"a": 1}],
        [{"a": "1"}, {"a": 1, "b": 1}],
    ),
    "field_type": ({"enum": [PROSE, "b", None]}, [PROSE, None], ["c"]),
    "Tree": (
        record({"children": ref("Forest"), "note": {"type": ["string", "null"]}}, ["children"]),
        [{"children": [{"children": [], "note": None}]}],
        [{"children": [{}]}],
    ),
    "Forest": ({"type": "array", "items": ref("Tree")}, [[]], [[1]]),
    "Nest": (
        {"anyOf": [{"enum": ["end"]}, {"type": "array", "items": ref("Nest"), "maxItems": 1}]},
        ["end", [["end"]]],
        [[["end", "end"]], [1]],
    ),
    "Payment": (
        {
            "oneOf": [
                record({"kind": {"const": "card"}, "digits": {**TEXT, "pattern": r"^\d{4}$"}}),
                record({"kind": {"const": "cash"}, "amount": {**TEXT, "format": "decimal"}}),
            ]
        },
        [{"kind": "card", "digits": "1234"}, {"kind": "cash", "amount": "2.50"}],
        [
            {"kind": "card", "digits": "١٢٣٤"},
            {"kind": "card", "digits": "1234\n"},
            {"kind": "cash"},
        ],
    ),
    "Dated": (
        {"allOf": [ref("Tree"), record({"on": {**TEXT, "format": "date"}})]},
        [{"children": [], "on": "2027-02-28"}],
        [{"children": [], "on": "2027-02-30"}, {"on": "2027-02-28"}],
    ),
    "Point": (
        {
            "type": "array",
            "prefixItems": [{"type": "number", "multipleOf": 0.1}, {**WHOLE, "minimum": 0.5}],
            "minItems": 2,
            "maxItems": 2,
        },
        [[0.3, 1], [1, 2.0]],
        [[0.35, 1], [1, 0], [1]],
    ),
}

KEYS = ["a", "from", "bB"]
SCALARS = [None, True, False, 0, 1, 2.0, -3, 2.5, "", "a", "ab", "1", "a@example.org"]


def random_value(dice, depth=2):
    kind = dice.randrange(4) if depth else 0
    if kind < 2:
        return dice.choice(SCALARS)
    items = [random_value(dice, depth - 1) for _ in range(dice.randrange(4))]
    return items if kind == 2 else dict(zip(dice.sample([*KEYS, "z"], 3), items, strict=False))


def random_schema(dice, earlier, depth=3):
    def inner():
        return random_schema(dice, earlier, depth - 1)

    def several():
        return [inner() for _ in range(dice.randint(1, 3))]

    if depth == 0 or dice.random() < 0.1:
        return dice.choice([True, False, TEXT, WHOLE, {"type": "null"}, ref(dice.choice(earlier))])
    by_kind = {
        "null": {},
        "boolean": {},
        "string": {"minLength": lambda: 1, "pattern": lambda: "^a", "format": lambda: "email"},
        "integer": {"minimum": lambda: 0, "exclusiveMaximum": lambda: 1.5},
        "number": {"maximum": lambda: 2, "multipleOf": lambda: 0.5, "exclusiveMinimum": lambda: 0},
        "array": {
            "items": inner,
            "prefixItems": several,
            "minItems": lambda: 1,
            "maxItems": lambda: 1,
            "uniqueItems": lambda: True,
        },
        "object": {
            "properties": lambda: {key: inner() for key in dice.sample(KEYS, 2)},
            "required": lambda: dice.sample(KEYS, 1),
            "additionalProperties": inner,
            "propertyNames": lambda: {"maxLength": 2},
            "maxProperties": lambda: 2,
        },
    }
    general = {
        "enum": lambda: dice.sample(SCALARS, 4),
        "const": lambda: random_value(dice, 1),
        "$ref": lambda: ref(dice.choice(earlier))["$ref"],
        **dict.fromkeys(["anyOf", "oneOf", "allOf"], several),
    }
    kinds = (
        dice.sample(list(by_kind), dice.choice([0, 1, 1, 2])) if dice.random() < 0.7 else ["object"]
    )
    schema = {"type": kinds[0] if len(kinds) == 1 else kinds} if kinds else {}
    for keywords, chance in [
        *((by_kind[kind], 0.5) for kind in kinds),
        (general, 0.05 if kinds else 0.2),
    ]:
        schema |= {keyword: make() for keyword, make in keywords.items() if dice.random() < chance}
    return schema


def random_types(count=150):
    """Each type stands in a record, where Pydantic's strict mode holds."""
    dice, types = random.Random(1), {}
    for number in range(count):
        types[f"Random{number}"] = record({"value": random_schema(dice, [*AWKWARD, *types])})
    return types


def all_types():
    return {name: schema for name, (schema, _, _) in AWKWARD.items()} | random_types()
