"""Plays a scenario on the real runtime, with throwaway stores."""

import tempfile
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager
from decimal import Decimal
from pathlib import Path

from .. import adapters, budget, decisions, flow, intake, schedules, views
from ..adapters import Reply
from ..contract import Contract, Trigger
from ..database import Database
from ..driver import Driver, Model
from ..errors import WorkerError
from ..executor import Executor
from ..sandbox import Sandbox
from ..scenario import Rehearsal, Scenario
from ..script import ScriptedModel
from ..state import Run, Usage
from ..values import Json, dumps, is_object
from ..worker import REHEARSAL_FILE, Worker

_MAX_REVIEWS = 500


class Stage:
    def __init__(self, contract: Contract, *, live: bool, cap: Decimal | None = None) -> None:
        self.contract = contract
        self.live = live
        self.usage = Usage()
        """What has been used since it was last reset."""
        self.cap = cap
        self._paid, self._has_lost_count = Decimal(0), False
        self._folder = tempfile.TemporaryDirectory(prefix="ziac-eval-", ignore_cleanup_errors=True)
        self._sandbox = Sandbox(contract)
        database = Database(f"sqlite:///{self._folder.name}/workflows")
        self._executor = Executor(database, contract.build_hash)

    def close(self) -> None:
        self._executor.close()
        self._sandbox.close()
        self._folder.cleanup()

    def charge(self, model: str, reply: Reply) -> None:
        """Counts a request that belongs to no run."""
        cost = budget.cost(self.contract, model, reply.tokens) if any(reply.tokens) else Decimal(0)
        used = Usage(tokens=sum(reply.tokens), cost=cost, unmetered=int(reply.is_unmetered))
        self.usage, self._paid = self.usage.plus(used), self._paid + cost
        self._has_lost_count |= reply.is_unmetered

    @property
    def funds(self) -> Decimal | None:
        """What is left of the cap. An unknown cost may have been all of it."""
        if self.cap is None:
            return None
        return Decimal(0) if self._has_lost_count else max(Decimal(0), self.cap - self._paid)

    def require_funds(self) -> None:
        if self.cap is not None and self._has_lost_count:
            why = "a reply had no usage, so the cap cannot be held; `--max-cost none` lifts it"
            raise WorkerError("cost_cap", f"not run: {why}")
        if self.cap is not None and not self.funds:
            cap = budget.money(self.contract, self.cap)
            raise WorkerError("cost_cap", f"stopped at the cap of {cap}; raise `--max-cost`")

    @contextmanager
    def worker(self, scenario: Scenario, *, live: bool = False) -> Generator[Worker]:
        folder = Path(tempfile.mkdtemp(dir=self._folder.name)).resolve()
        funds = self.funds if live else None
        rehearsal = Rehearsal(scenario=scenario, live=live, funds=funds).model_dump()
        (folder / REHEARSAL_FILE).write_text(dumps(rehearsal), encoding="utf-8")
        with closing(Worker(self.contract, folder, self._sandbox)) as worker:
            try:
                yield worker
            finally:
                with worker.database.transaction():
                    for run in worker.store.runs():
                        self.usage = self.usage.plus(run.usage)
                        if live:
                            self._paid += run.usage.cost
                            self._has_lost_count |= bool(
                                run.error and run.error.code == "unmetered"
                            )

    def play(self, scenario: Scenario, stand_in: Model | None = None) -> dict[str, Json]:
        """The scenario's trace. With a `stand_in` for the model, it is never live."""
        trigger, live = self._trigger(scenario), self.live and stand_in is None
        if live:
            self.require_funds()
        with self.worker(scenario, live=live) as worker:

            def driver() -> Driver:
                model = adapters.of(self.contract) if live else stand_in
                return Driver(worker, self._executor, model or ScriptedModel(scenario.script))

            runs = [_finish(driver, scenario, _first_run(worker, trigger, scenario))]
            for turn in scenario.turns:
                if runs[-1].status != "completed":
                    break
                follow_up = intake.receive(worker, trigger, turn, runs[0].conversation)
                runs.append(_finish(driver, scenario, follow_up))
            return _merged(worker, runs)

    def _trigger(self, scenario: Scenario) -> Trigger:
        triggers = self.contract.triggers
        if scenario.trigger is None:
            return self.contract.chat or triggers[min(triggers)]
        if scenario.trigger not in triggers:
            raise WorkerError("bad_scenario", f"there is no trigger `{scenario.trigger}`")
        return triggers[scenario.trigger]


def _first_run(worker: Worker, trigger: Trigger, scenario: Scenario) -> Run:
    is_given = "input" in scenario.model_fields_set
    if trigger.kind != "schedule":
        return intake.receive(worker, trigger, scenario.input if is_given else {})
    payload, fault = scenario.input if is_given else schedules.present_payload(trigger), None
    if trigger.each is None and is_object(payload):
        payload = schedules.present_payload(trigger) | payload
    if each := trigger.each:
        try:
            listed = [payload] if is_given else schedules.elements(worker, each, payload)
            if not listed:
                raise WorkerError("nothing_to_do", f"`{each.action}` returned no element")
            payload = listed[0]
            schedules.require_element(worker, each, payload)
        except WorkerError as error:
            fault = error
    with worker.database.transaction():
        run = intake.new_run(worker, trigger.id, payload)
        worker.store.put("conversation", run.conversation, run.id)
        if fault:
            flow.end(run, "failed", fault)
        return intake.launch(worker, run)


def _finish(new_driver: Callable[[], Driver], scenario: Scenario, run: Run) -> Run:
    """Drives the run, deciding its requests as the scenario says, until nothing is left to do.

    After each pause a new adapter takes it up, which knows only what the store does.
    """
    for _ in range(_MAX_REVIEWS):
        driver = new_driver()
        worker = driver.worker
        driver.drive([run.id])
        run = worker.load(run.id)
        reviews = ((a, scenario.reviews.get(a.subject, "none")) for a in run.pending_approvals())
        approval, review = next(((a, r) for a, r in reviews if r != "none"), (None, None))
        if approval is None:
            break
        member = next(iter(worker.contract.members(approval.reviewer)), "")
        verdict = "approved" if review == "approve" else "rejected"
        decisions.decide(worker, approval.id, verdict, member)
    return run


def _merged(worker: Worker, runs: list[Run]) -> dict[str, Json]:
    """The last run's outcome, with the counts and events of all."""
    *earlier, trace = (views.trace(worker, run.id) for run in runs)
    usage = runs[-1].usage
    for run, before in zip(reversed(runs[:-1]), reversed(earlier), strict=True):
        usage = usage.plus(run.usage)
        trace["events"] = before["events"] + trace["events"]
        for name, counts in before["tools"].items():
            trace["tools"][name] = {k: n + trace["tools"][name][k] for k, n in counts.items()}
    trace["usage"] = budget.shown(worker.contract, usage)
    return trace
