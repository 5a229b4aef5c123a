"""Inbound limits. Work past one is held for a person, who may `rerun` it; none is dropped."""

from . import flow
from .state import Run, today
from .worker import Worker

HELD = "inbound_limit"


def admit(worker: Worker, run: Run) -> None:
    """Counts a new message's run, and holds it if that passes a limit."""
    limits, run.is_inbound = worker.contract.spec.budget.inbound, True
    hold_if_spent(worker, run)
    counts = {
        "per_conversation": (limits.per_conversation, run.conversation),
        "per_customer": (limits.per_customer, f"{run.customer} {today()}"),
        "per_day": (limits.per_day, today()),
    }
    for name, (most, period) in counts.items():
        if most is not None and not run.ending and worker.store.add(name, period) > most:
            _hold(worker, run, name)


def hold_if_spent(worker: Worker, run: Run) -> None:
    """Judged until the run's work begins: a burst is accepted before any of it has a cost."""
    ceiling = worker.contract.spec.budget.inbound.max_cost_per_day
    if ceiling is None or not run.is_inbound or any(node.attempts for node in run.nodes.values()):
        return
    if (worker.store.get("cost", today()) or 0) >= ceiling.value:
        _hold(worker, run, "max_cost_per_day")


def _hold(worker: Worker, run: Run, limit: str) -> None:
    message = f"the request is over the inbound limit `{limit}`, and is kept for a person"
    flow.escalate(worker, run, HELD, message)
    # A flood of requests must not become a flood of notices. The inbox lists every one.
    if worker.store.add("held", f"{limit} {today()}") > 1:
        run.notices = []
