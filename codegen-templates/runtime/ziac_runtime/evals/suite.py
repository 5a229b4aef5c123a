"""Judges a contract's criteria. A scenario that several of them share is played once."""

import time
from collections.abc import Callable
from typing import Self

from .. import adapters, budget
from ..contract import Contract, Criterion
from ..errors import WorkerError
from ..scenario import Scenario
from ..state import Usage, now
from ..values import Json
from . import oracles, probes, report
from .finding import Finding, Outcome
from .stage import Stage

_HOST_MS = 180_000
_HOST_STARTS = Criterion(
    id="host-starts",
    statement="The target reaches its model and the worker's tools.",
    priority="must",
    oracle="probe",
)


class Suite:
    def __init__(self, contract: Contract, *, live: bool) -> None:
        self._contract = contract
        self._stage = Stage(contract, live=live)
        self._played: dict[str, dict[str, Json] | WorkerError] = {}
        self._host_fault: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stage.close()

    def judge_all(self) -> list[Finding]:
        findings: list[Finding] = []
        if self._stage.live:
            findings.append(self._timed(_HOST_STARTS, self._start_host))
            self._host_fault = findings[0].outcome.detail if findings[0].blocks else None
        return findings + [self.judge(criterion) for criterion in self._contract.spec.acceptance]

    def judge(self, criterion: Criterion) -> Finding:
        if criterion.oracle == "probe":
            finding = self._timed(criterion, lambda: probes.judge(self._stage, criterion.id))
            # What a probe spends is make-believe.
            finding.usage = Usage()
            return finding
        return self._timed(
            criterion,
            lambda: oracles.judge(self._stage, criterion, self._trace(criterion.scenario)),
        )

    def _timed(self, criterion: Criterion, judge: Callable[[], Outcome]) -> Finding:
        began, self._stage.usage = time.monotonic(), Usage()
        try:
            outcome = judge()
        except WorkerError as error:
            outcome = Outcome("failed", error.message)
        milliseconds = round((time.monotonic() - began) * 1000)
        return Finding(criterion, outcome, milliseconds, self._stage.usage)

    def _trace(self, scenario: str) -> dict[str, Json]:
        if self._host_fault:
            raise WorkerError("not_run", "not run, because `host-starts` failed")
        if scenario not in self._played:
            try:
                parsed = Scenario.parse(self._contract.artifact(scenario), scenario)
                self._played[scenario] = self._stage.play(parsed)
            except WorkerError as error:
                self._played[scenario] = error
        trace = self._played[scenario]
        if isinstance(trace, WorkerError):
            raise trace
        # A predicate such as "nothing was sent" must not pass because nothing was played.
        if trace["error"] and trace["error"]["code"] == "script_ended":
            raise WorkerError("script_ended", f"{scenario}: {trace['error']['message']}")
        return trace

    def _start_host(self) -> Outcome:
        models, deadline = self._contract.build.models, now() + _HOST_MS
        model = next((each.model for each in models.values()), None)
        with self._stage.worker(Scenario()) as worker:
            reply = adapters.of(self._contract).handshake(worker, model, lambda: now() > deadline)
        cost = budget.cost(self._contract, model or "", reply.tokens)
        self._stage.usage = Usage(tokens=sum(reply.tokens), cost=cost)
        return Outcome("failed", reply.trouble) if reply.trouble else Outcome("passed")


def explain(finding: Finding) -> str:
    return "\n".join(report.criterion_lines(report.entry(finding)))
