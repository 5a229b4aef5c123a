"""The one validator of the spec's JSON Schema subset.

It never coerces, and a fault names the place and the rule but never the value.
"""

import operator
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, TypeAlias

from .errors import Denied
from .formats import has_format
from .patterns import TooCostly, matches
from .values import Json, canonical, dumps, equal, is_array, is_number, is_object, significand

Schema: TypeAlias = bool | dict[str, Any]

_BOUNDS: dict[str, tuple[Callable[[Any, Any], bool], str]] = {
    "minimum": (operator.ge, "at least"),
    "maximum": (operator.le, "at most"),
    "exclusiveMinimum": (operator.gt, "above"),
    "exclusiveMaximum": (operator.lt, "below"),
}


class Types:
    """A contract's named types, against which its schemas are read."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions

    def fault(self, schema: Schema, value: Json) -> str | None:
        """The first way in which the value breaks the schema, or `None`."""
        # These end the whole validation: inside `oneOf`, a branch that failed could let a value in.
        try:
            return _Validation(self).first(schema, value, "$")
        except TooCostly:
            return "$ holds text that takes more work to match than the limit allows"
        except RecursionError:
            return "$ is nested too deeply to check"

    def require(self, schema: Schema, value: Json, what: str) -> None:
        if fault := self.fault(schema, value):
            title = self.title(schema)
            message = f"{what} is not a valid {title or 'value of its type'}: {fault}"
            raise Denied("invalid_value", message, title)

    def target(self, reference: str) -> Schema:
        return self._definitions[_name(reference)]

    def title(self, schema: Schema) -> str | None:
        if isinstance(schema, bool):
            return None
        if "title" in schema or "$ref" not in schema:
            return schema.get("title")
        return self.title(self.target(schema["$ref"])) or _name(schema["$ref"])

    def standalone(self, schema: Schema) -> Schema:
        """The schema with the definitions that it uses, for a reader without the contract."""
        if isinstance(schema, dict) and list(schema) == ["$ref"]:
            schema = self.target(schema["$ref"])
        used: dict[str, Schema] = {}
        pending: list[Json] = [schema]
        while pending:
            part = pending.pop()
            if is_object(part):
                name = _name(part["$ref"]) if isinstance(part.get("$ref"), str) else None
                if name in self._definitions and name not in used:
                    used[name] = self._definitions[name]
                    pending.append(used[name])
                pending.extend(part.values())
            elif is_array(part):
                pending.extend(part)
        return {**schema, "$defs": used} if used and isinstance(schema, dict) else schema


class _Validation:
    def __init__(self, types: Types) -> None:
        self._types = types
        # Without this, unions of recursive types take time exponential in the value's depth.
        self._references: dict[tuple[str, int, str], str | None] = {}

    def first(self, schema: Schema, value: Json, at: str) -> str | None:
        return next(self._faults(schema, value, at), None)

    def _faults(self, schema: Schema, value: Json, at: str) -> Iterator[str]:
        if isinstance(schema, bool):
            if not schema:
                yield f"{at} is not allowed"
            return
        if "$ref" in schema and (fault := self._referred(schema["$ref"], value, at)):
            yield fault
        if "type" in schema:
            names = type_names(schema)
            if not any(_has_type(name, value) for name in names):
                yield f"{at} must be of type {' or '.join(names)}"
        if "const" in schema and not equal(schema["const"], value):
            yield f"{at} must be {dumps(schema['const'])}"
        if "enum" in schema and not any(equal(each, value) for each in schema["enum"]):
            yield f"{at} must be one of {dumps(schema['enum'])}"
        if is_object(value):
            yield from self._object(schema, value, at)
        elif is_array(value):
            yield from self._array(schema, value, at)
        elif is_number(value):
            yield from _number(schema, value, at)
        elif isinstance(value, str):
            yield from _string(schema, value, at)
        for part in schema.get("allOf", ()):
            yield from self._faults(part, value, at)
        if "anyOf" in schema and all(self.first(part, value, at) for part in schema["anyOf"]):
            yield f"{at} matches none of its alternatives"
        if "oneOf" in schema:
            met = sum(self.first(part, value, at) is None for part in schema["oneOf"])
            if met != 1:
                yield f"{at} must match exactly one alternative, and matches {met}"

    def _referred(self, reference: str, value: Json, at: str) -> str | None:
        key = (reference, id(value), at)
        if key not in self._references:
            self._references[key] = f"{at} has a type that is defined only by itself"
            self._references[key] = self.first(self._types.target(reference), value, at)
        return self._references[key]

    def _object(self, schema: dict[str, Any], value: dict[str, Json], at: str) -> Iterator[str]:
        yield from _size(schema, "Properties", len(value), at, "fields")
        for name in schema.get("required", ()):
            if name not in value:
                yield f"{at}.{name} is required"
        declared = schema.get("properties", {})
        for name, item in value.items():
            place = f"{at}.{name[:64]}"
            if "propertyNames" in schema:
                yield from self._faults(schema["propertyNames"], name, f"the name of {place}")
            part = declared.get(name, schema.get("additionalProperties", True))
            yield from self._faults(part, item, place)

    def _array(self, schema: dict[str, Any], value: list[Json], at: str) -> Iterator[str]:
        yield from _size(schema, "Items", len(value), at, "items")
        prefix = schema.get("prefixItems", ())
        for index, item in enumerate(value):
            part = prefix[index] if index < len(prefix) else schema.get("items", True)
            yield from self._faults(part, item, f"{at}[{index}]")
        if schema.get("uniqueItems") and len({canonical(i) for i in value}) < len(value):
            yield f"{at} must not repeat an item"


def type_names(schema: dict[str, Any]) -> list[str]:
    names = schema.get("type", [])
    return [names] if isinstance(names, str) else names


def _name(reference: str) -> str:
    return reference.removeprefix("#/$defs/")


def _has_type(name: str, value: Json) -> bool:
    if is_number(value):
        return name == "number" or (name == "integer" and significand(value)[1] >= 0)
    kinds = {"null": type(None), "boolean": bool, "string": str, "array": list, "object": dict}
    return name in kinds and isinstance(value, kinds[name])


def _size(schema: dict[str, Any], keyword: str, size: int, at: str, unit: str) -> Iterator[str]:
    if size < schema.get(f"min{keyword}", size):
        yield f"{at} must have at least {schema[f'min{keyword}']} {unit}"
    if size > schema.get(f"max{keyword}", size):
        yield f"{at} must have at most {schema[f'max{keyword}']} {unit}"


def _string(schema: dict[str, Any], text: str, at: str) -> Iterator[str]:
    yield from _size(schema, "Length", len(text), at, "characters")
    if not text.isascii() and any("\ud800" <= c <= "\udfff" for c in text):
        yield f"{at} must be valid Unicode"
    elif "pattern" in schema and not matches(schema["pattern"], text):
        yield f"{at} must match {schema['pattern']}"
    if not has_format(schema.get("format", ""), text):
        yield f"{at} must have the format {schema['format']}"


def _number(schema: dict[str, Any], number: int | Decimal, at: str) -> Iterator[str]:
    for keyword, (holds, words) in _BOUNDS.items():
        if keyword in schema and not holds(number, schema[keyword]):
            yield f"{at} must be {words} {schema[keyword]}"
    if "multipleOf" in schema and not _is_multiple(number, schema["multipleOf"]):
        yield f"{at} must be a multiple of {schema['multipleOf']}"


def _is_multiple(number: int | Decimal, step: int | Decimal) -> bool:
    """Exact, and quick even for an exponent in the millions."""
    (digits, exponent), (step_digits, step_exponent) = significand(number), significand(step)
    if number == 0 or exponent < step_exponent:
        return number == 0
    modulus = int(Decimal(step_digits))
    return int(Decimal(digits)) * pow(10, exponent - step_exponent, modulus) % modulus == 0
