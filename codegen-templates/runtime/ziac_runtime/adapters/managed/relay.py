"""Calls an MCP tool whose credential is in a vault, which only a session can use.

The session's agent has that one tool, and must ask before each call. It is allowed one, with
exactly the input that the gateway let through.
"""

from contextlib import suppress

from ...contract import Contract
from ...errors import Interrupted, TransientError, WorkerError
from ...state import Call, now
from ...values import Json, equal, loads, pretty
from ...worker import Worker
from . import api, plan, sessions
from .session import McpResult, Session, text_of
from .workspace import Workspace

_MOST_REFUSALS = 3


def check_vault(contract: Contract, name: str) -> str:
    with api.calling():
        return f"is in the vault {Workspace(plan.of(contract)).vault(name)}"


def call_tool(worker: Worker, run_id: str, call: Call, secret: str, deadline: int) -> Json:
    errand, part = _Errand(call), f"relay {call.tool}"
    try:
        workspace = Workspace(plan.of(worker.contract))
        agent, vaults = workspace.plan.agents[part], [workspace.plan.vaults[secret]]
        with sessions.opened(workspace, worker, part, agent, run_id, vaults=vaults) as session:
            result = errand.run(session, deadline)
        why = session.reply.trouble or "its session ended"
    except WorkerError as error:
        result, why = None, error.message
    if result is None and not errand.may_have_happened:
        raise TransientError(f"`{call.tool}` was not called: {why}")
    if result is None:
        raise Interrupted("no_result", f"`{call.tool}` gave no result: {why}", retryable=True)
    if result.is_error:
        raise WorkerError("tool_error", f"the MCP server reported an error: {text_of(result)}")
    with suppress(ValueError):
        return loads(text_of(result))
    return text_of(result)


class _Errand:
    def __init__(self, call: Call) -> None:
        self._call = call
        self.may_have_happened = False

    def run(self, session: Session, deadline: int) -> McpResult | None:
        allowed, refusals = None, 0
        session.say(pretty(self._call.input))
        for event in session.follow(lambda: now() > deadline):
            if isinstance(event, McpResult):
                if event.mcp_tool_use_id == allowed:
                    return event
            elif event.evaluated_permission == "allow":
                self.may_have_happened = True
                raise api.drift("a call that must be confirmed was made without asking")
            elif (
                not allowed
                and event.name == self._call.tool
                and equal(event.input, self._call.input)
            ):
                allowed, self.may_have_happened = event.id, True
                session.send(
                    {"type": "user.tool_confirmation", "tool_use_id": event.id, "result": "allow"}
                )
            elif (refusals := refusals + 1) > _MOST_REFUSALS:
                break
            else:
                session.send(
                    {
                        "type": "user.tool_confirmation",
                        "tool_use_id": event.id,
                        "result": "deny",
                        "deny_message": "Make one call, with exactly the input in the message.",
                    }
                )
        return None
