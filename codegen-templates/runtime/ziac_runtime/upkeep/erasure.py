"""Deletes what a worker holds of one customer."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from .. import customers, docket, workspaces
from ..errors import WorkerError
from ..queues import Queues
from ..state import Run
from ..store import Record
from ..values import Json, is_object
from ..worker import Worker
from . import holdings

_BUSY_SECONDS = 15


def erase(worker: Worker, customer: str, *, for_real: bool) -> dict[str, Json]:
    """Counts what goes. The runs go last, so an erasure that is cut short can be run again."""
    with closing(Queues(worker)) as queues:
        messages = [each for each in queues.waiting() if each.customer == customer]
        with worker.database.transaction():
            known = customers.known(worker)
            if customer not in known and not messages:
                message = f"there is no such customer; this worker has: {', '.join(known)}"
                raise WorkerError("unknown_customer", message)
            customers.require_name(customer, "a customer")
            _require_at_rest(worker.store.runs(customer=customer))
        if for_real:
            queues.delete(messages)
    with worker.database.transaction():
        runs = worker.store.runs(customer=customer)
        _require_at_rest(runs)
        places = holdings.find(worker, [customer], runs)
        run_ids = {run.id for run in runs}
        records = [each for each in worker.store.records() if _is_theirs(each, customer, run_ids)]
        files = sum(not path.is_dir() for path in worker.files(customer).rglob("*"))
        if for_real:
            for place in places:
                worker.resources.delete(place)
            _delete_leftovers(worker, customer)
            for kind, name, _ in records:
                worker.store.delete(kind, name)
            for run in runs:
                workspaces.remove(worker.workspace(run.id))
                docket.withdraw(worker.store, run)
                worker.store.delete_run(run.id)
    if for_real:
        _scrub(worker)
    return {
        "customer": customer,
        "erased": for_real,
        "runs": len(runs),
        "unfinished": sum(not run.ending for run in runs),
        "resources": len(places),
        "files": files,
        "messages": len(messages),
        "tokens": sum(each.kind == "token" for each in records),
    }


def _require_at_rest(runs: list[Run]) -> None:
    for run in runs:
        if run.unknown:
            message = f"{run.id} has an unknown outcome, whose only record this is; `settle` it"
            raise WorkerError("not_at_rest", message)
        if run.in_flight or run.tasks_in("running"):
            remedy = "`pause` and let the task end, or `cancel` the run"
            raise WorkerError("not_at_rest", f"{run.id} is being worked on; {remedy}")


def _is_theirs(record: Record, customer: str, run_ids: set[str]) -> bool:
    kind, name, value = record
    # A claim is a key's digest. Without it, a replay or a schedule would act on that key again.
    if kind == "claim":
        return False
    if kind == "per_customer":
        return name.startswith(f"{customer} ")
    if is_object(value) and (value.get("customer") == customer or value.get("run") in run_ids):
        return True
    return re.split("[. ]", name)[0] in run_ids or (isinstance(value, str) and value in run_ids)


def _delete_leftovers(worker: Worker, customer: str) -> None:
    """The bound code's files, and the values of resources that this build no longer declares."""
    folders = [worker.files(customer), *worker.state_dir.glob(f"*.customers/{customer}")]
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
    own = f"{customer}/{worker.contract.name}/"
    statement = "DELETE FROM ziac_resources WHERE substr(scope || '/', 1, ?) = ?"
    worker.database.execute(statement, len(own), own)


def _scrub(worker: Worker) -> None:
    """SQLite keeps deleted bytes in free pages and in its log until it is told otherwise."""
    paths = [database.path for database in worker.resources.databases() if database.path]
    for path in filter(Path.exists, [*paths, *(Path(f"{path}.dbos") for path in paths)]):
        try:
            with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as connection:
                connection.execute("VACUUM")
                (is_busy, *_) = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except sqlite3.Error:
            is_busy = True
        if is_busy:
            remedy = "stop the worker's processes, and run `VACUUM` on it with sqlite3"
            message = f"the records are deleted, but {path} may still hold their bytes; {remedy}"
            raise WorkerError("not_scrubbed", message)
