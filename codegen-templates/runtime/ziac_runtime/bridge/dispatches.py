"""The record of each request to an outside host, stored before the request is sent."""

from typing import Literal

from pydantic import BaseModel

from ..errors import WorkerError
from ..state import Run, run_of, timestamp
from ..values import Json, short_id
from ..worker import Worker

FORMAT = 1
_KIND = "dispatch"

State = Literal["submitted", "accepted", "outcome_unknown", "running", "failed", "closed"]
UNANSWERED: tuple[State, ...] = ("submitted", "accepted", "outcome_unknown")


class Dispatch(BaseModel):
    format: int = FORMAT
    id: str
    run: str
    node: str
    state: State = "submitted"
    sent_at: int
    reference: str | None = None
    """The host's own name for the session."""
    detail: str | None = None


def id_of(token: str) -> str:
    """Names the attempt without opening it."""
    return f"{run_of(token)}.{short_id('d', token)}"


def find(worker: Worker, token: str) -> Dispatch | None:
    with worker.database.transaction():
        stored = worker.store.get(_KIND, id_of(token)) if token.isprintable() else None
    return stored and _read(stored)


def add(worker: Worker, dispatch: Dispatch) -> None:
    with worker.database.transaction():
        worker.store.put(_KIND, dispatch.id, dispatch.model_dump())


def advance(
    worker: Worker, token: str, state: State, after: tuple[State, ...], **learned: str | None
) -> None:
    """The state moves only from one in `after`, as a callback may overtake the trigger's answer."""
    with worker.database.transaction():
        if stored := worker.store.get(_KIND, id_of(token)):
            moved = {"state": state} if stored["state"] in after else {}
            worker.store.put(_KIND, id_of(token), stored | learned | moved)


def listed(worker: Worker) -> list[dict[str, Json]]:
    """Newest first."""
    with worker.database.transaction():
        found = [_read(each.value) for each in worker.store.records(_KIND)]
        runs = {name: worker.store.load(name) for name in {each.run for each in found}}
    return [
        {
            "dispatch_id": each.id,
            "run_id": each.run,
            "node": each.node,
            "status": _status(each, runs[each.run]),
            "sent_at": timestamp(each.sent_at),
            **each.model_dump(include={"reference", "detail"}),
        }
        for each in sorted(found, key=lambda each: -each.sent_at)
    ]


def _status(dispatch: Dispatch, run: Run) -> str:
    """Only the run can say `completed`. A request whose task went without a word stays unknown."""
    if dispatch.state == "closed":
        return run.status
    is_open = any(id_of(task.lease) == dispatch.id for task in run.tasks_in("running"))
    return dispatch.state if is_open or dispatch.state == "failed" else "outcome_unknown"


def _read(stored: Json) -> Dispatch:
    if stored["format"] > FORMAT:
        raise WorkerError("newer_store", "a newer ziac wrote this record; build the worker with it")
    return Dispatch.model_validate(stored)
