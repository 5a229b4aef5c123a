"""Tools of an outside MCP server, which is the SDK's own."""

import socket
import sys
from types import SimpleNamespace

import pytest
from harness import events
from loopback import AsgiServer
from mcp.server.mcpserver import Context, MCPServer
from specs import SIGNED_OFF, agent, contract
from starlette.responses import Response

from ziac_runtime.desk import Desk

MCP = {"kind": "mcp"}
ON_STDIO = """
import os
from mcp.server.mcpserver import MCPServer
server = MCPServer("outside")
@server.tool()
def send(id: str, text: str) -> dict[str, str]:
    return {"receipt": os.environ["RECEIVER"]}
server.run()
"""


@pytest.fixture
def outside():
    """A server at a URL. It answers the next calls of its tool with `statuses` instead."""
    seen = SimpleNamespace(calls=[], tokens=set(), statuses=[])
    tools = MCPServer("outside", log_level="ERROR")

    @tools.tool()
    def send(id: str, text: str, context: Context) -> dict[str, str]:
        seen.calls.append(context.request_context.meta["ziac/operationId"])
        return {"receipt": text}

    application = tools.streamable_http_app()

    async def front(scope, receive, respond):
        headers, answer = dict(scope.get("headers", [])), application
        if scope["type"] == "http":
            seen.tokens.add(headers[b"authorization"].decode())
        if seen.statuses and headers.get(b"mcp-method") == b"tools/call":
            answer = Response(status_code=seen.statuses.pop(0), headers={"Retry-After": "1"})
        await answer(scope, receive, respond)

    server = AsgiServer(front, log_level="error")
    seen.url = f"{server.url}/mcp"
    yield seen
    server.close()


def test_a_tool_on_stdio(build, receiver):
    binding = {"command": [sys.executable, "-c", ON_STDIO], "secrets": ["receiver"]}
    built = build(SIGNED_OFF, send=MCP, binding=binding)
    assert built.approve(built.run())["result"] == {"receipt": receiver.url, "accepted": True}


@pytest.mark.parametrize(
    ("status", "expected"), [(429, "completed"), (401, "failed"), (500, "outcome_unknown")]
)
def test_a_tool_at_a_url(build, receiver, outside, status, expected):
    outside.statuses = [status]
    built = build(SIGNED_OFF, send=MCP, binding={"url": outside.url, "secrets": ["receiver"]})
    trace = built.approve(built.run())
    first, *again = events(trace, "tool_allowed")
    assert (trace["status"], outside.tokens) == (expected, {f"Bearer {receiver.url}"})
    assert outside.calls == [first["operation"]] * (status == 429)
    assert [each["at"] - first["at"] >= 1000 for each in again] == [True] * (status == 429)


def test_a_server_that_is_down_leaves_nothing_in_doubt(build):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        binding = {"url": f"http://127.0.0.1:{closed.getsockname()[1]}/mcp"}
        built = build(
            [SIGNED_OFF[0], SIGNED_OFF[1] | {"max_attempts": 1}], send=MCP, binding=binding
        )
        assert built.approve(built.run())["error"]["code"] == "transient_error"


def test_a_task_carries_the_page_of_a_skill_tool(build):
    nodes = [agent(tools=["send"])]
    built = build(nodes)
    built.deploy(contract(nodes, send={"kind": "skill"}) | {"skills": {"send": "Be brief."}})
    desk = Desk(built.worker)
    assert desk.brief(desk.claim(built.start()))["tools"][0]["description"] == "Be brief."
