"""Who sent a request: the holder of a token, the holder of a signing secret, or anyone."""

import base64
import binascii
import hmac
from collections.abc import Mapping

from .. import tokens
from ..contract import Trigger
from ..credentials import secret
from ..errors import Denied, WorkerError
from ..state import now
from ..tokens import Caller
from ..worker import Worker

_TOLERANCE_SECONDS = 300
_SHORTEST_KEY = 16


def identify(worker: Worker, headers: Mapping[str, str], *, is_public: bool) -> Caller:
    """A token that is presented must be good, even where none is needed."""
    # No page has reason to call, and one could reach a service on loopback through its reader.
    if "origin" in headers:
        raise Denied("forbidden", "requests from a browser are not served here")
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return tokens.verify(worker, token.strip())
    if is_public and not scheme:
        return Caller(name="anonymous", customer=worker.contract.customer, is_anonymous=True)
    raise Denied("unauthenticated", "send a token as `Authorization: Bearer TOKEN`")


def signer(worker: Worker, trigger: Trigger, headers: Mapping[str, str], body: bytes) -> Caller:
    """Any of the trigger's secrets may sign, so that one can replace another without a gap."""
    secrets = signing_secrets(worker, trigger)
    if "webhook-signature" in headers:
        sent_at = headers.get("webhook-timestamp", "")
        signed = f"{headers.get('webhook-id', '')}.{sent_at}.".encode("latin-1") + body
        digests = (hmac.digest(_key(text), signed, "sha256") for text in secrets)
        _require_any(headers["webhook-signature"], [b"v1," + base64.b64encode(d) for d in digests])
        is_time = sent_at.isdecimal() and len(sent_at) < 20
        if not is_time or abs(now() // 1000 - int(sent_at)) > _TOLERANCE_SECONDS:
            raise Denied("bad_signature", "`webhook-timestamp` is not within 5 minutes of now")
    else:
        digests = (hmac.digest(text.encode(), body, "sha256") for text in secrets)
        expected = [f"sha256={digest.hex()}".encode() for digest in digests]
        _require_any(headers.get("x-hub-signature-256", ""), expected)
    return Caller(name="signer", customer=worker.contract.customer, triggers=[trigger.id])


def signing_secrets(worker: Worker, trigger: Trigger) -> list[str]:
    found: list[str] = []
    for name in worker.contract.signing_secrets(trigger):
        found.append(secret(worker.contract, worker.state_dir, name))
        if len(_key(found[-1])) < _SHORTEST_KEY:
            message = f"the signing secret `{name}` must hold {_SHORTEST_KEY} bytes or more"
            raise WorkerError("weak_secret", f"{message}, in base64 if it starts `whsec_`")
    return found


def _key(text: str) -> bytes:
    if not text.startswith("whsec_"):
        return text.encode()
    try:
        return base64.b64decode(text.removeprefix("whsec_") + "==")
    except (binascii.Error, ValueError):
        return b""


def _require_any(presented: str, expected: list[bytes]) -> None:
    given = presented.encode("latin-1").split()
    if not any(hmac.compare_digest(each, good) for each in given for good in expected):
        raise Denied("bad_signature", "the request is not signed with this webhook's secret")
