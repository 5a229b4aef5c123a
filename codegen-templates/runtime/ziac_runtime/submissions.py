"""Events from outside. Each is stored as a run before it is acknowledged, once for its key."""

from typing import NamedTuple

from . import customers, intake, limits
from .contract import Trigger
from .errors import Denied, TransientError, WorkerError
from .selection import select
from .state import Grant, Run
from .tokens import Caller
from .values import Json, canonical, equal, loads, plain, short_id
from .worker import Worker

MAX_BYTES = 1024 * 1024
STATUSES = {
    "queued": "It is stored, and starts once an earlier operation is no longer active.",
    "paused": "It is stored. The worker is paused, and goes on when its operator resumes it.",
    "held": "It is over an inbound limit. It is stored for a person to start; do not resend it.",
    "running": "It is stored, and being worked on.",
    "waiting": "It waits for an input, or to try again.",
    "awaiting_approval": "It waits for a reviewer's decision.",
    "outcome_unknown": "A call may or may not have gone through; a person has to find out.",
    "completed": "It is done, and its result is ready.",
    "rejected": "A reviewer rejected it.",
    "escalated": "The worker could not finish it, and has passed it to a person.",
    "failed": "It failed.",
    "cancelled": "It was cancelled.",
}
WITHOUT_RESULT = ("rejected", "escalated", "failed", "cancelled")
_BUSY_SECONDS = 5


class Busy(TransientError):
    def __init__(self, trigger: Trigger) -> None:
        why = f"`{trigger.id}` has earlier work in hand (overlap: {trigger.overlap})"
        super().__init__(f"{why}, so this was not stored; send it again", _BUSY_SECONDS)
        self.code = "busy"


class Receipt(NamedTuple):
    operation: str
    is_repeat: bool


def parse(text: str | bytes) -> Json:
    if len(text) > MAX_BYTES:
        raise too_large()
    try:
        return plain(loads(text))
    except ValueError as error:
        raise Denied("not_json", f"the input is not JSON: {error}") from error


def too_large() -> Denied:
    return Denied("too_large", f"the input is over {MAX_BYTES} bytes")


def submit(
    worker: Worker, caller: Caller, trigger: Trigger, payload: Json, grant: Grant | None = None
) -> Receipt:
    """The operation is named after its first run."""
    if not caller.may_use(trigger):
        raise Denied("forbidden", f"this caller may not use `{trigger.id}`")
    worker.contract.types.require(trigger.input, payload, "the input")
    key, store = _key(caller, trigger, payload), worker.store
    claim = _claim(caller, key)
    with store.begin():
        if (earlier := store.get("claim", claim)) is not None:
            return _repeat(worker, earlier, trigger, payload, grant)
        # Whoever sent it without a token has only the id to show, so it must be past guessing.
        id_bytes = 16 if caller.is_anonymous else intake.ID_BYTES
        run = intake.new_run(worker, trigger.id, payload, key, id_bytes)
        run.customer = customers.enrol(worker, caller.customer)
        if grant is not None:
            run.grant = grant
            run.log("delegated", by=grant.chain[-1], **grant.model_dump())
        limits.admit(worker, run)
        if not run.ending:
            _take_turn(worker, trigger, run)
        intake.launch(worker, run)
        store.put("claim", claim, run.id)
    return Receipt(run.id, is_repeat=False)


def release(worker: Worker) -> list[str]:
    """Lets each queued run start whose turn has come, and gives their ids. Needs a transaction."""
    released: list[str] = []
    for _, slot, run_id in worker.store.records("behind"):
        customer, _, trigger = slot.partition(" ")
        run = worker.store.load(run_id)
        if run.build_hash != worker.contract.build_hash and not run.ending:
            continue
        if run.ending or not worker.store.is_busy(trigger, customer):
            run.queued = False
            worker.store.delete("behind", slot)
            released += [] if run.ending else [intake.launch(worker, run).id]
    return released


def observe(worker: Worker, caller: Caller, operation: str) -> tuple[dict[str, Json], Json]:
    """Its status and result. Drafts, reviewers and the text of errors are not the caller's."""
    unknown = Denied("unknown_operation", "this caller has no such operation")
    with worker.database.transaction():
        try:
            run = worker.store.load(operation)
        except WorkerError as error:
            raise unknown from error
        trigger = worker.contract.triggers.get(run.trigger)
        if (
            trigger is None
            or not caller.may_use(trigger)
            or run.customer != caller.customer
            or (caller.is_anonymous and not run.key.startswith(_key_prefix(caller, trigger)))
        ):
            raise unknown
        while run.rerun_as:
            run = worker.store.load(run.rerun_as)
        status = _status(worker, run)
    document = {
        "operation_id": operation,
        "status": status,
        "message": STATUSES[status],
        "reason": run.error and run.error.code,
    }
    return document, run.result if status == "completed" else None


def is_known(worker: Worker, caller: Caller, trigger: Trigger, payload: Json) -> bool:
    """Whether an event with this payload's key has been stored."""
    worker.contract.types.require(trigger.input, payload, "the input")
    with worker.database.transaction():
        return worker.store.get("claim", _claim(caller, _key(caller, trigger, payload))) is not None


def acknowledge(worker: Worker, caller: Caller, receipt: Receipt) -> dict[str, Json]:
    return observe(worker, caller, receipt.operation)[0] | {"repeat": receipt.is_repeat}


def _claim(caller: Caller, key: str) -> str:
    return short_id("event", [caller.customer, key])


def _key(caller: Caller, trigger: Trigger, payload: Json) -> str:
    return _key_prefix(caller, trigger) + canonical(select(payload, trigger.dedup_key))


def _key_prefix(caller: Caller, trigger: Trigger) -> str:
    """Anonymous senders have keys of their own, so that they cannot take a known caller's."""
    return f"{trigger.id}/public:" if caller.is_anonymous else f"{trigger.id}:"


def _repeat(
    worker: Worker, operation: str, trigger: Trigger, payload: Json, grant: Grant | None
) -> Receipt:
    try:
        first = worker.store.load(operation)
    except WorkerError as error:
        message = f"this `{trigger.dedup_key}` was used by an operation that has been erased"
        raise Denied("erased", message) from error
    if not equal(first.payload, payload):
        message = f"this `{trigger.dedup_key}` was already used with other input"
        raise Denied("key_conflict", message)
    if first.grant != grant:
        message = f"this `{trigger.dedup_key}` was already used with other permissions"
        raise Denied("key_conflict", message)
    return Receipt(operation, is_repeat=True)


def _take_turn(worker: Worker, trigger: Trigger, run: Run) -> None:
    if trigger.overlap == "allow":
        return
    release(worker)
    if worker.store.is_busy(trigger.id, run.customer):
        slot = f"{run.customer} {trigger.id}"
        if trigger.overlap == "forbid" or worker.store.get("behind", slot) is not None:
            raise Busy(trigger)
        run.queued = True
        worker.store.put("behind", slot, run.id)


def _status(worker: Worker, run: Run) -> str:
    if run.error and run.error.code == limits.HELD and not run.closure:
        return "held"
    if run.queued and not run.ending:
        return "queued"
    return "paused" if run.status == "running" and worker.store.is_paused() else run.status
