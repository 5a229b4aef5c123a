"""Selectors, such as `draft.sources[0].url`, and the predicates that test what they select."""

import functools
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Final

from .formats import has_format
from .values import Json, equal, is_array, is_number, is_object, loads

ABSENT: Final = object()
"""What a selector gives when the value is not there. Null is a value."""

_STEP = re.compile(r'\.?([^.\[\]]+)|\[([0-9]+|"(?:[^"\\]|\\.)*")\]')
_ORDERS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
}


@functools.cache
def steps(selector: str) -> tuple[str | int, ...]:
    return tuple(step[1] or loads(step[2]) for step in _STEP.finditer(selector))


def select(value: Json, selector: str) -> Json:
    for step in steps(selector):
        if isinstance(step, str) and is_object(value):
            value = value.get(step, ABSENT)
        elif isinstance(step, int) and is_array(value) and step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def assemble(scope: Json, mapping: str | dict[str, Json]) -> Json:
    """A node's input from its `with`. A field whose selector finds nothing is left out."""
    if isinstance(mapping, str):
        return select(scope, mapping)
    fields = {
        name: select(scope, source) if isinstance(source, str) else source["value"]
        for name, source in mapping.items()
    }
    return {name: value for name, value in fields.items() if value is not ABSENT}


def roots(mapping: str | dict[str, Json]) -> set[str | int]:
    """The names at which the selectors of a `with` start."""
    sources = [mapping] if isinstance(mapping, str) else mapping.values()
    return {steps(source)[0] for source in sources if isinstance(source, str)}


def holds(actual: Json, op: str, expected: Json) -> bool:
    """Every predicate fails on an absent value, `ne` too."""
    if actual is ABSENT:
        return False
    if op in ("eq", "ne"):
        return equal(actual, expected) == (op == "eq")
    if op == "contains":
        if is_array(actual):
            return any(equal(item, expected) for item in actual)
        return isinstance(actual, str) and isinstance(expected, str) and expected in actual
    left, right = _decimal(actual), _decimal(expected)
    return left is not None and right is not None and _ORDERS[op](left, right)


def _decimal(value: Json) -> Decimal | None:
    if is_number(value) or (isinstance(value, str) and has_format("decimal", value)):
        return Decimal(value)
    return None
