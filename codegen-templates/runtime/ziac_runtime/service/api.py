"""The HTTP routes of `webhook` and `api` triggers, their operations, and outside schedulers."""

from collections.abc import Awaitable, Callable
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from .. import submissions
from ..contract import Trigger
from ..delegation import receiver
from ..errors import Denied, WorkerError
from ..log import log
from ..tokens import Caller
from ..upkeep import pausing
from ..values import Json
from ..worker import Worker
from . import callers, openapi, visits
from .replies import refuse, reply


class Api:
    def __init__(self, worker: Worker, on_accepted: Callable[[str], None]) -> None:
        self._worker = worker
        self._on_accepted = on_accepted

    def routes(self) -> list[Route]:
        contract = self._worker.contract
        return [
            *(
                route("POST", contract.endpoint(trigger), partial(self._submit, trigger))
                for trigger in contract.events("webhook", "api")
            ),
            route("POST", "/delegations", self._take_delegated),
            route("GET", "/operations/{id}", partial(self._observe, with_result=False)),
            route("GET", "/operations/{id}/result", partial(self._observe, with_result=True)),
            route("GET", "/openapi.json", self._describe),
            route("GET", "/health", self._health),
            route("POST", f"{contract.mcp_path.rstrip('/')}/heartbeat", self._heartbeat),
            route("GET", f"{contract.mcp_path.rstrip('/')}/visits", self._visits),
        ]

    async def _submit(self, trigger: Trigger, request: Request) -> Response:
        worker = self._worker
        if worker.contract.signing_secrets(trigger):
            body = await body_of(request)
            caller = await run_in_threadpool(callers.signer, worker, trigger, request.headers, body)
        else:
            caller = await self._caller(request, is_public=trigger.public)
            body = await body_of(request)

        def store() -> dict[str, Json]:
            receipt = submissions.submit(worker, caller, trigger, submissions.parse(body))
            return submissions.acknowledge(worker, caller, receipt)

        answer = await run_in_threadpool(store)
        operation = answer["operation_id"]
        self._on_accepted(operation)
        log(f"{trigger.id}: {operation} from {caller.name} is {answer['status']}")
        status = 200 if answer["repeat"] else 202
        return reply(answer, status, {"Location": f"/operations/{operation}"})

    async def _take_delegated(self, request: Request) -> Response:
        caller = await self._caller(request, is_public=False)
        order = submissions.parse(await body_of(request))
        answer = await run_in_threadpool(receiver.take, self._worker, caller, order)
        if not answer["repeat"]:
            self._on_accepted(answer["operation_id"])
            log(f"delegation: {answer['operation_id']} from {caller.name} is {answer['status']}")
        return reply(answer)

    async def _observe(self, request: Request, *, with_result: bool) -> Response:
        asked = (self._worker, await self._reader(request), request.path_params["id"])
        answer, result = await run_in_threadpool(submissions.observe, *asked)
        if not with_result:
            return reply(answer)
        is_over = answer["status"] in submissions.WITHOUT_RESULT
        status = 200 if answer["status"] == "completed" else 409 if is_over else 202
        return reply(answer | {"result": result}, status)

    async def _describe(self, request: Request) -> Response:
        return reply(openapi.document(self._worker.contract, await self._reader(request)))

    async def _health(self, request: Request) -> Response:
        is_paused = await run_in_threadpool(pausing.is_paused, self._worker)
        return reply({"status": "paused" if is_paused else "ok"})

    async def _heartbeat(self, request: Request) -> Response:
        caller = await self._caller(request, is_public=False)
        if caller.access != "scheduler":
            raise Denied("forbidden", "only a scheduler's token fires schedules")
        return reply(await run_in_threadpool(visits.fire, self._worker, caller))

    async def _visits(self, request: Request) -> Response:
        caller = await self._caller(request, is_public=False)
        return reply(await run_in_threadpool(visits.listed, self._worker, caller))

    async def _reader(self, request: Request) -> Caller:
        is_public = any(trigger.public for trigger in self._worker.contract.spec.triggers)
        return await self._caller(request, is_public=is_public)

    async def _caller(self, request: Request, *, is_public: bool) -> Caller:
        asked = (self._worker, request.headers)
        return await run_in_threadpool(callers.identify, *asked, is_public=is_public)


def route(method: str, path: str, handler: Callable[[Request], Awaitable[Response]]) -> Route:
    async def answer(request: Request) -> Response:
        try:
            return await handler(request)
        except WorkerError as error:
            return refuse(f"{method} {path}", error)

    return Route(path, answer, methods=[method])


async def body_of(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > submissions.MAX_BYTES:
                raise submissions.too_large()
    except ClientDisconnect as error:
        raise Denied("not_json", "the input was cut short") from error
    return bytes(body)
