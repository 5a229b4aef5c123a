"""A tool that is bound to another worker, as a function like any other."""

import time
import urllib.error
from collections.abc import Callable
from contextlib import suppress

from .. import connectors
from ..context import Context
from ..errors import PermanentError, TransientError, WorkerError
from ..values import Json, loads

_LONGEST_PAUSE_SECONDS = 2
_ENDINGS = ("rejected", "escalated", "failed", "cancelled")


def at_url(url: str, order: dict[str, Json], secrets: list[str]) -> Callable[[Json, Context], Json]:
    """It waits until the work ends, or the runtime's deadline stops it.

    With `only_look` in the order it starts nothing, and gives `None` if nothing was done.
    """
    post, name = connectors.http(f"{url.rstrip('/')}/delegations", secrets), order["worker"]

    def call(value: Json, context: Context) -> Json:
        try:
            answer = post(order | {"input": value}, context)
        except PermanentError as error:
            raise _explained(name, error) from error
        pause = 0.05
        while answer["status"] not in ("completed", "absent", *_ENDINGS):
            time.sleep(pause := min(pause * 2, _LONGEST_PAUSE_SECONDS))
            try:
                with suppress(TransientError, ConnectionError):
                    answer = post(order | {"input": value, "only_look": True}, context)
            except WorkerError as error:
                raise ConnectionError(f"`{name}` took the work, then {error.message}") from error
            if answer["status"] == "absent":
                raise ConnectionError(f"`{name}` took the work, and no longer knows of it")
        usage = {field: answer.get(field) for field in ("operation_id", "tokens", "is_whole")}
        context.call("metering", usage)
        if answer["status"] == "completed":
            return answer["result"]
        ending = f"`{name}` did not finish {answer['operation_id']}: it is {answer['status']}"
        ending += f" ({answer['reason']})" if answer["reason"] else ""
        if answer["had_effects"]:
            raise ConnectionError(f"{ending}, after a call that may have changed something")
        if order.get("only_look"):
            return None
        raise PermanentError(ending)

    return call


def _explained(name: str, error: PermanentError) -> PermanentError:
    why = error.message
    if isinstance(error.__cause__, urllib.error.HTTPError):
        with suppress(OSError, ValueError, LookupError, TypeError):
            why = str(loads(error.__cause__.read())["error"]["message"])[:300]
    error.message = f"`{name}` did not take the work: {why}"
    return error
