"""Pairs of types, large or built to explode: what one node gives, and what the next takes."""

TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
LONG = "x" * 200_000


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def record(fields, **more):
    return {"type": "object", "properties": fields, "required": list(fields), **more}


def matching(pattern, **more):
    return {**TEXT, "pattern": pattern, **more}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def chain(count, link, last):
    """Each definition is made by `link` from a reference to the next."""
    definitions = {f"D{index}": link(ref(f"D{index + 1}")) for index in range(count)}
    return {**ref("D0"), "$defs": {**definitions, f"D{count}": last}}


def tagged(count, number, **more):
    def branch(tag):
        return record(
            {"tag": {"const": f"t{tag}"}, "n": number, **more}, additionalProperties=False
        )

    return {"oneOf": [branch(tag) for tag in range(count)]}


def untagged(keyword, count, number):
    return {keyword: [record({f"f{index}": number}) for index in range(count)]}


def web(count, last):
    def definition(index):
        links = {f"f{link}": ref(f"D{(index * 5 + link + 1) % count}") for link in range(5)}
        return record({"n": last if index == count - 1 else WHOLE, **links}, required=["n"])

    return {**ref("D0"), "$defs": {f"D{index}": definition(index) for index in range(count)}}


def pigeons(holes, name="p", hole=lambda number: number):
    """Two of `holes + 1` pigeons share a hole: true, and exponential for any search by cases."""
    names, values = [f"{name}{n}" for n in range(holes + 1)], [hole(n) for n in range(holes)]
    shared = [
        {"properties": {one: ref(index), other: ref(index)}}
        for at, one in enumerate(names)
        for other in names[:at]
        for index in range(holes)
    ]
    return (
        {"type": "object", "required": names, "additionalProperties": {"enum": values}},
        {"anyOf": shared, "$defs": {index: {"const": it} for index, it in enumerate(values)}},
    )


def choices(count, number):
    pairs = ([record({f"{side}{index}": number}) for side in "ab"] for index in range(count))
    return {"allOf": [{"anyOf": pair} for pair in pairs]}


def doubling(following):
    return record({"a": following, "b": following})


def both(make):
    return make(WHOLE), make(NUMBER)


def narrowing(make):
    return make(NUMBER), make(WHOLE)


def unique(items):
    return array(items, uniqueItems=True, minItems=10**9)


def fields(count, make):
    return record({f"f{index}": make(index) for index in range(count)})


KIDS = array({"$ref": "#"})

HOLD = {
    "tagged union": both(lambda n: tagged(200, n)),
    "recursive tagged union": both(lambda n: tagged(200, n, kids=KIDS)),
    "untagged union": both(lambda n: untagged("anyOf", 200, n)),
    "union of ranges": (
        {**WHOLE, "minimum": 0, "maximum": 1999},
        {"oneOf": [{**WHOLE, "minimum": n * 10, "maximum": n * 10 + 9} for n in range(200)]},
    ),
    "union of patterns": (
        {"anyOf": [matching(f"^k{n}-[a-z]+$") for n in range(200)]},
        {"anyOf": [matching(f"^k{n}-[a-z]+$") for n in reversed(range(200))]},
    ),
    "recursive web": both(lambda n: web(500, n)),
    "all of many choices": both(lambda n: choices(40, n)),
    "doubling definitions": both(lambda n: chain(60, doubling, n)),
    "wide object": both(lambda n: fields(5000, lambda _: n)),
    "wide enum": ({"enum": list(range(20_000))}, {"enum": list(range(20_001))}),
    "huge exponents": (
        {**NUMBER, "multipleOf": 1e300, "exclusiveMinimum": 1e-300},
        {"multipleOf": 1e-300, "minimum": 1e300},
    ),
}

BREAK = {
    "tagged union": (tagged(200, WHOLE), tagged(199, WHOLE)),
    "recursive tagged union": narrowing(lambda n: tagged(200, n, kids=KIDS)),
    "untagged union": narrowing(lambda n: untagged("anyOf", 200, n)),
    "overlapping choices": (untagged("anyOf", 200, WHOLE), untagged("oneOf", 200, WHOLE)),
    "recursive web": narrowing(lambda n: web(500, n)),
    "doubling definitions": narrowing(lambda n: chain(60, doubling, n)),
    "huge text": ({**TEXT, "minLength": 10**15}, {"maxLength": 10}),
    "huge text with a pattern": (matching("^x(ab)*y$"), {"maxLength": 10**15}),
    "huge lists of huge lists": (chain(20, lambda it: array(it, minItems=10**15), TEXT), TEXT),
    "huge list of huge numbers": (array({**WHOLE, "minimum": 10**999}, minItems=20_000), TEXT),
    "long names in a doubling": (chain(30, doubling, record({LONG: TEXT})), TEXT),
    "a backtracker's trap": ({"const": "a" * 60 + "!"}, matching("^(a+)+$")),
    "shared choices": (TEXT, chain(60, lambda it: {"anyOf": [it, it, WHOLE]}, WHOLE)),
}

