"""All that the runtime asks of DBOS: workflows, queues, delayed starts and schedules.

A workflow carries names alone. What it has done is in its run's record, in the transactions that
judge it, so it may be started twice, or recovered, and repeat nothing.
"""

import contextvars
import hashlib
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple, cast
from urllib.parse import quote

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowStatus
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from .database import Database
from .errors import WorkerError
from .state import now, timestamp

_RECOVERY_QUEUE = "_dbos_internal_queue"
_POLL_SECONDS = 0.25
_PAGE = 500
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_KEPT_MS = 600_000
"""So long, a process that is late to start a workflow finds that another has."""
_MOST_FORGOTTEN = 5000
"""At once, so that a backlog does not hold up a start."""

handlers: dict[str, Callable[..., None]] = {}
"""What workflows do, by a name that is the same in every process which may take one up."""


class Workflow(NamedTuple):
    id: str
    queue: str | None
    executor: str
    is_started: bool
    is_finished: bool
    is_ours: bool
    """Whether it is of this worker and build. No process here can take up any other."""


class Schedule(NamedTuple):
    trigger: str
    cron: str
    timezone: str
    queue: str


def system_url(database: Database) -> str:
    if database.path:
        return f"sqlite:///{quote(str(database.path))}.dbos"
    return database.url.replace("postgres://", "postgresql://", 1)


@contextmanager
def _as_store_fault(message: str = "the store cannot be used") -> Generator[None]:
    try:
        yield
    except (dbos_errors.DBOSException, SQLAlchemyError) as error:
        # The error's own text can quote the URL, and so its password.
        raise WorkerError("store_unavailable", f"{message}: {type(error).__name__}") from None


def launch(database: Database, worker: str, build: str, queues: Mapping[str, int]) -> None:
    """This process takes work from `queues` alone, so many of each at once."""
    # DBOS gives a schedule's ticks to an application's latest version, so each worker is its own.
    name = f"ziac-{hashlib.sha256(worker.encode()).hexdigest()[:16]}"
    instance = DBOS(
        config={
            "name": name,
            "system_database_url": system_url(database),
            "application_version": f"{name} {build}",
            "executor_id": database.process,
            "log_level": "CRITICAL",
            "enable_otlp": False,
        }
    )
    DBOS.listen_queues([*queues, _RECOVERY_QUEUE])
    try:
        with _as_store_fault("DBOS cannot start in the store, where it must create tables"):
            DBOS.launch()
            # DBOS has no setting for this. It would wait for ever for a lost database, and keep
            # the process from ending; the runtime reports the loss, and takes the work up later.
            cast(Any, instance)._sys_db._retry_connection_errors = False
            for queue, at_once in queues.items():
                DBOS.register_queue(
                    queue,
                    worker_concurrency=at_once,
                    polling_interval_sec=_POLL_SECONDS,
                    on_conflict="always_update",
                )
        forget_spent()
    except BaseException:
        shut_down()
        raise


def shut_down() -> None:
    DBOS.destroy(workflow_completion_timeout_sec=0)


@_as_store_fault()
def start(handler: str, workflow: str) -> None:
    """In this process. Starting the same workflow twice runs it once."""
    with SetWorkflowID(workflow):
        DBOS.start_workflow(_job, handler, workflow)


@_as_store_fault()
def enqueue(queue: str, workflow: str, at: int, handler: str, *arguments: str) -> None:
    """For whichever process has room once `at` has come."""
    delay = (at - now()) / 1000
    with SetWorkflowID(workflow), SetEnqueueOptions(delay_seconds=delay if delay > 0 else None):
        DBOS.enqueue_workflow(queue, _job, handler, *arguments)


@_as_store_fault()
def wake(queue: str) -> None:
    """Spares this process the wait for its next look at the queue."""
    DBOS.wake_queue(queue)


@_as_store_fault()
def keep_schedules(prefix: str, wanted: Sequence[Schedule], declared: Sequence[Schedule]) -> None:
    """Sets the `wanted` ones, and drops what other builds had set that is not `declared`."""
    # After a return to an earlier build, DBOS would still hold the later one for the latest.
    DBOS.set_latest_application_version(DBOS.application_version)
    kept = {(prefix + each.trigger, each.queue) for each in declared}
    for each in DBOS.list_schedules(schedule_name_prefix=prefix):
        if (each["schedule_name"], each["queue_name"]) not in kept:
            DBOS.delete_schedule(each["schedule_name"])
    DBOS.apply_schedules(
        [
            {
                "schedule_name": prefix + each.trigger,
                "workflow_fn": _tick,
                "schedule": each.cron,
                "cron_timezone": each.timezone,
                "context": each.trigger,
                "queue_name": each.queue,
            }
            for each in wanted
        ]
    )


@_as_store_fault()
def gets_ticks() -> bool:
    """A build that was being replaced may have claimed them last."""
    return DBOS.get_latest_application_version()["version_name"] == DBOS.application_version


def find(ids: list[str]) -> list[Workflow]:
    pages = (ids[first : first + _PAGE] for first in range(0, len(ids), _PAGE))
    return [each for page in pages for each in _list(workflow_ids=page)]


def started(queues: list[str]) -> list[Workflow]:
    return _list(queue_name=queues, status="PENDING")


@_as_store_fault()
def recover(executor: str) -> None:
    """Has DBOS hand out again what a dead process left unfinished."""
    DBOS.recover_workflows([executor])
    DBOS.wake_queue(_RECOVERY_QUEUE)


@_as_store_fault()
def forget_spent() -> None:
    """Deletes the worker's old workflows that have finished, or that no process will take."""
    ours, old = DBOS.application_version, timestamp(now() - _KEPT_MS)
    # DBOS also lists what belongs to no application, such as a queue trigger's messages.
    versions = (each["version_name"] for each in DBOS.list_application_versions())
    builds = [each for each in versions if each.startswith(f"{ours.partition(' ')[0]} ")]
    _forget(builds, status=_FINISHED, completed_before=old)
    _forget([ours], status="ENQUEUED", name="tick", end_time=old)
    _forget([each for each in builds if each != ours], status="ENQUEUED", end_time=old)


def _forget(builds: list[str], **only: Any) -> None:
    spent = _list(app_version=builds, limit=_MOST_FORGOTTEN, **only) if builds else []
    for first in range(0, len(spent), _PAGE):
        DBOS.delete_workflows([each.id for each in spent[first : first + _PAGE]])


@_as_store_fault()
def _list(**only: Any) -> list[Workflow]:
    return list(map(_workflow, DBOS.list_workflows(load_input=False, load_output=False, **only)))


def _workflow(found: WorkflowStatus) -> Workflow:
    return Workflow(
        *(found.workflow_id, found.queue_name, found.executor_id or ""),
        is_started=found.status == "PENDING",
        is_finished=found.status in _FINISHED,
        is_ours=found.app_version == DBOS.application_version,
    )


@DBOS.workflow(name="job", max_recovery_attempts=5)
def _job(handler: str, *arguments: str) -> None:
    _handle(handler, *arguments)


@DBOS.workflow(name="tick", max_recovery_attempts=5)
def _tick(at: datetime, trigger: Any) -> None:
    _handle("trigger", trigger, at)


def _handle(handler: str, *arguments: object) -> None:
    # Outside the workflow's context, or DBOS would replay what the handler asks of it by position.
    contextvars.Context().run(handlers[handler], *arguments)
