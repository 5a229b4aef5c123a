"""Takes delegated work as an event of an `api` trigger, whose run carries the grant."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from .. import receipts, submissions
from ..contract import Trigger
from ..errors import Denied
from ..state import Grant, Run
from ..tokens import Caller
from ..values import Json
from ..worker import Worker


class _Order(BaseModel):
    # A field that this release does not know may be a limit that it would not hold.
    model_config = ConfigDict(extra="forbid", strict=True)

    format: Literal[1]
    worker: str
    tool: str
    customer: str | None
    grant: Grant
    input: Json
    only_look: bool = False


def take(worker: Worker, caller: Caller, document: Json) -> dict[str, Json]:
    """The work's status, result and usage. Sending an order again starts nothing new."""
    try:
        order = _Order.model_validate(document)
    except ValidationError as error:
        raise Denied("invalid_value", "that is no delegation of format 1") from error
    trigger = _trigger(worker, caller, order)
    if order.only_look and not submissions.is_known(worker, caller, trigger, order.input):
        unknown = dict.fromkeys(("operation_id", "reason", "result"))
        return {"status": "absent", "repeat": True, **unknown, **_what_was_done(worker, [])}
    try:
        receipt = submissions.submit(worker, caller, trigger, order.input, order.grant)
    except Denied as error:
        # To a sender, 409 leaves it open whether something happened.
        code = "invalid_value" if error.code == "key_conflict" else error.code
        raise Denied(code, error.message) from error
    answer, result = submissions.observe(worker, caller, receipt.operation)
    more = {"result": result, "repeat": receipt.is_repeat}
    runs = [worker.load(receipt.operation)]
    while runs[-1].rerun_as:
        runs.append(worker.load(runs[-1].rerun_as))
    return answer | more | _what_was_done(worker, runs)


def _trigger(worker: Worker, caller: Caller, order: _Order) -> Trigger:
    name = worker.contract.name
    offered = [each for each in worker.contract.events("api") if caller.may_use(each)]
    fitting = [each for each in offered if each.id == order.tool] or offered
    if order.worker != name:
        why = f"this worker is `{name}`"
    elif name in order.grant.chain:
        why = "it would come back to a worker that is waiting for it"
    elif order.customer not in (None, caller.customer):
        why = "the work belongs to another customer than the token"
    elif len(fitting) != 1:
        why = "the token must open one `api` trigger, or one with the tool's name"
    else:
        return fitting[0]
    raise Denied("forbidden", why)


def _what_was_done(worker: Worker, runs: list[Run]) -> dict[str, Json]:
    used = [receipts.of(worker, run) for run in runs]
    return {
        "had_effects": any(_had_effects(worker, run) for run in runs),
        "tokens": sum(each.tokens for each in used),
        "is_whole": all(each.is_whole for each in used),
    }


def _had_effects(worker: Worker, run: Run) -> bool:
    reads = {tool.name for tool in worker.contract.spec.tools if tool.effect == "read"}
    wrote = any(counts.committed for name, counts in run.tools.items() if name not in reads)
    return wrote or bool(run.unknown or run.in_flight)
