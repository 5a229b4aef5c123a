"""Times the runtime on SQLite and PostgreSQL, and fails if a ratio is over its limit.

usage: runtime.py [graph] [waiting] [processes]     (by default all three; `make bench-runtime`)
"""

import contextlib
import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
import runtime_steps
from dbos import DBOS
from postgres_server import postgres_server
from runtime_rig import REVIEWER, Receiver, Rig

from ziac_runtime import people
from ziac_runtime.dispatcher import Dispatcher
from ziac_runtime.driver import Driver
from ziac_runtime.executor import Executor
from ziac_runtime.script import ScriptedModel
from ziac_runtime.values import dumps

GRAPHS = {
    "5 actions of 5 ms": ["work"] * 5,
    "read, 3 of 5 ms, write": ["look", "work", "work", "work", "save"],
    "5 empty actions": ["step"] * 5,
    "20 empty actions": ["step"] * 20,
}
MIXED = ["look", "step", "step", "step", "save"]
ROUNDS, RUNS_A_ROUND = 15, 10
WAITING, BACKLOG, COLD_STARTS = 10_000, 600, 5
PATIENCE_SECONDS = 600
GRAPH_LIMIT, WAITING_LIMIT = 1.5, 2.0

_step, _work = DBOS.step()(runtime_steps.step), DBOS.step()(runtime_steps.work)
_post = DBOS.step()(runtime_steps.post)


@DBOS.workflow()
def bare(kinds: list[str], value: Any) -> None:
    for kind in kinds:
        if kind == "save":
            _post(value["to"], {"operation": DBOS.workflow_id, **value})
        else:
            (_work if kind == "work" else _step)(value)


class Bench:
    """On one kind of database."""

    def __init__(self, folder: Path, new_database: Callable[[], str] | None) -> None:
        self.folder, self.receiver = folder, Receiver()
        self.name = "PostgreSQL" if new_database else "SQLite"
        self.new_database = new_database or (lambda: f"sqlite:///{self.new_folder()}/state.db")

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @contextlib.contextmanager
    def rig(self, kinds: list[str]) -> Generator[Rig]:
        rig = Rig(self.new_folder(), kinds, self.new_database(), self.receiver)
        with contextlib.closing(rig):
            yield rig

    def report(self, what: str, figure: str) -> None:
        print(f"{self.name:<11} {what:<42} {figure}", flush=True)

    def compare(
        self, what: str, base: Callable[[], object], ours: Callable[[], object], limit: float
    ) -> bool:
        """Taking turns gives both the same share of whatever else the machine does."""
        base()
        ours()
        pairs = [(_each_ms(base), _each_ms(ours)) for _ in range(ROUNDS)]
        before, after = (statistics.median(side) for side in zip(*pairs, strict=True))
        ratio = statistics.median(ours / base for base, ours in pairs)
        self.report(what, f"{ratio:.2f} (limit {limit}): {after:.1f} ms against {before:.1f} ms")
        return ratio <= limit

    def graph(self) -> bool:
        held: list[bool] = []
        for name, kinds in GRAPHS.items():
            with self.rig(kinds) as rig, _executor(rig) as executor:
                ours = partial(_one_run, rig, executor)
                # This launches DBOS, so the bare workflow has the same database and settings.
                ours()
                base = partial(bare, kinds, {"id": "note", "to": self.receiver.url})
                held.append(self.compare(f"{name} / bare DBOS", base, ours, GRAPH_LIMIT))
                assert list(rig.statuses()) == ["completed"]
        return all(held)

    def waiting(self) -> bool:
        kinds, what = ["review", "send"], f"{WAITING:,} waiting / empty"
        with (
            self.rig(kinds) as empty,
            self.rig(kinds) as full,
            _executor(empty) as executor,
            contextlib.redirect_stderr(io.StringIO()),
        ):
            full.fill(WAITING)
            assert full.statuses() == {"awaiting_approval": WAITING}
            with _inbox(empty) as base, _inbox(full) as ours:
                assert "requests/" in ours() and "requests/" not in base()
                is_held = self.compare(f"the inbox, {what}", base, ours, WAITING_LIMIT)
            base, ours = (partial(_one_run, rig, executor) for rig in (empty, full))
            return self.compare(f"a new run, {what}", base, ours, WAITING_LIMIT) and is_held

    def processes(self) -> bool:
        effects = self.receiver.effects
        for count in (1, 2, 3):
            with self.rig(MIXED) as rig:
                for _ in range(BACKLOG):
                    rig.start()
                effects.clear()
                _work_off(rig, count)
                assert (rig.statuses(), len(effects)) == ({"completed": BACKLOG}, BACKLOG)
                rate = (BACKLOG - 1) / (effects[-1][0] - effects[0][0])
                self.report(f"processes: {count}", f"{rate:6.1f} runs a second")
        with self.rig(["save"]) as rig, _executor(rig) as executor:
            self.first_call("a new process", partial(_run_command, rig))
            self.first_call("a running process", partial(_one_run, rig, executor))
            with Dispatcher(Driver(rig.worker, executor, ScriptedModel({}))) as dispatcher:
                self.first_call("a service", lambda: dispatcher.start(rig.start()))
        return True

    def first_call(self, where: str, start: Callable[[], object]) -> None:
        effects, delays = self.receiver.effects, list[float]()
        for _ in range(1 + COLD_STARTS):
            effects.clear()
            began = time.time()
            start()
            _until(lambda: bool(effects))
            delays.append(effects[0][0] - began)
        delay = statistics.median(delays[1:]) * 1000
        self.report(f"to the first tool call, in {where}", f"{delay:6.1f} ms")


