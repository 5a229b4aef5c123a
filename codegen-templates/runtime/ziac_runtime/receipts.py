"""What a run's models have used, its delegates' included, and whether that count can be trusted.

A run's own budget knows nothing of its delegates. This is for whoever pays for both.
"""

from collections import Counter
from typing import NamedTuple

from .state import Run
from .values import Json
from .worker import Worker


class Receipt(NamedTuple):
    tokens: int
    used_model: bool
    is_whole: bool
    """Whether the provider itself counted every answer. Work that asked no model needs none."""


def of(worker: Worker, run: Run) -> Receipt:
    with worker.database.transaction():
        events = worker.store.events(run.id)
    asked = {e["node"] for e in events if e["type"] == "attempt_started" and e.get("role")}
    delegated = sum(e["tokens"] for e in events if e["type"] == "delegate_usage")
    return Receipt(
        tokens=run.usage.tokens + delegated,
        used_model=bool(asked or delegated),
        is_whole=_is_counted(run, events, asked) and _have_delegates_counted(events),
    )


def _is_counted(run: Run, events: list[Json], asked: set[str]) -> bool:
    unmetered: set[str] = set()
    for event in events:
        if event["type"] == "model_usage":
            if event["source"] == "estimate":
                return False
            unmetered.clear()
        elif event["type"] == "node_started" and event["node"] in asked:
            unmetered.add(event["node"])
        elif event["type"] == "node_completed" and event["node"] in unmetered:
            return False
    return not run.usage.unmetered and (not asked or run.usage.tokens > 0)


def _have_delegates_counted(events: list[Json]) -> bool:
    """Each request must have been refused, or have been followed to the end of its work."""
    unanswered = Counter[str]()
    for event in events:
        if event["type"] == "delegate_asked":
            unanswered[event["operation"]] += 1
        elif event["type"] == "delegate_refused":
            unanswered[event["operation"]] -= 1
        elif event["type"] == "delegate_usage":
            if not event["is_whole"]:
                return False
            unanswered[event["operation"]] = 0
    return not any(unanswered.values())
