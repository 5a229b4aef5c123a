"""Values and times as a person reads them. Nothing is rounded or read as markup."""

import re
import time
from typing import NamedTuple

from markupsafe import Markup, escape

from .. import narration
from ..schema import Schema, Types
from ..state import now
from ..values import Json, dumps, is_array, is_object, leaves, pretty

_HARMLESS = re.compile("[\n\t\u00a0\u202f]")
# Python calls these printable, yet they draw nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164"
    "\ufe00-\ufe0d\uffa0\U000e0100-\U000e01ef]"
)
_LINE_LENGTH, _CELL_LENGTH = 80, 40
_COLUMNS, _SMALL_VALUES = 6, 30
_TERMS = {"precision", "rounding"}


class Shown(NamedTuple):
    """A value with its type, whose titles name its fields."""

    value: Json
    schema: Schema
    types: Types
    most: int | None = None
    """How many elements of a list are shown. What a reviewer approves has no such limit."""

    @property
    def kind(self) -> str:
        value = self.value
        if is_object(value) and value:
            return "sum" if _is_sum(value) else "fields"
        if is_array(value) and value:
            return "table" if _is_tabular(value) else "list"
        return "text" if isinstance(value, str) and value else "word"

    @property
    def is_long(self) -> bool:
        """What is long comes last, so that it cannot push a recipient or a sum out of sight."""
        if self.kind == "text":
            return len(self.value) > _LINE_LENGTH or "\n" in self.value
        return self.kind not in ("word", "sum")

    @property
    def is_small(self) -> bool:
        return sum(1 for _ in leaves(self.value)) <= _SMALL_VALUES

    @property
    def word(self) -> str:
        if isinstance(self.value, bool):
            return "Yes" if self.value else "No"
        return "(none)" if self.value in (None, "", [], {}) else dumps(self.value)

    @property
    def currency(self) -> str | None:
        """Of an `amount` beside a `currency`, which are shown as one sum."""
        return _currency(self.value)

    @property
    def bare(self) -> str:
        return self.value if self.kind == "text" else self.word

    @property
    def terms(self) -> str:
        """Of a sum, how it was rounded. Of a table, the same if all its sums agree."""
        if self.kind == "sum":
            told = (each for each in self.fields() if each[0] in _TERMS)
            return ", ".join(f"{label.lower()} {part.bare}" for _, label, part in told)
        cells = (cell for row in self.elements() for _, _, cell in row.fields())
        found = {cell.terms for cell in cells if cell.kind == "sum"}
        return found.pop() if len(found) == 1 else ""

    def fields(self) -> list[tuple[str, str, "Shown"]]:
        """Each field's name, label and value. Names that would read alike stay as they are."""
        declared = properties(self.types, self.schema)
        labels = {name: label(name, declared.get(name, True)) for name in self.value}
        are_distinct = len(set(labels.values())) == len(labels)
        # Of the order in which its author wrote a type, `required` is what a build keeps.
        order = dict.fromkeys([*resolved(self.types, self.schema).get("required", ()), *labels])
        parts = {n: self._of(self.value[n], declared.get(n, True)) for n in order if n in labels}
        return [(n, labels[n] if are_distinct else n, part) for n, part in parts.items()]

    def elements(self) -> list["Shown"]:
        schema = resolved(self.types, self.schema).get("items", True)
        return [self._of(item, schema) for item in self.value[: self.most]]

    def _of(self, value: Json, schema: Schema) -> "Shown":
        return Shown(value, schema, self.types, self.most)


def resolved(types: Types, schema: Schema) -> dict[str, Json]:
    while not isinstance(schema, bool) and "$ref" in schema:
        schema = types.target(schema["$ref"])
    return {} if isinstance(schema, bool) else schema


def properties(types: Types, schema: Schema) -> dict[str, Schema]:
    return resolved(types, schema).get("properties", {})


def label(name: str, schema: Schema) -> str:
    return (None if isinstance(schema, bool) else schema.get("title")) or narration.words(name)


def visible(text: str) -> Markup:
    """Text in which each character that could hide or reorder other text is spelled out."""
    if _is_plain(text):
        return escape(text)
    mark = Markup('<span class="unseen" title="An invisible character">U+{:04X}</span>')
    return Markup().join(c if _is_plain(c) else mark.format(ord(c)) for c in text)


def moment(at: int, form: str = "%-d %b %Y, %H:%M %Z") -> str:
    return time.strftime(form, time.localtime(at // 1000))


def time_left(at: int) -> str:
    left = at - now()
    if left < 60_000:
        return "Under a minute left" if left > 0 else "Time is up"
    return f"{narration.duration(left - left % 60_000)} left"


def is_soon(at: int) -> bool:
    return at - now() < 2 * 3_600_000


def cause(code: str) -> str:
    return narration.CAUSES.get(code, "The run could not finish")


def _is_plain(text: str) -> bool:
    return _HARMLESS.sub("", text).isprintable() and not _BLANK.search(text)


def _currency(fields: dict[str, Json]) -> str | None:
    amount, currency = fields.get("amount"), fields.get("currency")
    is_code = isinstance(currency, str) and re.fullmatch("[A-Z]{3}", currency)
    return currency if is_code and re.fullmatch(r'"?-?[0-9.]+"?', dumps(amount)) else None


def _is_sum(value: Json) -> bool:
    """Whether it is money and nothing else."""
    if not (is_object(value) and _currency(value)):
        return False
    return all(n in _TERMS and _is_short(value[n]) for n in value.keys() - {"amount", "currency"})


def _is_short(value: Json) -> bool:
    return len(dumps(value)) <= _CELL_LENGTH


def _is_tabular(rows: list[Json]) -> bool:
    """Whether they are short records with the same fields, such as the lines of a payment."""
    names = list(rows[0]) if is_object(rows[0]) else []
    return (
        len(rows) > 1
        and 0 < len(names) <= _COLUMNS
        and all(is_object(row) and list(row) == names for row in rows)
        and all(_is_short(cell) or _is_sum(cell) for row in rows for cell in row.values())
    )


FILTERS: dict[str, Json] = {
    "visible": visible,
    "words": narration.words,
    "plainly": narration.plainly,
    "duration": narration.duration,
    "state": narration.STATES.__getitem__,
    "cause": cause,
    "moment": moment,
    "time_left": time_left,
    "is_soon": is_soon,
    "exact": pretty,
}
