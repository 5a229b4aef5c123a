"""MCP over HTTP. A request's token decides its tools: a caller's, a plugin's or a scheduler's."""

import threading
from collections.abc import Callable
from functools import partial

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from .. import attendant, inbound, presence, server
from ..attendant import Attendant
from ..driver import Driver
from ..errors import Denied, WorkerError
from ..server import RequestContext
from ..tokens import Caller
from ..toolset import Offer, Tools
from ..values import Json
from . import callers, completion, linking, visits
from .replies import refuse

_AT_WORK = ("heartbeat", "next_task")
_INSTRUCTIONS = "This is an AI worker whose limits are enforced here. Only a person can approve."


class Remote:
    """It keeps no protocol session, so a revoked token stops at its next request."""

    def __init__(self, driver: Driver, on_accepted: Callable[[str], None]) -> None:
        self._driver = driver
        self._on_accepted = on_accepted
        self._attendants: dict[tuple[str, str], Attendant] = {}
        self._opening = threading.Lock()
        built = server.build(driver.worker.contract, _INSTRUCTIONS, self._tools_for, _message_of)
        self.manager = StreamableHTTPSessionManager(built, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            scope["ziac.caller"] = await run_in_threadpool(self._admit, Headers(scope=scope))
        except WorkerError as error:
            refusal = refuse("MCP", error)
            if refusal.status_code == 401:
                refusal.headers.update(linking.challenge_header(self._driver.worker.contract))
            await refusal(scope, receive, send)
            return
        body = scope["ziac.body"] = bytearray()

        async def receive_and_keep() -> Message:
            message = await receive()
            body.extend(message.get("body", b""))
            return message

        await self.manager.handle_request(scope, receive_and_keep, send)

    def _admit(self, headers: Headers) -> Caller:
        worker = self._driver.worker
        is_public = any(trigger.public for trigger in worker.contract.events("mcp"))
        caller = callers.identify(worker, headers, is_public=is_public)
        is_host = caller.access == "host" or visits.may_visit(worker, caller)
        if not (is_host or any(map(caller.may_use, worker.contract.events("mcp")))):
            raise Denied("forbidden", "this token opens no MCP tool; a plugin's is `--for host`")
        return caller

    def _tools_for(self, context: RequestContext) -> Tools:
        worker, caller = self._driver.worker, _scope(context)["ziac.caller"]
        if caller.access == "caller":
            return inbound.tools(worker, caller, self._on_accepted)
        return Tools(partial(self._offers, caller), partial(self._serve, caller))

    def _offers(self, caller: Caller) -> dict[str, Offer]:
        worker = self._driver.worker
        offers = {"heartbeat": visits.HEARTBEAT} if visits.may_visit(worker, caller) else {}
        if caller.access == "host":
            offers |= attendant.offers(worker.contract) | {"open_task": completion.OPEN_TASK}
        return offers

    def _serve(self, caller: Caller, name: str, arguments: dict[str, Json], call_id: str) -> Json:
        worker = self._driver.worker
        is_host = caller.access == "host" and visits.may_visit(worker, caller)
        if (
            is_host
            and name in _AT_WORK
            and "challenge" not in arguments
            and self._attendant(caller).hands_out_tasks
        ):
            presence.note(worker)
        if name == "heartbeat" and visits.may_visit(worker, caller):
            return visits.visit(worker, caller, arguments)
        if caller.access != "host":
            raise Denied("unknown_tool", "a scheduler's token opens only `heartbeat`")
        if completion.is_for(worker, name, arguments):
            return completion.serve(worker, caller, name, arguments)
        return self._attendant(caller).serve(name, arguments, call_id)

    def _attendant(self, caller: Caller) -> Attendant:
        with self._opening:
            who = (caller.customer, caller.name)
            if who not in self._attendants:
                self._attendants[who] = Attendant.remote(self._driver, caller.customer)
            return self._attendants[who]


def _scope(context: RequestContext) -> Scope:
    assert context.request is not None, "this server is only reached over HTTP"
    return context.request.scope


def _message_of(context: RequestContext) -> bytes:
    return bytes(_scope(context)["ziac.body"])
