"""What needs a person, and what they have dealt with, listed as each run is saved.

A page of the list costs the same however many runs wait, as it opens none of them.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from .state import Approval, Run
from .store import Store
from .values import Json, dumps, leaves

Tray = Literal["waiting", "attention", "history"]
OWNER = ""
"""The audience of whatever names no reviewer."""

_PREVIEW_LENGTH = 160
_NAME_LENGTH = 40
"""Texts this short, such as recipients and ids, lead a preview."""
_END_OF_TIME = 10**15 - 1


class Entry(NamedTuple):
    place: str
    """Sorts the entry within its tray."""
    id: str
    """Of the request, or of the run."""
    state: str
    at: int
    """When a waiting request expires; otherwise when the matter began or was dealt with."""
    subject: str
    preview: str


def update(store: Store, run: Run) -> None:
    listed = {(kind, entry.place): entry for kind, entry in _entries(run)}
    before = set(run.docketed)
    for kind, place in before - listed.keys():
        _remove(store, kind, place)
    for kind, place in listed.keys() - before:
        store.put(kind, place, list(listed[kind, place]))
        store.add("docket_size", kind)
    run.docketed = list(listed)


def withdraw(store: Store, run: Run) -> None:
    """For a run that is deleted."""
    for kind, place in run.docketed:
        _remove(store, kind, place)


def page(store: Store, tray: Tray, audiences: Iterable[str], after: str, size: int) -> list[Entry]:
    """Requests come as they expire, matters oldest first, and history newest first."""
    found = (each for to in audiences for each in store.after(_kind(tray, to), after, size))
    return sorted(Entry(*each) for each in found)[:size]


def size(store: Store, tray: Tray, audiences: Iterable[str]) -> int:
    return sum(store.get("docket_size", _kind(tray, to)) or 0 for to in audiences)


def _entries(run: Run) -> Iterator[tuple[str, Entry]]:
    for approval in run.approvals:
        if not approval.is_standing:
            yield _of_request(run, approval)
    if run.unknown:
        yield _entry("attention", OWNER, run.id, run.status, run.created_at, "", run.payload)
    elif run.error:
        to, why = run.referred_to or OWNER, run.error.code
        if run.closure:
            yield _entry("history", to, run.id, "closed", run.closure.at, why, run.payload)
        elif run.is_open:
            yield _entry("attention", to, run.id, run.status, run.created_at, why, run.payload)


def _of_request(run: Run, approval: Approval) -> tuple[str, Entry]:
    calls = approval.calls
    subject = calls[0].tool if len(calls) == 1 else approval.subject
    shown = [call.input for call in calls] or run.payload
    if approval.decision == "pending":
        tray, at = "waiting", approval.expires_at
    else:
        tray, at = "history", approval.decided_at or approval.requested_at
    return _entry(tray, approval.reviewer, approval.id, approval.outcome, at, subject, shown)


def _entry(
    tray: Tray, to: str, id: str, state: str, at: int, subject: str, shown: Json
) -> tuple[str, Entry]:
    # Hex digits sort alike under every collation of a database.
    order = _END_OF_TIME - at if tray == "history" else at
    place = f"{order:015}{f'{id} {state}'.encode().hex()}"
    texts = sorted(islice(_texts(shown), 12), key=lambda text: len(text) > _NAME_LENGTH)
    preview = " ".join(" · ".join(texts).split())
    if len(preview) > _PREVIEW_LENGTH:
        preview = preview[:_PREVIEW_LENGTH] + "…"
    return _kind(tray, to), Entry(place, id, state, at, subject, preview)


def _texts(value: Json) -> Iterator[str]:
    for leaf in leaves(value):
        if leaf and leaf is not True:
            yield leaf[: 4 * _PREVIEW_LENGTH] if isinstance(leaf, str) else dumps(leaf)


def _remove(store: Store, kind: str, place: str) -> None:
    store.delete(kind, place)
    store.add("docket_size", kind, -1)


def _kind(tray: Tray, audience: str) -> str:
    return f"docket {tray} {audience}"
