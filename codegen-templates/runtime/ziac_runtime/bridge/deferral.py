"""What becomes of a task whose session cannot be started now: it waits, or its period is missed."""

from .. import flow, schedules
from ..errors import TransientError, WorkerError
from ..state import Run, now, run_of, today
from ..worker import Worker

_DAY_MS = 86_400_000
_FIRST_REST_MS, _LONGEST_REST_MS = 30_000, 3_600_000
_MOST_REFUSALS = 10
_MISSED = WorkerError("missed", "its host had no run to spare, and `misfire` drops its period")


def admit(worker: Worker, token: str) -> bool:
    """Counts a start against the day's allowance, unless that is spent."""
    if worker.rehearsal:
        return True
    with worker.database.transaction():
        _drop_earlier_period(worker, worker.store.load(run_of(token)))
        allowance = _allowance(worker)
        if allowance is None or (worker.store.get("host_runs", today()) or 0) < allowance:
            count_run(worker)
            return True
    seconds = (_DAY_MS - now() % _DAY_MS) / 1000
    _wait(worker, token, TransientError("the day's allowance of runs is spent", seconds))
    return False


def count_run(worker: Worker, runs: int = 1) -> None:
    """Needs a transaction."""
    worker.store.add("host_runs", today(), runs)


def put_off(worker: Worker, token: str, error: WorkerError) -> None:
    """After a request that surely started nothing."""
    if not worker.rehearsal:
        with worker.database.transaction():
            count_run(worker, -1)
        _wait(worker, token, error)


def _wait(worker: Worker, token: str, error: WorkerError) -> None:
    store = worker.store
    with worker.edit(run_of(token)) as run:
        if (task := run.task_with(token)) is None:
            return
        trigger, refusals = worker.contract.triggers[run.trigger], store.add("refusals", run.id)
        is_period = trigger.kind == "schedule" and _is_untouched(worker, run)
        if is_period and trigger.misfire == "skip" and isinstance(error, TransientError):
            flow.end(run, "cancelled", _MISSED)
            schedules.unclaim(worker, trigger, run)
        elif refusals >= _MOST_REFUSALS:
            message = f"no session was started in {refusals} tries: {error.message}"
            flow.escalate(worker, run, "trigger_refused", message)
        else:
            asked = error.retry_after * 1000 if isinstance(error, TransientError) else 0
            rest = min(_FIRST_REST_MS * 2 ** (refusals - 1), _LONGEST_REST_MS)
            task.status, task.wake_at = "sleeping", now() + int(asked or rest)
            run.log("retry", node=task.node, code=error.code, message=error.message)
            if is_period and trigger.each is None:
                store.put("catching_up", trigger.id, run.id)


def _drop_earlier_period(worker: Worker, run: Run) -> None:
    """One period is caught up, and it is the latest. Needs a transaction."""
    waiting = worker.store.get("catching_up", run.trigger)
    if waiting is None or waiting == run.id:
        return
    earlier = worker.store.load(waiting)
    if earlier.created_at <= run.created_at:
        worker.store.delete("catching_up", run.trigger)
        if _is_untouched(worker, earlier) and not earlier.tasks_in("running"):
            flow.end(earlier, "cancelled", _MISSED)
            worker.save(earlier)


def _is_untouched(worker: Worker, run: Run) -> bool:
    """Whether dropping it loses no model's work, person's decision or call that wrote."""
    tools, nodes = worker.contract.tools, worker.graph.nodes
    has_written = any(run.tools[n].requested for n, tool in tools.items() if tool.effect != "read")
    has_answer = any(s.status == "completed" and nodes[n].role for n, s in run.nodes.items())
    has_history = any(task.history for task in run.tasks) or run.usage.iterations > 1
    return not (has_written or has_answer or has_history or run.approvals or run.reruns)


def _allowance(worker: Worker) -> int | None:
    """Nothing where no binding has a `capacity`, or where runs past it are paid for."""
    given = (each.get("capacity") for each in worker.contract.build.bindings.triggers.values())
    left = (c["runs_per_day"] - c["shared_demand"] for c in given if c and c["overage"] == "skip")
    return min(left, default=None)
