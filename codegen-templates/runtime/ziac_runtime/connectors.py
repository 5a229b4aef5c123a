"""Tools that are bound to a URL or to an MCP server, as functions like any other."""

import json
import socket
import time
import urllib.error
import urllib.request
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

from .context import Context
from .errors import PermanentError, TransientError, WorkerError
from .values import Json, dumps, loads


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the secret to a place that nobody approved."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


def post(url: str, body: Json, headers: dict[str, str], timeout: float | None = None) -> bytes:
    headers = {"Content-Type": "application/json", **headers}
    request = urllib.request.Request(url, dumps(body).encode(), headers)
    with urllib.request.build_opener(_NoRedirects).open(request, timeout=timeout) as response:
        return response.read()


def http(url: str, secrets: list[str]) -> Callable[[Json, Context], Json]:
    def call(value: Json, context: Context) -> Json:
        headers = {"Idempotency-Key": context.operation_id}
        if secrets:
            headers["Authorization"] = f"Bearer {context.secret(secrets[0])}"
        try:
            return loads(post(url, value, headers) or b"null")
        except urllib.error.HTTPError as error:
            message = f"the service answered {error.code}"
            if error.code in (429, 503):
                raise TransientError(message, _seconds(error.headers["Retry-After"])) from error
            if 400 <= error.code < 500 and error.code not in (408, 409):
                raise PermanentError(message) from error
            raise ConnectionError(message) from error
        except urllib.error.URLError as error:
            if isinstance(error.reason, ConnectionRefusedError | socket.gaierror):
                raise TransientError("the service cannot be reached") from error
            raise ConnectionError(str(error.reason)) from error

    return call


def mcp(
    command: list[str], tool: str, secrets: list[str]
) -> Callable[[Json, Context], Awaitable[Json]]:
    async def call(value: Json, context: Context) -> Json:
        from mcp import Client, StdioServerParameters
        from mcp_types import TextContent

        variables = {name.upper().replace("-", "_"): context.secret(name) for name in secrets}
        server = StdioServerParameters(command=command[0], args=command[1:], env=variables)
        arguments = _with_floats(value)
        connected = False
        try:
            async with Client(server) as client:
                connected = True
                meta: Json = {"ziac/operationId": context.operation_id}
                result = await client.call_tool(tool, arguments, meta=meta)
        except Exception as error:
            if connected:
                raise ConnectionError("the MCP server failed during the call") from error
            raise TransientError(f"the MCP server `{command[0]}` did not start") from error
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if result.is_error:
            raise WorkerError("tool_error", f"the MCP server reported an error: {text}")
        if result.structured_content is not None:
            return result.structured_content
        with suppress(ValueError):
            return loads(text)
        return text

    return call


def _with_floats(value: Json) -> Json:
    """The MCP client sends a `Decimal` as text, so numbers go as floats if that is exact."""
    converted = json.loads(dumps(value))
    if loads(json.dumps(converted)) != value:
        raise PermanentError("a number in the input is too precise to send over MCP")
    return converted


def _seconds(retry_after: str | None) -> float | None:
    if retry_after and retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return None
