"""The `run` command: one input or one scenario, followed until it ends or waits."""

import shlex
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from . import notices, progress, submissions
from .contract import Contract, Trigger
from .driver import Driver
from .errors import WorkerError
from .evals.stage import Stage
from .scenario import Scenario
from .state import Run
from .tokens import Caller
from .values import Json
from .worker import Worker


def trigger_for_input(contract: Contract, name: str | None) -> Trigger:
    offered = {each.id: each for each in contract.spec.triggers if each.kind != "schedule"}
    if name is None and (contract.chat or len(offered) == 1):
        return contract.chat or next(iter(offered.values()))
    if name in offered:
        return offered[name]
    if not offered or name in contract.triggers:
        remedy = "`heartbeat --fire TRIGGER` fires one, and --scenario rehearses one"
        raise WorkerError("no_chat", f"a schedule takes no input; {remedy}")
    raise WorkerError("unknown_trigger", f"name one of these with --trigger: {', '.join(offered)}")


def run_input(driver: Driver, trigger: Trigger, payload: Json) -> Run:
    worker = driver.worker
    # Whoever typed it is here to correct it, so it is not stored as a matter for the owner.
    worker.contract.types.require(trigger.input, payload, "the input")
    driver.take_over()
    if trigger.is_event:
        operator = Caller(name="operator", customer=worker.contract.customer)
        run_id, look = submissions.submit(worker, operator, trigger, payload).operation, None
    else:
        run_id, look = driver.receive(trigger, payload)
    with progress.shown(worker, lambda: [worker.store.load(run_id)]):
        driver.drive([run_id], look)
    return worker.load(run_id)


def next_step(worker: Worker, run: Run) -> list[str]:
    if run.status == "awaiting_approval":
        inbox = notices.address(worker) or "the inbox that `serve` starts"
        command = shlex.join(["python3", str(worker.contract.root / "main.py"), "approve", run.id])
        return [f"A reviewer decides at {inbox}, or with:", f"  {command}"]
    is_unfinished = run.status in ("running", "waiting")
    return ["It goes on under `serve`, or at the next `heartbeat`."] if is_unfinished else []


def play(contract: Contract, file: Path, *, live: bool) -> tuple[list[Run], dict[str, Json]]:
    """The scenario's runs and its trace, which is all that is left of its stores."""
    scenario = Scenario.parse(file.read_bytes(), str(file))
    with closing(_OpenStage(contract, live=live)) as stage:
        trace = stage.play(scenario)
    return stage.runs, trace


class _OpenStage(Stage):
    runs: list[Run]

    @contextmanager
    def worker(self, scenario: Scenario, *, live: bool = False) -> Generator[Worker]:
        with super().worker(scenario, live=live) as worker:
            with progress.shown(worker, lambda: worker.store.runs()[::-1]):
                yield worker
            with worker.database.transaction():
                self.runs = worker.store.runs()
