"""Answers a session that a trigger started. It may work on the one task that it was sent."""

from contextlib import ExitStack, closing

from ..attendant import Attendant
from ..bridge import dispatches, rehearsals
from ..errors import Closed
from ..state import run_of
from ..tokens import Caller
from ..toolset import Offer, taking
from ..values import Json
from ..worker import Worker

OPEN_TASK = Offer(
    "Gives the task for which this session was started, or null if that is over.",
    taking({"token": {"type": "string", "description": "The trigger's `task`."}}),
)


def is_for(worker: Worker, name: str, arguments: dict[str, Json]) -> bool:
    token = arguments.get("token")
    return name == "open_task" or (
        isinstance(token, str)
        and bool(dispatches.find(worker, token) or rehearsals.folder_of(worker, token))
    )


def serve(worker: Worker, caller: Caller, name: str, arguments: dict[str, Json]) -> Json:
    """The caller's token says who may answer, and the task's token what they answer for."""
    if name == "open_task":
        worker.contract.types.require(OPEN_TASK.input_schema, arguments, "the call")
    token = arguments["token"]
    with ExitStack() as stack:
        if folder := rehearsals.folder_of(worker, token):
            worker = stack.enter_context(closing(Worker(worker.contract, folder, worker.sandbox)))
        run = dispatches.find(worker, token) and worker.load(run_of(token))
        # The worker's own connection serves all its customers, as its model would.
        if not run or caller.customer not in (run.customer, worker.contract.customer):
            raise Closed("task_closed", "this token opens no task")
        if run.task_with(token):
            dispatches.advance(worker, token, "running", dispatches.UNANSWERED)
        call: tuple[str, Json] = ("next_task", {}) if name == "open_task" else (name, arguments)
        return Attendant(worker, only=token).serve(*call)
