"""The service's answers, as JSON with exact numbers."""

import math
from collections.abc import Mapping

from starlette.responses import Response

from ..errors import TransientError, WorkerError
from ..log import log
from ..toolset import refusal
from ..values import Json, dumps

REFUSALS = {
    "not_json": 400,
    "unauthenticated": 401,
    "bad_signature": 401,
    "forbidden": 403,
    "unknown_operation": 404,
    "key_conflict": 409,
    "erased": 410,
    "too_large": 413,
    "invalid_value": 422,
    "busy": 429,
    "unavailable": 503,
}
_UNAVAILABLE_SECONDS = 30


def reply(document: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    always = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(dumps(document), status, {**always, **(headers or {})}, "application/json")


def refuse(where: str, error: WorkerError) -> Response:
    """`where` is the route as it is declared: a request's own path may hold anything."""
    if error.code not in REFUSALS:
        # What is wrong inside the worker is for its operator.
        log(f"{where}: error: {error.message}")
        error = TransientError("the worker cannot take this now; try again", _UNAVAILABLE_SECONDS)
        error.code = "unavailable"
    status, headers = REFUSALS[error.code], dict[str, str]()
    if error.code == "unauthenticated":
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, TransientError) and error.retry_after:
        headers["Retry-After"] = str(math.ceil(error.retry_after))
    log(f"{where}: {status} {error.code}")
    return reply(refusal(error), status, headers)
