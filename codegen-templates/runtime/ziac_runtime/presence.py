"""Whether a host's scheduled session is at work. Its schedule's tasks are then left for it."""

from .contract import Contract
from .state import Run, now
from .worker import Worker

_HOSTS_OWN = ("host", "claude-code-routines")
_PATIENCE_MS = 120_000


def hosts_schedules(contract: Contract) -> set[str]:
    bound = contract.build.bindings.triggers
    return {name for name in bound if bound[name].get("scheduler") in _HOSTS_OWN}


def note(worker: Worker) -> None:
    if hosts_schedules(worker.contract):
        with worker.database.transaction():
            worker.store.put("presence", "host", now())


def is_awaited(worker: Worker, run: Run) -> bool:
    if run.trigger not in hosts_schedules(worker.contract):
        return False
    with worker.database.transaction():
        return 0 <= now() - (worker.store.get("presence", "host") or 0) < _PATIENCE_MS
