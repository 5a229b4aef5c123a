"""The only way to a tool or a resource, for an action and a model alike.

A call passes the allowlist, the budget, its type, the ledger and its approvals in one
transaction, which also stores the intent. Only then is it made.
"""

import math
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import partial

from . import approvals, bindings, flow, ledger, owed
from .access import Access
from .contract import Tool
from .delegation import grants
from .errors import Closed, Denied, Held, Interrupted, PermanentError, TransientError, WorkerError
from .sandbox import Answer
from .state import Call, Run, Task, now, run_of
from .values import Json, digest
from .worker import Worker

_RECONCILE_MS = 60_000
_POLL_SECONDS = 0.1
_WORTH_WAITING_SECONDS = 10
_AGAIN = object()
"""A step's answer when the call must be judged afresh."""


class Gateway:
    """Acts for one open attempt."""

    def __init__(self, worker: Worker, lease: str, task: Task | None = None) -> None:
        """Looks up the lease's task, unless the caller has just done so."""
        self.on_result: Callable[[Run, Task, Json], object] = lambda run, task, output: None
        """Shares the transaction that records a call's result, if the attempt is still open."""
        self.is_unused = True
        """Whether it has served no request yet."""
        self._worker = worker
        self._lease = lease
        self._run_id = run_of(lease)
        if task is None:
            run = worker.load(self._run_id)
            task = run.open_task(lease)
            worker.require_own(run)
        self.node = worker.graph.nodes[task.node]
        self._allowed = worker.graph.tools(self.node, task.role)
        writes = [] if worker.graph.is_checker(self.node) else self.node.writes
        self.access = Access(worker, self.while_open, self.node.id, self.node.reads, writes)

    @contextmanager
    def while_open(self) -> Generator[Run]:
        with self._worker.edit_task(self._run_id, self._lease) as (run, _):
            yield run

    def answer(self, kind: str, name: str, value: Json) -> Json:
        self.is_unused = False
        return self.call(name, value) if kind == "call" else self.access.answer(kind, name, value)

    def call(self, name: str, value: Json) -> Json:
        call, result, self.is_unused = None, _AGAIN, False
        while result is _AGAIN:
            # Holds this process's mark on the operation from its intent to its outcome.
            with ExitStack() as calling:
                with self._judging(name) as (run, task):
                    call = call or self._admit(run, task, name, value)
                    step = self._plan(run, task, call, calling)
                result = step()
        return result

    @contextmanager
    def _judging(self, name: str) -> Generator[tuple[Run, Task]]:
        """The transaction in which a call is judged; it traces a denial and acts on it."""
        worker = self._worker
        with worker.edit_task(self._run_id, self._lease) as (run, task):
            try:
                yield run, task
            except Held:
                task.status = "held"
                flow.advance(worker, run)
                raise
            except Denied as denial:
                if name in run.tools:
                    run.tools[name].denied += 1
                run.log("tool_denied", node=task.node, tool=name[:64], code=denial.code)
                if task.unfinished and task.unfinished.tool == name:
                    task.unfinished = None
                if denial.code == "budget_exceeded":
                    flow.end(run, "failed", denial)
                elif denial.code == "approval_expired":
                    flow.escalate(worker, run, denial.code, denial.message)
                if run.ending:
                    raise Closed(denial.code, denial.message) from denial
                raise

    def _admit(self, run: Run, task: Task, name: str, value: Json) -> Call:
        contract, earlier = self._worker.contract, task.unfinished
        if earlier and (earlier.tool, earlier.digest) == (name, digest(value)):
            return earlier
        if name in run.tools:
            run.tools[name].requested += 1
        run.log("tool_requested", node=task.node, tool=name[:64], input_digest=digest(value))
        if run.usage.tool_calls >= contract.spec.budget.max_tool_calls:
            raise flow.over_budget(f"max_tool_calls ({contract.spec.budget.max_tool_calls})")
        run.usage.tool_calls += 1
        task.calls += 1
        if name not in self._allowed:
            allowed = ", ".join(self._allowed) or "none"
            raise Denied("tool_not_allowed", f"that is not one of this task's tools ({allowed})")
        tool = contract.tools[name]
        grants.require(run, tool)
        contract.types.require(tool.input, value, f"the input of `{name}`")
        return approvals.identify(self._worker, run, self.node, tool, value, task.effects)

    def _plan(self, run: Run, task: Task, call: Call, calling: ExitStack) -> Callable[[], Json]:
        """Decides the next step, which is taken once the transaction has committed."""
        worker = self._worker
        tool = worker.contract.tools[call.tool]
        known = None if tool.effect == "read" else worker.store.operation(call.operation)
        if known and known.status != "not_made":
            if known.call.digest != call.digest:
                raise _conflict(tool, task)
            if ledger.is_in_flight(worker, known):
                return partial(_wait_for_other, task.deadline)
            if known.status == "committed":
                return self._replay(run, task, call, known.output)
            reconcile = bindings.prepare_reconcile(worker, run, call)
            self._intend(run, task, call, calling)
            return partial(self._reconcile, call, reconcile)
        if worker.store.is_paused():
            task.status, task.unfinished = "ready", call
            return _paused
        if flow.stop_if_spent(worker, run) and run.error:
            raise Denied(run.error.code, run.error.message)
        if (until := run.busy_until.get(call.tool, 0)) > now() and not worker.rehearsal:
            return partial(_sit_out, call.tool, until, task.deadline)
        try:
            allowed_by = approvals.require(worker, run, call)
        except Held:
            task.unfinished = call
            raise
        if run.restored and known is None and tool.effect != "read":
            self._intend(run, task, call, calling)
            return partial(self._reconcile, call, bindings.prepare_reconcile(worker, run, call))
        make = bindings.prepare_tool(worker, run, call)
        run.log("tool_allowed", tool=call.tool, operation=call.operation, approvals=allowed_by)
        if tool.effect == "read":
            self._done_with(task, call)
            if task.role is not None:
                _use_up(run, allowed_by)
            return partial(self._read, call, make, task.deadline)
        self._intend(run, task, call, calling)
        return partial(self._write, call, make, task.deadline)

    def _replay(self, run: Run, task: Task, call: Call, output: Json) -> Callable[[], Json]:
        repeated = call.operation in task.called and task.role is None
        if repeated and self._worker.contract.tools[call.tool].needs_approval:
            raise Denied("called_twice", f"`{call.tool}` was approved for one call")
        self._done_with(task, call)
        run.log("operation_replayed", node=call.node, tool=call.tool, operation=call.operation)
        return lambda: output

    def _intend(self, run: Run, task: Task, call: Call, calling: ExitStack) -> None:
        task.unfinished = call
        ledger.record_intent(self._worker, run, call)
        self._worker.calling.append(call.operation)
        calling.callback(self._worker.calling.remove, call.operation)

    def _read(self, call: Call, make: Callable[[Answer, int], Json], deadline: int) -> Json:
        try:
            output = self._checked(call, make(self._tool_access(call).answer, deadline))
        except WorkerError as error:
            with self._worker.edit(self._run_id) as run:
                run.log("tool_failed", node=call.node, tool=call.tool, code=error.code)
                _heed(run, call, error)
            raise
        with self._worker.edit(self._run_id) as run:
            run.tools[call.tool].committed += 1
            run.log("tool_result", node=call.node, tool=call.tool, output_digest=digest(output))
            if task := run.task_with(self._lease):
                self.on_result(run, task, output)
        return output

    def _write(self, call: Call, make: Callable[[Answer, int], Json], deadline: int) -> Json:
        access = self._tool_access(call)
        try:
            output = self._checked(call, make(access.answer, deadline))
        except (TransientError, PermanentError) as error:
            self._not_made(call, error)
            raise
        except WorkerError as error:
            with self._worker.edit(self._run_id) as run:
                run.log("tool_failed", tool=call.tool, code=error.code, message=error.message)
            output = self._reconcile(call, bindings.prepare_reconcile(self._worker, run, call))
            if output is _AGAIN:
                raise TransientError(error.message) from error
            return output
        return self._committed(call, output, access)

    def _reconcile(self, call: Call, request: dict[str, Json] | None) -> Json:
        """Asks the binding whether a call in doubt went through. Never guesses."""
        access = self._tool_access(call)
        why = "its binding cannot reconcile"
        if request is not None:
            try:
                output = bindings.run_tool(
                    self._worker, request, access.answer, now() + _RECONCILE_MS
                )
                output = None if output is None else self._checked(call, output)
            except WorkerError as error:
                why = f"reconciling failed: {error.message}"
            else:
                if output is not None:
                    return self._committed(call, output, access)
                self._not_made(call)
                return _AGAIN
        with self._worker.edit(self._run_id) as run:
            ledger.record_outcome(self._worker, run, call, "unknown")
            run.log("reconcile_failed", operation=call.operation, message=why)
            if task := run.task_with(self._lease):
                task.status = "held"
        raise Closed("outcome_unknown", f"`{call.tool}` may have gone through, and {why}")

    def _committed(self, call: Call, output: Json, access: Access) -> Json:
        with self._worker.edit(self._run_id) as run:
            ledger.record_outcome(self._worker, run, call, "committed", output)
            access.commit()
            if task := run.task_with(self._lease):
                self._done_with(task, call)
                self.on_result(run, task, output)
        self._worker.flush_writes()
        return output

    def _not_made(self, call: Call, error: WorkerError | None = None) -> None:
        with self._worker.edit(self._run_id) as run:
            _heed(run, call, error)
            ledger.record_outcome(self._worker, run, call, "not_made")
            if task := run.task_with(self._lease):
                task.unfinished = None

    def _done_with(self, task: Task, call: Call) -> None:
        task.called.append(call.operation)
        is_effect = self._worker.contract.tools[call.tool].effect != "read"
        if task.role and is_effect and call.operation not in task.effects:
            task.effects.append(call.operation)
        if task.unfinished == call:
            task.unfinished = None

    def _checked(self, call: Call, output: Json) -> Json:
        contract = self._worker.contract
        contract.types.require(contract.tools[call.tool].output, output, f"`{call.tool}`'s result")
        return output

    def _tool_access(self, call: Call) -> Access:
        worker = self._worker
        tool, edit = worker.contract.tools[call.tool], partial(worker.edit, self._run_id)
        keep = partial(owed.keep, worker, call)
        return Access(
            worker, edit, tool.name, tool.reads, tool.writes, caller=self.access, on_write=keep
        )


