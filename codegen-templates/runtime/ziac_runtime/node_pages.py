"""Keeps a large graph's resting nodes out of its run's document, which every step rewrites.

They are stored in pages, each written once. A later page overrides an earlier one, and the
document overrides them all.
"""

import secrets
from collections import OrderedDict

from .database import Database
from .state import NodeState, Run
from .values import dumps, loads

_PAGE_NODES = 32
_RUNS_REMEMBERED = 16


class _Shelved(NodeState, frozen=True):  # pyright: ignore[reportGeneralTypeIssues]
    """Every copy of the run shares it, so it is replaced and never changed."""


class NodePages:
    """Each method needs a transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known = OrderedDict[str, tuple[tuple[int, str], dict[str, NodeState]]]()

    def stow(self, run: Run) -> None:
        """Moves the run's resting nodes to a new page, once there are enough of them."""
        if len(run.unshelved) <= _PAGE_NODES:
            return
        still_open = {name: state for name, state in run.unshelved.items() if state.is_open}
        if len(run.unshelved) - len(still_open) <= _PAGE_NODES:
            return
        # The open ones too, so that the first page has every node in the graph's order.
        page = dumps({n: s.model_dump(exclude_defaults=True) for n, s in run.unshelved.items()})
        # The mark tells this page from one of the same number whose transaction was rolled back.
        run.shelf = run.shelf[0] + 1, secrets.token_hex(8)
        self._database.write("INSERT INTO ziac_nodes VALUES (?, ?, ?)", run.id, run.shelf[0], page)
        run.unshelved, run.shelved = still_open, run.shelved | _read(page)
        self._remember(run)

    def fetch(self, run: Run) -> None:
        """Gives a run that was just read the nodes that its document lacks."""
        if not run.shelf[0]:
            return
        shelf, nodes = self._known.get(run.id, (None, run.shelved))
        if shelf != run.shelf:
            query = "SELECT document FROM ziac_nodes WHERE run = ? ORDER BY page"
            pages = self._database.execute(query, run.id)
            nodes = {name: state for (page,) in pages for name, state in _read(page).items()}
        run.shelved = nodes
        self._remember(run)

    def delete(self, run_id: str) -> None:
        self._known.pop(run_id, None)
        self._database.write("DELETE FROM ziac_nodes WHERE run = ?", run_id)

    def _remember(self, run: Run) -> None:
        self._known[run.id] = run.shelf, run.shelved
        self._known.move_to_end(run.id)
        if len(self._known) > _RUNS_REMEMBERED:
            self._known.popitem(last=False)


def _read(page: str) -> dict[str, NodeState]:
    return {name: _Shelved.model_validate(state) for name, state in loads(page).items()}
