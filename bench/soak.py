"""Kills three worker processes on one PostgreSQL again and again, then audits every effect.

The seed fixes the verdicts, and when and how each kill comes. The operating system decides what
the processes are doing at that moment.
"""

import argparse
import collections
import itertools
import queue
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import IO

from postgres_server import postgres_server
from runtime_rig import REVIEWER, Receiver, Rig

from ziac_runtime import decisions

PROCESSES = 3
OPEN_RUNS = 60
STALLED_SECONDS = 300


class Fleet:
    """The processes. A kill is aimed at one that has just made a call, as it is surely at work."""

    def __init__(self, rig: Rig, log: IO[bytes], plan: dict[int, float]) -> None:
        self.kills = 0
        self._rig, self._log, self._plan = rig, log, plan
        self._lock = threading.Lock()
        self._effects = 0
        self._names = map(str, itertools.count())
        self._living = {
            name: self._spawn(name) for name in itertools.islice(self._names, PROCESSES)
        }
        self._doomed: set[str] = set()
        self._delays: queue.SimpleQueue[float] = queue.SimpleQueue()
        rig.receiver.on_effect = self._strike

    def close(self) -> None:
        self._rig.receiver.on_effect = lambda effect: None
        with self._lock:
            for process in self._living.values():
                process.kill()
                process.wait()
            self._living.clear()

    def died_alone(self) -> bool:
        with self._lock:
            return any(process.poll() is not None for process in self._living.values())

    def _spawn(self, name: str) -> subprocess.Popen[bytes]:
        return self._rig.spawn("heartbeat", "--watch", name=name, errors=self._log)

    def _strike(self, effect: dict[str, str]) -> None:
        with self._lock:
            self._effects += 1
            if self._effects in self._plan:
                self._delays.put(self._plan[self._effects])
            if self._delays.empty() or effect["by"] in self._doomed:
                return
            self._doomed.add(effect["by"])
            delay = self._delays.get()
        if delay:
            threading.Timer(delay, self._kill, [effect["by"]]).start()
        else:
            self._kill(effect["by"])

    def _kill(self, name: str) -> None:
        with self._lock:
            if name not in self._living:
                return
            victim, successor = self._living.pop(name), next(self._names)
            victim.kill()
            victim.wait()
            self.kills += 1
            self._living[successor] = self._spawn(successor)


class Office:
    """Submits the runs and reviews them, keeping its own account of what it approved."""

    def __init__(self, rig: Rig, verdicts: list[bool]) -> None:
        self._rig, self._verdicts = rig, verdicts
        self.submitted = 0
        self.approved: dict[str, tuple[float, str]] = {}

    def work(self, unfinished: int) -> None:
        worker = self._rig.worker
        for _ in range(min(OPEN_RUNS - unfinished, len(self._verdicts) - self.submitted)):
            self._rig.start(str(self.submitted))
            self.submitted += 1
        with worker.database.transaction():
            waiting = worker.store.runs("awaiting_approval")
        for run in waiting:
            (request,), name = run.pending_approvals(), run.payload["id"]
            if is_approved := self._verdicts[int(name)]:
                self.approved[request.calls[0].operation] = time.time(), name
            verdict = "approved" if is_approved else "rejected"
            decisions.decide(worker, request.id, verdict, REVIEWER)


def soak(rig: Rig, log: IO[bytes], operations: int, kills: int, seed: int) -> dict[str, int]:
    """Each kind of fault, with how often it was found."""
    rng, effects = random.Random(seed), rig.receiver.effects
    verdicts = [True] * operations + [False] * (operations // 10)
    rng.shuffle(verdicts)
    # A third of the kills come before the call is answered, and the rest up to 0.2 s later.
    moments = rng.sample(range(1, operations * 19 // 20), kills)
    plan = {moment: max(0, rng.uniform(-0.1, 0.2)) for moment in moments}
    office, began = Office(rig, verdicts), time.time()
    with closing(Fleet(rig, log, plan)) as fleet:
        while time.time() < (effects[-1][0] if effects else began) + STALLED_SECONDS:
            counts = rig.statuses()
            unfinished = sum(counts.get(s, 0) for s in ("running", "waiting", "awaiting_approval"))
            if fleet.died_alone() or (office.submitted == len(verdicts) and not unfinished):
                break
            office.work(unfinished)
            time.sleep(0.25)
        died_alone = fleet.died_alone()
    counts, made = rig.statuses(), collections.Counter(effect["id"] for _, effect in effects)
    print(f"seed {seed}: {len(effects)} effects, {fleet.kills} kills, {time.time() - began:.0f} s")
    print(f"runs: {counts}")
    allowed = [(office.approved.get(effect["operation"]), at, effect) for at, effect in effects]
    return {
        "duplicate effects": len(effects) - len(made),
        "approved runs without an effect": sum(
            is_approved and str(name) not in made for name, is_approved in enumerate(verdicts)
        ),
        "effects without an earlier approval": sum(
            not (given and given[0] <= at and given[1] == effect["id"])
            for given, at, effect in allowed
        ),
        "lost or stranded runs": abs(counts.get("completed", 0) - operations)
        + abs(counts.get("rejected", 0) - verdicts.count(False)),
        "processes that died unasked": died_alone,
        "kills that were not made": kills - fleet.kills,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("operations", 2000), ("kills", 200), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    kinds = ["look", "step", "review", "step", "send", "step"]
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("a+b") as log,
        postgres_server(durable=True) as new_database,
        closing(Rig(Path(folder), kinds, new_database(), Receiver())) as rig,
    ):
        faults = soak(rig, log, given.operations, given.kills, given.seed)
        log.seek(0)
        said = [line for line in log if b"waits for a decision" not in line]
    sys.stderr.buffer.writelines(said[-50:])
    for fault, count in faults.items():
        print(f"{count:5d}  {fault}")
    return 1 if any(faults.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
