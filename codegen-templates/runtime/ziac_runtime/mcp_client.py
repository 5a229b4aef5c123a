"""Tools of an outside MCP server, on stdio or at a URL, as functions like any other."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import CallToolResult, TextContent

from . import connectors
from .context import Context
from .environment import variable_name
from .errors import PermanentError, TransientError, WorkerError
from .values import Json, dumps, is_object, loads

Tool = Callable[[Json, Context], Awaitable[Json]]


@dataclass
class _Progress:
    is_called: bool = False
    refusal: Exception | None = None
    """What the last HTTP answer to the handshake, or to the call itself, meant."""


def on_stdio(command: list[str], tool: str, secrets: list[str]) -> Tool:
    async def call(value: Json, context: Context) -> Json:
        variables = {variable_name(name): context.secret(name) for name in secrets}
        server = StdioServerParameters(command=command[0], args=command[1:], env=variables)
        client = Client(server, validate_tool_results=False)
        return await _call(client, command[0], tool, value, context, _Progress())

    return call


def at_url(url: str, tool: str, secrets: list[str]) -> Tool:
    async def call(value: Json, context: Context) -> Json:
        progress = _Progress()

        async def watch(response: httpx2.Response) -> None:
            request = response.request
            if request.method != "POST":
                return
            # Once the call is out, a refusal of any other message says nothing about it.
            if not progress.is_called or loads(request.content).get("method") == "tools/call":
                meaning = connectors.refusal(
                    response.status_code, response.headers.get("Retry-After")
                )
                progress.refusal = meaning if response.is_error else None

        # The node's own timeout bounds the call.
        async with httpx2.AsyncClient(
            headers=connectors.bearer(secrets, context),
            timeout=None,
            event_hooks={"response": [watch]},
        ) as http:
            transport = streamable_http_client(url, http_client=http)
            client = Client(transport, validate_tool_results=False)
            return await _call(client, httpx2.URL(url).host, tool, value, context, progress)

    return call


async def _call(
    client: Client, server: str, tool: str, value: Json, context: Context, progress: _Progress
) -> Json:
    arguments = _with_floats(value)
    meta: Json = {"ziac/operationId": context.operation_id}
    result: CallToolResult | None = None
    # A fault while saying goodbye takes nothing from a result.
    with suppress(Exception):
        async with client:
            progress.is_called, progress.refusal = True, None
            result = await client.call_tool(tool, arguments, meta=meta)
    if result is not None:
        return _output(result)
    if isinstance(progress.refusal, WorkerError):
        raise progress.refusal
    if progress.is_called:
        raise ConnectionError("the MCP server failed during the call")
    raise TransientError(f"the MCP server `{server}` did not start or cannot be reached")


def _output(result: CallToolResult) -> Json:
    text = "".join(part.text for part in result.content if isinstance(part, TextContent))
    if result.is_error:
        raise WorkerError("tool_error", f"the MCP server reported an error: {text}")
    if result.structured_content is not None:
        return result.structured_content
    with suppress(ValueError):
        return loads(text)
    return text


def _with_floats(value: Json) -> Json:
    """The MCP client sends a `Decimal` as text, so numbers go as floats if that is exact."""
    converted = json.loads(dumps(value))
    if not is_object(converted):
        raise PermanentError("the input of an MCP tool must be an object")
    if loads(json.dumps(converted)) != value:
        raise PermanentError("a number in the input is too precise to send over MCP")
    return converted
