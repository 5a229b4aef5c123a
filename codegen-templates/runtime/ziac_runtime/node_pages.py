"""Keeps what is at rest out of a large run's document, which every step rewrites.

That is its input, the nodes that are not open, and the outputs of a `for_each` so far. They are
stored in pages, each written once. A later page overrides an earlier one, and the document
overrides them all.
"""

import secrets
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from .database import Database
from .state import NodeState, Run
from .values import Json, dumps, loads

_PAGE_NODES = 32
_LARGE_DOCUMENT = 16_384
_RUNS_REMEMBERED = 16


class _Shelved(NodeState, frozen=True):  # pyright: ignore[reportGeneralTypeIssues]
    """Every copy of the run shares it, so it is replaced and never changed."""


class _Contents(NamedTuple):
    shelf: tuple[int, str]
    payload: Json
    nodes: dict[str, NodeState]
    elements: dict[str, Json]


class NodePages:
    """Each method needs a transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known = OrderedDict[str, _Contents]()

    def write(self, run: Run) -> str:
        """The run's document. What rests goes to a new page first, once there is enough of it."""
        if run.stored_size > _LARGE_DOCUMENT or len(run.unshelved) > _PAGE_NODES:
            self._stow(run)
        shelved = {"payload"} if run.shelf[0] else None
        document = dumps(run.model_dump(exclude_defaults=True, exclude=shelved))
        run.stored_size = len(document)
        return document

    def read(self, document: str) -> Run:
        run = Run.model_validate({"payload": None, "stored_size": len(document), **loads(document)})
        if run.shelf[0]:
            known = self._known.get(run.id)
            if known and known.shelf == run.shelf:
                _, run.payload, run.shelved, run.shelved_elements = known
            else:
                query = "SELECT document FROM ziac_nodes WHERE run = ? ORDER BY page"
                _add(run, (page for (page,) in self._database.execute(query, run.id)))
            self._remember(run)
        return run

    def delete(self, run_id: str) -> None:
        self._known.pop(run_id, None)
        self._database.write("DELETE FROM ziac_nodes WHERE run = ?", run_id)

    def _stow(self, run: Run) -> None:
        resting = {name: state for name, state in run.unshelved.items() if not state.is_open}
        is_first, is_large = not run.shelf[0], run.stored_size > _LARGE_DOCUMENT
        if not (len(resting) > _PAGE_NODES or (is_large and (is_first or resting or run.elements))):
            return
        # The first page has the open nodes too, so that it gives the graph's order.
        states = run.unshelved if is_first else resting
        nodes = {name: state.model_dump(exclude_defaults=True) for name, state in states.items()}
        page: Json = {"nodes": nodes, "elements": run.elements}
        if is_first:
            page["payload"] = run.payload
        # The mark tells this page from one of the same number whose transaction was rolled back.
        run.shelf = run.shelf[0] + 1, secrets.token_hex(8)
        text = dumps(page)
        self._database.write("INSERT INTO ziac_nodes VALUES (?, ?, ?)", run.id, run.shelf[0], text)
        run.unshelved = {name: state for name, state in run.unshelved.items() if state.is_open}
        run.elements = {}
        _add(run, [text])
        self._remember(run)

    def _remember(self, run: Run) -> None:
        """Only while it is at work, as the pages may be large."""
        self._known.pop(run.id, None)
        if run.status == "running":
            self._known[run.id] = _Contents(
                run.shelf, run.payload, run.shelved, run.shelved_elements
            )
        if len(self._known) > _RUNS_REMEMBERED:
            self._known.popitem(last=False)


def _add(run: Run, pages: Iterable[str]) -> None:
    """To copies, as other copies of the run share what it has."""
    run.shelved, run.shelved_elements = dict(run.shelved), dict(run.shelved_elements)
    for page in map(loads, pages):
        run.payload = page.get("payload", run.payload)
        run.shelved |= {name: _Shelved.model_validate(each) for name, each in page["nodes"].items()}
        run.shelved_elements |= page["elements"]
