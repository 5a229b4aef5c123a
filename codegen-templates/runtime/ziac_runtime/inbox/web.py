"""What every request passes: its origin, its size, its session, and the headers of the answer."""

import hashlib
import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from .. import people
from ..errors import WorkerError
from ..people import Person
from ..values import Json, short_id
from ..worker import Worker
from . import display

FOLDER = Path(__file__).parent
_MAX_FORM_BYTES = 256 * 1024
_HEADERS = {
    # No script runs, so no text of a model can become one.
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:;"
    " form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(display.FILTERS)


class Refusal(Exception):
    """Ends a request with a page that says why."""

    def __init__(self, status: int, title: str, advice: str) -> None:
        super().__init__(title)
        self.status, self.title, self.advice = status, title, advice


@dataclass
class Visit:
    worker: Worker
    request: Request
    home: str
    """The inbox's root from here. Links are relative, so a proxy may put it under any path."""
    form: dict[str, str] = field(default_factory=dict[str, str])
    signed_in: Person | None = None

    @property
    def person(self) -> Person:
        if self.signed_in is None:
            raise Refusal(401, "You are signed out", "Nothing was recorded. Sign in and try again.")
        return self.signed_in

    @property
    def is_company(self) -> bool:
        return self.worker.contract.build.target == "company"

    @property
    def form_token(self) -> str:
        """Only a page of this session can know it."""
        return hmac.new(self.cookie("session").encode(), b"form", hashlib.sha256).hexdigest()

    def cookie(self, purpose: str) -> str:
        return self.request.cookies.get(self._cookie_name(purpose), "")

    def set_cookie(self, response: Response, purpose: str, value: str, seconds: int) -> None:
        """With no path, a browser keeps it to the inbox. `Lax` lets a notice's link work."""
        is_https = self.request.headers.get("origin", "").startswith("https://")
        name = self._cookie_name(purpose)
        response.set_cookie(name, value, seconds, path=None, secure=is_https, httponly=True)

    def go(self, to: str) -> Response:
        return RedirectResponse(self.home + to, 303)

    def show(self, template: str, status: int = 200, **values: Json) -> Response:
        contract = self.worker.contract
        name = contract.spec.identity.get("display_name", contract.name)
        page = _TEMPLATES.get_template(template).render(visit=self, worker_name=name, **values)
        return HTMLResponse(page.encode(errors="backslashreplace"), status)

    def _cookie_name(self, purpose: str) -> str:
        # A browser shares a host's cookies between its ports, and so between workers.
        return short_id(
            f"ziac-{purpose}", [self.worker.contract.customer, self.worker.contract.name]
        )


Handler = Callable[[Visit], Response]


def endpoint(
    worker: Worker, path: str, handler: Handler, *, is_public: bool
) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        here = path.replace(":path", "").format_map(request.path_params)
        visit = Visit(worker, request, "../" * (here.count("/") - 1) or "./")
        try:
            if request.method == "POST":
                _require_own_origin(request)
                visit.form = await _form(request)
            response = await run_in_threadpool(answer, visit, here)
        except Refusal as refusal:
            response = visit.show("refusal.html", refusal.status, refusal=refusal)
        response.headers.update(_HEADERS)
        return response

    def answer(visit: Visit, here: str) -> Response:
        try:
            if not is_public:
                visit.signed_in = people.holder(worker, visit.cookie("session"))
                if visit.request.method == "POST":
                    _require_own_form(visit)
                elif visit.signed_in is None:
                    return visit.go(f"sign-in?next={quote(here[1:])}" if here[1:] else "sign-in")
            return handler(visit)
        except WorkerError as error:
            advice = "Try again in a moment. If this stays, tell whoever runs the worker."
            raise Refusal(503, "The worker cannot reach its records", advice) from error

    return respond


def _require_own_origin(request: Request) -> None:
    headers = request.headers
    if "sec-fetch-site" in headers:
        is_own = headers["sec-fetch-site"] == "same-origin"
    else:
        is_own = headers.get("origin", "").partition("://")[2] == headers.get("host", "?")
    if not is_own:
        raise Refusal(403, "That came from another site", "Nothing was recorded.")


def _require_own_form(visit: Visit) -> None:
    given = visit.form.get("form_token", "").encode()
    if visit.person and not hmac.compare_digest(given, visit.form_token.encode()):
        raise Refusal(403, "That page is out of date", "Nothing was recorded. Open it again.")


async def _form(request: Request) -> dict[str, str]:
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_FORM_BYTES:
                raise Refusal(413, "That is too long", "Nothing was recorded. Go back and cut it.")
    except ClientDisconnect as error:
        raise Refusal(400, "The form arrived in part", "Nothing was recorded.") from error
    pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    return {name: value.replace("\r\n", "\n") for name, value in pairs}
