"""Matches patterns with their ECMA-262 meaning, in work that is linear in the text.

Texts come from strangers, and a backtracking library can be kept busy for years by one, or take all
memory. So every way through the pattern advances together, one character at a time.
"""

import functools
import math
from typing import NamedTuple, TypeAlias

from .pattern_tree import (
    Anchor,
    Backreference,
    Boundary,
    Character,
    Either,
    Group,
    Look,
    Node,
    Repeat,
    Sequence,
    Tree,
)

STEPS, STEPS_PER_CHARACTER = 1_000_000, 64
_REMEMBERED_STEPS = 50_000

Todo: TypeAlias = "tuple[Node | None, int, Todo] | None"
"""A node, how far into it a thread is, and what follows. `None` as the node ends a round."""
Captures: TypeAlias = tuple[str, ...]
Thread: TypeAlias = tuple[Todo, Captures]


class TooCostly(Exception):
    """The match is past the work limit, so there is no verdict."""


def matches(pattern: str, text: str) -> bool:
    compiled = _compiled(pattern)
    return _Match(compiled, text).run(compiled.start, 0, forward=True) is not None


class _State:
    """The live threads, most preferred first, with the moves from here that are already known."""

    def __init__(self, threads: tuple[Thread, ...]) -> None:
        self.threads = threads
        self.moves: dict[str, _Move] = {}


class _Move(NamedTuple):
    to: _State
    matched: Captures | None
    steps: int


class _Compiled:
    def __init__(self, source: str) -> None:
        self.tree = Tree(source)
        skip = Repeat(Character(".", "s"), 0, math.inf, greedy=False, groups=range(0))
        captures = ("",) * len(self.tree.groups) if self.tree.has_backreference else ()
        self.start: Thread = ((skip, 0, (self.tree.root, 0, None)), captures)
        self.states: dict[tuple[tuple[Thread, ...], bool, bool], _State] = {}
        self.remembered = 0

    def state(self, threads: tuple[Thread, ...], forward: bool, at_edge: bool) -> _State:
        if self.remembered > _REMEMBERED_STEPS:
            self.states, self.remembered = {}, 0
        return self.states.setdefault((threads, forward, at_edge), _State(threads))


_compiled = functools.lru_cache(maxsize=256)(_Compiled)


class _Match:
    def __init__(self, compiled: _Compiled, text: str) -> None:
        self._compiled, self._text = compiled, text
        self._steps_left = STEPS + STEPS_PER_CHARACTER * len(text)

    def run(self, start: Thread, at: int, forward: bool) -> Captures | None:
        """The captures of the preferred match from a place. A lookbehind reads backwards."""
        text, best = self._text, None
        state = self._compiled.state((start,), forward, at == (0 if forward else len(text)))
        while state.threads:
            character = text[at : at + 1] if forward else text[at - 1 : at]
            if move := state.moves.get(character):
                self._spend(move.steps)
            else:
                move = self._move(state, at, character, forward)
            state, best = move.to, best if move.matched is None else move.matched
            if best == ():
                break  # With nothing captured, one match is as good as another.
            at += 1 if forward else -1
        return best

    def _move(self, state: _State, at: int, character: str, forward: bool) -> _Move:
        """Follows each thread until it takes the character, fails or ends."""
        before, matched, depends_on_place = self._steps_left, None, False
        # `idle`: the thread is in an optional round that has taken nothing, and so may not end.
        stack = [(todo, captures, False) for todo, captures in reversed(state.threads)]
        seen: set[tuple[Todo, Captures, bool]] = set()
        advanced: dict[Thread, None] = {}
        while stack:
            self._spend(1)
            if (thread := stack.pop()) in seen:
                continue
            seen.add(thread)
            todo, captures, idle = thread
            if todo is None:
                matched = captures
                break
            node, done, rest = todo
            match node:
                case Character():
                    if character and node.takes(character):
                        advanced[rest, captures] = None
                case Sequence(parts):
                    if done < len(parts):
                        part = parts[done if forward else -1 - done]
                        rest = (part, 0, (node, done + 1, rest))
                    stack.append((rest, captures, idle))
                case Either(choices):
                    stack += [((choice, 0, rest), captures, idle) for choice in reversed(choices)]
                case Repeat():
                    stack += _rounds(node, done, rest, captures, idle)
                case None:
                    stack += [] if idle else [(rest, captures, idle)]
                case Anchor(start):
                    if at == (0 if start else len(self._text)):
                        stack.append((rest, captures, idle))
                case Group(_, body) if not captures:
                    stack.append(((body, 0, rest), captures, idle))
                case Backreference() if left := self._left_of(node, done, captures, forward):
                    if character and _same(left, character, node.flags):
                        advanced[(node, done + 1, rest), captures] = None
                case Backreference():
                    stack.append((rest, captures, idle))
                case Group() | Boundary() | Look():
                    depends_on_place = True
                    if passed := self._pass(node, done, rest, captures, at):
                        stack.append((*passed, idle))
        steps = before - self._steps_left
        self._compiled.remembered += steps
        move = _Move(self._compiled.state(tuple(advanced), forward, False), matched, steps)
        if not depends_on_place:
            state.moves[character] = move
        return move

    def _pass(
        self, node: Group | Boundary | Look, done: int, rest: Todo, captures: Captures, at: int
    ) -> Thread | None:
        match node:
            case Boundary(word, wanted):
                sides = self._text[at - 1 : at], self._text[at : at + 1]
                is_boundary = word.takes(sides[0]) != word.takes(sides[1])
                return (rest, captures) if is_boundary == wanted else None
            case Look(body, ahead, positive):
                found = self.run(((body, 0, None), captures), at, ahead)
                return (rest, found or captures) if (found is not None) == positive else None
            case Group(_, body) if done == 0:
                return (body, 0, (node, at + 1, rest)), captures
            case Group(index):
                taken = self._text[min(at, done - 1) : max(at, done - 1)]
                self._spend(len(taken) // 16 + len(captures))
                return rest, (*captures[:index], taken, *captures[index + 1 :])

    def _left_of(self, node: Backreference, done: int, captures: Captures, forward: bool) -> str:
        """The next character that a backreference needs, if any."""
        groups = zip(self._compiled.tree.groups, captures, strict=True)
        taken = max((text for names, text in groups if node.name in names), default="")
        return taken[done if forward else -1 - done] if done < len(taken) else ""

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooCostly


def _rounds(
    node: Repeat, done: int, rest: Todo, captures: Captures, idle: bool
) -> list[tuple[Todo, Captures, bool]]:
    """The ways on from a repeat, the preferred one last."""
    cleared = tuple("" if index in node.groups else text for index, text in enumerate(captures))
    if done < node.least:
        return [((node.body, 0, (node, done + 1, rest)), cleared, idle)]
    leave = (rest, captures, idle)
    if done == node.most:
        return [leave]
    following = (node, done if node.most == math.inf else done + 1, rest)
    again = ((node.body, 0, (None, 0, following)), cleared, True)
    return [leave, again] if node.greedy else [again, leave]


def _same(wanted: str, character: str, flags: str) -> bool:
    if "i" in flags:
        return Character(f"\\u{{{ord(wanted):x}}}", flags).takes(character)
    return wanted == character
