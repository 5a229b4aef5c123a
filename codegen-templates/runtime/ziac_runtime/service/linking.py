"""OAuth for hosts in the cloud, which can keep no token that a person hands them.

The person gives a `host` token to this service's own page. The host then gets a new secret for
that token, so its name, expiry and revocation are as `issue-token` made them.
"""

import base64
import hashlib
import hmac
import html
import re
import secrets
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from .. import connectors, submissions, tokens
from ..contract import Contract
from ..errors import Denied
from ..state import now
from ..values import Json, is_array, is_object
from ..worker import Worker
from .api import body_of, route
from .replies import reply

_DESKTOP = r"http://(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?(/[\w./-]*)?"
_RESOURCE = "/.well-known/oauth-protected-resource"
_CODE_MS = 300_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
_FORM = """\
<form method="post">
<p>This lets your account at <strong>{host}</strong> work on this AI worker's tasks. It cannot
approve anything. Go on only if you have just asked to connect it there.</p>
<p><label>Your token, from the worker's operator
<input name="token" type="password" autocomplete="off" required autofocus></label></p>
<p><button>Connect</button></p>
</form>"""


def challenge_header(contract: Contract) -> dict[str, str]:
    """Tells a client that was refused where to sign in."""
    if not contract.profile.callback:
        return {}
    return {"WWW-Authenticate": f'Bearer resource_metadata="{_origin(contract)}{_RESOURCE}"'}


class Linking:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._contract = worker.contract
        self._base = worker.contract.mcp_path.rstrip("/")

    def routes(self) -> list[Route]:
        if not self._contract.profile.callback:
            return []
        return [
            *(route("GET", _RESOURCE + path, self._resource) for path in {"", self._base}),
            route("GET", "/.well-known/oauth-authorization-server", self._server),
            route("POST", f"{self._base}/register", self._register),
            route("GET", f"{self._base}/authorize", self._authorize),
            route("POST", f"{self._base}/authorize", self._authorize),
            route("POST", f"{self._base}/token", self._token),
        ]

    async def _resource(self, request: Request) -> Response:
        contract = self._contract
        servers = [_origin(contract)]
        return reply({"resource": contract.build.service_url, "authorization_servers": servers})

    async def _server(self, request: Request) -> Response:
        origin = _origin(self._contract)
        return reply(
            {
                "issuer": origin,
                "authorization_endpoint": f"{origin}{self._base}/authorize",
                "token_endpoint": f"{origin}{self._base}/token",
                "registration_endpoint": f"{origin}{self._base}/register",
                "response_types_supported": ["code"],
                "grant_types_supported": ["authorization_code"],
                "token_endpoint_auth_methods_supported": ["none"],
                "code_challenge_methods_supported": ["S256"],
                "authorization_response_iss_parameter_supported": True,
            }
        )

    async def _register(self, request: Request) -> Response:
        """Stores nothing: a client is known by its callback, which must be the host's own."""
        given = submissions.parse(await body_of(request))
        callbacks = given.get("redirect_uris") if is_object(given) else None
        if not (is_array(callbacks) and callbacks and all(map(self._is_callback, callbacks))):
            return reply({"error": "invalid_redirect_uri"}, 400)
        client = {"client_id": self._contract.name, "redirect_uris": callbacks}
        how = {"grant_types": ["authorization_code"], "response_types": ["code"]}
        return reply({**client, **how, "token_endpoint_auth_method": "none"}, 201)

    async def _authorize(self, request: Request) -> Response:
        asked = request.query_params
        callback = asked.get("redirect_uri", "")
        has_proof = re.fullmatch(r"[\w-]{43}", asked.get("code_challenge", ""), re.ASCII)
        how = (asked.get("response_type"), asked.get("code_challenge_method"))
        if not (self._is_callback(callback) and has_proof and how == ("code", "S256")):
            return self._page("<p>This link did not come from the worker's host.</p>", 400)
        form = _FORM.format(host=html.escape(urlsplit(callback).hostname or ""))
        if request.method != "POST":
            return self._page(form, 200)
        text = _form(await body_of(request)).get("token", "").strip()
        try:
            code = await run_in_threadpool(self._grant, text, asked)
        except Denied as denial:
            return self._page(
                f'<p role="alert">Refused: {html.escape(denial.message)}.</p>{form}', 401
            )
        answer = {"code": code, "iss": _origin(self._contract)}
        answer |= {"state": asked["state"]} if "state" in asked else {}
        return RedirectResponse(f"{callback}?{urlencode(answer)}", 303, _HEADERS)

    async def _token(self, request: Request) -> Response:
        given = _form(await body_of(request))
        if given.get("grant_type") != "authorization_code":
            return reply({"error": "unsupported_grant_type"}, 400)
        granted = await run_in_threadpool(self._redeem, given)
        return reply(granted) if granted else reply({"error": "invalid_grant"}, 400)

    def _grant(self, text: str, asked: Mapping[str, str]) -> str:
        worker, token = self._worker, tokens.verify(self._worker, text)
        if token.access != "host" or token.linked:
            raise Denied("forbidden", "this needs a token that was issued `--for host`")
        code = f"{token.name}.{secrets.token_urlsafe(32)}"
        grant = {"code": _hashed(code), "token": token.digest, "expires_at": now() + _CODE_MS}
        grant |= {name: asked[name] for name in ("code_challenge", "redirect_uri")}
        with worker.database.transaction():
            worker.store.put("link", token.name, grant | {"customer": token.customer})
        return code

    def _redeem(self, given: dict[str, str]) -> Json:
        """A code serves once, whether or not its proof is right."""
        worker, code = self._worker, given.get("code", "")
        name = code.partition(".")[0]
        with worker.database.transaction():
            grant = worker.store.get("link", name) if name.isprintable() else None
            if not (grant and hmac.compare_digest(grant["code"], _hashed(code))):
                return None
            worker.store.delete("link", name)
            is_proved = _hashed(given.get("code_verifier", "")) == grant["code_challenge"]
            is_same = given.get("redirect_uri", grant["redirect_uri"]) == grant["redirect_uri"]
            if not (is_proved and is_same and now() < grant["expires_at"]):
                return None
            host = urlsplit(str(grant["redirect_uri"])).hostname or ""
            if (linked := tokens.link(worker, name, grant["token"], host)) is None:
                return None
        seconds = (linked[0].expires_at - now()) // 1000
        return {"access_token": linked[1], "token_type": "Bearer", "expires_in": seconds}

    def _is_callback(self, url: Json) -> bool:
        known = f"{self._contract.profile.callback}|{_DESKTOP}"
        return isinstance(url, str) and re.fullmatch(known, url, re.ASCII) is not None

    def _page(self, body: str, status: int) -> Response:
        title = html.escape(f"Connect {self._contract.name}")
        head = '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        page = f"{head}<title>{title}</title><main><h1>{title}</h1>{body}</main></html>"
        return HTMLResponse(page, status, _HEADERS)


def _origin(contract: Contract) -> str:
    return connectors.origin(contract.build.service_url or "")


def _form(body: bytes) -> dict[str, str]:
    return dict(parse_qsl(body.decode(errors="replace")))


def _hashed(text: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
