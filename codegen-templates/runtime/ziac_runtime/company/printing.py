"""The org view as lines for a terminal, in which no employee's text can hide or steer anything."""

from collections.abc import Iterator

from ..values import Json, printable
from .sheets import Sheet, Table

_WIDEST_COLUMN = 64


def lines(sheet: Sheet) -> Iterator[str]:
    yield printable(sheet.title)
    width = max((len(label) for label, _ in sheet.facts), default=0)
    for label, cell in sheet.facts:
        for number, line in enumerate(cell.text.split("\n")):
            yield f"  {'' if number else label:<{width}}  {printable(line)}"
    for table in sheet.tables:
        yield from ("", table.title, *_rows(table))
        if table.next:
            yield f"  For more, add --after {table.next}"


def proposal(shown: Json) -> Iterator[str]:
    yield printable(f"Task {shown['task']}: {shown['title']}")
    yield printable(shown["summary"])
    if "modified_by" in shown:
        yield printable(f"Modified by {', '.join(shown['modified_by'])}.")
    yield f"For its claims and checks, run `org task {shown['task']}`."
    yield printable(f"Approving writes these changes to {shown['repository']}, and commits none.")
    yield from changes(shown["changes"])


def changes(listed: list[Json]) -> Iterator[str]:
    for change in listed:
        is_deleted = change.get("after", change.get("text")) is None
        what = "Deletion of" if is_deleted else "Change to"
        yield from ("", f"{what} {printable(change['path'])}")
        yield from (f"  {printable(line)}" for line in change["diff"].split("\n")[:-1])


def _rows(table: Table) -> Iterator[str]:
    if not table.rows:
        yield f"  {table.empty}"
        return
    rows = [table.columns, *([printable(cell.text) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if max(widths[:-1]) <= _WIDEST_COLUMN:
        for row in rows:
            yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
        return
    label = max(map(len, table.columns))
    for row in rows[1:]:
        for number, (name, text) in enumerate(zip(table.columns, row, strict=True)):
            if text:
                yield f"  {' ' if number else '-'} {name:<{label}}  {text}"
