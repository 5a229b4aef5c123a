"""Tells reviewers and the owner what needs them. A notice names a run, never its contents."""

import sys
from http.client import HTTPException

from . import connectors
from .contract import ReviewerBinding
from .credentials import secret
from .errors import WorkerError
from .state import Notice
from .worker import Worker

_TIMEOUT_SECONDS = 10


def deliver(worker: Worker, run_id: str) -> None:
    """At least once: a notice that could not be sent stays with the run for the next try."""
    sent = [each for each in worker.load(run_id).notices if worker.rehearsal or _send(worker, each)]
    if sent:
        with worker.edit(run_id) as run:
            run.notices = [notice for notice in run.notices if notice not in sent]


def _send(worker: Worker, notice: Notice) -> bool:
    contract = worker.contract
    to = notice.reviewer or contract.owner
    route = contract.build.bindings.reviewers.get(to, ReviewerBinding()).notify
    text = f"{contract.name}, for {to}: {notice.text}"
    if route == "console":
        sys.stderr.write(f"{text}\n")
        return True
    try:
        if route.startswith("secret:"):
            route = secret(contract, worker.state_dir, route.removeprefix("secret:"))
        connectors.post(route, {"text": text}, {}, _TIMEOUT_SECONDS)
    except (OSError, ValueError, HTTPException, WorkerError) as error:
        # The error may quote the URL, which is a secret.
        sys.stderr.write(f"warning: could not notify ({type(error).__name__}): {text}\n")
        return False
    return True
