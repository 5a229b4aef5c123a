"""Reads an ECMA-262 pattern, with the Unicode flag, into a tree.

The compiler has checked its syntax. What one character or class means is left to `regress`.
"""

import math
import re
from dataclasses import dataclass
from typing import TypeAlias

from regress import Regex

_CHARACTER = re.compile(
    r"\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\(?:u....|x..|c.|.)|.",
    re.DOTALL,
)
_REPEAT = re.compile(r"(?:(?P<sign>[*+?])|\{(?P<least>\d+)(?:,(?P<most>\d*))?\})(?P<lazy>\??)")
_LOOK = re.compile(r"\(\?(<?)([=!])")
_MODIFIERS = re.compile(r"\(\?([ims]*)-?([ims]*):")
_GROUP = re.compile(r"\((?:\?<([^>]*)>)?")
_BACKREFERENCE = re.compile(r"\\([1-9][0-9]*)|\\k<([^>]*)>")
_ANCHOR = re.compile(r"[$^]|\\[bB]")


class Character:
    def __init__(self, source: str, flags: str) -> None:
        self._regex = Regex(f"(?{flags}:{source})", "u")

    def takes(self, character: str) -> bool:
        return self._regex.find(character) is not None


@dataclass(eq=False)
class Sequence:
    parts: list["Node"]


@dataclass(eq=False)
class Either:
    choices: list["Node"]


@dataclass(eq=False)
class Repeat:
    body: "Node"
    least: int
    most: float
    greedy: bool
    groups: range


@dataclass(eq=False)
class Group:
    index: int
    body: "Node"


@dataclass(eq=False)
class Anchor:
    start: bool


@dataclass(eq=False)
class Boundary:
    word: Character
    wanted: bool


@dataclass(eq=False)
class Look:
    body: "Node"
    ahead: bool
    positive: bool


@dataclass(eq=False)
class Backreference:
    name: str
    flags: str


Node: TypeAlias = (
    Character | Sequence | Either | Repeat | Group | Anchor | Boundary | Look | Backreference
)


class Tree:
    def __init__(self, source: str) -> None:
        self._source, self._at = source, 0
        self.groups: list[tuple[str, str | None]] = []
        """The number and the name of each capturing group."""
        self.has_backreference = False
        self.root = self._alternatives("")

    def _alternatives(self, flags: str) -> Node:
        choices: list[list[Node]] = [[]]
        while self._at < len(self._source):
            mark = self._source[self._at]
            if mark not in "|)":
                choices[-1].append(self._term(flags))
                continue
            self._at += 1
            if mark == ")":
                break
            choices.append([])
        nodes = [parts[0] if len(parts) == 1 else Sequence(parts) for parts in choices]
        return nodes[0] if len(nodes) == 1 else Either(nodes)

    def _term(self, flags: str) -> Node:
        first_group = len(self.groups)
        body = self._atom(flags)
        if not (repeat := self._eat(_REPEAT)):
            return body
        if sign := repeat["sign"]:
            least, most = int(sign == "+"), 1 if sign == "?" else math.inf
        else:
            least = int(repeat["least"])
            most = math.inf if repeat["most"] == "" else int(repeat["most"] or least)
        return Repeat(body, least, most, not repeat["lazy"], range(first_group, len(self.groups)))

    def _atom(self, flags: str) -> Node:
        if look := self._eat(_LOOK):
            return Look(self._alternatives(flags), ahead=not look[1], positive=look[2] == "=")
        if modifiers := self._eat(_MODIFIERS):
            return self._alternatives("".join(set(flags + modifiers[1]) - set(modifiers[2])))
        if group := self._eat(_GROUP):
            index = len(self.groups)
            self.groups.append((str(index + 1), group[1]))
            return Group(index, self._alternatives(flags))
        if reference := self._eat(_BACKREFERENCE):
            self.has_backreference = True
            return Backreference(reference[1] or reference[2], flags)
        if anchor := self._eat(_ANCHOR):
            if anchor[0] not in "^$":
                return Boundary(Character(r"\w", flags), wanted=anchor[0] == r"\b")
            if "m" in flags:
                return Look(Character(".", ""), ahead=anchor[0] == "$", positive=False)
            return Anchor(start=anchor[0] == "^")
        character = self._eat(_CHARACTER)
        assert character, "any character matches, and one is left"
        return Character(character[0], flags)

    def _eat(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self._source, self._at):
            self._at = found.end()
        return found
