"""Unified diffs of one text file. What a person approves is the diff that is then applied."""

import difflib
import hashlib
import re

_NO_NEWLINE = "\n\\ No newline at end of file\n"


def make(before: str | None, after: str | None) -> str:
    """Its hunks, without the two lines that name the file."""
    lines = list(difflib.unified_diff(_lines(before), _lines(after)))[2:]
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def apply(before: str | None, diff: str) -> str:
    old, new, taken, kind = _lines(before), list[str](), 0, "@"
    for line in _lines(diff):
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) - (not hunk[2])
            new += old[taken:start]
            taken, kind = start, "@"
        elif line.startswith("\\"):
            if kind != "-":
                new[-1] = new[-1].removesuffix("\n")
        else:
            kind = line[0]
            taken += kind != "+"
            new += [line[1:]] if kind != "-" else []
    return "".join(new + old[taken:])


def marked(diff: str, mark: str) -> list[str]:
    """The lines that it adds (`+`) or removes (`-`)."""
    return [line[1:] for line in _lines(diff) if line.startswith(mark)]


def fingerprint(text: str | None) -> str | None:
    return (
        None if text is None else hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
    )


def _lines(text: str | None) -> list[str]:
    # `splitlines` would also break at a form feed, or a lone carriage return.
    return re.findall(r"[^\n]*\n|[^\n]+", text or "")
