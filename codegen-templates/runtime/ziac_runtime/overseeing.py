"""The commands by which people look at runs and resources, and decide about them."""

import argparse
import sys
from contextlib import closing, suppress
from pathlib import Path

from . import console, customers, decisions, intake, otlp, terminal, views
from .console import Add, Arguments, json_argument
from .contract import Contract
from .errors import WorkerError
from .selection import ABSENT
from .state import Run
from .upkeep import pausing
from .values import Json, pretty
from .worker import Worker

_STATUSES = (
    *("running", "waiting", "awaiting_approval", "completed", "rejected"),
    *("escalated", "failed", "cancelled", "outcome_unknown"),
)


def register(add: Add) -> None:
    add("runs", _runs, "list runs, newest first").add_argument("--status", choices=_STATUSES)
    trace = add("trace", _trace, "print a run's trace")
    trace.add_argument("run")
    trace.add_argument("--otlp", metavar="URL", help="send it to a collector's /v1/traces instead")
    for name in terminal.VERDICTS:
        review = add(name, _review, f"{name.replace('-', ' ')} what waits for a reviewer")
        review.add_argument("request", nargs="?", help="the id of the request, or of its run")
        review.add_argument("--as", dest="identity", help="who you are among the members")
        review.add_argument("--note", help="your reason, which the model may be told")
        review.add_argument("--key", type=Path, help="your SSH key, if the spec lists one")
    sign_in = add("sign-in", _sign_in, "make a code that signs one person in to the inbox")
    close = add("close", _close, "record that an escalated or failed run has been dealt with")
    close.add_argument("run")
    close.add_argument("--note", help="what was done about it")
    for command in (sign_in, close):
        command.add_argument("--as", dest="identity", help="a reviewer's member, or the owner")
    add("cancel", _cancel, "end a run").add_argument("run")
    add("rerun", _rerun, "start again a run that did not complete").add_argument("run")
    settle = add("settle", _settle, "record what became of an unknown outcome")
    settle.add_argument("run")
    outcome = settle.add_mutually_exclusive_group(required=True)
    outcome.add_argument("--happened", type=json_argument, default=ABSENT, metavar="RESULT")
    outcome.add_argument("--did-not-happen", action="store_true")
    resource = add("resource", _resource, "print or load a stored resource")
    resource.add_argument("id")
    resource.add_argument("--put", type=Path, metavar="FILE", help="a JSON file to load")
    resource.add_argument("--customer", help="by default the worker's own")


def report_runs(
    arguments: Arguments, runs: list[Run], nothing: str = "No runs.", **more: Json
) -> int:
    summaries = [views.summary(run) for run in runs]
    lines: list[str] = []
    for run in summaries:
        lines.append(f"{run['run_id']}  {run['status']:<17}  {run['key']}")
        if run["error"]:
            lines.append(f"  {run['error']['message']}")
        lines += (
            f"  {each['request']} waits for {each['reviewer']} until {each['expires_at']}"
            for each in run["waiting"]
        )
        if arguments.command == "run" and run["result"] is not None:
            lines += pretty(run["result"]).split("\n")
    console.report(arguments, {"runs": summaries, **more}, lines or [nothing])
    return 0


def mention_pause(worker: Worker) -> None:
    # A store that is down is reported by the work itself, which `--watch` tries again.
    with suppress(WorkerError):
        if pausing.is_paused(worker):
            print("note: the worker is paused, so nothing starts until `resume`", file=sys.stderr)


def _runs(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        with worker.database.transaction():
            runs = worker.store.runs(arguments.status)
        mention_pause(worker)
    return report_runs(arguments, runs)


def _trace(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        trace = views.trace(worker, arguments.run)
    if arguments.otlp:
        otlp.export(trace, arguments.otlp)
    else:
        print(pretty(trace))
    return 0


def _review(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        who = (arguments.identity, arguments.note, arguments.key)
        run = terminal.review(worker, arguments.command, arguments.request, *who)
    after = (
        "goes on at the next heartbeat or session"
        if run.status == "running"
        else f"is {run.status}"
    )
    line = f"Recorded. Run {run.id} {after}."
    console.report(arguments, {"runs": [views.summary(run)]}, [line])
    return 0


def _sign_in(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        terminal.sign_in(worker, arguments.identity)
    return 0


def _close(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        run = terminal.close(worker, arguments.run, arguments.identity, arguments.note)
    console.report(arguments, {"runs": [views.summary(run)]}, [f"Closed {run.id}."])
    return 0


def _cancel(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        return report_runs(arguments, [decisions.cancel(worker, arguments.run)])


def _rerun(contract: Contract, arguments: Arguments) -> int:
    terminal.refuse_under_host("rerun")
    with closing(Worker(contract)) as worker:
        return report_runs(arguments, [intake.rerun(worker, arguments.run)])


def _settle(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        return report_runs(arguments, [terminal.settle(worker, arguments.run, arguments.happened)])


def _resource(contract: Contract, arguments: Arguments) -> int:
    terminal.refuse_under_host("resource")
    name = arguments.id
    if name not in contract.resources:
        known = ", ".join(contract.resources) or "none"
        raise WorkerError("unknown_resource", f"there is no resource `{name}`; there are: {known}")
    with closing(Worker(contract)) as worker:
        resources, customer = worker.resources, arguments.customer
        if arguments.put is None:
            with worker.database.transaction():
                owner = customer and customers.require_name(customer, "a customer")
                value = resources.read(name, None, owner)
            print(pretty(None if value is ABSENT else value))
            return 0
        if resources.is_shipped(name) or resources.is_guarded(name):
            raise WorkerError("resource_guarded", f"`{name}` changes only by a build or its tool")
        try:
            value = json_argument(arguments.put.read_bytes())
        except argparse.ArgumentTypeError as error:
            raise WorkerError("bad_resource", f"{arguments.put} is {error}") from error
        contract.types.require(contract.resources[name].type, value, str(arguments.put))
        with worker.database.transaction():
            resources.write(resources.place(name, None, customers.enrol(worker, customer)), value)
        worker.flush_writes()
    print(f"Loaded `{name}`.")
    return 0
