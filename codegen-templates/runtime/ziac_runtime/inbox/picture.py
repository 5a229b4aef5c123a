"""Lays a run's graph out from top to bottom, so that it fits a phone."""

from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from .. import narration
from ..contract import Node
from ..graph import Graph
from ..state import Run

BOX_WIDTH, BOX_HEIGHT = 144, 46
_GAP, _ROW, _LANE, _MARGIN = 14, 70, 6, 2
_LABEL_LENGTH = 17
_DOERS = {"agent": "AI", "deterministic": "Code", "human_checkpoint": "Person"}

Slot = tuple[str, int]
"""A node in its own row, or the lane in which its edges pass a later row."""


class Box(NamedTuple):
    name: str
    label: str
    doer: str
    step: narration.Step
    x: float
    y: float


class Picture(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    edges: list[str]
    box_size: tuple[int, int] = (BOX_WIDTH, BOX_HEIGHT)


def draw(graph: Graph, run: Run) -> Picture | None:
    """`None` for a run of a build that had another graph."""
    if graph.nodes.keys() != run.nodes.keys():
        return None
    row_of: dict[str, int] = {}
    for node in graph.nodes.values():
        row_of[node.id] = max((row_of[above] + 1 for above in node.depends_on), default=0)
    links = {
        link
        for node in graph.nodes.values()
        for above in node.depends_on
        for link in pairwise(
            [
                *((above, row) for row in range(row_of[above], row_of[node.id])),
                (node.id, row_of[node.id]),
            ]
        )
    }
    centres, width = _place(row_of, sorted(links))
    steps = narration.steps(run)

    def box(node: Node) -> Box:
        label, row = narration.words(node.id), row_of[node.id]
        label = label if len(label) <= _LABEL_LENGTH else f"{label[: _LABEL_LENGTH - 1]}…"
        x = centres[node.id, row] - BOX_WIDTH / 2
        return Box(node.id, label, _DOERS[node.kind], steps[node.id], x, _top(row))

    def edge(upper: Slot, lower: Slot) -> str:
        x1, y1, x2, y2 = centres[upper], _top(upper[1]) + BOX_HEIGHT, centres[lower], _top(lower[1])
        middle, passes = (y1 + y2) / 2, row_of[lower[0]] != lower[1]
        return f"M{x1} {y1}C{x1} {middle} {x2} {middle} {x2} {y2}v{BOX_HEIGHT * passes}"

    height = _top(max(row_of.values(), default=0)) + BOX_HEIGHT + _MARGIN
    edges = [edge(*link) for link in sorted(links)]
    return Picture(width, height, list(map(box, graph.nodes.values())), edges)


def _place(row_of: dict[str, int], links: list[tuple[Slot, Slot]]) -> tuple[dict[Slot, float], int]:
    """Each slot's centre, near those that lead to it, and the width of the whole."""
    above: dict[Slot, list[Slot]] = {slot: [] for slot in row_of.items()}
    for upper, lower in links:
        above.setdefault(lower, []).append(upper)
    rows: dict[int, list[Slot]] = defaultdict(list)
    for slot in above:
        rows[slot[1]].append(slot)
    span = {slot: (BOX_WIDTH if row_of[slot[0]] == slot[1] else _LANE) + _GAP for slot in above}
    width = max((sum(span[slot] for slot in row) for row in rows.values()), default=0)
    centres: dict[Slot, float] = {}
    for _, row in sorted(rows.items()):
        row.sort(key=lambda slot: fmean([centres[upper] for upper in above[slot]] or [0]))
        left = (width - sum(span[slot] for slot in row)) / 2
        for slot in row:
            centres[slot] = left + span[slot] / 2
            left += span[slot]
    return centres, width


def _top(row: int) -> int:
    return _MARGIN + row * _ROW
