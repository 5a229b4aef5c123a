"""MCP as a protocol, for any set of tools and on either transport."""

import io
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.stdio import stdio_server

from .contract import Contract
from .errors import Denied, WorkerError
from .toolset import Tools, refusal
from .values import Json, dumps, loads, plain, pretty

RequestContext = ServerRequestContext[Any, Any]
# Claude Code otherwise puts a result over 50,000 characters in a file, which a task cannot read.
_WHOLE_RESULTS = {"anthropic/maxResultSizeChars": 500_000}
_CALLS_AT_ONCE = 64


def build(
    contract: Contract,
    instructions: str,
    tools_for: Callable[[RequestContext], Tools],
    message_of: Callable[[RequestContext], str | bytes],
) -> Server[Any]:
    """`message_of` gives a request as it was sent: the SDK's copy has rounded its numbers."""
    # A call can last as long as a run, and must not take the threads that serve pages.
    threads = anyio.CapacityLimiter(_CALLS_AT_ONCE)

    async def list_tools(context: RequestContext, params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=name,
                description=offer.description,
                input_schema=json.loads(dumps(offer.input_schema)),
                output_schema=offer.output_schema,
                _meta=_WHOLE_RESULTS,
            )
            for name, offer in tools_for(context).offers().items()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: RequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tools = tools_for(context)
        meta = dict(params.meta or {})
        call_id = str(meta.get("claudecode/toolUseId") or meta.get("threadId") or "")
        try:
            given = (params.name, _arguments(message_of(context)), call_id)
            result = await anyio.to_thread.run_sync(tools.serve, *given, limiter=threads)
        except WorkerError as error:
            return types.CallToolResult(content=[_text(refusal(error))], is_error=True)
        is_typed = tools.offers()[params.name].output_schema is not None
        return types.CallToolResult(
            content=[_text(result)], structured_content=result if is_typed else None
        )

    return Server(
        contract.name,
        version=contract.version,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def on_stdio(contract: Contract, instructions: str, tools: Tools) -> None:
    lines = _Lines()

    def message_of(context: RequestContext) -> str:
        return lines.calls.pop(str(context.request_id), "")

    async def run() -> None:
        server = build(contract, instructions, lambda _: tools, message_of)
        async with stdio_server(anyio.wrap_file(lines)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


class _Lines(io.TextIOWrapper):
    """Standard input, which keeps the line of each tool call until the call is served."""

    def __init__(self) -> None:
        super().__init__(sys.stdin.buffer, encoding="utf-8", errors="replace")
        self.calls: dict[str, str] = {}

    def readline(self, size: int = -1, /) -> str:  # pyright: ignore[reportIncompatibleMethodOverride]
        line = super().readline(size)
        with suppress(ValueError, KeyError, TypeError):
            message = loads(line)
            if message["method"] == "tools/call":
                self.calls[str(message["id"])] = line
        return line


def _arguments(message: str | bytes) -> dict[str, Json]:
    try:
        return plain(loads(message)["params"].get("arguments") or {})
    except ValueError as error:
        raise Denied("invalid_value", f"the call is not valid JSON: {error}") from error


def _text(value: Json) -> types.TextContent:
    return types.TextContent(type="text", text=pretty(value))
