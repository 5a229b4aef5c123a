"""One switch in the store, which every process of the worker reads before it starts anything."""

from ..state import now
from ..worker import Worker


def pause(worker: Worker) -> int:
    """Gives the number of tasks that were already under way."""
    with worker.database.transaction():
        if not worker.store.is_paused():
            worker.store.put("operator", "paused", now())
        return sum(len(run.tasks_in("running")) for run in worker.store.runs("running"))


def resume(worker: Worker) -> None:
    with worker.database.transaction():
        worker.store.delete("operator", "paused")


def is_paused(worker: Worker) -> bool:
    """In a transaction of its own."""
    with worker.database.transaction():
        return worker.store.is_paused()
