"""What code can tell about a change before anyone reviews it. Nothing here reads the store."""

import re
from collections.abc import Iterator

from . import diffs, front_matter, globs
from .charter import Guard
from .tasks import Change, Finding

_TESTS = (
    *("**/test/**", "**/tests/**", "**/__tests__/**", "**/fixtures/**", "**/test_*", "**/*_test.*"),
    *("**/*.test.*", "**/conftest.py", "**/pytest.ini", "**/tests.*", "**/*_tests.*"),
    *("**/Tests/**", "**/*Test.*", "**/*Tests.*", "**/*_spec.rb", "**/testdata/**"),
    *(f"**/*.spec.{ending}" for ending in ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts")),
)
_SWITCHED_OFF = re.compile(
    r"\b(skip\w*|xfail|xit|xdescribe|deselect|collect_ignore\w*)\b|#\[ignore|--ignore|\.only\("
    r"|\b__test__\b|(^|[:){])\s*return(\s+None)?[\s;}]*(#.*|//.*)?$",
    re.IGNORECASE,
)
_ADDED_TOGETHER = re.compile(r"(?:^\+.*\n)+", re.MULTILINE)
_PYTHON_TEST = re.compile(r"^(?:(?:async )?def|class) (test\w*)", re.MULTILINE | re.IGNORECASE)


def judge(guard: Guard, targets: list[str], changes: list[Change]) -> list[Finding]:
    """With no `targets`, the task may touch whatever its class allows."""
    made = [(change, diffs.make(change.before, change.after)) for change in changes]
    faults = {
        "It changes something": _nothing(changes),
        "It stays on its files": _off_target(guard, targets, changes),
        "It weakens no test": _weakened(guard, made),
        "It fits its change class": _outside_class(guard, made),
    }
    return [finding(check, list(found)) for check, found in faults.items()]


def finding(check: str, faults: list[str]) -> Finding:
    more = f"; and {len(faults) - 5} more" if faults[5:] else ""
    return Finding(check=check, passed=not faults, detail="; ".join(faults[:5]) + more)


def surroundings(source: str, passage: str) -> str | None:
    """The lines around the passage, if the source has its words in that order."""
    words = passage.split()
    found = re.search(r"\s+".join(map(re.escape, words)), source) if words else None
    if found is None:
        return None
    before, after = source[: found.start()].split("\n"), source[found.end() :].split("\n")
    return "\n".join(before[-3:])[-500:] + found[0] + "\n".join(after[:3])[:500]


def _nothing(changes: list[Change]) -> Iterator[str]:
    if not changes:
        yield "no file differs"
    elif all(_bare(change.before) == _bare(change.after) for change in changes):
        yield "only blank lines and trailing spaces differ"


def _bare(text: str | None) -> list[str]:
    return [line.rstrip() for line in (text or "").split("\n") if line.strip()]


def _off_target(guard: Guard, targets: list[str], changes: list[Change]) -> Iterator[str]:
    for change in changes:
        if not globs.matches(change.path, guard.paths):
            yield f"`{change.path}` is outside the class's paths"
        elif targets and change.path not in targets:
            yield f"`{change.path}` is not one of the task's files"


def _weakened(guard: Guard, made: list[tuple[Change, str]]) -> Iterator[str]:
    for change, diff in made:
        if not globs.matches(change.path, (*_TESTS, *guard.tests)):
            continue
        if any(line.strip() for line in diffs.marked(diff, "-")):
            yield f"`{change.path}` loses or alters a line"
        elif any(map(_SWITCHED_OFF.search, diffs.marked(diff, "+"))) or _hides(change, diff):
            yield f"`{change.path}` gains a line that can switch a test off"


def _hides(change: Change, diff: str) -> bool:
    """Whether it defines a test a second time, or puts old lines in a string or a comment."""
    old = set(_PYTHON_TEST.findall(change.before or ""))
    if old & set(_PYTHON_TEST.findall("".join(diffs.marked(diff, "+")))):
        return True
    return bool(change.before) and any(
        added.count('"""') % 2
        or added.count("'''") % 2
        or len(re.findall(r"^\+\s*/\*", added, re.MULTILINE)) > added.count("*/")
        for added in _ADDED_TOGETHER.findall(diff)
    )


def _outside_class(guard: Guard, made: list[tuple[Change, str]]) -> Iterator[str]:
    size = sum(len(diffs.marked(diff, mark)) for _, diff in made for mark in "+-")
    if guard.max_lines is not None and size > guard.max_lines:
        yield f"it changes {size} lines, and the class allows {guard.max_lines}"
    for change, diff in made:
        if guard.adds_only and (change.after is None or diffs.marked(diff, "-")):
            yield f"`{change.path}` loses or alters a line"
        elif guard.front_matter is not None:
            yield from _outside_fields(guard.front_matter, guard.adds_only, change)


def _outside_fields(fields: list[str], adds_only: bool, change: Change) -> Iterator[str]:
    before, after = (front_matter.parse(text or "") for text in (change.before, change.after))
    if before is None or after is None:
        yield f"`{change.path}` must have well-formed front matter, before and after"
    elif before.apart_from(fields) != after.apart_from(fields):
        yield f"`{change.path}` changes outside {', '.join(f'`{name}`' for name in fields)}"
    elif adds_only and not front_matter.keeps(before.fields, after.fields):
        yield f"`{change.path}` replaces a value"
