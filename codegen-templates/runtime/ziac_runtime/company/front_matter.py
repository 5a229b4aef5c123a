"""The YAML that opens a Markdown file, read to tell what a change does to it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import yaml

from ..selection import ABSENT, select
from ..values import Json, is_object

_PARTS = re.compile(
    r"(\ufeff?\s*?---[ \t]*\r?\n)(.*?)^((?:---|\.\.\.)[ \t]*\r?(?:\n.*)?)\Z", re.S | re.M
)


class Document(NamedTuple):
    opening: str
    matter: str
    body: str
    fields: dict[str, Json]
    """Every scalar is text."""

    def apart_from(self, names: list[str]) -> Json:
        """All the rest, both as it is written and as it reads."""
        own = "|".join(map(re.escape, names))
        written = re.sub(
            rf"^(?:{own}):.*\n(?:(?:[ \t].*|- .*|\r)?\n)*", "", self.matter, flags=re.M
        )
        read = {name: value for name, value in self.fields.items() if name not in names}
        return [
            self.opening,
            [line for line in written.split("\n") if line.strip()],
            read,
            self.body,
        ]


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Json:
        mapping: Json = super().construct_mapping(node, deep)
        if len(mapping) != len(node.value):
            raise yaml.YAMLError("a key stands twice")
        return mapping


def parse(text: str) -> Document | None:
    """`None` unless it has front matter that is a well-formed map."""
    if not (found := _PARTS.match(text)):
        return None
    try:
        fields = yaml.load(found[2], _Loader)
    except (yaml.YAMLError, RecursionError):
        return None
    return Document(found[1], found[2], found[3], fields) if is_object(fields) else None


def lacks(file: Path, dotted: Iterable[str]) -> bool:
    document = parse(file.read_bytes().decode(errors="replace"))
    return document is not None and any(select(document.fields, name) is ABSENT for name in dotted)


def keeps(before: Json, after: Json) -> bool:
    """Whether every value is still there, with at most new keys beside it."""
    if is_object(before) and is_object(after):
        return all(name in after and keeps(value, after[name]) for name, value in before.items())
    return before == after
