"""Works on runs until all that is left waits for a person, a timer or an attached model."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from . import flow, notices, tasks, telemetry
from .contract import Contract
from .errors import WorkerError
from .executor import Executor
from .state import Run, Task, now, run_of
from .worker import Worker

_RUNS_AT_ONCE = 4
_TASKS_AT_ONCE = 8
_POLL_SECONDS = 0.25
_WORTH_WAITING_MS = 10_000


class Model(Protocol):
    """Does agent tasks without an attached host."""

    at_once: int
    """How many tasks of one run it may be given side by side."""

    def work(self, worker: Worker, token: str) -> None:
        """Raises `WorkerError` only when it could not try, which spends no attempt."""
        ...


@dataclass
class _Batch:
    """What the threads of one `drive` share."""

    is_over: bool = False
    model_fault: WorkerError | None = None


@dataclass
class _Round:
    """What one look at a run found to do."""

    claimed: list[Task] = field(default_factory=list[Task])
    under_way: list[str] = field(default_factory=list[str])
    blocker: str | None = None
    wakes_soon: bool = False


class Driver:
    def __init__(
        self, worker: Worker, executor: Executor, model: Model, *, attached: bool = False
    ) -> None:
        """With an attached host, `model` gets only a checker's tasks, for a fresh context."""
        self.worker = worker
        self._executor = executor
        self._model = model
        self._attached = attached
        self._is_stopping = False

    def stop(self) -> None:
        """From now on, sees through what is under way and starts nothing."""
        self._is_stopping = True

    def take_over(self) -> list[str]:
        """Ends what other builds left unfinished: their approvals do not carry over."""
        worker, contract = self.worker, self.worker.contract
        if Contract.load(contract.root).build_hash != contract.build_hash:
            raise WorkerError("other_build", "the worker was built again; restart this session")
        with worker.database.transaction():
            stale = worker.store.of_other_builds(contract.build_hash)
        for run_id in stale:
            with worker.edit(run_id) as run:
                message = (
                    "a new build was deployed before the run finished; `rerun` starts it again"
                )
                flow.end(run, "failed", WorkerError("superseded", message))
        return stale

    def drive_due(self) -> list[str]:
        """Works on every run that needs it, and returns their ids."""
        with self.worker.database.transaction():
            due = self.worker.store.due()
        self.drive(due)
        return due

    def drive(self, run_ids: Iterable[str]) -> None:
        """If the model cannot be reached, all other work is done before that is raised."""
        left: list[str] = list(run_ids)
        batch = _Batch()
        with ThreadPoolExecutor(_RUNS_AT_ONCE) as pool:
            try:
                while left:
                    done = list(pool.map(partial(self._drive, batch), left))
                    blocked = [r for r, (_, blocker) in zip(left, done, strict=True) if blocker]
                    # A run that holds a lock may be waiting for a process that has died.
                    for holder in {blocker for _, blocker in done if blocker}:
                        self._drive(batch, holder)
                    moved = any(worked for worked, _ in done)
                    left = [each for each in blocked if moved or not self._is_blocked(each)]
            finally:
                batch.is_over = True
        telemetry.report(self.worker)
        if batch.model_fault is not None:
            raise batch.model_fault

    def _drive(self, batch: _Batch, run_id: str) -> tuple[bool, str | None]:
        """Whether any work was done, and the run that is in the way, if one is."""
        worked, found = False, _Round()
        sessions: list[Future[None]] = []
        with ThreadPoolExecutor(self._model.at_once) as pool:
            while not batch.is_over:
                generation = self._executor.generation
                for session in [each for each in sessions if each.done()]:
                    sessions.remove(session)
                    session.result()
                slots = 0 if batch.model_fault else self._model.at_once - len(sessions)
                with self.worker.edit(run_id) as run:
                    found = self._look(run, slots)
                for task in found.claimed:
                    worked = True
                    if task.role is None:
                        self._executor.ensure(self.worker, task.lease, is_new=True)
                    else:
                        sessions.append(pool.submit(self._hand_to_model, batch, task.lease))
                        sessions[-1].add_done_callback(lambda _: self._executor.notify())
                for lease in found.under_way:
                    self._executor.ensure(self.worker, lease, is_new=False)
                if not (found.claimed or found.under_way or sessions or found.wakes_soon):
                    notices.deliver(self.worker, run_id)
                    break
                self._executor.wait(generation, _POLL_SECONDS)
        return worked, found.blocker

    def _look(self, run: Run, model_slots: int) -> _Round:
        worker, found = self.worker, _Round()
        worker.database.announce()
        tasks.tick(worker, run)
        if run.build_hash != worker.contract.build_hash:
            return found
        found.under_way = [task.lease for task in run.tasks_in("running") if task.role is None]
        if run.is_halted or self._is_stopping or worker.store.is_paused():
            return found
        for task in run.tasks_in("ready"):
            if holder := tasks.blocker(worker, run, task):
                found.blocker = holder
            elif len(run.tasks_in("running")) < _TASKS_AT_ONCE and (
                task.role is None or (model_slots > 0 and self._is_for_model(task))
            ):
                tasks.claim(worker, run, task)
                task.headless = task.role is not None
                model_slots -= task.headless
                found.claimed.append(task)
        soon = now() + _WORTH_WAITING_MS
        found.wakes_soon = any(t.wake_at < soon and t.failures for t in run.tasks_in("sleeping"))
        return found

    def _is_for_model(self, task: Task) -> bool:
        graph = self.worker.graph
        return not self._attached or graph.is_checker(graph.nodes[task.node])

    def _is_blocked(self, run_id: str) -> bool:
        with self.worker.database.transaction():
            run = self.worker.store.load(run_id)
            return any(tasks.blocker(self.worker, run, task) for task in run.tasks_in("ready"))

    def _hand_to_model(self, batch: _Batch, lease: str) -> None:
        tried = False
        try:
            self._model.work(self.worker, lease)
            tried = True
        except WorkerError as error:
            batch.model_fault = error
        finally:
            with self.worker.edit(run_of(lease)) as run:
                if task := run.task_with(lease):
                    if tried:
                        tasks.release(self.worker, run, task, "the model stopped")
                    else:
                        task.status = "ready"
