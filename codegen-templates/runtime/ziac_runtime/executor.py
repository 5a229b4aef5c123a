"""Performs the attempts of deterministic nodes, and has DBOS see them through a crash.

One workflow performs a stretch of attempts, each claimed in the transaction that ends the last.
"""

import threading
import traceback
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from . import bindings, flow, sandbox, tasks
from .database import Database
from .errors import Closed, Stale, WorkerError
from .gateway import Gateway
from .state import Run, Task, run_of
from .values import Json
from .worker import Worker

ClaimNext = Callable[[Run], Task | None]


class Claim(NamedTuple):
    """An attempt that has just been opened, and how to open the one after it."""

    run: Run
    task: Task
    claim_next: ClaimNext


@dataclass(eq=False)
class Watch:
    run_id: str
    changed: threading.Event = field(default_factory=threading.Event)
    """Set whenever this process has left the run with more to look at."""
    is_done: bool = False
    """The run has ended, and needs nothing more."""


class Executor:
    """One to a process, as DBOS is. It starts DBOS only once there is something to run."""

    def __init__(self, database: Database, version: str) -> None:
        self._database = database
        self._version = version
        self._queues: Mapping[str, int] = {}
        self._launched = False
        self._launching = threading.Lock()
        self._changed = threading.Condition()
        self._performing: set[str] = set()
        self._broken: set[str] = set()
        """Workflows that stopped in the middle of an attempt, which DBOS may never have learned."""
        self._claims: dict[str, Claim] = {}
        self._watches: set[Watch] = set()

    def start(self, worker: Worker, claim: Claim) -> None:
        if not (was_launched := self._launched):
            worker.sandbox.warm_up()
        name = self._launch(worker)
        from . import durable

        if not was_launched:
            # Launching is not the attempt's doing, so its time starts again.
            with suppress(Closed), worker.edit_task(claim.run.id, claim.task.lease) as (run, task):
                tasks.begin(worker, run, task)
                claim = Claim(run, task, claim.claim_next)
        # A tool's call may be refused, and the run then end before its folder is made.
        if worker.graph.nodes[claim.task.node].action:
            worker.sandbox.prepare(worker.workspace(claim.run.id))
        self._claims[claim.task.workflow] = claim
        durable.start(name, claim.task.workflow)

    def listen(
        self, worker: Worker, queues: Mapping[str, int], handlers: dict[str, Callable[..., None]]
    ) -> None:
        from . import durable

        # DBOS is told its queues when it is launched.
        self.close()
        self._queues = queues
        durable.handlers.update(handlers)
        with worker.database.transaction():
            worker.database.announce()
        worker.sandbox.warm_up()
        self._launch(worker)

    def ensure(self, worker: Worker, workflow: str) -> None:
        """Sees to it that some living process is working on the workflow's open attempt."""
        if workflow in self._performing or self._is_under_way(worker, workflow):
            return
        with worker.edit(run_of(workflow)) as run:
            if task := run.task_in(workflow):
                tasks.interrupt(worker, run, task)
        self._broken.discard(workflow)

    @contextmanager
    def watching(self, run_id: str) -> Generator[Watch]:
        watch = Watch(run_id)
        with self._changed:
            self._watches.add(watch)
        try:
            yield watch
        finally:
            with self._changed:
                self._watches.remove(watch)

    def close(self) -> None:
        """Waits for the attempts under way, so that none is cut off in the middle of a call."""
        with self._changed:
            self._changed.wait_for(lambda: not self._performing)
        if self._launched:
            from . import durable

            durable.shut_down()
            self._launched, self._queues = False, {}

    def _is_under_way(self, worker: Worker, workflow: str) -> bool:
        """Starts or recovers the workflow, if that is all that it lacks."""
        if workflow in self._broken:
            return False
        from . import durable

        name = self._launch(worker)
        found = next(iter(durable.find([workflow])), None)
        if found is None:
            durable.start(name, workflow)
            return True
        if found.executor != self._database.process:
            self._claims.pop(workflow, None)
            with worker.database.transaction():
                is_elsewhere = found.is_started and worker.database.is_alive(found.executor)
            if not found.is_ours:
                return is_elsewhere
            if found.is_started and not is_elsewhere:
                durable.recover(found.executor)
        return not found.is_finished

    def _launch(self, worker: Worker) -> str:
        from . import durable

        name = str(worker.state_dir) if worker.rehearsal else "worker"
        durable.handlers[name] = partial(self._perform, worker)
        with self._launching:
            if not self._launched:
                durable.launch(self._database, worker.name, self._version, self._queues)
                self._launched = True
        return name

    def _notify(self, run_id: str, *, is_done: bool = False) -> None:
        with self._changed:
            for watch in self._watches:
                if watch.run_id == run_id:
                    watch.is_done |= is_done
                    watch.changed.set()
            self._changed.notify_all()

    def _perform(self, worker: Worker, workflow: str) -> None:
        self._performing.add(workflow)
        try:
            with sandbox.sharing(), suppress(Closed):
                run, task, claim_next = self._claims.pop(workflow, None) or _adopt(worker, workflow)
                while task:
                    run, task = attempt(worker, run, task, claim_next)
                    if task and run.tasks_in("ready"):
                        self._notify(run.id)
                if run.ending is not None and run.wake_at() is None:
                    # Whoever waits for the run need not wait for its process to be cleared away.
                    self._notify(run.id, is_done=True)
        except Exception as error:
            self._broken.add(workflow)
            # A fault of the store is the driver's to report, if it lasts.
            if not isinstance(error, WorkerError):
                traceback.print_exc()
        finally:
            self._performing.discard(workflow)
            self._notify(run_of(workflow))


