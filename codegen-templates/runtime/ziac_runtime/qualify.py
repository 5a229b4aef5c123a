"""Tries a cloud target with its user's account. Nothing is skipped: what is missing fails."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2

from . import connectors, environment
from .bridge import trigger
from .bridge.routines import Routine
from .bridge.trigger import InDoubt, Trigger
from .bridge.workspace_agent import WorkspaceAgent
from .cloud import MANAGED
from .contract import Contract
from .errors import PermanentError, WorkerError
from .state import now, timestamp
from .values import Json, dumps, is_object, loads

FORMAT = 1
Check = tuple[str, Callable[[], str]]

_VENDORS = ("api.anthropic.com", "api.chatgpt.com")
# A daily task, and the lateness of its host.
_VISIT_MS = 26 * 3_600_000


def run(contract: Contract, wait_ms: int) -> dict[str, Json]:
    """Stops at the first failure, as each check stands on those before it."""
    results: list[dict[str, Json]] = []
    for name, check in _checks(contract, wait_ms):
        try:
            results.append({"name": name, "ok": True, "detail": check()})
        except WorkerError as error:
            results.append({"name": name, "ok": False, "detail": error.message})
            break
    is_real = _met_vendor(contract)
    status = "failed" if not results[-1]["ok"] else "qualified" if is_real else "stand_in"
    return {
        "format": FORMAT,
        "status": status,
        "target": contract.build.target,
        "spec_hash": contract.spec_hash,
        "build_hash": contract.build_hash,
        "at": timestamp(now()),
        "checks": results,
    }


def _checks(contract: Contract, wait_ms: int) -> Iterator[Check]:
    target, hosts = contract.build.target, contract.profile.visits_from
    if target == MANAGED:
        from .adapters.managed import qualifying

        yield from qualifying.checks(contract, wait_ms)
        yield "suite", lambda: _suite(contract, "--live")
        return
    is_routine = target == "host-plugin/claude-code" and contract.build.service_url
    if not (is_routine or target == "chatgpt-workspace-agent" or hosts):
        message = f"this build of `{target}` has no cloud host; `eval --live` tries it"
        raise WorkerError("bad_call", message)
    service, connect = Service(contract), Routine if is_routine else WorkspaceAgent
    yield "service", service.serves_this_build
    yield "service refuses", service.refuses_strangers
    if hosts:
        yield "scheduled task", lambda: service.was_visited(hosts)
    else:
        yield "trigger refuses", lambda: _refuses_strangers(connect())
        deadline = now() + wait_ms
        yield "callback", lambda: service.is_called_back(connect(), lambda: now() > deadline)
    yield "rehearsed suite", lambda: _suite(contract)


def _met_vendor(contract: Contract) -> bool:
    """A plugin's host is shown by its visit, which only a service that others can reach gets."""
    if contract.profile.visits_from:
        return urlsplit(contract.build.service_url or "").hostname not in connectors.LOOPBACK
    variable = "ANTHROPIC_BASE_URL" if contract.build.target == MANAGED else trigger.URL
    with suppress(ValueError):
        return urlsplit(os.environ.get(variable, f"//{_VENDORS[0]}")).hostname in _VENDORS
    return False


class Service:
    """The deployed service, as its host reaches it."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._url = contract.build.service_url or ""
        self._variable = environment.variable_name("ziac", contract.name, "host_token")

    def serves_this_build(self) -> str:
        if self._visits()["build_hash"] != self._contract.build_hash:
            raise WorkerError("other_build", f"{self._url} serves another build; deploy this one")
        return f"{self._url} serves this build"

    def refuses_strangers(self) -> str:
        for token in (None, f"ziac_nobody.{secrets.token_urlsafe(32)}"):
            if (status := self._ask("POST", self._url, token).status_code) != 401:
                raise WorkerError("not_refused", f"a stranger got {status}, not 401")
        return "a missing token and a wrong one get 401"

    def was_visited(self, hosts: tuple[str, ...]) -> str:
        """These hosts have no API that starts a task, so the evidence is that one has come."""
        seen = self._visits()
        for visit in seen["visits"]:
            is_recent = seen["now"] - visit["at"] < _VISIT_MS
            if visit["linked"] in hosts and visit["build_hash"] == seen["build_hash"] and is_recent:
                return (
                    f"`{visit['name']}` called from {visit['linked']} at {timestamp(visit['at'])}"
                )
        remedy = "connect the plugin there, and run the task in SCHEDULED-TASK.md"
        raise WorkerError("no_visit", f"{hosts[0]} has not called this build in a day: {remedy}")

    def is_called_back(self, host: Trigger, should_stop: Callable[[], bool]) -> str:
        challenge = secrets.token_hex(16)
        try:
            host.fire(dumps({"challenge": challenge}), f"qualify-{challenge}")
            outcome = "accepted the trigger"
        except InDoubt as doubt:
            outcome = f"may have accepted the trigger ({doubt.message})"
        while not any(challenge in visit["challenges"] for visit in self._visits()["visits"]):
            if should_stop():
                remedy = "check its instructions, and its connection to the service"
                message = f"{host.name} {outcome}, and never called the service: {remedy}"
                raise WorkerError("no_callback", message)
            time.sleep(0.5)
        return f"{host.name} was started, and called the service back"

    def _visits(self) -> Json:
        token = os.environ.get(self._variable, "").strip()
        remedy = f"set {self._variable} to what `issue-token qualify --for host` prints"
        if not (token and token.isascii() and token.isprintable()):
            raise WorkerError("missing_secret", f"the service needs a token: {remedy}")
        answer = self._ask("GET", f"{self._url.rstrip('/')}/visits", token)
        with suppress(ValueError):
            if answer.is_success and is_object(seen := loads(answer.content)) and "visits" in seen:
                return seen
        remedy = remedy if answer.status_code in (401, 403) else "check that `serve` is behind it"
        raise WorkerError("no_service", f"{self._url} answered {answer.status_code}: {remedy}")

    def _ask(self, method: str, url: str, token: str | None) -> httpx2.Response:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            return httpx2.request(method, url, headers=headers, timeout=trigger.SECONDS)
        except httpx2.HTTPError as error:
            message = f"{self._url} cannot be reached ({type(error).__name__})"
            raise WorkerError("no_service", f"{message}: start `serve` there") from None


def _refuses_strangers(host: Trigger) -> str:
    host.address = host.address._replace(token="not-a-token")
    try:
        host.fire("This request has a wrong token.", f"qualify-{secrets.token_hex(16)}")
    except PermanentError:
        return "a wrong token starts nothing"
    raise WorkerError("not_refused", f"{host.name} accepted a wrong token")


def _suite(contract: Contract, *flags: str) -> str:
    command = environment.module_command(sys.executable, contract.root, "ziac_runtime.cli")
    done = subprocess.run([*command, "eval", *flags], stdout=sys.stderr, check=False)
    if done.returncode != 0:
        raise WorkerError("suite_failed", f"`{' '.join(['eval', *flags])}` did not pass; see above")
    return "every tier passes" + (" on the real models" if flags else " with the scripted model")
