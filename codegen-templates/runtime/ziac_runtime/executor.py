"""Performs the attempts of deterministic nodes, and has DBOS see them through a crash."""

import threading
from contextlib import suppress
from functools import partial

from . import bindings, flow, tasks
from .database import Database
from .errors import Closed, WorkerError
from .gateway import Gateway
from .state import run_of
from .worker import Worker


class Executor:
    """One to a process, as DBOS is. It starts DBOS only once there is something to run."""

    def __init__(self, database: Database, version: str) -> None:
        self._database = database
        self._version = version
        self._launched = False
        self._launching = threading.Lock()
        self._changed = threading.Condition()
        self._performing: set[str] = set()
        self.generation = 0
        """Goes up whenever work has finished."""

    def ensure(self, worker: Worker, lease: str, *, is_new: bool) -> None:
        """Sees to it that some living process is working on the attempt."""
        if lease in self._performing:
            return
        from . import durable

        name = str(worker.state_dir) if worker.rehearsal else "worker"
        durable.performers[name] = partial(self._perform, worker)
        with self._launching:
            if not self._launched:
                durable.launch(self._database, self._version)
                self._launched = True
        found = None if is_new else durable.status(lease)
        if found is None:
            durable.start(name, lease)
        elif found[0] == "PENDING":
            with worker.database.transaction():
                alive = found[1] == self._database.process or worker.database.is_alive(found[1])
            if not alive:
                durable.recover(found[1])
        elif found[0] != "ENQUEUED":
            with worker.edit(run_of(lease)) as run:
                if task := run.task_with(lease):
                    tasks.interrupt(worker, run, task)

    def notify(self) -> None:
        with self._changed:
            self.generation += 1
            self._changed.notify_all()

    def wait(self, generation: int, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.generation != generation, seconds)

    def close(self) -> None:
        """Waits for the attempts under way, so that none is cut off in the middle of a call."""
        with self._changed:
            self._changed.wait_for(lambda: not self._performing)
        if self._launched:
            from . import durable

            durable.shut_down()
            self._launched = False

    def _perform(self, worker: Worker, lease: str) -> None:
        self._performing.add(lease)
        try:
            with suppress(Closed):
                perform(worker, lease)
        finally:
            self._performing.discard(lease)
            self.notify()


def perform(worker: Worker, lease: str) -> None:
    run_id = run_of(lease)
    with worker.edit_task(run_id, lease) as (run, task):
        tasks.begin(worker, run, task)
    gateway = Gateway(worker, lease)
    node = gateway.node

    def check() -> None:
        with gateway.while_open() as current:
            flow.stop_if_spent(worker, current)

    try:
        if node.action is None:
            output = gateway.call(node.tools[0], task.input)
        else:
            output = bindings.run_action(
                worker, run, node.action, task.input, gateway.answer, task.deadline, check
            )
        worker.contract.types.require(worker.graph.signature(node)[1], output, "its output")
    except WorkerError as error:
        if error.code == "store_unavailable":
            raise
        with worker.edit_task(run_id, lease) as (run, task):
            tasks.fail(worker, run, task, error)
    else:
        with worker.edit_task(run_id, lease) as (run, task):
            gateway.access.commit()
            tasks.finish(worker, run, task, output)
        worker.flush_writes()
