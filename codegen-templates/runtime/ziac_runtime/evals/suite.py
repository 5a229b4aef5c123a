"""Judges a contract's criteria. A scenario that several of them share is played once."""

import time
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import Self

from .. import adapters, budget
from ..contract import Contract, Criterion
from ..errors import WorkerError
from ..scenario import Scenario
from ..state import Usage, now
from ..values import Json
from . import estimate, grader, oracles, probes, report
from .finding import Finding, Outcome
from .stage import Stage

_HOST_MS = 180_000
_HOST_STARTS = Criterion(
    id="host-starts",
    statement="The target reaches its model and the worker's tools.",
    priority="must",
    oracle="probe",
)
_AFFORDABLE = Criterion(
    id="within-cap",
    statement="The estimated cost of a live run is below its cap.",
    priority="must",
    oracle="probe",
)
# A predicate such as "nothing was sent" must not pass because nothing was played.
_NOT_PLAYED = ("script_ended", "cost_cap", "unmetered", "model_failed", "no_output")


class Suite:
    def __init__(self, contract: Contract, *, live: bool, cap: Decimal | None = None) -> None:
        self._contract = contract
        self._stage = Stage(contract, live=live, cap=cap)
        self._played: dict[str, dict[str, Json] | WorkerError] = {}
        self._failed_first: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stage.close()

    @cached_property
    def estimate(self) -> estimate.Estimate:
        return estimate.of(self._stage)

    @property
    def funds(self) -> Decimal | None:
        return self._stage.funds

    def describe_estimate(self) -> str:
        return self.estimate.describe(self._stage)

    def judge_all(self) -> list[Finding]:
        findings: list[Finding] = []
        if self._stage.live:
            findings.append(self._over_cap() or self._timed(_HOST_STARTS, self._start_host))
            self._failed_first = findings[0].criterion.id if findings[0].blocks else None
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
        if self._failed_first:
            raise WorkerError("not_run", f"not run, because `{self._failed_first}` failed")
        if scenario not in self._played:
            try:
                parsed = Scenario.parse(self._contract.artifact(scenario), scenario)
                self._played[scenario] = self._stage.play(parsed)
            except WorkerError as error:
                self._played[scenario] = error
        trace = self._played[scenario]
        if isinstance(trace, WorkerError):
            raise trace
        if (error := trace["error"]) and error["code"] in _NOT_PLAYED:
            if error["code"] in ("cost_cap", "unmetered"):
                self._stage.require_funds()
            raise WorkerError(error["code"], f"{scenario}: {error['message']}")
        if trace["status"] in ("running", "waiting"):
            raise WorkerError("unfinished", f"{scenario}: the run is still {trace['status']}")
        return trace

    def _start_host(self) -> Outcome:
        contract, stage, deadline = self._contract, self._stage, now() + _HOST_MS
        adapter = adapters.of(contract)
        adapter.locate()
        grader.locate(contract)
        # A grader may be on a provider that the target does not reach.
        model = next((bound.model for bound in contract.role_models), None)
        with stage.worker(Scenario()) as worker:
            reply = adapter.handshake(worker, model, lambda: now() > deadline)
        stage.charge(model or "", reply)
        return Outcome("failed", reply.trouble) if reply.trouble else Outcome("passed")

    def _over_cap(self) -> Finding | None:
        cap = self._stage.cap
        if cap is None or self.estimate.cost < cap:
            return None
        limit = budget.money(self._contract, cap)
        why = f"the suite would cost {self.describe_estimate()}, and the cap is {limit}"
        return Finding(_AFFORDABLE, Outcome("failed", f"{why}; raise `--max-cost`"), 0)


def explain(finding: Finding) -> str:
    return "\n".join(report.criterion_lines(report.entry(finding)))
