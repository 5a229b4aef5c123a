"""Makes a value of a type, for a scenario's stand-in tools and for the probes."""

import importlib
import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from .patterns import matches
from .schema import Schema, Types, type_names
from .values import Json

_MAX_DEPTH = 12
_MAX_CANDIDATES = 200
_KINDS = ("object", "string", "number", "array", "boolean", "null")
_FORMATTED = {
    "date": "2030-01-1{}",
    "date-time": "2030-01-1{}T09:00:00Z",
    "decimal": "1{}.00",
    "email": "sample{}@example.org",
    "uri": "https://example.org/{}",
    "uuid": "00000000-0000-4000-8000-00000000000{}",
}
# Python's parser of patterns has no public name.
_PATTERNS: Any = importlib.import_module("re._parser")


def sample(types: Types, schema: Schema) -> Json:
    """Raises `LookupError` when it finds none."""
    for value in samples(types, schema):
        return value
    raise LookupError("no sample fits the type")


def samples(types: Types, schema: Schema, depth: int = 0) -> Iterator[Json]:
    """Values of the type, simplest first. They are guesses that the validator has confirmed."""
    if depth <= _MAX_DEPTH:
        guesses = itertools.islice(_guesses(types, schema, depth), _MAX_CANDIDATES)
        yield from (value for value in guesses if types.fault(schema, value) is None)


def _guesses(types: Types, schema: Schema, depth: int) -> Iterator[Json]:
    if schema is False or depth > _MAX_DEPTH:
        return
    rules: dict[str, Any] = {} if schema is True else schema
    yield from rules.get("examples", ())
    yield from (rules[key] for key in ("const", "default") if key in rules)
    yield from rules.get("enum", ())
    for keyword in ("$ref", "allOf", "anyOf", "oneOf"):
        if keyword in rules:
            rest = {key: rule for key, rule in rules.items() if key != keyword}
            parts = [types.target(rules[keyword])] if keyword == "$ref" else rules[keyword]
            for choice in [parts] if keyword == "allOf" else ([part] for part in parts):
                merged = _merged(types, [rest, *choice])
                yield from itertools.islice(_guesses(types, merged, depth + 1), 40)
            return
    for kind in type_names(rules) or _KINDS:
        if kind == "object":
            yield from _objects(types, rules, depth)
        elif kind == "array":
            yield from _arrays(types, rules, depth)
        elif kind == "string":
            yield from _strings(rules)
        elif kind in ("number", "integer"):
            yield from _numbers(rules)
        else:
            yield from [None] if kind == "null" else [True, False]


def _merged(types: Types, parts: list[Schema]) -> Schema:
    """Close to their intersection, which is enough for a guess."""
    merged: dict[str, Any] = {}
    for part in parts:
        if isinstance(part, dict) and "$ref" in part and "$ref" in merged:
            part = types.target(part["$ref"])
        for key, rule in part.items() if isinstance(part, dict) else ():
            if key == "properties" and key in merged:
                both = {
                    n: {"allOf": [merged[key][n], s]} for n, s in rule.items() if n in merged[key]
                }
                merged[key] = {**merged[key], **rule, **both}
            else:
                merged[key] = [*merged.get(key, ()), *rule] if key == "required" else rule
    return merged


def _objects(types: Types, rules: dict[str, Any], depth: int) -> Iterator[Json]:
    declared, other = rules.get("properties", {}), rules.get("additionalProperties", True)
    extras = samples(types, {"allOf": [rules.get("propertyNames", True), {"type": "string"}]})
    names: list[str] = list(dict.fromkeys(rules.get("required", ())))
    spare = (name for name in itertools.chain(declared, extras) if name not in names)
    names += itertools.islice(spare, max(0, rules.get("minProperties", 0) - len(names)))
    streams = {name: samples(types, declared.get(name, other), depth + 1) for name in names}
    try:
        first = {name: next(stream) for name, stream in streams.items()}
    except StopIteration:
        return
    yield first
    for name, stream in streams.items():
        yield from ({**first, name: value} for value in itertools.islice(stream, 10))
    for name in itertools.islice(spare, 3):
        values = samples(types, declared.get(name, other), depth + 1)
        yield from ({**first, name: value} for value in itertools.islice(values, 1))


def _arrays(types: Types, rules: dict[str, Any], depth: int) -> Iterator[Json]:
    least, prefix = rules.get("minItems", 0), rules.get("prefixItems", [])
    for length in (least, least + 1):
        with suppress(StopIteration):
            head = [next(samples(types, part, depth + 1)) for part in prefix[:length]]
            items = samples(types, rules.get("items", True), depth + 1)
            items = (
                items if rules.get("uniqueItems") else itertools.cycle(itertools.islice(items, 1))
            )
            yield head + list(itertools.islice(items, length - len(head)))


def _numbers(rules: dict[str, Any]) -> Iterator[Json]:
    low = rules.get("minimum", rules.get("exclusiveMinimum"))
    high = rules.get("maximum", rules.get("exclusiveMaximum"))
    step = rules.get("multipleOf", 1)
    start = next((bound for bound in (low, high) if bound is not None), 0)
    nearest = math.ceil(Decimal(start) / step)
    yield from ((nearest + offset) * step for offset in (1, 0, -1, -2, *range(2, 11)))
    if low is not None and high is not None:
        yield (Decimal(low) + high) / 2


def _strings(rules: dict[str, Any]) -> Iterator[str]:
    least, most = rules.get("minLength", 0), rules.get("maxLength")
    for digit in range(10):
        if rules.get("format") in _FORMATTED:
            yield _FORMATTED[rules["format"]].format(digit)
        yield f"{digit}-sample".ljust(least, "x")[:most]
    if "pattern" in rules:
        python = re.sub(r"\(\?<(?=\w)", "(?P<", rules["pattern"])
        python = re.sub(r"\\p\{[^}]*\}", lambda name: _member(name[0]), python)
        with suppress(re.error):
            parsed = _PATTERNS.parse(python)
            for repeats in (1, 2, least, 0, 3, 8):
                yield _spelled(parsed, repeats)
                yield _spelled(parsed, repeats).ljust(least, "a")


def _member(unicode_class: str) -> str:
    return next((c for c in "aA1.$ αяا中" if matches(unicode_class, c)), "a")


def _spelled(parsed: Any, repeats: int) -> str:
    return "".join(_spell(str(kind), detail, repeats) for kind, detail in parsed)


def _spell(kind: str, detail: Any, repeats: int) -> str:
    match kind:
        case "LITERAL":
            return chr(detail)
        case "RANGE":
            return chr(detail[0])
        case "CATEGORY":
            return {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " "}.get(str(detail), "a")
        case "ANY" | "NOT_LITERAL" | "NEGATE":
            return "x"
        case "IN":
            return _spelled(detail[:1], repeats)
        case "BRANCH":
            return _spelled(detail[1][0], repeats)
        case "SUBPATTERN":
            return _spelled(detail[3], repeats)
        case "MAX_REPEAT" | "MIN_REPEAT":
            return _spelled(detail[2], repeats) * min(max(detail[0], repeats), detail[1])
        case _:
            return ""
