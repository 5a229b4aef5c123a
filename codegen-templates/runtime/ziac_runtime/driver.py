"""Works on runs until all that is left waits for a person, a timer or an attached model."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from . import deployments, intake, notices, tasks, telemetry
from .contract import Trigger
from .errors import WorkerError
from .executor import Claim, Executor
from .state import Run, Task, now, run_of
from .values import Json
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
class Look:
    """What one look at a run found to do."""

    run: Run
    claimed: list[Task] = field(default_factory=list[Task])
    under_way: list[str] = field(default_factory=list[str])
    blocker: str | None = None
    wakes_soon: bool = False
    is_elsewhere: bool = False
    """Other living processes have all of the run's work."""


@dataclass
class _Batch:
    """What the threads of one `drive` share."""

    sits_out_retries: bool
    """Whether it waits for a retry that is near, as a command must that ends with its work."""
    first_looks: dict[str, Look]
    is_over: bool = False
    is_patient: bool = False
    """Whether it waits for other processes, which it does only once it has nothing else to do."""
    model_fault: WorkerError | None = None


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

    def attached(self) -> "Driver":
        """A driver like this one, which leaves agent tasks to an attached host."""
        return Driver(self.worker, self._executor, self._model, attached=True)

    def take_over(self) -> list[str]:
        """Makes this the deployed build, and gives the older builds' runs that it ended."""
        return deployments.take_over(self.worker)

    def listen(self, queues: Mapping[str, int], handlers: dict[str, Callable[..., None]]) -> None:
        """Has DBOS hand this process the work of `queues`, so much of each at once."""
        self._executor.listen(self.worker, queues, handlers)

    def drive_due(self, customer: str | None = None) -> list[str]:
        """Works on every run that needs it, and returns their ids."""
        with self.worker.database.transaction():
            due = self.worker.store.due(customer)
        self.drive(due)
        return due

    def receive(self, trigger: Trigger, payload: Json) -> tuple[str, Look]:
        """Stores a message's run and claims its first tasks, in one transaction.

        The caller goes straight on to `drive` that run, from this look.
        """
        looks: list[Look] = []

        def claim(run: Run) -> None:
            looks.append(self._look(run, self._model.at_once))

        return intake.receive(self.worker, trigger, payload, claim=claim).id, looks[0]

    def drive(
        self, run_ids: Iterable[str], look: Look | None = None, *, sits_out_retries: bool = True
    ) -> None:
        """If the model cannot be reached, all other work is done before that is raised."""
        left: list[str] = list(run_ids)
        batch = _Batch(sits_out_retries, {look.run.id: look} if look else {})
        with ThreadPoolExecutor(_RUNS_AT_ONCE) as pool:
            try:
                while left:
                    one = partial(self._drive, batch)
                    done = list(pool.map(one, left)) if len(left) > 1 else [one(left[0])]
                    batch.is_patient = True
                    looks = [last for _, last in done if last]
                    # A run that holds a lock may be waiting for a process that has died.
                    for holder in {last.blocker for last in looks if last.blocker}:
                        self._drive(batch, holder)
                    moved = any(worked for worked, _ in done)
                    left = [
                        last.run.id
                        for last in looks
                        if last.is_elsewhere
                        or (last.blocker and (moved or not self._is_blocked(last.run.id)))
                    ]
            finally:
                batch.is_over = True
        telemetry.report(self.worker)
        if batch.model_fault is not None:
            raise batch.model_fault

    def _drive(self, batch: _Batch, run_id: str) -> tuple[bool, Look | None]:
        """Whether any work was done, and the last look at the run unless that is done."""
        worked, found = False, None
        sessions: list[Future[None]] = []
        with (
            self._executor.watching(run_id) as watch,
            ThreadPoolExecutor(self._model.at_once) as pool,
        ):
            while not batch.is_over:
                watch.changed.clear()
                for session in [each for each in sessions if each.done()]:
                    sessions.remove(session)
                    session.result()
                slots = 0 if batch.model_fault else self._model.at_once - len(sessions)
                if (found := batch.first_looks.pop(run_id, None)) is None:
                    with self.worker.edit(run_id) as run:
                        found = self._look(run, slots)
                        is_first_look = not (batch.is_patient or worked)
                        found.is_elsewhere = is_first_look and self._is_elsewhere(run)
                for task in found.claimed:
                    worked = True
                    if task.role is None:
                        claim = Claim(found.run, task, partial(self._next, batch))
                        self._executor.start(self.worker, claim)
                    else:
                        sessions.append(pool.submit(self._hand_to_model, batch, task.lease))
                        sessions[-1].add_done_callback(lambda _: watch.changed.set())
                if found.is_elsewhere:
                    break
                for workflow in found.under_way:
                    self._executor.ensure(self.worker, workflow)
                sits_out = found.wakes_soon and batch.sits_out_retries
                if not (found.claimed or found.under_way or sessions or sits_out):
                    if found.run.notices:
                        notices.deliver(self.worker, run_id)
                    break
                watch.changed.wait(_POLL_SECONDS)
                if watch.is_done and not sessions:
                    return worked, None
        return worked, found

    def _look(self, run: Run, model_slots: int) -> Look:
        worker, found = self.worker, Look(run)
        worker.database.announce()
        tasks.tick(worker, run)
        if run.build_hash != worker.contract.build_hash:
            return found
        found.under_way = [task.workflow for task in run.tasks_in("running") if task.role is None]
        if not self._may_start(run):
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
        # DBOS stores the claim's workflow, in the same log, before anything is done.
        if found.claimed and not any(task.role for task in found.claimed):
            worker.database.commit_lazily()
        return found

    def _next(self, batch: _Batch, run: Run) -> Task | None:
        """Claims the task with which a workflow goes on, in the transaction that ends its last."""
        ready = (task for task in run.tasks_in("ready") if task.role is None)
        task = next((each for each in ready if not tasks.blocker(self.worker, run, each)), None)
        if task is None or batch.is_over or not self._may_start(run):
            return None
        tasks.claim(self.worker, run, task)
        return task

    def _may_start(self, run: Run) -> bool:
        if run.is_halted or self._is_stopping:
            return False
        return not (run.tasks and self.worker.store.is_paused())

    def _is_elsewhere(self, run: Run) -> bool:
        database = self.worker.database
        owners = {task.owner or "" for task in run.tasks_in("running")}
        return (
            bool(owners) and database.process not in owners and all(map(database.is_alive, owners))
        )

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
