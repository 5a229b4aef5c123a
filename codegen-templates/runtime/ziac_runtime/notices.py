"""Tells reviewers and the owner what needs them.

A notice names a run, never its contents. Its link opens nothing for someone who has not signed
in, as a console and a chat channel can both reach a model.
"""

import html
import sys
from http.client import HTTPException

from . import connectors, credentials, mail
from .contract import Contract
from .errors import WorkerError
from .state import Notice, Run, now
from .worker import Worker

_TIMEOUT_SECONDS = 10
_MINUTE_MS = 60_000
_CLAIM_MS = 2 * _MINUTE_MS
_RETRY_MINUTES = (0, 1, 5, 15, 60)


def publish_address(worker: Worker, url: str) -> None:
    """Tells every process of this worker where people reach its service."""
    with worker.database.transaction():
        worker.store.put("inbox", "address", f"{url.rstrip('/')}/inbox/")


def address(worker: Worker) -> str | None:
    """The inbox's URL, if it has ever been served."""
    with worker.database.transaction():
        return worker.store.get("inbox", "address")


def deliver(worker: Worker, run_id: str) -> None:
    """At least once: a notice that could not be sent stays with the run for a later try."""
    while any(notice.due_at <= now() for notice in worker.load(run_id).notices):
        with worker.edit(run_id) as run:
            notice = _claim(worker, run)
        if notice is None:
            return
        is_sent = _send(worker, run_id, notice)
        with worker.edit(run_id) as run:
            if notice in run.notices:
                run.notices.remove(notice)
                if not is_sent:
                    minutes = _RETRY_MINUTES[min(notice.failures, len(_RETRY_MINUTES) - 1)]
                    notice.failures += 1
                    notice.due_at = now() + minutes * _MINUTE_MS if minutes else 0
                    run.notices.append(notice)
        if not is_sent:
            return


def uses_mail(contract: Contract) -> bool:
    routes = (bound.notify for bound in contract.build.bindings.reviewers.values())
    return mail.is_set_up() or any(route.startswith("mailto:") for route in routes)


def _claim(worker: Worker, run: Run) -> Notice | None:
    """The next notice to send, which no other process sends meanwhile."""
    waiting = [approval.id for approval in run.pending_approvals()]
    run.notices = [
        notice
        for notice in run.notices
        if not worker.rehearsal and (notice.request in waiting if notice.request else run.is_open)
    ]
    notice = next((each for each in run.notices if each.due_at <= now()), None)
    if notice:
        notice.due_at = now() + _CLAIM_MS
    return notice


def _route(contract: Contract, to: str) -> str:
    """Someone with no binding is told as a reviewer that they belong to is, or else by email."""
    bindings = contract.build.bindings.reviewers
    if to in bindings:
        return bindings[to].notify
    people = contract.members(to) or [contract.owner]
    for reviewer, bound in bindings.items():
        if bound.notify != "console" and contract.members(reviewer).keys() >= set(people):
            return bound.notify
    addresses = list(filter(mail.is_address, people))
    return f"mailto:{','.join(addresses)}" if addresses and mail.is_set_up() else "console"


def _send(worker: Worker, run_id: str, notice: Notice) -> bool:
    contract = worker.contract
    to = notice.reviewer or contract.owner
    route, text = _route(contract, to), f"{contract.name}, for {to}: {notice.text}"
    if inbox := address(worker):
        page = f"requests/{notice.request}" if notice.request else f"runs/{run_id}"
        text += f"\n{inbox}{page}"
    try:
        route = credentials.address(contract, worker.state_dir, route)
        if route == "console":
            sys.stderr.write(f"{text}\n")
        elif route.startswith("mailto:"):
            need = "your decision" if notice.request else "your attention"
            subject = f"{contract.name} needs {need} ({notice.request or run_id})"
            mail.send(mail.recipients(route), subject, text)
        else:
            # Slack reads these three characters as markup, and so as mentions.
            connectors.post(route, {"text": html.escape(text, quote=False)}, {}, _TIMEOUT_SECONDS)
    except (OSError, ValueError, HTTPException, WorkerError) as error:
        # Any other error may quote the URL, which is a secret.
        why = error.message if isinstance(error, WorkerError) else type(error).__name__
        sys.stderr.write(f"warning: could not notify ({why}): {text}\n")
        return False
    return True