def _conflict(tool: Tool, task: Task) -> Denied:
    if tool.operation_key is not None:
        why = f"was already called with this `{tool.operation_key}` and other input"
        remedy = (
            f"a revision needs a new `{tool.operation_key}`, or else the spec's `operation_key`"
            " must name a field that changes with each revision, or be left out"
        )
    else:
        why = f"was already called by `{task.node}` with other input"
        remedy = "to call it for several things, give the tool an `operation_key` that names each"
    return Denied("operation_conflict", f"`{tool.name}` {why}, so this call was not made; {remedy}")


def _paused() -> Json:
    raise Closed("paused", "the worker is paused; the call is made once it is resumed")


def _heed(run: Run, call: Call, error: WorkerError | None) -> None:
    """`Retry-After` also binds a model, and an action that catches the error."""
    if isinstance(error, TransientError) and error.retry_after:
        run.busy_until[call.tool] = now() + int(error.retry_after * 1000)


def _sit_out(tool: str, until: int, deadline: int) -> Json:
    seconds = max(0, until - now()) / 1000
    if seconds > _WORTH_WAITING_SECONDS or until > deadline:
        raise TransientError(f"`{tool}` is busy for another {math.ceil(seconds)} s", seconds)
    time.sleep(seconds)
    return _AGAIN


def _wait_for_other(deadline: int) -> Json:
    if now() > deadline:
        raise Interrupted("timeout", "another run is still making this call", retryable=True)
    time.sleep(_POLL_SECONDS)
    return _AGAIN


def _use_up(run: Run, requests: list[str]) -> None:
    """A read is not in the ledger, so it is its approval that must not serve twice."""
    for approval in run.approvals:
        if approval.id in requests:
            approval.decision = "void"
