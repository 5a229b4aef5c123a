"""The runtime's use of DBOS: a stretch of deterministic attempts is a durable workflow."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import quote

from dbos import DBOS, SetWorkflowID
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from .database import Database
from .errors import WorkerError

_RECOVERY_QUEUE = "_dbos_internal_queue"

performers: dict[str, Callable[[str], None]] = {}
"""By a name that is the same in every process which may recover the workflow."""


def system_url(database: Database) -> str:
    if database.path:
        return f"sqlite:///{quote(str(database.path))}.dbos"
    return database.url.replace("postgres://", "postgresql://", 1)


def launch(database: Database, version: str) -> None:
    instance = DBOS(
        config={
            "name": "ziac-worker",
            "system_database_url": system_url(database),
            "application_version": version,
            "executor_id": database.process,
            "log_level": "CRITICAL",
            "enable_otlp": False,
        }
    )
    with _as_store_fault("DBOS cannot start in the store, where it must create tables"):
        DBOS.launch()
    # DBOS has no setting for this. It would wait for ever for a lost database, and keep the
    # process from ending; the runtime reports the loss, and takes the work up again later.
    cast(Any, instance)._sys_db._retry_connection_errors = False


@contextmanager
def _as_store_fault(message: str = "the store cannot be used") -> Generator[None]:
    try:
        yield
    except (dbos_errors.DBOSException, SQLAlchemyError) as error:
        # The error's own text can quote the URL, and so its password.
        raise WorkerError("store_unavailable", f"{message}: {type(error).__name__}") from None


def shut_down() -> None:
    DBOS.destroy(workflow_completion_timeout_sec=0)


@_as_store_fault()
def start(performer: str, workflow: str) -> None:
    """Starting the same workflow twice runs it once."""
    with SetWorkflowID(workflow):
        DBOS.start_workflow(_stretch, performer, workflow)


@_as_store_fault()
def status(workflow: str) -> tuple[str, str] | None:
    """The workflow's status and executor, if it was ever started."""
    found = DBOS.get_workflow_status(workflow)
    return found and (found.status, found.executor_id or "")


@_as_store_fault()
def recover(executor: str) -> None:
    """Takes over what a dead process left unfinished."""
    DBOS.recover_workflows([executor])
    DBOS.wake_queue(_RECOVERY_QUEUE)


@DBOS.workflow(name="stretch", max_recovery_attempts=5)
def _stretch(performer: str, workflow: str) -> None:
    # Each attempt records its progress with the run, in the transactions that judge it.
    performers[performer](workflow)
