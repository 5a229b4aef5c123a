"""The life of one task: claimed, then finished, retried, put to sleep or given up."""

import math
import secrets

from . import flow, ledger, limits
from .errors import Interrupted, TransientError, WorkerError
from .selection import select
from .state import Run, Task, now
from .values import Json
from .worker import Worker

_MAX_INTERRUPTIONS = 3
_FIRST_RETRY_MS = 250
_LONGEST_RETRY_MS = 60_000
_REHEARSED_POLLS = 25


def tick(worker: Worker, run: Run) -> None:
    """Applies what time and the death of processes have done to the run."""
    ledger.notice_strays(worker, run)
    if run.ending or run.build_hash != worker.contract.build_hash:
        return
    limits.hold_if_spent(worker, run)
    for approval in run.pending_approvals():
        if now() >= approval.expires_at:
            approval.decision = "expired"
            message = f"`{approval.reviewer}` did not decide `{approval.subject}` in time"
            flow.escalate(worker, run, "approval_expired", message)
    for task in run.tasks_in("sleeping"):
        if now() >= task.wake_at:
            task.status = "ready"
    for task in run.tasks_in("running"):
        if task.role is None or run.ending:
            continue
        if not worker.database.is_alive(task.owner or ""):
            release(worker, run, task, "the host's session ended")
        elif now() > task.deadline and not task.answered:
            fail(worker, run, task, Interrupted("timeout", "the model timed out", retryable=True))
    flow.advance(worker, run)


def blocker(worker: Worker, run: Run, task: Task) -> str | None:
    """Another run that holds a resource which this task needs."""
    wanted = worker.locks(run, task)
    for other, held in worker.store.locks() if wanted else ():
        if other != run.id and any(held[name] or wanted[name] for name in held.keys() & wanted):
            return other
    return None


def claim(worker: Worker, run: Run, task: Task) -> str:
    """Opens an attempt and returns its lease."""
    task.status, task.lease = "running", f"{run.id}.{secrets.token_urlsafe(18)}"
    task.workflow, task.headless, task.answered = task.lease, False, False
    begin(worker, run, task)
    if task.unfinished is None:
        run.nodes[task.node].attempts += 1
    run.log("attempt_started", node=task.node, role=task.role)
    return task.lease


def begin(worker: Worker, run: Run, task: Task) -> None:
    """Makes this process the one that works on the open attempt."""
    left = worker.contract.spec.budget.max_active_duration - run.usage.active_ms
    timeout = worker.graph.nodes[task.node].timeout or left
    task.owner, task.called = worker.database.announce(), []
    task.deadline = now() + min(timeout, left)


def finish(worker: Worker, run: Run, task: Task, output: Json) -> None:
    """Takes an output that has been validated."""
    node = worker.graph.nodes[task.node]
    if (wait := node.wait) and select(output, wait.until) is not True:
        task.wait_ends_at = task.wait_ends_at or now() + wait.expiry
        left = task.wait_ends_at - now()
        if left <= 0:
            message = f"`{node.id}` waited in vain for `{wait.until}`"
            flow.escalate(worker, run, "wait_expired", message)
            return
        if worker.rehearsal:
            task.wait_ends_at -= max(wait.every, wait.expiry // _REHEARSED_POLLS)
        # Its expiry bounds a wait, so only the poll that ends it spends the run's calls.
        run.usage.tool_calls -= task.calls
        task.failures = task.calls = 0
        run.log("node_waiting", node=node.id)
        _sleep(worker, task, min(wait.every, left))
    else:
        flow.take_output(worker, run, task, output)
    flow.advance(worker, run)


def spend_attempt(worker: Worker, run: Run, task: Task, error: WorkerError) -> bool:
    """Whether the task may be tried again. If not, the run has ended."""
    task.failures += 1
    if flow.stop_if_spent(worker, run):
        return False
    if task.failures >= worker.graph.nodes[task.node].max_attempts:
        flow.fail_node(run, task.node, error)
        return False
    run.log("retry", node=task.node, code=error.code, message=error.message)
    return True


def fail(worker: Worker, run: Run, task: Task, error: WorkerError) -> None:
    transient = isinstance(error, TransientError)
    if not (transient or (isinstance(error, Interrupted) and error.retryable)):
        flow.fail_node(run, task.node, error)
    elif spend_attempt(worker, run, task, error):
        backoff = min(_FIRST_RETRY_MS * 2 ** min(task.failures - 1, 20), _LONGEST_RETRY_MS)
        asked = math.ceil(error.retry_after * 1000) if transient else 0
        _sleep(worker, task, 0 if task.role else max(backoff, asked))
        flow.advance(worker, run)


def release(worker: Worker, run: Run, task: Task, why: str) -> None:
    """Closes the attempt of a model that has gone."""
    if task.answered:
        finish(worker, run, task, task.output)
    else:
        fail(worker, run, task, Interrupted("no_output", f"{why} with no output", retryable=True))


def interrupt(worker: Worker, run: Run, task: Task) -> None:
    """Offers the task again after a fault of the runtime's own, which spends no attempt."""
    task.interruptions += 1
    task.status = "ready"
    if task.interruptions > _MAX_INTERRUPTIONS:
        flow.fail_node(run, task.node, WorkerError("interrupted", "it keeps being interrupted"))
    flow.advance(worker, run)


def _sleep(worker: Worker, task: Task, milliseconds: int) -> None:
    task.wake_at = now() + milliseconds
    task.status = "sleeping" if milliseconds and not worker.rehearsal else "ready"
