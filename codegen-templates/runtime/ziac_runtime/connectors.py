"""Tools that are bound to a URL, as functions like any other."""

import socket
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from .context import Context
from .errors import PermanentError, TransientError, Unauthorized
from .values import Json, dumps, loads

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the secret to a place that nobody approved."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


def is_private(url: str) -> bool:
    """Whether a secret may be sent there: over TLS, or to this machine. May raise `ValueError`."""
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def post(url: str, body: Json, headers: dict[str, str], timeout: float | None = None) -> bytes:
    return send(url, dumps(body).encode(), {"Content-Type": "application/json", **headers}, timeout)


def send(url: str, body: bytes, headers: dict[str, str], timeout: float | None) -> bytes:
    request = urllib.request.Request(url, body, headers)
    with urllib.request.build_opener(_NoRedirects).open(request, timeout=timeout) as response:
        return response.read()


def http(url: str, secrets: list[str]) -> Callable[[Json, Context], Json]:
    def call(value: Json, context: Context) -> Json:
        headers = {"Idempotency-Key": context.operation_id, **bearer(secrets, context)}
        try:
            return loads(post(url, value, headers) or b"null")
        except urllib.error.HTTPError as error:
            raise refusal(error.code, error.headers["Retry-After"]) from error
        except urllib.error.URLError as error:
            if isinstance(error.reason, ssl.SSLCertVerificationError):
                raise PermanentError("the service's certificate is not trusted") from error
            if isinstance(error.reason, ConnectionRefusedError | socket.gaierror):
                raise TransientError("the service cannot be reached") from error
            raise ConnectionError(str(error.reason)) from error

    return call


def bearer(secrets: list[str], context: Context) -> dict[str, str]:
    return {"Authorization": f"Bearer {context.secret(secrets[0])}"} if secrets else {}


def refusal(status: int, retry_after: str | None) -> Exception:
    """What a failing status says about the call. `ConnectionError` leaves it in doubt."""
    message = f"the service answered {status}"
    if status in (429, 503):
        return TransientError(message, seconds(retry_after))
    if status == 401:
        return Unauthorized(message)
    if 400 <= status < 500 and status not in (408, 409):
        return PermanentError(message)
    return ConnectionError(message)


def seconds(retry_after: str | None) -> float | None:
    if retry_after and retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return None
