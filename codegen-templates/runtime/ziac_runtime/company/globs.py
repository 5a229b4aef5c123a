"""Patterns for paths in a repository: `*` stays within a folder, and `**` crosses folders."""

import functools
import re
from collections.abc import Iterable

_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(_compiled(pattern).fullmatch(path) for pattern in patterns)


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/?|\*|\?)", pattern)
    return re.compile("".join(_MEANINGS.get(piece) or re.escape(piece) for piece in pieces))