def _adopt(worker: Worker, workflow: str) -> Claim:
    """Takes up another process's attempt. The workflow ends with it, as nobody here drives it."""
    with worker.edit(run_of(workflow)) as run:
        worker.require_own(run)
        task = run.task_in(workflow)
        if task is None:
            raise Closed("task_closed", "the workflow has no open attempt")
        tasks.begin(worker, run, task)
    return Claim(run, task, _no_more)


def _no_more(run: Run) -> None:
    return None


def attempt(worker: Worker, run: Run, task: Task, claim_next: ClaimNext) -> tuple[Run, Task | None]:
    """Performs the task's open attempt. Gives the run, and the workflow's next task, if any."""
    gateway = Gateway(worker, task.lease, task)
    node, workflow, lease = gateway.node, task.workflow, task.lease

    def check() -> None:
        with gateway.while_open() as current:
            flow.stop_if_spent(worker, current)

    finished: list[tuple[Run, Task | None]] = []

    def finish(run: Run, task: Task, output: Json) -> None:
        gateway.access.commit()
        tasks.finish(worker, run, task, output)
        if following := claim_next(run):
            following.workflow = workflow
        finished.append((run, following))

    try:
        with ExitStack() as scope:
            if worker.graph.is_checker(node):
                # Nothing that made the work has run in a checker's process.
                scope.enter_context(sandbox.sharing())
            if node.action is None:
                # The tool's result is the node's output, so one transaction records both.
                gateway.on_result = finish
                output = gateway.call(node.tools[0], task.input)
            else:
                output = bindings.run_action(
                    worker, run, node.action, task.input, gateway.answer, task.deadline, check
                )
        if not finished:
            worker.contract.types.require(worker.graph.signature(node)[1], output, "its output")
    except WorkerError as error:
        if finished or error.code == "store_unavailable":
            raise
        with worker.edit_task(run.id, task.lease) as (run, task):
            tasks.fail(worker, run, task, error)
        return run, None
    if finished:
        return finished[0]
    # A lone action that asked for nothing has most likely left the run as it was.
    if len(run.tasks) == 1 and gateway.is_unused:
        with suppress(Stale):
            with worker.edit_again(run):
                finish(run, task, output)
            return finished[0]
    with worker.edit_task(run.id, lease) as (run, task):
        finish(run, task, output)
    worker.flush_writes()
    return finished[-1]
