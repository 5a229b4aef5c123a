"""One beat of an unattended worker: finish what can go on, then fire what is due."""

import threading
import time
from contextlib import closing
from datetime import UTC, datetime

from . import console, schedules, submissions
from .dispatcher import Dispatcher
from .driver import Driver
from .errors import WorkerError
from .queues import Queues
from .upkeep import pausing
from .worker import Worker

_STORE_RETRY_SECONDS = 10


def beat(driver: Driver, fire: str | None = None) -> tuple[list[str], list[WorkerError]]:
    """The runs that it touched, and what went wrong. One fault does not hold up the rest."""
    worker = driver.worker
    triggers = worker.contract.events("schedule")
    if fire is not None and fire not in (trigger.id for trigger in triggers):
        names = ", ".join(trigger.id for trigger in triggers) or "none"
        raise WorkerError(
            "unknown_trigger", f"`{fire}` is not a schedule; this worker has: {names}"
        )
    if pausing.is_paused(worker):
        if fire is not None:
            raise WorkerError("paused", "the worker is paused; `resume` it first")
        return [], []
    touched = driver.take_over()
    faults: list[WorkerError] = []

    def drive(run_ids: list[str]) -> None:
        touched.extend(run_ids)
        try:
            driver.drive(run_ids)
        except WorkerError as error:
            faults.append(error)

    began = datetime.now(UTC)
    with worker.database.transaction():
        due = worker.store.due()
    drive(due)
    started: list[str] = []
    for trigger in triggers:
        try:
            if trigger.id == fire:
                started += (run.id for run in schedules.fire_now(worker, trigger))
            else:
                started += (run.id for run in schedules.fire_due(worker, trigger, began))
        except WorkerError as error:
            faults.append(error)
    drive(started)
    with closing(Queues(worker)) as queues:
        while started := _waiting_events(worker, queues):
            drive(started)
    return list(dict.fromkeys(touched)), faults


def watch(driver: Driver, fire: str | None) -> None:
    """Works until it is stopped, or until another build is deployed. It waits for its store."""
    superseded, reported = threading.Event(), set[str]()
    while True:
        try:
            if fire:
                console.report_faults(beat(driver, fire)[1])
            fire = None
            with Dispatcher(driver, on_superseded=superseded.set, every_schedule=True):
                superseded.wait()
        except WorkerError as error:
            if error.code != "store_unavailable":
                raise
            if error.message not in reported:
                console.complain(error.message)
            reported.add(error.message)
            time.sleep(_STORE_RETRY_SECONDS)


def _waiting_events(worker: Worker, queues: Queues) -> list[str]:
    with worker.database.transaction():
        released = submissions.release(worker)
    return released + queues.drain()
