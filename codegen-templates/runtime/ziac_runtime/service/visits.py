"""An outside scheduler's call: it fires what is due, and is the evidence that the host came."""

from datetime import UTC, datetime

from .. import presence, schedules
from ..bridge import deferral
from ..errors import Denied, WorkerError
from ..state import now
from ..tokens import Caller
from ..toolset import Offer, taking
from ..upkeep import pausing
from ..values import Json
from ..worker import Worker

_CHALLENGE = {
    "type": "string",
    "maxLength": 64,
    "description": "Only from a trigger that holds one. Then nothing is started.",
}
HEARTBEAT = Offer(
    "Tells the worker that its scheduled time has come. It starts only what is due.",
    taking({"challenge": _CHALLENGE}, optional="challenge"),
)
_CHALLENGES_KEPT = 10


def may_visit(worker: Worker, caller: Caller) -> bool:
    """Schedules belong to the worker's own customer."""
    contract = worker.contract
    is_awaited = bool(presence.hosts_schedules(contract))
    is_host = caller.access == "host" or (caller.access == "scheduler" and is_awaited)
    return is_host and caller.customer == contract.customer


def visit(worker: Worker, caller: Caller, arguments: dict[str, Json]) -> Json:
    worker.contract.types.require(HEARTBEAT.input_schema, arguments, "the call")
    challenge = arguments.get("challenge")
    with worker.database.transaction():
        last = worker.store.get("visit", caller.name)
        earlier: list[str] = last["challenges"] if last else []
        seen = caller.model_dump(include={"name", "customer", "linked"}) | {
            "at": now(),
            "build_hash": worker.contract.build_hash,
            "challenges": [*earlier, challenge][-_CHALLENGES_KEPT:] if challenge else earlier,
        }
        worker.store.put("visit", caller.name, seen)
        deferral.count_run(worker)
    return {"started": 0, "challenge": challenge} if challenge else fire(worker, caller)


def listed(worker: Worker, caller: Caller) -> Json:
    if not may_visit(worker, caller):
        raise Denied("forbidden", "this needs a `host` token of the worker's own customer")
    with worker.database.transaction():
        visits = [each.value for each in worker.store.records("visit")]
    return {"build_hash": worker.contract.build_hash, "now": now(), "visits": visits}


def fire(worker: Worker, caller: Caller) -> Json:
    """A host fires only its own schedules. One schedule's fault does not hold up the rest."""
    moment, started, own = datetime.now(UTC), 0, presence.hosts_schedules(worker.contract)
    if pausing.is_paused(worker):
        return {"started": 0, "paused": True}
    faults: list[WorkerError] = []
    for trigger in worker.contract.schedules(builtin=False):
        if caller.access == "scheduler" or trigger.id in own:
            try:
                started += len(schedules.fire_due(worker, trigger, moment))
            except WorkerError as error:
                faults.append(error)
    if faults:
        raise WorkerError("schedule_failed", "; ".join(fault.message for fault in faults))
    return {"started": started, "paused": False}