EXPLODE = {
    "pigeons": pigeons(10),
    "pigeons with long names": pigeons(8, name=LONG[:20_000]),
    "pigeons in long holes": pigeons(10, hole=lambda n: f"{LONG}{n}"),
    "all of many choices": narrowing(lambda n: choices(400, n)),
    "wide oneOf": both(lambda n: untagged("oneOf", 5000, n)),
    "unique huge numbers": (unique({**WHOLE, "minimum": 10**999}), TEXT),
    "unique doublings": (
        {**unique(ref("D0")), "$defs": chain(14, doubling, record({LONG: WHOLE}))["$defs"]},
        TEXT,
    ),
    "many fields": ({"type": "object", "minProperties": 10**12}, TEXT),
    "one huge name": ({"type": "object"}, {"propertyNames": {"maxLength": 10**12}}),
    "many divisors": (
        {**NUMBER, "allOf": [{"multipleOf": 10**900 + n} for n in range(1, 300)]},
        {"anyOf": [{"multipleOf": n} for n in range(2, 300)]},
    ),
    "many states": (matching("^[ab]*a[ab]{40}$"), matching("^[ab]*b[ab]{39}$", maxLength=50)),
    "backreferences": ({"const": "a" * 60 + "!"}, matching(r"^(a+)+\1\1(?<=bb)!$")),
}

# These would make the tests slow.
MEASURED_ONLY = {
    "pigeons in huge holes": pigeons(10, hole=lambda n: 10**999 + n),
    "wide oneOf of anything": (True, {"oneOf": [{"minLength": n} for n in range(20_000)]}),
    "nested oneOf": both(lambda n: chain(200, lambda it: {"oneOf": [it, array(it), TEXT]}, n)),
    "long chain": narrowing(lambda n: chain(5000, lambda it: record({"a": it}), n)),
    "long tuple": ({"type": "array", "prefixItems": [WHOLE] * 5000}, {"uniqueItems": True}),
    "unique numbers": (unique(WHOLE), TEXT),
    "unique long texts": (unique({**TEXT, "minLength": 60_000}), TEXT),
    "unique long names": (unique(record({LONG: WHOLE})), TEXT),
    "unique lists": (unique(unique(unique(True))), TEXT),
    "many long names": (
        {"type": "object", "minProperties": 10**5, "propertyNames": {"minLength": 60_000}},
        TEXT,
    ),
    "many long texts": (fields(5000, lambda n: {**TEXT, "minLength": 60_000 + n}), TEXT),
    "a narrow gap": (
        {**NUMBER, "exclusiveMinimum": 10**999, "exclusiveMaximum": 10**999 + 1},
        {"anyOf": [{"multipleOf": float(f"1e-{n}")} for n in range(300)]},
    ),
    "huge repeats": (matching("^((a{1000}){1000}){1000}$"), {"maxLength": 50}),
    "many options": (matching("a?" * 2000), {"maxLength": 50}),
    "many lookaheads": (matching("".join(f"(?=.*{chr(0x4E00 + n)})" for n in range(200))), WHOLE),
    "many Unicode classes": (fields(200, lambda n: matching(r"\p{L}" * 800 + str(n))), TEXT),
    "many classes that ignore case": (
        fields(20, lambda n: matching("(?i:" + r"[\p{L}]" * 500 + f"){n}")),
        TEXT,
    ),
    "a pattern against many texts": (
        matching("^k[0-9]+$"),
        {"enum": [f"k{n}" for n in range(50_000)]},
    ),
    "coprime cycles": (
        {"allOf": [matching(f"^(a{{{n}}})+$") for n in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29)]},
        WHOLE,
    ),
    "Unicode classes": (matching(r"^\p{Lu}\p{Ll}{1,30}$"), matching(r"^[\p{L}\p{M}\p{N}]+$")),
}
