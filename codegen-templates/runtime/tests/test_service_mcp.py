"""Inbound MCP, and the plugin's tools over HTTP, through the official client."""

import json
import sys
from decimal import Decimal

import anyio
import pytest
from mcp import Client, StdioServerParameters
from serving import answer_of, listening, stored, token
from specs import SIGNED_OFF, agent, note, says

from ziac_runtime import tokens
from ziac_runtime.attendant import Attendant

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
JSON = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


async def names(client):
    return sorted(tool.name for tool in (await client.list_tools()).tools)


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_a_caller_reads_its_work_on_a_later_connection(with_events, receiver, mode, version):
    built = with_events(SIGNED_OFF)
    north, south = token(built, "n", customer="north"), token(built, "s", customer="south")

    async def start(client):
        assert client.protocol_version == version
        assert await names(client) == ["get_result", "get_status", "start_note"]
        first = await client.call_tool("start_note", {"input": note()})
        again = await answer_of(client, "start_note", input=note())
        assert again == first.structured_content | {"repeat": True}
        for tool, arguments, code in (
            ("start_note", {"input": note("other")}, "key_conflict"),
            ("start_note", {"input": {"id": "n-2"}}, "invalid_value"),
            ("start_note", {"input": note(id="n-2"), "approved": True}, "invalid_value"),
            ("get_status", {}, "invalid_value"),
            ("next_task", {}, "unknown_tool"),
        ):
            assert (await answer_of(client, tool, **arguments))["error"]["code"] == code
        return again["operation_id"]

    with listening(built) as service:
        operation = service.mcp(north, start, mode)
        pending = service.call(north, "get_result", operation_id=operation)
        assert (pending["status"], pending["result"]) == ("awaiting_approval", None)
        built.approve(built.trace(operation))
        done = service.call(north, "get_result", operation_id=operation)
        assert done["result"] == {"receipt": receiver.sent[0]["operation"]}
        for tool in ("get_status", "get_result"):
            denied = service.call(south, tool, operation_id=operation)
            assert denied["error"]["code"] == "unknown_operation"


def test_every_mcp_request_needs_a_token_that_opens_a_tool(with_events):
    built = with_events()
    revoked = token(built, "revoked")
    tokens.revoke(built.worker, "revoked")
    with listening(built) as service:
        for bearer, status in (
            (None, 401),
            (revoked, 401),
            (token(built, "narrow", triggers=["api"]), 403),
            (token(built, "cron", access="scheduler"), 403),
        ):
            assert service.post(LIST, bearer, path="/mcp", **JSON).status == status


def test_a_caller_on_stdio_has_its_work_done_while_it_is_connected(with_events):
    built = with_events()
    command = [str(built.root / "main.py"), "mcp", "--inbound", "--customer", "north"]
    server = StdioServerParameters(command=sys.executable, args=command, env=built.environment())

    async def session():
        async with Client(server) as client:
            operation = (await answer_of(client, "start_note", input=note()))["operation_id"]
            with anyio.fail_after(90):
                while True:
                    answer = await answer_of(client, "get_result", operation_id=operation)
                    if answer["status"] != "running":
                        return answer
                    await anyio.sleep(0.05)

    others = built.start()
    assert anyio.run(session)["result"] == note()
    assert [run.status for run in stored(built, customer="north")] == ["completed"]
    assert built.trace(others)["status"] == "running"


def test_numbers_in_a_call_are_not_rounded(with_events):
    built = with_events(rules={"input": {"type": "object"}})
    exact = "0.10000000000000000001"

    def call(key):
        arguments = f'{{"input": {{"id": {key}, "n": {exact}}}}}'
        params = f'{{"name": "start_note", "arguments": {arguments}}}'
        return f'{{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {params}}}'

    with listening(built) as service:
        reply = service.post(call(1).encode(), token(built), path="/mcp", **JSON)
        assert "operation_id" in reply.body["result"]["structuredContent"]

    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello["clientInfo"] = {"name": "tests", "version": "1"}
    opening = [LIST | {"method": "initialize", "params": hello}]
    opening.append({"jsonrpc": "2.0", "method": "notifications/initialized"})
    process = built.spawn("mcp", "--inbound", stdin=-1)
    print(*map(json.dumps, opening), call(2), sep="\n", file=process.stdin, flush=True)
    assert "operation_id" in process.stdout.readline() + process.stdout.readline()
    process.communicate(timeout=60)
    assert [run.payload["n"] for run in stored(built)] == [Decimal(exact)] * 2


def test_a_remote_host_carries_only_its_own_customers_tasks(with_events):
    built = with_events([agent()])
    north = token(built, "n", customer="north", access="host")
    south = token(built, "s", customer="south", access="host")
    with listening(built) as service:
        assert "start_note" not in service.mcp(north, names)
        task = service.call(north, "start_run", input=note())["task"]
        run_id, lease = task["run_id"], task["token"]

        async def pry(client):
            assert await answer_of(client, "next_task") == {"task": None, "runs": []}
            assert await answer_of(client, "run_status") == {"runs": []}
            for tool, arguments, code in (
                ("next_task", {"run_id": run_id}, "unknown_run"),
                ("run_status", {"run_id": run_id}, "unknown_run"),
                ("submit", {"token": lease, "output": note("forged")}, "task_closed"),
                ("start_run", {"input": note(), "conversation": run_id}, "unknown_conversation"),
            ):
                assert (await answer_of(client, tool, **arguments))["error"]["code"] == code

        service.mcp(south, pry)
        assert Attendant(built.worker).serve("run_status", {}) == {"runs": []}
        assert service.call(north, "next_task")["task"]["token"] == lease
        [done] = service.call(north, "submit", token=lease, output=note("drafted"))["runs"]
    assert (done["result"], built.trace(run_id)["customer"]) == (note("drafted"), "north")


def test_under_a_token_ceiling_the_service_does_the_tasks_itself(with_events):
    url = "https://worker.example.org/academy/tools"
    built = with_events([agent()], budget={"max_tokens": 1000}, url=url)
    with listening(built, {"draft": says("metered")}) as service:
        answer = service.mcp(
            token(built, access="host"),
            lambda client: answer_of(client, "start_run", input=note()),
            path="/academy/tools",
        )
    assert (answer["task"], answer["runs"][0]["result"]) == (None, note("metered"))
