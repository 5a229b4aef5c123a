"""The worker's commands. Each imports what it needs, as a host waits for `mcp` to start."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from . import adapters, cloud, customers, decisions, intake, operating, otlp, terminal, views
from .contract import Contract, is_company
from .driver import Driver
from .errors import WorkerError
from .executor import Executor
from .scenario import Scenario
from .script import ScriptedModel
from .selection import ABSENT
from .state import Run
from .values import Json, loads, plain, pretty, printable
from .worker import Worker

Arguments = argparse.Namespace
Command = Callable[[Contract, Arguments], int]

_STATUSES = (
    *("running", "waiting", "awaiting_approval", "completed", "rejected"),
    *("escalated", "failed", "cancelled", "outcome_unknown"),
)


def main(root: Path) -> int:
    # A stop request unwinds like Ctrl-C, so that a call under way may finish.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.argv[1:2] == ["pytest"]:
        import pytest

        os.chdir(root)
        return int(pytest.main(sys.argv[2:]))
    try:
        arguments = _parser(root).parse_args()
        return arguments.handler(Contract.load(root), arguments)
    except BrokenPipeError:
        return 1
    except (WorkerError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser(root: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="main.py", description="Runs and operates this worker.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, handler: Command, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.add_argument("--format", choices=("human", "json"), default="human")
        command.set_defaults(handler=handler)
        return command

    commands.add_parser("setup", help="make the Python environment")
    commands.add_parser("hook", help="judge a host's tool call (PreToolUse)")
    commands.add_parser("pytest", help="run the eval suite under pytest")
    add("health", _health, "check the code, secrets, stores and host")
    add("smoke", _smoke, "test this deployment, and report its revision and hashes")
    add("describe", _describe, "print the self-description")
    mcp = add("mcp", _mcp, "serve MCP on stdio")
    mcp.add_argument("--inbound", action="store_true", help="the `mcp` triggers, for a caller")
    mcp.add_argument("--customer", help="with --inbound: whose work it is")
    serve = add("serve", _serve, "serve the inbox and the triggers, and do the work")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    serve.add_argument("--port", type=int, default=8750, help="0 takes a free one")
    serve.add_argument("--url", help="where people reach it, if through a proxy")
    serve.add_argument("--certificate", type=Path, help="a PEM file with a TLS chain and key")
    beat = add("heartbeat", _heartbeat, "resume waiting work and fire due schedules")
    beat.add_argument("--fire", metavar="TRIGGER", help="fire this schedule now")
    beat.add_argument("--watch", action="store_true", help="keep going until stopped")
    run = add("run", _run, "run one input or scenario, and show its progress")
    given = run.add_mutually_exclusive_group(required=True)
    given.add_argument("--input", type=_json_or_file, default=ABSENT, help="JSON, or @FILE")
    given.add_argument("--scenario", type=Path, help="play this one on throwaway stores")
    run.add_argument("--trigger", help="with --input: by default the chat trigger, or the only one")
    run.add_argument("--live", action="store_true", help="with --scenario: use the real models")
    chat = add("chat", _chat, "talk to the worker here, one message a line")
    chat.add_argument("--conversation", metavar="ID", help="go on with an earlier one")
    for command in (mcp, serve, beat, run, chat):
        command.add_argument("--script", type=Path, help="a scenario that plays the model")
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
    outcome.add_argument("--happened", type=_json, default=ABSENT, metavar="RESULT")
    outcome.add_argument("--did-not-happen", action="store_true")
    resource = add("resource", _resource, "print or load a stored resource")
    resource.add_argument("id")
    resource.add_argument("--put", type=Path, metavar="FILE", help="a JSON file to load")
    resource.add_argument("--customer", help="by default the worker's own")
    operating.register(add)
    cloud.register(add)
    add("typecheck", _typecheck, "check the bound code with strict Pyright")
    evaluate = add("eval", _eval, "run the eval suite")
    evaluate.add_argument("--live", action="store_true", help="use the real target and models")
    evaluate.add_argument("--max-cost", metavar="MONEY", help="with --live: '5 USD', say, or none")
    if is_company(root):
        from .company.commands import register

        register(add, commands.choices, _driving)
    return parser


def _json(text: str | bytes) -> Json:
    try:
        return plain(loads(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not JSON: {error}") from error


def _json_or_file(text: str) -> Json:
    return _json(Path(text[1:]).read_bytes() if text.startswith("@") else text)


def _report(arguments: Arguments, document: Json, lines: Iterable[str]) -> None:
    print(pretty(document) if arguments.format == "json" else "\n".join(lines))


def _report_runs(
    arguments: Arguments, runs: list[Run], nothing: str = "No runs.", **more: Json
) -> int:
    summaries = [views.summary(run) for run in runs]
    lines: list[str] = []
    for run in summaries:
        lines.append(printable(f"{run['run_id']}  {run['status']:<17}  {run['key']}"))
        if run["error"]:
            lines.append(f"  {printable(run['error']['message'])}")
        lines += (
            f"  {each['request']} waits for {each['reviewer']} until {each['expires_at']}"
            for each in run["waiting"]
        )
        if arguments.command == "run" and run["result"] is not None:
            lines.append(pretty(run["result"]))
    _report(arguments, {"runs": summaries, **more}, lines or [nothing])
    return 0


@contextmanager
def _driving(contract: Contract, script: Path | None) -> Generator[Driver]:
    scenario = script and Scenario.parse(script.read_bytes(), str(script))
    model = ScriptedModel(scenario.script) if scenario else adapters.of(contract)
    with (
        closing(Worker(contract)) as worker,
        closing(Executor(worker.database, contract.build_hash)) as executor,
    ):
        _mention_pause(worker)
        yield Driver(worker, executor, model)


def _mention_pause(worker: Worker) -> None:
    # A store that is down is reported by the work itself, which `--watch` tries again.
    with suppress(WorkerError), worker.database.transaction():
        if worker.store.is_paused():
            print("note: the worker is paused, so nothing starts until `resume`", file=sys.stderr)


def _health(contract: Contract, arguments: Arguments) -> int:
    from . import health

    return _report_checks(arguments, health.check(contract))


def _smoke(contract: Contract, arguments: Arguments) -> int:
    from . import smoke

    return _report_checks(arguments, smoke.check(contract))


def _report_checks(arguments: Arguments, report: dict[str, Json]) -> int:
    marks = {True: "ok  ", False: "FAIL"}
    lines = [f"{name}: {value}" for name, value in report.items() if isinstance(value, str)]
    lines += (f"{marks[each['ok']]}  {each['name']}: {each['detail']}" for each in report["checks"])
    _report(arguments, report, lines)
    return 0 if report["ok"] else 1


def _describe(contract: Contract, arguments: Arguments) -> int:
    print(pretty(views.self_description(contract)))
    return 0


def _mcp(contract: Contract, arguments: Arguments) -> int:
    from . import stdio

    if arguments.inbound:
        with _driving(contract, arguments.script) as driver:
            with driver.worker.database.transaction():
                customer = customers.enrol(driver.worker, arguments.customer)
            stdio.serve_caller(driver, customer)
    elif arguments.customer or arguments.script:
        raise WorkerError("bad_call", "--customer and --script go with --inbound")
    else:
        stdio.serve_host(contract)
    return 0


def _serve(contract: Contract, arguments: Arguments) -> int:
    from .service import app

    address = app.Address(arguments.host, arguments.port, arguments.url, arguments.certificate)
    with _driving(contract, arguments.script) as driver, suppress(KeyboardInterrupt):
        app.serve(driver, address)
    return 0


def _heartbeat(contract: Contract, arguments: Arguments) -> int:
    from . import heartbeat

    with _driving(contract, arguments.script) as driver:
        if arguments.watch:
            heartbeat.watch(driver, arguments.fire)
        touched, faults = heartbeat.beat(driver, arguments.fire)
        _report_runs(arguments, list(map(driver.worker.load, touched)), "Nothing to do.")
    for message in dict.fromkeys(fault.message for fault in faults):
        print(f"error: {printable(message)}", file=sys.stderr)
    return 1 if faults else 0


def _run(contract: Contract, arguments: Arguments) -> int:
    from . import foreground

    if arguments.scenario and (arguments.trigger or arguments.script):
        raise WorkerError("bad_call", "--trigger and --script go with --input")
    if arguments.live and not arguments.scenario:
        raise WorkerError("bad_call", "--live goes with --scenario; an input is always run live")
    if arguments.scenario:
        runs, trace = foreground.play(contract, arguments.scenario, live=arguments.live)
        _report_runs(arguments, runs, trace=trace)
    else:
        trigger = foreground.trigger_for_input(contract, arguments.trigger)
        with _driving(contract, arguments.script) as driver:
            runs = [foreground.run_input(driver, trigger, arguments.input)]
            _report_runs(arguments, runs)
            for line in foreground.next_step(driver.worker, runs[0]):
                print(line, file=sys.stderr)
    return 1 if runs[0].status in ("failed", "outcome_unknown") else 0


def _chat(contract: Contract, arguments: Arguments) -> int:
    from . import chat

    with _driving(contract, arguments.script) as driver:
        return chat.converse(driver, arguments.conversation)


def _runs(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        with worker.database.transaction():
            runs = worker.store.runs(arguments.status)
        _mention_pause(worker)
    return _report_runs(arguments, runs)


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
    _report(arguments, {"runs": [views.summary(run)]}, [line])
    return 0


def _sign_in(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        terminal.sign_in(worker, arguments.identity)
    return 0


def _close(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        run = terminal.close(worker, arguments.run, arguments.identity, arguments.note)
    _report(arguments, {"runs": [views.summary(run)]}, [f"Closed {run.id}."])
    return 0


def _cancel(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        return _report_runs(arguments, [decisions.cancel(worker, arguments.run)])


def _rerun(contract: Contract, arguments: Arguments) -> int:
    terminal.refuse_under_host("rerun")
    with closing(Worker(contract)) as worker:
        return _report_runs(arguments, [intake.rerun(worker, arguments.run)])


def _settle(contract: Contract, arguments: Arguments) -> int:
    with closing(Worker(contract)) as worker:
        return _report_runs(arguments, [terminal.settle(worker, arguments.run, arguments.happened)])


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
            value = _json(arguments.put.read_bytes())
        except argparse.ArgumentTypeError as error:
            raise WorkerError("bad_resource", f"{arguments.put} is {error}") from error
        contract.types.require(contract.resources[name].type, value, str(arguments.put))
        with worker.database.transaction():
            resources.write(resources.place(name, None, customers.enrol(worker, customer)), value)
        worker.flush_writes()
    print(f"Loaded `{name}`.")
    return 0


def _typecheck(contract: Contract, arguments: Arguments) -> int:
    from . import typecheck

    report = typecheck.check(contract)
    lines = ["{file}:{line}:{column}: {message} ({rule})".format(**e) for e in report["errors"]]
    _report(arguments, report, lines or ["No type errors."])
    return 0 if report["ok"] else 1


def _eval(contract: Contract, arguments: Arguments) -> int:
    from .evals import command

    return command.run(contract, arguments)
