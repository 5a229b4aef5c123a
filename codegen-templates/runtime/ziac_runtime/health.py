"""Whether the worker could do its job here: its code, secrets, stores and host."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from . import adapters, bindings, mail, notices, oauth
from .contract import Contract
from .credentials import secret
from .errors import WorkerError
from .git import git
from .selection import ABSENT
from .state import now
from .values import Json
from .worker import Worker

_LOAD_MS = 60_000


def check(contract: Contract) -> dict[str, Json]:
    checks = [
        _outcome(f"secret {name}", partial(_secret, contract, name))
        for name in contract.build.secrets
    ]
    checks += [
        _outcome(f"sign-in {tool}", partial(_sign_in, contract, tool, name))
        for tool in contract.tools
        if (name := contract.sign_in_secret(tool))
    ]
    opened: list[Worker] = []
    checks.append(_outcome("state", partial(_state, contract, opened)))
    for worker in opened:
        checks += [_outcome(f"code {f}", partial(_code, worker, f)) for f in contract.functions()]
        shared = (r.id for r in contract.spec.resources if r.scope not in ("run", "conversation"))
        checks += [_outcome(f"resource {r}", partial(_resource, worker, r)) for r in shared]
        if contract.build.bindings.isolation.environment == "worktree":
            checks.append(_outcome("repository", partial(_repository, worker)))
        worker.close()
    if notices.uses_mail(contract):
        checks.append(_outcome("mail", mail.check))
    if contract.spec.roles:
        checks.append(_outcome("host", partial(_host, contract)))
    return {"ok": all(each["ok"] for each in checks), "checks": checks}


def _outcome(name: str, probe: Callable[[], str]) -> dict[str, Json]:
    try:
        return {"name": name, "ok": True, "detail": probe()}
    except (WorkerError, OSError) as error:
        return {"name": name, "ok": False, "detail": str(error)}


def _secret(contract: Contract, name: str) -> str:
    if contract.is_in_vault(name):
        from .adapters.managed import relay

        return relay.check_vault(contract, name)
    return secret(contract, contract.state_dir, name) and "is set"


def _sign_in(contract: Contract, tool: str, name: str) -> str:
    value = secret(contract, contract.state_dir, name)
    if bindings.is_ready_token(contract, tool, value):
        return "uses its secret as a token"
    return f"asks {urlsplit(oauth.parse(name, value).token_uri).hostname} for tokens"


def _repository(worker: Worker) -> str:
    return f"is at {git(worker.repository or Path(), 'rev-parse', '--short', 'HEAD')}"


def _state(contract: Contract, opened: list[Worker]) -> str:
    worker = Worker(contract)
    with worker.database.transaction():
        opened.append(worker)
    return str(worker.database.path or "PostgreSQL")


def _code(worker: Worker, function: str) -> str:
    request = bindings.request(worker, None, {"load": function}, None)
    worker.sandbox.run(request, lambda kind, name, value: None, now() + _LOAD_MS)
    return "loads"


def _resource(worker: Worker, name: str) -> str:
    declared = worker.contract.resources[name]
    with worker.database.transaction():
        value = worker.resources.read(name, None)
    if value is not ABSENT:
        worker.contract.types.require(declared.type, value, "it")
        return "is valid"
    if not declared.mutable:
        raise WorkerError(
            "resource_empty", f"it is empty; load it with `resource {name} --put FILE`"
        )
    return "is not written yet"


def _host(contract: Contract) -> str:
    """A plugin's missing host is no fault: tasks can wait for a session that a person opens."""
    try:
        return adapters.of(contract).locate()
    except WorkerError as error:
        loop = contract.spec.loop
        is_plugin = contract.build.target.startswith("host-plugin/")
        if not is_plugin or (loop and loop.checker.kind == "model"):
            raise
        return f"{error.message}; until then, agent tasks wait for an open session"
