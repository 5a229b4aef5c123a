"""JSON with exact numbers: reading, writing, comparing and digesting it."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn, TypeAlias, TypeGuard, cast

from pydantic import BaseModel, ValidationError

Json: TypeAlias = Any
"""`None`, `bool`, `int`, `Decimal`, `str`, or a list or `str`-keyed dict of these."""

MAX_DEPTH = 64
_MOST_DIGITS = 4000
_MARK = secrets.token_hex(16)
_MARKED = re.compile(f'"{_MARK}([^"]*)"')


def is_object(value: object) -> TypeGuard[dict[str, Json]]:
    return isinstance(value, dict)


def is_array(value: object) -> TypeGuard[list[Json]]:
    return isinstance(value, list)


def is_number(value: object) -> TypeGuard[int | Decimal]:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def leaves(value: Json) -> Iterator[Json]:
    """Every value inside that is no array or object, in order."""
    if is_object(value) or is_array(value):
        for item in value.values() if is_object(value) else value:
            yield from leaves(item)
    else:
        yield value


def loads(text: str | bytes) -> Json:
    """Parses JSON, or raises `ValueError`."""
    if not isinstance(text, str):
        text = text.decode(json.detect_encoding(text), "surrogatepass")
    try:
        return (_DECODER if len(text) < _MOST_DIGITS else _LONG_DECODER).decode(text)
    except (RecursionError, InvalidOperation) as error:
        raise ValueError("the JSON is nested too deeply, or a number is out of range") from error


def plain(value: object, depth: int = 0) -> Json:
    """Models, tuples and floats as JSON values. Raises `ValueError` for what JSON cannot hold."""
    if depth > MAX_DEPTH:
        raise ValueError(f"a value is nested more than {MAX_DEPTH} deep")
    if isinstance(value, BaseModel):
        dumped = value.model_dump(by_alias=True, exclude_unset=True, warnings=False)
        return plain(dumped, depth)
    if isinstance(value, float | Decimal):
        number = Decimal(str(value))
        return number if number.is_finite() else _no_number(str(value))
    if isinstance(value, int) and value.bit_length() > 10_000:
        return Decimal(value)
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in cast(list[object], value)]
    if isinstance(value, Mapping):
        fields = cast(Mapping[object, object], value)
        if not all(isinstance(name, str) for name in fields):
            raise ValueError("an object's keys must be text")
        return {name: plain(item, depth + 1) for name, item in fields.items()}
    raise ValueError(f"a value of type {type(value).__name__} is not JSON")


def first_fault(error: ValidationError) -> tuple[str, str]:
    """Its place, dotted, and what is wrong there."""
    fault = error.errors()[0]
    return ".".join(map(str, fault["loc"])), fault["msg"]


def dumps(value: Json) -> str:
    """One line of ASCII."""
    marked = _ENCODER.encode(value)
    return "".join(_MARKED.split(marked)) if _MARK in marked else marked


def canonical(value: Json) -> str:
    """Text that is the same for equal values, however they were spelled."""
    if is_object(value):
        return "{" + ",".join(f"{json.dumps(n)}:{canonical(value[n])}" for n in sorted(value)) + "}"
    if is_array(value):
        return "[" + ",".join(map(canonical, value)) + "]"
    return _canonical_number(Decimal(value)) if is_number(value) else json.dumps(value)


def pretty(value: Json, indent: str = "") -> str:
    """Indented JSON for a person, in which no character can hide or steer the terminal."""
    inner = indent + "  "
    if is_object(value) and value:
        fields = (f"{inner}{pretty(name)}: {pretty(item, inner)}" for name, item in value.items())
        return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
    if is_array(value) and value:
        return "[\n" + ",\n".join(inner + pretty(item, inner) for item in value) + f"\n{indent}]"
    if isinstance(value, str):
        return printable(json.dumps(value, ensure_ascii=False))
    return dumps(value)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def equal(left: Json, right: Json) -> bool:
    """JSON equality: `1` is `1.0`, and is not `true`."""
    return canonical(left) == canonical(right)


def digest(value: Json) -> str:
    return "sha256:" + hex_digest(canonical(value))


def hex_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def short_id(prefix: str, value: Json) -> str:
    return f"{prefix}-{digest(value).removeprefix('sha256:')[:32]}"


def significand(number: int | Decimal) -> tuple[str, int]:
    """The digits without trailing zeros, and their power of ten. `normalize` would round."""
    _, digits, exponent = Decimal(number).as_tuple()
    kept = "".join(map(str, digits)).rstrip("0")
    return (kept, int(exponent) + len(digits) - len(kept)) if kept else ("0", 0)


def _canonical_number(number: Decimal) -> str:
    digits, exponent = significand(number)
    return f"{'-' if number < 0 else ''}{digits}e{exponent}"


def _integer(text: str) -> int | Decimal:
    # Python refuses to parse very long integers.
    return int(text) if len(text) < _MOST_DIGITS else Decimal(text)


def _no_number(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a JSON number")


# The parser is much faster with its own `int`, and only a long text holds one too long for it.
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=_no_number)
_LONG_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=_integer, parse_constant=_no_number)
# The standard encoder cannot write a `Decimal` as a number, so it goes as marked text.
_ENCODER = json.JSONEncoder(
    separators=(",", ":"), check_circular=False, default=(_MARK + "{}").format
)
