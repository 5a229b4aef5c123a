"""A model that is elsewhere: starts a session for a task, and waits for it to call back."""

import time
from collections.abc import Callable

from .. import flow
from ..desk import Desk
from ..errors import Closed, TransientError, WorkerError
from ..state import now, run_of
from ..values import dumps
from ..worker import Worker
from . import deferral, dispatches, rehearsals
from .dispatches import UNANSWERED, Dispatch
from .trigger import InDoubt, Trigger

_LOOK_SECONDS = 0.2
ASK_EVERY_MS = 15_000
# The wait ends before the task's own deadline, at which it would simply be tried again.
_MARGIN_MS = 1500


class Summoner:
    at_once = 2

    def __init__(self, connect: Callable[[], Trigger]) -> None:
        self._connect = connect

    def work(self, worker: Worker, token: str) -> None:
        trigger = self._connect()
        try:
            task = Desk(worker).brief(token)
        except Closed:
            return
        if not deferral.admit(worker, token):
            return
        record = Dispatch(
            id=dispatches.id_of(token), run=run_of(token), node=task["node"], sent_at=now()
        )
        dispatches.add(worker, record)
        with rehearsals.announced(worker, token):
            try:
                reference = trigger.fire(dumps({"task": token}), record.id)
                dispatches.advance(worker, token, "accepted", ("submitted",), reference=reference)
            except InDoubt as doubt:
                reference = None
                dispatches.advance(
                    worker, token, "outcome_unknown", ("submitted",), detail=doubt.message
                )
            except WorkerError as error:
                dispatches.advance(worker, token, "failed", UNANSWERED, detail=error.message)
                deferral.put_off(worker, token, error)
                if worker.rehearsal or not isinstance(error, TransientError):
                    message = f"{trigger.name} was not started: {error.message}"
                    raise WorkerError("host_unavailable", message) from None
                return
            _await_callback(worker, token, trigger, reference)
        # The host gives no receipt, and what is unknown is not zero.
        model = worker.contract.build.models[task["role"]].model
        Desk(worker).charge_unknown(record.run, model, is_in_plan=True)


def _await_callback(worker: Worker, token: str, trigger: Trigger, reference: str | None) -> None:
    asked_at, has_ended = now(), False
    while True:
        with worker.edit(run_of(token)) as run:
            task = run.task_with(token)
            if task is None or task.answered:
                break
            # A call that the service is making for the session is seen through.
            if not run.in_flight and (has_ended or now() > task.deadline - _MARGIN_MS):
                when = "ended its session" if has_ended else "ran out of time"
                message = f"{trigger.name} {when} without an output for `{task.node}`"
                flow.escalate(worker, run, "no_callback", f"{message}; see `dispatches`")
                return
        time.sleep(_LOOK_SECONDS)
        if reference and now() > asked_at + ASK_EVERY_MS:
            asked_at, has_ended = now(), trigger.has_ended(reference)
    dispatches.advance(worker, token, "closed", ("running",))
