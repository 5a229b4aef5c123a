"""What the trigger APIs have in common: where they are, and what each kind of answer means."""

import os
import re
from contextlib import suppress
from typing import NamedTuple, Protocol

import httpx2

from .. import connectors
from ..errors import PermanentError, TransientError, WorkerError
from ..values import Json, is_object, loads

URL, TOKEN = "ZIAC_TRIGGER_URL", "ZIAC_TRIGGER_TOKEN"
SECONDS = 30
_ADVICE = {
    401: f"the token is wrong, expired or revoked; renew {TOKEN}",
    403: f"the token or its account may not use this trigger; check {TOKEN}",
    404: f"there is no such trigger; check {URL}",
}


class InDoubt(WorkerError):
    """The request may have been accepted."""

    def __init__(self, message: str) -> None:
        super().__init__("outcome_unknown", message)


class Address(NamedTuple):
    url: str
    token: str

    @staticmethod
    def given(host: str, ending: str) -> "Address":
        url, token = (os.environ.get(name, "").strip() for name in (URL, TOKEN))
        remedy = f"set {URL} and {TOKEN} from its API trigger"
        if not (url and token):
            raise WorkerError("host_unavailable", f"{host} cannot be started: {remedy}")
        with suppress(ValueError, httpx2.InvalidURL):
            is_plain = httpx2.URL(url).host and token.isascii() and token.isprintable()
            if connectors.is_private(url) and is_plain and url.endswith(ending):
                return Address(url, token)
        wanted = f"{URL} must be an https address that ends in {ending}, and {TOKEN} one line"
        raise WorkerError("host_unavailable", f"{host} cannot be started: {wanted}")

    def post(self, body: Json, headers: dict[str, str]) -> dict[str, Json]:
        """The answer's fields. Every error but `InDoubt` means that nothing was started."""
        try:
            answer = httpx2.post(self.url, json=body, headers=self._with(headers), timeout=SECONDS)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol):
            raise TransientError("the trigger cannot be reached") from None
        except httpx2.HTTPError as error:
            raise InDoubt(f"the trigger gave no answer ({type(error).__name__})") from None
        status = answer.status_code
        if answer.is_success:
            return _fields(answer)
        said = f"the trigger answered {status}"
        if status in (429, 503):
            raise TransientError(said, connectors.seconds(answer.headers.get("Retry-After")))
        if status >= 500 or status == 408:
            raise InDoubt(said)
        raise PermanentError(f"{said}: {_ADVICE.get(status, 'it may be paused or unpublished')}")

    def get(self, url: str, headers: dict[str, str]) -> dict[str, Json]:
        """Nothing where there is no good answer."""
        with suppress(httpx2.HTTPError):
            answer = httpx2.get(url, headers=self._with(headers), timeout=SECONDS)
            return _fields(answer) if answer.is_success else {}
        return {}

    def _with(self, headers: dict[str, str]) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}", **headers}


class Trigger(Protocol):
    name: str
    address: Address

    def fire(self, text: str, key: str) -> str | None:
        """Gives the host's own name for the session, if it has one. `key` names this request."""
        ...

    def has_ended(self, reference: str) -> bool:
        """Whether the host says that the session is over. That says nothing of the work."""
        ...


def name_in(fields: dict[str, Json], field: str) -> str | None:
    """An id from a host's answer, if it is fit for a URL and a terminal."""
    value = fields.get(field)
    return (
        value if isinstance(value, str) and re.fullmatch(r"[\w-]{1,200}", value, re.ASCII) else None
    )


def _fields(answer: httpx2.Response) -> dict[str, Json]:
    with suppress(ValueError):
        return document if is_object(document := loads(answer.content)) else {}
    return {}
