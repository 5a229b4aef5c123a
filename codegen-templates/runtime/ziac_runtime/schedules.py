"""Which period of a schedule is due, and claiming it exactly once."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import croniter

from . import bindings, intake
from .access import Access
from .contract import BOTH_DAYS, Each, Trigger
from .errors import WorkerError
from .selection import select
from .state import Run, now
from .values import Json, dumps, short_id
from .worker import Worker


def latest_period(cron: str, zone: ZoneInfo, moment: datetime) -> tuple[datetime, datetime]:
    """The last intended wall-clock time up to `moment`, and the instant at which it fires.

    A time that the clocks repeat fires the first time; one they skip, at the next valid minute.
    """
    wall = moment.astimezone(zone).replace(tzinfo=None, second=0, microsecond=0, fold=0)
    fields, needs_both, _ = cron.partition(BOTH_DAYS)
    intended = croniter(fields, wall + timedelta(seconds=1), day_or=not needs_both).get_prev(
        datetime
    )
    valid = intended
    while valid.replace(tzinfo=zone).astimezone(UTC).astimezone(zone).replace(tzinfo=None) != valid:
        valid += timedelta(minutes=1)
    return intended, valid.replace(tzinfo=zone).astimezone(UTC)


def fire_due(worker: Worker, trigger: Trigger, moment: datetime) -> list[Run]:
    """Starts the runs of the latest period, unless it was claimed, missed or would overlap."""
    intended, instant = latest_period(
        trigger.fires or trigger.cron, ZoneInfo(trigger.timezone), moment
    )
    is_late = moment - instant > timedelta(milliseconds=trigger.tolerance)
    store, due = worker.store, int(instant.timestamp())

    def may_fire() -> bool:
        if (store.get("fired", trigger.id) or 0) >= due:
            return False
        is_busy = trigger.overlap != "allow" and store.is_busy(trigger.id)
        is_missed = is_late and trigger.misfire == "skip" and store.get("queued", trigger.id) != due
        if is_missed or (is_busy and trigger.overlap == "forbid"):
            store.put("fired", trigger.id, due)
        elif is_busy:
            store.put("queued", trigger.id, due)
        return not (is_missed or is_busy)

    with worker.database.transaction():
        if not may_fire():
            return []
    # Listing changes nothing, so it comes first: the claim and its runs then commit together.
    work = _work(worker, trigger, payload_of(trigger, intended, instant))
    with worker.database.transaction():
        if not may_fire():
            return []
        store.put("fired", trigger.id, due)
        return _start(worker, trigger, work)


def fire_now(worker: Worker, trigger: Trigger) -> list[Run]:
    work = _work(worker, trigger, present_payload(trigger))
    with worker.database.transaction():
        return _start(worker, trigger, work)


def present_payload(trigger: Trigger) -> Json:
    instant = datetime.now(UTC).replace(second=0, microsecond=0)
    return payload_of(trigger, instant.astimezone(ZoneInfo(trigger.timezone)), instant)


def payload_of(trigger: Trigger, intended: datetime, instant: datetime) -> Json:
    return {
        "period": f"{intended:%Y-%m-%dT%H:%M}[{trigger.timezone}]",
        "scheduled_at": f"{instant:%Y-%m-%dT%H:%M:%SZ}",
    }


def elements(worker: Worker, each: Each, payload: Json) -> list[Json]:
    contract, action = worker.contract, worker.contract.actions[each.action]
    access = Access(worker, worker.database.transaction, each.action, each.reads, [])
    deadline = now() + contract.spec.budget.max_active_duration
    try:
        contract.types.require(action.input, payload, "its input")
        listed = bindings.run_action(worker, None, each.action, payload, access.answer, deadline)
        contract.types.require(action.output, listed, "its output")
    except WorkerError as error:
        raise WorkerError(
            error.code, f"`{each.action}`: {error.message}", error.contract
        ) from error
    return listed


def require_element(worker: Worker, each: Each, element: Json) -> None:
    """Validates a payload that did not come from the action, as one element of its output."""
    types, listed = worker.contract.types, worker.contract.actions[each.action].output
    while isinstance(listed, dict) and "items" not in listed and "$ref" in listed:
        listed = types.target(listed["$ref"])
    types.require(
        listed if isinstance(listed, bool) else listed.get("items", True), element, "the input"
    )


def _work(worker: Worker, trigger: Trigger, payload: Json) -> list[tuple[Json, Json]]:
    """Each run's deduplication key and payload."""
    if (each := trigger.each) is None:
        return [(payload["period"], payload)]
    return [(select(item, each.key), item) for item in elements(worker, each, payload)]


def unclaim(worker: Worker, trigger: Trigger, run: Run) -> None:
    """Lets a later period list again an element whose run was dropped. Needs a transaction."""
    if trigger.each:
        worker.store.delete("claim", short_id(trigger.id, select(run.payload, trigger.each.key)))


def forget_period(worker: Worker, run: Run) -> None:
    """Deletes the run of a past period, with its claim. Needs a transaction."""
    worker.store.delete_run(run.id)
    worker.store.delete("claim", short_id(run.trigger, run.payload["period"]))


def _start(worker: Worker, trigger: Trigger, work: list[tuple[Json, Json]]) -> list[Run]:
    runs: list[Run] = []
    for key, payload in work:
        claim = short_id(trigger.id, key)
        if trigger.each and len(runs) == trigger.each.max:
            break
        if worker.store.get("claim", claim) is None:
            named = f"{trigger.id}:{key if isinstance(key, str) else dumps(key)}"
            runs.append(intake.launch(worker, intake.new_run(worker, trigger.id, payload, named)))
            worker.store.put("claim", claim, runs[-1].id)
    return runs
