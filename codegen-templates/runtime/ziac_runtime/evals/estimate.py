"""What a live run of the suite is likely to cost, from a free rehearsal of its scenarios."""

from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from .. import budget
from ..budget import Tokens
from ..desk import Desk
from ..errors import WorkerError
from ..scenario import Scenario
from ..script import ScriptedModel
from ..selection import ABSENT, select
from ..state import run_of
from ..values import Json, dumps
from ..worker import Worker
from . import grader
from .stage import Stage

_WRITTEN = 1000
"""Tokens for each reply, its reasoning included."""
_READ_BY_A_HOST = 8000
"""Tokens for a host's own prompt and tools, in each request."""


@dataclass
class Estimate:
    requests: int = 0
    tokens: int = 0
    cost: Decimal = Decimal(0)
    unpriced: set[str] = field(default_factory=set[str])

    def describe(self, stage: Stage) -> str:
        cost = budget.money(stage.contract, round(self.cost, 4))
        text = f"about {cost} ({self.requests} requests, {self.tokens:,} tokens)"
        names = ", ".join(f"`{name}`" for name in sorted(self.unpriced))
        return text + (f", with {names} at the dearest price known" if names else "")


def of(stage: Stage) -> Estimate:
    contract, estimate, traces = stage.contract, Estimate(), dict[str, Json]()
    has_host = contract.profile.has_host

    def add(role: str, read: str, requests: int) -> None:
        model = contract.build.models[role].model
        each = Tokens(budget.estimate_tokens(len(read)) + has_host * _READ_BY_A_HOST, _WRITTEN)
        estimate.requests += requests
        estimate.tokens += requests * sum(each)
        estimate.cost += requests * budget.cost(contract, model, each)
        estimate.unpriced |= set() if budget.has_price(contract, model) else {model}

    class Counted(ScriptedModel):
        def work(self, worker: Worker, token: str) -> None:
            with suppress(WorkerError):
                task, before = Desk(worker).brief(token), worker.load(run_of(token)).usage
                super().work(worker, token)
                calls = worker.load(run_of(token)).usage.tool_calls - before.tool_calls
                # A host's model also fetches its task, and has last words.
                add(task["role"], dumps(task), calls + 1 + 2 * has_host)

    for role in list(contract.build.models)[:1]:
        add(role, "", 1)
    for criterion in (each for each in contract.spec.acceptance if each.oracle != "probe"):
        name = criterion.scenario
        if name not in traces:
            traces[name] = {}
            # The suite itself reports a scenario that cannot be played.
            with suppress(WorkerError):
                scenario = Scenario.parse(contract.artifact(name), name)
                traces[name] = stage.play(scenario, Counted(scenario.script))
        if criterion.oracle == "rubric" and "grader" in contract.build.models:
            answer = select(traces[name], criterion.actual)
            add("grader", grader.prompt(contract, criterion, "" if answer is ABSENT else answer), 1)
    return estimate
