"""Asks for a tool's result field by field, so that settling a call needs no JSON."""

from contextlib import suppress
from typing import NamedTuple

from ..errors import WorkerError
from ..schema import Schema, Types, type_names
from ..values import Json, loads, plain
from . import display


class Blank(NamedTuple):
    name: str | None
    """`None` stands for the whole result."""
    label: str
    hint: str
    is_required: bool
    is_text: bool
    choices: list[Json]

    @property
    def field(self) -> str:
        return "result" if self.name is None else f"result.{self.name}"


def blanks(types: Types, schema: Schema) -> list[Blank]:
    whole = display.resolved(types, schema)
    if not _is_record(whole):
        return [_blank(types, None, schema, is_required=True)]
    return [
        _blank(types, name, part, is_required=name in whole.get("required", ()))
        for name, part in display.properties(types, schema).items()
    ]


def read(types: Types, schema: Schema, form: dict[str, str]) -> Json:
    result: dict[str, Json] = {}
    for blank in blanks(types, schema):
        text = form.get(blank.field, "").strip()
        if blank.name is None:
            return _value(types, schema, blank, text)
        if text:
            part = display.properties(types, schema)[blank.name]
            result[blank.name] = _value(types, part, blank, text)
        elif blank.is_required:
            raise WorkerError("bad_result", f"fill in “{blank.label}”")
    return result


def _is_record(rules: dict[str, Json]) -> bool:
    return "properties" in rules or type_names(rules) == ["object"]


def _blank(types: Types, name: str | None, schema: Schema, *, is_required: bool) -> Blank:
    rules = display.resolved(types, schema)
    kinds = type_names(rules)
    choices = [rules["const"]] if "const" in rules else rules.get("enum", [])
    choices = choices or ([True, False] if kinds == ["boolean"] else [])
    hint = rules.get("description", "")
    if {"array", "object"} & set(kinds):
        hint = f"{hint} Write it as JSON.".strip()
    label = "What the service answered" if name is None else display.label(name, schema)
    return Blank(name, label, hint, is_required, "string" in kinds and not choices, choices)


def _value(types: Types, schema: Schema, blank: Blank, text: str) -> Json:
    """Text stays text wherever the type allows that, so an id of digits is no number."""
    readings: list[Json] = [text]
    with suppress(ValueError):
        readings.insert(blank.is_text, plain(loads(text)))
    for value in readings:
        if types.fault(schema, value) is None:
            return value
    fault = (types.fault(schema, readings[0]) or "").removeprefix("$").lstrip(": ")
    raise WorkerError("bad_result", f"“{blank.label}” does not fit: {fault}")
