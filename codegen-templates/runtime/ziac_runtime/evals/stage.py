"""Plays a scenario on the real runtime, with throwaway stores."""

import tempfile
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from .. import adapters, budget, decisions, flow, intake, schedules, views
from ..contract import Contract, Trigger
from ..database import Database
from ..driver import Driver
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
    def __init__(self, contract: Contract, *, live: bool) -> None:
        self.contract = contract
        self.live = live
        self.usage = Usage()
        """What has been used since it was last reset."""
        self._folder = tempfile.TemporaryDirectory(prefix="ziac-eval-", ignore_cleanup_errors=True)
        self._sandbox = Sandbox(contract.root)
        database = Database(f"sqlite:///{self._folder.name}/workflows")
        self._executor = Executor(database, contract.build_hash)

    def close(self) -> None:
        self._executor.close()
        self._sandbox.close()
        self._folder.cleanup()

    @contextmanager
    def worker(self, scenario: Scenario, *, live: bool = False) -> Generator[Worker]:
        folder = Path(tempfile.mkdtemp(dir=self._folder.name)).resolve()
        rehearsal = Rehearsal(scenario=scenario, live=live).model_dump()
        (folder / REHEARSAL_FILE).write_text(dumps(rehearsal), encoding="utf-8")
        with closing(Worker(self.contract, folder, self._sandbox)) as worker:
            try:
                yield worker
            finally:
                with worker.database.transaction():
                    for run in worker.store.runs():
                        self.usage = self.usage.plus(run.usage)

    def play(self, scenario: Scenario) -> dict[str, Json]:
        """The scenario's trace."""
        trigger = self._trigger(scenario)
        with self.worker(scenario, live=self.live) as worker:
            model = adapters.of(self.contract) if self.live else ScriptedModel(scenario.script)
            driver = Driver(worker, self._executor, model)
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


def _finish(driver: Driver, scenario: Scenario, run: Run) -> Run:
    """Drives the run, deciding its requests as the scenario says, until nothing is left to do."""
    worker = driver.worker
    for _ in range(_MAX_REVIEWS):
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
    trace["usage"] = {**usage.model_dump(), "cost": budget.money(worker.contract, usage.cost)}
    return trace
