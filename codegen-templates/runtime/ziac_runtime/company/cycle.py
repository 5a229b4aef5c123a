"""One tick of the company: bounded, and safe to repeat or to kill at any point."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from .. import workspaces
from ..errors import Denied, WorkerError
from ..upkeep import pausing
from ..values import Json
from . import (
    assignment,
    copies,
    fleet,
    hiring,
    inspection,
    jobs,
    projects,
    proposals,
    shelves,
    tasks,
)
from .jobs import Outcome
from .office import Company
from .tasks import Job, Task

Perform = Callable[[Company, Path], None]

LOOKS = 200
"""How many tasks of each stage a tick looks at."""
_TICKING = threading.Lock()


@dataclass
class Tick:
    skipped: str | None = None
    assigned: int = 0
    settled: int = 0
    faults: list[WorkerError] = field(default_factory=list[WorkerError])
    """What kept a job from going on. Its task says so too, and the next tick tries again."""

    def summary(self) -> dict[str, Json]:
        return {"skipped": self.skipped, "assigned": self.assigned, "settled": self.settled}


def tick(company: Company, perform: Perform = fleet.perform) -> Tick:
    done = Tick()
    with _turn(company) as refusal:
        if refusal:
            return Tick(skipped=refusal)
        copies.client()
        hiring.follow_charter(company)
        projects.divide_chartered(company)
        for name in _next(company, "proposed", LOOKS):
            with company.transaction():
                if (task := tasks.load(company, name)).stage == "proposed":
                    proposals.follow(company, task)
        # The second round reviews what the first one made.
        for stages in (("unreviewed", "open"), ("unreviewed",)):
            for name in _next(company, "inspecting", company.charter.spec.max_active):
                with _noting(company, done, [name]):
                    inspection.inspect(company, name)
            for stage in stages:
                _assign(company, stage, done)
            _execute(company, perform, done)
        _tend_copies(company)
    return done


@contextmanager
def _turn(company: Company) -> Generator[str | None]:
    """Why this process may not tick now, if it may not. A dead process holds no turn."""
    database, store, busy = company.worker.database, company.store, "another tick is under way"
    if not _TICKING.acquire(blocking=False):
        yield busy
        return
    try:
        with company.transaction():
            holder = shelves.get(store, "turn", "tick")
            refusal = (
                busy
                if holder not in (None, database.process) and database.is_alive(holder)
                else None
            )
            refusal = "the company is paused" if store.is_paused() else refusal
            if not refusal:
                shelves.put(store, "turn", "tick", database.announce())
        try:
            yield refusal
        finally:
            if not refusal:
                with company.transaction():
                    shelves.put(store, "turn", "tick", None)
    finally:
        _TICKING.release()


def _next(company: Company, shelf: str, size: int) -> list[str]:
    with company.transaction():
        return [] if company.store.is_paused() else shelves.sweep(company.store, shelf, size)


@contextmanager
def _noting(company: Company, done: Tick, names: list[str]) -> Generator[None]:
    """One fault holds up only these tasks."""
    try:
        yield
    except (WorkerError, OSError) as error:
        fault = error if isinstance(error, WorkerError) else WorkerError("io_error", str(error))
        if fault.code == "store_unavailable":
            raise
        if fault.code != "moved_on":
            done.faults.append(fault)
            _explain(company, names, f"It waits, as {fault.message}")


def _explain(company: Company, names: list[str], reason: str) -> None:
    with company.transaction():
        for task in (tasks.load(company, name) for name in names):
            if task.job or task.stage == "inspecting":
                task.reason = reason
                tasks.save(company, task)


def _assign(company: Company, stage: str, done: Tick) -> None:
    for name in _next(company, stage, LOOKS):
        with company.transaction():
            task = tasks.load(company, name)
            if task.stage == stage and not company.store.is_paused():
                done.assigned += assignment.assign(company, task)


def _execute(company: Company, perform: Perform, done: Tick) -> None:
    with company.transaction():
        under_way = [] if company.store.is_paused() else tasks.executing(company)
    by_worker: dict[Path, list[tuple[Task, Job]]] = {}
    for task, job in ((task, task.jobs[-1]) for task in under_way):
        if job.role in company.charter.roles:
            by_worker.setdefault(fleet.root_of(company, job.role), []).append((task, job))
        else:
            _collect(
                company, task, job, Outcome(trouble="its role is gone", has_receipt=False), done
            )
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(_dispatch, company, perform, done), by_worker, by_worker.values()))


def _dispatch(
    company: Company, perform: Perform, done: Tick, root: Path, work: list[tuple[Task, Job]]
) -> None:
    names = [task.id for task, _ in work]
    with _noting(company, done, names), fleet.opened(company, root) as worker:
        for task, job in work:
            if job.kind == "work":
                copies.Copy(company, task).make()
            try:
                job.run = fleet.submit(worker, job)
            except Denied as refusal:
                trouble = f"its worker refused the brief: {refusal.message}"
                # What an erased run used is not known.
                lost = Outcome(trouble=trouble, has_receipt=refusal.code != "erased")
                _collect(company, task, job, lost, done)
        with _noting(company, done, names):
            if not pausing.is_paused(company.worker):
                perform(company, root)
        for task, job in work:
            ended = fleet.outcome(worker, job.run) if job.run else "running"
            if isinstance(ended, Outcome):
                _collect(company, task, job, ended, done)
            elif ended != "running":
                _explain(company, [task.id], f"Its run {job.run} is {ended.replace('_', ' ')}.")


def _collect(company: Company, seen: Task, job: Job, outcome: Outcome, done: Tick) -> None:
    with company.transaction():
        task = tasks.load(company, seen.id)
        if task.job and task.job.id == job.id:
            task.job.run, task.reason = job.run, None
            jobs.finish(company, task, task.job, outcome)
            tasks.save(company, task)
            done.settled += 1


def _tend_copies(company: Company) -> None:
    """Makes those of the work board, and removes those that no task needs any more."""
    for name in _next(company, tasks.BOARD, LOOKS):
        with company.transaction():
            task = tasks.load(company, name)
        if task.stage == "working":
            copies.Copy(company, task).make()
    for folder in copies.home(company).glob("*"):
        with company.transaction():
            found = shelves.get(company.store, "task", folder.name.partition(".")[0])
        task = Task.model_validate(found) if found else None
        if not (
            task
            and task.stage in ("working", "inspecting")
            and copies.Copy(company, task).folder == folder
        ):
            workspaces.remove(folder)