def _executor(rig: Rig) -> contextlib.closing[Executor]:
    return contextlib.closing(Executor(rig.worker.database, rig.worker.contract.build_hash))


def _one_run(rig: Rig, executor: Executor) -> None:
    """As `run` does it, from a submission until the run has ended or its reviewer is told."""
    driver = Driver(rig.worker, executor, ScriptedModel({}))
    run_id, look = driver.receive(*rig.message())
    driver.drive([run_id], look)


@contextlib.contextmanager
def _inbox(rig: Rig) -> Generator[Callable[[], str]]:
    """Fetches a signed-in reviewer's first page from the worker's real service."""
    with rig.spawn("serve", "--port", "0", output=subprocess.PIPE) as service:
        try:
            assert service.stdout
            url = service.stdout.readline().split()[-1].decode()
            with httpx2.Client(base_url=url, headers={"Origin": url}, trust_env=False) as browser:
                code = people.issue_code(rig.worker, REVIEWER)
                browser.post("/inbox/sign-in", data={"code": code})
                yield lambda: browser.get("/inbox/").raise_for_status().text
        finally:
            service.terminate()


def _each_ms(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    for _ in range(RUNS_A_ROUND):
        work()
    return (time.perf_counter() - began) * 1000 / RUNS_A_ROUND


def _run_command(rig: Rig) -> None:
    given = dumps({"id": "note", "to": rig.receiver.url})
    assert rig.spawn("run", "--input", given, errors=subprocess.DEVNULL).wait() == 0


def _work_off(rig: Rig, count: int) -> None:
    """Has so many processes share the backlog, through their DBOS queue."""
    processes = [rig.spawn("heartbeat", "--watch") for _ in range(count)]
    try:
        _until(lambda: "running" not in rig.statuses())
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _until(is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        assert time.monotonic() < deadline, "the work has stalled"
        time.sleep(0.1)


def on_each_database(measure: Callable[[Bench], bool]) -> int:
    """The exit status of a benchmark, which says whether its limits held."""
    with tempfile.TemporaryDirectory() as folder, postgres_server(durable=True) as new_database:
        held = [measure(Bench(Path(folder), each)) for each in (None, new_database)]
    return 0 if all(held) else 1


def main(chosen: list[str]) -> int | str | None:
    parts = {"graph": Bench.graph, "waiting": Bench.waiting, "processes": Bench.processes}
    if not parts.keys() >= set(chosen):
        return __doc__
    with tempfile.TemporaryDirectory() as folder, postgres_server(durable=True) as new_database:
        benches = [Bench(Path(folder), None), Bench(Path(folder), new_database)]
        held = [parts[name](bench) for name in chosen or parts for bench in benches]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
