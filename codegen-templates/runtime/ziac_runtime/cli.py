"""The worker's commands. Each imports what it needs, as a host waits for `mcp` to start."""

import argparse
import os
import signal
import sys
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from . import adapters, cloud, console, customers, operating, overseeing, views
from .console import Arguments, Command
from .contract import Contract, is_company
from .driver import Driver
from .errors import WorkerError
from .executor import Executor
from .scenario import Scenario
from .script import ScriptedModel
from .selection import ABSENT
from .values import Json, pretty
from .worker import Worker


def main(root: Path) -> int:
    # A stop request unwinds like Ctrl-C, so that a call under way may finish.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.argv[1:2] == ["pytest"]:
        import pytest

        os.chdir(root)
        return int(pytest.main(sys.argv[2:]))
    try:
        arguments = _parser(root).parse_args()
        status = arguments.handler(Contract.load(root), arguments)
        if not sys.stdout.closed:
            sys.stdout.flush()
        return status
    except (WorkerError, OSError) as error:
        # Python would try again to write what is left as it exits, and print that failure raw.
        with suppress(OSError):
            sys.stdout.close()
        if not isinstance(error, BrokenPipeError):
            console.complain(str(error))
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
    overseeing.register(add)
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


def _json_or_file(text: str) -> Json:
    return console.json_argument(Path(text[1:]).read_bytes() if text.startswith("@") else text)


@contextmanager
def _driving(contract: Contract, script: Path | None) -> Generator[Driver]:
    scenario = script and Scenario.parse(script.read_bytes(), str(script))
    model = ScriptedModel(scenario.script) if scenario else adapters.of(contract)
    with (
        closing(Worker(contract)) as worker,
        closing(Executor(worker.database, contract.build_hash)) as executor,
    ):
        overseeing.mention_pause(worker)
        yield Driver(worker, executor, model)


def _health(contract: Contract, arguments: Arguments) -> int:
    from . import health

    return _report_checks(arguments, health.check(contract))


def _smoke(contract: Contract, arguments: Arguments) -> int:
    from . import smoke

    return _report_checks(arguments, smoke.check(contract))


def _report_checks(arguments: Arguments, report: dict[str, Json]) -> int:
    lines = [f"{name}: {value}" for name, value in report.items() if isinstance(value, str)]
    lines += console.check_lines(report["checks"])
    console.report(arguments, report, lines)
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
        overseeing.report_runs(arguments, list(map(driver.worker.load, touched)), "Nothing to do.")
    return console.report_faults(faults)


def _run(contract: Contract, arguments: Arguments) -> int:
    from . import foreground

    if arguments.scenario and (arguments.trigger or arguments.script):
        raise WorkerError("bad_call", "--trigger and --script go with --input")
    if arguments.live and not arguments.scenario:
        raise WorkerError("bad_call", "--live goes with --scenario; an input is always run live")
    if arguments.scenario:
        runs, trace = foreground.play(contract, arguments.scenario, live=arguments.live)
        overseeing.report_runs(arguments, runs, trace=trace)
    else:
        trigger = foreground.trigger_for_input(contract, arguments.trigger)
        with _driving(contract, arguments.script) as driver:
            runs = [foreground.run_input(driver, trigger, arguments.input)]
            overseeing.report_runs(arguments, runs)
            for line in foreground.next_step(driver.worker, runs[0]):
                print(line, file=sys.stderr)
    return 1 if runs[0].status in ("failed", "outcome_unknown") else 0


def _chat(contract: Contract, arguments: Arguments) -> int:
    from . import chat

    with _driving(contract, arguments.script) as driver:
        return chat.converse(driver, arguments.conversation)


def _typecheck(contract: Contract, arguments: Arguments) -> int:
    from . import typecheck

    report = typecheck.check(contract)
    said = ("{file}:{line}:{column}: {message} ({rule})".format(**e) for e in report["errors"])
    # Pyright indents the further lines of a message with no-break spaces.
    lines = [line for each in said for line in each.replace("\xa0", " ").split("\n")]
    console.report(arguments, report, lines or ["No type errors."])
    return 0 if report["ok"] else 1


def _eval(contract: Contract, arguments: Arguments) -> int:
    from .evals import command

    return command.run(contract, arguments)
