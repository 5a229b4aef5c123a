"""The commands by which an operator lets callers in and looks after the worker's state."""

import argparse
import re
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import get_args

from . import cloud, console, customers, deployments, submissions, terminal, tokens
from .console import Add, Arguments
from .contract import Contract, milliseconds
from .errors import WorkerError
from .queues import Queues
from .state import now, timestamp
from .upkeep import backup, erasure, pausing
from .values import Json, pretty
from .worker import Worker

Report = tuple[Json, list[str]]
"""What a command says: as JSON, and as lines for a person."""
_Command = Callable[[Worker, Arguments], Report]


def register(add: Add) -> None:
    def command(name: str, handler: _Command, purpose: str) -> argparse.ArgumentParser:
        return add(name, partial(_perform, handler), purpose)

    issue = command("issue-token", _issue, "make a token for a caller, and print it once")
    issue.add_argument("name", help="who holds it")
    issue.add_argument("--customer", help="whose records it reaches; by default the worker's own")
    issue.add_argument("--expires", type=_duration, default="90d", help="such as 12h; default 90d")
    issue.add_argument("--trigger", action="append", default=[], help="allow only this one")
    issue.add_argument(
        "--for",
        dest="access",
        choices=get_args(tokens.Access),
        default="caller",
        help="the triggers (default), the plugin's tools, or firing schedules",
    )
    command("revoke-token", _revoke, "end a token at once").add_argument("name")
    command("tokens", _tokens, "list the tokens that were issued")
    add("openapi", _openapi, "print the OpenAPI document of the HTTP triggers")
    enqueue = command("enqueue", _enqueue, "put each line of standard input on a queue")
    enqueue.add_argument("trigger")
    enqueue.add_argument("--customer", help="by default the worker's own")
    command("deploy", _deploy, "make this the deployed build, even if another has replaced it")
    command("pause", _pause, "start no task, call or schedule until `resume`")
    command("resume", _resume, "go on after `pause`")
    command("backup", _backup, "write the state to a new file").add_argument("file", type=Path)
    command("restore", _restore, "load a backup into a new state").add_argument("file", type=Path)
    erase = command("erase", _erase, "delete a customer's records")
    erase.add_argument("customer")
    erase.add_argument("--yes", action="store_true", help="delete them; without it, only count")


def _perform(handler: _Command, contract: Contract, arguments: Arguments) -> int:
    # Anyone may stop a worker. The rest gives access, or reaches every customer's records.
    if handler is not _pause:
        terminal.refuse_under_host(arguments.command)
    with closing(Worker(contract)) as worker:
        document, lines = handler(worker, arguments)
    console.report(arguments, document, lines)
    return 0 if document.get("erased", True) else 1


def _duration(text: str) -> int:
    if not re.fullmatch(r"([0-9]{1,9}[smhd])+", text):
        raise argparse.ArgumentTypeError("give a duration such as 30m, 12h or 90d")
    return milliseconds(text)


def _issue(worker: Worker, arguments: Arguments) -> Report:
    scope = (arguments.customer, arguments.access, arguments.trigger)
    token, text = tokens.issue(worker, arguments.name, arguments.expires, *scope)
    print(f"It is shown only now, and expires at {timestamp(token.expires_at)}.", file=sys.stderr)
    return _listed(token) | {"token": text}, [text]


def _revoke(worker: Worker, arguments: Arguments) -> Report:
    tokens.revoke(worker, arguments.name)
    return {"revoked": arguments.name}, [f"Revoked `{arguments.name}`."]


def _tokens(worker: Worker, arguments: Arguments) -> Report:
    listed = [_listed(token) for token in tokens.issued(worker)]
    lines = [
        f"{each['name']}  {each['access']} for {each['customer']}"
        f"  {'expired' if each['expired'] else 'expires'} {each['expires_at']}"
        f"  {' '.join(each['triggers'])}".rstrip()
        for each in listed
    ]
    return {"tokens": listed}, lines or ["No tokens."]


def _listed(token: tokens.Token) -> dict[str, Json]:
    expiry = {"expires_at": timestamp(token.expires_at), "expired": now() >= token.expires_at}
    return token.model_dump(include={"name", "customer", "access", "triggers"}) | expiry


def _openapi(contract: Contract, arguments: Arguments) -> int:
    from .service import openapi

    print(pretty(openapi.document(contract, tokens.Caller(name="", customer=contract.customer))))
    return 0


def _enqueue(worker: Worker, arguments: Arguments) -> Report:
    """Every line is checked before any is put."""
    offered = {trigger.id: trigger for trigger in worker.contract.events("queue")}
    if (trigger := offered.get(arguments.trigger)) is None:
        message = f"`{arguments.trigger}` is not a queue; this worker has: "
        raise WorkerError("unknown_trigger", message + (", ".join(offered) or "none"))
    texts: list[str] = []
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            if line.strip():
                texts.append(line.strip().decode())
                worker.contract.types.require(trigger.input, submissions.parse(texts[-1]), "it")
        except (WorkerError, UnicodeDecodeError) as error:
            raise WorkerError("bad_message", f"line {number}: {error}; none was put") from error
    with worker.database.transaction():
        customer = customers.enrol(worker, arguments.customer)
    with closing(Queues(worker)) as queues:
        for text in texts:
            queues.put(trigger, customer, text)
    return {"enqueued": len(texts)}, [f"Enqueued {len(texts)}."]


def _deploy(worker: Worker, arguments: Arguments) -> Report:
    placed, said = cloud.deploy(worker)
    ended = deployments.take_over(worker, even_if_replaced=True)
    lines = [f"Ended {run_id}, of another build; `rerun` starts it again." for run_id in ended]
    document = {"build_hash": worker.contract.build_hash, "superseded": ended}
    return document | placed, [*said, f"Deployed {worker.contract.version}.", *lines]


def _pause(worker: Worker, arguments: Arguments) -> Report:
    under_way = pausing.pause(worker)
    more = [f"Tasks under way: {under_way}. They make no further call."] if under_way else []
    return {"paused": True, "under_way": under_way}, ["Paused.", *more]


def _resume(worker: Worker, arguments: Arguments) -> Report:
    pausing.resume(worker)
    return {"paused": False}, ["Resumed."]


def _backup(worker: Worker, arguments: Arguments) -> Report:
    made = backup.back_up(worker, arguments.file)
    return made, [f"Wrote {arguments.file}: {_counts(made)}."]


def _restore(worker: Worker, arguments: Arguments) -> Report:
    loaded = backup.restore(worker, arguments.file)
    return loaded, [
        f"Restored the backup of {loaded['made_at']}: {_counts(loaded)}.",
        "The worker is paused, and knows nothing of what it did after that time.",
        "Issue its tokens again, look at `runs`, then `resume`.",
    ]


def _erase(worker: Worker, arguments: Arguments) -> Report:
    found = erasure.erase(worker, arguments.customer, for_real=arguments.yes)
    if arguments.yes:
        return found, [f"Erased `{arguments.customer}`: {_counts(found)}."]
    return found, [f"This would erase {_counts(found)}.", "To do it, add --yes."]


def _counts(document: dict[str, Json]) -> str:
    names = ("runs", "unfinished", "resources", "files", "messages", "tokens")
    return ", ".join(f"{name} {document[name]}" for name in names if name in document)
