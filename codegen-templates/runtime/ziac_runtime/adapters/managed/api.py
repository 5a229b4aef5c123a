"""The client of Claude Managed Agents, and the one version of its API that this adapter knows."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from typing import TypeVar

import anthropic
from pydantic import BaseModel, ValidationError

from ...credentials import redact
from ...errors import WorkerError
from ...values import Json, first_fault

VERSION = "managed-agents-2026-04-01"
KEY = "ANTHROPIC_API_KEY"
_SECONDS = 30

_Shape = TypeVar("_Shape", bound=BaseModel)


def connect() -> anthropic.Anthropic:
    key = os.environ.get(KEY, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        remedy = f"set {KEY} to a key of the workspace that runs this worker"
        raise WorkerError("host_unavailable", f"Claude Managed Agents needs a key: {remedy}")
    return anthropic.Anthropic(api_key=key, timeout=_SECONDS, open_telemetry=False)


@contextmanager
def calling() -> Generator[None]:
    """Turns the SDK's errors into the worker's."""
    try:
        yield
    except anthropic.APIError as error:
        said = redact(error.message, [os.environ[KEY].strip()])[:500]
        is_key = isinstance(error, anthropic.AuthenticationError | anthropic.PermissionDeniedError)
        remedy = f"; check {KEY}" if is_key else ""
        raise WorkerError("host_unavailable", f"Claude Managed Agents: {said}{remedy}") from None


def parsed(shape: type[_Shape], document: Json) -> _Shape:
    """The SDK takes any answer as it comes, so what is acted on is validated here."""
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        place, why = first_fault(error)
        raise drift(f"{shape.__name__}.{place}: {why}") from None


def drift(detail: str) -> WorkerError:
    message = f"Claude Managed Agents no longer answers as {VERSION} did ({detail})"
    return WorkerError("api_drift", f"{message}; build the worker with a newer ziac")
