"""Signing in and out. A code is typed, so it never stands in a URL, a log or a notice."""

import re
import secrets
import sys

from starlette.background import BackgroundTask
from starlette.responses import Response

from .. import mail, people
from ..errors import WorkerError
from ..worker import Worker
from .web import Visit

_PAGE = re.compile(r"attention|history|(requests|runs)/\w[\w.]*|org(/[\w-]+){0,2}", re.ASCII)


def ask(visit: Visit) -> Response:
    return _form(visit)


def admit(visit: Visit) -> Response:
    token = people.redeem(visit.worker, visit.form.get("code", ""), visit.cookie("browser"))
    if token is None:
        return _form(visit, 401, is_mailed="mailed" in visit.form)
    response = visit.go(_next_page(visit))
    visit.set_cookie(response, "session", token, people.SESSION_HOURS * 3600)
    return response


def mail_code(visit: Visit) -> Response:
    """Answers alike, and as fast, for an address that belongs to nobody."""
    browser = visit.cookie("browser") or secrets.token_urlsafe(32)
    response = _form(visit, is_mailed=mail.is_set_up())
    visit.set_cookie(response, "browser", browser, people.CODE_MINUTES * 60)
    if mail.is_set_up():
        address = visit.form.get("email", "").strip()
        response.background = BackgroundTask(_send, visit.worker, address, browser)
    return response


def leave(visit: Visit) -> Response:
    people.sign_out(visit.worker, visit.person.identity)
    response = visit.go("sign-in")
    visit.set_cookie(response, "session", "", 0)
    return response


def _form(visit: Visit, status: int = 200, *, is_mailed: bool = False) -> Response:
    return visit.show(
        "sign_in.html",
        status,
        next_page=_next_page(visit),
        can_mail=mail.is_set_up(),
        is_mailed=is_mailed,
        is_wrong=status != 200,
        minutes=people.CODE_MINUTES,
    )


def _next_page(visit: Visit) -> str:
    wanted = visit.form.get("next") or visit.request.query_params.get("next", "")
    return wanted if _PAGE.fullmatch(wanted) else ""


def _send(worker: Worker, address: str, browser: str) -> None:
    """To the person's own address, never to their reviewer's, which others may read."""
    known = [name for name in people.everyone(worker.contract) if mail.is_address(name)]
    identity = address if address in known else {n.lower(): n for n in known}.get(address.lower())
    try:
        if identity and (code := people.issue_code(worker, identity, browser)):
            body = (
                f"Your code is {code}\n\n"
                f"It works once, for {people.CODE_MINUTES} minutes, in the browser that asked for"
                " it.\nGive it to nobody, and to no AI. If you did not ask, ignore this message."
            )
            mail.send([identity], f"Sign in to {worker.contract.name}", body)
    except WorkerError as error:
        sys.stderr.write(f"warning: could not mail a sign-in code: {error.message}\n")
