"""Who may open the inbox, and how they prove it: a code that works once, then a session.

Only digests are stored, so reading the store signs nobody in.
"""

import secrets
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from .contract import Contract
from .docket import OWNER, Tray
from .state import Run, now
from .values import hex_digest
from .worker import Worker

CODE_MINUTES = 10
SESSION_HOURS = 12
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_MAILED_AT_ONCE = 5


@dataclass(frozen=True)
class Person:
    identity: str
    reviewers: list[str]
    """The reviewers that they decide for."""
    answers_for: list[str]
    """Whose escalations they may close. The owner answers for everyone."""

    def audiences(self, tray: Tray) -> list[str]:
        return self.reviewers if tray == "waiting" else self.answers_for

    def may_read(self, run: Run) -> bool:
        concerned = [OWNER, run.referred_to, *(each.reviewer for each in run.approvals)]
        return any(each in self.answers_for for each in concerned)

    def may_close(self, run: Run) -> bool:
        return (OWNER if run.unknown else run.referred_to or OWNER) in self.answers_for


class _Pass(BaseModel):
    kind: Literal["code", "mailed", "session"]
    digest: str
    expires_at: int


def everyone(contract: Contract) -> dict[str, Person]:
    declared = (reviewer.id for reviewer in contract.spec.reviewers)
    members = {r: contract.members(r) for r in (*declared, *contract.build.bindings.reviewers)}
    owners = list(members.get(contract.owner) or [contract.owner])
    people: dict[str, Person] = {}
    for identity in (*(name for names in members.values() for name in names), *owners):
        own = [reviewer for reviewer, names in members.items() if identity in names]
        people[identity] = Person(identity, own, [OWNER, *members] if identity in owners else own)
    return people


def issue_code(worker: Worker, identity: str, browser: str = "") -> str | None:
    """A code for `browser` alone is safe to mail. `None` if too many of those are unused."""
    code = "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(3))
    with worker.database.transaction():
        passes = _passes(worker, identity)
        if browser and sum(each.kind == "mailed" for each in passes) >= _MAILED_AT_ONCE:
            return None
        issued = _Pass(
            kind="mailed" if browser else "code",
            digest=hex_digest(_bare(code) + browser),
            expires_at=now() + CODE_MINUTES * 60_000,
        )
        _keep(worker, identity, [*passes, issued])
    return code


def redeem(worker: Worker, code: str, browser: str) -> str | None:
    """Spends the code, and gives the token of a new session."""
    digests = {"code": hex_digest(_bare(code)), "mailed": hex_digest(_bare(code) + browser)}
    with worker.database.transaction():
        for identity in everyone(worker.contract):
            passes = _passes(worker, identity)
            left = [each for each in passes if each.digest != digests.get(each.kind)]
            if len(left) < len(passes):
                token = f"{_handle(identity)}.{secrets.token_urlsafe(32)}"
                ends = now() + SESSION_HOURS * 3_600_000
                session = _Pass(kind="session", digest=hex_digest(token), expires_at=ends)
                _keep(worker, identity, [*left, session])
                return token
    return None


def holder(worker: Worker, token: str) -> Person | None:
    """Whose session it is. Someone whom the deployed build no longer names has none."""
    people = {_handle(name): person for name, person in everyone(worker.contract).items()}
    if (person := people.get(token.partition(".")[0])) is None:
        return None
    with worker.database.transaction():
        passes = _passes(worker, person.identity)
    is_known = any((each.kind, each.digest) == ("session", hex_digest(token)) for each in passes)
    return person if is_known else None


def sign_out(worker: Worker, identity: str) -> None:
    """On every device, so that it also serves for a lost phone."""
    with worker.database.transaction():
        worker.store.delete("sign_in", identity)


def _passes(worker: Worker, identity: str) -> list[_Pass]:
    stored = map(_Pass.model_validate, worker.store.get("sign_in", identity) or ())
    return [each for each in stored if each.expires_at > now()]


def _keep(worker: Worker, identity: str, passes: list[_Pass]) -> None:
    worker.store.put("sign_in", identity, [each.model_dump() for each in passes])


def _bare(code: str) -> str:
    return "".join(filter(str.isalnum, code.upper()))


def _handle(identity: str) -> str:
    return hex_digest(identity)[:16]
