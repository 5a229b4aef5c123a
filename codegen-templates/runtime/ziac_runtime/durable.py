"""The runtime's use of DBOS: each attempt of a deterministic node is a durable workflow."""

from collections.abc import Callable
from urllib.parse import quote

from dbos import DBOS, SetWorkflowID
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from .database import Database
from .errors import WorkerError

_RECOVERY_QUEUE = "_dbos_internal_queue"

performers: dict[str, Callable[[str], None]] = {}
"""By a name that is the same in every process which may recover the workflow."""


def launch(database: Database, version: str) -> None:
    url = database.url.replace("postgres://", "postgresql://", 1)
    DBOS(
        config={
            "name": "ziac-worker",
            "system_database_url": f"sqlite:///{quote(str(database.path))}.dbos"
            if database.path
            else url,
            "application_version": version,
            "executor_id": database.process,
            "log_level": "ERROR",
            "enable_otlp": False,
        }
    )
    try:
        DBOS.launch()
    except (dbos_errors.DBOSException, SQLAlchemyError) as error:
        # The error's own text can quote the URL, and so its password.
        message = f"DBOS cannot start in the store ({type(error).__name__})"
        raise WorkerError(
            "store_unavailable", f"{message}; it must be able to create tables"
        ) from None


def shut_down() -> None:
    DBOS.destroy(workflow_completion_timeout_sec=0)


def start(performer: str, lease: str) -> None:
    """Starting the same lease twice runs it once."""
    with SetWorkflowID(lease):
        DBOS.start_workflow(_attempt, performer, lease)


def status(lease: str) -> tuple[str, str] | None:
    """The workflow's status and executor, if it was ever started."""
    found = DBOS.get_workflow_status(lease)
    return found and (found.status, found.executor_id or "")


def recover(executor: str) -> None:
    """Takes over what a dead process left unfinished."""
    DBOS.recover_workflows([executor])
    DBOS.wake_queue(_RECOVERY_QUEUE)


@DBOS.workflow(name="attempt", max_recovery_attempts=5)
def _attempt(performer: str, lease: str) -> None:
    # The attempt records its own progress with the run, in the transactions that judge it.
    performers[performer](lease)
