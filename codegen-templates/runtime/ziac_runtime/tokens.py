"""Caller tokens. The store keeps only their digests, so a token is shown once."""

import hmac
import secrets
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from . import customers
from .contract import Trigger
from .errors import Denied, WorkerError
from .state import now, timestamp
from .values import hex_digest
from .worker import Worker

Access = Literal["caller", "host", "scheduler"]

_PREFIX = "ziac_"
_LONGEST_DAYS = 3650


class Caller(BaseModel):
    """Who is asking, and what they may reach."""

    name: str
    customer: str
    access: Access = "caller"
    triggers: list[str] = []
    """The only ones that they may use. With none listed, all."""
    is_anonymous: bool = False
    linked: str | None = None
    """The cloud host that alone knows their token, if one does."""

    def may_use(self, trigger: Trigger) -> bool:
        if self.access != "caller" or not trigger.is_event:
            return False
        if self.is_anonymous:
            return trigger.public
        return not self.triggers or trigger.id in self.triggers


class Token(Caller):
    digest: str
    expires_at: int


def issue(
    worker: Worker,
    name: str,
    lifetime_ms: int,
    customer: str | None = None,
    access: Access = "caller",
    triggers: Sequence[str] = (),
) -> tuple[Token, str]:
    """The record, and the text that its holder presents."""
    customers.require_name(name, "a token")
    if not 0 < lifetime_ms <= _LONGEST_DAYS * 86_400_000:
        raise WorkerError("bad_expiry", f"a token lasts from 1s to {_LONGEST_DAYS}d")
    _require_scope(worker, customer, access, triggers)
    text = _new_text(name)
    with worker.database.transaction():
        earlier = worker.store.get("token", name)
        if earlier is not None and now() < earlier["expires_at"]:
            raise WorkerError("token_exists", f"the token `{name}` is in use; revoke it first")
        token = Token(
            name=name,
            customer=customers.enrol(worker, customer),
            access=access,
            triggers=list(triggers),
            digest=hex_digest(text),
            expires_at=now() + lifetime_ms,
        )
        worker.store.put("token", name, token.model_dump())
    return token, text


def link(worker: Worker, name: str, digest: str, host: str) -> tuple[Token, str] | None:
    """Gives a token a new text, for `host`, unless it has changed since. Needs a transaction."""
    found = worker.store.get("token", name)
    if found is None or found["digest"] != digest:
        return None
    text = _new_text(name)
    token = Token.model_validate(found | {"digest": hex_digest(text), "linked": host})
    worker.store.put("token", name, token.model_dump())
    return token, text


def revoke(worker: Worker, name: str) -> None:
    with worker.database.transaction():
        if worker.store.get("token", customers.require_name(name, "a token")) is None:
            raise WorkerError("unknown_token", f"there is no token `{name}`")
        worker.store.delete("token", name)


def issued(worker: Worker) -> list[Token]:
    with worker.database.transaction():
        return [Token.model_validate(each.value) for each in worker.store.records("token")]


def verify(worker: Worker, text: str) -> Token:
    name = text.removeprefix(_PREFIX).partition(".")[0]
    with worker.database.transaction():
        found = worker.store.get("token", name) if name.isprintable() else None
    token = found and Token.model_validate(found)
    if not token or not hmac.compare_digest(token.digest, hex_digest(text)):
        raise Denied("unauthenticated", "the token is unknown, or was revoked")
    if now() >= token.expires_at:
        raise Denied("unauthenticated", f"the token expired at {timestamp(token.expires_at)}")
    return token


def _require_scope(
    worker: Worker, customer: str | None, access: Access, triggers: Sequence[str]
) -> None:
    contract = worker.contract
    events = [trigger.id for trigger in contract.spec.triggers if trigger.is_event]
    if access == "caller" and not events:
        message = "this worker has no trigger for a caller; see `--for host` and `--for scheduler`"
    elif access != "caller" and triggers:
        message = "only a caller's token is held to triggers"
    elif unknown := [name for name in triggers if name not in events]:
        message = f"`{unknown[0]}` is no trigger for a caller; there are: {', '.join(events)}"
    elif access == "scheduler" and customer not in (None, contract.customer):
        message = f"schedules belong to the worker's own customer, `{contract.customer}`"
    else:
        return
    raise WorkerError("bad_scope", message)


def _new_text(name: str) -> str:
    return f"{_PREFIX}{name}.{secrets.token_urlsafe(32)}"
