"""Writes into the sender's trace what a delegate was asked, and what its models used."""

from ..errors import PermanentError, TransientError
from ..values import Json, short_id
from ..worker import Worker

_KIND = "delegate_tokens"


def run(worker: Worker, request: dict[str, Json], deadline: int) -> Json:
    """Runs `sender`, whose one request of the runtime is to take the delegate's last answer."""
    run_id, has_ended = request["run_id"], False
    about = {"to": request["order"]["worker"], "operation": request["operation_id"]}

    def take_usage(kind: str, name: str, answer: Json) -> None:
        nonlocal has_ended
        tokens: Json = answer["tokens"]
        is_count = type(tokens) is int and tokens >= 0
        # A repeated key gives the earlier result, which has been paid for.
        work = short_id("work", [request["url"], answer["operation_id"]])
        with worker.edit(run_id) as sender:
            counted = (worker.store.get(_KIND, work) or {"tokens": 0})["tokens"]
            if more := max(0, tokens - counted) if is_count else 0:
                worker.store.put(_KIND, work, {"run": run_id, "tokens": tokens})
            is_whole = is_count and answer["is_whole"] is True
            sender.log("delegate_usage", **about, tokens=more, is_whole=is_whole)
        has_ended = True

    # First, so that work which this process never hears of again does not pass for free.
    with worker.edit(run_id) as sender:
        sender.log("delegate_asked", **about)
    try:
        return worker.sandbox.run(request, take_usage, deadline)
    except (PermanentError, TransientError):
        if not has_ended:
            with worker.edit(run_id) as sender:
                sender.log("delegate_refused", **about)
        raise
