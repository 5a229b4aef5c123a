"""Drives one session: sends its prompt, answers its calls, meters it, and deletes it.

It reads the list of events and not their stream, so a dropped connection loses none.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

import anthropic
from anthropic.types.beta import BetaManagedAgentsSessionUsage
from anthropic.types.beta.sessions import (
    BetaManagedAgentsAgentCustomToolUseEvent,
    BetaManagedAgentsAgentMCPToolResultEvent,
    BetaManagedAgentsAgentMCPToolUseEvent,
    BetaManagedAgentsAgentMessageEvent,
    BetaManagedAgentsEventParams,
    BetaManagedAgentsSessionStatusIdleEvent,
    BetaManagedAgentsSpanModelRequestEndEvent,
)

from ...budget import Tokens
from ...errors import WorkerError
from ...selection import select
from ...values import Json, loads, plain
from .. import Reply
from . import api

Call = BetaManagedAgentsAgentCustomToolUseEvent | BetaManagedAgentsAgentMCPToolUseEvent
McpResult = BetaManagedAgentsAgentMCPToolResultEvent

_FIRST_LOOK_SECONDS, _SLOWEST_LOOK_SECONDS = 0.05, 2
_STOPPING_SECONDS = 20
# An event may be listed a moment after a later one.
_OVERLAP = timedelta(seconds=5)
_METERED = "span.model_request_end"


class Session:
    def __init__(
        self, client: anthropic.Anthropic, name: str, charge: Callable[[Tokens], None]
    ) -> None:
        self.id = name
        self.reply = Reply()
        self.has_spoken = False
        self._sessions = client.beta.sessions
        self._charge = charge
        self._seen: set[str] = set()
        self._latest: datetime | None = None
        self._undecided: dict[str, Call] = {}
        self._is_over = False

    def send(self, event: BetaManagedAgentsEventParams) -> None:
        self._sessions.events.send(self.id, events=[event])

    def say(self, text: str) -> None:
        self.send({"type": "user.message", "content": [{"type": "text", "text": text}]})

    def answer(self, call: Call, text: str) -> None:
        self.send(
            {
                "type": "user.custom_tool_result",
                "custom_tool_use_id": call.id,
                "content": [{"type": "text", "text": text}],
            }
        )

    def follow(self, should_stop: Callable[[], bool]) -> Iterator[Call | McpResult]:
        """Each call once, and each result of an MCP server, until the model's turn ends."""
        rest = _FIRST_LOOK_SECONDS
        while not (self._is_over or should_stop()):
            events = self._new_events()
            # What a turn used is charged before its calls are judged.
            for event in sorted(events, key=lambda event: event["type"] != _METERED):
                yield from self._take(event)
            rest = _FIRST_LOOK_SECONDS if events else min(rest * 1.5, _SLOWEST_LOOK_SECONDS)
            time.sleep(0 if self._is_over else rest)

    def close(self) -> None:
        """Charges what no event showed. A session that runs cannot be deleted."""
        with suppress(anthropic.NotFoundError):
            found, deadline = self._sessions.retrieve(self.id), time.monotonic() + _STOPPING_SECONDS
            if found.status in ("running", "rescheduling"):
                self.send({"type": "user.interrupt"})
            while found.status in ("running", "rescheduling") and time.monotonic() < deadline:
                time.sleep(0.25)
                found = self._sessions.retrieve(self.id)
            usage: Json = found.to_dict(warnings=False).get("usage") or {}
            total = Tokens.of(api.parsed(BetaManagedAgentsSessionUsage, usage).model_dump())
            counted = self.reply.tokens
            # An event does not say for how long a cache write lasts, and the total does.
            written = total.cache_write + total.hour_cache_write
            self._count(total._replace(cache_write=written, hour_cache_write=0).beyond(counted))
            self._sessions.delete(self.id)

    def _new_events(self) -> list[dict[str, Json]]:
        """From the raw answer, as the SDK's copy has rounded the numbers of a call."""
        since = self._latest - _OVERLAP if self._latest else anthropic.omit
        listed: list[dict[str, Json]] = []
        page: str | anthropic.Omit | None = anthropic.omit
        try:
            while page is not None:
                raw = self._sessions.events.with_raw_response
                document = loads(raw.list(self.id, created_at_gte=since, page=page).read())
                listed += plain(document["data"])
                page = document.get("next_page") or None
            events = {e["id"]: e for e in listed if e["type"] and e["id"] not in self._seen}
            times = (e["processed_at"] for e in listed if e.get("processed_at"))
            self._latest = max(map(datetime.fromisoformat, times), default=self._latest)
        except (ValueError, KeyError, TypeError) as error:
            raise api.drift(f"the list of events cannot be read: {error!r}") from None
        self._seen.update(events)
        return list(events.values())

    def _take(self, event: dict[str, Json]) -> Iterator[Call | McpResult]:
        self.has_spoken |= event["type"].startswith("agent.")
        match event["type"]:
            case "span.model_request_end":
                span = api.parsed(BetaManagedAgentsSpanModelRequestEndEvent, event)
                self._count(Tokens.of(span.model_usage.model_dump()))
            case "agent.message":
                blocks = api.parsed(BetaManagedAgentsAgentMessageEvent, event).content
                self.reply.text = "".join(each.text for each in blocks if each.type == "text")
            case "agent.custom_tool_use":
                yield from self._call(api.parsed(BetaManagedAgentsAgentCustomToolUseEvent, event))
            case "agent.mcp_tool_use":
                yield from self._call(api.parsed(BetaManagedAgentsAgentMCPToolUseEvent, event))
            case "agent.mcp_tool_result":
                yield api.parsed(McpResult, event)
            case "session.status_idle":
                yield from self._idle(api.parsed(BetaManagedAgentsSessionStatusIdleEvent, event))
            case "session.error":
                # Kinds of error are added often, so this one is read loosely.
                if select(event, "error.retry_status.type") != "retrying":
                    said = select(event, "error.message")
                    self.reply.trouble = said[:500] if isinstance(said, str) else "an error"
            case "session.status_terminated" | "session.deleted":
                self._is_over = True
                self.reply.trouble = self.reply.trouble or "the session was ended"
            case _:
                pass

    def _call(self, call: Call) -> Iterator[Call]:
        if call.evaluated_permission is None:
            self._undecided[call.id] = call
        elif call.evaluated_permission != "deny":
            yield call

    def _idle(self, idle: BetaManagedAgentsSessionStatusIdleEvent) -> Iterator[Call]:
        reason = idle.stop_reason
        if reason.type == "requires_action":
            if not self._seen.issuperset(reason.event_ids):
                raise api.drift("the session waits for an event that it has not listed")
            waiting = [self._undecided.pop(name, None) for name in reason.event_ids]
            yield from filter(None, waiting)
            return
        self._is_over = True
        if reason.type != "end_turn":
            self.reply.trouble = self.reply.trouble or f"the session stopped: {reason.type}"

    def _count(self, tokens: Tokens) -> None:
        self.reply.tokens = self.reply.tokens.plus(tokens)
        self._charge(tokens)


def text_of(result: McpResult) -> str:
    return "".join(block.text for block in result.content or () if block.type == "text")


def require_metered(session: Session) -> None:
    if session.has_spoken and not any(session.reply.tokens):
        raise api.drift("a session answered and reported no tokens")


def unreached(session: Session) -> WorkerError:
    said = session.reply.trouble or "it ended without a reply"
    return WorkerError("host_unavailable", f"Claude Managed Agents reached no model: {said}")
